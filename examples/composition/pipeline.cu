// A pipeline on one stream and one workspace, captured once and replayed as a CUDA graph: BFS
// depths and aggregated features, and then a least-squares fit of the depths to those features.

#include <ballast/aggregate.cuh>
#include <ballast/bfs.cuh>
#include <ballast/qr.cuh>

#include <thrust/device_vector.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <iostream>
#include <vector>

namespace {

using ballast::as_span;

constexpr int side = 16;
constexpr int vertices = side * side;
constexpr int width = 3;

void check(cudaError_t result) { ballast::cuda_status(result, "a CUDA call").or_throw(); }

__global__ void to_doubles(const int* depths, double* values) {
  values[threadIdx.x] = depths[threadIdx.x];
}

/// A square mesh. A vertex's features are its row, its column and 1.
struct mesh {
  mesh() {
    std::vector<int> row_ends{0};
    std::vector<int> neighbours;
    std::vector<double> values;
    for (int vertex = 0; vertex < vertices; ++vertex) {
      const auto [row, column] = std::div(vertex, side);
      // A loop stands for each neighbour that a vertex on the border lacks.
      neighbours.insert(
          neighbours.end(),
          {row > 0 ? vertex - side : vertex, row < side - 1 ? vertex + side : vertex,
           column > 0 ? vertex - 1 : vertex, column < side - 1 ? vertex + 1 : vertex});
      row_ends.push_back(static_cast<int>(neighbours.size()));
      values.insert(values.end(), {1.0 * row, 1.0 * column, 1});
    }
    offsets = row_ends;
    targets = neighbours;
    features = values;
  }

  thrust::device_vector<int> offsets;
  thrust::device_vector<int> targets;
  thrust::device_vector<double> features;
};

}  // namespace

int main() {
  mesh input;
  thrust::device_vector<int> source(1);
  thrust::device_vector<int> depths(vertices);
  thrust::device_vector<double> smoothed(std::size_t{vertices} * width);
  thrust::device_vector<double> observed(vertices);
  thrust::device_vector<double> coefficients(width);

  const ballast::csr_view graph{as_span(input.offsets), as_span(input.targets)};
  const auto x = ballast::row_major(as_span(input.features), width);
  const auto a = ballast::row_major(as_span(smoothed), width);
  const auto b = ballast::column_major(as_span(observed), vertices);
  const auto fit = ballast::column_major(as_span(coefficients), width);

  ballast::qr_context context;
  thrust::device_vector<char> workspace(
      std::max({ballast::bfs_workspace_bytes(graph), ballast::aggregate_workspace_bytes(graph, a),
                ballast::least_squares_workspace_bytes(context, a, b, fit)}));
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  ballast::error_word errors(stream);
  const auto env = ballast::env(stream, as_span(workspace)).reporting_to(errors);

  check(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  ballast::bfs(graph.symmetric(), as_span(source), as_span(depths), env).or_throw();
  to_doubles<<<1, vertices, 0, stream>>>(depths.data().get(), observed.data().get());
  ballast::aggregate(graph, x, ballast::reduce_mean{}, a, env).or_throw();
  ballast::least_squares(context, a, b, fit, {}, env).or_throw();
  cudaGraph_t captured = nullptr;
  cudaGraphExec_t pipeline = nullptr;
  check(cudaStreamEndCapture(stream, &captured));
  check(cudaGraphInstantiate(&pipeline, captured));

  // Depth rises by one a row from the first corner, and falls so from the last.
  bool all_right = true;
  for (const int corner : {0, vertices - 1}) {
    source[0] = corner;
    check(cudaGraphLaunch(pipeline, stream));
    ballast::wait(env).or_throw();
    const double slope = coefficients[0];
    std::cout << "depth a row, from vertex " << corner << ": " << slope << '\n';
    all_right = all_right && std::abs(slope - (corner == 0 ? 1 : -1)) < 0.02;
  }
  check(cudaGraphExecDestroy(pipeline));
  check(cudaGraphDestroy(captured));
  check(cudaStreamDestroy(stream));
  return all_right ? 0 : 1;
}
