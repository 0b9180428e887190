// The threads that share a task: a warp or a whole block, behind one interface.

#pragma once

#include <ballast/core/arithmetic.hpp>
#include <ballast/core/block_sum.cuh>
#include <ballast/core/threads.cuh>

#include <cub/warp/warp_scan.cuh>
#include <cuda/std/type_traits>

namespace ballast::detail::fp {

template <int Threads>
struct team {
  static constexpr int threads = Threads;
  static constexpr bool is_warp = Threads == warp_threads;

  template <class T>
  using sum_storage = cuda::std::conditional_t<is_warp, typename cub::WarpScan<T>::TempStorage,
                                               typename block_sum<T, Threads>::TempStorage>;

  __device__ static unsigned rank() { return is_warp ? lane_index() : thread_index(); }
  __device__ static bool leads() { return rank() == 0; }
  __device__ static bool in_first_warp() { return is_warp || warp_index() == 0; }

  __device__ static void sync() {
    if constexpr (is_warp) {
      __syncwarp();
    } else {
      __syncthreads();
    }
  }

  __device__ static bool any(bool flag) {
    return is_warp ? __any_sync(whole_warp, flag ? 1 : 0) != 0 : block_any(flag);
  }

  template <class Body>
  __device__ static void for_each(unsigned count, Body body) {
#pragma unroll 1
    for (unsigned i = rank(); i < count; i += Threads) {
      body(i);
    }
  }

  /// The sum of `value` over the threads before this one, and over all.
  template <class T>
  __device__ static typename block_sum<T, Threads>::result sum(T value, sum_storage<T>& storage) {
    typename block_sum<T, Threads>::result sums;
    if constexpr (is_warp) {
      cub::WarpScan<T>(storage).ExclusiveSum(value, sums.before, sums.total);
    } else {
      sums = block_sum<T, Threads>(storage)(value);
      sync();
    }
    return sums;
  }
};

__device__ inline unsigned warp_min(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_min_sync(whole_warp, value);
#else
  return over_warp(value, [](unsigned a, unsigned b) { return min(a, b); });
#endif
}

/// The lanes that have arrived here together with the same `counter`.
__device__ inline unsigned lanes_at(const unsigned& counter) {
  return __match_any_sync(__activemask(), reinterpret_cast<unsigned long long>(&counter));
}

/// Adds 1 to a counter in global memory and returns its old value, with one atomic for all the
/// lanes that name it.
__device__ inline unsigned take_ticket(unsigned& counter) {
  const unsigned peers = lanes_at(counter);
  const unsigned before = __popc(peers & ((1U << lane_index()) - 1));
  unsigned first = 0;
  if (before == 0) {
    first = device_atomic(counter).fetch_add(__popc(peers), cuda::memory_order_relaxed);
  }
  return __shfl_sync(peers, first, lowest_bit(peers)) + before;
}

/// The slot, out of `slots`, at which the search for `key` starts.
__device__ inline unsigned home_slot(unsigned long long key, unsigned slots) {
  return __umulhi(static_cast<unsigned>(key * 0x9e3779b97f4a7c15 >> 32), slots);
}

__device__ inline unsigned next_slot(unsigned slot, unsigned slots) {
  return slot + 1 == slots ? 0 : slot + 1;
}

}  // namespace ballast::detail::fp
