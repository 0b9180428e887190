// A team's Householder QR of one strip, in rounds. A round measures the Gram matrix, takes as many
// steps from it as are safe (downdate.cuh), and applies them to the rows. So a strip costs one
// exchange if its columns are nearly orthogonal, two unless it is ill-conditioned, and at worst one
// a column.

#pragma once

#include <ballast/qr/downdate.cuh>

namespace ballast::detail::qr {

/// For a matrix of `T`.
template <class T>
class strip_factor {
public:
  /// The strip has `width` columns, and the rows from `top` up to `end`.
  __device__ strip_factor(team_storage& storage, const team& blocks, index top, index end,
                          int width)
      : storage_(storage),
        squares_(storage),
        team_(blocks),
        tile_(storage.tile_of(blocks)),
        top_(top),
        end_(end),
        width_(width) {}

  /// Must follow a block barrier, and leaves tau in the storage. Each round visits each tile:
  /// `before(first row, rows, first live column, is first round)` must see that the tile holds
  /// those rows, and `after(the same, is last round)` may keep them.
  template <class Before, class After>
  __device__ void run(Before before, After after, bool wants_reflectors = true) {
    if (threadIdx.x < strip_width) {
      storage_.unscale[threadIdx.x] = 1;
      storage_.tau[threadIdx.x] = 0;
    }
    int begin = 0;
    int eliminated = 0;  // by the rounds before the last
    round_ends ends{};
    for (bool is_first = true;; is_first = false) {
      const int done = ends.done;
      const bool is_last = done == width_;
      storage_.clear_lines(0, strip_width);
      team_.for_each_tile(top_, end_, [&](index first, int rows) {
        before(first, rows, begin, is_first);
        __syncthreads();
        if (!is_first) {
          const int needed = is_last && !wants_reflectors ? min(rows, strip_width) : rows;
          advance(first == top_, needed, begin, ends, eliminated);
          __syncthreads();
          after(first, rows, begin, is_last);
          __syncthreads();
        }
        if (!is_last) {
          measure(first == top_, rows, done);
          __syncthreads();
        }
      });
      if (is_last) {
        return;
      }
      team_.all_reduce(storage_.lines, done, strip_width, strip_width - done, team_.owns(top_));
      begin = done;
      eliminated = max(eliminated, ends.reach);
      if (!choose_scales(done)) {
        ends = downdate<T>(storage_).run(begin, width_, end_ - top_ - 1, eliminated);
        __syncthreads();
      }
    }
  }

private:
  /// Adds the tile's inner products, over the rows that are not yet part of R.
  __device__ void measure(bool is_top, int rows, int done) const {
    const int group = warp_index() * tile::group_width;
    const int first_live = is_top ? done : 0;
    if (group < width_ && group + tile::group_width > done) {
      const double* const column = &tile_(0, group + fragment::quad());
      tile_.project(rows, squares_.products + group,
                    [&](int row) { return row >= first_live ? column[row] : 0; });
    } else if (is_top && group >= strip_width) {
      for (int i = group - strip_width; i < group - strip_width + tile::group_width; ++i) {
        squares_.top(lane_index())[i] = tile_(lane_index(), i);
      }
    }
  }

  /// Says whether a column's squares overflow or underflow. The next round then only scales it.
  /// Reflectors do not depend on scale, and a power of two changes no digit.
  __device__ bool choose_scales(int done) const {
    constexpr double step = 0x1p500;
    double factor = 1;
    if (const int column = thread_index(); column < strip_width) {
      const double square = squares_.products[column][column];
      double& unscale = storage_.unscale[column];
      if (column >= done && column < width_) {
        if (square < least_square && unscale * step >= 1) {
          factor = step;
        } else if (square > 1 / least_square && unscale <= step) {
          factor = 1 / step;
        }
      }
      unscale *= factor == 1 ? 1 : 1 / factor;
      storage_.rescale[column] = factor;
    }
    return block_any(factor != 1);
  }

  /// Applies the steps from `begin` on to a row in each thread; if none, the new scales.
  __device__ void advance(bool is_top, int rows, int begin, round_ends ends, int eliminated) const {
    const int done = ends.done;
    for (int row = thread_index() + (is_top ? begin : 0); row < rows; row += team_block_threads) {
      if (begin == done) {
#pragma unroll 1
        for (int k = done; k < width_; ++k) {
          tile_(row, k) *= storage_.rescale[k];
        }
        continue;
      }
      double x[strip_width];
#pragma unroll
      for (int k = 0; k < strip_width; ++k) {
        x[k] = tile_(row, k);
      }
      const int steps = is_top && row < done ? row : ends.reach;
      substitute(x, squares_.upper, storage_.inverse_pivots, begin, steps);
#pragma unroll
      for (int k = 0; k < strip_width; ++k) {
        tile_(row, k) = x[k];
      }
    }
    if (is_top) {
      __syncthreads();
      for (int row = begin + warp_index(); row < done; row += team_block_warps) {
        if (const int column = lane_index(); column >= row) {
          tile_(row, column) = entry_of_r(row, column, eliminated);
        }
      }
    }
  }

  /// R = R' U.
  __device__ double entry_of_r(int row, int column, int eliminated) const {
    double entry = squares_.r[row][column];
#pragma unroll 4
    for (int pivot = min(column, eliminated) - 1; pivot >= row; --pivot) {
      entry += squares_.r[row][pivot] * squares_.eliminated(pivot, column);
    }
    return entry;
  }

  team_storage& storage_;
  strip_squares squares_;
  const team& team_;
  tile tile_;
  index top_;
  index end_;
  int width_;
};

}  // namespace ballast::detail::qr
