// Sets every element of a batch from a formula, and the formulas that several stages use.

#pragma once

#include <ballast/core/launch.cuh>
#include <ballast/core/threads.cuh>
#include <ballast/qr/matrix_ref.cuh>

namespace ballast::detail::qr {

template <class T>
struct copy_of {
  matrix_ref<T> source;

  __device__ T operator()(index /*i*/, index row, index column) const {
    return source(row, column);
  }
};

struct identity {
  __device__ int operator()(index /*i*/, index row, index column) const {
    return row == column ? 1 : 0;
  }
};

/// R alone passes through a stage: R so far, above the next rows of A, above zeros.
template <class T>
struct next_stage {
  matrix_ref<T> a;
  matrix_ref<T> stage;
  index kept;   // the stage's rows that hold R
  index first;  // the row of A that goes below them

  __device__ T operator()(index /*i*/, index row, index column) const {
    if (row < kept) {
      return row <= column ? stage(row, column) : 0;
    }
    const index from = first + row - kept;
    return from < a.rows ? a(from, column) : 0;
  }
};

/// As a column.
template <class T>
__host__ __device__ matrix_ref<T> diagonal_of(const matrix_ref<T>& matrix) {
  return {matrix.data, matrix.diagonal(), 1, matrix.row_step + matrix.column_step, 1};
}

/// R, with each row's sign chosen to make the diagonal's clear.
template <class T>
struct signed_r {
  matrix_ref<T> factors;
  matrix_ref<T> diagonal;

  __device__ T operator()(index /*i*/, index row, index column) const {
    return row <= column ? copysign(T{1}, diagonal(row, 0)) * factors(row, column) : 0;
  }
};

/// A fixed value in (-2, -1] or [1, 2) that looks random.
__device__ inline double scrambled(index key) {
  const std::uint64_t bits = mix_bits(key + 1);
  const double size = 1 + static_cast<double>(bits >> 12) * 0x1p-52;
  return bits % 2 == 0 ? size : -size;
}

inline constexpr int elements_in_flight = 4;

#pragma GCC visibility push(hidden)
template <class T, class Formula>
__global__ void __launch_bounds__(streaming_threads)
    assign_kernel(const batch_ref<T> target, const Formula formula, index threads_per_matrix) {
  grid_for_each(target.count * threads_per_matrix, [&](index thread) {
    const index i = thread / threads_per_matrix;
    const matrix_ref<T> matrix = target[i];
    element_walk<index>(matrix, thread % threads_per_matrix, threads_per_matrix)
        .template transfer<elements_in_flight>(
            [&](index row, index column) { return static_cast<T>(formula(i, row, column)); },
            [&](index row, index column, T value) { matrix(row, column) = value; });
  });
}

/// target[i](row, column) = formula(i, row, column).
template <class T, class Formula>
status assign(const batch_ref<T>& target, const Formula& formula, const env& where) {
  constexpr index enough_threads = 1 << 18;
  if (target.empty()) {
    return {};
  }
  const index useful = ceil_div(target.shape.rows * target.shape.columns, elements_in_flight);
  const index threads = min(useful, max(enough_threads / target.count, warp_threads));
  return launch(assign_kernel<T, Formula>, streaming_shape(target.count * threads), where, target,
                formula, threads);
}
#pragma GCC visibility pop

}  // namespace ballast::detail::qr
