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

  /// Fills `rows` rows from `first` on with `source`, and zeros where that ends or before
  /// `first_column`.
  template <class T>
  __device__ void load(const matrix_ref<T>& source, int rows, int first_column = 0,
                       int first = 0) const {
    constexpr int squares = 4;  // in flight
    for (int start = 0; start < rows; start += squares * strip_width) {
      T values[squares * per_square];
      for_each_element<squares>(source, start, first_column,
                                [&](int slot, const T* from, bool is_inside, double*) {
                                  values[slot] = is_inside ? *from : 0;
                                });
      for_each_element<squares>(source, start, first_column,
                                [&](int slot, const T*, bool, double* to) {
                                  if (start + slot / per_square * strip_width < rows) {
                                    to[first] = values[slot];
                                  }
                                });
    }
  }

  /// Also rounds the tile to what was stored, so that sums over it are true of the matrix.
  template <class T>
  __device__ void store(const matrix_ref<T>& target, int first_column) const {
#pragma unroll 2
    for (int start = 0; start < static_cast<int>(target.rows); start += strip_width) {
      for_each_element<1>(target, start, first_column,
                          [&](int /*slot*/, T* to, bool is_inside, double* from) {
                            const auto value = static_cast<T>(*from);
                            if (is_inside) {
                              *to = value;
                            }
                            if constexpr (!std::is_same_v<T, double>) {
                              *from = value;
                            }
                          });
    }
  }

  /// A warp adds tile' * B to `group_width` lines, where B's column `fragment::quad()` is
  /// `entry(row)`.
  template <class Entry>
  __device__ void project(int rows, line* sums, Entry entry) const {
    constexpr int steps = strip_width / 4;  // of four rows
    constexpr int squares = 2;              // in flight
    fragment halves[2];
    for (int start = 0; start < rows; start += squares * strip_width) {
      const int first = start + fragment::member();
      const int quad = fragment::quad();
      double right[squares * steps];
#pragma unroll
      for (int i = 0; i < squares * steps; ++i) {
        right[i] = first + 4 * i < rows ? entry(first + 4 * i) : 0;
      }
#pragma unroll
      for (int i = 0; i < squares * steps; ++i) {
        if (start + i / steps * strip_width < rows) {
          const auto left = [&](int column) {
            return (*this)(first + 4 * i, quad + column);
          };
          halves[0].add_product(left(0), left(8), right[i]);
          halves[1].add_product(left(16), left(24), right[i]);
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

  /// Calls `visit(slot, in the matrix, is inside it, in the tile)` for this thread's share of some
  /// squares of the tile, with lanes along the matrix's memory.
  template <int Squares, class T, class Visit>
  __device__ void for_each_element(const matrix_ref<T>& matrix, int start, int first_column,
                                   Visit visit) const {
    const bool by_rows = matrix.is_row_major();
    const int row = start + (by_rows ? warp_index() : lane_index());
    const int column = by_rows ? lane_index() : warp_index();
    const int down = by_rows ? team_block_warps : 0;
    const int right = team_block_warps - down;
    const index step = down * matrix.row_step + right * matrix.column_step;
    T* outer = &matrix(row, column);
#pragma unroll
    for (int i = 0; i < per_square; ++i, outer += step) {
      const bool is_wanted = in_range(column + i * right - first_column,
                                      static_cast<int>(matrix.columns) - first_column);
      const int rows_left = is_wanted ? static_cast<int>(matrix.rows) - row - i * down : 0;
      double* const inner = &(*this)(row + i * down, column + i * right);
#pragma unroll
      for (int square = 0; square < Squares; ++square) {
        const int offset = square * strip_width;
        visit(square * per_square + i, outer + offset * matrix.row_step, offset < rows_left,
              inner + offset);
      }
    }
  }

  template <class T>
  __device__ void add_to_patch(T* corner, const matrix_ref<T>& steps, int rows, int columns,
                               int tile_row, const line* weights) const {
    constexpr int groups = strip_width / group_width;
    fragment patch[groups];
    const auto for_each_item = [&](auto visit) {
#pragma unroll
      for (int item = 0; item < fragment::size; ++item) {
        const int row = fragment::row(item);
        const int column = fragment::column(item);
        const int columns_left = row < rows ? columns - column : 0;
        T* stored = corner + row * steps.row_step + column * steps.column_step;
#pragma unroll
        for (int group = 0; group < groups; ++group, stored += group_width * steps.column_step) {
          if (group * group_width < columns_left) {
            visit(patch[group].items[item], *stored);
          }
        }
      }
    };
    for_each_item([](double& item, const T& stored) { item = stored; });
    const int quad = fragment::quad();
    const int member = fragment::member();
#pragma unroll
    for (int k = 0; k < strip_width; k += 4) {
      const double* const left = &(*this)(tile_row + quad, member + k);
#pragma unroll
      for (int group = 0; group < groups; ++group) {
        patch[group].add_product(left[0], left[8], weights[quad + group * group_width][member + k]);
      }
    }
    for_each_item([](double item, T& stored) { stored = static_cast<T>(item); });
  }

  double* memory_;
  int stride_;
};

}  // namespace ballast::detail::qr
