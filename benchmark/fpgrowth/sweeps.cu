// The miner's default policy beside its neighbours, counting the larger inputs.

#include "benchmark/fpgrowth/harness.cuh"

namespace ballast::bench {
namespace {

template <class... Choices>
void sweep(const std::string& name) {
  for (const mining_input& input : mining_inputs()) {
    if (input.frequent == 0 || input.frequent > 5'000'000) {
      add_mining(name, input, counting<fpgrowth_policy<Choices...>>(), true);
    }
  }
}

void register_all() {
  sweep<>("default");
  sweep<fpgrowth_shape<256, 3>>("b256x3");
  sweep<fpgrowth_shape<256, 2>>("b256x2");
  sweep<fpgrowth_shape<512, 2>>("b512x2");
  sweep<fpgrowth_shape<256, 3, 256>>("rows256");
  sweep<fpgrowth_shape<256, 3>, fpgrowth_forms<64, 8>>("lattice_8");
  sweep<fpgrowth_shape<256, 3, 1024, 8192>, fpgrowth_forms<64, 11>>("lattice_11");
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) {
  return ballast::bench::run_device_benchmarks(argc, argv, ballast::bench::register_all);
}
