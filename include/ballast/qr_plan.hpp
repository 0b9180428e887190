// QR's policies and planner, in plain C++. After Chen, Tsai and Wang, "Adaptive block size for
// dense QR factorization in hybrid CPU-GPU systems via statistical modeling" (2014). The
// regressions' terms, the stages' cost and the monitor's rule are our reconstruction.

#pragma once

#include <ballast/qr/blocking.hpp>
#include <ballast/qr/monitor.hpp>

#include <type_traits>

namespace ballast {

struct device_panel {
  static constexpr bool uses_host = false;
  static qr_sides sides(std::int64_t /*rows*/) { return {true, false}; }
};

/// LAPACK factors each panel, while the device updates.
struct host_panel {
  static constexpr bool uses_host = true;
  static qr_sides sides(std::int64_t /*rows*/) { return {false, true}; }
};

/// At each step, the side that the model says is faster.
struct hybrid_panel {
  static constexpr bool uses_host = true;
  static qr_sides sides(std::int64_t /*rows*/) { return {true, true}; }
};

/// `Tall` while a panel has more than `Rows` rows, and then `Short`.
template <std::int64_t Rows, class Tall = device_panel, class Short = host_panel>
struct threshold_panel {
  static constexpr bool uses_host = Tall::uses_host || Short::uses_host;
  static qr_sides sides(std::int64_t rows) {
    return rows > Rows ? Tall::sides(rows) : Short::sides(rows);
  }
};

template <class Method>
struct device_partitioner;
struct lpt;

namespace detail::qr {

template <class Panel, class = void>
inline constexpr bool is_panel = false;

template <class Panel>
inline constexpr bool is_panel<
    Panel, std::void_t<decltype(qr_sides{Panel::sides(0)}), std::bool_constant<Panel::uses_host>>> =
    true;

template <class Blocking, class = void>
inline constexpr bool is_blocking = false;

template <class Blocking>
inline constexpr bool is_blocking<Blocking, std::void_t<decltype(std::vector<int>{Blocking::widths(
                                                std::declval<const qr_costs&>())})>> = true;

}  // namespace detail::qr

/// `Partitioner` deals out the matrices of a mixed batch.
template <class Panel = device_panel, class Blocking = shortest_path_blocking,
          class Partitioner = device_partitioner<lpt>>
struct qr_policy {
  static_assert(detail::qr::is_panel<Panel>,
                "A panel policy needs `static constexpr bool uses_host` and `static qr_sides "
                "sides(std::int64_t rows)`");
  static_assert(detail::qr::is_blocking<Blocking>,
                "A blocking policy needs `static std::vector<int> widths(const qr_costs&)`");

  using panel = Panel;
  using blocking = Blocking;
  using partitioner = Partitioner;
};

template <class Policy = qr_policy<>>
qr_plan plan_qr(std::int64_t rows, std::int64_t columns, const qr_model& model) {
  const qr_costs costs(rows, columns, model, &Policy::panel::sides);
  return costs.plan(Policy::blocking::widths(costs));
}

/// With your widths. The last is repeated, or cut short, to fill the diagonal.
template <class Policy = qr_policy<>>
qr_plan plan_qr(std::int64_t rows, std::int64_t columns, const qr_model& model,
                const std::vector<int>& widths) {
  return qr_costs(rows, columns, model, &Policy::panel::sides).plan(widths);
}

/// Keeps a plan's first `kept` steps, and plans what they leave as a matrix of its own.
template <class Policy = qr_policy<>>
void replan_qr(qr_plan& plan, std::size_t kept, const qr_model& model) {
  plan.steps.resize(std::min(kept, plan.steps.size()));
  std::int64_t done = 0;
  for (const qr_step& step : plan.steps) {
    done += step.width;
  }
  const double start = plan.seconds();
  for (qr_step step : plan_qr<Policy>(plan.rows - done, plan.columns - done, model).steps) {
    step.panel_start += start;
    step.panel_end += start;
    step.update_end += start;
    plan.steps.push_back(step);
  }
}

}  // namespace ballast
