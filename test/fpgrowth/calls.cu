// The miner's edge cases, limits, memory, progress and refusals.

#include "test/fpgrowth/mining.cuh"
#include "test/support/reliability.cuh"

#include <cmath>
#include <numeric>

namespace ballast::test {
namespace {

using support::device_array;

itemset first_items(std::size_t count) {
  itemset items(count);
  std::iota(items.begin(), items.end(), 0);
  return items;
}

device_baskets upload(const std::vector<itemset>& rows) { return device_baskets(baskets_of(rows)); }

status try_count(const device_baskets& baskets, const fpgrowth_options& options,
                 const env& where = {}) {
  std::uint64_t ignored = 0;
  return fpgrowth_count(baskets.view(), options, ignored, where);
}

TEST_CASE("the threshold is inclusive and exact, and counts empty rows") {
  std::vector<itemset> rows(25);
  std::fill_n(rows.begin(), 7, itemset{5, 5});
  const device_baskets baskets = upload(rows);
  CHECK(list(baskets, min_support{0.28}) == support_map{{{5}, 7}});
  CHECK(count(baskets, min_support{0.28F}) == 1);
  CHECK(count(baskets, min_support{{7, 25}}) == 1);
  CHECK(count(baskets, min_support{0.2800001}) == 0);
  CHECK(count(baskets, min_support{1e-300}) == 1);
  CHECK(count(baskets, min_count{8}) == 0);
  CHECK(count(baskets, min_count{INT64_MAX}) == 0);
}

TEST_CASE("a computed share keeps the count that it came from") {
  for (std::uint64_t part = 1; part <= 9835; ++part) {
    const double share = static_cast<double>(part) / 9835;
    REQUIRE(fraction(share).of(9835) == part);
    REQUIRE(fraction(std::nextafter(share, 2.0)).of(9835) == (part + 1) % 9836);
  }
  for (std::uint64_t part = 1; part <= 2047; ++part) {
    REQUIRE(fraction(static_cast<float>(part) / 2047).of(2047) == part);
  }
  for (const fraction share : {fraction(5.0 / 6), fraction(5.0F / 6), fraction(5.0L / 6)}) {
    CHECK(share.numerator == 5);
    CHECK(share.denominator == 6);
  }
  CHECK(fraction(0.5).denominator == 2);
  CHECK(fraction(std::nextafter(1.0, 0.0)).of(1000) == 1000);
  CHECK(fraction(1e-30F).of(1000) == 1);
}

TEST_CASE("no baskets, and an item in every basket") {
  CHECK(list(upload({}), min_support{0.5}).empty());
  CHECK(list(upload({{}, {}}), min_count{1}).empty());
  rule_set<item> none;
  require_ok(association_rules(upload({}).view(), min_count{1}, 0.5, none));
  CHECK(none.rules().empty());

  const device_baskets baskets = upload({{9, 1}, {9}, {2, 9}});
  CHECK(list(baskets, min_support{1}) == support_map{{{9}, 3}});
  CHECK(list(baskets, of_kind(itemset_kind::closed, 1)) ==
        support_map{{{9}, 3}, {{1, 9}, 1}, {{2, 9}, 1}});
}

TEST_CASE("signed ids, 32-bit offsets, and rows that are part of an array") {
  const device_array<int> offsets(std::vector{1, 3, 4});
  const device_array<int> items(std::vector{8, -7, 3, -7, 8});
  itemsets<int> found;
  const stream own;
  require_ok(fpgrowth(csr_view{offsets.view(), items.view()}, min_count{2}, found, own.get()));
  CHECK(support::to_host(found.view().items) == std::vector{-7});

  const device_array<int> falling(std::vector{0, 4, 2, 9});
  check_failure(fpgrowth(csr_view{falling.view(), items.view()}, min_count{1}, found),
                status_code::invalid_data, "transactions: the offsets of row 1");
  CHECK(found.size() == 0);
}

TEST_CASE("one basket of 40 items") {
  const device_baskets basket = upload({first_items(40)});
  CHECK(count(basket, min_count{1}) == (std::uint64_t{1} << 40) - 1);
  CHECK(list(basket, of_kind(itemset_kind::closed, 1)) == support_map{{first_items(40), 1}});
  itemsets<item> found;
  check_failure(fpgrowth(basket.view(), min_count{1}, found), status_code::out_of_memory,
                "1099511627775 itemsets");
  if (emulator::active()) {
    const device_baskets pair = upload({{1, 2}});
    emulator::fail_allocation(2);  // the first is the scratch
    check_failure(fpgrowth(pair.view(), min_count{1}, found), status_code::out_of_memory,
                  "3 itemsets in 52 bytes");
  }
}

TEST_CASE("counts reach 2^64 - 1, and no further") {
  CHECK(count(upload({first_items(64)}), min_count{1}) == UINT64_MAX);
  check_failure(try_count(upload({first_items(64), {99}}), min_count{1}), status_code::out_of_range,
                "2^64");

  const device_baskets wide = upload({first_items(1100), first_items(70)});
  fpgrowth_options options = min_count{1};
  check_failure(try_count(wide, options), status_code::out_of_range, "2^64");
  options.top_k = 5;
  CHECK(list(wide, options).size() == 5);
  options.top_k.reset();
  options.max_length = 3;
  CHECK(count(wide, options) == 1100 + 1100 * 1099 / 2 + 1100 * 1099 * 1098 / 6);
  options.max_length = 9;
  check_failure(try_count(wide, options), status_code::out_of_range, "2^64");
  CHECK(list(wide, of_kind(itemset_kind::closed, 1)) ==
        support_map{{first_items(1100), 1}, {first_items(70), 2}});
}

TEST_CASE("more frequent items than a block can tally on chip") {
  std::vector<itemset> rows(5000);
  for (item i = 0; i < 5000; ++i) {
    rows[i] = {i, (i + 1) % 5000, i % 7};
  }
  CHECK(list(upload(rows), min_count{2}) == support::mine_sequentially(baskets_of(rows), 2));
}

/// Basket i lacks only item i, so every itemset short of them all is closed.
std::vector<itemset> each_lacking_one(int items) {
  std::vector<itemset> rows(items, first_items(items));
  for (int i = 0; i < items; ++i) {
    rows[i].erase(rows[i].begin() + i);
  }
  return rows;
}

TEST_CASE("one maximal itemset is found without its 2^n closed subsets") {
  for (const int items : {40, 150}) {
    std::vector<itemset> rows = each_lacking_one(items);
    rows.resize(items + 2, first_items(items));
    CHECK(list(upload(rows), of_kind(itemset_kind::maximal, 2)) ==
          support_map{{first_items(items), 2}});
  }
}

TEST_CASE("closed and maximal searches stop at max_length") {
  for (const int items : {30, 100}) {
    const device_baskets baskets = upload(each_lacking_one(items));
    fpgrowth_options options = of_kind(itemset_kind::closed, 1);
    options.max_length = 1;
    int rounds = 0;
    options.on_progress = [&](const fpgrowth_progress& /*now*/) {
      return ++rounds > 0;
    };
    CHECK(count(baskets, options) == items);
    CHECK(rounds == 1);
    CHECK(list(baskets, options).size() == items);

    options.kind = itemset_kind::maximal;
    CHECK(count(baskets, options) == 0);
    options.threshold = min_count{items - 1};
    CHECK(list(baskets, options).size() == items);
  }
}

TEST_CASE("closed itemsets cost little more for repeated baskets, or for items in every one") {
  const auto instructions = [](const std::vector<itemset>& rows, std::uint64_t closed) {
    const device_baskets baskets = upload(rows);
    emulator::take_counts();
    CHECK(count(baskets, of_kind(itemset_kind::closed, 1)) == closed);
    return emulator::take_counts().warp_instructions;
  };
  std::vector<itemset> rows(6, first_items(80));
  for (int i = 0; i < 6; ++i) {
    rows[i].erase(rows[i].begin() + i);
    for (item extra = 0; extra < 70; ++extra) {
      rows[i].push_back(100 + (i / 2) * 70 + extra);
    }
  }
  const std::size_t closed = 63;  // what each non-empty choice of the rows has in common
  const std::uint64_t once = instructions(rows, closed);
  for (std::size_t i = 0; i < 600; ++i) {
    rows.push_back(rows[i]);
  }
  CHECK(instructions(rows, closed) <= 2 * once);
  CHECK(instructions({first_items(2000)}, 1) <= 8 * instructions({first_items(500)}, 1));
}

TEST_CASE("counting rules stops once no device could hold them") {
  itemsets<item> all;
  require_ok(fpgrowth(upload({first_items(14)}).view(), min_count{1}, all));
  rule_set<item> rules;
  detail::fp::rule_finder finder(all.view(), 1, 0.5);
  finder.most_bytes = 1000 * sizeof(association_rule);
  check_failure(detail::fp::find_rules(finder, rules.table, rules.buffer, {}),
                status_code::out_of_memory, "at least");
}

TEST_CASE("rules need no more workspace than the mining does") {
  const device_baskets basket = upload({first_items(280)});  // 8 bytes an itemset exceed it
  fpgrowth_options options = min_count{1};
  options.max_length = 2;
  options.memory_budget = fpgrowth_least_bytes(basket.view(), options);
  const device_array<std::byte> workspace(fpgrowth_workspace_bytes(basket.view(), options));
  rule_set<item> found;
  require_ok(association_rules(basket.view(), options, 1, found, {nullptr, workspace.view()}));
  CHECK(8 * found.frequent.size() > workspace.view().size());
  CHECK(found.rules().size() == 280 * 279);
}

TEST_CASE("bad options are refused") {
  const device_baskets baskets = upload({{1}});
  const auto refused = [&](const fpgrowth_options& options, const char* words) {
    check_failure(try_count(baskets, options), status_code::invalid_argument, words);
  };
  refused(min_count{0}, "min_count is 0");
  for (const double share : {0.0, 1.0001, -0.5, std::nan("")}) {
    refused(min_support{share}, "min_support");
  }
  fpgrowth_options options = min_count{1};
  options.shard = {2, 2};
  refused(options, "no shard 2 of 2");
  options.shard = {0, 2};
  options.top_k = 3;
  refused(options, "top_k needs the whole job");
  options.max_length = 0;
  refused(options, "max_length is 0");
  rule_set<item> rules;
  check_failure(association_rules(baskets.view(), min_count{1}, 80, rules),
                status_code::invalid_argument, "min_confidence");
  options = min_count{1};
  options.shard = {0, 2};
  check_failure(association_rules(baskets.view(), options, 0.5, rules),
                status_code::invalid_argument, "rules need the whole job");
}

struct survey {
  io::basket_list host = support::dense_baskets(300, 16);
  device_baskets baskets{host};
  fpgrowth_options options = of_kind(itemset_kind::closed, 40);
};

TEST_CASE_FIXTURE(survey, "memory stays within the budget, and a small one only costs launches") {
  const std::size_t expected =
      support::without_subsumed(support::mine_sequentially(host, 40), false).size();
  emulator::take_counts();
  CHECK(count(baskets, options) == expected);
  const emulator::counts ample = emulator::take_counts();

  const std::size_t least = fpgrowth_least_bytes(baskets.view(), options);
  options.memory_budget = least;
  CHECK(count(baskets, options) == expected);
  const emulator::counts tight = emulator::take_counts();
  if (emulator::active()) {
    CHECK(tight.peak_bytes <= tight.live_bytes + least);
    CHECK(tight.launches > ample.launches);
  }

  options.memory_budget.reset();
  const device_array<std::byte> workspace(least + 1);
  emulator::take_counts();
  CHECK(count(baskets, options, {nullptr, workspace.view().subspan(1)}) == expected);
  CHECK(emulator::take_counts().allocations == 0);
  check_failure(try_count(baskets, options, {nullptr, workspace.view().subspan(2)}),
                status_code::out_of_memory, "needs " + std::to_string(least));
}

TEST_CASE("a budget that cannot hold one path gives an error, and a larger one the answer") {
  std::vector<itemset> rows;
  for (item own = 0; own < 400; ++own) {  // so that no two are equal
    rows.push_back(each_lacking_one(100)[own % 100]);
    rows.back().push_back(100 + own);
  }
  const device_baskets baskets = upload(rows);
  fpgrowth_options options = of_kind(itemset_kind::closed, 1);
  options.max_length = 4;
  options.top_k = 10;
  options.memory_budget = fpgrowth_least_bytes(baskets.view(), options);
  check_failure(try_count(baskets, options), status_code::out_of_memory, "one path");
  *options.memory_budget *= 8;
  CHECK(count(baskets, options) == 10);
}

TEST_CASE_FIXTURE(survey, "progress rises to 1, and can cancel even one vast family") {
  std::vector<double> steps;
  options.memory_budget = fpgrowth_least_bytes(baskets.view(), options);
  options.on_progress = [&](const fpgrowth_progress& now) {
    steps.push_back(now.done);
    return true;
  };
  count(baskets, options);
  CHECK(std::is_sorted(steps.begin(), steps.end()));
  CHECK(steps[steps.size() - 2] > 0.1);
  CHECK(steps.back() == 1);

  std::size_t chunks = 0;
  options = min_count{1};

  options.on_progress = [&](const fpgrowth_progress& /*now*/) {
    return chunks < 3;
  };
  const device_baskets basket = upload({first_items(60)});
  options.memory_budget = 1 << 20;
  const auto consume = [&](const itemsets_view<item>& /*chunk*/) {
    ++chunks;
  };
  check_failure(fpgrowth_chunks(basket.view(), options, consume), status_code::cancelled,
                "cancelled");
  CHECK(chunks == 3);

  const std::uint64_t held = emulator::take_counts().live_bytes;
  const auto give_up = [](const itemsets_view<item>& /*chunk*/) {
    throw std::runtime_error("no");
  };
  options.on_progress = {};
  CHECK_THROWS_AS(fpgrowth_chunks(basket.view(), options, give_up).or_throw(), std::runtime_error);
  CHECK(emulator::take_counts().live_bytes == held);
}

std::vector<int> all_to_last(const std::vector<std::int64_t>& weights, int parts) {
  std::vector<int> part_of(weights.size(), parts - 1);
  return part_of;
}

TEST_CASE_FIXTURE(survey, "the partitioner decides which shard has the work") {
  using skewed = fpgrowth_policy<fpgrowth_shape<>, fpgrowth_forms<>, warp_allocator<>,
                                 host_partitioner<all_to_last>>;
  const std::uint64_t all = count(baskets, options);
  options.shard = {1, 2};
  CHECK(count<skewed>(baskets, options) == all);
  CHECK(count(baskets, options) < all);
  CHECK(count(baskets, options) > 0);
}

struct mining_job {
  static std::size_t workspace_bytes() { return 1 << 20; }
  void check() const { CHECK(results == support::mine_sequentially(host, 25).size()); }

  io::basket_list host = support::dense_baskets(100, 8);
  device_baskets baskets{host};
  fpgrowth_options options = min_count{25};
  std::uint64_t results = 0;
};

struct counting_job : mining_job {
  status run(const env& where) { return fpgrowth_count(baskets.view(), options, results, where); }
};

struct chunks_job : mining_job {
  status run(const env& where) {
    results = 0;
    return fpgrowth_chunks(
        baskets.view(), options, [&](const itemsets_view<item>& chunk) { results += chunk.size(); },
        where);
  }
};

struct listing_job : mining_job {
  status run(const env& where) { return fpgrowth(baskets.view(), options, found, where); }

  void check() const {
    support_map supports;
    support::host_itemsets(found.view()).add_to(supports);
    CHECK(supports == support::mine_sequentially(host, 25));
  }

  itemsets<item> found;
};

/// At confidence 0, a set of n items has 2^n - 2 rules.
struct rules_job : mining_job {
  status run(const env& where) {
    return association_rules(baskets.view(), options, 0.0, found, where);
  }

  void check() const {
    std::size_t expected = 0;
    for (const auto& set : support::mine_sequentially(host, 25)) {
      expected += (std::size_t{1} << set.first.size()) - 2;
    }
    CHECK(found.rules().size() == expected);
  }

  rule_set<item> found;
};

TEST_CASE("reliability") {
  check_reliability<counting_job>("fpgrowth_count", waiting::always);
  check_reliability<chunks_job>("fpgrowth_chunks", waiting::always);
  check_reliability<listing_job>("fpgrowth", waiting::always);
  check_reliability<rules_job>("association_rules", waiting::always);
}

}  // namespace
}  // namespace ballast::test
