// The kernel of a round. Blocks take the large tasks, and then split into warps for the small ones.

#pragma once

#include <ballast/fpgrowth/narrow.cuh>
#include <ballast/fpgrowth/wide.cuh>

#include <cub/block/block_reduce.cuh>

namespace ballast::detail::fp {

/// One thread's part of a round's totals.
struct harvest {
  extent found;
  unsigned completed;

  __device__ friend harvest operator+(const harvest& a, const harvest& b) {
    return {a.found + b.found, a.completed + b.completed};
  }
};

template <class Policy>
struct round_storage {
  using reduce = cub::BlockReduce<harvest, Policy::block_threads>;

  union {
    workbench<Policy, Policy::block_threads> block;
    workbench<Policy, warp_threads> warps[Policy::block_threads / warp_threads];
    typename reduce::TempStorage totals;
  };
  harvest own[Policy::block_threads];  // here, as registers are short
};

/// Returns false if the task found no room, and has to run again.
template <class Policy, int Threads>
__device__ bool run_task(const round& current, task& given, workbench<Policy, Threads>& bench,
                         extent& found) {
  task* narrow = &given;
  if (given.is_wide && !wide_miner<Policy, Threads>(current, bench, given).run(narrow)) {
    return false;
  }
  if (narrow == nullptr || narrow_miner<Policy, Threads>(current, bench, *narrow).run(found)) {
    return true;
  }
  // The wide part has published its tasks, so only the narrow part may run again.
  if (given.is_wide && team<Threads>::leads()) {
    current.publish(*narrow, team<Threads>::is_warp ? for_warp : for_block);
  }
  return given.is_wide;
}

/// Team `index` of `teams` takes tasks off a list until it is empty, or some task finds no room.
template <class Policy, int Threads>
__device__ void work_through(const round& current, task_size size, unsigned index, unsigned teams,
                             workbench<Policy, Threads>& bench, harvest& own) {
  using team = fp::team<Threads>;
  const task_list& list = current.tasks[size];
  const auto claimed = [&] {
    return device_atomic(current.counters->claimed[not_hoisted(size)]);
  };
  while (index < list.count) {
    task& given = current.parents.at<task>(list.handles[index]);
    if (given.support >= current.query.least_support) {
      const bool fitted = run_task(current, given, bench, own.found);
      team::sync();
      if (team::leads() && fitted) {
        given.support = 0;
        ++own.completed;
      } else if (team::leads()) {
        claimed().fetch_max(list.count, cuda::memory_order_relaxed);
        device_atomic(current.counters->left_over[size])
            .fetch_max(list.count - index, cuda::memory_order_relaxed);
      }
    }
    if (teams >= list.count) {
      break;
    }
    index =
        teams + bench.announce([&] { return claimed().fetch_add(1, cuda::memory_order_relaxed); });
  }
}

__device__ inline void add_to_totals(const harvest& sum, round_counters& totals) {
  constexpr auto relaxed = cuda::memory_order_relaxed;
  device_atomic(totals.completed).fetch_add(sum.completed, relaxed);
  device_atomic(totals.found.items).fetch_add(sum.found.items, relaxed);
  const extent before{device_atomic(totals.found.itemsets).fetch_add(sum.found.itemsets, relaxed),
                      0, 0};
  if ((before + sum.found).overflowed != 0) {
    device_atomic(totals.found.overflowed).store(1, relaxed);
  }
}

#pragma GCC visibility push(hidden)
template <class Policy>
__global__ void __launch_bounds__(Policy::block_threads, Policy::blocks_per_sm)
    round_kernel(const __grid_constant__ round current) {
  auto& storage = dynamic_shared<round_storage<Policy>>();
  const unsigned block_teams = min(gridDim.x, current.block_teams);
  // When tasks are few, a block each finishes them sooner.
  const bool uses_warps =
      current.tasks[for_block].count + current.tasks[for_warp].count > block_teams;
  harvest& own = storage.own[threadIdx.x];
  own = {};

  if (blockIdx.x < block_teams) {
#pragma unroll 1
    for (int size = for_block; size < (uses_warps ? for_warp : task_sizes); ++size) {
      const unsigned index = size == for_block ? blockIdx.x : block_teams - 1 - blockIdx.x;
      work_through(current, static_cast<task_size>(size), index, block_teams, storage.block, own);
    }
  }
  __syncthreads();
  if (uses_warps) {
    constexpr unsigned warps = Policy::block_threads / warp_threads;
    work_through(current, for_warp, grid_warp_index(), gridDim.x * warps,
                 storage.warps[warp_index()], own);
    __syncthreads();
  }

  const harvest sum = typename round_storage<Policy>::reduce(storage.totals).Sum(own);
  if (threadIdx.x == 0 && sum.completed > 0) {
    add_to_totals(sum, *current.counters);
  }
}
#pragma GCC visibility pop

}  // namespace ballast::detail::fp
