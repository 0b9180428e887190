// The miner's calls, with their results on the host.

#pragma once

#include <ballast/fpgrowth.cuh>

#include "examples/support/device_baskets.cuh"
#include "test/support/device.cuh"

#include <vector>

namespace ballast::test {

using item = std::uint32_t;
using support::device_baskets;
using support::itemset;
using support::support_map;

inline io::basket_list baskets_of(const std::vector<itemset>& rows) {
  io::basket_list baskets;
  for (const itemset& row : rows) {
    support::add_basket(baskets, row);
  }
  return baskets;
}

inline fpgrowth_options of_kind(itemset_kind kind, std::int64_t count) {
  fpgrowth_options options = min_count{count};
  options.kind = kind;
  return options;
}

template <class Policy = fpgrowth_policy<>>
std::uint64_t count(const device_baskets& baskets, const fpgrowth_options& options,
                    const env& where = {}) {
  std::uint64_t found = 0;
  require_ok(fpgrowth_count<Policy>(baskets.view(), options, found, where));
  return found;
}

template <class Policy = fpgrowth_policy<>>
support_map list(const device_baskets& baskets, const fpgrowth_options& options,
                 const env& where = {}) {
  itemsets<item> found;
  require_ok(fpgrowth<Policy>(baskets.view(), options, found, where));
  support_map supports;
  support::host_itemsets(found.view()).add_to(supports);
  return supports;
}

}  // namespace ballast::test
