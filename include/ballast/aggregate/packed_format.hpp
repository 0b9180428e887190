// A graph packed into bins, as a plan stores it.
//
// A bin's shared columns come in chunks. A block stages a chunk's rows of X in slots of shared
// memory, sums each virtual node into a slot of its own, and then adds to each row of Y the slots
// on that row's list. The bin's other edges form the remaining CSR.

#pragma once

#include <ballast/core/arithmetic.hpp>

#include <cstddef>
#include <cstdint>

namespace ballast::detail::aggregation {

/// Slots are named by one byte: the columns, the virtual nodes, and the identity, which pads lists.
inline constexpr int chunk_slots = 256;
inline constexpr int chunk_columns = 192;
inline constexpr int identity_slot = chunk_slots - 1;
inline constexpr int chunk_virtual_nodes = identity_slot - chunk_columns;

/// A list is whole words of four slots.
using list_word = std::uint32_t;
inline constexpr int list_word_slots = 4;

/// An edge's slot, under its position in its row.
using edge_entry = std::uint32_t;
inline constexpr int entry_slot_bits = 8;
inline constexpr std::uint32_t entry_positions = std::uint32_t{1} << (32 - entry_slot_bits);

/// Chunks' data lies in one heap, in units that one copy can move.
struct alignas(16) heap_unit {
  std::uint32_t words[4];
};

/// Lists of 32-bit items, laid end to end after the 16-bit index at which each starts.
template <int Lists>
struct packed_lists {
  static constexpr std::size_t header_units =
      ceil_div((Lists + 1) * sizeof(std::uint16_t), sizeof(heap_unit));

  BALLAST_HOST_DEVICE static constexpr std::size_t units(std::size_t items) {
    return header_units + ceil_div(items * sizeof(std::uint32_t), sizeof(heap_unit));
  }

  BALLAST_HOST_DEVICE std::uint16_t* starts() const {
    return reinterpret_cast<std::uint16_t*>(data);
  }
  BALLAST_HOST_DEVICE std::uint32_t* items() const {
    return reinterpret_cast<std::uint32_t*>(data + header_units);
  }

  heap_unit* data;
};

/// The rows' lists, and then the virtual nodes'.
template <int Rows>
using slot_lists = packed_lists<Rows + chunk_virtual_nodes>;

/// Each row's own edges, for calls with weights, which no virtual node could stand for.
template <int Rows>
using entry_lists = packed_lists<Rows>;

/// For tensor cores: a bit for each edge, at [step][row][word], with two words a step.
inline constexpr int step_columns = 64;
inline constexpr int step_words = step_columns / 32;

template <int Rows>
inline constexpr std::size_t edge_bits_units = Rows * chunk_columns / 8 / sizeof(heap_unit);

/// Where a chunk's data starts in the heap.
struct alignas(16) chunk_header {
  std::uint32_t slot_lists;
  std::uint32_t entry_lists;
  std::uint32_t edge_bits;  // of a dense chunk
  std::uint32_t virtual_nodes;
};

/// A bin, or a part of one.
struct alignas(16) bin_task {
  static constexpr int none = -1;

  int bin;
  int first_chunk;
  int end_of_dense;  // dense chunks come first
  int end_chunk;
  int first_remaining;
  int end_remaining;
  int slot = none;  // for its totals, if the bin is split
  int next = none;  // the same block's next task
};

/// Its parts have consecutive slots. An entry with no parts is unused.
struct alignas(16) split_group {
  std::int64_t group;
  int first_slot;
  int parts;
};

/// A row of the caller's graph, at its place in the bins. A negative row pads the last bin.
struct alignas(8) placed_row {
  int row;
  int degree;
};

/// Graphs that need wider indices than these are not packed.
struct packed_graph {
  placed_row* rows = nullptr;
  int* remaining_offsets = nullptr;  // by place
  int* remaining_targets = nullptr;
  int* remaining_edges = nullptr;  // in the caller's CSR
  chunk_header* chunks = nullptr;
  int* columns = nullptr;  // `chunk_columns` a chunk, padded with -1
  heap_unit* heap = nullptr;
  bin_task* tasks = nullptr;  // block b starts with task b
  split_group* splits = nullptr;
  int blocks = 0;
  int split_bins = 0;
  int slots = 0;
};

}  // namespace ballast::detail::aggregation
