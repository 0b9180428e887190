// A cluster of like nodes, and how a job's GPUs are spread over it.

#pragma once

#include <ballast/core/arithmetic.hpp>
#include <ballast/job_scheduler/topology.hpp>

#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ballast {

/// Cluster-wide ids: a node's number times the GPUs in a node, plus nvidia-smi's index.
using gpu_ids = std::vector<int>;

struct gpu_spread {
  int gpus = 1;
  int nodes = 1;
  gpu_link slowest = gpu_link::self;  ///< In the best ring through them.
};

class gpu_cluster {
public:
  static constexpr int max_nodes = 1 << 16;

  /// `network_bandwidth` is in bytes a second. The default is 100 Gb/s.
  explicit gpu_cluster(node_topology node, int node_count = 1, double network_bandwidth = 12.5e9)
      : node_(std::move(node)), node_count_(node_count), network_bandwidth_(network_bandwidth) {
    if (node_count < 1 || node_count > max_nodes) {
      throw std::invalid_argument("a cluster has from 1 to " + std::to_string(max_nodes) +
                                  " nodes, not " + std::to_string(node_count));
    }
    if (!(network_bandwidth > 0)) {
      throw std::invalid_argument("network_bandwidth must be positive");
    }
  }

  const node_topology& node() const { return node_; }
  int node_count() const { return node_count_; }
  int gpu_count() const { return node_count_ * node_.gpu_count(); }

  /// The node of a cluster-wide id, and the GPU's index there.
  std::pair<int, int> locate(int gpu) const {
    if (!detail::in_range(gpu, gpu_count())) {
      throw std::invalid_argument("there is no GPU " + std::to_string(gpu) +
                                  "; ids run from 0 to " + std::to_string(gpu_count() - 1));
    }
    return {gpu / node_.gpu_count(), gpu % node_.gpu_count()};
  }

  gpu_spread spread_of(const gpu_ids& gpus) const {
    std::map<int, gpu_set> by_node;
    for (const int gpu : gpus) {
      const auto [node, index] = locate(gpu);
      by_node[node] |= detail::only(index);
    }
    return {static_cast<int>(gpus.size()), static_cast<int>(by_node.size()),
            by_node.size() == 1 ? node_.ring(by_node.begin()->second) : gpu_link::network};
  }

  /// The spread of `gpus` GPUs on an idle cluster.
  gpu_spread packed(int gpus) const {
    const int nodes = detail::ceil_div(gpus, node_.gpu_count());
    return {gpus, nodes, nodes == 1 ? node_.best_ring(gpus) : gpu_link::network};
  }

  /// Bytes a second in one direction: round figures for PCIe 4 and NVLink, not measurements.
  double bandwidth(gpu_link link) const {
    const double rates[] = {network_bandwidth_, 14e9, 18e9, 20e9, 22e9, 24e9};
    return link <= gpu_link::pix ? rates[static_cast<int>(link)] : 25e9 * nvlink_count(link);
  }

private:
  node_topology node_;
  int node_count_;
  double network_bandwidth_;
};

namespace detail {

inline void check_job_size(const gpu_cluster& cluster, int gpus, const std::string& job) {
  if (gpus < 1 || gpus > cluster.gpu_count()) {
    throw std::invalid_argument(job + " needs " + std::to_string(gpus) +
                                " GPUs, but the cluster can give from 1 to " +
                                std::to_string(cluster.gpu_count()));
  }
}

}  // namespace detail
}  // namespace ballast
