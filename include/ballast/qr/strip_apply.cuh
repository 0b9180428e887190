// A team applies one strip's reflectors to other columns: C -= V W.
//
// Reflector j adds w_j = tau_j (v_j'C - sum_{i<j} v_j'v_i w_i). So one exchange of V'V and V'C, and
// a substitution, give W. Loading V's columns backwards applies the reflectors in reverse order.

#pragma once

#include <ballast/qr/tile.cuh>

namespace ballast::detail::qr {

template <class T>
class strip_apply {
public:
  /// `strip` has the matrix's every row, and its reflectors start at row `top`. Their tau, in the
  /// order of application and then zeros, is in the storage.
  __device__ strip_apply(team_storage& storage, const team& blocks, const matrix_ref<T>& strip,
                         index top, bool backwards)
      : storage_(storage),
        team_(blocks),
        tile_(storage.tile_of(blocks)),
        strip_(strip),
        top_(top),
        backwards_(backwards) {}

  /// `is_loaded` says that the tile holds this block's rows of the strip, if the team holds it.
  __device__ void run(const matrix_ref<T>& target, bool is_loaded) const {
    const bool is_held = team_.holds(strip_.rows);
    line* const weights = storage_.lines + strip_width;
    for (index column = 0; column < target.columns; column += chunk_width) {
      const int width = static_cast<int>(min<index>(chunk_width, target.columns - column));
      const int first_line = column == 0 ? 0 : strip_width;  // V'V is summed once
      const int end_line = strip_width + round_up(width, tile::group_width);

      storage_.clear_lines(first_line, strip_width + round_up(width, strip_width));
      team_.for_each_tile(top_, strip_.rows, [&](index first, int rows) {
        if (!is_held || column == 0) {
          prepare_tile(first, rows, is_held && is_loaded);
        }
        __syncthreads();
        project(target.block(first, column, rows, width), first_line, end_line);
        __syncthreads();
      });
      team_.all_reduce(storage_.lines + first_line, end_line - first_line);
      solve_for(weights, width);
      team_.for_each_tile(top_, strip_.rows, [&](index first, int rows) {
        if (!is_held) {
          __syncthreads();
          prepare_tile(first, rows, false);
        }
        __syncthreads();
        tile_.add_product_to(target.block(first, column, rows, width), weights);
      });
      __syncthreads();
    }
  }

private:
  /// Puts V in the tile, with ones and zeros where the strip has R.
  __device__ void prepare_tile(index first, int rows, bool is_loaded) const {
    const int width = static_cast<int>(strip_.columns);
    if (!is_loaded) {
      matrix_ref<T> source = strip_.block(first, backwards_ ? width - 1 : 0, rows, width);
      source.column_step *= backwards_ ? -1 : 1;
      tile_.load(source, rows);
    }
    if (first == top_) {
      __syncthreads();
      for (int column = warp_index(); column < width; column += team_block_warps) {
        if (const int row = lane_index(); row <= column) {
          tile_(row, backwards_ ? width - 1 - column : column) = row == column ? 1 : 0;
        }
      }
    }
  }

  /// Warps share out the columns of [V, chunk].
  __device__ void project(const matrix_ref<T>& chunk, int first_line, int end_line) const {
    const int rows = static_cast<int>(chunk.rows);
    for (int group = first_line + warp_index() * tile::group_width; group < end_line;
         group += team_block_warps * tile::group_width) {
      line* const sums = storage_.lines + group;
      if (group < strip_width) {
        tile_.project(rows, sums, [&](int row, int column) { return tile_(row, group + column); });
      } else {
        // Lanes past the chunk repeat its last column, into lines that are never used.
        const T* const column =
            &chunk(0, min<index>(group - strip_width + fragment::quad(), chunk.columns - 1));
        tile_.project(rows, sums, [&](int row, int) { return column[row * chunk.row_step]; });
      }
    }
  }

  /// Turns V'C into -W, a column in each thread.
  __device__ void solve_for(line* weights, int width) const {
    if (const int column = thread_index(); column < width) {
      double x[strip_width];
#pragma unroll
      for (int k = 0; k < strip_width; ++k) {
        x[k] = -weights[column][k];
      }
      substitute(x, storage_.lines, storage_.tau, 0, strip_width);
#pragma unroll
      for (int k = 0; k < strip_width; ++k) {
        weights[column][k] = x[k];
      }
    }
  }

  team_storage& storage_;
  const team& team_;
  tile tile_;
  matrix_ref<T> strip_;
  index top_;
  bool backwards_;
};

}  // namespace ballast::detail::qr
