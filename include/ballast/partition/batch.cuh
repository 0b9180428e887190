// Many independent problems in device memory, a warp or a thread each. A small problem is sorted on
// chip. The large ones, if the batch may have any, are sorted beforehand by CUB.

#pragma once

#include <ballast/core/launch.cuh>
#include <ballast/core/scratch.cuh>
#include <ballast/partition/tile_sorter.cuh>

#include <cub/device/device_segmented_radix_sort.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <type_traits>

namespace ballast {

/// `TileItems` is the most that a warp sorts on chip. Every such sort costs as much as a full
/// tile's, and 128 items cost about what placing 25 does. If no problem has more than `ThreadItems`
/// items or parts, each gets one thread, as most of a warp would idle; more would not fit in
/// registers.
template <class Method = lpt, int TileItems = 128, int ThreadItems = 32>
struct batch_partition_policy {
  static_assert(TileItems >= 32 && TileItems <= 512 && TileItems % 32 == 0,
                "TileItems must be a multiple of 32, from 32 to 512");
  static_assert(ThreadItems >= 0 && ThreadItems <= 32, "ThreadItems must be from 0 to 32");

  using method = Method;
  static constexpr int tile_items = TileItems;
  static constexpr int thread_items = ThreadItems;
};

/// Problem i has `weights[offsets[i]]` up to `weights[offsets[i + 1] - 1]`. Offsets run from 0 to
/// the number of weights.
template <class Weight>
struct partition_batch {
  /// With no offsets, all the weights are one problem. If given, no problem has more than
  /// `most_items`, which lets a batch of small problems take faster paths.
  partition_batch(span<const Weight> all_weights, span<const int> problem_offsets = {},
                  int most_items = std::numeric_limits<int>::max())
      : weights(all_weights), offsets(problem_offsets), max_items(most_items) {}

  span<const Weight> weights;
  span<const int> offsets;
  int max_items;

  __host__ __device__ int problems() const {
    return offsets.empty() ? 1 : static_cast<int>(offsets.size()) - 1;
  }

  __host__ __device__ int offset(int i) const {
    return offsets.empty() ? i * static_cast<int>(weights.size()) : offsets.data()[i];
  }
};

template <class Weight, class... Rest>
partition_batch(span<Weight>, Rest...) -> partition_batch<std::remove_const_t<Weight>>;

/// `part_of` alone, or `{part_of, makespans}`.
template <class Weight>
struct partition_output {
  partition_output(span<int> parts_out, span<load_t<Weight>> makespans_out = {})
      : part_of(parts_out), makespans(makespans_out) {}

  span<int> part_of;               // for each weight
  span<load_t<Weight>> makespans;  // for each problem
};

namespace detail {

/// Their loads then fit beside a tile in the shared memory that needs no opt-in.
inline constexpr int most_device_parts = 4096;

/// Odd, so that the loads of a warp's threads lie in different banks.
__host__ __device__ constexpr std::size_t load_stride(int parts) { return parts | 1; }

/// Where a large problem ends, and where a small or bad one starts, so that CUB leaves it out.
template <class Weight>
struct sort_bound {
  partition_batch<Weight> batch;
  const fault_word* fault;
  int tile_items;
  bool is_end;

  __host__ __device__ int operator()(int problem) const {
    const bool is_sorted =
        *fault == 0 && batch.offset(problem + 1) - batch.offset(problem) > tile_items;
    return is_sorted ? batch.offset(problem + (is_end ? 1 : 0)) : 0;
  }
};

template <class Weight>
struct batch_scratch {
  batch_scratch(scratch_cursor& cursor, const partition_batch<Weight>& batch, int tile_items)
      : fault(cursor.take<fault_word>(1)) {
    const std::size_t items = batch.weights.size();
    if (items > static_cast<std::size_t>(tile_items) && batch.max_items > tile_items) {
      sorted_weights = cursor.take<Weight>(items);
      sorted_places = cursor.take<int>(items);
      places = cursor.take<int>(items);
      // This fails only with no device, which the first call on the stream reports.
      static_cast<void>(sort(batch, tile_items, nullptr));
      cub_storage = cursor.take<std::byte>(cub_bytes);
    }
  }

  /// Only measures while there is no storage.
  cudaError_t sort(const partition_batch<Weight>& batch, int tile_items, cudaStream_t stream) {
    const auto bounds = [&](bool is_end) {
      return thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                             sort_bound<Weight>{batch, fault, tile_items, is_end});
    };
    return cub::DeviceSegmentedRadixSort::SortPairsDescending(
        cub_storage, cub_bytes, batch.weights.data(), sorted_weights, places, sorted_places,
        static_cast<int>(batch.weights.size()), batch.problems(), bounds(false), bounds(true), 0,
        8 * sizeof(Weight), stream);
  }

  __device__ sorted_items<Weight> sorted(int begin, int count) const {
    return {sorted_weights + begin, sorted_places + begin, places + begin, count};
  }

  fault_word* fault;
  Weight* sorted_weights = nullptr;  // null if no problem can be large
  int* sorted_places = nullptr;
  int* places = nullptr;  // before the sort, and after it each sorted item's part
  void* cub_storage = nullptr;
  std::size_t cub_bytes = 0;
};

template <class Policy, class Weight>
auto batch_layout(const partition_batch<Weight>& batch) {
  return [batch](scratch_cursor& cursor) {
    return batch_scratch<Weight>(cursor, batch, Policy::tile_items);
  };
}

#pragma GCC visibility push(hidden)
template <class Weight>
__global__ void __launch_bounds__(streaming_threads)
    prepare_batch_kernel(partition_batch<Weight> batch, int* places, fault_log faults) {
  const auto items = static_cast<int>(batch.weights.size());
  grid_for_each(batch.problems(), [&](std::int64_t problem) {
    const int begin = batch.offset(problem);
    const int end = batch.offset(problem + 1);
    const bool leaves_gap =
        (problem == 0 && begin != 0) || (problem + 1 == batch.problems() && end != items);
    if (leaves_gap || begin < 0 || end < begin || end > items || end - begin > batch.max_items) {
      faults.report(first_fault(fault_kind::problem_offsets), problem);
    }
  });
  grid_for_each(places != nullptr ? items : 0,
                [&](std::int64_t i) { places[i] = static_cast<int>(i); });
}

/// A block is one warp, of one team or of 32.
template <class Team, int TileItems, class Method, class Weight>
__global__ void __launch_bounds__(warp_threads)
    solve_batch_kernel(partition_batch<Weight> batch, int parts, batch_scratch<Weight> scratch,
                       partition_output<Weight> output, fault_log faults) {
  if (faults.publish()) {
    grid_fill(output.part_of.data(), output.part_of.size(), partition_invalid);
    grid_fill(output.makespans.data(), output.makespans.size(), load_t<Weight>{partition_invalid});
    return;
  }
  using sorter = team_sorter<Team, Weight, TileItems / Team::threads>;
  constexpr int teams = warp_threads / Team::threads;
  __shared__ typename sorter::TempStorage storage[teams];
  const int team = static_cast<int>(threadIdx.x) / Team::threads;
  std::int64_t* const loads = &dynamic_shared<std::int64_t>() + team * load_stride(parts);

  for (std::int64_t problem = blockIdx.x * teams + team; problem < batch.problems();
       problem += std::int64_t{gridDim.x} * teams) {
    const int begin = batch.offset(problem);
    const int count = batch.offset(problem + 1) - begin;
    // Places count from the start of a tile, or from that of the whole batch.
    const bool is_small = Team::threads == 1 || count <= TileItems;
    const sorted_items<Weight> items =
        is_small ? sorter::sort(storage[team], batch.weights.subspan(begin, count), Team{})
                 : scratch.sorted(begin, count);
    const auto makespan = team_solver<Team, Method, Weight>(items, loads, parts)
                              .solve(output.part_of.data() + (is_small ? begin : 0));
    if (makespan < 0) {
      mark_invalid(output.part_of.subspan(begin, count), Team::thread_rank(), Team::threads);
      faults.pass_on(first_fault(fault_kind::weights) - problem);
    }
    if (Team::thread_rank() == 0 && !output.makespans.empty()) {
      output.makespans[problem] = makespan;
    }
  }
}

template <class Team, int TileItems, class Method, class Weight>
status launch_teams(const partition_batch<Weight>& batch, int parts,
                    const batch_scratch<Weight>& scratch, const partition_output<Weight>& output,
                    const env& where) {
  const launch_shape shape{
      warp_threads, std::int64_t{batch.problems()} * Team::threads,
      sizeof(std::int64_t) * load_stride(parts) * (warp_threads / Team::threads)};
  return launch(solve_batch_kernel<Team, TileItems, Method, Weight>, shape, where, batch, parts,
                scratch, output, fault_log{scratch.fault, where.errors()});
}
#pragma GCC visibility pop

template <class Weight>
status check_batch(const partition_batch<Weight>& batch, int parts,
                   const partition_output<Weight>& output) {
  constexpr std::size_t most = std::numeric_limits<int>::max() - warp_threads;
  if (batch.weights.size() > most || batch.offsets.size() > most) {
    return invalid_argument("batch has more than " + std::to_string(most) + " weights or offsets");
  }
  if (parts < 1 || parts > most_device_parts) {
    return invalid_argument("parts is " + std::to_string(parts) + ", but must be from 1 to " +
                            std::to_string(most_device_parts));
  }
  if (batch.problems() == 0) {
    BALLAST_TRY(check_size("a batch of no problems", batch.weights.size(), 0));
  }
  BALLAST_TRY(check_size("part_of", output.part_of.size(), batch.weights.size()));
  return output.makespans.empty()
             ? status{}
             : check_size("makespans", output.makespans.size(), batch.problems());
}

}  // namespace detail

/// The scratch memory that `partition_each` needs. It reads only the batch's sizes.
template <class Policy = batch_partition_policy<>, class Weight>
std::size_t partition_each_workspace_bytes(const partition_batch<Weight>& batch) {
  return detail::scratch_bytes(detail::batch_layout<Policy>(batch));
}

#pragma GCC visibility push(hidden)
/// Splits each problem of `batch` into `parts` parts, as the host's `partition` would.
///
/// A problem with bad weights gets `partition_invalid` for its parts and its makespan, and with bad
/// offsets all problems do. The cause goes to the env's error word.
template <class Policy = batch_partition_policy<>, class Weight>
status partition_each(const partition_batch<Weight>& batch, int parts,
                      detail::non_deduced<partition_output<Weight>> output, const env& where = {}) {
  BALLAST_RANGE(partition_each);
  BALLAST_TRY(detail::check_batch(batch, parts, output));
  const auto run = [&](detail::batch_scratch<Weight> scratch) {
    const detail::fault_log faults{scratch.fault, where.errors()};
    const std::size_t items_to_sort = scratch.places != nullptr ? batch.weights.size() : 0;
    BALLAST_TRY(detail::zero_scratch(scratch.fault, where));
    BALLAST_TRY(
        detail::launch(detail::prepare_batch_kernel<Weight>,
                       detail::streaming_shape(detail::max(items_to_sort, batch.problems())), where,
                       batch, scratch.places, faults));
    if (items_to_sort > 0 && batch.problems() > 0) {
      BALLAST_TRY(
          cuda_status(scratch.sort(batch, Policy::tile_items, where.stream()), "sorting weights"));
    }
    using method = typename Policy::method;
    if constexpr (Policy::thread_items > 0) {
      if (batch.max_items <= Policy::thread_items && parts <= Policy::thread_items) {
        return detail::launch_teams<detail::thread_team, Policy::thread_items, method>(
            batch, parts, scratch, output, where);
      }
    }
    return detail::launch_teams<detail::warp_team, Policy::tile_items, method>(
        batch, parts, scratch, output, where);
  };
  return detail::with_scratch(where, detail::batch_layout<Policy>(batch), run);
}
#pragma GCC visibility pop

}  // namespace ballast
