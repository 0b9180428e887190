// Small matrices, a warp or less each. The matrix is in shared memory. A lane has one column, or
// every few rows of one, so a step is an inner product and an update with no block barrier.

#pragma once

#include <ballast/core/launch.cuh>
#include <ballast/qr/jobs.cuh>
#include <ballast/qr/lane_set.cuh>
#include <ballast/qr/tuning.hpp>

#include <cuda/std/limits>

namespace ballast::detail::qr {

/// How many lanes share a matrix, and how much shared memory they have.
struct lane_layout {
  int columns;  // a power of two
  int lanes;    // a larger one, or the same
  int stride;   // between columns; odd, to spread them over the banks
  int elements;
};

template <class T>
class lane_group {
public:
  __device__ explicit lane_group(const lane_layout& layout)
      : layout_(layout),
        lanes_(layout.lanes),
        column_(lanes_.rank & (layout.columns - 1)),
        slab_(lanes_.rank / layout.columns),
        slabs_(layout.lanes / layout.columns),
        memory_(&dynamic_shared<T>() + thread_index() / layout.lanes * layout.elements) {}

  __device__ void run(const factor_job<T>& job, index i) const {
    const matrix_ref<T> a = job.a[i];
    const T tau = factor(a);
    if (slab_ == 0 && column_ < a.diagonal()) {
      job.tau[i][column_] = tau;
    }
    store(a, [&](int row, int column) { return at(row, column); });
  }

  __device__ void run(const r_job<T>& job, index i) const {
    factor(job.a[i]);
    store(job.r[i], [&](int row, int column) {
      return row <= column ? copysign(T{1}, at(row, row)) * at(row, column) : 0;
    });
  }

  __device__ void run(const apply_job<T>& job, index i) const {
    const matrix_ref<T> target = job.target[i];
    const int steps = target.empty() ? 0 : static_cast<int>(job.a[i].diagonal());
    T* const vectors = memory_ + job.target.shape.columns * layout_.stride;
    T* const tau = vectors + job.a.shape.diagonal() * layout_.stride;
    T* const mine = memory_ + column_ * layout_.stride;
    for (int j = lanes_.rank; j < steps; j += layout_.lanes) {
      tau[j] = job.tau[i][j];
    }
    load(job.a[i].left(steps), vectors);
    load(target, memory_);
    const int rows = column_ < target.columns ? static_cast<int>(target.rows) : 0;
    for (int step = 0; step < steps; ++step) {
      const int j = job.backwards() ? steps - 1 - step : step;
      const T* const vector = vectors + j * layout_.stride;
      const T top = j < rows ? mine[j] : 0;
      const T weight = tau[j] * (top + dot_below(vector, mine, j, rows));
      subtract(vector, mine, j, rows, top - weight, weight);
    }
    store(target, [&](int row, int column) { return at(row, column); });
  }

private:
  using limits = cuda::std::numeric_limits<T>;

  struct reflector {
    T beta;
    T inverse_pivot;
    T tau;
  };

  __device__ T at(int row, int column) const { return memory_[column * layout_.stride + row]; }

  /// Leaves the factors in shared memory, and returns the tau of the lane's column.
  __device__ T factor(const matrix_ref<T>& a) const {
    const int rows = column_ < a.columns ? static_cast<int>(a.rows) : 0;
    T* const mine = memory_ + column_ * layout_.stride;
    load(a, memory_);
    const T unscale = normalize(mine, rows);

    // A pivot column is scaled into its reflector only at the end, by its own lanes.
    reflector own{};
    for (int j = 0; j < static_cast<int>(a.diagonal()); ++j) {
      const T* const pivot = memory_ + j * layout_.stride;
      const int changed = column_ > j ? rows : 0;
      const T top = j < changed ? mine[j] : 0;
      const T product = dot_below(pivot, mine, j, column_ >= j ? rows : 0);
      const reflector next = reflect(pivot[j], lanes_.from(j, product));
      own = column_ == j ? next : own;
      const T weight = next.tau * (top + next.inverse_pivot * product);
      subtract(pivot, mine, j, changed, top - weight, weight * next.inverse_pivot);
    }
    for (int row = slab_; row < rows; row += slabs_) {
      const T entry = row == column_ ? own.beta : mine[row];
      mine[row] = entry * (row > column_ ? own.inverse_pivot : unscale);
    }
    return own.tau;
  }

  /// Columns are normalized, so a `tail` that is too small to be exact is far below their rounding.
  __device__ static reflector reflect(T alpha, T tail) {
    if (tail < limits::min() / limits::epsilon()) {
      return {alpha, 0, 0};
    }
    const T beta = copysign(sqrt(fma(alpha, alpha, tail)), -alpha);
    return {beta, 1 / (alpha - beta), (beta - alpha) / beta};
  }

  /// Scales a column so that its squares are safe, and returns the factor that undoes it.
  __device__ T normalize(T* column, int rows) const {
    T largest = 0;
    for (int row = slab_; row < rows; row += slabs_) {
      largest = fmax(largest, fabs(column[row]));
    }
    largest = lanes_.reduce(largest, [](T a, T b) { return fmax(a, b); }, layout_.columns);
    constexpr int most = limits::max_exponent - 2;
    const int exponent = max(min(ilogb(largest), most), -most);
    const T scale = scalbn(T{1}, -exponent);
    for (int row = slab_; row < rows; row += slabs_) {
      column[row] *= scale;
    }
    lanes_.sync();
    return scalbn(T{1}, exponent);
  }

  __device__ T dot_below(const T* vector, const T* column, int j, int rows) const {
    T sum = 0;
#pragma unroll 4
    for (int row = j + 1 + slab_; row < rows; row += slabs_) {
      sum += vector[row] * column[row];
    }
    return lanes_.reduce(sum, [](T a, T b) { return a + b; }, layout_.columns);
  }

  /// Sets row `j` of the column to `top`, and takes `multiple` of the vector from the rows below.
  __device__ void subtract(const T* __restrict__ vector, T* __restrict__ column, int j, int rows,
                           T top, T multiple) const {
    lanes_.sync();
    if (slab_ == 0 && j < rows) {
      column[j] = top;
    }
#pragma unroll 4
    for (int row = j + 1 + slab_; row < rows; row += slabs_) {
      column[row] -= multiple * vector[row];
    }
    lanes_.sync();
  }

  __device__ void load(const matrix_ref<T>& from, T* to) const {
    element_walk<int>(from, lanes_.rank, layout_.lanes)
        .template transfer<8>(
            from, [&](int row, int column, T value) { to[column * layout_.stride + row] = value; });
    lanes_.sync();
  }

  template <class Entry>
  __device__ void store(const matrix_ref<T>& to, Entry entry) const {
    lanes_.sync();
    for (element_walk<int> walk(to, lanes_.rank, layout_.lanes); !walk.done(); walk.next()) {
      to(walk.row(), walk.column()) = entry(walk.row(), walk.column());
    }
    lanes_.sync();
  }

  lane_layout layout_;
  lane_set lanes_;
  int column_;
  int slab_;
  int slabs_;
  T* memory_;
};

/// Shared memory limits these blocks, and small ones waste least of it.
inline constexpr int warp_block_threads = 64;

template <class T>
bool fits_warp(const matrix_ref<T>& shape) {
  return shape.columns <= strip_width && shape.rows <= max_warp_elements &&
         shape.rows * shape.columns <= max_warp_elements;
}

#pragma GCC visibility push(hidden)
template <template <class> class Job, class T>
__global__ void __launch_bounds__(warp_block_threads)
    warp_kernel(const Job<T> job, const lane_layout layout) {
  const lane_group<T> group(layout);
  lane_set(layout.lanes).grid_for_each(job.a.count, [&](index i) { group.run(job, i); });
}

/// Lanes work on `columns` columns, and read `vectors` more.
template <template <class> class Job, class T>
status launch_warps(const Job<T>& job, index columns, index vectors, const env& where) {
  const index rows = job.a.shape.rows;
  lane_layout layout{};
  layout.columns = lanes_for(columns);
  // Long vectors get more lanes, which bounds the shared memory of a warp's groups.
  const index for_vectors = ceil_div(rows * vectors, index{strip_width} * layout.columns);
  const index slabs = max(ceil_div(rows, rows_per_lane), for_vectors);
  layout.lanes = lanes_for(layout.columns * slabs);
  layout.stride = static_cast<int>(rows | 1);
  layout.elements = static_cast<int>((columns + vectors) * layout.stride + vectors);
  const launch_shape shape{warp_block_threads, job.a.count * layout.lanes,
                           sizeof(T) * layout.elements * (warp_block_threads / layout.lanes)};
  return launch(warp_kernel<Job, T>, shape, where, job, layout);
}
#pragma GCC visibility pop

}  // namespace ballast::detail::qr
