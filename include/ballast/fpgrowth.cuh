// Frequent itemsets and association rules by iterative FP-growth, after Wu, Yeh and Kuo (2019).
//
// The FP-tree is arrays, a subproblem is a header table, and the recursion is a loop of launches in
// which each task takes its memory with one collective allocation. As a subproblem's items become
// few, its rows turn from paths into bit masks, and at last into a counter for every itemset.
//
// A transaction is a row of a `csr_view`, whose targets are any 32-bit item ids, in any order and
// with any repeats. Its column count is not used. The order of the results may vary between runs.

#pragma once

#include <ballast/core/csr_view.cuh>
#include <ballast/fpgrowth/miner.cuh>
#include <ballast/fpgrowth/rules.cuh>
#include <ballast/fpgrowth/tuning.cuh>

#include <cstddef>
#include <cstdint>

namespace ballast {

/// The least workspace or `memory_budget` that a call accepts: 35 to 100 bytes an item. It builds
/// the tree, but a deep search of long, dense rows needs more, and then gives `out_of_memory`.
template <class Item, class Offset>
std::size_t fpgrowth_least_bytes(const csr_view<Item, Offset>& transactions,
                                 const fpgrowth_options& options) {
  return detail::fp::least_budget(detail::fp::tree_layout(transactions, options));
}

/// The scratch memory that a call may use: its `memory_budget`, or else enough for full speed.
template <class Item, class Offset>
std::size_t fpgrowth_workspace_bytes(const csr_view<Item, Offset>& transactions,
                                     const fpgrowth_options& options) {
  return options.memory_budget.value_or(
      detail::fp::default_budget(ballast::fpgrowth_least_bytes(transactions, options)));
}

#pragma GCC visibility push(hidden)
/// Waits for the stream, as each launch depends on the last; it cannot be captured in a CUDA graph.
///
/// Finds the non-empty itemsets that `options` asks for, with their supports.
template <class Policy = fpgrowth_policy<>, class Item, class Offset>
status fpgrowth(const csr_view<Item, Offset>& transactions, const fpgrowth_options& options,
                itemsets<Item>& result, const env& where = {}) {
  BALLAST_RANGE(fpgrowth);
  store_of(result).set_size(0, 0);
  detail::fp::miner<Policy> miner(options, where);
  BALLAST_TRY(miner.open(transactions));
  return miner.list(store_of(result));
}

/// Waits, like `fpgrowth`. Only counts the itemsets, which can be far faster than listing them.
template <class Policy = fpgrowth_policy<>, class Item, class Offset>
status fpgrowth_count(const csr_view<Item, Offset>& transactions, const fpgrowth_options& options,
                      std::uint64_t& count, const env& where = {}) {
  BALLAST_RANGE(fpgrowth_count);
  count = 0;
  detail::fp::miner<Policy> miner(options, where);
  BALLAST_TRY(miner.open(transactions));
  return miner.count(count);
}

/// Waits, like `fpgrowth`. Calls `consume(itemsets_view<Item>)` on the host for each chunk.
///
/// A chunk is complete when it is passed. Work that reads it after `consume` returns must be on the
/// env's stream. An exception from `consume` ends the call, and reaches its caller.
template <class Policy = fpgrowth_policy<>, class Item, class Offset, class Consume>
status fpgrowth_chunks(const csr_view<Item, Offset>& transactions, const fpgrowth_options& options,
                       Consume consume, const env& where = {}) {
  BALLAST_RANGE(fpgrowth_chunks);
  detail::fp::miner<Policy> miner(options, where);
  BALLAST_TRY(miner.open(transactions));
  return miner.stream(
      [&](const detail::fp::itemset_arrays& chunk, const detail::fp::position& end) {
        consume(chunk.first<Item>(end.itemset, end.item));
      });
}

/// Waits, like `fpgrowth`. Finds the rules of at least `min_confidence` among all frequent
/// itemsets.
///
/// Both sides are any non-empty itemsets, with `options.max_length` items between them at most. A
/// rule needs its sides' supports, so `options.kind` and `top_k` do not apply, and a `shard` is
/// refused.
template <class Policy = fpgrowth_policy<>, class Item, class Offset>
status association_rules(const csr_view<Item, Offset>& transactions, fpgrowth_options options,
                         fraction min_confidence, rule_set<Item>& result, const env& where = {}) {
  BALLAST_RANGE(association_rules);
  result.buffer.truncate(0);
  store_of(result.frequent).set_size(0, 0);
  if (!min_confidence.is_valid()) {
    return detail::invalid_argument("min_confidence must be from 0 to 1");
  }
  if (options.shard.count > 1) {
    return detail::invalid_argument("rules need the whole job, but shard names a part of it");
  }
  options.kind = itemset_kind::frequent;
  options.top_k.reset();
  BALLAST_TRY(ballast::fpgrowth<Policy>(transactions, options, result.frequent, where));
  const detail::fp::rule_finder finder(store_of(result.frequent).template view<unsigned>(),
                                       transactions.rows(), min_confidence);
  status outcome = detail::fp::find_rules(finder, result.table, result.buffer, where);
  if (!outcome.ok()) {
    result.buffer.truncate(0);
    store_of(result.frequent).set_size(0, 0);
  }
  return outcome;
}
#pragma GCC visibility pop

}  // namespace ballast
