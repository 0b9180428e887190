// A graph, prepared once for any number of aggregations.

#pragma once

#include <ballast/aggregate/plan/builder.cuh>
#include <ballast/aggregate/plan/degrees.cuh>
#include <ballast/aggregate/tuning.cuh>
#include <ballast/core/validate.cuh>

#include <cstddef>
#include <memory>
#include <utility>

namespace ballast {

/// Owns device memory, and refers to its graph, which must outlive it unchanged. Calls only read
/// it, so streams may share one. It is empty until `plan_aggregate` has succeeded.
template <class Policy = aggregate_policy<>, class Vertex = int, class Offset = int>
class aggregate_plan {
public:
  using vertex_type = Vertex;
  using offset_type = Offset;

  aggregate_plan() = default;

  aggregate_plan(const csr_view<Vertex, Offset>& graph, detail::aggregation::packing packed)
      : state_(new state{graph, std::move(packed)}) {}

  bool empty() const { return state_ == nullptr; }
  csr_view<Vertex, Offset> graph() const {
    return empty() ? csr_view<Vertex, Offset>() : state_->graph;
  }
  aggregate_statistics statistics() const {
    return empty() ? aggregate_statistics() : state_->packed.statistics;
  }

  /// Null if the plan runs on the CSR itself.
  const detail::aggregation::packed_graph* bins() const {
    return statistics().bins == 0 ? nullptr : &state_->packed.graph;
  }

private:
  struct state {
    csr_view<Vertex, Offset> graph;
    detail::aggregation::packing packed;
  };

  std::unique_ptr<const state> state_;
};

namespace detail::aggregation {

template <class Policy, class Vertex, class Offset>
auto builder_layout(const csr_view<Vertex, Offset>& graph) {
  return [graph](scratch_cursor& cursor) {
    return plan_builder<Policy, Vertex, Offset>(cursor, graph);
  };
}

}  // namespace detail::aggregation

/// From 28 to 45 bytes an edge, unless the graph is too sparse for bins.
template <class Policy, class Vertex, class Offset>
std::size_t plan_aggregate_workspace_bytes(const csr_view<Vertex, Offset>& graph,
                                           const aggregate_plan<Policy, Vertex, Offset>& /*plan*/) {
  using namespace detail::aggregation;
  return plan_builder<Policy, Vertex, Offset>::may_pay(graph)
             ? detail::scratch_bytes(builder_layout<Policy>(graph))
             : detail::max(validate_workspace_bytes(graph), detail::scratch_bytes(degrees_layout));
}

#pragma GCC visibility push(hidden)
/// Waits for the stream, as the plan's size depends on the graph; it cannot be captured.
///
/// Validates `graph`, and packs it into bins if that pays. The plan is the same on every run. On
/// failure, `plan` is left as it was.
template <class Policy, class Vertex, class Offset>
status plan_aggregate(const csr_view<Vertex, Offset>& graph,
                      aggregate_plan<Policy, Vertex, Offset>& plan, const env& where = {}) {
  BALLAST_RANGE(plan_aggregate);
  using namespace detail::aggregation;
  BALLAST_TRY(validate(graph, where));
  packing packed;
  degree_summary degrees{};
  BALLAST_TRY(summarize_degrees(graph, degrees, where));
  packed.statistics = unpacked_statistics(static_cast<std::int64_t>(degrees.sum));
  if (plan_builder<Policy, Vertex, Offset>::may_pay(graph)) {
    BALLAST_TRY(detail::with_scratch(where, builder_layout<Policy>(graph),
                                     [&](auto builder) { return builder.build(packed, where); }));
  }
  packed.statistics.most_degree = static_cast<std::int64_t>(degrees.most);
  plan = {graph, std::move(packed)};
  return {};
}
#pragma GCC visibility pop

}  // namespace ballast
