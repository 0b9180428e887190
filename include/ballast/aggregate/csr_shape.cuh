// How a CSR with no plan is cut into tasks. It depends only on sizes, so results never vary.

#pragma once

#include <ballast/aggregate/block_gather.cuh>
#include <ballast/core/csr_view.cuh>

#include <cstdint>

namespace ballast::detail::aggregation {

inline constexpr std::int64_t unknown_degree = cuda::std::numeric_limits<std::int64_t>::max();

/// A block takes a group of `group_rows` rows, unless that has more than `window_edges` edges.
/// Such a group is left to the windows, which lie that far apart along the whole edge array.
template <class Policy, int Size>
struct csr_shape {
  /// No row has more than `most_degree` edges.
  template <class Vertex, class Offset>
  csr_shape(const csr_view<Vertex, Offset>& graph, int width, std::int64_t most_degree)
      : tiles{{}, width, false}, rows(graph.rows()) {
    const auto edges = static_cast<std::int64_t>(graph.targets().size());
    const std::int64_t mean_degree = max(ceil_div(edges, max(rows, 1)), 1);
    const int pieces = min(max(ceil_div(width, Size), Policy::batch), warp_threads);
    tiles.team.log2_size = bit_width(pieces - 1);

    const std::int64_t teams = block_threads >> tiles.team.log2_size;
    const std::int64_t for_work = teams * Policy::team_edges / mean_degree;
    const std::int64_t for_blocks = rows * tiles.tiles() / Policy::least_blocks;
    const std::int64_t for_batch = teams * Policy::batch / mean_degree;
    const std::int64_t wanted = min(for_work, max(for_blocks, for_batch));
    group_rows = static_cast<int>(min(max(wanted, 1), teams * Policy::rows_per_team));
    groups = ceil_div(rows, group_rows);

    // Twice a typical group, unless groups are so few and long that all need splitting.
    const std::int64_t typical = min(2 * mean_degree * group_rows, edges / Policy::least_blocks);
    const std::int64_t least = max(2 * teams * Policy::team_edges, edges / Policy::most_windows);
    window_edges = edges <= Policy::unsplit_edges
                       ? Policy::unsplit_edges
                       : static_cast<int>(min(max(typical, least), 1 << 28));
    const bool may_split = edges > window_edges && most_degree > window_edges / group_rows;
    windows = may_split ? static_cast<int>(ceil_div(edges, window_edges)) : 0;
  }

  __host__ __device__ std::int64_t tasks() const { return windows + groups; }

  tiling<Size> tiles;
  std::int64_t rows;
  std::int64_t groups;
  int group_rows;
  int window_edges;
  int windows;
};

}  // namespace ballast::detail::aggregation
