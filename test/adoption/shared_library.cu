// Built twice, for two architectures. Both copies instantiate the very same templates.

#include <ballast/frontier_queue.cuh>

#include "examples/support/device_array.cuh"

#include <algorithm>
#include <vector>

// NOLINTNEXTLINE(misc-use-internal-linkage): the two libraries must share this name
struct note_architecture {
  int* seen;

  __device__ bool operator()(ballast::frontier_edge<int, int> /*edge*/) const {
#ifdef __CUDA_ARCH__
    *seen = __CUDA_ARCH__;
#endif
    return false;
  }
};

/// Whether the kernel that ran was this library's own.
extern "C" bool ENTRY_POINT() {
  using ballast::support::device_array;
  const device_array<int> offsets(std::vector{0, 1});
  const device_array<int> targets(std::vector{0});
  const device_array<int> seen(std::vector{0});
  const ballast::csr_view graph{offsets.view(), targets.view()};
  ballast::frontier_loop(graph, 0, note_architecture{seen.data()}).or_throw();

  const std::vector own{__CUDA_ARCH_LIST__};
  return std::find(own.begin(), own.end(), seen.at(0)) != own.end();
}
