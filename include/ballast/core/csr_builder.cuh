// Builds a CSR from any reader of edges: the part that coo_to_csr and transpose share.

#pragma once

#include <ballast/core/csr_view.cuh>
#include <ballast/core/edge_sort.cuh>

#include <cuda/std/type_traits>

#include <cstddef>
#include <cstdint>

namespace ballast {

/// Where a CSR is written. If an input id or offset is bad, every offset is set to -1, which every
/// call that reads the graph refuses, and the cause goes to the env's error word.
template <class Vertex, class Offset>
struct csr_output {
  span<Offset> offsets;  // one more than there are rows
  span<Vertex> targets;

  /// Optional: the input edge that each target came from, to reorder edge values with.
  span<Offset> edge_order = {};
};

template <class Offset, class Vertex, class... Order>
csr_output(span<Offset>, span<Vertex>, Order...) -> csr_output<Vertex, Offset>;

namespace detail {

/// Called by the whole grid. `kept_before(i)` is how many of the first i sorted edges are kept.
template <class Offset, class Key, class KeptBefore>
__device__ void write_offsets(span<Offset> offsets, const Key* sorted_rows, std::int64_t edges,
                              const fault_log& faults, KeptBefore kept_before) {
  const bool invalid = faults.publish();
  grid_for_each(offsets.size(), [&](std::int64_t row) {
    const std::int64_t first = detail::partition_point(
        edges, [&](std::int64_t i) { return sorted_rows[i] < static_cast<Key>(row); });
    offsets[row] = static_cast<Offset>(invalid ? -1 : kept_before(first));
  });
}

#pragma GCC visibility push(hidden)
template <class Reader, class Key, class Payload, class Vertex, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    write_csr_kernel(Reader edges, const Key* rows, const Payload* payloads, fault_log faults,
                     csr_output<Vertex, Offset> output) {
  write_offsets(output.offsets, rows, edges.size(), faults, [](std::int64_t i) { return i; });
  grid_for_each(edges.size(), [&](std::int64_t i) {
    if (output.edge_order.empty()) {
      output.targets[i] = static_cast<Vertex>(payloads[i]);
    } else {
      output.targets[i] = edges[payloads[i]].column;
      output.edge_order[i] = static_cast<Offset>(payloads[i]);
    }
  });
}

/// Calls `use(layout)` with the scratch layout for sorting `output`'s edges. Columns ride along
/// with their rows unless the order is wanted, which costs a gather.
template <class Vertex, class Offset, class Use>
auto with_builder_layout(const csr_output<Vertex, Offset>& output, Use use) {
  using key = cuda::std::make_unsigned_t<Vertex>;
  using index = cuda::std::make_unsigned_t<Offset>;
  const auto edges = static_cast<std::int64_t>(output.targets.size());
  const auto rows = max(static_cast<std::int64_t>(output.offsets.size()) - 1, 0);
  if (output.edge_order.empty()) {
    return use([=](scratch_cursor& cursor) { return edge_sorter<key, key>(cursor, edges, rows); });
  }
  return use([=](scratch_cursor& cursor) { return edge_sorter<key, index>(cursor, edges, rows); });
}

template <class Vertex, class Offset>
std::size_t builder_bytes(const csr_output<Vertex, Offset>& output) {
  return with_builder_layout(output, [](auto layout) { return scratch_bytes(layout); });
}

template <class Vertex, class Offset>
status check_csr_output(const csr_output<Vertex, Offset>& output, std::int64_t rows,
                        std::size_t edges) {
  BALLAST_TRY(check_edge_count<Offset>("output", edges));
  BALLAST_TRY(check_size("output's offsets", output.offsets.size(), rows + 1));
  BALLAST_TRY(check_size("output's targets", output.targets.size(), edges));
  if (output.edge_order.empty()) {
    return {};
  }
  return check_size("output's edge_order", output.edge_order.size(), edges);
}

template <class Reader, class Key, class Payload, class Vertex, class Offset>
status sort_into_csr(const Reader& edges, edge_sorter<Key, Payload>& sorter,
                     const csr_output<Vertex, Offset>& output, const env& where) {
  BALLAST_TRY(sorter.load(edges, !output.edge_order.empty(), where));
  BALLAST_TRY(sorter.sort(where));
  return launch(write_csr_kernel<Reader, Key, Payload, Vertex, Offset>,
                streaming_shape(max(output.targets.size(), output.offsets.size())), where, edges,
                sorter.keys.Current(), sorter.payloads.Current(), sorter.faults(where), output);
}

/// `make_reader(fault_log)` gives as many edges as `output` has targets. Those whose row is the
/// row count are left out.
template <class Vertex, class Offset, class MakeReader>
status build_csr(MakeReader make_reader, const csr_output<Vertex, Offset>& output,
                 const env& where) {
  return with_builder_layout(output, [&](auto layout) {
    return with_scratch(where, layout, [&](auto sorter) {
      return sort_into_csr(make_reader(sorter.faults(where)), sorter, output, where);
    });
  });
}
#pragma GCC visibility pop

}  // namespace detail
}  // namespace ballast
