// What the tests of aggregation share: graphs that reach every stage, and one checked call.

#pragma once

#include <ballast/aggregate.cuh>

#include "examples/support/device_features.cuh"
#include "test/support/device.cuh"
#include "test/support/graphs.cuh"

#include <limits>
#include <type_traits>

extern template ballast::status ballast::plan_aggregate(const csr_view<int, int>&,
                                                        aggregate_plan<>&, const env&);
extern template std::size_t ballast::plan_aggregate_workspace_bytes(const csr_view<int, int>&,
                                                                    const aggregate_plan<>&);

namespace ballast::test {

using io::dense_matrix;
using support::device_features;
using support::host_factors;
using support::reduction;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// Adds `rows` rows, each with each of `columns` columns from `first` on at the given chance.
inline void add_block(adjacency& graph, int rows, int first, int columns, int percent,
                      std::mt19937& random) {
  for (int row = 0; row < rows; ++row) {
    std::vector<int>& targets = graph.emplace_back();
    for (int column = first; column < first + columns; ++column) {
      if (below(100, random) < percent) {
        targets.push_back(column);
      }
    }
  }
}

/// Bicliques, a dense block for tensor cores, empty rows, duplicate and stray edges, and a hub that
/// splits its bin and its group. Rows and their targets are in no order.
inline adjacency mixed_graph(int columns, std::mt19937& random) {
  adjacency graph;
  add_block(graph, 130 + below(20, random), 0, 200, 45, random);
  for (int clique = 0; clique < 3; ++clique) {
    add_block(graph, 20 + below(60, random), below(columns - 90, random), 5 + below(85, random), 97,
              random);
  }
  for (std::vector<int>& row : graph) {
    for (int extra = below(4, random); extra > 0; --extra) {
      row.push_back(below(2, random) == 0 || row.empty() ? below(columns, random) : row[0]);
    }
  }
  graph.resize(graph.size() + 1 + below(40, random));
  for (int edges = 2500 + below(2000, random); edges > 0; --edges) {
    graph.back().push_back(below(columns, random));
  }
  std::shuffle(graph.begin(), graph.end(), random);
  for (std::vector<int>& row : graph) {
    std::shuffle(row.begin(), row.end(), random);
  }
  return graph;
}

inline std::size_t edge_count(const adjacency& graph) {
  std::size_t edges = 0;
  for (const std::vector<int>& row : graph) {
    edges += row.size();
  }
  return edges;
}

/// Powers of two and their negatives, which multiply exactly in any order, and so keep ties.
inline std::vector<double> random_factors(std::size_t count, std::mt19937& random) {
  constexpr double choices[] = {0.25, 0.5, 1, 2, -0.5, -1};
  std::vector<double> factors(count);
  for (double& factor : factors) {
    factor = choices[below(std::size(choices), random)];
  }
  return factors;
}

inline dense_matrix filled(std::int64_t rows, std::int64_t columns, double value) {
  dense_matrix matrix(rows, columns);
  std::fill(matrix.values.begin(), matrix.values.end(), value);
  return matrix;
}

template <class Vertex = int, class Offset = int>
struct test_graph {
  test_graph(adjacency rows, int column_count)
      : host(std::move(rows)),
        columns(column_count),
        stored(upload<Vertex, Offset>(host)),
        view(stored.offsets.view(), stored.targets.view(), columns) {}

  int rows() const { return static_cast<int>(host.size()); }

  template <class Plan = aggregate_plan<aggregate_policy<>, Vertex, Offset>>
  Plan planned(const env& where = {}) const {
    Plan plan;
    require_ok(plan_aggregate(view, plan, where));
    return plan;
  }

  host_factors random_factors(bool weights, bool scales, std::mt19937& random) const {
    return {test::random_factors(weights ? edge_count(host) : 0, random),
            test::random_factors(scales ? rows() : 0, random),
            test::random_factors(scales ? columns : 0, random)};
  }

  adjacency host;
  int columns;
  support::device_graph<Vertex, Offset> stored;
  csr_view<Vertex, Offset> view;
};

/// Where a matrix lies in its memory.
struct placement {
  int padding = 0;
  int shift = 0;
};

template <class T>
struct test_input {
  using real = accumulator_t<T>;

  explicit test_input(dense_matrix values, host_factors given = {}, placement where = {})
      : host(std::move(values)),
        factors(std::move(given)),
        features(host, where.padding, where.shift),
        weights(converted<real>(factors.edges)),
        row_scales(converted<real>(factors.rows)),
        column_scales(converted<real>(factors.columns)) {}

  aggregate_input<T> view() const {
    return aggregate_input(features.view())
        .weighted_by(weights.view())
        .scaled_by(row_scales.view(), column_scales.view());
  }

  dense_matrix host;
  host_factors factors;
  device_features<T> features;
  device_array<real> weights;
  device_array<real> row_scales;
  device_array<real> column_scales;
};

template <class Reduce>
constexpr reduction host_reduction() {
  if constexpr (std::is_same_v<Reduce, reduce_min>) {
    return reduction::min;
  } else if constexpr (std::is_same_v<Reduce, reduce_max>) {
    return reduction::max;
  } else {
    return std::is_same_v<Reduce, reduce_mean> ? reduction::mean : reduction::sum;
  }
}

/// Runs one call into a Y of NaN, checks it against the host's, and returns it.
template <bool WithArg = false, class Graph, class T, class Reduce>
dense_matrix check_call(const Graph& graph, const adjacency& rows, const test_input<T>& x,
                        const Reduce& reduce, placement where = {}) {
  const dense_matrix garbage = filled(rows.size(), x.host.columns, not_a_number);
  const device_features<T> y(garbage, where.padding, where.shift);
  const auto expected =
      support::aggregate_on_host(rows, x.host, host_reduction<Reduce>(), x.factors, reduce.empty);
  if constexpr (WithArg) {
    const device_features<typename Graph::offset_type> arg(filled(garbage.rows, garbage.columns, 7),
                                                           where.padding);
    const device_array<std::byte> workspace(aggregate_workspace_bytes(graph, y.view(), arg.view()));
    require_ok(
        aggregate(graph, x.view(), reduce, y.view(), arg.view(), {nullptr, workspace.view()}));
    CHECK(arg.to_host().values == expected.edges.values);
    CHECK(arg.padding_is_intact());
  } else {
    const device_array<std::byte> workspace(aggregate_workspace_bytes(graph, y.view()));
    require_ok(aggregate(graph, x.view(), reduce, y.view(), {nullptr, workspace.view()}));
  }
  dense_matrix found = y.to_host();
  CHECK(support::find_aggregate_mistake(found, expected, support::roundings_of<T>()) == "");
  CHECK(y.padding_is_intact());
  return found;
}

}  // namespace ballast::test
