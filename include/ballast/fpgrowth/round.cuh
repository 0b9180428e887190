// One launch of the search: the tasks that it takes, and where it leaves what they give.
//
// A task takes all of its memory in one collective allocation, and publishes nothing before that
// has succeeded. So a task that finds no room can simply run again in a later round.

#pragma once

#include <ballast/allocator/arena.cuh>
#include <ballast/fpgrowth/extent.cuh>
#include <ballast/fpgrowth/options.hpp>
#include <ballast/fpgrowth/subproblem.cuh>
#include <ballast/fpgrowth/team.cuh>

namespace ballast::detail::fp {

struct query {
  itemset_kind kind;
  unsigned min_count;
  unsigned max_length;
  unsigned least_support;  // only itemsets from here to `most_support` are reported
  unsigned most_support;
  bool counts_items;  // whether `extent::items` is wanted
  bool lists;

  /// Whether rows keep the items that may no longer extend an itemset, but can still disqualify it.
  __host__ __device__ bool whole_rows() const { return kind != itemset_kind::frequent; }

  __device__ bool reports(unsigned support) const {
    return support - least_support <= most_support - least_support;
  }
};

/// Tasks are listed apart by the team that they need.
enum task_size : std::uint8_t { for_block, for_warp, task_sizes };

struct task_list {
  unsigned* handles;
  unsigned count;
};

/// Zero at the start of a round. Those that every task touches have cache lines of their own.
struct round_counters {
  alignas(128) unsigned claimed[task_sizes];
  alignas(128) arena_usage arena;
  alignas(128) unsigned children[task_sizes];
  alignas(128) unsigned families;
  unsigned left_over[task_sizes];  // the tasks from the first that found no room to the list's end
  unsigned completed;
  extent found;
};

/// A wide task's count of one item.
struct item_tally {
  unsigned support;
  unsigned paths;
};

struct round {
  fp::query query;
  round_counters* counters;

  record_space parents;
  task_list tasks[task_sizes];

  // A list cannot fill up, as it has a place for each record that the arena could hold.
  arena_ref arena;
  unsigned* children[task_sizes];
  unsigned* families;

  // For the tasks whose items outnumber the tallies on chip: `spill_width` for each of some blocks.
  item_tally* spill;
  unsigned spill_width;
  unsigned block_teams;

  __device__ unsigned handle_of(const void* record) const {
    return record_space{arena.data()}.handle_of(record);
  }

  __device__ void publish(const task& place, task_size size) const {
    children[size][take_ticket(counters->children[size])] = handle_of(&place);
  }
};

}  // namespace ballast::detail::fp
