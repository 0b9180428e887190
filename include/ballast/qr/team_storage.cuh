// A team block's shared memory.

#pragma once

#include <ballast/qr/tile.cuh>

namespace ballast::detail::qr {

/// The strip at hand, and the columns that it updates. Registers are too scarce to hold this.
template <class T>
struct strip_place {
  matrix_ref<T> strip;  // with the matrix's every row
  matrix_ref<T> target;
  index top;            // the row where its reflectors start
  matrix_ref<T> stage;  // for `staged_r_job`: R so far, above the next rows of A
  index rows_staged;    // of A, this stage's included

  __device__ void set(const matrix_ref<T>& a, index corner, const matrix_ref<T>& others,
                      index first_other) {
    strip = a.from(0, corner).left(min(a.diagonal() - corner, strip_width));
    target = others.from(0, first_other);
    top = corner;
  }

  __device__ int width() const { return static_cast<int>(strip.columns); }

  __device__ matrix_ref<T> rows(index first, int count) const {
    return strip.block(first, 0, count, width()).in_global_memory();
  }
};

/// The block's tile follows this.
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
  index problem;  // of the batch
  strip_place<float> float_place;
  strip_place<double> double_place;

  template <class T>
  __device__ strip_place<T>& place() {
    if constexpr (std::is_same_v<T, float>) {
      return float_place;
    } else {
      return double_place;
    }
  }

  __device__ tile tile_of(const team& blocks) {
    return {reinterpret_cast<double*>(this + 1), blocks.tile_rows()};
  }

  __device__ void clear_lines(int begin, int end) {
#pragma unroll 4
    for (int i = begin + warp_index(); i < end; i += team_block_warps) {
      lines[i][lane_index()] = 0;
    }
  }
};

}  // namespace ballast::detail::qr
