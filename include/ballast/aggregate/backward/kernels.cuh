// What the backward pass needs besides an aggregation over the reversed graph.

#pragma once

#include <ballast/aggregate/csr_kernel.cuh>
#include <ballast/core/checked_csr.cuh>

#include <cuda/std/limits>

namespace ballast::detail::aggregation {

/// The rows of Y's gradient. After a minimum or maximum, each element reaches only its arg's edge.
template <class T, class Offset, int Size, bool Selects>
struct gradient_source {
  static constexpr bool needs_edges = Selects;
  static constexpr bool is_whole = false;

  struct loaded {
    loaded_piece<T, Size> values;
    loaded_piece<Offset, Size> edges;
  };

  bool aligned() const { return gradient.aligned(); }
  __device__ Offset edge_name(Offset reversed_edge) const {
    return __ldg(forward_edges + reversed_edge);
  }

  template <class Row, int Batch>
  __device__ void load(const Row (&rows)[Batch], lane_columns columns,
                       loaded (&pieces)[Batch]) const {
    loaded_piece<T, Size> values[Batch];
    loaded_piece<Offset, Size> edges[Batch] = {};
    gradient.template load<false>(rows, columns, values);
    if constexpr (Selects) {
      arg.template load<false>(rows, columns, edges);
    }
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      pieces[b] = {values[b], edges[b]};
    }
  }

  template <class Real>
  __device__ static Real value(const loaded& row, int i, Real factor, Offset edge) {
    return !Selects || row.edges[i] == edge ? factor * widen(row.values[i]) : 0;
  }

  piece_matrix<const T, Size> gradient;
  piece_matrix<const Offset, Size> arg;
  const Offset* forward_edges;
};

/// What the forward pass multiplied a row's total by.
template <class Offset, class Real>
struct row_factors {
  __device__ Real operator()(std::int64_t row) const {
    const Real scale = scales == nullptr ? 1 : scales[row];
    return mean ? scale / static_cast<Real>(offsets[row + 1] - offsets[row]) : scale;
  }

  const Offset* offsets;
  const Real* scales;
  bool mean;
};

/// The edges whose rows a team loads at once, and so its fewest lanes.
inline constexpr int weight_gradient_batch = 4;

template <class T, class Vertex, class Offset, bool Selects>
struct weight_gradient_problem {
  using real = accumulator_t<T>;
  using row_type = cuda::std::make_signed_t<Vertex>;
  static constexpr int batch = weight_gradient_batch;
  static constexpr int size = csr_piece_size<T, sum_fold<real>>;
  using gradient_type = gradient_source<T, Offset, size, Selects>;

  /// Called by the whole warp. Each lane finds the ends of its edge, which may be past the last,
  /// and its team then goes through its lanes' edges.
  __device__ void find(std::int64_t index) const {
    const auto edge = static_cast<Offset>(index);
    const bool exists = index < static_cast<std::int64_t>(graph.edges());
    const bool is_used = exists && graph.holds(edge);
    auto row = static_cast<row_type>(is_used ? graph.row_of(edge) : 0);
    auto column = static_cast<row_type>(is_used ? graph.raw_target(edge) : 0);
    if (!is_used || !check(edge, row, column)) {
      row = column = -1;
    }
    real product = 0;
#pragma unroll 1
    for (int first = 0; first < tiles.team.size(); first += batch) {
      real sums[batch] = {};
      add_products(first, row, column, edge, sums);
#pragma unroll
      for (int b = 0; b < batch; ++b) {
        const real sum =
            over_lanes(sums[b], [](real x, real y) { return x + y; }, tiles.team.size());
        product = first + b == tiles.team.lane() ? sum : product;
      }
    }
    if (row >= 0) {
      result[index] =
          of_row(row) * (column_scales == nullptr ? 1 : column_scales[column]) * product;
    } else if (exists) {
      result[index] = is_used ? cuda::std::numeric_limits<real>::quiet_NaN() : 0;
    }
  }

  /// Called by the whole warp. For a batch of the team's edges, from lane `first` on, each lane
  /// multiplies its columns of the two rows.
  __device__ void add_products(int first, row_type row, row_type column, Offset edge,
                               real (&sums)[batch]) const {
    row_type rows[batch];
    row_type columns[batch];
    Offset edges[batch] = {};
#pragma unroll
    for (int b = 0; b < batch; ++b) {
      rows[b] = tiles.team.from_lane(row, first + b);
      columns[b] = tiles.team.from_lane(column, first + b);
      if constexpr (Selects) {
        edges[b] = tiles.team.from_lane(edge, first + b);
      }
    }
#pragma unroll 1
    for (int tile = 0; tile < tile_count; ++tile) {
      const lane_columns mine = tiles.columns(tile, tiles.team.lane());
      typename gradient_type::loaded from_y[batch];
      loaded_piece<T, size> from_x[batch];
      gradient.load(rows, mine, from_y);
      features.template load<false>(columns, mine, from_x);
#pragma unroll
      for (int i = 0; i < batch * size; ++i) {
        const int b = i / size;
        sums[b] += gradient.value(from_y[b], i % size, widen(from_x[b][i % size]), edges[b]);
      }
    }
  }

  /// Says whether this edge's row and column can be trusted.
  __device__ bool check(Offset edge, Vertex row, Vertex column) const {
    using edge_type = cuda::std::make_unsigned_t<Offset>;
    const Offset* offsets = of_row.offsets + min(row, graph.rows() - 1);
    if (edge < offsets[0] || edge >= offsets[1] || edge_type(offsets[1]) > graph.edges()) {
      graph.faults().pass_on(first_fault(fault_kind::offsets) - row);
      return false;
    }
    if (!in_range(column, graph.columns())) {
      graph.faults().pass_on(first_fault(fault_kind::target) - edge);
      return false;
    }
    return true;
  }

  checked_csr<Vertex, Offset> graph;  // its log has only the caller's word
  tiling<size> tiles;
  int tile_count;
  gradient_type gradient;
  piece_matrix<const T, size> features;
  row_factors<Offset, real> of_row;
  const real* column_scales;
  real* result;
};

#pragma GCC visibility push(hidden)
/// Puts the weights in the reversed graph's order, and works out the rows' factors. Either output
/// may be empty.
template <class Offset, class Real>
__global__ void __launch_bounds__(streaming_threads)
    reverse_factors_kernel(const Real* weights, const Offset* forward_edges,
                           span<Real> reversed_weights, row_factors<Offset, Real> of_row,
                           span<Real> scales) {
  grid_for_each(reversed_weights.size(),
                [&](std::int64_t i) { reversed_weights[i] = weights[forward_edges[i]]; });
  grid_for_each(scales.size(), [&](std::int64_t row) { scales[row] = of_row(row); });
}

template <class T, class Vertex, class Offset, bool Selects>
__global__ void __launch_bounds__(streaming_threads, 2) weight_gradient_kernel(
    const __grid_constant__ weight_gradient_problem<T, Vertex, Offset, Selects> problem) {
  grid_for_each(round_up<std::int64_t>(problem.graph.edges(), warp_threads),
                [&](std::int64_t edge) { problem.find(edge); });
}
#pragma GCC visibility pop

}  // namespace ballast::detail::aggregation
