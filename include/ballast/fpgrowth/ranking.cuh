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

/// An id above its count, or 0 for an empty slot.
using item_count = unsigned long long;

__device__ inline unsigned id_in(item_count entry) { return static_cast<unsigned>(entry >> 32); }
__device__ inline unsigned count_in(item_count entry) { return static_cast<unsigned>(entry); }

/// Adds `entry` to `slot`, unless another id has that. Returns the count before, or `no_item`.
template <cuda::thread_scope Scope>
__device__ unsigned add_to_slot(item_count& slot, item_count entry) {
  const cuda::atomic_ref<item_count, Scope> whole(slot);
  item_count found = whole.load(cuda::memory_order_relaxed);
  if (found == 0 && whole.compare_exchange_strong(found, entry, cuda::memory_order_relaxed)) {
    return 0;
  }
  if (id_in(found) != id_in(entry)) {
    return no_item;
  }
  // The low half alone, as shared memory has no 64-bit add.
  return atomicAdd(reinterpret_cast<unsigned*>(&slot), count_in(entry));
}

/// What the host learns of the transactions.
struct tree_summary {
  fault_word fault;
  unsigned items;        // the frequent ones
  unsigned longest_row;  // in those items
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
  unsigned* frequent_slots;
  tree_summary* summary;
  unsigned slots;
  unsigned min_count;

  __device__ void add(item_count entry) const {
    for (unsigned slot = home_slot(id_in(entry), slots);; slot = next_slot(slot, slots)) {
      const unsigned before = add_to_slot<cuda::thread_scope_device>(counts[slot], entry);
      if (before != no_item) {
        if (before < min_count && before + count_in(entry) >= min_count) {
          frequent_slots[take_ticket(summary->items)] = slot;
        }
        return;
      }
    }
  }

  /// `no_item` if `id`, which was counted, is not frequent.
  __device__ unsigned rank_of(unsigned id) const {
    unsigned slot = home_slot(id, slots);
    while (id_in(counts[slot]) != id) {
      slot = next_slot(slot, slots);
    }
    return count_in(counts[slot]) >= min_count ? ranks[slot] : no_item;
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

  transactions.check_offsets();
  grid_for_each(transactions.edges(), [&](unsigned position) {
    if (transactions.holds(position)) {
      const auto id = static_cast<unsigned>(transactions.raw_target(position));
      const item_count once = item_count{id} << 32 | 1;
      if (add_to_slot<cuda::thread_scope_block>(cache[home_slot(id, cache_slots)], once) ==
          no_item) {
        table.add(once);
      }
    }
  });
  block::sync();
  block::for_each(cache_slots, [&](unsigned slot) {
    if (cache[slot] != 0) {
      table.add(cache[slot]);
    }
  });
}

/// A thread finds an item's rank by counting the items before it, and adds up their counts for its
/// place in the header table. Unlike a sort and a scan, that needs no size on the host.
template <class Table>
__global__ void __launch_bounds__(streaming_threads)
    rank_items_kernel(Table table, unsigned* ids, header_line* header) {
  __shared__ unsigned long long tile[streaming_threads];
  const unsigned items = table.summary->items;
  const auto key_of = [&](unsigned i) -> unsigned long long {  // by count, and then by id
    const item_count entry = i < items ? table.counts[table.frequent_slots[i]] : 0;
    return entry << 32 | id_in(entry);
  };
  grid_for_each(round_up(items, streaming_threads), [&](unsigned i) {
    const unsigned long long key = key_of(i);
    unsigned rank = 0;
    unsigned first_path = 0;
    for (unsigned first = 0; first < items; first += streaming_threads) {
      __syncthreads();
      tile[threadIdx.x] = key_of(first + threadIdx.x);
      __syncthreads();
      for (unsigned j = 0; j < min(items - first, streaming_threads); ++j) {
        rank += tile[j] > key ? 1 : 0;
        first_path += tile[j] > key ? tile[j] >> 32 : 0;
      }
    }
    if (i < items) {
      table.ranks[table.frequent_slots[i]] = rank;
      ids[rank] = static_cast<unsigned>(key);
      header[rank] = {first_path, 0, 0};
    }
  });
}

#pragma GCC visibility pop

}  // namespace ballast::detail::fp
