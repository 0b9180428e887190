// FP-growth's recursion as a loop over a stack of task lists.
//
// A round runs the tasks of the top list until they are done or its share of the memory is full,
// and pushes the tasks that they give. So the deepest go first, in batches that fit. A share is a
// fraction of what is free, which leaves the rest in reserve for the path below.

#pragma once

#include <ballast/fpgrowth/kernel.cuh>
#include <ballast/fpgrowth/memory.cuh>
#include <ballast/fpgrowth/tree.cuh>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace ballast::detail::fp {

#pragma GCC visibility push(hidden)
/// Makes the tree the first subproblem, with a task for each of the shard's items.
template <class Tree>
__global__ void __launch_bounds__(streaming_threads)
    plant_kernel(Tree tree, const int* shard_of, fpgrowth_shard shard, bool whole_rows,
                 subproblem* root, task* tasks, unsigned* handles) {
  grid_for_each(tree.items, [&](unsigned item) {
    if (item == 0) {
      *root = {{}, tree.ids, nullptr, 0, tree.items, tree.path_items, 0, nullptr, nullptr, 0};
    }
    const header_line line = tree.header[item];
    // Some shard must take an item that the partitioner failed to place.
    const bool is_placed = shard.count > 1 && in_range(shard_of[item], shard.count);
    const bool is_own = (is_placed ? shard_of[item] : 0) == shard.index;
    // An item in every transaction is in every closed itemset, so no task before it can find one.
    const bool is_futile =
        whole_rows && item + 1 < tree.items && tree.header[item + 1].support == tree.transactions;
    const wide_branch branch{tree.paths + line.first_path, line.path_count, item};
    tasks[item] = {root, is_own && !is_futile ? line.support : 0, true, {branch}};
    handles[item] = record_space{reinterpret_cast<std::byte*>(tasks)}.handle_of(tasks + item);
  });
}

/// The families that a round has listed. They are valid until the next round.
struct family_list {
  record_space records;
  const unsigned* handles;
  unsigned count;
};

template <class Policy>
class search {
public:
  search(memory_stack& memory, const env& where) : memory_(memory), where_(where) {}

  /// Takes the memory that every pass over `tree` needs, and deals its items to the shards.
  status open(const fp_tree& tree, const fpgrowth_shard& shard) {
    const unsigned items = tree.items;
    tree_ = tree;
    shard_ = shard;
    const bool spills = items > workbench<Policy, Policy::block_threads>::tally_count;
    next_.spill_width = spills ? items : 0;
    next_.block_teams = spills ? spill_teams(items) : ~0U;
    const std::size_t spilled = std::size_t{next_.spill_width} * next_.block_teams;
    BALLAST_TRY(memory_.push([&](scratch_cursor& cursor) {
      next_.counters = cursor.take<round_counters>(1);
      next_.spill = cursor.take<item_tally>(spilled);
      root_ = cursor.take<subproblem>(1);
      root_tasks_ = cursor.take<task>(items);
      root_handles_ = cursor.take<unsigned>(items);
      shard_of_ = shard.count > 1 ? cursor.take<int>(items) : nullptr;
    }));
    if (spills) {
      BALLAST_TRY(cuda_status(
          cudaMemsetAsync(next_.spill, 0, spilled * sizeof(item_tally), where_.stream()),
          "clearing scratch"));
    }
    return shard.count > 1 && items > 0 ? deal(min<std::int64_t>(shard.count, items)) : status{};
  }

  /// Begins a pass. Memory that is pushed after this belongs to it, until `finish`.
  status start(const query& asked) {
    next_.query = asked;
    found_ = {};
    done_ = 0;
    bottom_ = memory_.top();
    stack_.assign({{{reinterpret_cast<std::byte*>(root_tasks_)},
                    {{root_handles_, tree_.items}, {}},
                    bottom_,
                    tree_.items,
                    1}});
    pop_finished();
    return launch(plant_kernel<fp_tree>, streaming_shape(tree_.items), where_, tree_, shard_of_,
                  shard_, asked.whole_rows(), root_, root_tasks_, root_handles_);
  }

  void finish() { memory_.rewind(bottom_); }

  bool is_finished() const { return stack_.empty(); }
  const extent& found() const { return found_; }
  double done() const { return is_finished() ? 1 : min(done_, 1); }

  /// Runs rounds until one gets something done, and waits for it.
  status step(family_list& listed) {
    level& top = stack_.back();
    memory_.rewind(top.above);
    round_counters counters{};
    for (std::size_t share = usual_share();; share *= 2) {
      while (share > memory_.free_bytes() && memory_.grow()) {
      }
      const bool is_all = share >= memory_.free_bytes();
      BALLAST_TRY(run_round(top, min(share, memory_.free_bytes()), counters));
      if (counters.completed > 0 || !ran_short(counters)) {
        break;
      }
      if (is_all) {
        return memory_.exhausted();
      }
    }
    found_ = found_ + counters.found;
    listed = {{next_.arena.data()}, next_.families, counters.families};
    advance(counters);
    return {};
  }

private:
  /// What is left of the tasks that one round gave.
  struct level {
    record_space records;
    task_list tasks[task_sizes];
    memory_stack::mark above;  // the end of that round's memory
    unsigned undone;           // of the listed tasks, as those after a deferred one may be done
    double weight;             // their part of the whole search, if all tasks of a level are alike

    unsigned count() const { return tasks[for_block].count + tasks[for_warp].count; }
  };

  static bool ran_short(const round_counters& counters) {
    return counters.left_over[for_block] + counters.left_over[for_warp] > 0;
  }

  /// As many blocks as a quarter of the memory has tallies for, up to a large GPU's wave.
  unsigned spill_teams(unsigned items) const {
    const std::size_t affordable = memory_.free_bytes() / 4 / (sizeof(item_tally) * items);
    return static_cast<unsigned>(std::clamp<std::size_t>(affordable, 1, 512));
  }

  status deal(int shards) {
    using partitioner = typename Policy::partitioner;
    const memory_stack::mark before = memory_.top();
    const std::size_t bytes = partitioner::workspace_bytes(tree_.items, shards);
    std::byte* workspace = nullptr;
    BALLAST_TRY(
        memory_.push([&](scratch_cursor& cursor) { workspace = cursor.take<std::byte>(bytes); }));
    memory_.rewind(before);
    return partitioner::partition({tree_.costs, tree_.items}, shards, {shard_of_, tree_.items},
                                  env(where_.stream(), as_span(workspace, bytes)));
  }

  /// An eighth leaves the 30th level 2% of the memory. The cap keeps rounds short, for progress.
  std::size_t usual_share() const {
    return std::clamp<std::size_t>(memory_.free_bytes() / 8, std::size_t{4} << 10,
                                   std::size_t{512} << 20);
  }

  /// Lays `share` bytes out as the lists, and then the arena whose records they can hold.
  void lay_out(std::size_t share) {
    const std::size_t slack = (task_sizes + 2) * scratch_cursor::alignment;
    const std::size_t usable = min(share - min(share, slack), record_space::unit << 31);
    const std::size_t bytes = next_.query.lists ? usable / 3 * 2 : usable / 5 * 4;
    scratch_cursor cursor = memory_.cursor();
    for (unsigned*& list : next_.children) {
      list = cursor.take<unsigned>(bytes / sizeof(task));
    }
    next_.families = cursor.take<unsigned>(next_.query.lists ? bytes / sizeof(family) : 0);
    list_bytes_ = cursor.used();
    next_.arena = {{cursor.take<std::byte>(bytes), bytes}, &next_.counters->arena};
  }

  status run_round(const level& top, std::size_t share, round_counters& counters) {
    lay_out(share);
    next_.parents = top.records;
    std::copy_n(top.tasks, task_sizes, next_.tasks);
    // Every team may waste a task when the arena fills, so a small arena gets few teams.
    constexpr std::size_t bytes_per_block = 4096;
    const auto blocks = static_cast<std::int64_t>(min(share / bytes_per_block, top.count()));
    const launch_shape shape{Policy::block_threads, blocks * Policy::block_threads,
                             sizeof(round_storage<Policy>)};
    BALLAST_TRY(zero_scratch(next_.counters, where_));
    BALLAST_TRY(launch(round_kernel<Policy>, shape, where_, next_));
    return copy_and_wait(next_.counters, &counters, 1, where_.stream());
  }

  /// Drops the tasks that a round has done, and pushes those that it gave.
  void advance(const round_counters& counters) {
    level& top = stack_.back();
    level below{{next_.arena.data()}, {}, {}, 0, 0};
    for (const task_size size : {for_block, for_warp}) {
      const unsigned taken = top.tasks[size].count - counters.left_over[size];
      top.tasks[size] = {top.tasks[size].handles + taken, counters.left_over[size]};
      below.tasks[size] = {next_.children[size], counters.children[size]};
    }
    const double passed =
        top.count() == 0 ? top.weight : top.weight * counters.completed / top.undone;
    top.undone -= counters.completed;
    top.weight -= passed;

    constexpr unsigned few_tasks = 256;  // about a wave of blocks, which finish them sooner
    if (below.tasks[for_block].count == 0 && below.count() <= few_tasks) {
      std::swap(below.tasks[for_block], below.tasks[for_warp]);
    }
    if (below.count() > 0) {
      memory_.keep(list_bytes_ + min<std::size_t>(counters.arena.cursor, next_.arena.capacity()));
      below.above = memory_.top();
      below.undone = below.count();
      below.weight = passed;
      stack_.push_back(below);
    } else {
      done_ += passed;
    }
    if (ran_short(counters)) {
      memory_.grow();
    }
    pop_finished();
  }

  void pop_finished() {
    while (!stack_.empty() && stack_.back().count() == 0) {
      stack_.pop_back();
    }
  }

  memory_stack& memory_;
  env where_;
  fp_tree tree_{};

  fpgrowth_shard shard_;
  int* shard_of_ = nullptr;
  subproblem* root_ = nullptr;
  task* root_tasks_ = nullptr;
  unsigned* root_handles_ = nullptr;

  memory_stack::mark bottom_{};
  std::vector<level> stack_;
  round next_{};
  std::size_t list_bytes_ = 0;
  extent found_{};
  double done_ = 0;
};
#pragma GCC visibility pop

}  // namespace ballast::detail::fp
