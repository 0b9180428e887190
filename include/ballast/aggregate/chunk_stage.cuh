// One chunk on CUDA cores: stage its columns, sum its virtual nodes, and add each row's list.
//
// A tile is 128 bytes of accumulators, so a team is a quarter of a warp. Shared memory serves
// 16-byte loads by quarters, so the four teams read four different slots with no bank conflict.

#pragma once

#include <ballast/aggregate/block_gather.cuh>
#include <ballast/aggregate/packed_format.hpp>
#include <ballast/aggregate/problem.cuh>

#include <cuda_pipeline_primitives.h>

namespace ballast::detail::aggregation {

inline constexpr int bin_team_log2 = 3;
inline constexpr int bin_team_lanes = 1 << bin_team_log2;
inline constexpr int bin_teams = block_threads / bin_team_lanes;

template <class Real>
inline constexpr int bin_piece_size = widest_load / sizeof(Real);

template <class Real>
using tile_piece = piece<Real, bin_piece_size<Real>>;

__device__ inline int bin_team() { return thread_index() >> bin_team_log2; }
__device__ inline int bin_lane() { return thread_index() & (bin_team_lanes - 1); }

/// Asks the L2 cache for the start of an array that the block reads soon, a line for each thread.
template <class T>
__device__ void prefetch(const T* first, int count) {
  constexpr int line_items = 128 / sizeof(T);
  if (const int i = thread_index() * line_items; i < count) {
    asm volatile("prefetch.global.L2 [%0];" : : "l"(__cvta_generic_to_global(first + i)));
  }
}

/// A team's share of `Columns` consecutive columns: team t has t, t + `bin_teams` and so on.
template <int Columns>
struct team_columns {
  static constexpr int count = Columns / bin_teams;

  __device__ team_columns(const packed_graph& graph, int index) {
    const int* const first = graph.columns + std::int64_t{index} * Columns + bin_team();
#pragma unroll
    for (int c = 0; c < count; ++c) {
      ids[c] = __ldg(first + std::ptrdiff_t{c} * bin_teams);
    }
  }

  int ids[count];
};

/// One lane's way to a tile of X, widened and with its column scales applied.
template <class T, class Source>
struct column_reader {
  using real = accumulator_t<T>;
  static constexpr int size = bin_piece_size<real>;
  using values = tile_piece<real>;

  template <int Count>
  __device__ void read(const int (&rows)[Count], values (&result)[Count]) const {
    typename Source::loaded loaded[Count];
    source.load(rows, columns, loaded);
#pragma unroll
    for (int c = 0; c < Count; ++c) {
      const real factor = rows[c] >= 0 ? factors.of_column(rows[c]) : 0;
#pragma unroll
      for (int i = 0; i < size; ++i) {
        result[c][i] = factor * widen(loaded[c][i]);
      }
    }
  }

  const Source& source;
  const edge_factors<real>& factors;
  lane_columns columns;
};

/// Collective. A block barrier must follow.
template <class Reader, class Values>
__device__ void stage_columns(const Reader& reader, const team_columns<chunk_columns>& columns,
                              Values (*slots)[bin_team_lanes]) {
  Values values[chunk_columns / bin_teams];
  reader.read(columns.ids, values);
#pragma unroll
  for (int c = 0; c < chunk_columns / bin_teams; ++c) {
    slots[c * bin_teams + bin_team()][bin_lane()] = values[c];
  }
}

/// Staged columns, as `block_gather` reads them.
template <class Values>
struct slot_source {
  using loaded = Values;
  static constexpr bool needs_edges = false;

  template <int Batch>
  __device__ void load(const int (&rows)[Batch], lane_columns /*columns*/,
                       loaded (&pieces)[Batch]) const {
#pragma unroll
    for (int b = 0; b < Batch; ++b) {
      pieces[b] = slots[max(rows[b], 0)][bin_lane()];
    }
  }

  template <class Real, class Edge>
  __device__ static Real value(const loaded& row, int i, Real factor, Edge /*edge*/) {
    return factor * row[i];
  }

  const Values (*slots)[bin_team_lanes];
};

template <int Rows, class Real, class Fold>
class chunk_stage {
  using values = tile_piece<Real>;
  static constexpr int size = bin_piece_size<Real>;
  static constexpr int rows_per_team = Rows / bin_teams;

  /// Longer lists, which only a dense chunk with no bicliques has, are read where they lie.
  static constexpr unsigned staged_units = (12 << 10) / sizeof(heap_unit);

public:
  struct TempStorage {
    values slots[chunk_slots][bin_team_lanes];
    heap_unit lists[staged_units + 1];
  };

  __device__ chunk_stage(TempStorage& storage, const packed_graph& graph, const Fold& fold)
      : storage_(storage), graph_(graph), fold_(fold) {}

  /// Collective, and starts with a block barrier.
  template <class Reader>
  __device__ void add(int chunk, bool has_next, const Reader& reader,
                      values (&totals)[rows_per_team]) {
    const chunk_header header = graph_.chunks[chunk];
    const team_columns<chunk_columns> columns(graph_, chunk);
    __syncthreads();
    const slot_lists<Rows> lists = start_copy(header);
    stage_columns(reader, columns, storage_.slots);
    if (bin_team() == 0) {
      storage_.slots[identity_slot][bin_lane()] = identity_piece<size>(fold_);
    }
    if (has_next) {
      expect(chunk + 1);
    }
    __pipeline_wait_prior(0);
    __syncthreads();

    if (header.virtual_nodes > 0) {
      sum_virtual_nodes(lists, header.virtual_nodes);
      __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < rows_per_team; ++i) {
      add_list(lists, i * bin_teams + bin_team(), totals[i]);
    }
  }

private:
  __device__ void expect(int chunk) const {
    const chunk_header header = graph_.chunks[chunk];
    prefetch(graph_.columns + std::int64_t{chunk} * chunk_columns, chunk_columns);
    prefetch(graph_.heap + header.slot_lists, header.entry_lists - header.slot_lists);
  }

  __device__ slot_lists<Rows> start_copy(chunk_header header) const {
    heap_unit* const stored = graph_.heap + header.slot_lists;
    const unsigned units = header.entry_lists - header.slot_lists;
    if (units > staged_units) {
      return {stored};
    }
#pragma unroll 1
    for (unsigned i = thread_index(); i < units; i += block_threads) {
      __pipeline_memcpy_async(storage_.lists + i, stored + i, sizeof(heap_unit));
    }
    __pipeline_commit();
    return {storage_.lists};
  }

  /// The miner keeps virtual nodes small, so no team has much more to do than another.
  __device__ void sum_virtual_nodes(slot_lists<Rows> lists, int count) const {
#pragma unroll 1
    for (int node = bin_team(); node < count; node += bin_teams) {
      values total = identity_piece<size>(fold_);
      add_list(lists, Rows + node, total);
      storage_.slots[chunk_columns + node][bin_lane()] = total;
    }
  }

  /// Reads a word ahead, for which the heap and the staged copy both have room.
  __device__ void add_list(slot_lists<Rows> lists, int list, values& total) const {
    const int lane = bin_lane();
    const int end = lists.starts()[list + 1];
    int word = lists.starts()[list];
    list_word next = lists.items()[word];
#pragma unroll 1
    while (word < end) {
      const list_word slots = next;
      next = lists.items()[++word];
#pragma unroll
      for (int i = 0; i < list_word_slots; ++i) {
        const unsigned slot = __byte_perm(slots, 0, 0x4440 + i);
        fold_into(total, fold_, storage_.slots[slot][lane]);
      }
    }
  }

  TempStorage& storage_;
  const packed_graph& graph_;
  const Fold& fold_;
};

}  // namespace ballast::detail::aggregation
