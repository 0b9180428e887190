// Reverses every edge of a CSR on the device.

#pragma once

#include <ballast/core/checked_csr.cuh>
#include <ballast/core/csr_builder.cuh>

#include <cstddef>
#include <cstdint>

namespace ballast {
namespace detail {

template <class Vertex, class Offset>
struct reversing_reader {
  checked_csr<Vertex, Offset> graph;

  __device__ std::int64_t size() const { return graph.edges(); }
  __device__ void check() const { graph.check_offsets(); }

  __device__ coo_entry<Vertex> operator[](std::int64_t i) const {
    const auto edge = static_cast<typename checked_csr<Vertex, Offset>::edge_type>(i);
    if (graph.holds(edge) && graph.check_target(graph.raw_target(edge), edge)) {
      return {graph.raw_target(edge), graph.row_of(edge)};
    }
    return {graph.columns(), 0};
  }
};

}  // namespace detail

template <class Vertex, class Offset>
std::size_t transpose_workspace_bytes(const csr_view<Vertex, Offset>& /*graph*/,
                                      const csr_output<Vertex, Offset>& output) {
  return detail::builder_bytes(output);
}

#pragma GCC visibility push(hidden)
/// The output has a row for each of `graph`'s columns, and as many targets. Its rows are sorted.
template <class Vertex, class Offset>
status transpose(const csr_view<Vertex, Offset>& graph,
                 const detail::non_deduced<csr_output<Vertex, Offset>>& output,
                 const env& where = {}) {
  BALLAST_RANGE(transpose);
  BALLAST_TRY(detail::check_shape(graph));
  BALLAST_TRY(detail::check_csr_output(output, graph.columns(), graph.targets().size()));
  const auto make_reader = [&](detail::fault_log faults) {
    return detail::reversing_reader<Vertex, Offset>{{graph, faults}};
  };
  return detail::build_csr(make_reader, output, where);
}
#pragma GCC visibility pop

}  // namespace ballast
