// Turns an edge list into a CSR on the device.

#pragma once

#include <ballast/core/coo_view.cuh>
#include <ballast/core/csr_builder.cuh>

#include <cstddef>

namespace ballast {

template <class Vertex, class Offset>
std::size_t coo_to_csr_workspace_bytes(const coo_view<Vertex>& /*edges*/,
                                       const csr_output<Vertex, Offset>& output) {
  return detail::builder_bytes(output);
}

#pragma GCC visibility push(hidden)
/// Keeps every edge, duplicates too. Each row's edges stay in their input order.
template <class Vertex, class Offset>
status coo_to_csr(const coo_view<Vertex>& edges, const csr_output<Vertex, Offset>& output,
                  const env& where = {}) {
  BALLAST_RANGE(coo_to_csr);
  BALLAST_TRY(detail::check_shape(edges));
  BALLAST_TRY(detail::check_csr_output(output, edges.rows, edges.sources.size()));
  const auto make_reader = [&](detail::fault_log faults) {
    return detail::coo_reader<Vertex>{edges, faults};
  };
  return detail::build_csr(make_reader, output, where);
}
#pragma GCC visibility pop

}  // namespace ballast
