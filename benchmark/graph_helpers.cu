// Building, transposing and validating a CSR, beside a plain copy of its edge list.

#include <ballast/core/coo_to_csr.cuh>
#include <ballast/core/coo_to_undirected_csr.cuh>
#include <ballast/core/transpose.cuh>
#include <ballast/core/validate.cuh>

#include "benchmark/support/device_edges.cuh"
#include "benchmark/support/device_meter.cuh"

#include <string>

namespace ballast::bench {
namespace {

using support::device_array;

struct operands {
  explicit operands(int scale) : edges(support::rmat{scale, 16}) {
    coo_to_csr(edges.view, csr_output{offsets.view(), targets.view()}).or_throw();
  }

  device_edges edges;
  std::size_t count = edges.sources.size();
  device_array<int> offsets{static_cast<std::size_t>(edges.view.rows + 1)};
  device_array<int> targets{count};
  device_array<int> new_offsets{offsets.size()};
  device_array<int> new_targets{2 * count};
  csr_view<int, int> graph{offsets.view(), targets.view()};
  csr_output<int, int> one_way{new_offsets.view(), new_targets.view().first(count)};
  csr_output<int, int> two_way{new_offsets.view(), new_targets.view()};
  device_array<std::byte> workspace{coo_to_undirected_csr_workspace_bytes(edges.view, two_way)};
  env where{nullptr, workspace.view()};
};

/// At the least, a call moves `ids_an_edge` ids for each edge.
void add(const std::string& name, int ids_an_edge, status (*call)(const operands&)) {
  const auto run = [=](benchmark::State& state) {
    const operands given(static_cast<int>(state.range(0)));
    call(given).or_throw();
    device_meter meter(state);
    meter.set_floor_bytes(sizeof(int) * ids_an_edge * given.count);
    while (state.KeepRunning()) {
      meter.measure([&] { call(given).or_throw(); });
    }
    state.counters["edges"] = static_cast<double>(given.count);
  };
  const bool small = emulator::active();
  add_device_benchmark(name, run, small ? 1 : 10)->ArgName("scale")->Arg(10)->Arg(small ? 14 : 22);
}

void register_all() {
  add("copy", 4, [](const operands& x) {
    const std::size_t bytes = x.count * sizeof(int);
    int* const copies = x.new_targets.data();
    check(cudaMemcpyAsync(copies, x.edges.sources.data(), bytes, cudaMemcpyDefault));
    check(cudaMemcpyAsync(copies + x.count, x.edges.targets.data(), bytes, cudaMemcpyDefault));
    return status();
  });
  add("coo_to_csr", 3,
      [](const operands& x) { return coo_to_csr(x.edges.view, x.one_way, x.where); });
  add("coo_to_undirected_csr", 4,
      [](const operands& x) { return coo_to_undirected_csr(x.edges.view, x.two_way, x.where); });
  add("transpose", 2, [](const operands& x) { return transpose(x.graph, x.one_way, x.where); });
  add("validate", 1, [](const operands& x) { return validate(x.graph, x.where); });
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) {
  return ballast::bench::run_device_benchmarks(argc, argv, ballast::bench::register_all);
}
