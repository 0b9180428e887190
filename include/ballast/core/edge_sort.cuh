// Sorts edges by row, which is most of building a CSR. Keys are single vertex ids and the sort is
// stable, so it takes only the passes that the row count needs, and its result never varies.
//
// Edges come from a reader: `size()` of them, each `operator[](i)`, after the grid calls `check()`.

#pragma once

#include <ballast/core/arithmetic.hpp>
#include <ballast/core/coo_view.cuh>
#include <ballast/core/fault.cuh>
#include <ballast/core/launch.cuh>
#include <ballast/core/scratch.cuh>

#include <cub/device/device_radix_sort.cuh>
#include <cuda/std/type_traits>

#include <cstddef>
#include <cstdint>

namespace ballast::detail {

#pragma GCC visibility push(hidden)
template <class Reader, class Key, class Payload>
__global__ void __launch_bounds__(streaming_threads)
    load_edges_kernel(Reader edges, bool carry_index, Key* rows, Payload* payloads) {
  edges.check();
  grid_for_each(edges.size(), [&](std::int64_t i) {
    const auto edge = edges[i];
    rows[i] = edge.row;
    payloads[i] = carry_index ? static_cast<Payload>(i) : static_cast<Payload>(edge.column);
  });
}

/// Each row carries a `Payload` along: its column, or its index among the reader's edges.
template <class Key, class Payload>
struct edge_sorter {
  /// No key passes `largest_key`.
  edge_sorter(scratch_cursor& cursor, std::int64_t edges, std::int64_t largest_key)
      : count(edges), key_bits(max(bit_width(largest_key), 1)), fault(cursor.take<fault_word>(1)) {
    for (int i = 0; i < 2; ++i) {
      keys.d_buffers[i] = cursor.take<Key>(count);
      payloads.d_buffers[i] = cursor.take<Payload>(count);
    }
    // This fails only with no device, which the first call on the stream reports.
    static_cast<void>(
        cub::DeviceRadixSort::SortPairs(nullptr, cub_bytes, keys, payloads, count, 0, key_bits));
    cub_storage = cursor.take<std::byte>(cub_bytes);
  }

  fault_log faults(const env& where) const { return {fault, where.errors()}; }

  template <class Reader>
  status load(const Reader& edges, bool carry_index, const env& where) {
    BALLAST_TRY(zero_scratch(fault, where));
    return launch(load_edges_kernel<Reader, Key, Payload>, streaming_shape(count), where, edges,
                  carry_index, keys.Current(), payloads.Current());
  }

  status sort(const env& where) {
    return cuda_status(cub::DeviceRadixSort::SortPairs(cub_storage, cub_bytes, keys, payloads,
                                                       count, 0, key_bits, where.stream()),
                       "sorting edges");
  }

  std::int64_t count;
  int key_bits;
  fault_word* fault;
  cub::DoubleBuffer<Key> keys;
  cub::DoubleBuffer<Payload> payloads;
  std::size_t cub_bytes = 0;
  void* cub_storage;
};
#pragma GCC visibility pop

}  // namespace ballast::detail
