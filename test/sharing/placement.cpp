// Placement against brute force.

#include <ballast/io/read_topology.hpp>

#include "examples/support/data_folder.hpp"
#include "examples/support/job_traces.hpp"
#include "test/support/random.hpp"
#include "test/support/refusal.hpp"

#include <map>
#include <tuple>

namespace ballast::test {
namespace {

gpu_ids members(unsigned bits) {
  gpu_ids ids;
  for (int id = 0; bits >> id != 0; ++id) {
    if ((bits >> id & 1) != 0) {
      ids.push_back(id);
    }
  }
  return ids;
}

/// The best ring of each set, by trying every order.
std::vector<gpu_link> rings_by_permutation(const node_topology& node) {
  std::vector<gpu_link> rings(node.all_gpus() + 1, gpu_link::network);
  for (gpu_set set = 0; set <= node.all_gpus(); ++set) {
    gpu_ids order = members(set);
    do {
      gpu_link slowest = gpu_link::self;
      for (std::size_t i = 0; i < order.size(); ++i) {
        slowest = std::min(slowest, node.link(order[i], order[(i + 1) % order.size()]));
      }
      rings[set] = std::max(rings[set], slowest);
    } while (std::next_permutation(order.begin(), order.end()));
  }
  return rings;
}

/// Tries every subset of the `free` GPUs, for every job size.
void check_placements(const gpu_cluster& cluster, const std::vector<gpu_link>& rings,
                      unsigned free) {
  // Higher is better. A job that spans nodes has the network in its ring, and may split one node.
  const auto merit = [&](unsigned chosen) {
    int nodes = 0;
    int spare = 0;
    int splits = 0;
    gpu_link own = gpu_link::self;
    gpu_link left_free = gpu_link::self;
    for (int node = 0; node < cluster.node_count(); ++node) {
      const int shift = node * cluster.node().gpu_count();
      const gpu_set taken = chosen >> shift & cluster.node().all_gpus();
      const gpu_set left = (free ^ chosen) >> shift & cluster.node().all_gpus();
      if (taken != 0) {
        ++nodes;
        spare += __builtin_popcount(left);
        splits += static_cast<int>(left != 0);
        own = nodes == 1 ? rings[taken] : gpu_link::network;
        left_free = std::min(left_free, rings[left]);
      }
    }
    return std::tuple(-nodes, -spare, -splits, own, left_free);
  };
  std::map<int, decltype(merit(0))> best;
  for (unsigned chosen = free; chosen != 0; chosen = (chosen - 1) & free) {
    auto& known = best.try_emplace(__builtin_popcount(chosen), merit(chosen)).first->second;
    known = std::max(known, merit(chosen));
  }
  for (int count = 1; count <= cluster.gpu_count(); ++count) {
    gpu_pool pool(cluster);
    pool.take(members(~free & ((1U << cluster.gpu_count()) - 1)));
    unsigned chosen = 0;
    for (const int gpu : pool.place(count)) {
      chosen |= 1U << gpu;
    }
    CAPTURE(free);
    CAPTURE(count);
    REQUIRE((chosen & ~free) == 0);
    REQUIRE(__builtin_popcount(chosen) == (best.count(count) == 0 ? 0 : count));
    REQUIRE((chosen == 0 || merit(chosen) == best[count]));
  }
}

void check_every_free_set(const gpu_cluster& cluster) {
  const std::vector<gpu_link> rings = rings_by_permutation(cluster.node());
  for (unsigned free = 0; free < 1U << cluster.gpu_count(); ++free) {
    check_placements(cluster, rings, free);
  }
}

node_topology random_node(int gpus, std::mt19937& random) {
  link_matrix links(gpus, std::vector(gpus, gpu_link::self));
  for (int from = 0; from < gpus; ++from) {
    for (int to = 0; to < from; ++to) {
      links[from][to] = links[to][from] =
          below(3, random) == 0 ? gpu_link::sys : nvlink(1 + below(4, random));
    }
  }
  return node_topology(links);
}

TEST_CASE("placement equals brute force on real nodes" *
          doctest::skip(support::data_folder().empty())) {
  for (const char* name : {"a100x8_nvswitch.txt", "pcie4_two_socket.txt", "v100x8_cube_mesh.txt"}) {
    const node_topology node = io::read_topology(support::data_folder() / "topology" / name);
    check_every_free_set(gpu_cluster(node));
    check_every_free_set(gpu_cluster(node, 12 / node.gpu_count()));
  }
}

TEST_CASE("placement equals brute force on random nodes and clusters") {
  for_each_seed(16, [](std::mt19937& random) {
    check_every_free_set(gpu_cluster(random_node(1 + below(8, random), random)));
  });
  for_each_seed(100, [](std::mt19937& random) {
    const gpu_cluster cluster(random_node(4 + below(3, random), random), 4);
    check_placements(cluster, rings_by_permutation(cluster.node()),
                     random() % (1U << cluster.gpu_count()));
  });
}

TEST_CASE("the tightest fit need not use the roomiest node") {
  const gpu_cluster cluster(support::paired_node(4), 3);
  gpu_pool pool(cluster);
  pool.take({4, 8});
  CHECK(pool.place(6) == gpu_ids{5, 6, 7, 9, 10, 11});
}

TEST_CASE("bad nodes and requests are refused, and leave the pool as it was") {
  constexpr gpu_link x = gpu_link::self;
  constexpr gpu_link sys = gpu_link::sys;
  check_refusal("ragged", [&] { return node_topology({{x, sys}, {sys}}); });
  check_refusal("link back", [&] { return node_topology({{x, sys}, {nvlink(1), x}}); });
  check_refusal("diagonal", [&] { return node_topology({{x, x}, {x, x}}); });
  check_refusal("1 to 16 GPUs", [] { return support::paired_node(17); });

  const gpu_cluster cluster(support::paired_node(16), 2);
  gpu_pool pool(cluster);
  check_refusal("needs 33 GPUs", [&] { return pool.place(33); });
  check_refusal("no GPU 32", [&] { pool.take({0, 32}); });
  check_refusal("GPU 1 is taken twice", [&] { pool.take({1, 0, 1}); });
  check_refusal("GPU 1 is freed twice", [&] { pool.give_back({1}); });
  CHECK(pool.place(32).size() == 32);
}

}  // namespace
}  // namespace ballast::test
