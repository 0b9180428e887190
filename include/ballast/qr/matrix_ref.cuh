// Matrices and batches as QR's kernels see them. Layout, side and transposition are all strides.

#pragma once

#include <ballast/core/arithmetic.hpp>
#include <ballast/core/matrix_view.cuh>

#include <cstdint>

namespace ballast::detail::qr {

using index = std::int64_t;

template <class T>
struct matrix_ref {
  T* data = nullptr;
  index rows = 0;
  index columns = 0;
  index row_step = 1;
  index column_step = 1;

  __host__ __device__ T& operator()(index row, index column) const {
    return data[row * row_step + column * column_step];
  }

  __host__ __device__ bool empty() const { return rows == 0 || columns == 0; }
  __host__ __device__ bool is_row_major() const { return row_step != 1; }
  __host__ __device__ index diagonal() const { return min(rows, columns); }

  __host__ __device__ matrix_ref block(index first_row, index first_column, index height,
                                       index width) const {
    return {data + first_row * row_step + first_column * column_step, height, width, row_step,
            column_step};
  }

  /// All that is below and to the right of an element, and the element itself.
  __host__ __device__ matrix_ref from(index row, index column) const {
    return block(row, column, rows - row, columns - column);
  }

  __host__ __device__ matrix_ref top(index height) const { return block(0, 0, height, columns); }
  __host__ __device__ matrix_ref left(index width) const { return block(0, 0, rows, width); }

  __host__ __device__ matrix_ref transposed() const {
    return {data, columns, rows, column_step, row_step};
  }

  /// A pointer that was read from memory would otherwise get slower, generic loads.
  __host__ __device__ matrix_ref in_global_memory() const {
#ifdef __CUDA_ARCH__
    __builtin_assume(__isGlobal(data));
#endif
    return *this;
  }
};

/// Inputs lose their const here, so that each kernel is compiled once.
template <class T>
__host__ __device__ auto ref_of(const matrix_view<T>& view) {
  using value = std::remove_const_t<T>;
  return matrix_ref<value>{const_cast<value*>(view.data_handle()), view.extent(0), view.extent(1),
                           view.stride(0), view.stride(1)};
}

template <class T>
__host__ __device__ matrix_ref<T> packed(T* data, index rows, index columns) {
  return {data, rows, columns, 1, max(rows, 1)};
}

/// Matrices of one shape at even distances, or those that `list` names.
template <class T>
struct batch_ref {
  matrix_ref<T> shape;  // the first matrix; if they are mixed, only their limits
  index count = 1;
  index stride = 0;
  bool is_mixed = false;
  const matrix_ref<T>* list = nullptr;

  __host__ __device__ matrix_ref<T> operator[](index i) const {
    matrix_ref<T> matrix = shape;
    matrix.data += i * stride;
    if (is_mixed) {
      matrix = list[i];
    }
    return matrix.in_global_memory();
  }

  bool empty() const { return count == 0 || shape.empty(); }
  bool is_single() const { return count == 1 && !is_mixed; }
};

/// Visits the elements `first`, `first + step`, ... of a matrix in its memory's order, with no
/// division for each.
template <class Index>
class element_walk {
public:
  template <class T>
  __device__ element_walk(const matrix_ref<T>& matrix, Index first, Index step)
      : by_rows_(matrix.is_row_major()),
        length_(max<index>(by_rows_ ? matrix.columns : matrix.rows, 1)),
        lines_(matrix.empty() ? 0
                              : (by_rows_ ? matrix.rows : matrix.columns)),  // NOLINT(*-nested-*)
        place_(first % length_),
        line_(first / length_),
        place_step_(step % length_),
        line_step_(step / length_) {}

  __device__ bool done() const { return line_ >= lines_; }
  __device__ Index row() const { return by_rows_ ? line_ : place_; }
  __device__ Index column() const { return by_rows_ ? place_ : line_; }

  __device__ void next() {
    place_ += place_step_;
    const bool wraps = place_ >= length_;
    place_ -= wraps ? length_ : 0;
    line_ += line_step_ + (wraps ? 1 : 0);
  }

  /// Calls `write(row, column, read(row, column))` for each element, with `Loads` reads in flight.
  template <int Loads, class Read, class Write>
  __device__ void transfer(Read read, Write write) {
    while (!done()) {
      std::decay_t<decltype(read(row(), column()))> values[Loads];
      element_walk ahead = *this;
#pragma unroll
      for (int i = 0; i < Loads; ++i, ahead.next()) {
        if (!ahead.done()) {
          values[i] = read(ahead.row(), ahead.column());
        }
      }
#pragma unroll
      for (int i = 0; i < Loads; ++i, next()) {
        if (!done()) {
          write(row(), column(), values[i]);
        }
      }
    }
  }

private:
  bool by_rows_;
  Index length_;
  Index lines_;
  Index place_;
  Index line_;
  Index place_step_;
  Index line_step_;
};

}  // namespace ballast::detail::qr
