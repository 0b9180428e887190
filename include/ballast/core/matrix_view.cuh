// A dense matrix in device memory. A view owns nothing.

#pragma once

#include <ballast/core/span.cuh>
#include <ballast/core/status.hpp>

#include <cuda/std/array>
#include <cuda/std/mdspan>

#include <cstdint>
#include <string>

namespace ballast {

template <class T>
using matrix_view =
    cuda::std::mdspan<T, cuda::std::dextents<std::int64_t, 2>, cuda::std::layout_stride>;

namespace detail {

template <class T>
matrix_view<T> strided(T* data, std::int64_t rows, std::int64_t columns, std::int64_t row_stride,
                       std::int64_t column_stride) {
  using extents = typename matrix_view<T>::extents_type;
  // An mdspan's strides are positive, even where it is empty.
  const cuda::std::array<std::int64_t, 2> strides{columns == 0 ? 1 : row_stride,
                                                  rows == 0 ? 1 : column_stride};
  return {data, typename matrix_view<T>::mapping_type(extents(rows, columns), strides)};
}

}  // namespace detail

/// Row i starts at `data + i * stride`.
template <class T>
matrix_view<T> row_major(T* data, std::int64_t rows, std::int64_t columns, std::int64_t stride) {
  return detail::strided(data, rows, columns, stride, 1);
}

template <class T>
matrix_view<T> row_major(T* data, std::int64_t rows, std::int64_t columns) {
  return ballast::row_major(data, rows, columns, columns);
}

/// All of `values`, as rows of `columns` elements.
template <class T>
matrix_view<T> row_major(span<T> values, std::int64_t columns) {
  return ballast::row_major(values.data(), columns > 0 ? values.size() / columns : 0, columns);
}

/// Column j starts at `data + j * stride`, LAPACK's leading dimension.
template <class T>
matrix_view<T> column_major(T* data, std::int64_t rows, std::int64_t columns, std::int64_t stride) {
  return detail::strided(data, rows, columns, 1, stride);
}

template <class T>
matrix_view<T> column_major(T* data, std::int64_t rows, std::int64_t columns) {
  return ballast::column_major(data, rows, columns, rows);
}

/// All of `values`, as columns of `rows` elements.
template <class T>
matrix_view<T> column_major(span<T> values, std::int64_t rows) {
  return ballast::column_major(values.data(), rows, rows > 0 ? values.size() / rows : 0);
}

namespace detail {

template <class T>
status check_extents(const char* name, const matrix_view<T>& matrix, std::int64_t rows,
                     std::int64_t columns) {
  if (matrix.extent(0) == rows && matrix.extent(1) == columns) {
    return {};
  }
  const auto text = [](std::int64_t m, std::int64_t n) {
    return std::to_string(m) + " x " + std::to_string(n);
  };
  return invalid_argument(std::string(name) + " is " + text(matrix.extent(0), matrix.extent(1)) +
                          ", but must be " + text(rows, columns));
}

/// From the first element to the last.
template <class T>
span<T> memory_of(const matrix_view<T>& matrix) {
  return {matrix.data_handle(), static_cast<std::size_t>(matrix.mapping().required_span_size())};
}

}  // namespace detail
}  // namespace ballast
