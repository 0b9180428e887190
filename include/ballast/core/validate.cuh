// Checks a whole graph. Algorithms check only what they read, and take a transpose on trust.

#pragma once

#include <ballast/core/checked_csr.cuh>
#include <ballast/core/launch.cuh>
#include <ballast/core/scratch.cuh>

#include <cub/block/block_reduce.cuh>

#include <cstddef>
#include <cstdint>

namespace ballast {
namespace detail {

struct validation {
  fault_word fault;
  unsigned long long hash_sums[2];  // of the graph's edges, and of its transpose's, reversed
};

enum class edge_hashing : std::uint8_t { none, forward, reversed };

__device__ inline std::uint64_t hash_edge(std::uint64_t from, std::uint64_t to) {
  return mix_bits(mix_bits(~from) + to);
}

#pragma GCC visibility push(hidden)
template <class Vertex, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    validate_kernel(checked_csr<Vertex, Offset> graph, edge_hashing hashing,
                    unsigned long long* hash_sum) {
  graph.check_offsets();
  unsigned long long sum = 0;
  grid_for_each(graph.edges(), [&](std::int64_t i) {
    const auto edge = static_cast<typename checked_csr<Vertex, Offset>::edge_type>(i);
    const Vertex target = graph.raw_target(edge);
    if (graph.holds(edge) && graph.check_target(target, edge) && hashing != edge_hashing::none) {
      const Vertex row = graph.row_of(edge);
      sum += hashing == edge_hashing::forward ? hash_edge(row, target) : hash_edge(target, row);
    }
  });

  using block_reduce = cub::BlockReduce<unsigned long long, streaming_threads>;
  __shared__ block_reduce::TempStorage storage;
  sum = block_reduce(storage).Sum(sum);
  if (threadIdx.x == 0) {
    device_atomic(*hash_sum).fetch_add(sum, cuda::memory_order_relaxed);
  }
}

template <class Vertex, class Offset>
status launch_validation(const checked_csr<Vertex, Offset>& graph, edge_hashing hashing,
                         unsigned long long* hash_sum, const env& where) {
  const auto shape = streaming_shape(max<std::int64_t>(graph.edges(), graph.rows()));
  return launch(validate_kernel<Vertex, Offset>, shape, where, graph, hashing, hash_sum);
}
#pragma GCC visibility pop

inline validation* validation_layout(scratch_cursor& cursor) { return cursor.take<validation>(1); }

}  // namespace detail

template <class Vertex, class Offset>
std::size_t validate_workspace_bytes(const csr_view<Vertex, Offset>& /*graph*/) {
  return detail::scratch_bytes(detail::validation_layout);
}

#pragma GCC visibility push(hidden)
/// Waits for the stream, to return its verdict; it cannot be captured in a CUDA graph.
///
/// Checks every offset and target. A declared symmetry or transpose is checked by comparing sums of
/// 64-bit edge hashes, so duplicates must match in number.
template <class Vertex, class Offset>
status validate(const csr_view<Vertex, Offset>& graph, const env& where = {}) {
  BALLAST_RANGE(validate);
  using checked = detail::checked_csr<Vertex, Offset>;
  using detail::edge_hashing;
  BALLAST_TRY(detail::check_shape(graph));

  detail::validation verdict{};
  const auto run = [&](detail::validation* found) {
    BALLAST_TRY(detail::zero_scratch(found, where));
    const detail::fault_log faults{&found->fault, nullptr};
    const auto hashing = graph.has_transpose() ? edge_hashing::forward : edge_hashing::none;
    BALLAST_TRY(
        detail::launch_validation(checked(graph, faults), hashing, &found->hash_sums[0], where));
    if (graph.has_transpose()) {
      BALLAST_TRY(detail::launch_validation(checked::transpose_of(graph, faults),
                                            edge_hashing::reversed, &found->hash_sums[1], where));
    }
    return detail::copy_and_wait(found, &verdict, 1, where.stream());
  };
  BALLAST_TRY(detail::with_scratch(where, detail::validation_layout, run));

  if (verdict.fault == 0 && verdict.hash_sums[0] != verdict.hash_sums[1]) {
    return {status_code::invalid_data,
            graph.is_symmetric() ? "graph is declared symmetric, but some edge lacks its reverse"
                                 : "graph's transpose does not hold its edges, reversed"};
  }
  return detail::fault_status(verdict.fault);
}
#pragma GCC visibility pop

}  // namespace ballast
