// Some rows of a strip, in shared memory, and the products with them. They are doubles whatever
// the matrix holds: the tensor cores multiply those as fast as the other cores do floats.

#pragma once

#include <ballast/qr/team.cuh>
#include <ballast/qr/tensor_core.cuh>

namespace ballast::detail::qr {

/// Solves a triangular system in registers: for each j from `begin` up to `end`, x[j] is multiplied
/// by `inverse_diagonal[j]` and then taken, times `upper[j]`, from the later entries.
__device__ inline void substitute(double (&x)[strip_width], const line* upper,
                                  const double* inverse_diagonal, int begin, int end) {
#pragma unroll
  for (int j = 0; j < strip_width; ++j) {
    if (j >= begin && j < end) {
      x[j] *= inverse_diagonal[j];
#pragma unroll
      for (int k = j + 1; k < strip_width; ++k) {
        x[k] -= x[j] * upper[j][k];
      }
    }
  }
}

/// Column-major, and filled with zeros up to `strip_width` columns and a multiple of as many rows.
/// All members are collective over the block, and the caller places the barriers.
class tile {
public:
  static constexpr int group_width = 8;

  __host__ __device__ static constexpr std::size_t bytes(int rows) {
    return sizeof(double) * strip_width * (rows + bank_padding);
  }

  __device__ tile(double* memory, int rows) : memory_(memory), stride_(rows + bank_padding) {}

  __device__ double& operator()(int row, int column) const {
    return memory_[column * stride_ + row];
  }

  /// Fills `rows` rows from `first` on with `source`, and zeros where that ends.
  template <class T>
  __device__ void load(const matrix_ref<T>& source, int rows, int first = 0) const {
    constexpr int squares = 4;  // in flight
    for (int start = 0; start < rows; start += squares * strip_width) {
      T values[squares * per_square];
      for_each_element<squares>(source, start, [&](int slot, int row, int column) {
        values[slot] = row < source.rows && column < source.columns ? source(row, column) : 0;
      });
      for_each_element<squares>(source, start, [&](int slot, int row, int column) {
        if (row < round_up(rows, strip_width)) {
          (*this)(first + row, column) = values[slot];
        }
      });
    }
  }

  /// Also rounds the tile to what was stored, so that sums over it are true of the matrix.
  template <class T>
  __device__ void store(const matrix_ref<T>& target) const {
    for (int start = 0; start < target.rows; start += strip_width) {
      for_each_element<1>(target, start, [&](int /*slot*/, int row, int column) {
        if (row < target.rows && column < target.columns) {
          const auto value = static_cast<T>((*this)(row, column));
          target(row, column) = value;
          if constexpr (!std::is_same_v<T, double>) {
            (*this)(row, column) = value;
          }
        }
      });
    }
  }

  /// A warp adds tile' * B to `group_width` lines, where B's entries are `entry(row, column)`.
  template <class Entry>
  __device__ void project(int rows, line* sums, Entry entry) const {
    constexpr int steps = strip_width / 4;  // of four rows
    constexpr int squares = 2;              // in flight
    fragment halves[2];
    for (int start = 0; start < rows; start += squares * strip_width) {
      const int first = start + fragment::member();
      double right[squares * steps];
#pragma unroll
      for (int i = 0; i < squares * steps; ++i) {
        right[i] = first + 4 * i < rows ? entry(first + 4 * i, fragment::quad()) : 0;
      }
#pragma unroll
      for (int i = 0; i < squares * steps; ++i) {
        if (start + i / steps * strip_width < rows) {
          const double* const left = &(*this)(first + 4 * i, fragment::quad());
          halves[0].add_product(left[0], left[8 * stride_], right[i]);
          halves[1].add_product(left[16 * stride_], left[24 * stride_], right[i]);
        }
      }
    }
#pragma unroll
    for (int i = 0; i < fragment::size; ++i) {
      sums[fragment::column(i)][fragment::row(i)] += halves[0].items[i];
      sums[fragment::column(i)][fragment::row(i) + 16] += halves[1].items[i];
    }
  }

  /// target += tile * W, where W's columns are `weights`. Each warp takes 16 x 32 at a time.
  template <class T>
  __device__ void add_product_to(const matrix_ref<T>& target, const line* weights) const {
    const int rows = static_cast<int>(target.rows);
    const int columns = static_cast<int>(target.columns);
    for (int row = warp_index() * 16; row < rows; row += team_block_warps * 16) {
      for (int column = 0; column < columns; column += strip_width) {
        add_to_patch(&target(row, column), target, rows - row, columns - column, row,
                     weights + column);
      }
    }
  }

private:
  static constexpr int per_square = strip_width / team_block_warps;

  /// Visits this thread's share of some squares of the tile, with lanes along `matrix`'s memory.
  template <int Squares, class T, class Visit>
  __device__ static void for_each_element(const matrix_ref<T>& matrix, int start, Visit visit) {
    const int lane = lane_index();
    const int warp = warp_index();
#pragma unroll
    for (int slot = 0; slot < Squares * per_square; ++slot) {
      const int across = warp + slot % per_square * team_block_warps;
      const int top = start + slot / per_square * strip_width;
      visit(slot, top + (matrix.is_row_major() ? across : lane),
            matrix.is_row_major() ? lane : across);
    }
  }

  template <class T>
  __device__ void add_to_patch(T* corner, const matrix_ref<T>& steps, int rows, int columns,
                               int tile_row, const line* weights) const {
    constexpr int groups = strip_width / group_width;
    fragment patch[groups];
    const auto for_each_item = [&](auto visit) {
#pragma unroll
      for (int i = 0; i < groups * fragment::size; ++i) {
        const int item = i % fragment::size;
        const int row = fragment::row(item);
        const int column = i / fragment::size * group_width + fragment::column(item);
        if (row < rows && column < columns) {
          visit(patch[i / fragment::size].items[item],
                corner[row * steps.row_step + column * steps.column_step]);
        }
      }
    };
    for_each_item([](double& item, const T& stored) { item = stored; });
#pragma unroll
    for (int k = fragment::member(), step = 0; step < strip_width / 4; k += 4, ++step) {
      const double* const left = &(*this)(tile_row + fragment::quad(), k);
#pragma unroll
      for (int group = 0; group < groups; ++group) {
        patch[group].add_product(left[0], left[8],
                                 weights[group * group_width + fragment::quad()][k]);
      }
    }
    for_each_item([](double item, T& stored) { stored = static_cast<T>(item); });
  }

  double* memory_;
  int stride_;
};

/// A team block's shared memory. Its tile follows.
struct alignas(16) team_storage {
  struct pivot_row {
    double products[strip_width];
    double errors[strip_width];
    double top[strip_width];
  };

  line lines[mailbox::lines];
  pivot_row pivots[2];
  double tau[strip_width];
  double inverse_pivots[strip_width];
  double unscale[strip_width];  // a power of two that gives a column its true size
  double rescale[strip_width];

  __device__ tile tile_of(const team& blocks) {
    return {reinterpret_cast<double*>(this + 1), blocks.tile_rows()};
  }

  __device__ void clear_lines(int begin, int end) {
    for (int i = begin + warp_index(); i < end; i += team_block_warps) {
      lines[i][lane_index()] = 0;
    }
  }
};

}  // namespace ballast::detail::qr
