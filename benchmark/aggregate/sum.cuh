// Measures one sum, and on a GPU cuSPARSE's beside it.

#pragma once

#include <ballast/aggregate.cuh>

#include "benchmark/aggregate/cusparse_product.cuh"
#include "benchmark/aggregate/inputs.cuh"

#include <stdexcept>

namespace ballast::bench {

using graph_view = csr_view<int, int>;
using workspace = support::device_array<std::byte>;

inline int repeats() { return emulator::active() ? 1 : 15; }

/// Stands for a plan's type where the CSR is used as it is.
struct no_plan {};

template <class Plan>
auto prepare(const graph_view& graph) {
  if constexpr (std::is_same_v<Plan, no_plan>) {
    return graph;
  } else {
    Plan plan;
    plan_aggregate(graph, plan).or_throw();
    return plan;
  }
}

template <class Call>
void measure_all(benchmark::State& state, device_meter& meter, Call call) {
  if (!emulator::active()) {
    call().or_throw();  // loads the kernels
  }
  while (state.KeepRunning()) {
    meter.measure([&] { call().or_throw(); });
  }
}

inline void describe(benchmark::State& state, const aggregate_statistics& found) {
  const auto edges = static_cast<double>(found.edges);
  state.counters["reuse"] = edges / static_cast<double>(found.row_loads);
  state.counters["additions_per_edge"] = static_cast<double>(found.additions) / edges;
}

template <class T, class Plan, class CsrPolicy = csr_policy<>>
void add_sum(const shared_graph& input, int width, const std::string& method) {
  const auto run = [=](benchmark::State& state) {
    const graph_view graph = input->view();
    const sum_operands<T> operands(graph, width);
    const auto operand = prepare<Plan>(graph);
    const workspace memory(aggregate_workspace_bytes<CsrPolicy>(operand, operands.y()));
    device_meter meter(state);
    meter.set_floor_bytes(operands.floor_bytes());
    measure_all(state, meter, [&] {
      return aggregate<CsrPolicy>(operand, operands.x(), operands.y(), {nullptr, memory.view()});
    });
    if (!operands.holds_sum()) {
      throw std::logic_error(method + " gives a wrong sum on " + input->name());
    }
    state.counters["edges"] = static_cast<double>(graph.targets().size());
    if constexpr (!std::is_same_v<Plan, no_plan>) {
      describe(state, operand.statistics());
    }
    if (!emulator::active()) {
      // Some of cuSPARSE's algorithms round partial sums to T.
      support::roundings error = support::roundings_of<T>();
      error.accumulated = error.stored;
      const double peer =
          cusparse_product<T>(graph, operands.x(), operands.y()).best_seconds(meter, 5, [&] {
            return operands.holds_sum(error);
          });
      state.counters["cusparse_us"] = 1e6 * peer;
      state.counters["speedup"] = peer * repeats() / meter.seconds();
    }
  };
  add_device_benchmark(
      "aggregate/" + input->name() + "/width:" + std::to_string(width) + "/" + method, run,
      repeats());
}

}  // namespace ballast::bench
