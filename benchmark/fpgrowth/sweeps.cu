// The miner's default policy beside its neighbours, counting the larger inputs.

#include "benchmark/fpgrowth/harness.cuh"
#include "benchmark/support/sweep.hpp"

namespace ballast::bench {
namespace {

template <class Policy>
void sweep(const char* name, Policy /*policy*/) {
  for (const mining_input& input : mining_inputs()) {
    if (input.frequent == 0 || input.frequent > 5'000'000) {
      add_mining(name, input, counting<Policy>(), true);
    }
  }
}

void register_all() {
  sweep(BALLAST_SWEPT(fpgrowth_policy<>));
  sweep(BALLAST_SWEPT(fpgrowth_policy<fpgrowth_shape<512, 1>>));
  sweep(BALLAST_SWEPT(fpgrowth_policy<fpgrowth_shape<256, 3, 256>>));
  sweep(BALLAST_SWEPT(fpgrowth_policy<fpgrowth_shape<>, fpgrowth_forms<64, 6>>));
  sweep(BALLAST_SWEPT(fpgrowth_policy<fpgrowth_shape<256, 2, 1024, 8192>, fpgrowth_forms<64, 11>>));
  sweep(BALLAST_SWEPT(fpgrowth_policy<fpgrowth_shape<>, fpgrowth_forms<>, thread_allocator<>>));
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) {
  return ballast::bench::run_device_benchmarks(argc, argv, ballast::bench::register_all);
}
