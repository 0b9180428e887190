// A thread's place in a one-dimensional grid, and how it reaches shared and device-wide state.

#pragma once

#include <cuda/atomic>

#include <cstdint>

namespace ballast::detail {

inline constexpr int warp_threads = 32;
inline constexpr unsigned whole_warp = 0xffffffffU;

/// Hides that `value` is unchanged. Otherwise the compiler hoists all that derives from it out of a
/// persistent kernel's loops, rare paths' addresses too, and holds it until registers spill.
__device__ inline unsigned not_hoisted(unsigned value) {
  asm volatile("" : "+r"(value));
  return value;
}

__device__ inline int thread_index() { return static_cast<int>(not_hoisted(threadIdx.x)); }
__device__ inline int lane_index() { return thread_index() & (warp_threads - 1); }
__device__ inline int warp_index() { return thread_index() >> 5; }

/// Numbers the grid's warps across blocks first, so that a few pieces of work land on many SMs.
__device__ inline int grid_warp_index() { return warp_index() * gridDim.x + blockIdx.x; }

__device__ inline int lowest_bit(unsigned bits) { return __ffs(static_cast<int>(bits)) - 1; }

/// Called by the lanes of `mask`. Within each group of `size` lanes, a lane gets the `combine` of
/// the values of those that are a multiple of `spacing` away. Both are powers of two.
template <class T, class Combine>
__device__ T over_lanes(T value, Combine combine, int size, int spacing = 1,
                        unsigned mask = whole_warp) {
  for (int distance = spacing; distance < size; distance *= 2) {
    value = combine(value, __shfl_xor_sync(mask, value, distance));
  }
  return value;
}

/// Called by the whole warp. Every lane gets the `combine` of all lanes' values.
template <class T, class Combine>
__device__ T over_warp(T value, Combine combine) {
  return over_lanes(value, combine, warp_threads);
}

/// A block barrier that also tells whether `flag` is set in any thread.
__device__ inline bool block_any(bool flag) { return __syncthreads_or(flag ? 1 : 0) != 0; }

/// Calls `body(i)` for each i in [0, count), shared out over the grid.
template <class Body>
__device__ void grid_for_each(std::int64_t count, Body body) {
  const unsigned block_threads = not_hoisted(blockDim.x);
  const unsigned stride = gridDim.x * block_threads;
#pragma unroll 1
  for (std::int64_t i = blockIdx.x * block_threads + threadIdx.x; i < count; i += stride) {
    body(i);
  }
}

template <class T>
__device__ void grid_fill(T* values, std::int64_t count, T value) {
  grid_for_each(count, [&](std::int64_t i) { values[i] = value; });
}

template <class T>
__device__ cuda::atomic_ref<T, cuda::thread_scope_device> device_atomic(T& value) {
  return cuda::atomic_ref<T, cuda::thread_scope_device>(value);
}

/// The block's dynamic shared memory, which unlike the static kind may pass 48 KB.
template <class Storage>
__device__ Storage& dynamic_shared() {
  static_assert(alignof(Storage) <= 32);
  extern __shared__ __align__(32) unsigned char ballast_shared_bytes[];
  return *reinterpret_cast<Storage*>(ballast_shared_bytes);
}

}  // namespace ballast::detail
