// The three things that QR's calls take: a matrix, a batch of one size, and a batch of mixed sizes.

#pragma once

#include <ballast/qr/matrix_ref.cuh>

namespace ballast {

/// `count` matrices like `first`, each `stride` elements after the one before.
template <class T>
struct matrix_batch {
  using value_type = std::remove_const_t<T>;

  matrix_view<T> first;
  std::int64_t count;
  std::int64_t stride;
};

template <class T>
matrix_batch(matrix_view<T>, std::int64_t, std::int64_t) -> matrix_batch<T>;

/// Matrices of any sizes and layouts, up to the limits. The views are in device memory too.
template <class T>
struct mixed_batch {
  using value_type = T;

  span<const matrix_view<T>> matrices;
  std::int64_t max_rows;
  std::int64_t max_columns;
};

template <class View>
mixed_batch(span<View>, std::int64_t, std::int64_t) -> mixed_batch<typename View::element_type>;

namespace detail::qr {

template <class T>
struct operand {
  batch_ref<T> batch;
  const matrix_view<T>* views = nullptr;  // of a mixed batch
};

template <class T>
auto operand_of(const matrix_view<T>& matrix) {
  return operand<std::remove_const_t<T>>{{ref_of(matrix)}};
}

template <class T>
auto operand_of(const matrix_batch<T>& batch) {
  return operand<std::remove_const_t<T>>{{ref_of(batch.first), batch.count, batch.stride}};
}

template <class T>
operand<T> operand_of(const mixed_batch<T>& batch) {
  const auto count = static_cast<index>(batch.matrices.size());
  return {{packed<T>(nullptr, batch.max_rows, batch.max_columns), count}, batch.matrices.data()};
}

template <class Matrices>
inline constexpr bool is_mixed = false;

template <class T>
inline constexpr bool is_mixed<mixed_batch<T>> = true;

template <class Matrices>
inline constexpr bool is_writable = true;

template <class T>
inline constexpr bool is_writable<matrix_view<const T>> = false;

template <class T>
inline constexpr bool is_writable<matrix_batch<const T>> = false;

}  // namespace detail::qr
}  // namespace ballast
