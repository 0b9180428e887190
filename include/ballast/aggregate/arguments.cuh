// What an aggregation is given, and all that the host can check of it.

#pragma once

#include <ballast/aggregate/feature_tile.cuh>
#include <ballast/core/csr_view.cuh>
#include <ballast/core/matrix_view.cuh>

#include <cstdint>
#include <string>

namespace ballast {

/// The features X, and the factors on them: edge e from row u to column v contributes
/// `edge_weights[e] * column_scales[v] * X[v]`, and row u's result is multiplied by
/// `row_scales[u]`. An empty span stands for all ones.
template <class T>
struct aggregate_input {
  static_assert(detail::aggregation::is_feature<T>,
                "Features must be float, double, __half or __nv_bfloat16");
  using factors = span<const accumulator_t<T>>;

  aggregate_input(matrix_view<const T> x) : features(x) {}
  aggregate_input(matrix_view<T> x) : features(x) {}

  /// `weights` follow the order of the graph's targets.
  [[nodiscard]] aggregate_input weighted_by(factors weights) const {
    aggregate_input result = *this;
    result.edge_weights = weights;
    return result;
  }

  [[nodiscard]] aggregate_input scaled_by(factors rows, factors columns) const {
    aggregate_input result = *this;
    result.row_scales = rows;
    result.column_scales = columns;
    return result;
  }

  matrix_view<const T> features;
  factors edge_weights;
  factors row_scales;
  factors column_scales;
};

template <class T>
aggregate_input(matrix_view<T>) -> aggregate_input<cuda::std::remove_const_t<T>>;

/// The arg of a row with no edges.
inline constexpr int aggregate_no_edge = -1;

namespace detail::aggregation {

inline constexpr std::int64_t max_width = 1 << 24;

template <class T>
status check_optional_size(const char* name, span<T> values, std::size_t needed) {
  return values.empty() ? status{} : check_size(name, values.size(), needed);
}

template <class T>
T* data_or_null(span<T> values) {
  return values.empty() ? nullptr : values.data();
}

template <class T>
status check_matrix(const char* name, const matrix_view<T>& matrix, std::int64_t rows,
                    std::int64_t width) {
  BALLAST_TRY(check_extents(name, matrix, rows, width));
  if (rows > 1 && !in_range(matrix.stride(0), max_row_pitch / sizeof(T) + 1)) {
    return invalid_argument(std::string(name) + "'s row stride is " +
                            std::to_string(matrix.stride(0)) +
                            " elements, but must be from 0 to under 2 GiB");
  }
  return {};
}

template <class T, class Vertex, class Offset>
status check_input(const csr_view<Vertex, Offset>& graph, const aggregate_input<T>& input) {
  BALLAST_TRY(check_shape(graph));
  const std::int64_t width = input.features.extent(1);
  if (!in_range(width, max_width + 1)) {
    return invalid_argument("X has " + std::to_string(width) + " columns, but the limit is 2^24");
  }
  BALLAST_TRY(check_matrix("X", input.features, graph.columns(), width));
  BALLAST_TRY(check_optional_size("edge_weights", input.edge_weights, graph.targets().size()));
  BALLAST_TRY(check_optional_size("row_scales", input.row_scales, graph.rows()));
  return check_optional_size("column_scales", input.column_scales, graph.columns());
}

/// Column ranges of one row-major buffer interleave, but share no element.
template <class A, class B>
bool matrices_overlap(const matrix_view<A>& a, const matrix_view<B>& b) {
  if (a.empty() || b.empty() || !overlap(memory_of(a), memory_of(b))) {
    return false;
  }
  const std::int64_t pitch = a.stride(0) * sizeof(A);
  if (a.stride(1) != 1 || b.stride(1) != 1 || pitch <= 0 ||
      pitch != b.stride(0) * static_cast<std::int64_t>(sizeof(B))) {
    return true;
  }
  const std::int64_t apart = reinterpret_cast<std::intptr_t>(b.data_handle()) -
                             reinterpret_cast<std::intptr_t>(a.data_handle());
  const std::size_t b_start = (apart % pitch + pitch) % pitch;
  return b_start < a.extent(1) * sizeof(A) ||
         b_start + b.extent(1) * sizeof(B) > static_cast<std::size_t>(pitch);
}

template <class A, class B>
status check_apart(const char* a_name, const matrix_view<A>& a, const char* b_name,
                   const matrix_view<B>& b) {
  return matrices_overlap(a, b) ? invalid_argument(std::string(a_name) + " overlaps " + b_name)
                                : status{};
}

/// An output has the given shape, and no two of its elements are one.
template <class T>
status check_output(const char* name, const matrix_view<T>& output, std::int64_t rows,
                    std::int64_t width) {
  BALLAST_TRY(check_matrix(name, output, rows, width));
  const bool rows_are_apart = rows == 1 || output.stride(0) > (width - 1) * output.stride(1);
  const bool columns_are_apart = width == 1 || output.stride(1) > (rows - 1) * output.stride(0);
  const bool advances = (rows == 1 || output.stride(0) > 0) && (width == 1 || output.stride(1) > 0);
  if (output.empty() || (advances && (rows_are_apart || columns_are_apart))) {
    return {};
  }
  return invalid_argument(std::string(name) + "'s strides make its elements overlap");
}

}  // namespace detail::aggregation
}  // namespace ballast
