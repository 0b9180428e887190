// The host's part of planning, which sees only a few numbers for each bin and chunk: which chunks
// to keep, and how to cut the bins into tasks.

#pragma once

#include <ballast/aggregate/packed_format.hpp>

#include <algorithm>
#include <cstdint>
#include <vector>

namespace ballast {

/// What a plan holds, and the work of one sum with no weights.
struct aggregate_statistics {
  std::int64_t edges = 0;
  std::int64_t most_degree = 0;
  std::int64_t bins = 0;  // none, if the plan runs on the CSR itself
  std::int64_t chunks = 0;
  std::int64_t dense_chunks = 0;  // for tensor cores
  std::int64_t virtual_nodes = 0;
  std::int64_t remaining_edges = 0;
  std::int64_t tasks = 0;
  std::int64_t blocks = 0;  // that the partitioner gave tasks to, for each tile of columns

  /// Rows read from global memory: those of X, and the totals of split bins.
  std::int64_t row_loads = 0;

  /// Additions of rows, the virtual nodes' own included, if all run on CUDA cores.
  std::int64_t additions = 0;

  /// The same, where dense chunks run on tensor cores and so make one for each edge.
  std::int64_t additions_with_tensor_cores = 0;

  std::int64_t bytes = 0;
};

namespace detail::aggregation {

inline aggregate_statistics unpacked_statistics(std::int64_t edges) {
  aggregate_statistics plain;
  plain.edges = plain.remaining_edges = plain.row_loads = edges;
  plain.additions = plain.additions_with_tensor_cores = edges;
  return plain;
}

struct chunk_size {
  int edges;
  int virtual_nodes;
  int additions;
  int list_words;
};

/// Up to `chunk_columns` of one bin's shared columns.
struct chunk_record {
  int bin;
  int first_column;
  int columns;
  bool is_dense = false;
  chunk_size size{};
};

template <class Policy>
class bin_schedule {
  using bins = typename Policy::bins;

public:
  /// Keeps those of `candidates` that save `least_saving` loads. Bin b has `bin_edges[b]` edges.
  bin_schedule(const std::vector<chunk_record>& candidates, std::vector<int> bin_edges,
               int least_saving)
      : remaining_(std::move(bin_edges)) {
    statistics.bins = static_cast<std::int64_t>(remaining_.size());
    for (chunk_record chunk : candidates) {
      if (chunk.size.edges - chunk.columns >= least_saving) {
        chunk.is_dense = Policy::tensor::parts > 0 &&
                         chunk.size.additions >= Policy::tensor::least_additions * chunk_columns;
        chunks.push_back(chunk);
      }
    }
    std::stable_sort(chunks.begin(), chunks.end(),
                     [](const chunk_record& a, const chunk_record& b) {
                       return a.bin != b.bin ? a.bin < b.bin : a.is_dense && !b.is_dense;
                     });
    for (const chunk_record& chunk : chunks) {
      admit(chunk);
    }
    for (const int edges : remaining_) {
      statistics.remaining_edges += edges;
    }
    statistics.edges += statistics.remaining_edges;
    count_plain_rows(statistics.remaining_edges);
    cut_tasks();
  }

  std::vector<chunk_record> chunks;
  std::vector<chunk_header> headers;
  std::size_t heap_units = 0;
  std::vector<bin_task> tasks;
  std::vector<std::int64_t> task_costs;
  std::vector<split_group> splits;
  int slots = 0;
  aggregate_statistics statistics;

private:
  // Costs are in additions from shared memory. A load from the L2 cache takes about five.
  static constexpr std::int64_t load_cost = 5;
  static constexpr std::int64_t edge_cost = load_cost + 1;

  static std::int64_t cost_of(const chunk_record& chunk) {
    const int listed = chunk.size.list_words * list_word_slots;
    const int additions = chunk.is_dense ? Policy::tensor::least_additions * chunk_columns : listed;
    return (bins::least_saved_loads + chunk.columns) * load_cost + additions;
  }

  std::uint32_t take_heap(std::size_t units) {
    heap_units += units;
    return static_cast<std::uint32_t>(heap_units - units);
  }

  void admit(const chunk_record& chunk) {
    const chunk_size size = chunk.size;
    headers.push_back({take_heap(slot_lists<bins::rows>::units(size.list_words)),
                       take_heap(entry_lists<bins::rows>::units(size.edges)),
                       take_heap(chunk.is_dense ? edge_bits_units<bins::rows> : 0),
                       static_cast<std::uint32_t>(size.virtual_nodes)});
    remaining_[chunk.bin] -= size.edges;
    ++statistics.chunks;
    statistics.dense_chunks += chunk.is_dense ? 1 : 0;
    statistics.virtual_nodes += size.virtual_nodes;
    statistics.edges += size.edges;
    statistics.row_loads += chunk.columns;
    statistics.additions += size.additions;
    statistics.additions_with_tensor_cores += chunk.is_dense ? size.edges : size.additions;
  }

  /// Rows that are loaded once and added once.
  void count_plain_rows(std::int64_t count) {
    statistics.row_loads += count;
    statistics.additions += count;
    statistics.additions_with_tensor_cores += count;
  }

  void cut_tasks() {
    std::vector<std::int64_t> bin_costs(remaining_.begin(), remaining_.end());
    std::int64_t total = statistics.remaining_edges * edge_cost;
    for (std::int64_t& cost : bin_costs) {
      cost *= edge_cost;
    }
    for (const chunk_record& chunk : chunks) {
      bin_costs[chunk.bin] += cost_of(chunk);
      total += cost_of(chunk);
    }
    const std::int64_t most =
        std::max(total / bins::most_tasks, bins::least_task_loads * load_cost);
    bin_task cursor{};
    for (std::size_t bin = 0; bin < bin_costs.size(); ++bin) {
      cursor.bin = static_cast<int>(bin);
      cut_bin(cursor, bin_costs[bin], most);
    }
    statistics.tasks = static_cast<std::int64_t>(tasks.size());
    count_plain_rows(std::int64_t{slots} * bins::rows);
  }

  /// Lays the bin's chunks and remaining edges end to end, and cuts that line into even parts.
  /// `task` ends where the bin starts.
  void cut_bin(bin_task& task, std::int64_t cost, std::int64_t most) {
    const std::size_t first_task = tasks.size();
    const int end_remaining = task.end_remaining + remaining_[task.bin];
    do {
      const std::int64_t wanted = cost / max(ceil_div(cost, most), 1);
      const std::int64_t taken = advance(task, wanted, end_remaining);
      cost -= taken;
      tasks.push_back(task);
      task_costs.push_back(taken + bins::rows * load_cost);
    } while (cost > 0);

    if (const auto parts = static_cast<int>(tasks.size() - first_task); parts > 1) {
      splits.push_back({task.bin, slots, parts});
      for (std::size_t i = first_task; i < tasks.size(); ++i) {
        tasks[i].slot = slots++;
      }
    }
  }

  /// Moves `task` on to the next stretch of about the `wanted` cost, and returns its cost.
  std::int64_t advance(bin_task& task, std::int64_t wanted, int end_remaining) const {
    task.first_chunk = task.end_of_dense = task.end_chunk;
    task.first_remaining = task.end_remaining;
    std::int64_t taken = 0;
    for (;
         task.end_chunk < static_cast<int>(chunks.size()) && chunks[task.end_chunk].bin == task.bin;
         ++task.end_chunk) {
      const chunk_record& chunk = chunks[task.end_chunk];
      if (taken > 0 && taken + cost_of(chunk) / 2 > wanted) {
        return taken;
      }
      taken += cost_of(chunk);
      task.end_of_dense += chunk.is_dense ? 1 : 0;
    }
    const std::int64_t edges = std::clamp<std::int64_t>(ceil_div(wanted - taken, edge_cost), 0,
                                                        end_remaining - task.first_remaining);
    task.end_remaining += static_cast<int>(edges);
    return taken + edges * edge_cost;
  }

  std::vector<int> remaining_;  // by bin
};

/// Reorders `tasks` so that block b starts with task b and goes on by `next`, and returns the
/// number of blocks. A block keeps its tasks in the order of their bins, so that blocks which run
/// together work on the same communities.
inline int chain_tasks(std::vector<bin_task>& tasks, const std::vector<int>& part_of, int parts) {
  std::vector<std::vector<bin_task>> lists(parts);
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    lists[part_of[i]].push_back(tasks[i]);
  }
  lists.erase(
      std::remove_if(lists.begin(), lists.end(), [](const auto& list) { return list.empty(); }),
      lists.end());
  auto free_place = static_cast<int>(lists.size());
  for (std::size_t block = 0; block < lists.size(); ++block) {
    std::size_t place = block;
    tasks[place] = lists[block].front();
    for (std::size_t i = 1; i < lists[block].size(); ++i) {
      tasks[place].next = free_place;
      place = free_place++;
      tasks[place] = lists[block][i];
    }
  }
  return static_cast<int>(lists.size());
}

}  // namespace detail::aggregation
}  // namespace ballast
