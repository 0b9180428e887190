// One call of the miner: builds the tree, and makes the passes over it that the result needs.

#pragma once

#include <ballast/fpgrowth/expand.cuh>
#include <ballast/fpgrowth/search.cuh>
#include <ballast/fpgrowth/tree_builder.cuh>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <string>

namespace ballast::detail::fp {

inline constexpr std::uint64_t no_limit = std::numeric_limits<std::uint64_t>::max();

/// Positions and supports are 32-bit, with a bit to spare.
inline constexpr std::int64_t max_input_size = std::numeric_limits<int>::max();

template <class Item, class Offset>
auto tree_layout(const csr_view<Item, Offset>& transactions, const fpgrowth_options& options) {
  static_assert(sizeof(Item) == 4, "Item must be a 32-bit integer");
  return [rows = transactions.rows(), positions = transactions.targets().size(),
          min_count = threshold_count(options, transactions.rows()),
          whole_rows = options.kind != itemset_kind::frequent](scratch_cursor& cursor) {
    return tree_builder(cursor, rows, positions, min_count, whole_rows);
  };
}

/// The tree and its tables, and enough for the search to start on a tiny one.
template <class Layout>
std::size_t least_budget(Layout layout) {
  return scratch_bytes(layout) + (std::size_t{256} << 10);
}

/// With 2 GiB more, a round has room for many tasks for each warp of a large GPU.
inline std::size_t default_budget(std::size_t least) { return 2 * least + (std::size_t{2} << 30); }

#pragma GCC visibility push(hidden)
template <class Policy>
class miner {
public:
  miner(const fpgrowth_options& options, const env& where) : options_(options), where_(where) {}

  /// Builds the tree. One of the calls below follows.
  template <class Item, class Offset>
  status open(const csr_view<Item, Offset>& transactions) {
    BALLAST_TRY(check_options(options_));
    if (transactions.rows() >= max_input_size || transactions.targets().size() >= max_input_size) {
      return invalid_argument(
          "transactions must have under 2^31 - 1 rows, and as few items in all");
    }
    const std::size_t least = least_budget(tree_layout(transactions, options_));
    const std::size_t budget =
        where_.workspace()
            ? min(where_.workspace()->size(), options_.memory_budget.value_or(no_limit))
            : options_.memory_budget.value_or(default_budget(least));
    if (budget < least) {
      return {status_code::out_of_memory,
              "the workspace or memory_budget has " + std::to_string(budget) +
                  " bytes, but this call needs " + std::to_string(least)};
    }
    BALLAST_TRY(memory_.open(least, budget));
    scratch_cursor cursor = memory_.cursor();
    tree_builder builder = tree_layout(transactions, options_)(cursor);
    BALLAST_TRY(builder.build(transactions, options_.shard.count > 1, where_));
    memory_.keep(builder.tree_bytes());

    const auto rows = static_cast<unsigned>(transactions.rows());
    const unsigned min_count = threshold_count(options_, rows);
    const auto max_length =
        static_cast<unsigned>(min(options_.max_length.value_or(max_input_size), max_input_size));
    longest_ = min(builder.tree().longest_row, max_length);
    asked_ = {options_.kind, min_count, max_length, min_count, rows + 1, false, false};
    return search_.open(builder.tree(), options_.shard);
  }

  status count(std::uint64_t& itemsets) {
    BALLAST_TRY(run_pass(asked_, wanted()));
    itemsets = min<std::uint64_t>(saturated_count(), wanted());
    return {};
  }

  /// Counts first, so that the result is allocated once, or refused at once.
  status list(itemset_store& result) {
    BALLAST_TRY(find_last_place());
    query sizing = above_last_place();
    sizing.counts_items = true;
    BALLAST_TRY(run_pass(sizing, no_limit));
    const std::uint64_t ties = last_place_ == 0 ? 0 : wanted() - search_.found().itemsets;
    BALLAST_TRY(reserve(result, search_.found() + extent{ties, ties * longest_, 0}));

    output_ = result.arrays();
    BALLAST_TRY(list_all());
    result.set_size(written_.itemset, written_.item);
    return {};
  }

  /// Calls `consume(arrays, their end)` for each chunk.
  status stream(const std::function<void(const itemset_arrays&, const position&)>& consume) {
    BALLAST_TRY(find_last_place());
    const std::size_t itemset_bytes = sizeof(std::int64_t) + sizeof(unsigned) * (1 + longest_);
    chunk_size_ = std::clamp<std::size_t>(memory_.free_bytes() / 4 / itemset_bytes, 1, 1 << 22);
    BALLAST_TRY(memory_.push([&](scratch_cursor& cursor) {
      output_ = {cursor.take<std::int64_t>(chunk_size_ + 1),
                 cursor.take<unsigned>(chunk_size_ * longest_), cursor.take<unsigned>(chunk_size_)};
    }));
    consume_ = consume;
    BALLAST_TRY(list_all());
    return written_.itemset > 0 ? hand_over() : status{};
  }

private:
  std::uint64_t wanted() const { return options_.top_k ? *options_.top_k : no_limit; }

  std::uint64_t saturated_count() const { return search_.found().saturated(); }

  /// The query for the itemsets of at least this support.
  query from_support(unsigned least) const {
    query narrowed = asked_;
    narrowed.least_support = least;
    // Which itemsets are maximal depends on the caller's threshold.
    narrowed.min_count = asked_.kind == itemset_kind::maximal ? asked_.min_count : least;
    return narrowed;
  }

  query above_last_place() const { return from_support(max(last_place_ + 1, asked_.min_count)); }

  /// Bisects for the support of the k-th itemset, if there is one. A pass stops once it has k.
  status find_last_place() {
    unsigned enough = asked_.min_count - 1;
    for (unsigned too_high = asked_.most_support; options_.top_k && too_high - enough > 1;) {
      const unsigned middle = enough + (too_high - enough) / 2;
      BALLAST_TRY(run_pass(from_support(middle), wanted()));
      (saturated_count() >= wanted() ? enough : too_high) = middle;
    }
    last_place_ = enough >= asked_.min_count ? enough : 0;
    return {};
  }

  static status reserve(itemset_store& result, const extent& size) {
    constexpr std::uint64_t beyond_any_device = std::uint64_t{1} << 36;  // and `items` may wrap
    const bool is_plausible = size.itemsets < beyond_any_device;
    if (is_plausible && result.reserve(size.itemsets, size.items).ok()) {
      return {};
    }
    const std::uint64_t bytes = 12 * size.itemsets + 4 * size.items;
    return {
        status_code::out_of_memory,
        "the result has " + std::to_string(size.itemsets) + " itemsets" +
            (is_plausible ? " in " + std::to_string(bytes) + " bytes" : "") +
            ", which the device cannot hold; count them, take them in chunks, or ask for fewer"};
  }

  status list_all() {
    const auto batch = std::clamp<std::size_t>(memory_.free_bytes() / 256, 1, 1 << 22);
    BALLAST_TRY(memory_.push([&](scratch_cursor& cursor) { expander_ = expander(cursor, batch); }));
    BALLAST_TRY(zero_scratch(output_.offsets, where_));
    unlisted_ = wanted();
    query listing = above_last_place();
    listing.lists = true;
    BALLAST_TRY(run_pass(listing, no_limit));
    if (last_place_ != 0) {
      query ties = from_support(last_place_);
      ties.most_support = last_place_;
      ties.lists = true;
      BALLAST_TRY(run_pass(ties, unlisted_));
    }
    return cuda_status(cudaStreamSynchronize(where_.stream()), "waiting for the stream");
  }

  /// Searches to the end, or until it has found `enough` itemsets.
  status run_pass(const query& asked, std::uint64_t enough) {
    BALLAST_TRY(search_.start(asked));
    done_ = 0;
    while (!search_.is_finished() && (enough == no_limit || saturated_count() < enough)) {
      family_list listed{};
      BALLAST_TRY(search_.step(listed));
      if (search_.found().overflowed != 0 && enough == no_limit) {
        return {status_code::out_of_range,
                "there are 2^64 itemsets or more; raise the threshold, limit the length, or ask "
                "for the closed ones"};
      }
      BALLAST_TRY(expand(listed));
      BALLAST_TRY(report_progress(asked.lists));
    }
    search_.finish();
    return {};
  }

  status expand(family_list listed) {
    while (unlisted_ > 0 && listed.count > 0) {
      BALLAST_TRY(expander_.load(listed, asked_.max_length, where_));
      while (unlisted_ > 0 && expander_.itemsets_left() > 0) {
        const std::uint64_t count =
            std::min({expander_.itemsets_left(), unlisted_, chunk_size_ - written_.itemset});
        BALLAST_TRY(expander_.write(count, output_, written_, where_));
        unlisted_ -= count;
        if (written_.itemset == chunk_size_) {
          BALLAST_TRY(hand_over());
          BALLAST_TRY(report_progress(true));
        }
      }
    }
    return {};
  }

  status hand_over() {
    BALLAST_TRY(cuda_status(cudaStreamSynchronize(where_.stream()), "waiting for the stream"));
    consume_(output_, written_);
    written_ = {};
    return {};
  }

  status report_progress(bool listing) {
    const std::uint64_t itemsets = listing ? wanted() - unlisted_ : saturated_count();
    // A listing is only as far as the chunks of what the search has found.
    const double written = listing && saturated_count() > itemsets
                               ? static_cast<double>(itemsets) / saturated_count()
                               : 1;
    done_ = max(done_, search_.done() * written);
    if (options_.on_progress && !options_.on_progress({listing, done_, itemsets})) {
      return {status_code::cancelled, "on_progress cancelled the call"};
    }
    return {};
  }

  const fpgrowth_options& options_;
  env where_;
  memory_stack memory_{where_};
  search<Policy> search_{memory_, where_};
  query asked_{};
  unsigned longest_ = 0;     // no itemset has more items
  unsigned last_place_ = 0;  // the support of the k-th itemset, or 0

  expander expander_;
  itemset_arrays output_{};
  position written_{};
  std::uint64_t unlisted_ = 0;
  std::uint64_t chunk_size_ = no_limit;
  std::function<void(const itemset_arrays&, const position&)> consume_;
  double done_ = 0;
};
#pragma GCC visibility pop

}  // namespace ballast::detail::fp
