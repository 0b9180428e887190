// The graphs and sources of the BFS benchmarks, and how one search is checked and measured.

#pragma once

#include <ballast/bfs.cuh>

#include "benchmark/support/device_edges.cuh"
#include "benchmark/support/device_meter.cuh"
#include "examples/support/device_graph.cuh"

#include <algorithm>
#include <functional>
#include <limits>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

namespace ballast::bench {

/// The emulator's counts vary little from source to source, and take far longer to get.
inline int source_count() { return emulator::active() ? 2 : 64; }

/// Built on first use, so that a filtered run builds only what it needs.
class bfs_workload {
public:
  struct input {
    support::device_graph<> stored;
    csr_view<int, int> graph;
    std::vector<int> sources;  // each has an edge
    std::vector<int> depths_from_first;
  };

  bfs_workload(std::string name, bool undirected, std::function<support::device_graph<>()> build)
      : name_(std::move(name)), undirected_(undirected), build_(std::move(build)) {}

  const std::string& name() const { return name_; }

  const input& get() {
    if (!input_) {
      input_ = std::make_unique<input>();
      input_->stored = build_();
      input_->graph = undirected_ ? input_->stored.view().symmetric() : input_->stored.view();
      const support::adjacency host = download(input_->stored);
      for (std::uint64_t draw = 1; static_cast<int>(input_->sources.size()) < source_count();
           ++draw) {
        const auto vertex = static_cast<int>(detail::mix_bits(draw) % host.size());
        if (!host[vertex].empty()) {
          input_->sources.push_back(vertex);
        }
      }
      input_->depths_from_first = support::sequential_bfs(host, {input_->sources[0]});
    }
    return *input_;
  }

private:
  std::string name_;
  bool undirected_;
  std::function<support::device_graph<>()> build_;
  std::unique_ptr<input> input_;
};

using shared_workload = std::shared_ptr<bfs_workload>;

template <class Generator>
shared_workload generated(const std::string& name, Generator generator, bool undirected = true) {
  return std::make_shared<bfs_workload>(name, undirected, [=] {
    return support::build_graph(device_edges(generator).view, undirected);
  });
}

inline shared_workload rmat_workload(int scale, int edge_factor, bool undirected = true) {
  const std::string name = "rmat_" + std::to_string(scale) + "_" + std::to_string(edge_factor);
  return generated(undirected ? name : name + "_directed", support::rmat{scale, edge_factor},
                   undirected);
}

inline shared_workload grid_workload(int side) {
  return generated("grid_" + std::to_string(side), support::grid{side, side});
}

/// Ballast's search, with a workspace that is allocated beforehand.
template <class Policy>
auto with_workspace(int sm_limit = std::numeric_limits<int>::max()) {
  return [=](const csr_view<int, int>& graph) {
    return [=, workspace = support::device_array<std::byte>(bfs_workspace_bytes<Policy>(graph))](
               int source, span<int> depths) {
      bfs<Policy>(graph, source, depths, env(nullptr, workspace.view()).with_sm_limit(sm_limit))
          .or_throw();
    };
  };
}

/// `prepare(graph)` gives a `search(source, depths)`, which is run once a source. The first
/// result is checked against a sequential search.
template <class Prepare>
void add_search(const shared_workload& workload, const std::string& method, Prepare prepare) {
  const auto run = [=](benchmark::State& state) {
    const bfs_workload::input& input = workload->get();
    const support::device_array<int> depths(input.graph.rows());
    auto search = prepare(input.graph);
    if (!emulator::active()) {
      search(input.sources[0], depths.view());  // loads the kernel
    }

    device_meter meter(state);
    meter.set_floor_bytes(input.graph.offsets().size_bytes() + input.graph.targets().size_bytes() +
                          depths.view().size_bytes());
    double levels = 0;
    for (std::size_t i = 0; state.KeepRunning(); ++i) {
      meter.measure([&] { search(input.sources[i], depths.view()); });
      const std::vector<int> found = depths.to_host();
      if (i == 0 && found != input.depths_from_first) {
        throw std::logic_error(method + " gives wrong depths on " + workload->name());
      }
      levels += 1 + *std::max_element(found.begin(), found.end());
    }
    meter.add("levels", levels);
    state.counters["edges"] = static_cast<double>(input.graph.targets().size());
    if (!emulator::active()) {
      state.counters["us_per_level"] = 1e6 * meter.seconds() / levels;
    }
  };
  add_device_benchmark("bfs/" + workload->name() + "/" + method, run, source_count());
}

}  // namespace ballast::bench
