// How a thread, a warp or a block takes pieces of an arena. Each `allocate` returns the calling
// thread's piece, or null in the whole group if the group's pieces do not all fit.

#pragma once

#include <ballast/allocator/arena.cuh>
#include <ballast/core/block_sum.cuh>
#include <ballast/core/threads.cuh>

#include <cstddef>
#include <cstdint>

namespace ballast {
namespace detail {

template <std::size_t Alignment>
__host__ __device__ constexpr std::uint64_t piece_bytes(std::uint64_t bytes) {
  static_assert(Alignment > 0 && (Alignment & (Alignment - 1)) == 0 && Alignment <= 4096,
                "Alignment must be a power of two, up to 4,096");
  return round_up(min(bytes, arena_size_limit), Alignment);
}

__device__ inline void* piece_at(const arena_ref& arena, std::uint64_t group, std::uint64_t own) {
  return group == arena_no_room ? nullptr : arena.data() + group + own;
}

/// The hardware's lane number, which holds in a block of any shape.
__device__ inline int hardware_lane() {
  int lane = 0;
  asm("mov.u32 %0, %%laneid;" : "=r"(lane));
  return lane;
}

/// -1 if there is none.
__device__ inline int highest_bit(unsigned bits) { return 31 - __clz(static_cast<int>(bits)); }

/// An inclusive sum over any set of `lanes`. CUB's scans need whole warps, or aligned parts of one.
template <class T>
__device__ T sum_through_lane(T value, unsigned lanes) {
  const int lane = hardware_lane();
  if (lanes == whole_warp) {
#pragma unroll
    for (int distance = 1; distance < warp_threads; distance *= 2) {
      const T earlier = __shfl_up_sync(whole_warp, value, distance);
      value += lane >= distance ? earlier : 0;
    }
    return value;
  }
  // Pointer jumping: each step doubles the run of lanes that `value` covers.
  int before_run = highest_bit(lanes & ((1U << lane) - 1));
  for (int covered = 1; covered < __popc(lanes); covered *= 2) {
    const int source = before_run < 0 ? lane : before_run;
    const T earlier = __shfl_sync(lanes, value, source);
    value += before_run < 0 ? 0 : earlier;
    before_run = __shfl_sync(lanes, before_run, source);
  }
  return value;
}

}  // namespace detail

/// One atomic a thread: the baseline, and the choice for a thread that allocates alone.
template <std::size_t Alignment = arena_alignment>
class thread_allocator {
public:
  __device__ explicit thread_allocator(arena_ref arena) : arena_(arena) {}

  __device__ void* allocate(std::uint64_t bytes) const {
    const std::uint64_t start = arena_.claim<Alignment>(detail::piece_bytes<Alignment>(bytes));
    return detail::piece_at(arena_, start, 0);
  }

private:
  arena_ref arena_;
};

/// One atomic a warp. It works in registers alone, and from diverged code.
template <std::size_t Alignment = arena_alignment>
class warp_allocator {
public:
  __device__ explicit warp_allocator(arena_ref arena) : arena_(arena) {}

  /// The group is whichever lanes arrive together with the same arena.
  __device__ void* allocate(std::uint64_t bytes) const {
    const auto identity = reinterpret_cast<std::uintptr_t>(arena_.counters());
    return allocate(bytes, __match_any_sync(__activemask(), identity));
  }

  /// The group is `lanes`, each of which makes this call on one arena. Pieces lie in lane order.
  __device__ void* allocate(std::uint64_t bytes, unsigned lanes) const {
    const std::uint64_t own = detail::piece_bytes<Alignment>(bytes);
    const std::uint64_t through_own = detail::sum_through_lane(own, lanes);
    const int last = detail::highest_bit(lanes);
    std::uint64_t start = 0;
    if (detail::hardware_lane() == last) {
      start = arena_.claim<Alignment>(through_own);
    }
    return detail::piece_at(arena_, __shfl_sync(lanes, start, last), through_own - own);
  }

private:
  arena_ref arena_;
};

/// One atomic a block, which is one-dimensional. Its pieces lie in thread order.
template <int BlockThreads, std::size_t Alignment = arena_alignment>
class block_allocator {
  static_assert(BlockThreads >= 32 && BlockThreads <= 1024 && BlockThreads % 32 == 0,
                "BlockThreads must be a multiple of 32, up to 1,024");
  using sum = detail::block_sum<std::uint64_t, BlockThreads>;

public:
  struct TempStorage {
    typename sum::TempStorage sizes;
    std::uint64_t start;
  };

  __device__ block_allocator(TempStorage& storage, arena_ref arena)
      : storage_(storage), arena_(arena) {}

  /// Every thread of the block calls it, with 0 if it needs nothing. Calls need no barrier between.
  __device__ void* allocate(std::uint64_t bytes) const {
    const auto [before, total] = sum(storage_.sizes)(detail::piece_bytes<Alignment>(bytes));
    if (threadIdx.x == 0) {
      storage_.start = arena_.claim<Alignment>(total);
    }
    __syncthreads();
    return detail::piece_at(arena_, storage_.start, before);
  }

private:
  TempStorage& storage_;
  arena_ref arena_;
};

}  // namespace ballast
