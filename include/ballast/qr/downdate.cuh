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

#pragma once

#include <ballast/qr/tile.cuh>

namespace ballast::detail::qr {

/// Columns are scaled to keep squared norms above this. Where that fails, they are zero.
inline constexpr double least_square = 0x1p-600;

/// How a strip's factorization uses the lines of `team_storage`: four squares, by rows.
struct strip_squares {
  line* products;  // the Gram matrix
  line* top;       // the strip's first rows
  line* upper;     // what each step takes from a row, for each unit of its reflector
  line* r;

  __device__ explicit strip_squares(team_storage& storage)
      : products(storage.lines),
        top(products + strip_width),
        upper(top + strip_width),
        r(upper + strip_width) {}
};

/// Collective over a block. A lane has a column of each matrix, and a warp every eighth row.
class downdate {
public:
  __device__ explicit downdate(team_storage& storage) : storage_(storage), squares_(storage) {
#pragma unroll
    for (int i = 0; i < held; ++i) {
      products_[i] = squares_.products[row(i)][lane_];
      errors_[i] = row(i) == lane_ ? products_[i] : 0;
      top_[i] = squares_.top[row(i)][lane_];
    }
  }

  /// Takes at least one step from `begin`, and returns where it stopped. Column `last_row` has
  /// nothing below its diagonal.
  __device__ int run(int begin, int end, index last_row) {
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
        const bool reflects = j != last_row && !(pivot.errors[j] < least_square);
        if (reflects && j > begin && pivot.errors[j] > max_error_growth * pivot.products[j]) {
          return j;
        }
        step(pivot, j, i, reflects);
      }
    }
    return end;
  }

private:
  static constexpr int held = strip_width / team_block_warps;

  __device__ int row(int i) const { return warp_ + i * team_block_warps; }

  /// Rows before the `first_live` that a thread holds are finished.
  __device__ void step(const team_storage::pivot_row& pivot, int j, int first_live, bool reflects) {
    const double alpha = pivot.top[j];
    const double square = pivot.products[j];
    const double inverse_beta = reflects ? copysign(rsqrt(square), -alpha) : 0;
    const double rough_beta = square * inverse_beta;
    const double beta = fma(fma(-rough_beta, rough_beta, square), inverse_beta / 2, rough_beta);
    const double inverse_pivot = reflects ? __drcp_rn(alpha - beta) : 0;
    const auto r_entry = [&](int column) {
      return reflects ? pivot.products[column] * inverse_beta : pivot.top[column];
    };

    const double r = r_entry(lane_);
    const double taken = pivot.top[lane_] - r;
    const double multiple = r * inverse_beta;
    const double error_left = multiple * pivot.errors[j] - pivot.errors[lane_];
#pragma unroll
    for (int i = first_live; i < held; ++i) {
      const double row_r = r_entry(row(i));
      products_[i] -= row_r * r;
      errors_[i] += row_r * inverse_beta * error_left - multiple * pivot.errors[row(i)];
      top_[i] -= __shfl_sync(whole_warp, top_[i], j) * inverse_pivot * taken;
    }
    // The warp that sends the next pivot row is spared this.
    if (warp_ == j % team_block_warps) {
      squares_.upper[j][lane_] = taken;
      squares_.r[j][lane_] = (reflects && lane_ == j ? beta : r) * storage_.unscale[lane_];
      if (lane_ == j) {
        storage_.inverse_pivots[j] = inverse_pivot;
        storage_.tau[j] = reflects ? 1 - alpha * inverse_beta : 0;
      }
    }
  }

  team_storage& storage_;
  strip_squares squares_;
  int lane_ = lane_index();
  int warp_ = warp_index();
  double products_[held];
  double errors_[held];
  double top_[held];
};

}  // namespace ballast::detail::qr
