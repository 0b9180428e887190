// Gradients against finite differences of the host's forward pass.

#include "test/aggregate/support.cuh"
#include "test/support/reliability.cuh"

#include <numeric>

namespace ballast::test {
namespace {

constexpr int columns = 600;

/// The loss is the sum of Y times its gradient, element by element.
struct loss_function {
  double operator()(const dense_matrix& x, const host_factors& factors) const {
    const dense_matrix y = support::aggregate_on_host(graph, x, reduce, factors).values;
    return std::inner_product(y.values.begin(), y.values.end(), dy.values.begin(), 0.0);
  }

  /// The slope in `value`, which is one of the arguments' elements.
  double slope(double& value, const dense_matrix& x, const host_factors& factors) const {
    constexpr double step = 0x1p-22;
    const double middle = value;
    value = middle + step;
    const double above = (*this)(x, factors);
    value = middle - step;
    const double under = (*this)(x, factors);
    value = middle;
    return (above - under) / (2 * step);
  }

  const adjacency& graph;
  reduction reduce;
  const dense_matrix& dy;
};

struct found_gradients {
  dense_matrix features;
  std::vector<double> weights;
};

template <class T, class Reduce, class Graph>
found_gradients run_backward(const Graph& operand, const test_graph<>& graph,
                             const test_input<T>& x, const dense_matrix& dy) {
  const std::int64_t width = dy.columns;
  const device_features<T> device_dy(dy, 1);
  const device_features<T> dx(filled(graph.columns, width, not_a_number), 2);
  const device_array<accumulator_t<T>> dw(edge_count(graph.host));
  const device_array<std::byte> workspace(
      aggregate_backward_workspace_bytes(operand, x.view(), Reduce{}, device_dy.view()));
  if constexpr (detail::aggregation::is_extreme<Reduce>) {
    const device_features<T> y(dy);
    const device_features<int> arg(dy);
    require_ok(aggregate(graph.view, x.view(), Reduce{}, y.view(), arg.view()));
    captured([&](cudaStream_t stream) {
      return aggregate_backward(operand, x.view(), Reduce{}, device_dy.view(), arg.view(),
                                {dx.view(), dw.view()}, {stream, workspace.view()});
    }).replay();
  } else {
    captured([&](cudaStream_t stream) {
      return aggregate_backward(operand, x.view(), Reduce{}, device_dy.view(),
                                {dx.view(), dw.view()}, {stream, workspace.view()});
    }).replay();
  }
  CHECK(dx.padding_is_intact());
  return {dx.to_host(), converted<double>(dw.to_host())};
}

TEST_CASE_TEMPLATE("gradients match finite differences", Reduce, reduce_sum, reduce_mean,
                   reduce_min, reduce_max) {
  int round = 0;
  for_each_schedule(2, [&](std::mt19937& random, const env& /*where*/) {
    const test_graph<> graph(mixed_graph(columns, random), columns);
    const int width = round == 0 ? 3 : 20;
    dense_matrix values = support::random_features<double>(columns, width, 1);
    const dense_matrix dy = support::random_features<double>(graph.rows(), width, 2);
    // No two weights are equal, as a maximum has no slope at a tie.
    host_factors factors = graph.random_factors(false, round++ == 0, random);
    factors.edges = support::random_features<double>(edge_count(graph.host), 1, 3).values;
    const test_input<double> x(values, factors);

    const auto plan = graph.planned<aggregate_backward_plan<>>();
    REQUIRE(plan.statistics().bins > 0);
    const found_gradients planned = run_backward<double, Reduce>(plan, graph, x, dy);
    const found_gradients plain = run_backward<double, Reduce>(graph.view, graph, x, dy);

    const loss_function loss{graph.host, host_reduction<Reduce>(), dy};
    const auto near = [](double slope) {
      return doctest::Approx(slope).epsilon(1e-4);
    };
    for (int i = 0; i < 25; ++i) {
      const int element = below(values.values.size(), random);
      const double slope = loss.slope(values.values[element], values, factors);
      CHECK(planned.features.values[element] == near(slope));
      CHECK(plain.features.values[element] == near(slope));

      // Most weights have no part in a maximum, so every other one is sought among those that do.
      int edge = below(factors.edges.size(), random);
      for (int tries = 0; tries < 1000 && i % 2 == 0 && planned.weights[edge] == 0; ++tries) {
        edge = below(factors.edges.size(), random);
      }
      CHECK(planned.weights[edge] == near(loss.slope(factors.edges[edge], values, factors)));
    }
    CHECK(plain.weights == planned.weights);
  });
}

TEST_CASE("with no weights, a mean's gradient of halves runs on the transpose's bins") {
  std::mt19937 random(1);
  const test_graph<> graph(mixed_graph(columns, random), columns);
  const test_input<__half> x(support::random_features<__half>(columns, 16));
  const dense_matrix dy = support::random_features<__half>(graph.rows(), 16, 2);
  host_factors shares;
  for (const std::vector<int>& row : graph.host) {
    shares.columns.push_back(1.0 / static_cast<double>(row.size()));
  }
  const auto found =
      run_backward<__half, reduce_mean>(graph.planned<aggregate_backward_plan<>>(), graph, x, dy);
  CHECK(support::find_aggregate_mistake(
            found.features,
            support::aggregate_on_host(reversed(graph.host, columns), dy, reduction::sum, shares),
            support::roundings_of<__half>()) == "");
}

TEST_CASE("a graph's own transpose spares the sort") {
  const test_graph<std::uint32_t, std::uint64_t> graph({{1, 1, 2}, {0}}, 3);
  const test_graph<std::uint32_t, std::uint64_t> flipped(reversed(graph.host, 3), 2);
  const device_array<float> dy(std::vector<float>{6, 10});
  const device_array<float> dx(3);
  for (const bool has_transpose : {true, false}) {
    const csr_view view = has_transpose ? graph.view.with_transpose(flipped.view) : graph.view;
    const auto x = row_major(dx.view(), 1);
    emulator::take_counts();
    require_ok(aggregate_backward(view, x, reduce_mean{}, row_major(dy.view(), 1), x));
    CHECK(emulator::take_counts().launches <= (has_transpose ? 2 : 10));
    CHECK(dx.to_host() == std::vector<float>{10, 4, 2});
  }
}

TEST_CASE("a tie's gradient goes to its first edge alone") {
  const test_graph<> graph({{1, 0, 1}, {}, {0}}, 2);
  const test_input<double> x(filled(2, 1, 4));
  dense_matrix dy(3, 1);
  dy.values = {10, 100, 1000};
  const found_gradients found = run_backward<double, reduce_max>(graph.view, graph, x, dy);
  CHECK(found.features.values == std::vector<double>{1000, 10});
  CHECK(found.weights == std::vector<double>{40, 0, 0, 4000});
}

TEST_CASE("bad backward calls") {
  const test_graph<> graph({{1, 0}, {7}}, 2);
  const device_features<double> x(filled(2, 3, 1));
  const device_features<double> dy(filled(2, 3, 1));
  const device_features<double> dx(filled(2, 3, 1));
  const device_array<double> dw(3);
  const auto refuses = [](const status& result, const char* words) {
    check_failure(result, status_code::invalid_argument, words);
  };
  refuses(
      aggregate_backward(aggregate_backward_plan<>(), x.view(), reduce_sum{}, dy.view(), dx.view()),
      "plan is empty");
  refuses(aggregate_backward(graph.view, x.view(), reduce_sum{}, dy.view(), dy.view()),
          "overlaps Y's gradient");
  refuses(aggregate_backward(graph.view, x.view(), reduce_sum{}, dy.view(),
                             {dx.view(), dw.view().first(2)}),
          "has 2 elements");

  aggregate_backward_plan<> plan;
  check_failure(plan_aggregate(graph.view, plan), status_code::invalid_data, "targets[2]");
  error_word errors;
  const env where = env().reporting_to(errors);
  require_ok(aggregate_backward(graph.view, x.view(), reduce_sum{}, dy.view(), dx.view(), where));
  check_failure(wait(where), status_code::invalid_data, "targets[2]");
  CHECK(std::isnan(dx.to_host()(0, 0)));

  require_ok(
      aggregate_backward(graph.view, x.view(), reduce_sum{}, dy.view(), {{}, dw.view()}, where));
  check_failure(wait(where), status_code::invalid_data, "targets[2]");
  CHECK(dw.at(1) == 3);
  CHECK(std::isnan(dw.at(2)));
}

template <bool Planned>
struct backward_job {
  status run(const env& where) {
    if constexpr (Planned) {
      BALLAST_TRY(plan_aggregate(graph.view, plan, where));
      return aggregate_backward(plan, x.view(), reduce_sum{}, dy.view(), dx.view(), where);
    } else {
      return aggregate_backward(graph.view, x.view(), reduce_sum{}, dy.view(), dx.view(), where);
    }
  }

  void check() const {
    const auto expected =
        support::aggregate_on_host(reversed(graph.host, columns), dy.to_host(), reduction::sum);
    CHECK(support::find_aggregate_mistake(dx.to_host(), expected,
                                          support::roundings_of<double>()) == "");
  }

  std::size_t workspace_bytes() const {
    return Planned
               ? plan_aggregate_workspace_bytes(graph.view, plan)
               : aggregate_backward_workspace_bytes(graph.view, x.view(), reduce_sum{}, dy.view());
  }

  std::mt19937 random{1};
  test_graph<> graph{mixed_graph(columns, random), columns};
  device_features<double> x{filled(columns, 2, 0)};
  device_features<double> dx{filled(columns, 2, 0)};
  device_features<double> dy{support::random_features<double>(graph.rows(), 2)};
  aggregate_backward_plan<> plan;
};

TEST_CASE("reliability") {
  check_reliability<backward_job<false>>("aggregate_backward");
  check_reliability<backward_job<true>>("aggregate_backward", waiting::always);
}

}  // namespace
}  // namespace ballast::test
