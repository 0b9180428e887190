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

template <int Threads>
inline constexpr task_size size_for = team<Threads>::is_warp ? for_warp : for_block;

/// Runs a task, and marks it done unless it finds no room.
template <class Policy, int Threads>
__device__ void run_task(const round& current, task& given, workbench<Policy, Threads>& bench,
                         harvest& own) {
  using team = fp::team<Threads>;
  task* narrow = &given;
  if (given.is_wide && !wide_miner<Policy, Threads>(current, bench, given).run(narrow)) {
    return;
  }
  if (narrow != nullptr && !narrow_miner<Policy, Threads>(current, bench, *narrow).run(own.found)) {
    if (!given.is_wide) {
      return;
    }
    // The wide part has published its tasks, so only the narrow part may run again.
    if (team::leads()) {
      current.publish(*narrow, size_for<Threads>);
    }
  }
  team::sync();
  if (team::leads()) {
    given.support = 0;
    ++own.completed;
  }
}

/// Team `index` takes tasks off its list until that is empty, or some task finds no room.
template <class Policy, int Threads>
__device__ void work_through(const round& current, unsigned index,
                             workbench<Policy, Threads>& bench, harvest& own) {
  constexpr task_size size = size_for<Threads>;
  constexpr auto relaxed = cuda::memory_order_relaxed;
  const task_list& list = current.tasks[size];
  while (index < list.count) {
    task& given = current.parents.at<task>(list.handles[index]);
    if (given.support >= current.query.least_support) {
      run_task(current, given, bench, own);
    }
    index = bench.announce([&] {
      const unsigned blocks = not_hoisted(gridDim.x);
      const unsigned teams = size == for_block ? min(blocks, current.block_teams)
                                               : blocks * (Policy::block_threads / warp_threads);
      const auto claimed = device_atomic(current.counters->claimed[size]);
      if (given.support >= current.query.least_support) {
        claimed.fetch_max(list.count, relaxed);  // stops the other teams
        device_atomic(current.counters->left_over[size]).fetch_max(list.count - index, relaxed);
      }
      return teams + (teams < list.count ? claimed.fetch_add(1, relaxed) : 0);
    });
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
  harvest& own = storage.own[threadIdx.x];
  own = {};

  if (blockIdx.x < current.block_teams) {
    work_through(current, blockIdx.x, storage.block, own);
  }
  __syncthreads();
  // Numbered from the last block, which is the least likely to have had a large task.
  const unsigned warp = (warp_index() + 1) * gridDim.x - 1 - blockIdx.x;
  work_through(current, warp, storage.warps[warp_index()], own);
  __syncthreads();

  const harvest sum = typename round_storage<Policy>::reduce(storage.totals).Sum(own);
  if (threadIdx.x == 0 && sum.completed > 0) {
    add_to_totals(sum, *current.counters);
  }
}
#pragma GCC visibility pop

}  // namespace ballast::detail::fp
