#include <ballast/bfs.cuh>

extern "C" bool call(const ballast::csr_view<int, int>& graph, ballast::span<int> depths) {
  return ballast::bfs(graph, 0, depths).ok();
}
