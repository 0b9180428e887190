// Householder QR in which each step has its own width, and what is built on it. Link cuBLAS, and
// for a policy with panels on the host, LAPACK. docs/qr.md is the manual.
//
// In each call, the matrices are all `matrix_view`s, all `matrix_batch`es or all `mixed_batch`es,
// of float or double. `tau` has min(m, n) elements for each matrix; in a mixed batch, m and n are
// the limits.

#pragma once

#include <ballast/core/profiler_range.cuh>
#include <ballast/partition.cuh>
#include <ballast/qr/calibration.cuh>
#include <ballast/qr/r_call.cuh>
#include <ballast/qr/solve_call.cuh>
#include <ballast/qr_plan.hpp>

namespace ballast {
namespace detail::qr {

template <class Matrices>
using value_t = typename Matrices::value_type;

template <class Policy, class T>
qr_plan built_in_plan(index rows, index columns) {
  return plan_qr<Policy>(rows, columns, qr_model::built_in<T>());
}

template <class Policy, class T>
strategy strategy_of(const qr_plan* plan = nullptr, qr_monitor* monitor = nullptr) {
  strategy result{built_in_plan<Policy, T>, replan_qr<Policy>, nullptr, plan, monitor};
  if constexpr (Policy::panel::uses_host) {
    result.lapack = run_lapack<T>;
  }
  return result;
}

template <class Policy, class Call, class First, class... Rest>
auto admit(const qr_context& context, const Call& call, const First& first, const Rest&... rest) {
  static_assert(((is_mixed<Rest> == is_mixed<First>) && ...),
                "Either all of a call's matrices are mixed batches, or none is");
  static_assert((std::is_same_v<value_t<Rest>, value_t<First>> && ...),
                "A call's matrices must have one precision");
  static_assert(is_writable<std::tuple_element_t<sizeof...(Rest), std::tuple<First, Rest...>>>,
                "A call's result cannot be const");
  using partitioner = std::conditional_t<is_mixed<First>, typename Policy::partitioner, void>;
  return admission<partitioner, Call>(context, call, {operand_of(first), operand_of(rest)...});
}

#pragma GCC visibility push(hidden)
template <class Policy, class A>
status factor(qr_context& context, const A& a, span<value_t<A>> tau, const qr_plan* plan,
              qr_monitor* monitor, const env& where) {
  BALLAST_RANGE(qr);
  return admit<Policy>(context, factor_call<value_t<A>>{{{}, tau}}, a)
      .run(strategy_of<Policy, value_t<A>>(plan, monitor), where);
}
#pragma GCC visibility pop

}  // namespace detail::qr

#pragma GCC visibility push(hidden)
/// Factors `a` in place, in LAPACK's format: R on and above the diagonal, and the reflectors below.
template <class Policy = qr_policy<>, class A>
status qr(qr_context& context, const A& a, span<detail::qr::value_t<A>> tau,
          const env& where = {}) {
  return detail::qr::factor<Policy>(context, a, tau, nullptr, nullptr, where);
}

/// The same for one matrix, with the steps of `plan`.
template <class Policy = qr_policy<>, class T>
status qr(qr_context& context, const qr_plan& plan, const matrix_view<T>& a,
          span<detail::non_deduced<T>> tau, const env& where = {}) {
  return detail::qr::factor<Policy>(context, a, tau, &plan, nullptr, where);
}

/// Waits for each step, to time it and to plan again if `monitor` sees a drift. So it cannot be
/// captured in a CUDA graph, and its rounding may differ between runs.
template <class Policy = qr_policy<>, class T>
status qr(qr_context& context, qr_monitor& monitor, const matrix_view<T>& a,
          span<detail::non_deduced<T>> tau, const env& where = {}) {
  return detail::qr::factor<Policy>(context, a, tau, nullptr, &monitor, where);
}

/// Overwrites `c` with its product with the m x m matrix Q that `a` and `tau` hold.
template <class Policy = qr_policy<>, class A, class C>
status apply_q(qr_context& context, q_product product, const A& a,
               span<const detail::qr::value_t<A>> tau, const C& c, const env& where = {}) {
  BALLAST_RANGE(apply_q);
  const detail::qr::apply_call<detail::qr::value_t<A>> call{{{}, tau}, product};
  return detail::qr::admit<Policy>(context, call, a, c).run({}, where);
}

/// Writes the first columns of Q to `q`, which has m rows and at most m columns.
template <class Policy = qr_policy<>, class A, class Q>
status form_q(qr_context& context, const A& a, span<const detail::qr::value_t<A>> tau, const Q& q,
              const env& where = {}) {
  BALLAST_RANGE(form_q);
  const detail::qr::form_call<detail::qr::value_t<A>> call{{{}, tau}};
  return detail::qr::admit<Policy>(context, call, a, q).run({}, where);
}

/// Writes R to `r`, which is min(m, n) x n, and leaves `a` alone. No diagonal entry is negative.
template <class Policy = qr_policy<>, class A, class R>
status r_factor(qr_context& context, const A& a, const R& r, const env& where = {}) {
  BALLAST_RANGE(r_factor);
  using value = detail::qr::value_t<A>;
  return detail::qr::admit<Policy>(context, detail::qr::r_call<value>{}, a, r)
      .run(detail::qr::strategy_of<Policy, value>(), where);
}

/// Writes the X that minimizes |AX - B|; if m < n, the shortest one. Overwrites `a` and `b`. Where
/// A is rank-deficient, X is NaN and the env's error word says so.
template <class Policy = qr_policy<>, class A>
status least_squares(qr_context& context, const A& a, const A& b, const A& x,
                     const least_squares_options<detail::qr::value_t<A>>& options,
                     const env& where = {}) {
  BALLAST_RANGE(least_squares);
  using value = detail::qr::value_t<A>;
  return detail::qr::admit<Policy>(context, detail::qr::solve_call<value>{{}, options}, a, b, x)
      .run(detail::qr::strategy_of<Policy, value>(), where);
}

template <class Policy = qr_policy<>, class A>
status least_squares(qr_context& context, const A& a, const A& b, const A& x,
                     const env& where = {}) {
  return ballast::least_squares<Policy>(context, a, b, x, {}, where);
}

/// Enough for any plan.
template <class Policy = qr_policy<>, class A>
std::size_t qr_workspace_bytes(const qr_context& context, const A& a) {
  const detail::qr::factor_call<detail::qr::value_t<A>> call{};
  return detail::qr::admit<Policy>(context, call, a).workspace_bytes();
}

template <class Policy = qr_policy<>, class A, class C>
std::size_t apply_q_workspace_bytes(const qr_context& context, q_product product, const A& a,
                                    const C& c) {
  const detail::qr::apply_call<detail::qr::value_t<A>> call{{}, product};
  return detail::qr::admit<Policy>(context, call, a, c).workspace_bytes();
}

template <class Policy = qr_policy<>, class A, class Q>
std::size_t form_q_workspace_bytes(const qr_context& context, const A& a, const Q& q) {
  return apply_q_workspace_bytes<Policy>(context, q_product::q_c, a, q);
}

template <class Policy = qr_policy<>, class A, class R>
std::size_t r_factor_workspace_bytes(const qr_context& context, const A& a, const R& r) {
  const detail::qr::r_call<detail::qr::value_t<A>> call{};
  return detail::qr::admit<Policy>(context, call, a, r).workspace_bytes();
}

template <class Policy = qr_policy<>, class A>
std::size_t least_squares_workspace_bytes(const qr_context& context, const A& a, const A& b,
                                          const A& x) {
  const detail::qr::solve_call<detail::qr::value_t<A>> call{};
  return detail::qr::admit<Policy>(context, call, a, b, x).workspace_bytes();
}

/// Waits while it times steps on matrices of up to `size` x `size`, and then sets `model`. Work
/// that the policy does not use keeps its built-in cost.
template <class T, class Policy = qr_policy<>>
status calibrate_qr(qr_context& context, std::int64_t size, qr_model& model,
                    const env& where = {}) {
  BALLAST_RANGE(calibrate_qr);
  using calibration = detail::qr::calibration<T>;
  if (size < calibration::least_size || size > std::int64_t{1} << 20) {
    return detail::invalid_argument("size must be from 64 to 2^20");
  }
  std::vector<qr_sample> samples;
  BALLAST_TRY(detail::with_scratch(
      where,
      [&](detail::scratch_cursor& cursor) {
        return calibration(cursor, context.resources(), size);
      },
      [&](calibration timer) {
        return timer.run(detail::qr::strategy_of<Policy, T>().lapack, where, samples);
      }));
  model = qr_model::built_in<T>();
  model.fit(samples);
  return {};
}
#pragma GCC visibility pop

}  // namespace ballast
