// The miner's policies and their defaults. docs/performance/fpgrowth.md has the sweeps behind them.

#pragma once

#include <ballast/allocator/collectives.cuh>
#include <ballast/partition.hpp>
#include <ballast/partition/partitioner.cuh>

#include <cstdint>
#include <type_traits>
#include <utility>

namespace ballast {

/// A block takes a subproblem of more than `WarpRows` rows, and a warp a smaller one.
///
/// Each warp has `WarpBytes` of shared memory, which a block pools. At 4 KB, a warp can merge about
/// 340 distinct rows. Three blocks an SM is the most that leaves registers enough not to spill.
template <int BlockThreads = 256, int BlocksPerSm = 3, int WarpRows = 1024, int WarpBytes = 4096>
struct fpgrowth_shape {
  static_assert(BlockThreads >= 64 && BlockThreads <= 1024 && BlockThreads % 32 == 0,
                "BlockThreads must be a multiple of 32, from 64 to 1,024");
  static_assert(BlocksPerSm >= 1 && WarpRows >= 0, "BlocksPerSm or WarpRows is too low");
  static_assert(WarpBytes >= 64 && WarpBytes % 16 == 0,
                "WarpBytes must be a multiple of 16, from 64 up");

  static constexpr int block_threads = BlockThreads;
  static constexpr int blocks_per_sm = BlocksPerSm;
  static constexpr unsigned warp_rows = WarpRows;
  static constexpr int warp_bytes = WarpBytes;
};

/// Where the representation changes: from paths to bit masks at `MaskItems` frequent items, and
/// from those to a counter for every itemset at `LatticeItems`.
///
/// Each further lattice item nearly halves the subproblems of dense data, and doubles the counters.
template <int MaskItems = 64, int LatticeItems = 10>
struct fpgrowth_forms {
  static_assert(MaskItems >= 1 && MaskItems <= 64, "MaskItems must be from 1 to 64");
  static_assert(LatticeItems >= 1 && LatticeItems <= 14, "LatticeItems must be from 1 to 14");

  static constexpr unsigned mask_items = MaskItems;
  static constexpr int lattice_items = LatticeItems;
};

namespace detail {

template <class Allocator, class = void>
inline constexpr bool is_arena_allocator = false;

template <class Allocator>
inline constexpr bool is_arena_allocator<
    Allocator, std::enable_if_t<std::is_constructible_v<Allocator, arena_ref> &&
                                std::is_member_function_pointer_v<
                                    decltype(static_cast<void* (Allocator::*)(std::uint64_t) const>(
                                        &Allocator::allocate))>>> = true;

}  // namespace detail

/// The miner waits between launches anyway, and the host solves one problem faster than a warp.
template <class Shape = fpgrowth_shape<>, class Forms = fpgrowth_forms<>,
          class Allocator = warp_allocator<>,
          class Partitioner = host_partitioner<assign_parts<lpt>>>
struct fpgrowth_policy : Shape, Forms {
  static_assert(sizeof(unsigned) << Forms::lattice_items <= Shape::warp_bytes,
                "WarpBytes must hold 2^LatticeItems counters of 4 bytes");
  static_assert(detail::is_arena_allocator<Allocator>,
                "Allocator needs a constructor from arena_ref, and `__device__ void* "
                "allocate(std::uint64_t bytes) const`, which gives 16-byte aligned pieces of it");

  using allocator = Allocator;
  using partitioner = checked_partitioner_t<Partitioner>;
};

}  // namespace ballast
