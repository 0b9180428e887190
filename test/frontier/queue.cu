// The block collective, and the frontier loop under algorithms other than BFS.

#include <ballast/frontier_queue.cuh>

#include "test/support/device.cuh"
#include "test/support/graphs.cuh"
#include "test/support/reliability.cuh"

#include <functional>
#include <limits>
#include <queue>

namespace ballast::test {
namespace {

/// The numbers in [next, end).
struct counting_items {
  int next;
  int end;

  __device__ int size() const { return end - next; }
  __device__ int pop() { return next++; }
};

/// Counts each item that is drained, in `seen`. Thread t pushes [starts[t], starts[t + 1]), and
/// then the multiples of three below `limit` are pushed one by one.
template <int Capacity>
__global__ void count_drained(const int* starts, int limit, int* seen, int* largest_drain) {
  using queue_type = block_frontier_queue<int, Capacity>;
  __shared__ typename queue_type::TempStorage storage;
  queue_type queue(storage);

  const int threads = blockDim.x * blockDim.y;
  const int thread = threadIdx.y * blockDim.x + threadIdx.x;
  const auto consume = [&](span<const int> items) {
    for (unsigned i = thread; i < items.size(); i += threads) {
      atomicAdd(&seen[items[i]], 1);
    }
    atomicMax(largest_drain, static_cast<int>(items.size()));
  };
  queue.push(counting_items{starts[thread], starts[thread + 1]}, consume);
  for (int first = 0; first < limit; first += threads) {
    const int item = first + thread;
    queue.push_if(item < limit && item % 3 == 0, item, consume);
  }
  queue.drain(consume);
}

template <int Capacity>
void check_draining() {
  for_each_schedule(4, [](std::mt19937& random, const env& /*where*/) {
    const dim3 block(20, 5);
    std::vector<int> starts{0};
    for (unsigned thread = 0; thread < block.x * block.y; ++thread) {
      starts.push_back(starts.back() + below(thread % 10 == 0 ? 200 : 3, random));
    }
    const int items = starts.back();
    const device_array<int> device_starts(starts);
    const device_array<int> seen(std::vector<int>(items, 0));
    const device_array<int> largest(std::vector<int>{0});
    count_drained<Capacity><<<1, block>>>(device_starts.data(), items, seen.data(), largest.data());

    std::vector<int> expected(items, 1);
    for (int item = 0; item < items; item += 3) {
      expected[item] = 2;
    }
    CHECK(seen.to_host() == expected);
    CHECK(largest.at(0) == std::min(Capacity, items + (items + 2) / 3));
  });
}

TEST_CASE("each pushed item is drained once, and only a full queue is drained early") {
  check_draining<1>();
  check_draining<77>();
  check_draining<4096>();
}

constexpr int diverged_capacity = 50;

__global__ void push_from_diverged_code(int* accepted, int* held) {
  using queue_type = block_frontier_queue<int, diverged_capacity>;
  __shared__ queue_type::TempStorage storage;
  queue_type queue(storage);
  for (unsigned i = 0; i < threadIdx.x % 3; ++i) {
    accepted[threadIdx.x] += queue.try_push(threadIdx.x) ? 1 : 0;
  }
  __syncthreads();
  if (threadIdx.x < queue.items().size()) {
    atomicAdd(&held[queue.items()[threadIdx.x]], 1);
  }
}

TEST_CASE("try_push accepts exactly what fits") {
  const device_array<int> accepted(std::vector<int>(128, 0));
  const device_array<int> held(std::vector<int>(128, 0));
  push_from_diverged_code<<<1, 128>>>(accepted.data(), held.data());
  const std::vector<int> counts = accepted.to_host();
  CHECK(std::accumulate(counts.begin(), counts.end(), 0) == diverged_capacity);
  CHECK(held.to_host() == counts);
}

struct relax {
  const int* weights;
  int* distances;

  __device__ bool operator()(ballast::frontier_edge<int, int> edge) const {
    using atomic = cuda::atomic_ref<int, cuda::thread_scope_device>;
    const int through =
        atomic(distances[edge.source]).load(cuda::memory_order_relaxed) + weights[edge.index];
    return through < atomic(distances[edge.target]).fetch_min(through, cuda::memory_order_relaxed);
  }
};

constexpr int infinity = std::numeric_limits<int>::max();

std::vector<int> dijkstra(const adjacency& graph, const adjacency& weights) {
  std::vector<int> distances(graph.size(), infinity);
  using entry = std::pair<int, int>;
  std::priority_queue<entry, std::vector<entry>, std::greater<>> nearest;
  for (nearest.emplace(0, 0); !nearest.empty();) {
    const auto [distance, vertex] = nearest.top();
    nearest.pop();
    if (distance < distances[vertex]) {
      distances[vertex] = distance;
      for (std::size_t i = 0; i < graph[vertex].size(); ++i) {
        nearest.emplace(distance + weights[vertex][i], graph[vertex][i]);
      }
    }
  }
  return distances;
}

template <class Policy>
void check_shortest_paths() {
  for_each_schedule(11, [](std::mt19937& random, const env& where) {
    const adjacency host = support::undirected(patchwork(random));
    adjacency host_weights = host;
    for (std::vector<int>& row : host_weights) {
      std::generate(row.begin(), row.end(), [&] { return below(100, random); });
    }
    std::vector<int> initial(host.size(), infinity);
    initial[0] = 0;
    const auto graph = upload(host);
    const auto weights = upload(host_weights).targets;
    const device_array<int> distances(initial);
    require_ok(
        frontier_loop<Policy>(graph.view(), 0, relax{weights.data(), distances.data()}, where));
    CHECK(distances.to_host() == dijkstra(host, host_weights));
  });
}

TEST_CASE("shortest paths, in which vertices return and repeat") {
  check_shortest_paths<frontier_policy<>>();
  check_shortest_paths<frontier_policy<queue_policy<32, 4>, degree_policy<1, 8>>>();
  check_shortest_paths<frontier_policy<centralized_queue_policy<64>>>();
}

/// Accepts a vertex once in each level, and counts each edge's visits and sums their depths.
struct tally {
  int* visits;
  int* depth_sums;
  int* last_level;

  __device__ bool operator()(frontier_edge<int, int> edge) const {
    atomicAdd(&visits[edge.index], 1);
    atomicAdd(&depth_sums[edge.index], edge.depth);
    return atomicExch(&last_level[edge.target], edge.depth) != edge.depth;
  }
};

TEST_CASE("each edge out of each level is visited once, up to the depth limit") {
  for (const support::grid shape : {support::grid{30, 30}, support::grid{300, 300}}) {
    const schedule few(3);
    const auto stored = upload(support::undirected(support::generate(shape)));
    const csr_view graph = stored.view();
    const std::size_t edges = graph.targets().size();
    const device_array<int> visits(std::vector<int>(edges, 0));
    const device_array<int> depth_sums(std::vector<int>(edges, 0));
    const device_array<int> last_level(std::vector<int>(graph.rows(), -1));
    const device_array<std::byte> workspace(frontier_loop_workspace_bytes(graph));
    const captured loop([&](cudaStream_t on) {
      return frontier_loop(graph, every_vertex, max_depth{3},
                           tally{visits.data(), depth_sums.data(), last_level.data()},
                           {on, workspace.view()});
    });
    loop.replay();
    CHECK(visits.to_host() == std::vector<int>(edges, 3));
    CHECK(depth_sums.to_host() == std::vector<int>(edges, 0 + 1 + 2));
  }
}

constexpr int tallied_blocks = 132;
constexpr int tallied_levels = 16;

/// A search that counts the edges which each block visits in each level.
struct tally_blocks {
  int* reached;
  int* visits;

  __device__ bool operator()(frontier_edge<int, int> edge) const {
    atomicAdd(&visits[edge.depth * tallied_blocks + blockIdx.x], 1);
    return edge.target != 0 && atomicExch(&reached[edge.target], 1) == 0;
  }
};

/// In a search from vertex 0, no block visits more than `slack` plus `factor` times its share.
void check_balance(const adjacency& host, int slack, double factor) {
  const schedule all(tallied_blocks);
  const auto graph = upload(host);
  const device_array<int> reached(std::vector<int>(host.size(), 0));
  const device_array<int> visits(std::vector<int>(std::size_t{tallied_levels} * tallied_blocks, 0));
  require_ok(frontier_loop(graph.view(), 0, max_depth{tallied_levels},
                           tally_blocks{reached.data(), visits.data()}, all.env()));
  const std::vector<int> counts = visits.to_host();
  for (auto level = counts.begin(); level != counts.end(); level += tallied_blocks) {
    const double fair = std::accumulate(level, level + tallied_blocks, 0.0) / tallied_blocks;
    CHECK(*std::max_element(level, level + tallied_blocks) <= slack + factor * fair);
  }
}

/// Each vertex at depth d has `fans[d]` children.
adjacency tree_of(std::initializer_list<int> fans) {
  adjacency tree(1);
  std::size_t first = 0;
  for (const int fan : fans) {
    for (const std::size_t last = tree.size(); first < last; ++first) {
      tree[first].resize(fan);
      std::iota(tree[first].begin(), tree[first].end(), static_cast<int>(tree.size()));
      tree.resize(tree.size() + fan);
    }
  }
  return tree;
}

TEST_CASE("no block has much more than its share of a level" * doctest::skip(!emulator::active())) {
  check_balance(tree_of({200'000}), 400, 1.1);
  check_balance(tree_of({4, 4, 4, 4, 4, 4, 4, 4}), 1600, 2);
  check_balance(tree_of({16, 16, 1000}), 400, 1.1);  // long rows behind short ones
  check_balance(support::undirected(support::generate(support::rmat{16, 16})), 3000, 1.6);
}

TEST_CASE("bad data is skipped and reported") {
  const auto graph = upload({{1, 7}, {}});
  const device_array<int> weights(std::vector<int>{5, 5});
  const device_array<int> distances(std::vector<int>{0, infinity});
  error_word errors;
  const env where = env().reporting_to(errors);
  require_ok(frontier_loop(graph.view(), 0, relax{weights.data(), distances.data()}, where));
  check_failure(wait(where), status_code::invalid_data, "targets[1]");
  CHECK(distances.at(1) == 5);
}

struct shortest_paths_job {
  shortest_paths_job() { require_ok(cudaMemset(distances.data(), 0, sizeof(int))); }

  status run(const env& where) const {
    return frontier_loop(graph, 0, relax{stored.targets.data(), distances.data()}, where);
  }
  void check() const { CHECK(distances.to_host() == dijkstra(rows, rows)); }
  std::size_t workspace_bytes() const { return frontier_loop_workspace_bytes(graph); }

  adjacency rows = support::undirected(support::generate(support::rmat{8, 8}));
  support::device_graph<> stored = upload(rows);
  csr_view<int, int> graph = stored.view();
  device_array<int> distances{std::vector<int>(rows.size(), infinity)};
};

TEST_CASE("reliability, with each edge's target as its weight") {
  check_reliability<shortest_paths_job>("frontier_loop");
}

}  // namespace
}  // namespace ballast::test
