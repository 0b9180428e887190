// A group of rows with too many edges for one block is split into parts. Each part leaves its
// totals in scratch memory, and a second launch folds them in a fixed order.

#pragma once

#include <ballast/aggregate/block_gather.cuh>
#include <ballast/aggregate/packed_format.hpp>
#include <ballast/core/launch.cuh>
#include <ballast/core/scratch.cuh>

#include <cstdint>

namespace ballast::detail::aggregation {

/// For each slot, a group's rows, each as its lanes hold it.
template <class Total>
struct partial_totals {
  template <int Size>
  partial_totals(scratch_cursor& cursor, std::int64_t slots, int rows, tiling<Size> tiles)
      : group_rows(rows),
        row_pieces(tiles.tiles() << tiles.team.log2_size),
        totals(cursor.take<Total>(slots * slot_pieces())) {}

  __host__ __device__ std::int64_t slot_pieces() const {
    return std::int64_t{group_rows} * row_pieces;
  }

  __device__ Total& at(int slot, int row, int piece_index) const {
    return totals[(std::int64_t{slot} * group_rows + row) * row_pieces + piece_index];
  }

  int group_rows;
  int row_pieces;
  Total* totals;
};

/// A row of Y, or none if `row` is negative.
template <class Offset>
struct output_row {
  std::int64_t row;
  Offset degree;
};

#pragma GCC visibility push(hidden)
/// `rows(place)` gives the `output_row` at that place, counted through all groups.
template <class Writer, class Rows>
__global__ void __launch_bounds__(block_threads, 2)
    combine_kernel(const __grid_constant__ Writer writer, Rows rows,
                   tiling<Writer::piece_size> tiles, const split_group* splits,
                   unsigned blocks_per_split,
                   partial_totals<typename Writer::total_type> partials) {
  const split_group split = splits[blockIdx.x / blocks_per_split];
  const unsigned team =
      (blockIdx.x % blocks_per_split * block_threads >> tiles.team.log2_size) + tiles.team.index();
  const unsigned row_tiles = partials.row_pieces >> tiles.team.log2_size;
  const auto row = static_cast<int>(team / row_tiles);
  const auto tile = static_cast<int>(team % row_tiles);
  if (split.parts == 0 || row >= partials.group_rows) {
    return;
  }
  const auto output = rows(split.group * partials.group_rows + row);
  const int piece_index = (tile << tiles.team.log2_size) + tiles.team.lane();
  auto total = partials.at(split.first_slot, row, piece_index);
  bool is_whole = true;
#pragma unroll 8
  for (int part = 1; part < split.parts; ++part) {
    fold_into(total, writer.fold, partials.at(split.first_slot + part, row, piece_index));
    is_whole &= rows.has_part(split, part);
  }
  if (output.row >= 0 && is_whole) {
    writer.write(output.row, output.degree, tiles.columns(tile, tiles.team.lane()), total);
  }
}

template <class Writer, class Rows>
status combine_parts(const Writer& writer, Rows rows, tiling<Writer::piece_size> tiles,
                     span<const split_group> splits,
                     partial_totals<typename Writer::total_type> partials, const env& where) {
  if (splits.empty()) {
    return {};
  }
  const std::int64_t blocks_per_split = ceil_div(partials.slot_pieces(), block_threads);
  return launch(combine_kernel<Writer, Rows>,
                task_shape(blocks_per_split * splits.size(), block_threads), where, writer, rows,
                tiles, splits.data(), static_cast<unsigned>(blocks_per_split), partials);
}
#pragma GCC visibility pop

}  // namespace ballast::detail::aggregation
