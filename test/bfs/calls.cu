// The ways to call a search, and its answers to bad arguments and bad data.

#include "test/bfs/search.cuh"
#include "test/support/reliability.cuh"

#include <limits>

namespace ballast::test {
namespace {

struct mesh_fixture {
  static constexpr int vertices = 600;

  adjacency host = support::undirected(support::generate(support::grid{20, 30}));
  support::device_graph<> stored = upload(host);
  csr_view<int, int> graph = stored.view();
  device_array<int> depths{vertices};

  void check_depths_from(int source) const {
    CHECK(depths.to_host() == support::sequential_bfs(host, {source}));
  }
};

TEST_CASE_FIXTURE(mesh_fixture, "the short call") {
  const stream own;
  require_ok(bfs(graph, 7, depths.view(), own.get()));
  require_ok(wait(own.get()));
  check_depths_from(7);

  require_ok(bfs(graph, every_vertex, depths.view()));
  CHECK(depths.to_host() == std::vector<int>(vertices, 0));
}

TEST_CASE_FIXTURE(mesh_fixture, "a workspace of the stated size, at any alignment, is reusable") {
  const std::size_t bytes = bfs_workspace_bytes(graph);
  const device_array<std::byte> memory(bytes + 1);
  for (const int source : {0, 599, 300}) {
    emulator::take_counts();
    require_ok(bfs(graph.symmetric(), source, depths.view(), {nullptr, memory.view().subspan(1)}));
    CHECK(emulator::take_counts().allocations == 0);
    check_depths_from(source);
  }
  check_failure(bfs(graph, 0, depths.view(), {nullptr, memory.view().first(bytes - 1)}),
                status_code::out_of_memory, "needs " + std::to_string(bytes));
}

TEST_CASE("scratch is at most 16 bytes a vertex plus a constant") {
  for (const std::size_t vertices : {0, 1, 1000, 1 << 19, 1 << 30}) {
    const csr_view<int, std::int64_t> shape(as_span<const std::int64_t>(nullptr, vertices + 1), {});
    CHECK(bfs_workspace_bytes(shape) <= 16 * vertices + 32'768);
    CHECK(bfs_workspace_bytes<bfs_policy<centralized_queue_policy<>>>(shape) <=
          16 * vertices + 32'768);
    CHECK(bfs_workspace_bytes(shape) <= vertices + (5 << 20));
  }
}

TEST_CASE_FIXTURE(mesh_fixture, "a captured search reads its sources at each replay") {
  const device_array<int> source(1);
  const device_array<std::byte> workspace(bfs_workspace_bytes(graph));
  for (const bool has_workspace : {false, true}) {
    const captured search([&](cudaStream_t on) {
      return bfs(graph, source.view(), depths.view(),
                 has_workspace ? env(on, workspace.view()) : env(on));
    });
    for (const int start : {5, 411}) {
      require_ok(cudaMemcpy(source.data(), &start, sizeof(start), cudaMemcpyHostToDevice));
      search.replay();
      check_depths_from(start);
    }
  }
}

TEST_CASE_FIXTURE(mesh_fixture, "bad arguments are named") {
  const auto refuses = [](const status& result, const char* words) {
    check_failure(result, status_code::invalid_argument, words);
  };
  const span<int> out = depths.view();
  refuses(bfs(graph, vertices, out), "source is 600");
  refuses(bfs(graph, -1, out), "source is -1");
  refuses(bfs(graph, std::int64_t{1} << 32, out), "source is 4294967296");
  refuses(bfs(csr_view<int, int>(), 0, out.first(0)), "0 vertices");
  refuses(bfs(graph, 0, out.first(599)), "depths has 599");
  refuses(bfs(graph, 0, {out, out.first(3)}), "parents has 3");
  refuses(bfs(graph, 0, {out, out}), "overlap");
  refuses(bfs(graph, 0, max_depth{-1}, out), "max_depth is -1");
  refuses(bfs(graph, 0, out, env().with_sm_limit(0)), "SM limit");
  refuses(bfs(csr_view{graph.offsets(), graph.targets(), 601}, 0, out), "must be square");
  refuses(bfs(graph.with_transpose({graph.offsets().first(9), graph.targets()}), 0, out),
          "transpose has 8 rows");
}

/// Expects every output to be marked and `words` to be reported.
void check_invalid(const csr_view<int, int>& graph, const std::vector<int>& sources,
                   const std::string& words) {
  const device_array<int> starts(sources);
  const device_array<int> depths(graph.rows());
  const device_array<int> parents(graph.rows());
  const std::vector<int> marked(graph.rows(), bfs_invalid);

  require_ok(bfs(graph, starts.view(), {depths.view(), parents.view()}));
  CHECK(depths.to_host() == marked);
  CHECK(parents.to_host() == marked);

  error_word errors;
  const env where = env().reporting_to(errors);
  require_ok(bfs(graph, starts.view(), depths.view(), where));
  check_failure(wait(where), status_code::invalid_data, words);
  require_ok(wait(where));
}

TEST_CASE_FIXTURE(mesh_fixture, "a bad source on the device") {
  check_invalid(graph, {3, vertices, -1}, "sources[1]");
}

TEST_CASE("a bad target in a row of each degree class") {
  for (const int degree : {3, 500, 5000}) {
    for (const int bad : {-1, degree + 1, std::numeric_limits<int>::max()}) {
      adjacency star = support::directed(support::generate(support::star{degree}));
      star[0].back() = bad;
      check_invalid(upload(star).view(), {0}, "graph: targets[" + std::to_string(degree - 1) + "]");
    }
  }
}

TEST_CASE("a bad target met while pulling, by a thread, a warp or the grid") {
  constexpr int leaves = 8000;
  const adjacency star = support::undirected(support::generate(support::star{leaves}));
  const auto forward = upload(star);
  std::vector<int> last_leaves(leaves / 2);
  std::iota(last_leaves.begin(), last_leaves.end(), leaves / 2 + 1);
  for (const int edge : {0, 9, 100, 3000}) {
    adjacency damaged = star;
    damaged[0][edge] = -5;
    check_invalid(forward.view().with_transpose(upload(damaged).view()), last_leaves,
                  "transpose: targets[" + std::to_string(edge) + "]");
  }
}

TEST_CASE("bad offsets") {
  const device_array<int> targets(std::vector<int>{1, 2, 3});
  for (const std::vector<int>& values :
       adjacency{{0, 2, 1, 3, 3}, {0, 1, 4, 3, 3}, {0, 1, -1, 3, 3}}) {
    const device_array<int> offsets(values);
    check_invalid({offsets.view(), targets.view()}, {0}, "offsets of row 1");
  }
}

TEST_CASE("damage that the search does not read is not an error") {
  const auto graph = upload({{1}, {2}, {99}, {-4}});
  const device_array<int> depths(4);
  require_ok(bfs(graph.view(), 0, max_depth{2}, depths.view()));
  CHECK(depths.to_host() == std::vector<int>{0, 1, 2, bfs_unreached});
}

TEST_CASE("rows at the depth limit are not read") {
  for (const int leaves :
       {2, 5000}) {  // a level whose successor is guessed, and one that is weighed
    const auto star = upload(support::directed(support::generate(support::star{leaves})));
    const int garbage = -7;
    require_ok(cudaMemcpy(star.offsets.data() + 2, &garbage, sizeof(garbage), cudaMemcpyDefault));
    const device_array<int> depths(leaves + 1);
    require_ok(bfs(star.view(), 0, max_depth{1}, depths.view()));
    CHECK(depths.at(leaves) == 1);
  }
}

TEST_CASE("random damage gives the right answer or a marked one") {
  int marked = 0;
  for_each_schedule(17, [&](std::mt19937& random, const env& where) {
    const adjacency host = support::undirected(patchwork(random));
    const auto stored = upload(host);
    const csr_view graph = stored.view().symmetric();
    const auto& victim =
        below(2, random) == 0 || graph.targets().empty() ? stored.offsets : stored.targets;
    const int garbage = below(2, random) == 0 ? -1 - below(1 << 30, random) : 1 << 30;
    require_ok(cudaMemcpy(victim.data() + below(static_cast<int>(victim.size()), random), &garbage,
                          sizeof(garbage), cudaMemcpyHostToDevice));
    const device_array<int> depths(host.size());
    require_ok(bfs(graph, 0, depths.view(), where));
    const bool is_marked = depths.at(0) == bfs_invalid;
    marked += is_marked ? 1 : 0;
    CHECK(depths.to_host() == (is_marked ? std::vector<int>(host.size(), bfs_invalid)
                                         : support::sequential_bfs(host, {0})));
  });
  CHECK(marked > 0);
}

struct search_job : mesh_fixture {
  status run(const env& where) const { return bfs(graph.symmetric(), 7, depths.view(), where); }
  void check() const { check_depths_from(7); }
  std::size_t workspace_bytes() const { return bfs_workspace_bytes(graph); }
};

TEST_CASE("reliability") { check_reliability<search_job>("bfs"); }

}  // namespace
}  // namespace ballast::test
