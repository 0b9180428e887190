// Turns an edge list into a symmetric CSR on the device. Both directions of each edge are sorted by
// column and then by row, which brings duplicates together, and a scan leaves those out.

#pragma once

#include <ballast/core/coo_view.cuh>
#include <ballast/core/csr_builder.cuh>

#include <cub/device/device_scan.cuh>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace ballast {
namespace detail {

template <class Vertex>
struct two_way_reader {
  coo_reader<Vertex> one_way;

  __device__ std::int64_t size() const { return 2 * one_way.size(); }
  __device__ void check() const {}

  __device__ coo_entry<Vertex> operator[](std::int64_t i) const {
    const coo_entry<Vertex> edge = one_way[i / 2];
    return i % 2 == 0 ? edge : coo_entry<Vertex>{edge.column, edge.row};
  }
};

/// 1 for the first of each run of equal sorted edges, else 0.
template <class Key>
struct is_distinct_edge {
  const Key* rows;
  const Key* columns;

  __host__ __device__ Key operator()(int i) const {
    return i == 0 || rows[i] != rows[i - 1] || columns[i] != columns[i - 1] ? 1 : 0;
  }
};

#pragma GCC visibility push(hidden)
template <class Key, class Vertex, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    write_distinct_kernel(const Key* rows, const Key* columns, const Key* distinct_through,
                          fault_log faults, csr_output<Vertex, Offset> output) {
  const auto edges = static_cast<std::int64_t>(output.targets.size());
  const auto kept_before = [&](std::int64_t i) {
    return i == 0 ? 0 : static_cast<std::int64_t>(distinct_through[i - 1]);
  };
  write_offsets(output.offsets, rows, edges, faults, kept_before);
  grid_for_each(edges, [&](std::int64_t i) {
    if (kept_before(i + 1) != kept_before(i)) {
      output.targets[kept_before(i)] = static_cast<Vertex>(columns[i]);
    }
  });
}

template <class Vertex>
class undirected_builder {
  using key = cuda::std::make_unsigned_t<Vertex>;

public:
  undirected_builder(scratch_cursor& cursor, const coo_view<Vertex>& edges)
      : edges_(edges), sorter_(cursor, 2 * edges.sources.size(), max(edges.rows, 0)) {
    // As for the sort, a failure here means that there is no device.
    static_cast<void>(count_distinct(nullptr));
    scan_storage_ = cursor.take<std::byte>(scan_bytes_);
  }

  template <class Offset>
  status run(const csr_output<Vertex, Offset>& output, const env& where) {
    const fault_log faults = sorter_.faults(where);
    BALLAST_TRY(sorter_.load(two_way_reader<Vertex>{{edges_, faults}}, false, where));
    BALLAST_TRY(sorter_.sort(where));
    std::swap(sorter_.keys, sorter_.payloads);
    BALLAST_TRY(sorter_.sort(where));
    BALLAST_TRY(cuda_status(count_distinct(where.stream()), "merging edges"));
    return launch(write_distinct_kernel<key, Vertex, Offset>,
                  streaming_shape(max(output.targets.size(), output.offsets.size())), where,
                  sorter_.keys.Current(), sorter_.payloads.Current(), sorter_.keys.Alternate(),
                  faults, output);
  }

private:
  /// Into the sort's spare keys. Only measures while there is no storage.
  cudaError_t count_distinct(cudaStream_t stream) {
    const auto flags = thrust::make_transform_iterator(
        thrust::counting_iterator<int>(0),
        is_distinct_edge<key>{sorter_.keys.Current(), sorter_.payloads.Current()});
    return cub::DeviceScan::InclusiveSum(scan_storage_, scan_bytes_, flags,
                                         sorter_.keys.Alternate(), static_cast<int>(sorter_.count),
                                         stream);
  }

  coo_view<Vertex> edges_;
  edge_sorter<key, key> sorter_;
  std::size_t scan_bytes_ = 0;
  void* scan_storage_ = nullptr;
};
#pragma GCC visibility pop

template <class Vertex>
auto undirected_layout(const coo_view<Vertex>& edges) {
  return [edges](scratch_cursor& cursor) {
    return undirected_builder<Vertex>(cursor, edges);
  };
}

}  // namespace detail

template <class Vertex, class Offset>
std::size_t coo_to_undirected_csr_workspace_bytes(const coo_view<Vertex>& edges,
                                                  const csr_output<Vertex, Offset>& /*output*/) {
  return detail::scratch_bytes(detail::undirected_layout(edges));
}

#pragma GCC visibility push(hidden)
/// Adds each edge's reverse, merges duplicates and sorts each row. Takes fewer than 2^30 edges.
///
/// The output's targets have room for twice the input's edges, and the last offset says how many
/// are in use. A `csr_view` accepts the unused tail, so nothing need be read back.
template <class Vertex, class Offset>
status coo_to_undirected_csr(const coo_view<Vertex>& edges,
                             const csr_output<Vertex, Offset>& output, const env& where = {}) {
  BALLAST_RANGE(coo_to_undirected_csr);
  BALLAST_TRY(detail::check_shape(edges));
  BALLAST_TRY(detail::check_square("edges", edges.rows, edges.columns));
  if (edges.sources.size() >= std::size_t{1} << 30) {  // CUDA 12.4's scan counts in an int
    return detail::invalid_argument("edges has " + std::to_string(edges.sources.size()) +
                                    " edges, but the limit is 2^30 - 1");
  }
  if (!output.edge_order.empty()) {
    return detail::invalid_argument("output's edge_order must be empty: merged edges have none");
  }
  BALLAST_TRY(detail::check_csr_output(output, edges.rows, 2 * edges.sources.size()));
  return detail::with_scratch(where, detail::undirected_layout(edges),
                              [&](auto builder) { return builder.run(output, where); });
}
#pragma GCC visibility pop

}  // namespace ballast
