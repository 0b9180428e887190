// Sweeps of the SM count and of each policy. Queues are compared pushing only, as a pull uses none.

#include "benchmark/bfs/harness.cuh"
#include "benchmark/support/sweep.hpp"

namespace ballast::bench {
namespace {

template <class Queue, class Degrees = degree_policy<>>
using pushing = bfs_policy<Queue, Degrees, push_direction>;

void sweep_sms(const shared_workload& workload) {
  const int all = device_attribute(cudaDevAttrMultiProcessorCount);
  for (const int divisor : {64, 16, 4, 2, 1}) {
    const int sms = std::max(all / divisor, 1);
    const std::string suffix = "/sms:" + std::to_string(sms);
    add_search(workload, "decentralized" + suffix, with_workspace<pushing<queue_policy<>>>(sms));
    add_search(workload, "centralized" + suffix,
               with_workspace<pushing<centralized_queue_policy<>>>(sms));
  }
}

template <int... Capacities>
void sweep_capacity(const shared_workload& workload) {
  (add_search(workload, "decentralized/capacity:" + std::to_string(Capacities),
              with_workspace<pushing<queue_policy<1024, Capacities>>>()),
   ...);
}

/// Each differs from the default in one way.
void sweep_tuning(const shared_workload& workload) {
  const auto add = [&](const char* name, auto policy) {
    add_search(workload, name, with_workspace<decltype(policy)>());
  };
  add(BALLAST_SWEPT(bfs_policy<>));
  add(BALLAST_SWEPT(bfs_policy<queue_policy<512>>));
  add(BALLAST_SWEPT(bfs_policy<queue_policy<512, 1024, 2>>));
  add(BALLAST_SWEPT(bfs_policy<queue_policy<>, degree_policy<8>>));
  add(BALLAST_SWEPT(bfs_policy<queue_policy<>, degree_policy<4, 512>>));
  add(BALLAST_SWEPT(bfs_policy<queue_policy<>, degree_policy<>, adaptive_direction<40>>));
}

void register_all() {
  const bool small = emulator::active();
  for (const shared_workload& workload :
       {small ? rmat_workload(16, 16) : rmat_workload(21, 48), grid_workload(small ? 96 : 1024)}) {
    sweep_sms(workload);
    sweep_capacity<32, 256, 1024, 4096>(workload);
    sweep_tuning(workload);
  }
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) {
  return ballast::bench::run_device_benchmarks(argc, argv, ballast::bench::register_all);
}
