// The default policies beside their neighbours, in a float sum of width 128.

#include "benchmark/aggregate/sum.cuh"
#include "benchmark/support/sweep.hpp"

namespace ballast::bench {
namespace {

void sweep_plans(const shared_graph& input) {
  const auto add = [&](const char* name, auto policy) {
    add_sum<float, aggregate_plan<decltype(policy)>>(input, 128, name);
  };
  add(BALLAST_SWEPT(aggregate_policy<>));
  add(BALLAST_SWEPT(aggregate_policy<bin_policy<64>>));
  add(BALLAST_SWEPT(aggregate_policy<bin_policy<256>>));
  add(BALLAST_SWEPT(
      aggregate_policy<bin_policy<>, community_order<>, greedy_miner<>, tensor_cores<3, 8>>));
}

void sweep_csr(const shared_graph& input) {
  const auto add = [&](const char* name, auto policy) {
    add_sum<float, no_plan, decltype(policy)>(input, 128, name);
  };
  add(BALLAST_SWEPT(csr_policy<>));
  add(BALLAST_SWEPT(csr_policy<8>));
}

void register_all() {
  std::vector inputs{generated_graph("communities_1k", support::communities{4, 256, 40, 90})};
  if (!emulator::active()) {
    inputs.push_back(generated_graph("communities_33k", support::communities{64, 512, 100, 95}));
    inputs.push_back(generated_graph("communities_233k", support::communities{}));
  }
  for (const shared_graph& input : inputs) {
    sweep_plans(input);
    sweep_csr(input);
  }
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) {
  return ballast::bench::run_device_benchmarks(argc, argv, ballast::bench::register_all);
}
