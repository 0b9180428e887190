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
  sweep<fpgrowth_shape<512, 1>>("block_512");
  sweep<fpgrowth_shape<256, 3, 256>>("warp_rows_256");
  sweep<fpgrowth_shape<>, fpgrowth_forms<64, 6>>("lattice_6");
  sweep<fpgrowth_shape<256, 2, 1024, 8192>, fpgrowth_forms<64, 11>>("lattice_11");
  sweep<fpgrowth_shape<>, fpgrowth_forms<>, thread_allocator<>>("thread_allocator");
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) {
  return ballast::bench::run_device_benchmarks(argc, argv, ballast::bench::register_all);
}
