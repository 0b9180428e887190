// Builds the FP-tree as arrays, with no pointers.
//
// Each row is rewritten in place as its frequent items' ranks, in order. A node is then a prefix of
// the first row that reached it, so the way to the root is one contiguous read. The header table
// lists each item's nodes side by side.

#pragma once

#include <ballast/core/scratch.cuh>
#include <ballast/fpgrowth/ranking.cuh>
#include <ballast/fpgrowth/subproblem.cuh>

#include <cstddef>
#include <cstdint>
#include <string>

namespace ballast::detail::fp {

struct fp_tree {
  unsigned* path_items;
  path* paths;
  header_line* header;
  std::int64_t* costs;  // of each item's subproblem: the lengths of its paths
  unsigned* ids;
};

/// A hash table from (parent, item) to a node, which is its slot.
struct node_table {
  unsigned long long* keys;
  unsigned* weights;
  unsigned slots;

  /// Moves `node` to its child for `item`, and counts a row there. Says whether the child is new.
  __device__ bool descend(unsigned& node, unsigned item) const {
    const unsigned long long key = static_cast<unsigned long long>(node) << 32 | (item + 1);
    unsigned long long found = 0;
    for (node = home_slot(mix_bits(key), slots);; node = next_slot(node, slots)) {
      const auto slot = device_atomic(keys[node]);
      found = slot.load(cuda::memory_order_relaxed);
      if ((found == 0 && slot.compare_exchange_strong(found, key, cuda::memory_order_relaxed)) ||
          found == key) {
        break;
      }
    }
    const unsigned peers = lanes_at(weights[node]);
    if (lane_index() == lowest_bit(peers)) {
      device_atomic(weights[node]).fetch_add(__popc(peers), cuda::memory_order_relaxed);
    }
    return found == 0;
  }
};

/// A warp writes the distinct ranks of a row's frequent items in order, and returns how many. It
/// sorts them through a bitmap, a window of 1,024 ranks at a time.
template <class Item, class Offset>
__device__ unsigned sort_row(const checked_csr<Item, Offset>& transactions, Item row,
                             const item_table& items, unsigned* bitmap, unsigned* path_items) {
  using warp = team<warp_threads>;
  constexpr unsigned window_ranks = warp_threads * 32;
  const auto positions = transactions.row(row);
  unsigned length = 0;
  for (unsigned window = 0; window != no_item;) {
    bitmap[warp::rank()] = 0;
    warp::sync();
    unsigned beyond = no_item;
    warp::for_each(positions.degree(), [&](unsigned i) {
      const unsigned rank = items.rank_of(transactions.raw_target(positions.begin + i));
      if (rank - window < window_ranks && rank != no_item) {
        atomicOr(&bitmap[(rank - window) / 32], 1U << (rank - window) % 32);
      } else if (rank > window) {
        beyond = min(beyond, rank);
      }
    });
    warp::sync();
    unsigned bits = bitmap[warp::rank()];
    warp::sum_storage<unsigned> unused;
    const auto [before, total] = warp::sum<unsigned>(__popc(bits), unused);
    for (unsigned* out = path_items + positions.begin + length + before; bits != 0;
         bits &= bits - 1) {
      *out++ = window + warp::rank() * 32 + lowest_bit(bits);
    }
    length += total;
    window = warp_min(beyond);
  }
  return length;
}

#pragma GCC visibility push(hidden)

template <class Item, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    sort_rows_kernel(checked_csr<Item, Offset> transactions, item_table items, unsigned* path_items,
                     unsigned* row_lengths) {
  __shared__ unsigned bitmaps[streaming_threads];
  if (items.summary->fault != 0) {
    return;
  }
  unsigned* const bitmap = bitmaps + warp_index() * warp_threads;
  unsigned longest = 0;
  grid_for_each(std::int64_t{transactions.rows()} * warp_threads, [&](std::int64_t thread) {
    const auto row = static_cast<Item>(thread / warp_threads);
    const unsigned length = sort_row(transactions, row, items, bitmap, path_items);
    if (lane_index() == 0) {
      row_lengths[row] = length;
    }
    longest = max(longest, length);
  });
  const auto longest_row = device_atomic(items.summary->longest_row);
  if (lane_index() == 0 && longest > longest_row.load(cuda::memory_order_relaxed)) {
    longest_row.fetch_max(longest, cuda::memory_order_relaxed);
  }
}

/// A thread walks a row down from the root. With no node table, rows share nothing and paths are
/// whole rows: closed and maximal itemsets depend on the items below a node too.
template <class Item, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    insert_rows_kernel(checked_csr<Item, Offset> transactions, const tree_summary* summary,
                       const unsigned* row_lengths, node_table nodes, fp_tree tree) {
  if (summary->fault != 0) {
    return;
  }
  const bool shares = nodes.slots > 0;
  grid_for_each(transactions.rows(), [&](Item row) {
    const auto begin = static_cast<unsigned>(transactions.row(row).begin);
    const unsigned length = row_lengths[row];
    unsigned node = nodes.slots;  // the root
    for (unsigned depth = 0; depth < length; ++depth) {
      const unsigned item = tree.path_items[begin + depth];
      if (!shares || nodes.descend(node, item)) {
        header_line& line = tree.header[item];
        // The node stands in for its weight until all rows are in.
        tree.paths[line.first_path + take_ticket(line.path_count)] =
            shares ? path{begin, depth, node} : path{begin, length, 1};
      }
    }
  });
}

/// A block settles the weights of an item's paths, and adds up its support and cost.
template <class Nodes>
__global__ void __launch_bounds__(streaming_threads)
    weigh_paths_kernel(const tree_summary* summary, Nodes nodes, fp_tree tree) {
  using block = team<streaming_threads>;
  __shared__ block::sum_storage<std::int64_t> storage;
  for (unsigned item = blockIdx.x; item < summary->items; item += gridDim.x) {
    header_line& line = tree.header[item];
    std::int64_t support = 0;
    std::int64_t cost = 0;
    block::for_each(line.path_count, [&](unsigned i) {
      path& node = tree.paths[line.first_path + i];
      node.weight = nodes.slots > 0 ? nodes.weights[node.weight] : 1;
      support += node.weight;
      cost += node.length + 1;
    });
    support = block::sum(support, storage).total;
    cost = block::sum(cost, storage).total;
    if (block::leads()) {
      line.support = static_cast<unsigned>(support);
      tree.costs[item] = cost;
    }
  }
}

#pragma GCC visibility pop

/// The tree's memory, and after it the tables that are dead once it is built.
class tree_builder {
public:
  tree_builder(scratch_cursor& cursor, std::size_t rows, std::size_t positions, unsigned min_count,
               bool whole_rows)
      : most_items_(positions / min_count) {
    const auto slots = static_cast<unsigned>(positions + positions / 2 + 1);  // never full
    tree_ = {cursor.take<unsigned>(positions), cursor.take<path>(positions),
             cursor.take<header_line>(most_items_), cursor.take<std::int64_t>(most_items_),
             cursor.take<unsigned>(most_items_)};
    tree_bytes_ = cursor.used();

    items_.summary = cursor.take<tree_summary>(1);
    items_.counts = cursor.take<item_count>(slots);
    nodes_.slots = whole_rows ? 0 : slots;
    nodes_.keys = cursor.take<unsigned long long>(nodes_.slots);
    nodes_.weights = cursor.take<unsigned>(nodes_.slots);
    zeroed_bytes_ = cursor.used() - tree_bytes_;

    items_.ranks = cursor.take<unsigned>(slots);
    items_.frequent_slots = cursor.take<unsigned>(most_items_);
    items_.slots = slots;
    items_.min_count = min_count;
    row_lengths_ = cursor.take<unsigned>(rows);
  }

  const fp_tree& tree() const { return tree_; }

  /// Where the dead tables start, in the cursor's memory.
  std::size_t tree_bytes() const { return tree_bytes_; }

  /// Waits for the stream, to fill in `summary`.
  template <class Item, class Offset>
  status build(const csr_view<Item, Offset>& given, tree_summary& summary, const env& where) const {
    const checked_csr<Item, Offset> transactions(given, {&items_.summary->fault, nullptr});
    const std::int64_t rows = given.rows();
    const auto positions = static_cast<std::int64_t>(given.targets().size());
    const auto items = static_cast<std::int64_t>(most_items_);
    constexpr int positions_per_thread = 8;  // enough for a block's cache to pay

    BALLAST_TRY(cuda_status(cudaMemsetAsync(items_.summary, 0, zeroed_bytes_, where.stream()),
                            "clearing scratch"));
    BALLAST_TRY(launch(count_items_kernel<Item, Offset>,
                       streaming_shape(max(rows, positions / positions_per_thread)), where,
                       transactions, items_));
    BALLAST_TRY(launch(rank_items_kernel<item_table>, streaming_shape(items), where, items_,
                       tree_.ids, tree_.header));
    BALLAST_TRY(launch(sort_rows_kernel<Item, Offset>, streaming_shape(rows * warp_threads), where,
                       transactions, items_, tree_.path_items, row_lengths_));
    BALLAST_TRY(launch(insert_rows_kernel<Item, Offset>, streaming_shape(rows), where, transactions,
                       items_.summary, row_lengths_, nodes_, tree_));
    BALLAST_TRY(launch(weigh_paths_kernel<node_table>, streaming_shape(items * streaming_threads),
                       where, items_.summary, nodes_, tree_));
    BALLAST_TRY(copy_and_wait(items_.summary, &summary, 1, where.stream()));
    if (summary.fault != 0) {
      return {status_code::invalid_data, "transactions: the offsets of row " +
                                             std::to_string(~summary.fault & fault_index_mask) +
                                             " fall, or lie outside the items"};
    }
    return {};
  }

private:
  std::size_t most_items_;
  std::size_t tree_bytes_;
  std::size_t zeroed_bytes_;
  fp_tree tree_{};
  item_table items_{};
  node_table nodes_{};
  unsigned* row_lengths_;
};

}  // namespace ballast::detail::fp
