// The miner through each of its calls, from transactions on the device to the result.

#include "benchmark/fpgrowth/harness.cuh"

#include <memory>

namespace ballast::bench {
namespace {

using item = std::uint32_t;

/// `call(transactions, options, result, env)` with a result that is used again, as in a loop.
template <class Result, class Call>
mining_call reusing(Call call) {
  return
      [=, result = std::shared_ptr<Result>()](const transactions_view& transactions,
                                              fpgrowth_options options, const env& where) mutable {
        result = result ? result : std::make_shared<Result>();
        return call(transactions, options, *result, where);
      };
}

mining_call listing(std::optional<std::int64_t> top_k) {
  return reusing<itemsets<item>>([=](auto& transactions, auto& options, auto& result, auto& where) {
    options.top_k = top_k;
    fpgrowth(transactions, options, result, where).or_throw();
    return result.size();
  });
}

mining_call finding_rules() {
  return reusing<rule_set<item>>([](auto& transactions, auto& options, auto& result, auto& where) {
    association_rules(transactions, options, 0.9, result, where).or_throw();
    return result.rules().size();
  });
}

std::uint64_t stream_chunks(const transactions_view& transactions, const fpgrowth_options& options,
                            const env& where) {
  std::uint64_t count = 0;
  const auto consume = [&](const itemsets_view<item>& chunk) {
    count += chunk.size();
  };
  fpgrowth_chunks(transactions, options, consume, where).or_throw();
  return count;
}

mining_call counting_shard(fpgrowth_shard shard) {
  return [=](const transactions_view& transactions, fpgrowth_options options, const env& where) {
    options.shard = shard;
    return counting()(transactions, options, where);
  };
}

void register_all() {
  for (const mining_input& input : mining_inputs()) {
    add_mining("count", input, counting(), true);
    add_mining("count_no_workspace", input, counting(), true, scratch::pool);
    add_mining("count_sixteenth", input, counting(), true, scratch::sixteenth);
    add_mining("top_1000", input, listing(1000), false);
    if (input.is_listable) {
      add_mining("list", input, listing({}), true);
      add_mining("chunks", input, stream_chunks, true);
      add_mining("closed", input, counting(itemset_kind::closed), false);
      add_mining("maximal", input, counting(itemset_kind::maximal), false);
    } else {
      for (int shard = 0; shard < 4; ++shard) {
        add_mining("shard_" + std::to_string(shard) + "_of_4", input, counting_shard({shard, 4}),
                   false);
      }
    }
    if (input.is_listable && input.frequent < 500'000 && input.name != "dense_500k") {
      add_mining("rules", input, finding_rules(), false);
    }
  }
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) {
  return ballast::bench::run_device_benchmarks(argc, argv, ballast::bench::register_all);
}
