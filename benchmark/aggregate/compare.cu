// Sums beside cuSPARSE, each policy's part in them, the other calls, and the cost of a plan.

#include "benchmark/aggregate/sum.cuh"

namespace ballast::bench {
namespace {

/// What a call other than a plain sum may need, at width 128.
struct call_operands : sum_operands<float> {
  explicit call_operands(const graph_view& graph)
      : sum_operands(graph, 128),
        weights(random_values<float>(graph.targets().size())),
        weight_gradient(graph.targets().size()),
        scales(random_values<float>(graph.rows())),
        arg_memory(graph.rows() * 128) {
    aggregate(graph, x(), reduce_max{}, y(), arg()).or_throw();
  }

  matrix_view<int> arg() const { return row_major(arg_memory.data(), y().extent(0), 128); }

  support::device_array<float> weights;
  support::device_array<float> weight_gradient;
  support::device_array<float> scales;
  support::device_array<int> arg_memory;
};

/// `call(plan, operands, env)` is measured with a workspace that is large enough for any of them.
template <class Plan, class Call>
void add_call(const shared_graph& input, const std::string& method, Call call) {
  const auto run = [=](benchmark::State& state) {
    const graph_view graph = input->view();
    const call_operands operands(graph);
    const Plan plan = prepare<Plan>(graph);
    const workspace memory((std::size_t{1} << 28) + plan_aggregate_workspace_bytes(graph, plan));
    device_meter meter(state);
    meter.set_floor_bytes(operands.floor_bytes());
    measure_all(state, meter, [&] { return call(plan, operands, env(nullptr, memory.view())); });
  };
  add_device_benchmark("aggregate/" + input->name() + "/width:128/" + method, run, repeats());
}

void add_other_calls(const shared_graph& input) {
  using forward = aggregate_plan<>;
  using backward = aggregate_backward_plan<>;
  using operands = const call_operands&;
  add_call<forward>(input, "allocating",
                    [](const forward& plan, operands with, const env& /*where*/) {
                      return aggregate(plan, with.x(), with.y());
                    });
  add_call<forward>(input, "scaled", [](const forward& plan, operands with, const env& where) {
    return aggregate(plan,
                     aggregate_input(with.x()).scaled_by(with.scales.view(), with.scales.view()),
                     with.y(), where);
  });
  add_call<forward>(input, "gcn_scales", [](const forward& plan, operands with, const env& where) {
    return gcn_scales(plan.graph(), with.scales.view(), where);
  });
  add_call<forward>(input, "weighted", [](const forward& plan, operands with, const env& where) {
    return aggregate(plan, aggregate_input(with.x()).weighted_by(with.weights.view()), with.y(),
                     where);
  });
  add_call<forward>(input, "max", [](const forward& plan, operands with, const env& where) {
    return aggregate(plan, with.x(), reduce_max{}, with.y(), where);
  });
  add_call<forward>(input, "arg_max", [](const forward& plan, operands with, const env& where) {
    return aggregate(plan, with.x(), reduce_max{}, with.y(), with.arg(), where);
  });
  add_call<backward>(
      input, "backward_sum", [](const backward& plan, operands with, const env& where) {
        return aggregate_backward(plan, with.x(), reduce_sum{}, with.x(), with.y(), where);
      });
  add_call<backward>(input, "backward_max",
                     [](const backward& plan, operands with, const env& where) {
                       return aggregate_backward(plan, with.x(), reduce_max{}, with.x(), with.arg(),
                                                 with.y(), where);
                     });
  add_call<backward>(input, "backward_weights",
                     [](const backward& plan, operands with, const env& where) {
                       return aggregate_backward(plan, with.x(), reduce_sum{}, with.x(),
                                                 {{}, with.weight_gradient.view()}, where);
                     });
  add_call<forward>(input, "planning",
                    [](const forward& plan, operands /*with*/, const env& where) {
                      forward another;
                      return plan_aggregate(plan.graph(), another, where);
                    });
}

template <class Miner>
using cuda_core_plan =
    aggregate_plan<aggregate_policy<bin_policy<>, community_order<>, Miner, no_tensor_cores>>;

void add_graph(const shared_graph& input, bool is_dense) {
  add_sum<float, aggregate_plan<>>(input, 128, "float");
  add_sum<float, no_plan>(input, 128, "float_no_plan");
  add_sum<__half, aggregate_plan<>>(input, 128, "half");
  if (is_dense) {
    add_sum<float, cuda_core_plan<greedy_miner<>>>(input, 128, "float_no_tensor_cores");
    add_sum<float, cuda_core_plan<no_miner>>(input, 128, "float_no_virtual_nodes");
  }
  if (!emulator::active()) {
    for (const int width : {16, 41, 256, 602}) {
      add_sum<float, aggregate_plan<>>(input, width, "float");
    }
    add_sum<double, aggregate_plan<>>(input, 128, "double");
  }
  add_other_calls(input);
}

void register_all() {
  add_graph(generated_graph("communities_1k", support::communities{4, 256, 40, 90}), true);
  add_graph(generated_graph("communities_10k", support::communities{40, 256, 40, 90}), true);
  add_graph(generated_graph("grid_128", support::grid{128, 128}), false);
  add_graph(generated_graph("star", support::star{20'000}), false);
  if (!support::data_folder().empty()) {
    for (const char* name : {"cora", "citeseer"}) {
      add_graph(data_graph(name), false);
    }
    for (const char* name : {"ego-facebook", "ca-hepph", "wiki-squirrel", "blogcatalog"}) {
      add_graph(data_graph(name), true);
    }
  }
  if (!emulator::active()) {
    add_graph(generated_graph("rmat_18_4", support::rmat{18, 4}), false);
    add_graph(generated_graph("grid_1024", support::grid{1024, 1024}), false);
    add_graph(generated_graph("communities_33k", support::communities{64, 512, 100, 95}), true);
    add_graph(generated_graph("communities_233k", support::communities{}), true);
  }
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) {
  return ballast::bench::run_device_benchmarks(argc, argv, ballast::bench::register_all);
}
