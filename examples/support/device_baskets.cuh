// Baskets on their way to the device, and itemsets on their way back.

#pragma once

#include <ballast/core/csr_view.cuh>
#include <ballast/core/env.cuh>
#include <ballast/fpgrowth/itemsets.cuh>

#include "examples/support/baskets.hpp"
#include "examples/support/device_array.cuh"

#include <vector>

namespace ballast::support {

struct device_baskets {
  explicit device_baskets(const io::basket_list& host) : offsets(host.offsets), items(host.items) {}

  csr_view<std::uint32_t, std::int64_t> view() const { return {offsets.view(), items.view()}; }

  device_array<std::int64_t> offsets;
  device_array<std::uint32_t> items;
};

template <class T>
std::vector<T> to_host(span<const T> values) {
  std::vector<T> copy(values.size());
  detail::copy_and_wait(values.data(), copy.data(), copy.size(), nullptr).or_throw();
  return copy;
}

struct host_itemsets {
  explicit host_itemsets(const itemsets_view<std::uint32_t>& sets)
      : offsets(to_host(sets.offsets)),
        items(to_host(sets.items)),
        supports(to_host(sets.supports)) {}

  itemset operator[](std::size_t i) const {
    return {items.begin() + offsets[i], items.begin() + offsets[i + 1]};
  }

  /// An itemset that is there already gets support 0, which no check accepts.
  void add_to(support_map& all) const {
    for (std::size_t i = 0; i < supports.size(); ++i) {
      const auto [entry, is_new] = all.emplace((*this)[i], supports[i]);
      entry->second = is_new ? entry->second : 0;
    }
  }

  std::vector<std::int64_t> offsets;
  std::vector<std::uint32_t> items;
  std::vector<unsigned> supports;
};

}  // namespace ballast::support
