// A chunk while it is mined: for each row and virtual node, the set of slots that it adds up.

#pragma once

#include <ballast/aggregate/packed_format.hpp>
#include <ballast/core/threads.cuh>

#include <cstdint>

namespace ballast {

/// Some of a chunk's columns.
struct column_set {
  static constexpr int word_count = detail::aggregation::chunk_columns / 32;

  __device__ int size() const {
    int count = 0;
#pragma unroll
    for (const std::uint32_t word : words) {
      count += __popc(word);
    }
    return count;
  }

  __device__ column_set operator&(column_set other) const {
#pragma unroll
    for (int i = 0; i < word_count; ++i) {
      other.words[i] &= words[i];
    }
    return other;
  }

  /// Removes the lowest `count` columns, or all if there are fewer, and returns them.
  __device__ column_set take(int count) {
    column_set taken;
#pragma unroll
    for (int i = 0; i < word_count; ++i) {
      const std::uint32_t before = words[i];
      for (; count > 0 && words[i] != 0; --count) {
        words[i] &= words[i] - 1;
      }
      taken.words[i] = before ^ words[i];
    }
    return taken;
  }

  std::uint32_t words[word_count];
};

namespace detail::aggregation {

struct slot_set {
  __device__ int size() const { return columns.size() + __popcll(virtual_nodes); }

  /// Calls `body(slot)` in rising order.
  template <class Body>
  __device__ void for_each(Body body) const {
    for (int i = 0; i < column_set::word_count; ++i) {
      for (std::uint32_t bits = columns.words[i]; bits != 0; bits &= bits - 1) {
        body(32 * i + lowest_bit(bits));
      }
    }
    for (std::uint64_t bits = virtual_nodes; bits != 0; bits &= bits - 1) {
      body(chunk_columns + __ffsll(static_cast<long long>(bits)) - 1);
    }
  }

  column_set columns;
  std::uint64_t virtual_nodes;
  std::uint64_t padding;  // spreads a warp's sets over the banks
};

/// What a miner is given. Whatever it shares, every row still adds up the same columns.
template <int Rows>
class mined_chunk {
public:
  static constexpr int rows = Rows;

  /// One team sums a virtual node while the block waits, so a larger biclique gets several.
  static constexpr int most_node_columns = 32;

  /// `sets` has the rows, and then room for the virtual nodes.
  __device__ explicit mined_chunk(slot_set* sets) : sets_(sets) {}

  /// The row's columns that no virtual node stands for yet.
  __device__ const column_set& columns_of(int row) const { return sets_[row].columns; }

  __device__ int virtual_nodes() const { return virtual_nodes_; }
  __device__ bool is_full() const { return virtual_nodes_ == chunk_virtual_nodes; }

  /// The additions that are saved if this many rows share this many columns.
  __device__ static int saving(int users, int columns) {
    return users * columns - columns - users * ceil_div(columns, most_node_columns);
  }

  /// Called by the whole warp, with one set. While there is room, makes virtual nodes of it, which
  /// take the place of their columns in each row that has them all.
  __device__ void share(column_set columns) {
    for (int nodes = ceil_div(columns.size(), most_node_columns); nodes > 0 && !is_full();
         --nodes) {
      add_node(columns.take(ceil_div(columns.size(), nodes)));
    }
  }

private:
  __device__ void add_node(const column_set& members) {
    __syncwarp();
    for (int row = lane_index(); row < Rows; row += warp_threads) {
      slot_set& set = sets_[row];
      if ((set.columns & members).size() == members.size()) {
#pragma unroll
        for (int i = 0; i < column_set::word_count; ++i) {
          set.columns.words[i] ^= members.words[i];
        }
        set.virtual_nodes |= std::uint64_t{1} << virtual_nodes_;
      }
    }
    if (lane_index() == 0) {
      sets_[Rows + virtual_nodes_].columns = members;
    }
    ++virtual_nodes_;
    __syncwarp();
  }

  slot_set* sets_;
  int virtual_nodes_ = 0;
};

}  // namespace detail::aggregation
}  // namespace ballast
