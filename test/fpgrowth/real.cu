// The data folder's problems. The emulator takes those that it finishes in seconds, unless
// BALLAST_ALL_BASKETS is set.

#include "examples/support/basket_cases.hpp"
#include "test/fpgrowth/mining.cuh"

#include <cstdlib>
#include <numeric>

namespace ballast::test {
namespace {

bool takes_all() { return !emulator::active() || std::getenv("BALLAST_ALL_BASKETS") != nullptr; }

std::uint64_t sum_of_supports(const device_baskets& baskets, const fpgrowth_options& options) {
  std::uint64_t sum = 0;
  require_ok(fpgrowth_chunks(baskets.view(), options, [&](const itemsets_view<item>& chunk) {
    const std::vector<unsigned> supports = support::to_host(chunk.supports);
    sum = std::accumulate(supports.begin(), supports.end(), sum);
  }));
  return sum;
}

void check_counts(const device_baskets& baskets, const fpgrowth_options& options,
                  std::uint64_t expected) {
  emulator::take_counts();
  CHECK(count(baskets, options) == expected);
  CHECK(emulator::take_counts().allocations <= 16);
  if (takes_all() || expected == 13'492) {
    fpgrowth_options split = options;
    split.memory_budget = fpgrowth_workspace_bytes(baskets.view(), options) / 16;
    CHECK(count(baskets, split) == expected);
    std::uint64_t together = 0;
    for (split.shard = {0, 3}; split.shard.index < 3; ++split.shard.index) {
      together += count(baskets, split);
    }
    CHECK(together == expected);
  }
}

TEST_CASE("each known answer") {
  for (const support::basket_case& known : support::basket_cases()) {
    const bool is_sparse = known.file == "T10I4D100K.dat";
    if (!takes_all() && (is_sparse ? known.min_count != 1000 : !known.closed)) {
      continue;
    }
    INFO(known.file, " at ", known.min_count);
    const device_baskets baskets(known.read());
    check_counts(baskets, min_count{known.min_count}, known.frequent);
    if (known.closed && (takes_all() || (!is_sparse && known.frequent < 60'000))) {
      check_counts(baskets, of_kind(itemset_kind::closed, known.min_count), *known.closed);
      check_counts(baskets, of_kind(itemset_kind::maximal, known.min_count),
                   known.maximal.value_or(0));
      CHECK(sum_of_supports(baskets, min_count{known.min_count}) == known.sum_of_supports);
    }
  }
}

TEST_CASE("the groceries' rules" * doctest::skip(support::data_folder().empty())) {
  const device_baskets baskets(io::read_baskets(support::data_folder() / "baskets/groceries.csv"));
  rule_set<item> found;
  require_ok(association_rules(baskets.view(), min_count{10}, 0.8, found));
  CHECK(found.rules().size() == 413);
  require_ok(association_rules(baskets.view(), min_count{10}, 0.5, found));
  CHECK(found.rules().size() == 5829);
}

TEST_CASE("chess takes few instructions, on busy lanes" *
          doctest::skip(support::data_folder().empty())) {
  const device_baskets baskets(io::read_baskets(support::data_folder() / "baskets/chess.dat"));
  const schedule h100(132);
  emulator::take_counts();
  CHECK(count(baskets, min_count{1598}) == 1'272'932);
  const emulator::counts counts = emulator::take_counts();
  CHECK(counts.warp_instructions <= 150'000'000);
  CHECK(counts.thread_instructions >= 16 * counts.warp_instructions);
}

}  // namespace
}  // namespace ballast::test
