// Every reduction and type against the host's doubles, with and without a plan.

#include "examples/support/data_folder.hpp"
#include "test/aggregate/support.cuh"

namespace ballast::test {
namespace {

constexpr int columns = 600;

template <class Body>
void with_and_without_plan(const test_graph<>& graph, Body body) {
  const aggregate_plan<> plan = graph.planned();
  {
    INFO("with a plan");
    body(plan);
  }
  INFO("with no plan");
  body(graph.view);
}

template <class Graph, class T>
void check_every_reduction(const Graph& graph, const adjacency& rows, const test_input<T>& x,
                           double empty = 0, placement where = {}) {
  check_call(graph, rows, x, reduce_sum{empty}, where);
  check_call(graph, rows, x, reduce_mean{empty}, where);
  check_call(graph, rows, x, reduce_min{empty}, where);
  check_call(graph, rows, x, reduce_max{empty}, where);
}

TEST_CASE("the mixed graph reaches every stage") {
  for_each_seed(3, [](std::mt19937& random) {
    const aggregate_statistics found =
        test_graph<>(mixed_graph(columns, random), columns).planned().statistics();
    CHECK(found.dense_chunks > 0);
    CHECK(found.chunks > found.dense_chunks);
    CHECK(found.virtual_nodes > 0);
    CHECK(found.remaining_edges > 0);
    CHECK(found.tasks > found.bins);
    CHECK(found.edges > csr_policy<>::unsplit_edges);
  });
}

TEST_CASE_TEMPLATE("any width, stride, alignment and factors", T, float, double, __half,
                   __nv_bfloat16) {
  constexpr int widths[] = {1, 3, 41, 8, 32, 72};
  int round = 0;
  for_each_schedule(std::size(widths), [&](std::mt19937& random, const env& /*where*/) {
    const int width = widths[round];
    const bool is_aligned = round >= 4;
    const auto place = [&] {
      return is_aligned ? placement{8 * below(2, random), 8}
                        : placement{below(4, random), below(3, random)};
    };
    const test_graph<> graph(mixed_graph(columns, random), columns);
    const test_input<T> x(support::random_features<T>(columns, width, random()),
                          graph.random_factors(round % 3 == 2, round % 2 == 0, random), place());
    CAPTURE(width);
    with_and_without_plan(graph, [&](const auto& operand) {
      check_every_reduction(operand, graph.host, x, round % 2 == 0 ? 0 : -3, place());
    });
    ++round;
  });
}

TEST_CASE("width 602, and a width whose rows are padded to whole loads") {
  std::mt19937 random(1);
  const test_graph<> graph(mixed_graph(columns, random), columns);
  with_and_without_plan(graph, [&](const auto& operand) {
    check_call(operand, graph.host,
               test_input<float>(support::random_features<float>(columns, 602)), reduce_sum{});
    check_call(operand, graph.host,
               test_input<float>(support::random_features<float>(columns, 41), {}, {3, 0}),
               reduce_sum{}, {3, 0});
  });
}

TEST_CASE("column-major features") {
  std::mt19937 random(2);
  const test_graph<> graph(mixed_graph(columns, random), columns);
  const dense_matrix x = support::random_features<double>(columns, 5);
  const device_array<double> stored(x.values);
  with_and_without_plan(graph, [&](const auto& operand) {
    dense_matrix found(graph.rows(), 5);
    const device_array<double> y(found.values);
    require_ok(aggregate(operand, column_major(stored.data(), columns, 5),
                         column_major(y.data(), found.rows, 5)));
    found.values = y.to_host();
    CHECK(support::find_aggregate_mistake(found,
                                          support::aggregate_on_host(graph.host, x, reduction::sum),
                                          support::roundings_of<double>()) == "");
  });
}

TEST_CASE_TEMPLATE("an arg is the first edge of a tie", T, float, __half) {
  for_each_schedule(3, [](std::mt19937& random, const env& /*where*/) {
    const test_graph<> graph(mixed_graph(columns, random), columns);
    dense_matrix values(columns, below(2, random) == 0 ? 8 : 11);
    for (double& value : values.values) {
      value = below(200, random) == 0 ? infinity : below(4, random);
    }
    for (int row = 0; row < columns; ++row) {
      values(row, 0) = -infinity;
      values(row, 1) = row % 50 == 0 ? not_a_number : values(row, 1);
    }
    const test_input<T> x(values, graph.random_factors(below(2, random) == 0, true, random));
    with_and_without_plan(graph, [&](const auto& operand) {
      check_call<true>(operand, graph.host, x, reduce_max{5});
      check_call<true>(operand, graph.host, x, reduce_min{}, {1, 1});
    });
  });
}

TEST_CASE_TEMPLATE("an infinity or a NaN reaches only the rows that have it", T, float,
                   __nv_bfloat16) {
  std::mt19937 random(3);
  const test_graph<> graph(mixed_graph(columns, random), columns);
  dense_matrix values = support::random_features<T>(columns, 72);
  values(5, 0) = infinity;
  values(150, 0) = -infinity;
  values(70, 33) = not_a_number;
  values(400, 70) = infinity;
  for (int row = 0; row < columns; ++row) {
    values(row, 34) = -infinity;
  }
  with_and_without_plan(graph, [&](const auto& operand) {
    check_every_reduction(operand, graph.host, test_input<T>(values));
  });
}

TEST_CASE("tensor cores keep every bit of a float, from the least to the greatest") {
  std::mt19937 random(4);
  adjacency rows;
  add_block(rows, 128, 0, 192, 50, random);
  const test_graph<> graph(rows, 192);
  const aggregate_plan<> plan = graph.planned();
  REQUIRE(plan.statistics().dense_chunks == 1);

  // One term in each column, so that every sum is exact. The second tile reaches the subnormals.
  dense_matrix values(192, 64);
  const float largest = std::numeric_limits<float>::max();
  for (int column = 0; column < 64; ++column) {
    const int exponent = column < 32 ? -7 * column : -180 - column * 3 / 2;
    values(std::int64_t{3} * column, column) =
        std::ldexp(column % 2 == 0 ? largest : -largest, exponent);
  }
  CHECK(check_call(plan, rows, test_input<float>(values), reduce_sum{}).values ==
        support::aggregate_on_host(rows, values, reduction::sum).values.values);
  CHECK(check_call(plan, rows, test_input<float>(filled(192, 4, 1)), reduce_mean{}).values ==
        filled(128, 4, 1).values);

  // Terms of one sign, whose truncations would add up.
  values = support::random_features<float>(192, 32);
  for (double& value : values.values) {
    value = std::abs(value);
  }
  check_call(plan, rows, test_input<float>(values), reduce_sum{});
}

TEST_CASE("a sum of halves goes on past 2,048") {
  std::mt19937 random(5);
  adjacency rows;
  add_block(rows, 12, 0, 3000, 100, random);
  with_and_without_plan({rows, 3000}, [&](const auto& operand) {
    CHECK(check_call(operand, rows, test_input<__half>(filled(3000, 8, 1)), reduce_sum{})(11, 7) ==
          3000);
  });
}

struct product {
  __device__ float operator()(float a, float b) const { return a * b; }
};

TEST_CASE("a user's operator, which counts each duplicate") {
  std::mt19937 random(6);
  const test_graph<> graph(mixed_graph(columns, random), columns);
  dense_matrix signs(columns, 8);
  for (double& value : signs.values) {
    value = 2 * below(2, random) - 1;
  }
  dense_matrix expected = filled(graph.rows(), 8, 1);
  for (int row = 0; row < graph.rows(); ++row) {
    for (int column = 0; column < 8; ++column) {
      expected(row, column) = graph.host[row].empty() ? 9 : 1;
      for (const int target : graph.host[row]) {
        expected(row, column) *= signs(target, column);
      }
    }
  }
  const device_features<float> x(signs);
  with_and_without_plan(graph, [&](const auto& operand) {
    const device_features<float> y(dense_matrix(graph.rows(), 8));
    require_ok(aggregate(operand, x.view(), reduce_with{product{}, 1, 9}, y.view()));
    CHECK(y.to_host().values == expected.values);
  });
}

TEST_CASE("graphs with no edges, no rows, no columns, or only a hub") {
  adjacency star(3000);
  star[1700].resize(40'000);
  std::generate(star[1700].begin(), star[1700].end(), [next = 0]() mutable { return next++ % 7; });
  const std::pair<adjacency, int> cases[] = {{adjacency(300), 7},
                                             {adjacency(), 7},
                                             {adjacency(5), 0},
                                             {star, 7},
                                             {adjacency(1, std::vector<int>(20'000, 3)), 7}};
  for (const auto& one : cases) {
    const test_graph<> graph(one.first, one.second);
    with_and_without_plan(graph, [&](const auto& operand) {
      for (const int width : {0, 4}) {
        check_every_reduction(operand, graph.host,
                              test_input<float>(filled(graph.columns, width, 0.5)), 2);
      }
    });
  }
}

TEST_CASE_TEMPLATE("the data folder's graphs", T, float, double, __half, __nv_bfloat16) {
  if (support::data_folder().empty()) {
    return;
  }
  for (const std::string name :
       {"cora", "citeseer", "ego-facebook", "ca-hepph", "wiki-squirrel", "blogcatalog"}) {
    CAPTURE(name);
    const io::edge_list<> edges = support::read_data_graph(name + ".edges", "gnn");
    const test_graph<> graph(support::undirected(edges), edges.columns);
    const aggregate_plan<> plan = graph.planned();
    const dense_matrix values = support::random_features<T>(graph.columns, 8);
    check_every_reduction(plan, graph.host, test_input<T>(values));

    const device_array<accumulator_t<T>> scales(graph.rows());
    require_ok(gcn_scales(graph.view, scales.view()));
    const std::vector<double> expected = support::gcn_scales_on_host(graph.host);
    test_input<T> normalized(values, {{}, expected, expected});
    normalized.row_scales = device_array(scales.to_host());
    normalized.column_scales = device_array(scales.to_host());
    check_call(plan, graph.host, normalized, reduce_sum{});
    check_call(graph.view, graph.host, normalized, reduce_sum{});
  }
}

}  // namespace
}  // namespace ballast::test
