// Neighbouring lanes of a warp that work together, so that small problems do not leave most idle.

#pragma once

#include <ballast/core/arithmetic.hpp>
#include <ballast/core/threads.cuh>

namespace ballast::detail::qr {

/// The least power of two that is at least `wanted`, up to a warp.
inline int lanes_for(std::int64_t wanted) {
  return 1 << bit_width(max(min(wanted, warp_threads), 1) - 1);
}

struct lane_set {
  __device__ explicit lane_set(int lanes)
      : size(lanes),
        rank(lane_index() & (lanes - 1)),
        mask(whole_warp >> (warp_threads - lanes) << (lane_index() - rank)) {}

  __device__ void sync() const { __syncwarp(mask); }

  template <class T>
  __device__ T from(int source, T value) const {
    return __shfl_sync(mask, value, source, size);
  }

  /// Over the lanes whose ranks differ by multiples of `spacing`. They all get the result.
  template <class T, class Combine>
  __device__ T reduce(T value, Combine combine, int spacing = 1) const {
    return over_lanes(value, combine, size, spacing, mask);
  }

  /// Calls `body(i)` for each i in [0, count), shared out over the grid's sets.
  template <class Body>
  __device__ void grid_for_each(std::int64_t count, Body body) const {
    const unsigned sets = gridDim.x * blockDim.x / size;
    for (std::int64_t i = (blockIdx.x * blockDim.x + threadIdx.x) / size; i < count; i += sets) {
      body(i);
    }
  }

  int size;
  int rank;
  unsigned mask;
};

}  // namespace ballast::detail::qr
