// Connected components on the frontier queue: every vertex starts, and the least id spreads.

#include <ballast/core/coo_to_undirected_csr.cuh>
#include <ballast/frontier_queue.cuh>

#include <thrust/device_vector.h>
#include <thrust/sequence.h>

#include <iostream>
#include <set>
#include <vector>

namespace {

struct spread_least {
  int* labels;

  __device__ bool operator()(ballast::frontier_edge<int, int> edge) const {
    using atomic = cuda::atomic_ref<int, cuda::thread_scope_device>;
    const int label = atomic(labels[edge.source]).load(cuda::memory_order_relaxed);
    return label < atomic(labels[edge.target]).fetch_min(label, cuda::memory_order_relaxed);
  }
};

}  // namespace

int main() {
  using ballast::as_span;
  constexpr int vertices = 8;
  thrust::device_vector<int> from = std::vector{7, 5, 3, 6, 4};
  thrust::device_vector<int> to = std::vector{5, 3, 0, 4, 1};

  thrust::device_vector<int> offsets(vertices + 1);
  thrust::device_vector<int> targets(2 * from.size());
  ballast::coo_to_undirected_csr(ballast::coo_view{as_span(from), as_span(to), vertices},
                                 ballast::csr_output{as_span(offsets), as_span(targets)})
      .or_throw();

  thrust::device_vector<int> labels(vertices);
  thrust::sequence(labels.begin(), labels.end());
  const ballast::csr_view graph{as_span(offsets), as_span(targets)};
  ballast::frontier_loop(graph, ballast::every_vertex, spread_least{labels.data().get()})
      .or_throw();

  const std::vector<int> found(labels.begin(), labels.end());
  std::cout << "components: " << std::set(found.begin(), found.end()).size() << '\n';
  return found == std::vector{0, 1, 2, 0, 1, 0, 1, 0} ? 0 : 1;
}
