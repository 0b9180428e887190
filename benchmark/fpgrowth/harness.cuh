// The miner's benchmark inputs, and the timing of one call on one of them.

#pragma once

#include <ballast/fpgrowth.cuh>

#include "benchmark/support/device_meter.cuh"
#include "examples/support/basket_cases.hpp"
#include "examples/support/device_baskets.cuh"

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace ballast::bench {

using transactions_view = csr_view<std::uint32_t, std::int64_t>;

struct mining_input {
  std::string name;
  std::function<io::basket_list()> load;
  std::int64_t min_count;
  std::uint64_t frequent;  // 0 if not known
  bool is_listable;
};

/// The data folder's, and generated ones. The emulator gets only those that take it seconds.
inline std::vector<mining_input> mining_inputs() {
  using support::dense_baskets;
  using support::sparse_baskets;
  std::vector<mining_input> inputs{
      {"sparse_2k", [] { return sparse_baskets(2000, 200); }, 10, 0, true},
      {"sparse_20k", [] { return sparse_baskets(20'000, 200); }, 100, 0, true}};
  if (!emulator::active()) {
    inputs.push_back({"sparse_2m", [] { return sparse_baskets(2'000'000, 20'000); }, 50, 0, true});
    inputs.push_back({"dense_500k", [] { return dense_baskets(500'000, 40); }, 125'000, 0, true});
  }
  for (const support::basket_case& known : support::basket_cases()) {
    if (!emulator::active() || (known.closed && known.file != "T10I4D100K.dat")) {
      inputs.push_back({known.file, [=] { return known.read(); }, known.min_count, known.frequent,
                        known.closed.has_value()});
    }
  }
  return inputs;
}

enum class scratch : std::uint8_t { workspace, pool, sixteenth };

/// Mines, and returns how many results there are.
using mining_call =
    std::function<std::uint64_t(const transactions_view&, fpgrowth_options, const env&)>;

template <class Policy = fpgrowth_policy<>>
mining_call counting(itemset_kind kind = itemset_kind::frequent) {
  return [=](const transactions_view& transactions, fpgrowth_options options, const env& where) {
    options.kind = kind;
    std::uint64_t count = 0;
    fpgrowth_count<Policy>(transactions, options, count, where).or_throw();
    return count;
  };
}

/// If `finds_all`, the result is checked against the input's known count.
inline void add_mining(const std::string& method, const mining_input& input,
                       const mining_call& call, bool finds_all,
                       scratch source = scratch::workspace) {
  const auto run = [=](benchmark::State& state) {
    static std::map<std::string, support::device_baskets> loaded;
    if (loaded.count(input.name) == 0) {
      loaded.emplace(input.name, input.load());
    }
    const transactions_view transactions = loaded.at(input.name).view();
    const fpgrowth_options options = min_count{input.min_count};
    // The emulator takes seconds to fill gigabytes with garbage.
    const std::size_t full =
        emulator::active() ? 256 << 20 : fpgrowth_workspace_bytes(transactions, options);
    const std::size_t bytes = std::max(source == scratch::sixteenth ? full / 16 : full,
                                       fpgrowth_least_bytes(transactions, options));
    const support::device_array<std::byte> workspace(source == scratch::pool ? 0 : bytes);
    const env where = source == scratch::pool ? env() : env(nullptr, workspace.view());

    mining_call own = call;  // with its own result, which is freed on return
    std::uint64_t results = emulator::active() ? 0 : own(transactions, options, where);
    device_meter meter(state);
    meter.set_floor_bytes(transactions.offsets().size_bytes() +
                          transactions.targets().size_bytes());
    while (state.KeepRunning()) {
      meter.measure([&] { results = own(transactions, options, where); });
    }
    state.counters["results"] = static_cast<double>(results);
    if (finds_all && input.frequent != 0 && results != input.frequent) {
      state.SkipWithError("the count is wrong");
    }
  };
  add_device_benchmark(
      "fpgrowth/" + input.name + "/min_count:" + std::to_string(input.min_count) + "/" + method,
      run, emulator::active() ? 1 : 5);
}

}  // namespace ballast::bench
