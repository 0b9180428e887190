// Building, transposing and validating graphs on the device, and the generators.

#include <ballast/core/coo_to_csr.cuh>
#include <ballast/core/coo_to_undirected_csr.cuh>
#include <ballast/core/transpose.cuh>
#include <ballast/core/validate.cuh>

#include "test/support/device.cuh"
#include "test/support/graphs.cuh"
#include "test/support/reliability.cuh"

#include <cmath>
#include <set>

namespace ballast::test {
namespace {

template <class Vertex = int>
struct device_edges {
  explicit device_edges(const io::edge_list<>& edges)
      : sources(converted<Vertex>(edges.sources)),
        targets(converted<Vertex>(edges.targets)),
        view(sources.view(), targets.view(), edges.rows, edges.columns) {}

  device_array<Vertex> sources;
  device_array<Vertex> targets;
  coo_view<Vertex> view;
};

template <class Vertex = int, class Offset = int>
struct output_graph : support::device_graph<Vertex, Offset> {
  output_graph(std::size_t rows, std::size_t edges)
      : support::device_graph<Vertex, Offset>{device_array<Offset>(rows + 1),
                                              device_array<Vertex>(edges)} {}

  csr_output<Vertex, Offset> output(span<Offset> order = {}) const {
    return csr_output{this->offsets.view(), this->targets.view(), order};
  }
};

io::edge_list<> random_rectangle(std::mt19937& random) {
  io::edge_list<> edges;
  edges.rows = 1 << below(10, random);
  edges.columns = 1 + below(700, random);
  for (int count = below(2, random) == 0 ? below(20, random) : 20'000; count > 0; --count) {
    edges.sources.push_back(below(edges.rows, random));
    edges.targets.push_back(below(edges.columns, random));
  }
  return edges;
}

template <class Vertex, class Offset>
void check_directed_builders(std::mt19937& random, const env& where) {
  io::edge_list<> edges = random_rectangle(random);
  const std::size_t count = edges.sources.size();
  const adjacency expected = support::directed(edges);
  const device_edges<Vertex> input(edges);
  const device_array<Offset> order(below(2, random) == 0 ? count : 0);

  const output_graph<Vertex, Offset> built(edges.rows, count);
  require_ok(coo_to_csr(input.view, built.output(order.view()), where));
  CHECK(download(built) == expected);
  if (order.size() > 0) {
    std::iota(edges.targets.begin(), edges.targets.end(), 0);
    CHECK(order.to_host() == upload<Offset>(support::directed(edges)).targets.to_host());
  }

  const csr_view graph{built.offsets.view(), built.targets.view(), edges.columns};
  const output_graph<Vertex, Offset> flipped(edges.columns, count);
  require_ok(transpose(graph, flipped.output(order.view()), where));
  CHECK(download(flipped) == reversed(expected, edges.columns));
  require_ok(validate(graph.with_transpose(flipped.view()), where));
  if (order.size() > 0) {
    const std::vector<Vertex> targets = built.targets.to_host();
    std::vector<Offset> by_target(count);
    std::iota(by_target.begin(), by_target.end(), 0);
    std::stable_sort(by_target.begin(), by_target.end(),
                     [&](Offset a, Offset b) { return targets[a] < targets[b]; });
    CHECK(order.to_host() == by_target);
  }
}

TEST_CASE("coo_to_csr and transpose on rectangles") {
  for_each_schedule(12, check_directed_builders<int, int>);
  for_each_schedule(8, check_directed_builders<int, std::int64_t>);
}

TEST_CASE("coo_to_undirected_csr") {
  for_each_schedule(8, [](std::mt19937& random, const env& where) {
    const io::edge_list<> edges = patchwork(random);
    const output_graph<int, std::int64_t> built(edges.rows, 2 * edges.sources.size());
    require_ok(coo_to_undirected_csr(device_edges(edges).view, built.output(), where));
    CHECK(download(built) == support::undirected(edges));
    require_ok(validate(csr_view{built.offsets.view(), built.targets.view()}.symmetric(), where));
  });
}

TEST_CASE("no edges, and no vertices") {
  for (const int vertices : {0, 5}) {
    const coo_view<int> none({}, {}, vertices);
    const output_graph<> first(vertices, 0);
    const output_graph<> second(vertices, 0);
    const output_graph<> third(vertices, 0);
    require_ok(coo_to_csr(none, first.output()));
    require_ok(coo_to_undirected_csr(none, second.output()));
    require_ok(transpose(first.view(), third.output()));
    require_ok(validate(first.view().symmetric()));
    for (const auto* built : {&first, &second, &third}) {
      CHECK(built->offsets.to_host() == std::vector<int>(vertices + 1, 0));
    }
  }
  require_ok(validate(csr_view<int, int>()));
}

TEST_CASE("targets outside every row are ignored") {
  const device_array<int> offsets(std::vector<int>{1, 3, 4});
  const device_array<int> targets(std::vector<int>{-9, 1, 0, 0, 77});
  const csr_view graph{offsets.view(), targets.view()};
  require_ok(validate(graph.symmetric()));
  const output_graph<> flipped(2, 5);
  require_ok(transpose(graph, flipped.output()));
  CHECK(download(flipped) == adjacency{{0, 1}, {0}});
}

TEST_CASE("a bad id marks the offsets, and the first call's fault is the one reported") {
  io::edge_list<> edges = support::generate(support::path{9});
  edges.targets[4] = 10;
  edges.sources[7] = -1;
  const device_edges input(edges);
  const output_graph<> built(10, 9);
  const output_graph<> flipped(10, 9);
  const output_graph<> merged(10, 18);
  error_word errors;
  const env where = env().reporting_to(errors);

  require_ok(coo_to_csr(input.view, built.output(), where));
  require_ok(
      transpose(csr_view{built.offsets.view(), built.targets.view()}, flipped.output(), where));
  check_failure(wait(where), status_code::invalid_data, "edge 4");
  require_ok(coo_to_undirected_csr(input.view, merged.output(), where));
  check_failure(wait(where), status_code::invalid_data, "edge 4");
  for (const auto* graph : {&built, &flipped, &merged}) {
    CHECK(graph->offsets.to_host() == std::vector<int>(11, -1));
  }
}

TEST_CASE("bad sizes are named") {
  const device_edges input(support::generate(support::path{9}));
  const output_graph<> built(10, 9);
  const auto refuses = [](const status& result, const char* words) {
    check_failure(result, status_code::invalid_argument, words);
  };
  const span<const int> sources = input.view.sources;
  refuses(coo_to_csr(coo_view{sources, sources.first(8), 10}, built.output()), "targets has 8");
  refuses(coo_to_csr(coo_view{sources, sources, 11}, built.output()), "offsets has 11");
  refuses(coo_to_csr(coo_view{sources, sources, -1}, built.output()), "row count is -1");
  refuses(coo_to_csr(input.view, built.output(built.offsets.view())), "edge_order has 11");
  refuses(coo_to_undirected_csr(input.view, built.output()), "needs 18");
  refuses(coo_to_undirected_csr(coo_view{sources, sources, 10, 12}, built.output()), "square");
  const span<const int> too_many(sources.data(), std::size_t{1} << 31);
  refuses(coo_to_csr(coo_view{too_many, too_many, 10}, built.output()), "offset type");
  refuses(coo_to_undirected_csr(coo_view{too_many, too_many, 10}, built.output()), "limit");
}

TEST_CASE("validate finds each kind of damage") {
  const auto finds = [](const csr_view<int, int>& graph, const char* words) {
    check_failure(validate(graph), status_code::invalid_data, words);
  };
  const auto cycle = upload({{1}, {2}, {0}});
  require_ok(validate(cycle.view()));
  finds(upload({{1}, {0, 3}, {9}}).view(), "targets[2]");
  finds(cycle.view().symmetric(), "declared symmetric");
  finds(cycle.view().with_transpose(upload({{2}, {0}, {2}}).view()), "does not hold");
  finds(cycle.view().with_transpose(upload({{2}, {0}, {3}}).view()), "transpose: targets[2]");
  finds(upload({{1, 1}, {0}}).view().symmetric(), "declared symmetric");
  const device_array<int> falling(std::vector<int>{0, 2, 1, 3});
  finds({falling.view(), cycle.targets.view()}, "offsets of row 1");
}

TEST_CASE("the generators") {
  using support::directed;
  using support::generate;
  CHECK(directed(generate(support::grid{3, 2})) == adjacency{{3, 1}, {4, 2}, {5}, {4}, {5}, {}});
  CHECK(directed(generate(support::grid{1, 3})) == directed(generate(support::path{2})));
  CHECK(directed(generate(support::star{2})) == adjacency{{1, 2}, {}, {}});

  const support::rmat skewed{10, 256};
  std::set<std::int64_t> ids;
  for (int id = 0; id < skewed.vertices(); ++id) {
    ids.insert(skewed.scramble(id));
  }
  CHECK(ids.size() == 1024);
  CHECK(*ids.rbegin() == 1023);
  // An edge leaves vertex 0 if it takes an upper quadrant ten times.
  const double hub_share =
      static_cast<double>(directed(generate(skewed))[0].size()) / skewed.edges();
  CHECK(hub_share / std::pow(0.76, 10) == doctest::Approx(1).epsilon(0.02));
}

struct graph_job {
  io::edge_list<> edges = support::generate(support::rmat{8, 8});
  adjacency rows = support::directed(edges);
  device_edges<> listed{edges};
  support::device_graph<> stored = upload(rows);
  csr_view<int, int> graph = stored.view();
  output_graph<> built{rows.size(), edges.sources.size()};
};

struct coo_to_csr_job : graph_job {
  status run(const env& where) const { return coo_to_csr(listed.view, built.output(), where); }
  void check() const { CHECK(download(built) == rows); }
  std::size_t workspace_bytes() const {
    return coo_to_csr_workspace_bytes(listed.view, built.output());
  }
};

struct undirected_job : graph_job {
  status run(const env& where) const {
    return coo_to_undirected_csr(listed.view, merged.output(), where);
  }
  void check() const { CHECK(download(merged) == support::undirected(edges)); }
  std::size_t workspace_bytes() const {
    return coo_to_undirected_csr_workspace_bytes(listed.view, merged.output());
  }

  output_graph<> merged{rows.size(), 2 * edges.sources.size()};
};

struct transpose_job : graph_job {
  status run(const env& where) const { return transpose(graph, built.output(), where); }
  void check() const { CHECK(download(built) == reversed(rows, rows.size())); }
  std::size_t workspace_bytes() const { return transpose_workspace_bytes(graph, built.output()); }
};

struct validate_job : graph_job {
  status run(const env& where) {
    status found = validate(graph.symmetric(), where);
    std::swap(verdict, found);
    return verdict.code() == status_code::invalid_data ? status() : verdict;
  }
  void check() const { check_failure(verdict, status_code::invalid_data, "lacks its reverse"); }
  std::size_t workspace_bytes() const { return validate_workspace_bytes(graph); }

  status verdict;
};

TEST_CASE("reliability") {
  check_reliability<coo_to_csr_job>("coo_to_csr");
  check_reliability<undirected_job>("coo_to_undirected_csr");
  check_reliability<transpose_job>("transpose");
  check_reliability<validate_job>("validate", waiting::always);
}

}  // namespace
}  // namespace ballast::test
