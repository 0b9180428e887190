// The miner's results, in device memory.

#pragma once

#include <ballast/core/device_buffer.cuh>

#include <cstddef>
#include <cstdint>

namespace ballast {

/// Itemset i is `items[offsets[i]]` up to `items[offsets[i + 1] - 1]`, by rising id, taken as
/// unsigned. `supports[i]` transactions hold it.
template <class Item>
struct itemsets_view {
  span<const std::int64_t> offsets;
  span<const Item> items;
  span<const unsigned> supports;

  __host__ __device__ std::size_t size() const { return supports.size(); }
};

namespace detail::fp {

/// Where itemsets are written.
struct itemset_arrays {
  std::int64_t* offsets;
  unsigned* items;
  unsigned* supports;

  template <class Item>
  itemsets_view<Item> first(std::size_t itemsets, std::size_t item_count) const {
    return {{offsets, itemsets + 1},
            {reinterpret_cast<const Item*>(items), item_count},
            {supports, itemsets}};
  }
};

/// One allocation for the three arrays.
class itemset_store {
public:
  /// Makes room, and leaves the store empty.
  status reserve(std::uint64_t itemsets, std::uint64_t items) {
    set_size(0, 0);
    BALLAST_TRY(words_.resize(3 * itemsets + 2 + items));
    unsigned* const supports = words_.data() + 2 * (itemsets + 1);
    arrays_ = {reinterpret_cast<std::int64_t*>(words_.data()), supports + itemsets, supports};
    return {};
  }

  void set_size(std::size_t itemsets, std::size_t items) {
    itemsets_ = itemsets;
    items_ = items;
  }

  const itemset_arrays& arrays() const { return arrays_; }

  template <class Item>
  itemsets_view<Item> view() const {
    return words_.view().empty() ? itemsets_view<Item>{} : arrays_.first<Item>(itemsets_, items_);
  }

private:
  device_buffer<unsigned> words_;
  itemset_arrays arrays_{};
  std::size_t itemsets_ = 0;
  std::size_t items_ = 0;
};

}  // namespace detail::fp

/// An owned result. Used again, it keeps its memory if that is enough. A failed call empties it.
template <class Item>
struct itemsets : private detail::fp::itemset_store {
  itemsets_view<Item> view() const { return itemset_store::view<Item>(); }
  std::size_t size() const { return view().size(); }

  /// For the miner.
  friend detail::fp::itemset_store& store_of(itemsets& result) { return result; }
};

}  // namespace ballast
