// Builds the FP-tree as arrays, with no pointers.
//
// Each row is rewritten in place as its frequent items' ranks, in order. A node is then a prefix of
// the first row that reached it, so the way to the root is one contiguous read. The header table
// lists each item's nodes side by side.

#pragma once

#include <ballast/fpgrowth/ranking.cuh>
#include <ballast/fpgrowth/subproblem.cuh>

#include <cstdint>

namespace ballast::detail::fp {

struct fp_tree {
  unsigned* path_items;
  path* paths;
  header_line* header;
  std::int64_t* costs;  // of each item's subproblem: the lengths of its paths
  unsigned* ids;
  unsigned items;
  unsigned longest_row;
  unsigned transactions;
};

/// A hash table to a node, which is its slot: from (parent, item), or else from a whole row.
struct node_table {
  unsigned long long* keys;
  unsigned* weights;
  unsigned slots;
  bool whole_rows;

  /// Moves `node` to its child for `item`, and counts a row there. Says whether the child is new.
  __device__ bool descend(unsigned& node, unsigned item) const {
    const unsigned long long key = static_cast<unsigned long long>(node) << 32 | (item + 1);
    node = home_slot(mix_bits(key), slots);
    return visit(node, key, [&](unsigned long long found) { return found == key; });
  }

  /// Counts a row that is not empty at the `node` of those equal to it. Says whether it is the
  /// first.
  __device__ bool merge(unsigned& node, const unsigned* items, unsigned begin,
                        unsigned length) const {
    std::uint64_t hash = 0;
    for (unsigned i = 0; i < length; ++i) {
      hash = mix_bits(~hash + items[begin + i]);
    }
    node = home_slot(hash, slots);
    const unsigned long long key = static_cast<unsigned long long>(begin) << 32 | length;
    return visit(node, key, [&](unsigned long long found) {
      bool same = static_cast<unsigned>(found) == length;
      for (unsigned i = 0; same && i < length; ++i) {
        same = items[(found >> 32) + i] == items[begin + i];
      }
      return same;
    });
  }

  /// Probes from `node` for a key that `matches`, or else stores `key`, and counts a row there.
  template <class Matches>
  __device__ bool visit(unsigned& node, unsigned long long key, Matches matches) const {
    unsigned long long found = 0;
    for (;; node = next_slot(node, slots)) {
      const auto slot = device_atomic(keys[node]);
      found = slot.load(cuda::memory_order_relaxed);
      if ((found == 0 && slot.compare_exchange_strong(found, key, cuda::memory_order_relaxed)) ||
          matches(found)) {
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
  const unsigned lane = warp::rank();
  unsigned length = 0;
  for (unsigned window = 0; window != no_item;) {
    bitmap[lane] = 0;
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
    for (unsigned words = __ballot_sync(whole_warp, bitmap[lane] != 0 ? 1 : 0); words != 0;
         words &= words - 1) {
      const unsigned bits = bitmap[lowest_bit(words)];
      if ((bits >> lane & 1) != 0) {
        path_items[positions.begin + length + __popc(bits & ((1U << lane) - 1))] =
            window + 32 * lowest_bit(words) + lane;
      }
      length += __popc(bits);
    }
    warp::sync();
    window = warp_min(beyond);
  }
  return length;
}

#pragma GCC visibility push(hidden)
template <class Item, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    sort_rows_kernel(checked_csr<Item, Offset> transactions, item_table items, unsigned* path_items,
                     unsigned* row_lengths) {
  __shared__ unsigned bitmaps[streaming_threads / warp_threads][warp_threads];

  unsigned* const bitmap = bitmaps[warp_index()];

  grid_for_each(std::int64_t{transactions.rows()} * warp_threads, [&](std::int64_t thread) {
    const auto row = static_cast<Item>(thread / warp_threads);
    const unsigned length = sort_row(transactions, row, items, bitmap, path_items);
    if (lane_index() == 0) {
      row_lengths[row] = length;
    }
  });
}

/// A thread walks a row down from the root. Closed and maximal itemsets depend on the items below
/// a node too, so their paths are whole rows, and only equal rows share them.
template <class Item, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    insert_rows_kernel(checked_csr<Item, Offset> transactions, const unsigned* row_lengths,
                       node_table nodes, fp_tree tree) {
  grid_for_each(transactions.rows(), [&](Item row) {
    const auto begin = static_cast<unsigned>(transactions.row(row).begin);
    const unsigned length = row_lengths[row];
    unsigned node = nodes.slots;  // the root
    if (nodes.whole_rows && length > 0 && !nodes.merge(node, tree.path_items, begin, length)) {
      return;
    }
    for (unsigned depth = 0; depth < length; ++depth) {
      const unsigned item = tree.path_items[begin + depth];
      if (nodes.whole_rows || nodes.descend(node, item)) {
        header_line& line = tree.header[item];
        // The node stands in for its weight until all rows are in.
        tree.paths[line.first_path + take_ticket(line.path_count)] = {
            begin, nodes.whole_rows ? length : depth, node};
      }
    }
  });
}

/// A block settles the weights of an item's paths, and adds up its support and cost.
template <class Nodes>
__global__ void __launch_bounds__(streaming_threads) weigh_paths_kernel(Nodes nodes, fp_tree tree) {
  using block = team<streaming_threads>;
  __shared__ block::sum_storage<std::int64_t> storage;
  for (unsigned item = blockIdx.x; item < tree.items; item += gridDim.x) {
    header_line& line = tree.header[item];
    std::int64_t support = 0;
    std::int64_t cost = 0;
    block::for_each(line.path_count, [&](unsigned i) {
      path& node = tree.paths[line.first_path + i];
      node.weight = nodes.weights[node.weight];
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

}  // namespace ballast::detail::fp
