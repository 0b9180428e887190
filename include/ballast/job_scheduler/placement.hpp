// Chooses GPUs for a job: the fewest nodes, then the tightest fit, then the best ring, then the
// best ring left free. Each step is exact. Every ring that spans nodes is as slow as the network,
// so there only the ring left free decides.

#pragma once

#include <ballast/job_scheduler/cluster.hpp>

#include <algorithm>
#include <array>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ballast {
namespace detail {

/// Calls `visit` with each subset of `gpus` that has `count` members, lowest first.
template <class Visit>
void for_each_subset(gpu_set gpus, int count, Visit visit) {
  const gpu_set end = only(size_of(gpus));
  for (gpu_set ranks = only(count) - 1; ranks < end;) {
    gpu_set subset = 0;
    for (gpu_set rest = gpus, bits = ranks; bits != 0; rest &= rest - 1, bits >>= 1) {
      subset |= (bits & 1) * lowest_of(rest);
    }
    visit(subset);
    // Gosper's step to the next number with as many bits set.
    const gpu_set carried = ranks + lowest_of(ranks);
    ranks = carried | ((ranks ^ carried) / lowest_of(ranks) >> 2);
  }
}

/// For each count of free GPUs, a number of nodes that have that many.
using node_census = std::array<int, node_topology::max_gpus + 1>;

/// Finds the fewest nodes that hold a job and, among those, the ones with the fewest GPUs to spare.
/// Nodes with equal counts are alike here, so the search is over how many of each to take. Even the
/// roomiest nodes spare less than one node's GPUs, which keeps it small on any cluster.
class tightest_fit {
public:
  /// `available` holds at least `gpus`.
  tightest_fit(const node_census& available, int gpus) : available_(available) {
    int nodes = 1;
    while (capacity(node_topology::max_gpus, nodes) < gpus) {
      ++nodes;
    }
    search(node_topology::max_gpus, nodes, gpus);
  }

  /// Whether some tightest fit has a node with `size` GPUs free, and one that does.
  bool can_include(int size) const { return fits_[size][size] > 0; }
  const node_census& fit_with(int size) const { return fits_[size]; }
  int spare() const { return spare_; }

private:
  /// The most GPUs on `nodes` nodes that have up to `size` free.
  int capacity(int size, int nodes) const {
    int gpus = 0;
    for (; size > 0; --size) {
      const int taken = std::min(nodes, available_[size]);
      gpus += taken * size;
      nodes -= taken;
    }
    return gpus;
  }

  void record(int spare) {
    if (spare < spare_) {
      spare_ = spare;
      fits_ = {};
    }
    for (int size = 1; spare == spare_ && size <= node_topology::max_gpus; ++size) {
      if (trial_[size] > 0 && !can_include(size)) {
        fits_[size] = trial_;
      }
    }
  }

  void search(int size, int nodes, int gpus) {  // NOLINT(misc-no-recursion): max_gpus deep
    if (size == 0) {
      record(-gpus);
      return;
    }
    for (int taken = std::min(nodes, available_[size]);
         taken >= 0 && taken * size + capacity(size - 1, nodes - taken) >= gpus; --taken) {
      trial_[size] = taken;
      search(size - 1, nodes - taken, gpus - taken * size);
    }
  }

  node_census available_;
  node_census trial_{};
  std::array<node_census, node_topology::max_gpus + 1> fits_{};
  int spare_ = node_topology::max_gpus;
};

}  // namespace detail

/// The free GPUs of a cluster, which must outlive the pool. At first all are free.
class gpu_pool {
public:
  explicit gpu_pool(const gpu_cluster& cluster)
      : cluster_(&cluster), free_(cluster.node_count(), cluster.node().all_gpus()) {
    census_[cluster.node().gpu_count()] = cluster.node_count();
  }
  explicit gpu_pool(gpu_cluster&&) = delete;

  int free_count() const {
    int count = 0;
    for (int size = 1; size <= node_topology::max_gpus; ++size) {
      count += size * census_[size];
    }
    return count;
  }

  /// Each throws, and changes nothing, if a GPU is in that state already.
  void take(const gpu_ids& gpus) { mark(gpus, false); }
  void give_back(const gpu_ids& gpus) { mark(gpus, true); }

  /// Takes the best `count` GPUs and returns them in rising order, or none if too few are free.
  [[nodiscard]] gpu_ids place(int count) {
    detail::check_job_size(*cluster_, count, "the job");
    if (count > free_count()) {
      return {};
    }
    const detail::tightest_fit fit(census_, count);

    // The job fills all its nodes but one, which keeps the spare GPUs.
    const node_share partial = best_share(fit, count);
    const int partial_size = detail::size_of(free_[partial.node]);
    detail::node_census wanted = fit.fit_with(partial_size);
    --wanted[partial_size];
    gpu_ids gpus;
    append(partial, gpus);
    for (int node = 0; static_cast<int>(gpus.size()) < count; ++node) {
      if (node != partial.node && wanted[detail::size_of(free_[node])]-- > 0) {
        append({node, free_[node]}, gpus);
      }
    }
    std::sort(gpus.begin(), gpus.end());
    take(gpus);
    return gpus;
  }

private:
  struct node_share {
    int node;
    gpu_set gpus;
  };

  /// Of the nodes that suit `fit`, the best way to take all but its spare GPUs from one.
  node_share best_share(const detail::tightest_fit& fit, int count) const {
    const node_topology& topology = cluster_->node();
    node_share best{};
    std::optional<std::pair<gpu_link, gpu_link>> best_rings;
    gpu_set last_tried = 0;  // Idle nodes come in long runs.
    for (int node = 0; node < cluster_->node_count(); ++node) {
      const gpu_set free = free_[node];
      if (free == last_tried || !fit.can_include(detail::size_of(free))) {
        continue;
      }
      last_tried = free;
      const int taken = detail::size_of(free) - fit.spare();
      detail::for_each_subset(free, taken, [&](gpu_set gpus) {
        const gpu_link own = topology.ring(gpus);
        const gpu_link left = topology.ring(free ^ gpus);
        const std::pair rings = taken == count ? std::pair(own, left) : std::pair(left, own);
        if (rings > best_rings) {
          best_rings = rings;
          best = {node, gpus};
        }
      });
    }
    return best;
  }

  void append(node_share share, gpu_ids& gpus) const {
    const int node_size = cluster_->node().gpu_count();
    for (int index = 0; index < node_size; ++index) {
      if ((share.gpus & detail::only(index)) != 0) {
        gpus.push_back(share.node * node_size + index);
      }
    }
  }

  void mark(gpu_ids gpus, bool as_free) {
    std::sort(gpus.begin(), gpus.end());
    for (std::size_t i = 0; i < gpus.size(); ++i) {
      const auto [node, index] = cluster_->locate(gpus[i]);
      const bool is_free = (free_[node] & detail::only(index)) != 0;
      if (is_free == as_free || (i > 0 && gpus[i] == gpus[i - 1])) {
        throw std::invalid_argument("GPU " + std::to_string(gpus[i]) +
                                    (as_free ? " is freed twice" : " is taken twice"));
      }
    }
    for (const int gpu : gpus) {
      const auto [node, index] = cluster_->locate(gpu);
      --census_[detail::size_of(free_[node])];
      free_[node] ^= detail::only(index);
      ++census_[detail::size_of(free_[node])];
    }
  }

  const gpu_cluster* cluster_;
  std::vector<gpu_set> free_;
  detail::node_census census_{};
};

}  // namespace ballast
