// A valid graph's edge count and greatest degree, which tell a plan whether any rows need
// splitting.

#pragma once

#include <ballast/core/csr_view.cuh>
#include <ballast/core/launch.cuh>
#include <ballast/core/scratch.cuh>
#include <ballast/core/threads.cuh>

namespace ballast::detail::aggregation {

struct degree_summary {
  unsigned long long sum;
  unsigned long long most;
};

#pragma GCC visibility push(hidden)
template <class Offset>
__global__ void __launch_bounds__(streaming_threads)
    summarize_degrees_kernel(const Offset* offsets, std::int64_t rows, degree_summary* result) {
  unsigned long long most = 0;
  grid_for_each(rows, [&](std::int64_t row) { most = max(most, offsets[row + 1] - offsets[row]); });
  most = over_warp(most, [](auto a, auto b) { return max(a, b); });
  if (lane_index() == 0) {
    device_atomic(result->most).fetch_max(most, cuda::memory_order_relaxed);
  }
  if (rows > 0 && blockIdx.x == 0 && threadIdx.x == 0) {
    result->sum = offsets[rows] - offsets[0];
  }
}

inline degree_summary* degrees_layout(scratch_cursor& cursor) {
  return cursor.take<degree_summary>(1);
}

/// Waits for the stream.
template <class Vertex, class Offset>
status summarize_degrees(const csr_view<Vertex, Offset>& graph, degree_summary& result,
                         const env& where) {
  return with_scratch(where, degrees_layout, [&](degree_summary* found) {
    BALLAST_TRY(zero_scratch(found, where));
    BALLAST_TRY(launch(summarize_degrees_kernel<Offset>, streaming_shape(graph.rows()), where,
                       graph.offsets().data(), graph.rows(), found));
    return copy_and_wait(found, &result, 1, where.stream());
  });
}
#pragma GCC visibility pop

}  // namespace ballast::detail::aggregation
