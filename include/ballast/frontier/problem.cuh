// A traversal as its kernel receives it, and the host side that all traversals share.

#pragma once

#include <ballast/core/checked_csr.cuh>
#include <ballast/core/launch.cuh>
#include <ballast/frontier/arguments.cuh>
#include <ballast/frontier/exchange.cuh>

#include <cuda/std/limits>

#include <cstddef>
#include <cstdint>

namespace ballast::detail {

#pragma GCC visibility push(hidden)
template <class Vertex, class Offset>
struct frontier_problem {
  frontier_problem(const csr_view<Vertex, Offset>& view, source_set<Vertex> first_frontier,
                   max_depth limit, const exchange_memory<Vertex, Offset>& scratch,
                   const env& where)
      : graph(view, {scratch.fault, where.errors()}),
        sources(first_frontier),
        memory(scratch),
        depth_limit(min(limit.value, cuda::std::numeric_limits<depth_t<Vertex>>::max())) {
    const auto edges = static_cast<std::int64_t>(view.targets().size());
    const std::int64_t mean_degree = min(ceil_div(edges, max(view.rows(), 1)), 1 << 12);
    mean_work = static_cast<int>(1 + mean_degree);
    // Twice the mean degree covers most rows in one step; larger teams would only add idle warps.
    max_team_log2 = min(bit_width(2 * mean_degree), 5);
  }

  __host__ __device__ work_t total_work() const { return work_t{graph.edges()} + graph.rows(); }

  checked_csr<Vertex, Offset> graph;
  source_set<Vertex> sources;
  exchange_memory<Vertex, Offset> memory;
  depth_t<Vertex> depth_limit;
  int mean_work;
  int max_team_log2;
};
#pragma GCC visibility pop

template <class Queue, class Vertex, class Offset>
launch_shape persistent_shape(const frontier_problem<Vertex, Offset>& problem,
                              std::size_t shared_bytes) {
  launch_shape shape;
  shape.block_threads = Queue::block_threads;
  shape.useful_threads = static_cast<std::int64_t>(problem.total_work());
  shape.shared_bytes = shared_bytes;
  shape.max_blocks_per_sm = Queue::blocks_per_sm;
  shape.cooperative = true;
  return shape;
}

}  // namespace ballast::detail
