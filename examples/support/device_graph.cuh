// A CSR that owns its device memory.

#pragma once

#include <ballast/core/coo_view.cuh>
#include <ballast/core/csr_view.cuh>

#include "examples/support/device_array.cuh"
#include "examples/support/host_graph.cuh"

#include <cstdint>
#include <optional>
#include <vector>

namespace ballast::support {

template <class Vertex = int, class Offset = int>
struct device_graph {
  device_array<Offset> offsets;
  device_array<Vertex> targets;
  std::optional<std::int64_t> columns = std::nullopt;  // if it is not square

  /// Without any unused tail of the targets. Waits for the default stream.
  csr_view<Vertex, Offset> view() const {
    const auto rows = static_cast<std::int64_t>(offsets.size()) - 1;
    return {offsets.view(), targets.view().first(offsets.at(rows)), columns.value_or(rows)};
  }
};

template <class Vertex, class Offset>
adjacency download(const device_graph<Vertex, Offset>& graph) {
  const std::vector<Offset> offsets = graph.offsets.to_host();
  const std::vector<Vertex> targets = graph.targets.to_host();
  adjacency rows;
  for (std::size_t row = 0; row + 1 < offsets.size(); ++row) {
    rows.emplace_back(targets.begin() + offsets[row], targets.begin() + offsets[row + 1]);
  }
  return rows;
}

// Compiled once for all programs, because CUB's sort is slow to compile.
device_graph<> build_graph(const coo_view<int>& edges, bool undirected);
device_graph<> build_graph(const io::edge_list<>& edges, bool undirected);
device_graph<> build_transpose(const csr_view<int, int>& graph);

}  // namespace ballast::support
