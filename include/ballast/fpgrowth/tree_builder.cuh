// The FP-tree's memory, and the launches that build it.

#pragma once

#include <ballast/core/scratch.cuh>
#include <ballast/fpgrowth/tree.cuh>

#include <cub/device/device_radix_sort.cuh>

#include <cstddef>
#include <cstdint>
#include <string>

namespace ballast::detail::fp {

#pragma GCC visibility push(hidden)
class tree_builder {
public:
  /// Takes the tree's memory, and after it the tables that are dead once the tree is built.
  tree_builder(scratch_cursor& cursor, std::size_t rows, std::size_t positions, unsigned min_count,
               bool whole_rows) {
    const auto most_items = static_cast<unsigned>(positions / min_count);
    const unsigned slots = slots_for(positions);
    tree_.path_items = cursor.take<unsigned>(positions);
    tree_.paths = cursor.take<path>(positions);
    tree_.header = cursor.take<header_line>(most_items);
    tree_.costs = cursor.take<std::int64_t>(most_items);
    tree_.ids = cursor.take<unsigned>(most_items);
    tree_.transactions = static_cast<unsigned>(rows);
    tree_bytes_ = cursor.used();

    items_.summary = cursor.take<input_summary>(1);
    items_.counts = cursor.take<item_count>(slots);
    nodes_.whole_rows = whole_rows;
    nodes_.slots = whole_rows ? slots_for(min(rows, positions)) : slots;
    nodes_.keys = cursor.take<unsigned long long>(nodes_.slots);
    nodes_.weights = cursor.take<unsigned>(nodes_.slots);
    zeroed_bytes_ = cursor.used() - tree_bytes_;

    items_.ranks = cursor.take<unsigned>(slots);
    items_.slots = slots;
    items_.min_count = min_count;
    row_lengths_ = cursor.take<unsigned>(rows);
    frequent_ = {cursor.take<item_count>(most_items), cursor.take<item_count>(most_items)};
    // This fails only with no device, which the first call on the stream reports.
    static_cast<void>(
        cub::DeviceRadixSort::SortKeysDescending(nullptr, cub_bytes_, frequent_, most_items));
    cub_storage_ = cursor.take<std::byte>(cub_bytes_);
  }

  const fp_tree& tree() const { return tree_; }

  /// Where the dead tables start, in the cursor's memory.
  std::size_t tree_bytes() const { return tree_bytes_; }

  /// Waits for the stream once. Shards need `is_repeatable`, which orders equal counts by id.
  template <class Item, class Offset>
  status build(const csr_view<Item, Offset>& given, bool is_repeatable, const env& where) {
    const checked_csr<Item, Offset> transactions(given, {&items_.summary->fault, nullptr});
    BALLAST_TRY(count_items(transactions, where));
    if (tree_.items == 0) {
      return {};
    }
    BALLAST_TRY(
        cuda_status(cub::DeviceRadixSort::SortKeysDescending(
                        cub_storage_, cub_bytes_, frequent_, tree_.items, is_repeatable ? 0 : 32,
                        32 + bit_width(transactions.edges()), where.stream()),
                    "ranking the items"));
    BALLAST_TRY(launch(rank_items_kernel<item_table>, streaming_shape(tree_.items), where, items_,
                       as_span(frequent_.Current(), tree_.items), tree_.ids, tree_.header));
    BALLAST_TRY(launch(sort_rows_kernel<Item, Offset>, streaming_shape(given.rows() * warp_threads),
                       where, transactions, items_, tree_.path_items, row_lengths_));
    BALLAST_TRY(launch(insert_rows_kernel<Item, Offset>, streaming_shape(given.rows()), where,
                       transactions, row_lengths_, nodes_, tree_));
    return launch(weigh_paths_kernel<node_table>,
                  streaming_shape(std::int64_t{tree_.items} * streaming_threads), where, nodes_,
                  tree_);
  }

private:
  /// For a hash table that is never full.
  static unsigned slots_for(std::size_t keys) { return static_cast<unsigned>(keys + keys / 2 + 1); }

  template <class Item, class Offset>
  status count_items(const checked_csr<Item, Offset>& transactions, const env& where) {
    constexpr int positions_per_thread = 4;  // enough for a block's cache to pay
    const auto threads =
        max<std::int64_t>(transactions.rows(), transactions.edges() / positions_per_thread);
    BALLAST_TRY(cuda_status(cudaMemsetAsync(items_.summary, 0, zeroed_bytes_, where.stream()),
                            "clearing scratch"));
    BALLAST_TRY(launch(count_items_kernel<Item, Offset>, streaming_shape(threads), where,
                       transactions, items_));
    BALLAST_TRY(launch(select_items_kernel<item_table>, streaming_shape(items_.slots), where,
                       items_, frequent_.Current()));
    input_summary summary{};
    BALLAST_TRY(copy_and_wait(items_.summary, &summary, 1, where.stream()));
    if (summary.fault != 0) {
      return {status_code::invalid_data, "transactions: the offsets of row " +
                                             std::to_string(~summary.fault & fault_index_mask) +
                                             " fall, or lie outside the items"};
    }
    tree_.items = summary.items;
    tree_.longest_row = min(summary.longest_row, summary.items);
    return {};
  }

  fp_tree tree_{};
  std::size_t tree_bytes_;
  std::size_t zeroed_bytes_;
  item_table items_{};
  node_table nodes_{};
  unsigned* row_lengths_;
  cub::DoubleBuffer<item_count> frequent_;
  std::size_t cub_bytes_ = 0;
  void* cub_storage_;
};
#pragma GCC visibility pop

}  // namespace ballast::detail::fp
