// The first steps of planning: place the rows in bins, sort each bin's edges by column, and rank
// the columns that several of its rows share.
//
// An edge's *position* is its index in the CSR that has the rows in the order of their places.

#pragma once

#include <ballast/aggregate/packed_format.hpp>
#include <ballast/core/csr_view.cuh>
#include <ballast/core/edge_sort.cuh>
#include <ballast/core/launch.cuh>

#include <cuda/std/limits>

#include <cstdint>

namespace ballast::detail::aggregation {

/// Keys of sorted edges: the bin, the column, and the row within the bin.
template <int Rows>
struct edge_keys {
  static constexpr int row_bits = bit_width(Rows - 1);

  __host__ __device__ std::uint64_t make(std::uint64_t bin, std::uint64_t column, int row) const {
    return (bin << column_bits | column) << row_bits | row;
  }
  __device__ static int row(std::uint64_t key) { return static_cast<int>(key % Rows); }
  __device__ int column(std::uint64_t key) const {
    return static_cast<int>(key >> row_bits & ((std::uint64_t{1} << column_bits) - 1));
  }
  __device__ std::uint64_t bin(std::uint64_t key) const { return key >> (row_bits + column_bits); }
  __device__ static bool same_column(std::uint64_t a, std::uint64_t b) { return (a ^ b) < Rows; }

  int column_bits;
};

/// Keys of shared columns: the bin, the rows that lack the column, and its first sorted edge.
template <int Rows>
struct column_keys {
  __host__ __device__ std::uint64_t make(std::uint64_t bin, int users, std::uint64_t edge) const {
    return (bin * Rows + (Rows - users)) << edge_bits | edge;
  }
  __device__ int first_edge(std::uint64_t key) const {
    return static_cast<int>(key & ((std::uint64_t{1} << edge_bits) - 1));
  }

  int edge_bits;
};

/// A graph's edges, sorted within bins.
template <int Rows>
struct bin_edges {
  /// Calls `body(row, edge)` for the column that starts at sorted edge `first`, once for each row.
  /// An edge's duplicates stay in the remaining CSR.
  template <class Body>
  __device__ void for_each_user(int first, Body body) const {
    for (int edge = first; edge < count && format.same_column(keys[first], keys[edge]);) {
      const std::uint64_t key = keys[edge];
      body(format.row(key), edge);
      ++edge;
      if (edge < count && keys[edge] == key) {
        edge += partition_point(count - edge, [&](int i) { return keys[edge + i] == key; });
      }
    }
  }

  __device__ int place_holding(int position) const {
    return partition_point(places, [&](int place) { return offsets[place + 1] <= position; });
  }

  edge_keys<Rows> format;
  column_keys<Rows> column_format;
  int places;  // the rows, rounded up to whole bins
  int count;
  int no_column;  // given to edges that no `edge_entry` could name
  placed_row* rows;
  int* offsets;  // by place
  const std::uint64_t* keys;
  const std::uint32_t* positions;
};

/// What the host learns of a bin. One more entry marks the end.
struct bin_start {
  int edge;
  int shared_column;
};

#pragma GCC visibility push(hidden)
/// Leaves each place's degree in `offsets`, to be scanned.
template <int Rows, class Vertex, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    place_rows_kernel(csr_view<Vertex, Offset> graph, const std::uint32_t* order,
                      bin_edges<Rows> edges) {
  grid_for_each(edges.places + 1, [&](std::int64_t place) {
    placed_row placed{-1, 0};
    if (place < graph.rows()) {
      const auto row = static_cast<int>(order[place]);
      placed = {row, static_cast<int>(graph.offsets()[row + 1] - graph.offsets()[row])};
    }
    edges.rows[place] = placed;
    edges.offsets[place] = placed.degree;
  });
}

template <int Rows, class Vertex, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    key_edges_kernel(csr_view<Vertex, Offset> graph, bin_edges<Rows> edges, std::uint64_t* keys,
                     std::uint32_t* positions) {
  grid_for_each(edges.count, [&](std::int64_t position) {
    const int place = edges.place_holding(position);
    const std::uint32_t in_row = position - edges.offsets[place];
    const Vertex target = graph.targets()[graph.offsets()[edges.rows[place].row] + in_row];
    const int column = in_row < entry_positions ? static_cast<int>(target) : edges.no_column;
    keys[position] = edges.format.make(place / Rows, column, place % Rows);
    positions[position] = position;
  });
}

/// Lists them in any order, as no two keys are equal and they are sorted next.
template <int Rows>
__global__ void __launch_bounds__(streaming_threads)
    list_shared_columns_kernel(bin_edges<Rows> edges, std::uint64_t* columns, int* count) {
  grid_for_each(edges.count, [&](std::int64_t first) {
    const std::uint64_t key = edges.keys[first];
    if ((first > 0 && edges.format.same_column(edges.keys[first - 1], key)) ||
        edges.format.column(key) == edges.no_column) {
      return;
    }
    int users = 0;
    edges.for_each_user(first, [&](int /*row*/, int /*edge*/) { ++users; });
    if (users > 1) {
      const int place = device_atomic(*count).fetch_add(1, cuda::memory_order_relaxed);
      columns[place] = edges.column_format.make(edges.format.bin(key), users, first);
    }
  });
}

template <int Rows>
__global__ void __launch_bounds__(streaming_threads)
    find_bin_starts_kernel(bin_edges<Rows> edges, span<const std::uint64_t> columns,
                           bin_start* starts) {
  grid_for_each(edges.places / Rows + 1, [&](std::int64_t bin) {
    const std::uint64_t least = edges.column_format.make(bin, Rows, 0);
    const int first = partition_point(static_cast<int>(columns.size()),
                                      [&](int i) { return columns[i] < least; });
    starts[bin] = {edges.offsets[bin * Rows], first};
  });
}

/// `kept_before[p]` counts the remaining edges before position p.
template <int Rows, class Vertex, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    write_remaining_kernel(csr_view<Vertex, Offset> graph, bin_edges<Rows> edges,
                           const int* kept_before, packed_graph packed) {
  grid_for_each(edges.places + 1, [&](std::int64_t place) {
    packed.rows[place] = edges.rows[place];
    packed.remaining_offsets[place] = kept_before[edges.offsets[place]];
  });
  grid_for_each(edges.count, [&](std::int64_t position) {
    const int kept = kept_before[position];
    if (kept_before[position + 1] != kept) {
      const int place = edges.place_holding(position);
      const auto index = graph.offsets()[edges.rows[place].row] + (position - edges.offsets[place]);
      packed.remaining_targets[kept] = static_cast<int>(graph.targets()[index]);
      packed.remaining_edges[kept] = static_cast<int>(index);
    }
  });
}
#pragma GCC visibility pop

}  // namespace ballast::detail::aggregation
