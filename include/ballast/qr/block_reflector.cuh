// A panel's reflectors as one, I - V T V', applied by three cuBLAS products.

#pragma once

#include <ballast/core/scratch.cuh>
#include <ballast/qr/blas.cuh>
#include <ballast/qr/elementwise.cuh>

namespace ballast::detail::qr {

/// V, with its ones and zeros, is `head` above `tail`. Where it can be written in place, `head` is
/// all of it.
template <class T>
struct block_reflector {
  matrix_ref<T> head;
  matrix_ref<T> tail;
  matrix_ref<T> t;
};

/// A square's part of V.
template <class T>
struct unit_lower_of {
  matrix_ref<T> source;

  __device__ T operator()(index i, index row, index column) const {
    return row > column ? source(row, column) : identity()(i, row, column);
  }
};

/// T's inverse is V'V's strict upper triangle with 1 / tau on the diagonal. A block solves for a
/// few of T's columns by back substitution, with a row in each thread, a warp's rows at a time.
template <class T>
class t_columns {
public:
  static constexpr int count = 4;

  using TempStorage = T[2][warp_threads][count];  // NOLINT(readability-identifier-naming)

  __device__ t_columns(int first, T tau) : first_(first), tau_(tau) {
#pragma unroll
    for (int c = 0; c < count; ++c) {
      x_[c] = row_ == first + c ? 1 : 0;
    }
  }

  __device__ void solve(const matrix_ref<T>& gram, TempStorage& solved) {
    const auto width = static_cast<int>(gram.rows);
    for (int slab = first_ / warp_threads; slab >= 0; --slab) {
      T products[warp_threads];
#pragma unroll
      for (int j = 0; j < warp_threads; ++j) {
        const int column = slab * warp_threads + j;
        products[j] = row_ < column && column < width ? gram.data[column * width + row_] : 0;
      }
      if (warp_index() == slab) {
        solve_in_warp(products, solved[slab % 2][lane_index()]);
      }
      __syncthreads();
      if (warp_index() < slab) {
#pragma unroll
        for (int i = 0; i < warp_threads * count; ++i) {
          x_[i % count] -= products[i / count] * solved[slab % 2][i / count][i % count];
        }
      }
    }
  }

  __device__ void store(const matrix_ref<T>& t) const {
#pragma unroll
    for (int c = 0; c < count; ++c) {
      if (row_ < t.rows && first_ + c < t.columns) {
        t(row_, first_ + c) = x_[c];
      }
    }
  }

private:
  __device__ void solve_in_warp(const T (&products)[warp_threads], T (&solved)[count]) {
#pragma unroll
    for (int j = warp_threads - 1; j > 0; --j) {
#pragma unroll
      for (T& entry : x_) {
        entry -= products[j] * __shfl_sync(whole_warp, entry * tau_, j);
      }
    }
#pragma unroll
    for (int c = 0; c < count; ++c) {
      x_[c] *= tau_;
      solved[c] = x_[c];
    }
  }

  int row_ = thread_index();
  int first_;
  T tau_;
  T x_[count];
};

#pragma GCC visibility push(hidden)
template <class T>
__global__ void __launch_bounds__(max_step_width)
    form_t_kernel(const matrix_ref<T> gram, const T* tau, const matrix_ref<T> t) {
  constexpr int count = t_columns<T>::count;
  __shared__ typename t_columns<T>::TempStorage storage;
  for (int first = blockIdx.x * count; first < t.columns; first += gridDim.x * count) {
    t_columns<T> columns(first, thread_index() < t.rows ? tau[thread_index()] : 0);
    columns.solve(gram, storage);
    columns.store(t);
    __syncthreads();
  }
}

/// Forms and applies block reflectors on one stream.
template <class T>
class reflector_lane {
public:
  /// For reflectors of at most `width` columns, applied to at most `columns`.
  reflector_lane(scratch_cursor& cursor, const blas& library, index width, index columns)
      : blas_(&library),
        products_(cursor.take<T>(width * min(max(width, columns), max_update_columns))),
        weights_(cursor.take<T>(width * min(columns, max_update_columns))) {}

  status start(const env& where) {
    where_ = where;
    return blas_->use(where.stream());
  }

  const env& where() const { return where_; }

  status form_t(const block_reflector<T>& h, const T* tau) const {
    const index width = h.t.rows;
    const matrix_ref<T> gram = packed(products_, width, width);
    BALLAST_TRY(project(h, h.head, h.tail, gram));
    const auto threads = static_cast<int>(round_up(width, warp_threads));
    const launch_shape shape{threads, threads * ceil_div(width, t_columns<T>::count)};
    return launch(form_t_kernel<T>, shape, where_, gram, tau, h.t);
  }

  status apply(const block_reflector<T>& h, bool transposed, const matrix_ref<T>& target) const {
    for (index first = 0; first < target.columns; first += max_update_columns) {
      const index columns = min(target.columns - first, max_update_columns);
      const matrix_ref<T> upper = target.block(0, first, h.head.rows, columns);
      const matrix_ref<T> lower = target.block(h.head.rows, first, h.tail.rows, columns);
      const matrix_ref<T> products = packed(products_, h.t.rows, columns);
      const matrix_ref<T> weights = packed(weights_, h.t.rows, columns);
      BALLAST_TRY(project(h, upper, lower, products));
      BALLAST_TRY(blas_->multiply(1, transposed ? h.t.transposed() : h.t, products, 0, weights));
      BALLAST_TRY(blas_->multiply(-1, h.head, weights, 1, upper));
      if (!lower.empty()) {
        BALLAST_TRY(blas_->multiply(-1, h.tail, weights, 1, lower));
      }
    }
    return {};
  }

private:
  /// products = V' [upper; lower].
  status project(const block_reflector<T>& h, const matrix_ref<T>& upper,
                 const matrix_ref<T>& lower, const matrix_ref<T>& products) const {
    BALLAST_TRY(blas_->multiply(1, h.head.transposed(), upper, 0, products));
    return lower.empty() ? status() : blas_->multiply(1, h.tail.transposed(), lower, 1, products);
  }

  const blas* blas_;
  T* products_;
  T* weights_;
  env where_;
};
#pragma GCC visibility pop

}  // namespace ballast::detail::qr
