// Householder steps on a strip, without looking at its rows.
//
// A step needs the pivot row and the columns' inner products. It leaves a row of R, and since it is
// orthogonal, the inner products of what remains are the old ones less that row's. So the strip's
// Gram matrix and top square give all of its steps: Cholesky's method, beside an LU factorization.
//
// Each subtraction magnifies the rounding in the Gram matrix, which is why Cholesky QR fails. Here
// that is tracked. If the current column k is sum_i x_ik a_i of the measured columns a, then
// errors(k, l) is sum_i x_ik x_il |a_i|^2, and the rounding in products(k, k) is about epsilon
// times errors(k, k). The steps stop before that passes `max_error_growth` roundings of a fresh
// sum.
//
// The sums are then still good enough to eliminate: to take from each later column its projection
// on the pivot. That writes A as A' U, with U unit upper triangular. A' has A's reflectors, and its
// columns are nearly orthogonal, so the next round can take all of their steps. R is R' U.

#pragma once

#include <ballast/qr/team_storage.cuh>

namespace ballast::detail::qr {

/// Columns are scaled to keep squared norms above this. Where that fails, they are zero.
inline constexpr double least_square = 0x1p-600;

/// A' may be stored between rounds, and U would magnify the rounding of a subnormal pivot column.
template <class T>
inline constexpr double least_eliminating_square = sizeof(T) == sizeof(double) ? 0 : 0x1p-200;

/// CUDA's rsqrt, without its branch for numbers that scaling has ruled out.
__device__ inline double inverse_root(double x) {
  double guess = 0;
  asm("rsqrt.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double miss = fma(-guess * guess, x, 1.0);
  return fma(fma(miss, 0.375, 0.5), guess * miss, guess);
}

/// The same for a reciprocal. The guess has 20 bits, and the step triples them.
__device__ inline double inverse(double x) {
  double guess = 0;
  asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(guess) : "d"(x));
  const double miss = fma(-guess, x, 1.0);
  return fma(fma(miss, miss, miss), guess, guess);
}

/// How a strip's factorization uses the lines of `team_storage`: four squares, by rows.
struct strip_squares {
  line* products;  // the Gram matrix
  line* upper;     // what each step takes from a row, for each unit of its reflector
  line* r;

  __device__ explicit strip_squares(team_storage& storage)
      : products(storage.lines),
        upper(&storage.lines[index{2} * strip_width]),
        r(upper + strip_width) {}

  /// The strip's first rows. They run backwards, so that the unfinished ones follow those of
  /// `products`, and one exchange takes just these.
  __device__ line& top(int row) const { return upper[-1 - row]; }

  /// U, above its diagonal. It outlives a round, in the half of `upper` that steps leave alone.
  __device__ double& eliminated(int row, int column) const { return upper[column][row]; }
};

/// A round reflects up to column `done`, and then eliminates up to `reach`.
struct round_ends {
  int done;
  int reach;
};

/// Collective over a block. A lane has a column of each matrix, and a warp every eighth row.
template <class T>
class downdate {
public:
  __device__ explicit downdate(team_storage& storage) : storage_(storage), squares_(storage) {
#pragma unroll
    for (int i = 0; i < held; ++i) {
      products_[i] = squares_.products[row(i)][lane_];
      errors_[i] = row(i) == lane_ ? products_[i] : 0;
      top_[i] = squares_.top(row(i))[lane_];
    }
  }

  /// Takes at least one step from `begin`. Column `last_row` has nothing below its diagonal, and
  /// the pivots before `eliminated` have a row of U already.
  __device__ round_ends run(int begin, int end, index last_row, int eliminated) {
    // U must be in the columns' true sizes, where those of scaled ones could overflow it.
    const bool is_scaled = __any_sync(whole_warp, storage_.unscale[lane_] != 1 ? 1 : 0) != 0;
    first_free_row_ = is_scaled ? strip_width : eliminated;
    done_ = end;
#pragma unroll
    for (int i = 0; i < held; ++i) {
#pragma unroll 1
      for (int j = max(begin, i * team_block_warps); j < min(end, (i + 1) * team_block_warps);
           ++j) {
        team_storage::pivot_row& pivot = storage_.pivots[j % 2];
        if (row(i) == j) {
          pivot.products[lane_] = products_[i];
          pivot.errors[lane_] = errors_[i];
          pivot.top[lane_] = top_[i];
        }
        __syncthreads();
        if (!step(pivot, j, i, j == begin, j == last_row)) {
          return {done_, j};
        }
      }
    }
    return {done_, end};
  }

private:
  static constexpr int held = strip_width / team_block_warps;

  __device__ int row(int i) const { return warp_ + i * team_block_warps; }

  /// Returns whether the step was safe. If not, it spoils only the registers. Rows before the
  /// `first_live` that a thread holds are finished. Every warp waits for this, so it has no branch
  /// before its results.
  __device__ bool step(const team_storage::pivot_row& pivot, int j, int first_live, bool is_fresh,
                       bool is_last_row) {
    const double alpha = pivot.top[j];
    const double square = pivot.products[j];
    const double error = pivot.errors[j];
    const bool reflects = !is_last_row && !(error < least_square);
    const double inverse_norm = inverse_root(square);
    const double inverse_beta = reflects ? copysign(inverse_norm, -alpha) : 0;
    const double rough_beta = square * inverse_beta;
    const double beta = fma(fma(-rough_beta, rough_beta, square), inverse_beta / 2, rough_beta);
    const double inverse_gap = inverse(alpha - beta);
    const double inverse_pivot = reflects ? inverse_gap : 0;
    // Where there is no reflection, R's row is the top row as it stands.
    const double* const r_row = reflects ? pivot.products : pivot.top;
    const double r_scale = reflects ? inverse_beta : 1;

    const double r = r_row[lane_] * r_scale;
    const double taken = pivot.top[lane_] - r;
    const double multiple = r * inverse_beta;
    const double error_left = multiple * error - pivot.errors[lane_];
#pragma unroll
    for (int i = first_live; i < held; ++i) {
      const double row_r = r_row[row(i)] * r_scale;
      products_[i] -= row_r * r;
      errors_[i] += row_r * inverse_beta * error_left - multiple * pivot.errors[row(i)];
      top_[i] -= __shfl_sync(whole_warp, top_[i], j) * inverse_pivot * taken;
    }
    if (reflects && !is_fresh && error > max_error_growth<T> * square) {
      done_ = min(done_, j);
    }
    if (j >= done_) {
      const bool is_sound =
          error <= max_elimination_growth * square && square >= least_eliminating_square<T>;
      return reflects && is_sound && eliminate(j, multiple);
    }
    if (records(j)) {
      record_step(j, taken, inverse_pivot);
      squares_.r[j][lane_] = (reflects && lane_ == j ? beta : r) * storage_.unscale[lane_];
      if (lane_ == j) {
        storage_.tau[j] = reflects ? 1 - alpha * inverse_beta : 0;
      }
    }
    return true;
  }

  /// The warp that sends the next pivot row is spared this.
  __device__ bool records(int j) const { return warp_ == j % team_block_warps; }

  __device__ void record_step(int j, double taken, double inverse_pivot) const {
    if (lane_ > j) {
      squares_.upper[j][lane_] = taken;
    } else if (lane_ == j) {
      storage_.inverse_pivots[j] = inverse_pivot;
    }
  }

  /// Returns false if U has no room for this round's rows.
  __device__ bool eliminate(int j, double multiple) const {
    const bool has_room = done_ >= first_free_row_;
    if (has_room && records(j)) {
      record_step(j, multiple, 1);
      if (lane_ > j) {
        squares_.eliminated(j, lane_) = multiple;
      }
    }
    return has_room;
  }

  team_storage& storage_;
  strip_squares squares_;
  int lane_ = lane_index();
  int warp_ = warp_index();
  int first_free_row_ = 0;  // of U
  int done_ = 0;
  double products_[held];
  double errors_[held];
  double top_[held];
};

}  // namespace ballast::detail::qr
