// A graph's transpose, kept and planned for any number of backward passes.

#pragma once

#include <ballast/aggregate/plan.cuh>
#include <ballast/core/transpose.cuh>

#include <cstddef>
#include <memory>
#include <utility>

namespace ballast {
namespace detail::aggregation {

template <class Vertex, class Offset>
auto transpose_layout(const csr_view<Vertex, Offset>& graph) {
  return [columns = static_cast<std::size_t>(graph.columns()),
          edges = graph.targets().size()](scratch_cursor& cursor) {
    return csr_output<Vertex, Offset>{{cursor.take<Offset>(columns + 1), columns + 1},
                                      {cursor.take<Vertex>(edges), edges},
                                      {cursor.take<Offset>(edges), edges}};
  };
}

/// Only the sizes, for workspace queries.
template <class Vertex, class Offset>
csr_output<Vertex, Offset> transpose_shape(const csr_view<Vertex, Offset>& graph) {
  scratch_cursor measuring;
  return transpose_layout(graph)(measuring);
}

template <class Vertex, class Offset>
csr_view<Vertex, Offset> view_of(const csr_output<Vertex, Offset>& reversed, std::int64_t columns) {
  return {reversed.offsets, reversed.targets, columns};
}

template <class Policy, class Vertex, class Offset>
struct reversed_plan {
  csr_view<Vertex, Offset> forward;
  device_buffer<std::byte> memory;
  csr_output<Vertex, Offset> reversed;
  aggregate_plan<Policy, Vertex, Offset> plan;
};

}  // namespace detail::aggregation

/// As `aggregate_plan`, for `aggregate_backward`. It also holds the transpose, and each of its
/// edges' index in the graph.
template <class Policy = aggregate_policy<>, class Vertex = int, class Offset = int>
class aggregate_backward_plan {
public:
  using vertex_type = Vertex;
  using offset_type = Offset;
  using state = detail::aggregation::reversed_plan<Policy, Vertex, Offset>;

  aggregate_backward_plan() = default;
  explicit aggregate_backward_plan(state built) : state_(new state(std::move(built))) {}

  bool empty() const { return state_ == nullptr; }
  csr_view<Vertex, Offset> graph() const {
    return empty() ? csr_view<Vertex, Offset>() : state_->forward;
  }

  /// Of the transpose's plan, with the transpose's own bytes added.
  aggregate_statistics statistics() const {
    if (empty()) {
      return {};
    }
    aggregate_statistics found = state_->plan.statistics();
    found.bytes += static_cast<std::int64_t>(state_->memory.view().size());
    return found;
  }

  /// Requires `!empty()`.
  const state& contents() const { return *state_; }

private:
  std::unique_ptr<const state> state_;
};

template <class Policy, class Vertex, class Offset>
std::size_t plan_aggregate_workspace_bytes(
    const csr_view<Vertex, Offset>& graph,
    const aggregate_backward_plan<Policy, Vertex, Offset>& /*plan*/) {
  using namespace detail::aggregation;
  const csr_output<Vertex, Offset> shape = transpose_shape(graph);
  return detail::max(transpose_workspace_bytes(graph, shape),
                     plan_aggregate_workspace_bytes(view_of(shape, graph.rows()),
                                                    aggregate_plan<Policy, Vertex, Offset>()));
}

#pragma GCC visibility push(hidden)
/// Waits for the stream, as the forward plan's does.
template <class Policy, class Vertex, class Offset>
status plan_aggregate(const csr_view<Vertex, Offset>& graph,
                      aggregate_backward_plan<Policy, Vertex, Offset>& plan,
                      const env& where = {}) {
  BALLAST_RANGE(plan_aggregate);
  using namespace detail::aggregation;
  BALLAST_TRY(validate(graph, where));
  reversed_plan<Policy, Vertex, Offset> built{graph, {}, {}, {}};
  BALLAST_TRY(built.memory.resize(detail::scratch_bytes(transpose_layout(graph))));
  detail::scratch_cursor cursor(built.memory.data());
  built.reversed = transpose_layout(graph)(cursor);
  BALLAST_TRY(transpose(graph, built.reversed, where));
  BALLAST_TRY(plan_aggregate(view_of(built.reversed, graph.rows()), built.plan, where));
  plan = aggregate_backward_plan<Policy, Vertex, Offset>(std::move(built));
  return {};
}
#pragma GCC visibility pop

}  // namespace ballast
