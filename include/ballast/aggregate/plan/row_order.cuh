// Row orders, which decide what a bin's rows have in common. An order gives each row a key, in
// stream order, and rows fill the bins by rising key, or by id where keys are equal:
//
//     static std::size_t workspace_bytes(const csr_view<Vertex, Offset>&);
//     static status rank(const csr_view<Vertex, Offset>&, span<std::uint64_t> keys, const env&);
//
// The graph is valid, and has fewer than 2^31 rows, columns and edges.

#pragma once

#include <ballast/core/csr_view.cuh>
#include <ballast/core/launch.cuh>
#include <ballast/core/scratch.cuh>
#include <ballast/core/threads.cuh>

#include <cuda/std/type_traits>

#include <cstddef>
#include <cstdint>
#include <utility>

namespace ballast {
namespace detail::aggregation {

template <class Order, class = void>
inline constexpr bool is_row_order = false;

template <class Order>
inline constexpr bool is_row_order<
    Order,
    cuda::std::void_t<decltype(Order::workspace_bytes(csr_view<int, int>())),
                      decltype(Order::rank(csr_view<int, int>(), span<std::uint64_t>(), env()))>> =
    true;

/// A column's label, under the round and the lot with which it was given. The greatest stands.
using column_claim = unsigned long long;

template <class Vertex, class Offset>
struct label_round {
  csr_view<Vertex, Offset> graph;
  int round;  // from 1
  const column_claim* before;
  column_claim* after;
  std::uint32_t claims;  // in each of those
  std::uint64_t* keys;

  __device__ std::uint32_t label_of(std::uint32_t column) const {
    const column_claim claim = before[column % claims];
    return claim == 0 ? column : static_cast<std::uint32_t>(claim);
  }

  /// Called by a whole warp. The row takes the commonest label among up to 32 of its neighbours.
  __device__ void relabel(std::uint32_t row) const {
    const Offset begin = graph.offsets()[row];
    const auto degree = static_cast<std::uint32_t>(graph.offsets()[row + 1] - begin);
    const std::uint64_t lot = mix_bits(std::uint64_t{row} << 8 | round);
    const std::uint32_t sampled = min(degree, warp_threads);
    const std::uint32_t lane = lane_index();

    std::uint32_t column = row;
    if (lane < sampled) {
      const std::uint64_t spread = std::uint64_t{lane} * degree / sampled;
      column = graph.targets()[begin + static_cast<std::uint32_t>((lot >> 33) + spread) % degree];
    }
    // Where rows are columns too, a short row votes as well, or pairs would swap labels for ever.
    const bool is_square = graph.rows() == graph.columns();
    const bool votes = lane < sampled || (is_square && lane == sampled);
    const std::uint32_t label = commonest(votes ? label_of(column) : ~0U, votes, lot);

    const column_claim claim =
        column_claim{static_cast<unsigned>(round)} << 56 | lot >> 40 << 32 | label;
    if (is_square ? lane == 0 : votes) {
      device_atomic(after[(is_square ? row : column) % claims])
          .fetch_max(claim, cuda::memory_order_relaxed);
    }
    if (lane == 0) {
      // Rows with no edges go last, together.
      keys[row] = std::uint64_t{degree == 0 ? ~0U : label} << 32 | ~degree;
    }
  }

  /// Ties are drawn by lot, as any fixed rule lets one label flood the graph.
  __device__ static std::uint32_t commonest(std::uint32_t label, bool votes, std::uint64_t lot) {
    const std::uint64_t count = __popc(__match_any_sync(whole_warp, label));
    const std::uint64_t bid = votes ? count << 58 | mix_bits(lot + label) >> 38 << 32 | label : 0;
    return static_cast<std::uint32_t>(over_warp(bid, [](auto a, auto b) { return max(a, b); }));
  }
};

#pragma GCC visibility push(hidden)
template <class Vertex, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    relabel_kernel(label_round<Vertex, Offset> round) {
  grid_for_each(round.graph.rows() * warp_threads,
                [&](std::int64_t i) { round.relabel(i / warp_threads); });
}

template <class Vertex, class Offset>
__global__ void __launch_bounds__(streaming_threads)
    degree_keys_kernel(csr_view<Vertex, Offset> graph, std::uint64_t* keys) {
  grid_for_each(graph.rows(), [&](std::int64_t row) {
    keys[row] = ~static_cast<std::uint32_t>(graph.offsets()[row + 1] - graph.offsets()[row]);
  });
}
#pragma GCC visibility pop

}  // namespace detail::aggregation

/// Communities, found by label propagation (Raghavan, Albert and Kumara, 2007) on sampled
/// neighbours, and within each the rows by falling degree. Past eight rounds, labels only merge.
template <int Rounds = 8>
struct community_order {
  static_assert(Rounds >= 1 && Rounds <= 255, "Rounds must be from 1 to 255");

  template <class Vertex, class Offset>
  static std::size_t workspace_bytes(const csr_view<Vertex, Offset>& graph) {
    return detail::scratch_bytes(layout(claims_for(graph)));
  }

  template <class Vertex, class Offset>
  [[gnu::visibility("hidden")]] static status rank(const csr_view<Vertex, Offset>& graph,
                                                   span<std::uint64_t> keys, const env& where) {
    using namespace detail::aggregation;
    const auto run = [&](column_claim* before) {
      const std::uint32_t claims = claims_for(graph);
      column_claim* after = before + claims;
      BALLAST_TRY(detail::zero_scratch(before, where, std::size_t{2} * claims));
      for (int round = 1; round <= Rounds; ++round) {
        BALLAST_TRY(detail::launch(relabel_kernel<Vertex, Offset>,
                                   detail::streaming_shape(graph.rows() * detail::warp_threads),
                                   where, {graph, round, before, after, claims, keys.data()}));
        std::swap(before, after);
      }
      return status{};
    };
    return detail::with_scratch(where, layout(claims_for(graph)), run);
  }

private:
  /// Columns share claims where they far outnumber the edges, as in a sampled batch.
  template <class Vertex, class Offset>
  static std::uint32_t claims_for(const csr_view<Vertex, Offset>& graph) {
    const auto edges = static_cast<std::int64_t>(graph.targets().size());
    return static_cast<std::uint32_t>(detail::max(detail::min(graph.columns(), edges), 1));
  }

  static auto layout(std::size_t claims) {
    return [claims](detail::scratch_cursor& cursor) {
      return cursor.take<detail::aggregation::column_claim>(2 * claims);
    };
  }
};

/// Rows by falling degree.
struct degree_order {
  template <class Vertex, class Offset>
  static std::size_t workspace_bytes(const csr_view<Vertex, Offset>& /*graph*/) {
    return 0;
  }

  template <class Vertex, class Offset>
  [[gnu::visibility("hidden")]] static status rank(const csr_view<Vertex, Offset>& graph,
                                                   span<std::uint64_t> keys, const env& where) {
    return detail::launch(detail::aggregation::degree_keys_kernel<Vertex, Offset>,
                          detail::streaming_shape(graph.rows()), where, graph, keys.data());
  }
};

/// Rows by id, for a graph that is ordered already.
struct given_order {
  template <class Vertex, class Offset>
  static std::size_t workspace_bytes(const csr_view<Vertex, Offset>& /*graph*/) {
    return 0;
  }

  template <class Vertex, class Offset>
  static status rank(const csr_view<Vertex, Offset>& /*graph*/, span<std::uint64_t> keys,
                     const env& where) {
    return detail::zero_scratch(keys.data(), where, keys.size());
  }
};

}  // namespace ballast
