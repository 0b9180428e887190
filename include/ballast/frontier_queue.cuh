// The decentralized frontier queue, after Hsieh, Cheng, Chang and Kuo (DATE 2023).
//
// `block_frontier_queue` is the sub-queue, a collective for your own kernels. `frontier_loop` runs
// a whole traversal on a grid of them, in one launch, and leaves its meaning to a visit functor.

#pragma once

#include <ballast/core/csr_view.cuh>
#include <ballast/core/env.cuh>
#include <ballast/core/launch.cuh>
#include <ballast/core/scratch.cuh>
#include <ballast/frontier/arguments.cuh>
#include <ballast/frontier/block_queue.cuh>
#include <ballast/frontier/grid_frontier.cuh>
#include <ballast/frontier/tuning.cuh>

#include <cuda/std/type_traits>

#include <cstddef>

namespace ballast {
namespace detail {

#pragma GCC visibility push(hidden)
template <class Policy, class Vertex, class Offset, class Visit>
__global__ void __launch_bounds__(Policy::queue::block_threads, Policy::queue::blocks_per_sm)
    frontier_loop_kernel(const __grid_constant__ frontier_problem<Vertex, Offset> problem,
                         const __grid_constant__ Visit visit) {
  static_assert(cuda::std::is_invocable_r_v<bool, const Visit&, frontier_edge<Vertex, Offset>>,
                "Visit needs `__device__ bool operator()(frontier_edge<Vertex, Offset>) const`");
  using frontier_type = grid_frontier<Policy, Vertex, Offset>;

  frontier_type frontier(dynamic_shared<typename frontier_type::TempStorage>(), problem);
  frontier.start([](Vertex /*source*/) { return true; });
  while (!frontier.done()) {
    frontier.push(visit);
  }
  // The results are the functor's, so there is nothing that could be marked invalid.
  const fault_log& faults = problem.graph.faults();
  if (faults.publish() && faults.caller_word == nullptr) {
    __trap();
  }
}
#pragma GCC visibility pop

template <class Policy, class Vertex, class Offset>
auto frontier_layout(const csr_view<Vertex, Offset>& graph) {
  return [vertices = graph.rows()](scratch_cursor& cursor) {
    return exchange_memory<Vertex, Offset>(cursor, vertices, Policy::queue::centralized);
  };
}

}  // namespace detail

/// The scratch memory that `frontier_loop` needs. It depends only on the number of vertices.
template <class Policy = frontier_policy<>, class Vertex, class Offset>
std::size_t frontier_loop_workspace_bytes(const csr_view<Vertex, Offset>& graph) {
  return detail::scratch_bytes(detail::frontier_layout<Policy>(graph));
}

#pragma GCC visibility push(hidden)
/// Calls `visit(frontier_edge)` for each edge out of the frontier, level by level from `sources`,
/// until a level is empty or at `limit`. The next level holds the targets for which it returns
/// true.
///
/// A level's calls run concurrently, and see all that earlier levels wrote. A vertex accepted k
/// times in one level is expanded between 1 and k times in the next. `visit` must not synchronize.
/// If it has `bool may_accept(Vertex target) const`, that may be asked first, to skip the call.
///
/// Bad sources, offsets and targets are skipped, and reported to the env's error word. If the env
/// has none, the kernel traps at its end, which fails the stream.
template <class Policy = frontier_policy<>, class Vertex, class Offset, class Visit>
status frontier_loop(const csr_view<Vertex, Offset>& graph,
                     detail::non_deduced<source_set<Vertex>> sources, max_depth limit, Visit visit,
                     const env& where = {}) {
  BALLAST_RANGE(frontier_loop);
  BALLAST_TRY(detail::check_traversal(graph, sources, limit));
  using storage = typename detail::grid_frontier<Policy, Vertex, Offset>::TempStorage;
  const auto run = [&](const detail::exchange_memory<Vertex, Offset>& scratch) {
    const detail::frontier_problem<Vertex, Offset> problem(graph, sources, limit, scratch, where);
    const auto shape = detail::persistent_shape<typename Policy::queue>(problem, sizeof(storage));
    return detail::launch(detail::frontier_loop_kernel<Policy, Vertex, Offset, Visit>, shape, where,
                          problem, visit);
  };
  return detail::with_scratch(where, detail::frontier_layout<Policy>(graph), run);
}
#pragma GCC visibility pop

/// The same, with no depth limit.
template <class Policy = frontier_policy<>, class Vertex, class Offset, class Visit>
status frontier_loop(const csr_view<Vertex, Offset>& graph,
                     detail::non_deduced<source_set<Vertex>> sources, Visit visit,
                     const detail::non_deduced<env>& where = {}) {
  return ballast::frontier_loop<Policy>(graph, sources, max_depth{}, visit, where);
}

}  // namespace ballast
