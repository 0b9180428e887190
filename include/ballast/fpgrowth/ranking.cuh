// Counts the items, whose ids may be sparse, and numbers the frequent ones, most frequent first.
//
// An item that is twice in a row is counted twice here. That can only let a rare item through or
// change the order; the exact supports come from the tree.

#pragma once

#include <ballast/core/checked_csr.cuh>
#include <ballast/core/launch.cuh>
#include <ballast/fpgrowth/team.cuh>

#include <cstdint>

namespace ballast::detail::fp {

inline constexpr unsigned no_item = ~0U;

/// A count above an id, so that they sort by count. An empty slot is 0.
using item_count = unsigned long long;

__device__ inline unsigned id_in(item_count entry) { return static_cast<unsigned>(entry); }
__device__ inline unsigned count_in(item_count entry) { return static_cast<unsigned>(entry >> 32); }

/// Adds `entry` to `slot`, unless another id has that.
template <cuda::thread_scope Scope>
__device__ bool add_to_slot(item_count& slot, item_count entry) {
  const cuda::atomic_ref<item_count, Scope> whole(slot);
  item_count found = whole.load(cuda::memory_order_relaxed);
  if (found == 0 && whole.compare_exchange_strong(found, entry, cuda::memory_order_relaxed)) {
    return true;
  }
  if (id_in(found) == id_in(entry)) {
    // The high half alone, as shared memory has no 64-bit add.
    atomicAdd(reinterpret_cast<unsigned*>(&slot) + 1, count_in(entry));
  }
  return id_in(found) == id_in(entry);
}

/// What the host learns of the transactions.
struct input_summary {
  fault_word fault;
  unsigned longest_row;
  unsigned items;        // the frequent ones
  unsigned occurrences;  // of those, as far as they have been given a place in the header table
};

/// An item's line of the tree's header table.
struct header_line {
  unsigned first_path;
  unsigned path_count;
  unsigned support;
};

/// A hash table from ids to counts, and then to ranks.
struct item_table {
  item_count* counts;
  unsigned* ranks;
  input_summary* summary;
  unsigned slots;
  unsigned min_count;

  __device__ void add(item_count entry) const {
    unsigned slot = home_slot(id_in(entry), slots);
    while (!add_to_slot<cuda::thread_scope_device>(counts[slot], entry)) {
      slot = next_slot(slot, slots);
    }
  }

  /// Of an id that was counted.
  __device__ unsigned slot_of(unsigned id) const {
    unsigned slot = home_slot(id, slots);
    while (id_in(counts[slot]) != id) {
      slot = next_slot(slot, slots);
    }
    return slot;
  }

  __device__ bool is_frequent(unsigned slot) const { return count_in(counts[slot]) >= min_count; }

  /// `no_item` if `id` is not frequent.
  __device__ unsigned rank_of(unsigned id) const {
    const unsigned slot = slot_of(id);
    return is_frequent(slot) ? ranks[slot] : no_item;
  }
};

#pragma GCC visibility push(hidden)
/// Each block counts the first ids that it meets on chip, which catches the hot ones.
template <class Item, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    count_items_kernel(checked_csr<Item, Offset> transactions, item_table table) {
  constexpr unsigned cache_slots = 2048;
  using block = team<streaming_threads>;
  __shared__ item_count cache[cache_slots];
  block::for_each(cache_slots, [&](unsigned slot) { cache[slot] = 0; });
  block::sync();

  unsigned longest = 0;
  grid_for_each(transactions.rows(),
                [&](Item row) { longest = max(longest, transactions.row(row).degree()); });
  longest = ~warp_min(~longest);
  if (lane_index() == 0 && longest > 0) {
    device_atomic(table.summary->longest_row).fetch_max(longest, cuda::memory_order_relaxed);
  }

  grid_for_each(transactions.edges(), [&](unsigned position) {
    const auto id = static_cast<unsigned>(transactions.raw_target(position));
    const item_count once = item_count{1} << 32 | id;
    if (transactions.holds(position) &&
        !add_to_slot<cuda::thread_scope_block>(cache[home_slot(id, cache_slots)], once)) {
      table.add(once);
    }
  });
  block::sync();
  block::for_each(cache_slots, [&](unsigned slot) {
    if (cache[slot] != 0) {
      table.add(cache[slot]);
    }
  });
}

template <class Table>
__global__ void __launch_bounds__(streaming_threads)
    select_items_kernel(Table table, item_count* frequent) {
  grid_for_each(table.slots, [&](unsigned slot) {
    if (table.is_frequent(slot)) {
      frequent[take_ticket(table.summary->items)] = table.counts[slot];
    }
  });
}

/// An item has at most a node for each of its occurrences, so its header line gets that much room.
template <class Table>
__global__ void __launch_bounds__(streaming_threads)
    rank_items_kernel(Table table, span<const item_count> sorted, unsigned* ids,
                      header_line* header) {
  grid_for_each(sorted.size(), [&](unsigned rank) {
    const item_count entry = sorted[rank];
    table.ranks[table.slot_of(id_in(entry))] = rank;
    ids[rank] = id_in(entry);
    header[rank] = {device_atomic(table.summary->occurrences)
                        .fetch_add(count_in(entry), cuda::memory_order_relaxed),
                    0, 0};
  });
}
#pragma GCC visibility pop

}  // namespace ballast::detail::fp
