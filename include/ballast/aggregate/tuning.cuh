// Aggregation's policies and their defaults, which are chosen for sm_90.

#pragma once

#include <ballast/aggregate/plan/miner.cuh>
#include <ballast/aggregate/plan/row_order.cuh>
#include <ballast/partition.hpp>
#include <ballast/partition/partitioner.cuh>

#include <cuda/std/type_traits>

#include <cstddef>

namespace ballast {

/// A bin is `Rows` rows of Y, which one block holds in registers, 128 bytes of each at a time.
template <int Rows = 128, int BlocksPerSm = Rows <= 128 ? 4 : 2>
struct bin_policy {
  static_assert(Rows == 64 || Rows == 128 || Rows == 256, "Rows must be 64, 128 or 256");
  static_assert(BlocksPerSm >= 1 && BlocksPerSm <= 4, "BlocksPerSm must be from 1 to 4");

  static constexpr int rows = Rows;
  static constexpr int blocks_per_sm = BlocksPerSm;

  /// Below this mean degree, writing Y costs more than bins could save, so none are tried.
  static constexpr int least_mean_degree = 8;

  /// A chunk's barriers and lists cost about as much as this many loads.
  static constexpr int least_saved_loads = 96;

  /// Bins are kept if they leave no more than this share of the loads.
  static constexpr int most_loads_percent = 75;

  /// Bins are cut into about this many tasks in all, but none below `least_task_loads` worth of
  /// work, as each part of a split bin writes its rows once more.
  static constexpr int most_tasks = 1024;
  static constexpr int least_task_loads = 1280;
};

/// Sums a chunk on tensor cores if it needs `LeastAdditions` a column without them.
///
/// Features enter as up to `Parts` bfloat16 parts. Three are exact. Two keep 16 bits, where TF32
/// keeps 11 for the same work.
template <int Parts = 3, int LeastAdditions = 14>
struct tensor_cores {
  static_assert(Parts == 2 || Parts == 3, "Parts must be 2 or 3");
  static_assert(LeastAdditions >= 1, "LeastAdditions must be at least 1");

  static constexpr int parts = Parts;
  static constexpr int least_additions = LeastAdditions;
};

struct no_tensor_cores {
  static constexpr int parts = 0;
  static constexpr int least_additions = 0;
};

/// For graphs with no plan, and plans with no bins. Each lane has `Batch` loads in flight.
template <int Batch = 4, int BlocksPerSm = 16 / Batch>
struct csr_policy {
  static_assert(Batch == 4 || Batch == 8, "Batch must be 4 or 8");
  static_assert(BlocksPerSm >= 1 && BlocksPerSm <= 4, "BlocksPerSm must be from 1 to 4");

  static constexpr int batch = Batch;
  static constexpr int blocks_per_sm = BlocksPerSm;
  static constexpr int rows_per_team = 4;

  /// The edges that a team should have, to outweigh its block's barriers and offset loads.
  static constexpr int team_edges = 64;

  /// A small graph gets smaller groups of rows, until there are blocks for every SM.
  static constexpr int least_blocks = 512;

  /// Bounds the scratch memory, and leaves several windows for each resident block.
  static constexpr int most_windows = 2048;

  /// No row of a graph this small is worth a second launch.
  static constexpr int unsplit_edges = 1 << 14;
};

namespace detail::aggregation {

template <class Bins, class = void>
inline constexpr bool is_bin_policy = false;

template <class Bins>
inline constexpr bool is_bin_policy<Bins, cuda::std::void_t<decltype(Bins::least_saved_loads)>> =
    true;

template <class Tensor, class = void>
inline constexpr bool is_tensor_policy = false;

template <class Tensor>
inline constexpr bool
    is_tensor_policy<Tensor, cuda::std::void_t<decltype(Tensor::least_additions)>> = true;

template <class Csr, class = void>
inline constexpr bool is_csr_policy = false;

template <class Csr>
inline constexpr bool is_csr_policy<Csr, cuda::std::void_t<decltype(Csr::most_windows)>> = true;

/// Four blocks leave just the registers for a sum of whole 16-byte pieces. Others need more.
template <class Policy, class Writer, class Source>
constexpr int resident_blocks() {
  const std::size_t widest =
      max(sizeof(typename Writer::total_type), sizeof(typename Source::loaded));
  const bool is_lean = Writer::fold_type::is_sum && widest <= 16;
  if (Source::is_whole) {
    return min(Policy::blocks_per_sm, is_lean ? 4 : 3);
  }
  return min(Policy::blocks_per_sm, is_lean && sizeof(typename Source::loaded) == 16 ? 3 : 2);
}

}  // namespace detail::aggregation

/// Planning waits for the stream anyway, so by default the host deals its few tasks to blocks.
template <class Bins = bin_policy<>, class Order = community_order<>, class Miner = greedy_miner<>,
          class Tensor = tensor_cores<>, class Partitioner = host_partitioner<assign_parts<lpt>>,
          class Csr = csr_policy<>>
struct aggregate_policy {
  static_assert(detail::aggregation::is_bin_policy<Bins>,
                "Bins must be a bin_policy, or derive from one");
  static_assert(detail::aggregation::is_row_order<Order>,
                "Order needs `static std::size_t workspace_bytes(const csr_view&)` and `static "
                "status rank(const csr_view&, span<std::uint64_t> keys, const env&)`");
  static_assert(detail::aggregation::is_miner<Miner, Bins::rows>,
                "Miner needs `template <class Chunk> __device__ static void mine(Chunk&)`");
  static_assert(detail::aggregation::is_tensor_policy<Tensor>,
                "Tensor must be tensor_cores or no_tensor_cores");
  static_assert(detail::aggregation::is_csr_policy<Csr>,
                "Csr must be a csr_policy, or derive from one");

  using bins = Bins;
  using order = Order;
  using miner = Miner;
  using tensor = Tensor;
  using partitioner = checked_partitioner_t<Partitioner>;
  using csr = Csr;
};

}  // namespace ballast
