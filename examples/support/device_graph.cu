#include <ballast/core/coo_to_csr.cuh>
#include <ballast/core/coo_to_undirected_csr.cuh>
#include <ballast/core/transpose.cuh>

#include "examples/support/device_graph.cuh"

namespace ballast::support {
namespace {

template <class Build>
device_graph<> build(std::size_t rows, std::int64_t columns, std::size_t edges, Build build_into) {
  device_graph<> graph{device_array<int>(rows + 1), device_array<int>(edges), columns};
  error_word errors;
  const env where = env().reporting_to(errors);
  build_into(csr_output{graph.offsets.view(), graph.targets.view()}, where).or_throw();
  wait(where).or_throw();
  return graph;
}

}  // namespace

device_graph<> build_graph(const coo_view<int>& edges, bool undirected) {
  const std::size_t stored = (undirected ? 2 : 1) * edges.sources.size();
  return build(edges.rows, edges.columns, stored, [&](auto output, const env& where) {
    return undirected ? coo_to_undirected_csr(edges, output, where)
                      : coo_to_csr(edges, output, where);
  });
}

device_graph<> build_graph(const io::edge_list<>& edges, bool undirected) {
  const device_array<int> sources(edges.sources);
  const device_array<int> targets(edges.targets);
  return build_graph(coo_view{sources.view(), targets.view(), edges.rows, edges.columns},
                     undirected);
}

device_graph<> build_transpose(const csr_view<int, int>& graph) {
  return build(graph.columns(), graph.rows(), graph.targets().size(),
               [&](auto output, const env& where) { return transpose(graph, output, where); });
}

}  // namespace ballast::support
