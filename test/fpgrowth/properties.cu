// The miner against brute force, on random baskets, with random options and schedules.

#include <ballast/partition.cuh>

#include "test/fpgrowth/mining.cuh"
#include "test/support/random.hpp"

#include <algorithm>
#include <cmath>
#include <set>

namespace ballast::test {
namespace {

/// Takes every path on small inputs: wide levels, tallies that spill, full row tables, and blocks.
using cramped = fpgrowth_policy<fpgrowth_shape<64, 1, 16, 64>, fpgrowth_forms<5, 3>,
                                thread_allocator<>, device_partitioner<>>;

/// Sparse ids, with repeats, empty rows, copied rows, and at times an item in every row.
io::basket_list random_baskets(std::mt19937& random) {
  constexpr int item_counts[] = {4, 13, 13, 30, 90};
  itemset ids(item_counts[below(5, random)]);
  std::generate(ids.begin(), ids.end(), [&] { return random(); });
  ids[1] = 0;
  ids[2] = ~item{0};
  const bool has_staple = below(3, random) == 0;
  std::vector<itemset> rows(1 + below(60, random));
  for (std::size_t i = 0; i < rows.size(); ++i) {
    rows[i].resize(below(ids.size() == 13 ? 24 : 9, random));
    for (item& one : rows[i]) {
      one = ids[below(static_cast<int>(ids.size()), random)];
    }
    rows[i].insert(rows[i].end(), has_staple ? 1 : 0, ids[0]);
    rows[i] = below(5, random) == 0 ? rows[i / 2] : rows[i];
  }
  return baskets_of(rows);
}

support_map expected_of(const io::basket_list& baskets, const fpgrowth_options& options) {
  support_map all =
      support::mine_sequentially(baskets, std::get<min_count>(options.threshold).transactions);
  if (options.kind != itemset_kind::frequent) {
    all = support::without_subsumed(all, options.kind == itemset_kind::maximal);
  }
  for (auto entry = all.begin(); entry != all.end();) {
    const bool is_long = static_cast<int>(entry->first.size()) > options.max_length.value_or(99);
    entry = is_long ? all.erase(entry) : std::next(entry);
  }
  return all;
}

struct problem {
  explicit problem(std::mt19937& random)
      : host(random_baskets(random)),
        options(of_kind(static_cast<itemset_kind>(below(4, random) % 3), 1 + below(4, random))) {
    if (below(3, random) == 0) {
      options.max_length = 1 + below(5, random);
    }
    if (below(2, random) == 0) {
      options.memory_budget = fpgrowth_least_bytes(baskets.view(), options);
    }
    expected = expected_of(host, options);
  }

  io::basket_list host;
  device_baskets baskets{host};
  fpgrowth_options options;
  support_map expected;
};

TEST_CASE("the reference miner agrees with trying every subset") {
  for_each_seed(10, [](std::mt19937& random) {
    std::vector<itemset> rows(12);
    support_map counted;
    for (itemset& row : rows) {
      const unsigned bits = random() % 256;
      for (unsigned subset = bits; subset != 0; subset = (subset - 1) & bits) {
        itemset items;
        for (item one = 0; one < 8; ++one) {
          items.insert(items.end(), subset >> one & 1, one);
        }
        row = subset == bits ? items : row;
        ++counted[items];
      }
    }
    CHECK(support::mine_sequentially(baskets_of(rows), 1) == counted);
  });
}

TEST_CASE_TEMPLATE("counts, lists and chunks", Policy, fpgrowth_policy<>, cramped) {
  for_each_schedule(40, [](std::mt19937& random, const env& where) {
    const problem given(random);
    CHECK(count<Policy>(given.baskets, given.options, where) == given.expected.size());
    CHECK(list<Policy>(given.baskets, given.options, where) == given.expected);
    support_map streamed;
    const auto consume = [&](const itemsets_view<item>& chunk) {
      support::host_itemsets(chunk).add_to(streamed);
    };
    require_ok(fpgrowth_chunks<Policy>(given.baskets.view(), given.options, consume, where));
    CHECK(streamed == given.expected);
  });
}

TEST_CASE_TEMPLATE("shards give each itemset once", Policy, fpgrowth_policy<>, cramped) {
  for_each_schedule(10, [](std::mt19937& random, const env& where) {
    problem given(random);
    support_map together;
    fpgrowth_shard& shard = given.options.shard;
    for (shard.count = 2 + below(4, random); shard.index < shard.count; ++shard.index) {
      for (const auto& entry : list<Policy>(given.baskets, given.options, where)) {
        REQUIRE(together.insert(entry).second);
      }
    }
    CHECK(together == given.expected);
  });
}

TEST_CASE("top_k keeps the highest supports") {
  const auto supports_of = [](const support_map& sets, std::size_t most) {
    std::vector<unsigned> supports;
    for (const auto& entry : sets) {
      supports.push_back(entry.second);
    }
    std::sort(supports.rbegin(), supports.rend());
    supports.resize(std::min(most, supports.size()));
    return supports;
  };
  for_each_schedule(16, [&](std::mt19937& random, const env& where) {
    problem given(random);
    const int k = 1 + below(60, random);
    given.options.top_k = k;
    const support_map found = list(given.baskets, given.options, where);
    CHECK(std::includes(given.expected.begin(), given.expected.end(), found.begin(), found.end()));
    CHECK(supports_of(found, SIZE_MAX) == supports_of(given.expected, k));
    CHECK(count(given.baskets, given.options, where) == found.size());
  });
}

using rule_sides = std::pair<itemset, itemset>;

std::set<rule_sides> confident_rules(const support_map& frequent, unsigned percent) {
  std::set<rule_sides> rules;
  for (const auto& [both, support] : frequent) {
    for (unsigned choice = 1; choice + 1 < 1U << both.size(); ++choice) {
      rule_sides sides;
      for (std::size_t i = 0; i < both.size(); ++i) {
        ((choice >> i & 1) != 0 ? sides.first : sides.second).push_back(both[i]);
      }
      if (100 * support >= percent * frequent.at(sides.first)) {
        rules.insert(sides);
      }
    }
  }
  return rules;
}

TEST_CASE("rules and their measures, whichever kind of itemsets is asked for") {
  for_each_schedule(8, [](std::mt19937& random, const env& where) {
    problem given(random);
    given.options.max_length = 4;
    given.options.memory_budget.reset();
    const unsigned percent = 20 * below(6, random);
    rule_set<item> found;
    require_ok(
        association_rules(given.baskets.view(), given.options, percent / 100.0, found, where));
    given.options.kind = itemset_kind::frequent;
    const support_map frequent = expected_of(given.host, given.options);
    std::set<rule_sides> expected = confident_rules(frequent, percent);

    const support::host_itemsets sets(found.frequent.view());
    const auto rows = static_cast<double>(given.host.size());
    for (const association_rule& rule : support::to_host(found.rules())) {
      const rule_sides sides{sets[rule.antecedent], sets[rule.consequent]};
      REQUIRE(expected.erase(sides) == 1);
      itemset both;
      std::merge(sides.first.begin(), sides.first.end(), sides.second.begin(), sides.second.end(),
                 std::back_inserter(both));
      const double left = frequent.at(sides.first) / rows;
      const double right = frequent.at(sides.second) / rows;
      const double confidence = frequent.at(both) / rows / left;
      REQUIRE(rule.support == frequent.at(both));
      REQUIRE(rule.confidence == doctest::Approx(confidence));
      REQUIRE(rule.lift == doctest::Approx(confidence / right));
      REQUIRE(rule.leverage == doctest::Approx(left * (confidence - right)));
      REQUIRE((confidence == 1
                   ? std::isinf(rule.conviction)
                   : rule.conviction == doctest::Approx((1 - right) / (1 - confidence))));
    }
    CHECK(expected.empty());
  });
}

}  // namespace
}  // namespace ballast::test
