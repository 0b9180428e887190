// Shortest paths on the frontier queue: a vertex joins the next level whenever its distance falls.

#include <ballast/frontier_queue.cuh>

#include <thrust/device_vector.h>

#include <iostream>
#include <limits>
#include <vector>

namespace {

struct relax {
  const int* weights;
  int* distances;

  __device__ bool operator()(ballast::frontier_edge<int, int> edge) const {
    using atomic = cuda::atomic_ref<int, cuda::thread_scope_device>;
    const int through =
        atomic(distances[edge.source]).load(cuda::memory_order_relaxed) + weights[edge.index];
    return through < atomic(distances[edge.target]).fetch_min(through, cuda::memory_order_relaxed);
  }
};

}  // namespace

int main() {
  // The direct edge from 0 to 3 is longer than the way through 2 and 1. Nothing leads to 4.
  thrust::device_vector<int> offsets = std::vector{0, 3, 4, 5, 5, 6};
  thrust::device_vector<int> targets = std::vector{1, 2, 3, 3, 1, 0};
  thrust::device_vector<int> weights = std::vector{5, 1, 9, 1, 2, 1};

  constexpr int far = std::numeric_limits<int>::max();
  thrust::device_vector<int> distances(5, far);
  distances[0] = 0;

  const ballast::csr_view graph{ballast::as_span(offsets), ballast::as_span(targets)};
  ballast::frontier_loop(graph, 0, relax{weights.data().get(), distances.data().get()}).or_throw();

  const std::vector<int> found(distances.begin(), distances.end());
  std::cout << "distance from 0 to 3: " << found[3] << '\n';
  return found == std::vector{0, 3, 1, 4, far} ? 0 : 1;
}
