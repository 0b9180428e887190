// Association rules from a complete set of frequent itemsets.
//
// A hash table finds any subset's support. A warp takes an itemset and first tries each item alone
// as the consequent. Confidence only falls as a consequent grows, so it then tries only the sets of
// the items that passed.

#pragma once

#include <ballast/allocator/collectives.cuh>
#include <ballast/core/scratch.cuh>
#include <ballast/fpgrowth/itemsets.cuh>
#include <ballast/fpgrowth/options.hpp>
#include <ballast/fpgrowth/team.cuh>

#include <cuda/std/limits>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

namespace ballast {

/// "Transactions that hold the antecedent tend to hold the consequent."
struct association_rule {
  unsigned antecedent;  // an index into the frequent itemsets
  unsigned consequent;  // likewise
  unsigned support;     // the transactions that hold both
  double confidence;    // P(consequent | antecedent)
  double lift;          // confidence / P(consequent)
  double leverage;      // P(both) - P(antecedent) P(consequent)
  double conviction;    // (1 - P(consequent)) / (1 - confidence); infinite at confidence 1
};

namespace detail::fp {

/// An itemset's number plus one, or 0 for an empty slot.
using itemset_slot = unsigned;

/// A part of an itemset is a mask of its positions. All subsets fit a device, so there are
/// under 32.
struct rule_finder {
  rule_finder(const itemsets_view<unsigned>& frequent, std::int64_t rows, fraction least)
      : sets(frequent), transactions(rows), min_confidence(least) {}

  itemsets_view<unsigned> sets;
  std::int64_t transactions;
  fraction min_confidence;
  std::uint64_t most_bytes = std::uint64_t{1} << 38;  // no device holds more, so counting stops
  itemset_slot* table = nullptr;
  unsigned slots = 0;
  arena_ref rules;

  __device__ unsigned all_of(unsigned set) const {
    return ~0U >> (32 - (sets.offsets[set + 1] - sets.offsets[set]));
  }

  __device__ unsigned home_of(unsigned set, unsigned part) const {
    std::uint64_t hash = 0;
    for (; part != 0; part &= part - 1) {
      hash = mix_bits(~hash + sets.items[sets.offsets[set] + lowest_bit(part)]);
    }
    return home_slot(hash, slots);
  }

  __device__ bool equals(unsigned set, unsigned part, unsigned other) const {
    std::int64_t next = sets.offsets[other];
    bool same = sets.offsets[other + 1] - next == __popc(part);
    for (; same && part != 0; part &= part - 1) {
      same = sets.items[sets.offsets[set] + lowest_bit(part)] == sets.items[next++];
    }
    return same;
  }

  /// The number of the itemset that is `part` of `set`.
  __device__ unsigned find(unsigned set, unsigned part) const {
    unsigned slot = home_of(set, part);
    while (!equals(set, part, table[slot] - 1)) {
      slot = next_slot(slot, slots);
    }
    return table[slot] - 1;
  }

  __device__ bool is_confident(unsigned set, unsigned antecedent) const {
    return __uint128_t{min_confidence.denominator} * sets.supports[set] >=
           __uint128_t{min_confidence.numerator} * sets.supports[antecedent];
  }

  __device__ association_rule rule(unsigned set, unsigned antecedent, unsigned consequent) const {
    // Products of two counts are exact in 64 bits, so a difference loses nothing.
    const std::int64_t both = sets.supports[set];
    const std::int64_t left = sets.supports[antecedent];
    const std::int64_t right = sets.supports[consequent];
    const auto ratio = [](std::int64_t top, std::int64_t bottom) {
      return bottom == 0 ? cuda::std::numeric_limits<double>::infinity()
                         : static_cast<double>(top) / static_cast<double>(bottom);
    };
    return {antecedent,
            consequent,
            sets.supports[set],
            ratio(both, left),
            ratio(both * transactions, left * right),
            ratio(both * transactions - left * right, transactions * transactions),
            ratio((transactions - right) * left, (left - both) * transactions)};
  }

  __device__ void try_rule(unsigned set, unsigned consequent) const {
    static_assert(sizeof(association_rule) % arena_alignment == 0, "Rules must lie side by side");
    const unsigned antecedent = find(set, all_of(set) ^ consequent);
    if (is_confident(set, antecedent)) {
      if (void* const place = warp_allocator<>(rules).allocate(sizeof(association_rule))) {
        *static_cast<association_rule*>(place) = rule(set, antecedent, find(set, consequent));
      }
    }
  }

  /// Called by a warp. With an empty arena, this only adds the rules' size to its cursor.
  __device__ void write_rules(unsigned set) const {
    const unsigned all = all_of(set);
    const unsigned alone = all & 1U << lane_index();
    const bool passes = alone != 0 && alone != all && is_confident(set, find(set, all ^ alone));
    const unsigned candidates = __ballot_sync(whole_warp, passes ? 1 : 0);
    // Each subset of the candidates, except the empty one and the whole itemset.
    const unsigned end = (1U << __popc(candidates)) - (candidates == all ? 1 : 0);
    for (unsigned choice = 1 + lane_index(); choice < end && rules.mark() <= most_bytes;
         choice += warp_threads) {
      unsigned consequent = 0;
      for (unsigned bits = choice, left = candidates; bits != 0; bits /= 2, left &= left - 1) {
        consequent |= bits % 2 == 1 ? left & -left : 0;
      }
      try_rule(set, consequent);
    }
  }
};

#pragma GCC visibility push(hidden)
template <class Finder>
__global__ void __launch_bounds__(streaming_threads) index_itemsets_kernel(Finder finder) {
  grid_for_each(finder.sets.size(), [&](unsigned set) {
    for (unsigned slot = finder.home_of(set, finder.all_of(set));;
         slot = next_slot(slot, finder.slots)) {
      itemset_slot empty = 0;
      if (device_atomic(finder.table[slot])
              .compare_exchange_strong(empty, set + 1, cuda::memory_order_relaxed)) {
        return;
      }
    }
  });
}

template <class Finder>
__global__ void __launch_bounds__(streaming_threads) rules_kernel(Finder finder) {
  grid_for_each(finder.sets.size() * warp_threads,
                [&](std::int64_t thread) { finder.write_rules(thread / warp_threads); });
}

/// The table grows with the result, which no budget bounds, so it is not scratch.
template <class Finder>
status find_rules(Finder finder, device_buffer<itemset_slot>& table,
                  device_buffer<association_rule>& rules, const env& where) {
  const auto sets = static_cast<std::int64_t>(finder.sets.size());
  if (sets > std::numeric_limits<int>::max()) {
    return {status_code::out_of_range,
            "rules can draw on 2^31 - 1 itemsets, but there are " + std::to_string(sets)};
  }
  finder.slots = static_cast<unsigned>(2 * sets);
  BALLAST_TRY(table.resize(finder.slots));
  finder.table = table.data();
  const auto layout = [](scratch_cursor& cursor) {
    return cursor.take<arena_usage>(1);
  };
  return with_scratch(where, layout, [&](arena_usage* usage) -> status {
    arena_usage used{};
    const auto write_into = [&](span<association_rule> room) {
      finder.rules = {{reinterpret_cast<std::byte*>(room.data()), room.size_bytes()}, usage};
      BALLAST_TRY(zero_scratch(usage, where));
      BALLAST_TRY(
          launch(rules_kernel<Finder>, streaming_shape(sets * warp_threads), where, finder));
      return copy_and_wait(usage, &used, 1, where.stream());
    };
    BALLAST_TRY(cuda_status(
        cudaMemsetAsync(finder.table, 0, sizeof(itemset_slot) * finder.slots, where.stream()),
        "clearing the table of itemsets"));
    BALLAST_TRY(launch(index_itemsets_kernel<Finder>, streaming_shape(sets), where, finder));
    BALLAST_TRY(write_into({}));
    const std::uint64_t count = used.cursor / sizeof(association_rule);
    const bool is_cut_short = used.cursor > finder.most_bytes;
    if (is_cut_short || !rules.resize(count).ok()) {
      return {status_code::out_of_memory,
              std::string("the result has ") + (is_cut_short ? "at least " : "") +
                  std::to_string(count) + " rules in " + std::to_string(used.cursor) +
                  " bytes, which the device cannot hold"};
    }
    return write_into(rules.view());
  });
}
#pragma GCC visibility pop

}  // namespace detail::fp

/// An owned result: rules, and the itemsets that they refer to. A failed call leaves no rules.
template <class Item>
struct rule_set {
  span<const association_rule> rules() const { return buffer.view(); }

  itemsets<Item> frequent;
  detail::device_buffer<association_rule> buffer;
  detail::device_buffer<detail::fp::itemset_slot> table;
};

}  // namespace ballast
