// An aggregation as its kernels see it: where values come from, and where a row's total goes.

#pragma once

#include <ballast/aggregate/arguments.cuh>
#include <ballast/aggregate/feature_tile.cuh>
#include <ballast/aggregate/reductions.cuh>

#include <cuda/std/limits>

#include <cstdint>

namespace ballast::detail::aggregation {

/// One call, checked, in the user's terms.
template <class T, class Offset, class Fold>
struct aggregate_call {
  template <class Reduce>
  aggregate_call(const aggregate_input<T>& x, const Reduce& reduce, Fold how, matrix_view<T> y,
                 matrix_view<Offset> edges = {})
      : input(x),
        output(y),
        arg(edges),
        fold(how),
        empty(static_cast<accumulator_t<T>>(reduce.empty)),
        negated(cuda::std::is_same_v<Reduce, reduce_min>),
        mean(cuda::std::is_same_v<Reduce, reduce_mean>) {}

  int width() const { return static_cast<int>(output.extent(1)); }

  aggregate_input<T> input;
  matrix_view<T> output;
  matrix_view<Offset> arg;
  Fold fold;
  accumulator_t<T> empty;
  bool negated;
  bool mean;
};

/// The factors on a neighbour's features.
template <class Real>
struct edge_factors {
  template <class Call>
  explicit edge_factors(const Call& call)
      : weights(data_or_null(call.input.edge_weights)),
        column_scales(data_or_null(call.input.column_scales)),
        sign(call.negated ? -1 : 1) {}

  __device__ Real of_edge(std::int64_t edge) const {
    return weights == nullptr ? Real{1} : __ldg(weights + edge);
  }

  __device__ Real of_column(std::int64_t column) const {
    return column_scales == nullptr ? sign : sign * __ldg(column_scales + column);
  }

  const Real* weights;
  const Real* column_scales;
  Real sign;
};

/// The rows of X, as `block_gather` reads them.
template <class T, int Size, bool Whole>
struct feature_source {
  using loaded = loaded_piece<T, Size>;
  static constexpr bool needs_edges = false;
  static constexpr bool is_whole = Whole;

  bool aligned() const { return features.aligned(); }

  template <class Edge>
  __device__ static Edge edge_name(Edge edge) {
    return edge;
  }

  template <class Row, int Batch>
  __device__ void load(const Row (&rows)[Batch], lane_columns columns,
                       loaded (&pieces)[Batch]) const {
    features.template load<Whole>(rows, columns, pieces);
  }

  template <class Real, class Edge>
  __device__ static Real value(const loaded& row, int i, Real factor, Edge /*edge*/) {
    return factor * widen(row[i]);
  }

  piece_matrix<const T, Size> features;
};

/// Returns `run(source)`, with the source that suits X.
template <int Size, class T, class Run>
status with_feature_source(const matrix_view<const T>& x, Run run) {
  const piece_matrix<const T, Size> features(x);
  return features.has_whole_pieces(static_cast<int>(x.extent(1)))
             ? run(feature_source<T, Size, true>{features})
             : run(feature_source<T, Size, false>{features});
}

/// Turns a row's total into its part of Y.
template <class T, class Offset, class Fold, int Size>
class row_writer {
  using real = accumulator_t<T>;

public:
  using fold_type = Fold;
  using total_type = piece<typename Fold::state, Size>;
  static constexpr int piece_size = Size;

  explicit row_writer(const aggregate_call<T, Offset, Fold>& call)
      : fold(call.fold),
        output_(call.output),
        arg_(call.arg),
        row_scales_(data_or_null(call.input.row_scales)),
        empty_(call.empty),
        sign_(call.negated ? -1 : 1),
        mean_(call.mean) {}

  template <class Row>
  __device__ void write(Row row, Offset degree, lane_columns columns,
                        const total_type& total) const {
    const real scale = row_scales_ == nullptr ? sign_ : sign_ * __ldg(row_scales_ + row);
    piece<real, Size> values;
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      values[i] = Fold::value_of(total[i]) * scale;
    }
    if (Fold::is_sum && mean_) {
#pragma unroll
      for (int i = 0; i < Size; ++i) {
        values[i] /= static_cast<real>(degree);
      }
    }
    piece<T, Size> results;
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      results[i] = narrow<T>(degree == 0 ? empty_ : values[i]);
    }
    output_.store(row, columns, results);

    if constexpr (Fold::tracks_edges) {
      piece<Offset, Size> edges;
#pragma unroll
      for (int i = 0; i < Size; ++i) {
        edges[i] = degree == 0 ? static_cast<Offset>(aggregate_no_edge) : total[i].edge;
      }
      arg_.store(row, columns, edges);
    }
  }

  __device__ static total_type invalid_total() {
    total_type total;
#pragma unroll
    for (int i = 0; i < Size; ++i) {
      total[i] = Fold::lift(cuda::std::numeric_limits<real>::quiet_NaN(),
                            static_cast<Offset>(aggregate_no_edge));
    }
    return total;
  }

  Fold fold;

private:
  piece_matrix<T, Size> output_;
  piece_matrix<Offset, Size> arg_;
  const real* row_scales_;
  real empty_;
  real sign_;
  bool mean_;
};

}  // namespace ballast::detail::aggregation
