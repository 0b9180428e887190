// Mines one chunk with one block, and measures or stores the result.
//
// Mining twice costs less than keeping every candidate's result until the host has chosen.

#pragma once

#include <ballast/aggregate/plan/bin_edges.cuh>
#include <ballast/aggregate/plan/chunk_sets.cuh>
#include <ballast/aggregate/plan/schedule.hpp>
#include <ballast/core/block_sum.cuh>

namespace ballast::detail::aggregation {

template <int Rows, class Miner>
class chunk_encoder {
  static constexpr int lists = Rows + chunk_virtual_nodes;

public:
  /// One for each column, and one for each list and its end.
  static constexpr int threads = max(chunk_columns, lists + 1);

  struct TempStorage {
    slot_set sets[lists];
    typename block_sum<int, threads>::TempStorage sum;
    int entry_starts[Rows];
    int virtual_nodes;
  };

  /// Collective. Gives each row the set of its columns.
  __device__ chunk_encoder(TempStorage& storage, const bin_edges<Rows>& edges,
                           const std::uint64_t* shared_columns, const chunk_record& chunk)
      : storage_(storage), edges_(edges), bin_(chunk.bin) {
    if (me() < chunk.columns) {
      first_edge_ = edges.column_format.first_edge(shared_columns[chunk.first_column + me()]);
    }
    if (me() < lists) {
      storage_.sets[me()] = {};
    }
    __syncthreads();
    for_each_edge([&](int row, int /*edge*/) {
      atomicOr(&storage_.sets[row].columns.words[me() / 32], 1U << (me() % 32));
    });
    __syncthreads();
  }

  /// Collective.
  __device__ void measure(chunk_record& chunk) {
    const int edges = sum(list_size()).total;
    const int virtual_nodes = mine();
    const int additions = sum(list_size()).total;
    const int list_words = sum(ceil_div(list_size(), list_word_slots)).total;
    if (me() == 0) {
      chunk.size = {edges, virtual_nodes, additions, list_words};
    }
  }

  /// Collective. Clears `is_remaining` at the position of each edge that the chunk takes.
  __device__ void store(const chunk_record& chunk, int index, const packed_graph& packed,
                        int* is_remaining) {
    const chunk_header header = packed.chunks[index];
    if (me() < chunk_columns) {
      const int column = first_edge_ < 0 ? -1 : edges_.format.column(edges_.keys[first_edge_]);
      packed.columns[std::int64_t{index} * chunk_columns + me()] = column;
    }
    if (chunk.is_dense) {
      store_edge_bits(reinterpret_cast<std::uint32_t*>(packed.heap + header.edge_bits));
    }
    store_entries({packed.heap + header.entry_lists}, is_remaining);
    const int virtual_nodes = mine();
    const auto words = sum(ceil_div(list_size(), list_word_slots));
    if (words.total != chunk.size.list_words || virtual_nodes != chunk.size.virtual_nodes) {
      __trap();  // The miner did something else this time, for which there is no room.
    }
    store_list({packed.heap + header.slot_lists}, words.before);
  }

private:
  __device__ static int me() { return static_cast<int>(threadIdx.x); }
  __device__ int list_size() const { return me() < lists ? storage_.sets[me()].size() : 0; }

  template <class Body>
  __device__ void for_each_edge(Body body) const {
    if (first_edge_ >= 0) {
      edges_.for_each_user(first_edge_, body);
    }
  }

  __device__ auto sum(int value) const {
    __syncthreads();
    return block_sum<int, threads>(storage_.sum)(value);
  }

  __device__ int mine() const {
    __syncthreads();
    if (me() < warp_threads) {
      mined_chunk<Rows> chunk(storage_.sets);
      Miner::mine(chunk);
      if (me() == 0) {
        storage_.virtual_nodes = chunk.virtual_nodes();
      }
    }
    __syncthreads();
    return storage_.virtual_nodes;
  }

  __device__ void store_edge_bits(std::uint32_t* bits) const {
    for (int word = 0; me() < Rows && word < column_set::word_count; ++word) {
      bits[(word / step_words * Rows + me()) * step_words + word % step_words] =
          storage_.sets[me()].columns.words[word];
    }
  }

  __device__ void store_entries(entry_lists<Rows> entries, int* is_remaining) const {
    const int start = sum(list_size()).before;
    if (me() <= Rows) {
      entries.starts()[me()] = static_cast<std::uint16_t>(start);
    }
    if (me() < Rows) {
      storage_.entry_starts[me()] = start;
    }
    __syncthreads();
    for_each_edge([&](int row, int edge) {
      const std::uint32_t* words = storage_.sets[row].columns.words;
      int rank = __popc(words[me() / 32] & ((1U << (me() % 32)) - 1));
      for (int word = 0; word < me() / 32; ++word) {
        rank += __popc(words[word]);
      }
      const std::uint32_t position = edges_.positions[edge];
      const std::uint32_t in_row = position - edges_.offsets[bin_ * Rows + row];
      entries.items()[storage_.entry_starts[row] + rank] = in_row << entry_slot_bits | me();
      is_remaining[position] = 0;
    });
  }

  __device__ void store_list(slot_lists<Rows> stored, int start) const {
    if (me() <= lists) {
      stored.starts()[me()] = static_cast<std::uint16_t>(start);
    }
    if (me() < lists) {
      auto* slots = reinterpret_cast<std::uint8_t*>(stored.items() + start);
      int count = 0;
      storage_.sets[me()].for_each(
          [&](int slot) { slots[count++] = static_cast<std::uint8_t>(slot); });
      for (; count % list_word_slots != 0; ++count) {
        slots[count] = identity_slot;
      }
    }
  }

  TempStorage& storage_;
  const bin_edges<Rows>& edges_;
  int bin_;
  int first_edge_ = -1;  // of this thread's column
};

#pragma GCC visibility push(hidden)
/// Measures each chunk if `is_remaining` is null, and otherwise stores it.
template <int Rows, class Miner>
__global__ void __launch_bounds__(chunk_encoder<Rows, Miner>::threads, 1)
    encode_chunks_kernel(const __grid_constant__ bin_edges<Rows> edges,
                         const std::uint64_t* shared_columns, chunk_record* chunks,
                         packed_graph packed, int* is_remaining) {
  using encoder = chunk_encoder<Rows, Miner>;
  __shared__ typename encoder::TempStorage storage;
  chunk_record& chunk = chunks[blockIdx.x];
  encoder mined(storage, edges, shared_columns, chunk);
  if (is_remaining == nullptr) {
    mined.measure(chunk);
  } else {
    mined.store(chunk, blockIdx.x, packed, is_remaining);
  }
}
#pragma GCC visibility pop

}  // namespace ballast::detail::aggregation
