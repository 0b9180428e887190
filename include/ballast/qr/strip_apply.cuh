// A team applies one strip's reflectors to other columns: C -= V W.
//
// Reflector j adds w_j = tau_j (v_j'C - sum_{i<j} v_j'v_i w_i). So one exchange of V'V and V'C, and
// a substitution, give W. Loading V's columns backwards applies the reflectors in reverse order.

#pragma once

#include <ballast/qr/team_storage.cuh>

namespace ballast::detail::qr {

template <class T>
class strip_apply {
public:
  /// The storage has the strip's place, and its tau, in the order of application and then zeros.
  __device__ strip_apply(team_storage& storage, const team& blocks, bool backwards)
      : storage_(storage),
        place_(storage.place<T>()),
        team_(blocks),
        tile_(storage.tile_of(blocks)),
        backwards_(backwards) {}

  /// `is_loaded` says that the tile holds this block's rows of the strip, if the team holds it.
  __device__ void run(bool is_loaded) const {
    const bool is_held = team_.holds(place_.strip.rows);
    line* const weights = storage_.lines + strip_width;
    for (index column = 0; column < place_.target.columns; column += chunk_width) {
      const int width = static_cast<int>(min<index>(chunk_width, place_.target.columns - column));
      const int first_line = column == 0 ? 0 : strip_width;  // V'V is summed once
      const int end_line = strip_width + round_up(width, tile::group_width);
      const auto chunk = [&](index first, int rows) {
        return place_.target.block(first, column, rows, width).in_global_memory();
      };

      storage_.clear_lines(first_line, strip_width + round_up(width, strip_width));
      team_.for_each_tile(place_.top, place_.strip.rows, [&](index first, int rows) {
        if (!is_held || column == 0) {
          prepare_tile(first, rows, is_held && is_loaded);
        }
        __syncthreads();
        project(chunk(first, rows), first_line, end_line);
        __syncthreads();
      });
      team_.all_reduce(storage_.lines + first_line, end_line - first_line);
      solve_for(weights, width);
      team_.for_each_tile(place_.top, place_.strip.rows, [&](index first, int rows) {
        if (!is_held) {
          __syncthreads();
          prepare_tile(first, rows, false);
        }
        __syncthreads();
        tile_.add_product_to(chunk(first, rows), weights);
      });
      __syncthreads();
    }
  }

private:
  /// Puts V in the tile, with ones and zeros where the strip has R.
  __device__ void prepare_tile(index first, int rows, bool is_loaded) const {
    const int width = place_.width();
    if (!is_loaded) {
      matrix_ref<T> source = place_.rows(first, rows);
      source.data = &source(0, backwards_ ? width - 1 : 0);
      source.column_step *= backwards_ ? -1 : 1;
      tile_.load(source, rows);
    }
    if (first == place_.top) {
      __syncthreads();
#pragma unroll 1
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
        const double* const column = &tile_(0, group + fragment::quad());
        tile_.project(rows, sums, [&](int row) { return column[row]; });
      } else {
        // Lanes past the chunk repeat its last column, into lines that are never used.
        const T* const column =
            &chunk(0, min<index>(group - strip_width + fragment::quad(), chunk.columns - 1));
        tile_.project(rows, sums, [&](int row) { return column[row * chunk.row_step]; });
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
  const strip_place<T>& place_;
  const team& team_;
  tile tile_;
  bool backwards_;
};

}  // namespace ballast::detail::qr
