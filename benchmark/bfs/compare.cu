// The default search beside two plain ones, initialization included.

#include <ballast/frontier_queue.cuh>

#include "benchmark/bfs/baselines.cuh"
#include "benchmark/bfs/harness.cuh"
#include "examples/support/data_folder.hpp"

namespace ballast::bench {
namespace {

shared_workload road_workload(const std::string& name, const std::string& file) {
  return std::make_shared<bfs_workload>(
      name, true, [=] { return support::build_graph(support::read_data_graph(file), true); });
}

std::vector<shared_workload> workloads() {
  std::vector all{rmat_workload(12, 16), rmat_workload(18, 16), rmat_workload(16, 16, false),
                  grid_workload(64), generated("star", support::star{100'000})};
  if (!support::data_folder().empty()) {
    all.push_back(road_workload("ny_roads", "ny-roads.edges"));
  }
  if (!emulator::active()) {
    all.insert(all.end(),
               {rmat_workload(21, 48), rmat_workload(22, 16, false), grid_workload(2048)});
    if (!support::data_folder().empty()) {
      all.push_back(road_workload("florida_roads", "florida-roads.edges.xz"));
    }
  }
  return all;
}

struct claim_depth {
  int* depths;

  __device__ bool operator()(frontier_edge<int, int> edge) const {
    return atomicCAS(&depths[edge.target], -1, edge.depth + 1) == -1;
  }
};

/// The search that a user would write on the frontier queue.
auto on_frontier_loop(const graph_view& graph) {
  return [=, queue = support::device_array<int>(1),
          workspace = support::device_array<std::byte>(frontier_loop_workspace_bytes(graph))](
             int source, span<int> depths) {
    start_kernel<<<blocks_for(graph.rows()), detail::streaming_threads>>>(depths, source,
                                                                          queue.data());
    frontier_loop(graph, source, claim_depth{depths.data()}, {nullptr, workspace.view()})
        .or_throw();
  };
}

void register_all() {
  for (const shared_workload& workload : workloads()) {
    add_search(workload, "ballast", with_workspace<bfs_policy<>>());
    add_search(workload, "ballast_allocating", [](const graph_view& graph) {
      return [=](int source, span<int> depths) {
        bfs(graph, source, depths).or_throw();
      };
    });
    add_search(workload, "frontier_loop", on_frontier_loop);
    add_search(workload, "queue_baseline",
               [](const graph_view& graph) { return queue_baseline(graph); });
    add_search(workload, "scan_baseline",
               [](const graph_view& graph) { return scan_baseline(graph); });
  }
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) {
  return ballast::bench::run_device_benchmarks(argc, argv, ballast::bench::register_all);
}
