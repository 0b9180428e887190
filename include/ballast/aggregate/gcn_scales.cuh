// The normalization of a graph convolution (Kipf and Welling, 2017), as row and column scales.

#pragma once

#include <ballast/core/checked_csr.cuh>
#include <ballast/core/launch.cuh>

#include <cuda/std/limits>
#include <cuda/std/type_traits>

namespace ballast {
namespace detail::aggregation {

#pragma GCC visibility push(hidden)
template <class Vertex, class Offset, class Real>
__global__ void __launch_bounds__(streaming_threads)
    gcn_scales_kernel(csr_view<Vertex, Offset> graph, Real* scales, fault_log faults) {
  using edge_type = cuda::std::make_unsigned_t<Offset>;
  grid_for_each(graph.rows(), [&](std::int64_t row) {
    const edge_type begin = graph.offsets()[row];
    const edge_type end = graph.offsets()[row + 1];
    if (begin <= end && end <= graph.targets().size()) {
      scales[row] = begin == end ? 0 : 1 / sqrt(static_cast<Real>(end - begin));
    } else {
      scales[row] = cuda::std::numeric_limits<Real>::quiet_NaN();
      faults.pass_on(first_fault(fault_kind::offsets) - row);
    }
  });
}
#pragma GCC visibility pop

}  // namespace detail::aggregation

#pragma GCC visibility push(hidden)
/// Gives each row its degree to the power of -1/2, or 0 if it has no edges. A sum over
/// `aggregate_input(x).scaled_by(scales, scales)` is then D^-1/2 A D^-1/2 X, with no loops added.
/// A row with bad offsets gets NaN, and goes to the env's error word.
template <class Vertex, class Offset, class Real>
status gcn_scales(const csr_view<Vertex, Offset>& graph, span<Real> scales, const env& where = {}) {
  BALLAST_RANGE(gcn_scales);
  static_assert(cuda::std::is_floating_point_v<Real>, "Scales must be float or double");
  BALLAST_TRY(detail::check_shape(graph));
  BALLAST_TRY(detail::check_square("graph", graph.rows(), graph.columns()));
  BALLAST_TRY(detail::check_size("scales", scales.size(), graph.rows()));
  return detail::launch(detail::aggregation::gcn_scales_kernel<Vertex, Offset, Real>,
                        detail::streaming_shape(graph.rows()), where, graph, scales.data(),
                        {nullptr, where.errors()});
}
#pragma GCC visibility pop

}  // namespace ballast
