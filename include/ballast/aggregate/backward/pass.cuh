// One backward pass. X's gradient is a sum over the reversed graph, so it needs no atomics and
// never varies. A weight's gradient is the product of its edge's two rows.

#pragma once

#include <ballast/aggregate/backward/kernels.cuh>
#include <ballast/aggregate/backward/plan.cuh>
#include <ballast/aggregate/forward.cuh>

#include <cstddef>

namespace ballast {

/// X's gradient alone, or `{features, edge_weights}`. Either may be `{}`, to leave it out.
template <class T>
struct aggregate_gradients {
  aggregate_gradients(matrix_view<T> of_features, span<accumulator_t<T>> of_weights = {})
      : features(of_features), edge_weights(of_weights) {}

  bool has_features() const { return features.extent(0) != 0 || features.extent(1) != 0; }

  matrix_view<T> features;
  span<accumulator_t<T>> edge_weights;
};

namespace detail::aggregation {

#pragma GCC visibility push(hidden)
/// `Selects` says that the forward pass was a minimum or maximum, whose `arg` is given.
template <class T, class Vertex, class Offset, bool Selects>
struct backward_pass {
  using real = accumulator_t<T>;
  using fold = sum_fold<real>;
  static constexpr int size = csr_piece_size<T, fold>;

  status check() const {
    const std::int64_t width = x.features.extent(1);
    BALLAST_TRY(check_input(graph, x));
    BALLAST_TRY(check_matrix("Y's gradient", dy, graph.rows(), width));
    BALLAST_TRY(Selects ? check_matrix("arg", arg, graph.rows(), width) : status{});
    BALLAST_TRY(
        check_optional_size("the weights' gradient", result.edge_weights, graph.targets().size()));
    if (overlap(result.edge_weights, x.edge_weights)) {
      return invalid_argument("the weights' gradient overlaps edge_weights");
    }
    if (!result.has_features()) {
      return {};
    }
    BALLAST_TRY(check_output("X's gradient", result.features, graph.columns(), width));
    BALLAST_TRY(check_apart("X's gradient", result.features, "arg", arg));
    return check_apart("X's gradient", result.features, "Y's gradient", dy);
  }

  /// Weights and an arg name edges by their index in the graph, which the transpose must then give.
  bool needs_edge_order() const { return Selects || !x.edge_weights.empty(); }

  struct scratch {
    span<real> weights;
    span<real> scales;
    span<std::byte> lent;
  };

  /// `Reversed` is the transpose, or its plan.
  template <class CsrPolicy, class Reversed>
  auto layout(const Reversed& reversed) const {
    const operand_of<csr_policy<>, Reversed> operand{reversed};
    const int width = checked_width(dy);
    const std::size_t lent =
        Selects ? csr_scratch_bytes<CsrPolicy, T, fold>(operand.csr(), operand.most_degree(), width)
                : operand.template bytes<T, fold>(width);
    return [lent, weights = x.edge_weights.size(),
            rows = static_cast<std::size_t>(mean ? graph.rows() : 0)](scratch_cursor& cursor) {
      return scratch{{cursor.take<real>(weights), weights},
                     {cursor.take<real>(rows), rows},
                     {cursor.take<std::byte>(lent), lent}};
    };
  }

  template <class CsrPolicy, class Reversed>
  status find_feature_gradient(const Reversed& reversed, const Offset* forward_edges,
                               const env& where) const {
    const operand_of<csr_policy<>, Reversed> operand{reversed};
    const auto run = [&](const scratch& memory) {
      if (const std::size_t factors = max(memory.weights.size(), memory.scales.size());
          factors > 0) {
        BALLAST_TRY(launch(reverse_factors_kernel<Offset, real>, streaming_shape(factors), where,
                           x.edge_weights.data(), forward_edges, memory.weights, of_row(),
                           memory.scales));
      }
      const auto input = aggregate_input<T>(dy)
                             .weighted_by(memory.weights)
                             .scaled_by(x.column_scales, mean ? memory.scales : x.row_scales);
      const aggregate_call<T, Offset, fold> call(input, reduce_sum{}, fold{}, result.features);
      if constexpr (Selects) {
        return aggregate_csr<CsrPolicy>(operand.csr(), operand.most_degree(), call,
                                        source(forward_edges), where.with_workspace(memory.lent));
      } else {
        return operand.run(call, where.with_workspace(memory.lent));
      }
    };
    return with_scratch(where, layout<CsrPolicy>(reversed), run);
  }

  status find_weight_gradient(const env& where) const {
    if (result.edge_weights.empty()) {
      return {};
    }
    const piece_matrix<const T, size> features(x.features);
    const auto width = static_cast<int>(dy.extent(1));
    // Small teams, as each edge ends in a reduction over its team.
    const int lanes = min(max(ceil_div(width, size), weight_gradient_batch), bin_team_lanes);
    const tiling<size> tiles{{bit_width(lanes - 1)}, width, features.aligned()};
    return launch(weight_gradient_kernel<T, Vertex, Offset, Selects>,
                  streaming_shape(graph.targets().size()), where,
                  {{graph, {nullptr, where.errors()}},
                   tiles,
                   tiles.tiles(),
                   source(nullptr),
                   features,
                   of_row(),
                   data_or_null(x.column_scales),
                   result.edge_weights.data()});
  }

  row_factors<Offset, real> of_row() const {
    return {graph.offsets().data(), data_or_null(x.row_scales), mean};
  }

  gradient_source<T, Offset, size, Selects> source(const Offset* forward_edges) const {
    return {piece_matrix<const T, size>(dy), piece_matrix<const Offset, size>(arg), forward_edges};
  }

  csr_view<Vertex, Offset> graph;
  aggregate_input<T> x;
  bool mean;
  matrix_view<const T> dy;
  matrix_view<const Offset> arg;
  aggregate_gradients<T> result;
};
#pragma GCC visibility pop

}  // namespace detail::aggregation
}  // namespace ballast
