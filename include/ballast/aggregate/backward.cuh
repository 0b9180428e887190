// The backward calls, for a backward plan or a plain CSR alike.

#pragma once

#include <ballast/aggregate/backward/pass.cuh>

#include <cuda/std/type_traits>

#include <cstddef>

namespace ballast {
namespace detail::aggregation {

template <class Pass, class Policy, class Vertex, class Offset>
std::size_t backward_bytes(const aggregate_backward_plan<Policy, Vertex, Offset>& plan,
                           const Pass& pass) {
  return plan.empty()
             ? 0
             : scratch_bytes(pass.template layout<typename Policy::csr>(plan.contents().plan));
}

#pragma GCC visibility push(hidden)
template <class Pass, class Policy, class Vertex, class Offset>
status run_backward(const aggregate_backward_plan<Policy, Vertex, Offset>& plan, const Pass& pass,
                    const env& where) {
  if (plan.empty()) {
    return empty_plan();
  }
  BALLAST_TRY(pass.check());
  BALLAST_TRY(pass.find_weight_gradient(where));
  if (pass.result.features.empty()) {
    return {};
  }
  const auto& contents = plan.contents();
  return pass.template find_feature_gradient<typename Policy::csr>(
      contents.plan, contents.reversed.edge_order.data(), where);
}

/// With no plan, the transpose is made anew in scratch memory, unless the graph's own will do.
template <class Vertex, class Offset>
struct unplanned_scratch {
  csr_output<Vertex, Offset> reversed;
  span<std::byte> lent;
};

template <class Pass, class Vertex, class Offset>
auto unplanned_layout(const csr_view<Vertex, Offset>& graph, const Pass& pass) {
  const csr_output<Vertex, Offset> shape = transpose_shape(graph);
  const std::size_t lent =
      max(transpose_workspace_bytes(graph, shape),
          scratch_bytes(pass.template layout<csr_policy<>>(view_of(shape, graph.rows()))));
  return [graph, lent](scratch_cursor& cursor) {
    return unplanned_scratch<Vertex, Offset>{transpose_layout(graph)(cursor),
                                             {cursor.take<std::byte>(lent), lent}};
  };
}

template <class Pass, class Vertex, class Offset>
std::size_t backward_bytes(const csr_view<Vertex, Offset>& graph, const Pass& pass) {
  if (graph.has_transpose() && !pass.needs_edge_order()) {
    return scratch_bytes(pass.template layout<csr_policy<>>(graph.transposed()));
  }
  return scratch_bytes(unplanned_layout(graph, pass));
}

template <class Pass, class Vertex, class Offset>
status run_backward(const csr_view<Vertex, Offset>& graph, const Pass& pass, const env& where) {
  BALLAST_TRY(pass.check());
  BALLAST_TRY(pass.find_weight_gradient(where));
  if (pass.result.features.empty()) {
    return {};
  }
  if (graph.has_transpose() && !pass.needs_edge_order()) {
    return pass.template find_feature_gradient<csr_policy<>>(graph.transposed(), nullptr, where);
  }
  const auto run = [&](const unplanned_scratch<Vertex, Offset>& scratch) {
    const env inner = where.with_workspace(scratch.lent);
    BALLAST_TRY(transpose(graph, scratch.reversed, inner));
    return pass.template find_feature_gradient<csr_policy<>>(
        view_of(scratch.reversed, graph.rows()), scratch.reversed.edge_order.data(), inner);
  };
  return with_scratch(where, unplanned_layout(graph, pass), run);
}
#pragma GCC visibility pop

template <class Vertex, class Offset>
csr_view<Vertex, Offset> forward_graph(const csr_view<Vertex, Offset>& graph) {
  return graph;
}

template <class Policy, class Vertex, class Offset>
csr_view<Vertex, Offset> forward_graph(
    const aggregate_backward_plan<Policy, Vertex, Offset>& plan) {
  return plan.graph();
}

template <class Reduce, class Graph, class T>
auto pass_of(const Graph& graph, const aggregate_input<T>& x, matrix_view<const T> dy,
             matrix_view<const typename Graph::offset_type> arg,
             const aggregate_gradients<T>& result) {
  static_assert(is_linear<Reduce> || is_extreme<Reduce>,
                "Only the built-in reductions have a backward pass");
  using pass = backward_pass<T, typename Graph::vertex_type, typename Graph::offset_type,
                             is_extreme<Reduce>>;
  return pass{forward_graph(graph), x, cuda::std::is_same_v<Reduce, reduce_mean>, dy, arg, result};
}

template <class T>
using input_like = aggregate_input<cuda::std::remove_const_t<T>>;

template <class T>
using gradients_like = aggregate_gradients<cuda::std::remove_const_t<T>>;

}  // namespace detail::aggregation

template <class Graph, class Reduce, class T>
std::size_t aggregate_backward_workspace_bytes(const Graph& graph,
                                               const detail::aggregation::input_like<T>& x,
                                               const Reduce& /*reduce*/, const matrix_view<T>& dy) {
  using namespace detail::aggregation;
  return backward_bytes(
      graph, pass_of<Reduce, Graph, cuda::std::remove_const_t<T>>(graph, x, dy, {}, {{}}));
}

#pragma GCC visibility push(hidden)
/// From `dy`, the gradient of a sum's or a mean's Y, finds those of X and of the edge weights.
///
/// `graph` is an `aggregate_backward_plan`, or the `csr_view`, which is then transposed in each
/// call. `x` and `reduce` are the forward call's. The features are read only for the weights'
/// gradient. A bad CSR makes NaN of X's gradient and of the bad edges', and goes to the env's
/// error word.
template <class Graph, class Reduce, class T>
status aggregate_backward(const Graph& graph, const detail::aggregation::input_like<T>& x,
                          const Reduce& /*reduce*/, const matrix_view<T>& dy,
                          const detail::aggregation::gradients_like<T>& result,
                          const env& where = {}) {
  BALLAST_RANGE(aggregate_backward);
  using namespace detail::aggregation;
  static_assert(!is_extreme<Reduce>, "After reduce_min or reduce_max, pass the forward call's arg");
  return run_backward(
      graph, pass_of<Reduce, Graph, cuda::std::remove_const_t<T>>(graph, x, dy, {}, result), where);
}

/// The same after a minimum or maximum, whose gradient goes to the edges that `arg` names.
template <class Graph, class Reduce, class T>
status aggregate_backward(
    const Graph& graph, const detail::aggregation::input_like<T>& x, const Reduce& /*reduce*/,
    const matrix_view<T>& dy,
    const detail::non_deduced<matrix_view<const typename Graph::offset_type>>& arg,
    const detail::aggregation::gradients_like<T>& result, const env& where = {}) {
  BALLAST_RANGE(aggregate_backward);
  using namespace detail::aggregation;
  static_assert(is_extreme<Reduce>, "Only reduce_min and reduce_max have an arg");
  return run_backward(
      graph, pass_of<Reduce, Graph, cuda::std::remove_const_t<T>>(graph, x, dy, arg, result),
      where);
}
#pragma GCC visibility pop

}  // namespace ballast
