// Breadth-first search on the decentralized frontier queue, in one kernel launch.
//
// Level by level, the kernel carries a small frontier in its blocks' sub-queues, pushes a large one
// from a bitmap, or, if the graph is declared symmetric or has its transpose, lets the unreached
// vertices pull.

#pragma once

#include <ballast/bfs/kernel.cuh>
#include <ballast/bfs/tuning.cuh>
#include <ballast/core/csr_view.cuh>
#include <ballast/core/env.cuh>
#include <ballast/core/launch.cuh>
#include <ballast/core/scratch.cuh>

#include <cstddef>

namespace ballast {

/// A search's results, one element a vertex: `depths` alone, or `{depths, parents}`.
template <class Vertex>
struct bfs_output {
  bfs_output(span<depth_t<Vertex>> depths_out, span<Vertex> parents_out = {})
      : depths(depths_out), parents(parents_out) {}

  span<depth_t<Vertex>> depths;
  span<Vertex> parents;
};

namespace detail {

template <class Vertex, class Offset>
struct bfs_scratch {
  exchange_memory<Vertex, Offset> exchange;
  bitmap_word* reached[2];
};

template <class Policy, class Vertex, class Offset>
auto bfs_layout(const csr_view<Vertex, Offset>& graph) {
  return [vertices = graph.rows()](scratch_cursor& cursor) {
    const std::int64_t words = bitmap_words(vertices);
    return bfs_scratch<Vertex, Offset>{
        {cursor, vertices, Policy::queue::centralized},
        {cursor.take<bitmap_word>(words), cursor.take<bitmap_word>(words)}};
  };
}

template <class Vertex>
status check_output(const bfs_output<Vertex>& output, std::int64_t vertices) {
  BALLAST_TRY(check_size("depths", output.depths.size(), vertices));
  if (output.parents.empty()) {
    return {};
  }
  BALLAST_TRY(check_size("parents", output.parents.size(), vertices));
  return overlap(output.depths, output.parents) ? invalid_argument("depths and parents overlap")
                                                : status{};
}

}  // namespace detail

/// The scratch memory that `bfs` needs. It depends only on the number of vertices.
template <class Policy = bfs_policy<>, class Vertex, class Offset>
std::size_t bfs_workspace_bytes(const csr_view<Vertex, Offset>& graph) {
  return detail::scratch_bytes(detail::bfs_layout<Policy>(graph));
}

#pragma GCC visibility push(hidden)
/// Finds each vertex's distance in edges from the nearest of `sources`, up to `limit`.
///
/// A source is its own parent, and other vertices may get a different parent on each run. Vertices
/// that are not reached get `bfs_unreached`. If the search meets a bad source, offset or target,
/// every depth and parent is `bfs_invalid`, and the cause goes to the env's error word.
template <class Policy = bfs_policy<>, class Vertex, class Offset>
status bfs(const csr_view<Vertex, Offset>& graph, detail::non_deduced<source_set<Vertex>> sources,
           max_depth limit, detail::non_deduced<bfs_output<Vertex>> output, const env& where = {}) {
  BALLAST_RANGE(bfs);
  BALLAST_TRY(detail::check_traversal(graph, sources, limit));
  BALLAST_TRY(detail::check_output(output, graph.rows()));

  using storage = typename detail::bfs_search<Policy, Vertex, Offset>::TempStorage;
  const auto run = [&](const detail::bfs_scratch<Vertex, Offset>& scratch) {
    const detail::fault_log faults{scratch.exchange.fault, where.errors()};
    const detail::bfs_problem<Vertex, Offset> problem{
        {graph, sources, limit, scratch.exchange, where},
        detail::checked_csr<Vertex, Offset>::transpose_of(graph, faults),
        graph.has_transpose(),
        graph.is_symmetric(),
        {scratch.reached[0], scratch.reached[1]},
        {output.depths.data(), output.parents.empty() ? nullptr : output.parents.data()}};
    const auto shape =
        detail::persistent_shape<typename Policy::queue>(problem.traversal, sizeof(storage));
    return detail::launch(detail::bfs_kernel<Policy, Vertex, Offset>, shape, where, problem);
  };
  return detail::with_scratch(where, detail::bfs_layout<Policy>(graph), run);
}

/// The same, with no depth limit.
template <class Policy = bfs_policy<>, class Vertex, class Offset>
status bfs(const csr_view<Vertex, Offset>& graph, detail::non_deduced<source_set<Vertex>> sources,
           detail::non_deduced<bfs_output<Vertex>> output, const env& where = {}) {
  return ballast::bfs<Policy>(graph, sources, max_depth{}, output, where);
}
#pragma GCC visibility pop

}  // namespace ballast
