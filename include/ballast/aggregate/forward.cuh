// The forward calls, for a plan or a plain CSR alike.

#pragma once

#include <ballast/aggregate/bin_kernel.cuh>
#include <ballast/aggregate/csr_kernel.cuh>
#include <ballast/aggregate/plan.cuh>

#include <cuda/std/type_traits>

#include <cstddef>

namespace ballast {
namespace detail::aggregation {

inline status empty_plan() {
  return invalid_argument("plan is empty; pass it to plan_aggregate first");
}

#pragma GCC visibility push(hidden)
/// What the calls need to know of their first argument. A CSR runs with `CsrPolicy`.
template <class CsrPolicy, class Graph>
struct operand_of {
  static_assert(sizeof(Graph) == 0, "The graph must be a csr_view or an aggregate_plan");
};

template <class CsrPolicy, class Vertex, class Offset>
struct operand_of<CsrPolicy, csr_view<Vertex, Offset>> {
  static_assert(is_csr_policy<CsrPolicy>, "Policy must be a csr_policy; a plan carries its own");

  status check() const { return {}; }
  const csr_view<Vertex, Offset>& csr() const { return graph; }
  static std::int64_t most_degree() { return unknown_degree; }

  template <class T, class Fold>
  std::size_t bytes(int width) const {
    return csr_scratch_bytes<CsrPolicy, T, Fold>(graph, most_degree(), width);
  }

  template <class Call>
  status run(const Call& call, const env& where) const {
    return aggregate_csr<CsrPolicy>(graph, most_degree(), call, where);
  }

  const csr_view<Vertex, Offset>& graph;
};

template <class Unused, class Policy, class Vertex, class Offset>
struct operand_of<Unused, aggregate_plan<Policy, Vertex, Offset>> {
  static_assert(cuda::std::is_same_v<Unused, csr_policy<>>, "A plan carries its own policy");

  status check() const { return plan.empty() ? empty_plan() : status{}; }
  csr_view<Vertex, Offset> csr() const { return plan.graph(); }
  std::int64_t most_degree() const { return plan.statistics().most_degree; }

  template <class T, class Fold>
  std::size_t bytes(int width) const {
    if (Fold::tracks_edges || plan.bins() == nullptr) {
      return csr_scratch_bytes<typename Policy::csr, T, Fold>(csr(), most_degree(), width);
    }
    return scratch_bytes(bin_layout<Policy, T, Fold>(*plan.bins(), width));
  }

  /// An arg's comparisons cost about what its loads do, so bins would save it little.
  template <class T, class Fold>
  status run(const aggregate_call<T, Offset, Fold>& call, const env& where) const {
    if constexpr (!Fold::tracks_edges) {
      if (plan.bins() != nullptr) {
        return aggregate_bins<Policy>(*plan.bins(), csr().offsets().data(), call, where);
      }
    }
    return aggregate_csr<typename Policy::csr>(csr(), most_degree(), call, where);
  }

  const aggregate_plan<Policy, Vertex, Offset>& plan;
};

template <class Operand, class T, class Offset, class Fold>
status check_and_run(const Operand& operand, const aggregate_call<T, Offset, Fold>& call,
                     const env& where) {
  const matrix_view<const T>& x = call.input.features;
  BALLAST_TRY(operand.check());
  BALLAST_TRY(check_input(operand.csr(), call.input));
  BALLAST_TRY(check_output("Y", call.output, operand.csr().rows(), x.extent(1)));
  BALLAST_TRY(check_apart("Y", call.output, "X", x));
  if constexpr (Fold::tracks_edges) {
    BALLAST_TRY(check_output("arg", call.arg, operand.csr().rows(), x.extent(1)));
    BALLAST_TRY(check_apart("arg", call.arg, "X", x));
    BALLAST_TRY(check_apart("arg", call.arg, "Y", call.output));
  }
  return call.output.empty() ? status{} : operand.run(call, where);
}
#pragma GCC visibility pop

template <class T>
int checked_width(const matrix_view<T>& matrix) {
  return static_cast<int>(min(max(matrix.extent(1), 1), max_width));
}

}  // namespace detail::aggregation

/// The scratch memory that `aggregate` needs for this Y, with any reduction. It may be zero.
template <class Policy = csr_policy<>, class Graph, class T>
std::size_t aggregate_workspace_bytes(const Graph& graph, const matrix_view<T>& y) {
  using namespace detail::aggregation;
  return operand_of<Policy, Graph>{graph}.template bytes<T, sum_fold<accumulator_t<T>>>(
      checked_width(y));
}

template <class Policy = csr_policy<>, class Graph, class T>
std::size_t aggregate_workspace_bytes(const Graph& graph, const matrix_view<T>& y,
                                      const matrix_view<typename Graph::offset_type>& /*arg*/) {
  using namespace detail::aggregation;
  using fold = arg_max_fold<accumulator_t<T>, typename Graph::offset_type>;
  return operand_of<Policy, Graph>{graph}.template bytes<T, fold>(checked_width(y));
}

#pragma GCC visibility push(hidden)
/// Sets each row u of Y to the reduction of the rows of X that u's edges lead to.
///
/// `graph` is an `aggregate_plan`, or a `csr_view` that is used too seldom to plan. A CSR is
/// checked as it is read: a bad target or offset makes NaN of its row of Y, perhaps of nearby rows
/// too, and goes to the env's error word. With `reduce_with` and no error word, the kernel traps.
template <class Policy = csr_policy<>, class Graph, class Reduce, class T>
status aggregate(const Graph& graph, const detail::non_deduced<aggregate_input<T>>& x,
                 const Reduce& reduce, const matrix_view<T>& y, const env& where = {}) {
  BALLAST_RANGE(aggregate);
  using namespace detail::aggregation;
  const auto fold = fold_for<accumulator_t<T>>(reduce);
  using call =
      aggregate_call<T, typename Graph::offset_type, cuda::std::remove_const_t<decltype(fold)>>;
  return check_and_run(operand_of<Policy, Graph>{graph}, call(x, reduce, fold, y), where);
}

/// A sum.
template <class Policy = csr_policy<>, class Graph, class T>
status aggregate(const Graph& graph, const detail::non_deduced<aggregate_input<T>>& x,
                 const matrix_view<T>& y, const env& where = {}) {
  return ballast::aggregate<Policy>(graph, x, reduce_sum{}, y, where);
}

/// A minimum or maximum, with the index in the graph's targets of the first edge that has it.
template <class Policy = csr_policy<>, class Graph, class Reduce, class T>
status aggregate(const Graph& graph, const detail::non_deduced<aggregate_input<T>>& x,
                 const Reduce& reduce, const matrix_view<T>& y,
                 const matrix_view<typename Graph::offset_type>& arg, const env& where = {}) {
  BALLAST_RANGE(aggregate);
  using namespace detail::aggregation;
  static_assert(is_extreme<Reduce>, "Only reduce_min and reduce_max have an arg");
  using fold = arg_max_fold<accumulator_t<T>, typename Graph::offset_type>;
  using call = aggregate_call<T, typename Graph::offset_type, fold>;
  return check_and_run(operand_of<Policy, Graph>{graph}, call(x, reduce, fold{}, y, arg), where);
}
#pragma GCC visibility pop

}  // namespace ballast
