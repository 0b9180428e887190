// The steps of least squares that follow the factorization. Each is a task that some lanes run for
// one column of one problem.

#pragma once

#include <ballast/core/fault.cuh>
#include <ballast/qr/elementwise.cuh>
#include <ballast/qr/lane_set.cuh>

#include <cuda/std/limits>

namespace ballast::detail::qr {

/// The 2-norm of `rows` entries, safe from overflow and underflow, in every lane.
template <class Entry>
__device__ double norm_of(const lane_set& lanes, index rows, Entry entry) {
  const auto reduce = [&](auto term, auto combine) {
    double result = 0;
#pragma unroll 8
    for (index row = lanes.rank; row < rows; row += lanes.size) {
      result = combine(result, term(entry(row)));
    }
    return lanes.reduce(result, combine);
  };
  const double largest =
      reduce([](double x) { return fabs(x); }, [](double a, double b) { return fmax(a, b); });
  const int exponent = max(min(ilogb(largest), 1000), -1000);
  const double scale = scalbn(1.0, -exponent);
  const double squares = reduce([&](double x) { return (x * scale) * (x * scale); },
                                [](double a, double b) { return a + b; });
  return scalbn(sqrt(squares), exponent);
}

template <class T>
__device__ T norm_of(const lane_set& lanes, const matrix_ref<T>& column) {
  return static_cast<T>(norm_of(lanes, column.rows, [&](index row) { return column(row, 0); }));
}

/// x = R^-1 x, or R'^-1 x, in the first rows of x.
template <class T>
__device__ void solve_triangle(const lane_set& lanes, const matrix_ref<T>& factors, bool transposed,
                               const matrix_ref<T>& x) {
  const matrix_ref<T> triangle = transposed ? factors.transposed() : factors;
  const index order = factors.columns;
  for (index step = 0; step < order; ++step) {
    const index j = transposed ? step : order - 1 - step;
    lanes.sync();
    const T solved = x(j, 0) / triangle(j, j);
    lanes.sync();
    for (index row = (transposed ? j : 0) + lanes.rank; row < (transposed ? order : j + 1);
         row += lanes.size) {
      x(row, 0) = row == j ? solved : x(row, 0) - triangle(row, j) * solved;
    }
  }
}

/// A batch of problems. A wide one's factors are those of its transpose.
template <class T>
struct solve_state {
  static constexpr double least_tolerance = 16 * cuda::std::numeric_limits<T>::epsilon();

  batch_ref<T> factors;
  batch_ref<T> b;
  batch_ref<T> x;
  T* probes;        // a column for each problem
  T* column_norms;  // of R, laid out as the probes are
  T* piece_norms;   // `pieces` for each residual
  index pieces;
  T* residual_norms;
  int* rank_deficient;
  double tolerance;  // negative for the default
  fault_word* faults;

  __host__ __device__ bool is_wide(index i) const { return b[i].rows < x[i].rows; }

  __host__ __device__ matrix_ref<T> probe(index i) const {
    return packed(probes + i * factors.shape.columns, factors[i].columns, 1);
  }

  __device__ T& column_norm(index i, index j) const {
    return column_norms[i * factors.shape.columns + j];
  }

  /// For R's scaled diagonal.
  __device__ double tolerance_of(index i) const {
    const auto order = static_cast<double>(factors[i].columns);
    return tolerance >= 0 ? tolerance : least_tolerance * sqrt(order);
  }

  /// For the least singular value. A random matrix's is about `typical`, which for a large square
  /// of floats is near the default tolerance, so the default is capped well below it.
  __device__ double probe_tolerance_of(index i) const {
    constexpr double margin = 256;
    const matrix_ref<T> a = factors[i];
    const double typical =
        static_cast<double>(a.rows - a.columns + 1) / static_cast<double>(a.rows);
    return tolerance >= 0 ? tolerance
                          : fmin(tolerance_of(i), fmax(least_tolerance, typical / margin));
  }

  /// What R is solved against: the first rows of Q'B, or all of a wide problem's B, above zeros.
  __device__ T operator()(index i, index row, index column) const {
    return row < factors[i].columns ? b[i](row, column) : 0;
  }
};

/// Rank is that of R with columns of norm 1, by a step of inverse iteration. For their norms D and
/// a random p, it solves R'z = Dp and Rw = z / |z|. Then |Dw| is about the norm of that matrix's
/// inverse, even where p is nearly orthogonal to the null vector and |z| is far less. A small
/// diagonal settles it at once.
struct start_probe {
  lane_set lanes;

  template <class T>
  __device__ void operator()(const solve_state<T>& s, index i, index j) const {
    if (const matrix_ref<T> r = s.factors[i]; j < r.columns) {
      const T norm = norm_of(lanes, r.block(0, j, j + 1, 1));
      const bool is_sound = fabs(r(j, j)) / norm > s.tolerance_of(i);
      if (lanes.rank == 0) {
        s.column_norm(i, j) = norm;
        s.probe(i)(j, 0) = is_sound ? norm * static_cast<T>(scrambled(j) / 2)
                                    : cuda::std::numeric_limits<T>::quiet_NaN();
      }
    }
  }
};

/// Between the two solves, scales z to the norm `tolerance`. At full rank |Dw| is then below 1, so
/// w does not overflow where D is tiny.
struct scale_probe {
  lane_set lanes;

  template <class T>
  __device__ void operator()(const solve_state<T>& s, index i, index /*j*/) const {
    const matrix_ref<T> z = s.probe(i);
    lanes.sync();
    const double scale = s.probe_tolerance_of(i) / norm_of(lanes, z);
    for (index row = lanes.rank; row < z.rows; row += lanes.size) {
      z(row, 0) = static_cast<T>(z(row, 0) * scale);
    }
  }
};

/// Column 0 is the probe, and the rest are X's.
struct solve_column {
  lane_set lanes;

  template <class T>
  __device__ void operator()(const solve_state<T>& s, index i, index j) const {
    if (const matrix_ref<T> x = s.x[i]; j <= x.columns) {
      solve_triangle(lanes, s.factors[i], j == 0 || s.is_wide(i),
                     j == 0 ? s.probe(i) : x.from(0, j - 1));
    }
    if (j == 0) {
      scale_probe{lanes}(s, i, j);
      solve_triangle(lanes, s.factors[i], false, s.probe(i));
    }
  }
};

/// The rows of Q'B past R are the residual. A tall one is measured in pieces.
struct measure_piece {
  lane_set lanes;

  template <class T>
  __device__ void operator()(const solve_state<T>& s, index i, index j) const {
    if (const matrix_ref<T> b = s.b[i]; j / s.pieces < b.columns) {
      const matrix_ref<T> residual = b.from(s.factors[i].columns, j / s.pieces);
      const index height = ceil_div(residual.rows, s.pieces);
      const index first = min(j % s.pieces * height, residual.rows);
      const T norm =
          norm_of(lanes, residual.block(first, 0, min(height, residual.rows - first), 1));
      if (lanes.rank == 0) {
        s.piece_norms[i * s.b.shape.columns * s.pieces + j] = norm;
      }
    }
  }
};

/// Judges the rank, and writes the residual norm, or NaN over the column. Runs at least for j = 0.
struct finish_column {
  lane_set lanes;

  template <class T>
  __device__ void operator()(const solve_state<T>& s, index i, index j) const {
    constexpr T not_a_number = cuda::std::numeric_limits<T>::quiet_NaN();
    const matrix_ref<T> w = s.probe(i);
    const auto weighted = [&](index row) {
      return s.column_norm(i, row) * w(row, 0);
    };
    const bool is_deficient = !(norm_of(lanes, w.rows, weighted) < 1);
    const matrix_ref<T> x = s.x[i];
    if (j == 0 && lanes.rank == 0) {
      if (s.rank_deficient != nullptr) {
        s.rank_deficient[i] = is_deficient ? 1 : 0;
      }
      if (is_deficient) {
        fault_log{s.faults, nullptr}.report(first_fault(fault_kind::rank), i);
      }
    }
    for (index row = lanes.rank; is_deficient && j < x.columns && row < x.rows; row += lanes.size) {
      x(row, j) = not_a_number;
    }
    if (const index at = i * s.b.shape.columns + j;
        s.residual_norms != nullptr && j < s.b.shape.columns) {
      const T norm = j < x.columns && !is_deficient
                         ? norm_of(lanes, packed(s.piece_norms + at * s.pieces, s.pieces, 1))
                         : not_a_number;
      if (lanes.rank == 0) {
        s.residual_norms[at] = norm;
      }
    }
  }
};

#pragma GCC visibility push(hidden)
template <class Task, class T>
__global__ void __launch_bounds__(streaming_threads, 3)
    column_kernel(const __grid_constant__ solve_state<T> state, index columns, int lane_count) {
  const lane_set lanes(lane_count);
  lanes.grid_for_each(state.factors.count * columns,
                      [&](index task) { Task{lanes}(state, task / columns, task % columns); });
}

/// A task passes over at most `rows`.
template <class Task, class T>
status for_each_column(const solve_state<T>& state, index columns, index rows, const env& where) {
  constexpr int rows_in_flight = 8;
  const int lanes = lanes_for(rows / rows_in_flight);
  const launch_shape shape = streaming_shape(state.factors.count * columns * lanes);
  return columns == 0 ? status()
                      : launch(column_kernel<Task, T>, shape, where, state, columns, lanes);
}
#pragma GCC visibility pop

}  // namespace ballast::detail::qr
