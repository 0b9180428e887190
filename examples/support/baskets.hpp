// Generated baskets, and a plain miner to check results against.

#pragma once

#include <ballast/io/read_baskets.hpp>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <random>
#include <vector>

namespace ballast::support {

using itemset = std::vector<std::uint32_t>;
using support_map = std::map<itemset, unsigned>;

inline void add_basket(io::basket_list& baskets, const itemset& items) {
  baskets.items.insert(baskets.items.end(), items.begin(), items.end());
  baskets.offsets.push_back(static_cast<std::int64_t>(baskets.items.size()));
}

/// Shopping: each basket is a few popular patterns, with a quarter of their items left out.
inline io::basket_list sparse_baskets(int count, int items, int patterns_per_basket = 3) {
  std::mt19937 random(1);
  const auto popular = [&](std::size_t choices) {
    return random() % (1 + random() % choices);
  };
  std::vector<itemset> patterns(2 * static_cast<std::size_t>(items));
  for (itemset& pattern : patterns) {
    std::generate_n(std::back_inserter(pattern), 2 + random() % 6, [&] { return popular(items); });
  }
  io::basket_list baskets;
  for (int i = 0; i < count; ++i) {
    itemset basket;
    for (int j = 0; j < patterns_per_basket; ++j) {
      const itemset& pattern = patterns[popular(patterns.size())];
      std::copy_if(pattern.begin(), pattern.end(), std::back_inserter(basket),
                   [&](std::uint32_t /*item*/) { return random() % 4 != 0; });
    }
    add_basket(baskets, basket);
  }
  return baskets;
}

/// A survey: each row has one of three answers to each question, mostly the first.
inline io::basket_list dense_baskets(int count, int questions) {
  std::mt19937 random(1);
  io::basket_list baskets;
  for (int i = 0; i < count; ++i) {
    itemset row;
    for (int question = 0; question < questions; ++question) {
      const bool dissents = static_cast<int>(random() % (2UL * questions)) <= question;
      row.push_back(3UL * question + (dissents ? 1 + random() % 2 : 0));
    }
    add_basket(baskets, row);
  }
  return baskets;
}

/// Every frequent itemset, level by level, from the lists of the baskets that hold each.
inline support_map mine_sequentially(const io::basket_list& baskets, std::size_t min_count,
                                     std::size_t max_length = SIZE_MAX) {
  std::vector<itemset> rows;
  std::map<itemset, std::vector<std::size_t>> level;
  for (std::size_t i = 0; i < baskets.size(); ++i) {
    itemset& row = rows.emplace_back(baskets.items.begin() + baskets.offsets[i],
                                     baskets.items.begin() + baskets.offsets[i + 1]);
    std::sort(row.begin(), row.end());
    row.erase(std::unique(row.begin(), row.end()), row.end());
    level[{}].push_back(i);
  }
  support_map found;
  for (std::size_t length = 1; length <= max_length && !level.empty(); ++length) {
    std::map<itemset, std::vector<std::size_t>> next;
    for (const auto& [prefix, holders] : level) {
      std::map<std::uint32_t, std::vector<std::size_t>> holders_with;
      for (const std::size_t i : holders) {
        for (const std::uint32_t item : rows[i]) {
          if (prefix.empty() || item > prefix.back()) {
            holders_with[item].push_back(i);
          }
        }
      }
      for (auto& [item, both] : holders_with) {
        if (both.size() >= min_count) {
          itemset longer = prefix;
          longer.push_back(item);
          found[longer] = both.size();
          next[longer] = std::move(both);
        }
      }
    }
    level = std::move(next);
  }
  return found;
}

/// Those of all the `frequent` itemsets that are closed, or else maximal.
inline support_map without_subsumed(const support_map& frequent, bool maximal) {
  support_map kept = frequent;
  for (const auto& [superset, support] : frequent) {
    for (std::size_t i = 0; superset.size() > 1 && i < superset.size(); ++i) {
      itemset subset = superset;
      subset.erase(subset.begin() + static_cast<std::ptrdiff_t>(i));
      if (maximal || frequent.at(subset) == support) {
        kept.erase(subset);
      }
    }
  }
  return kept;
}

}  // namespace ballast::support
