// A job's seconds a step on each count and spread of GPUs: measured where it has been, and
// otherwise modelled as compute plus a ring all-reduce.

#pragma once

#include <ballast/job_scheduler/cluster.hpp>

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <stdexcept>
#include <vector>

namespace ballast {

struct step_model {
  double compute = 0;  ///< Seconds a step on one GPU. The batch is fixed, so GPUs divide them.
  double gradient_bytes = 0;
};

class job_profile {
public:
  /// The job may run on the counts that are observed, and the model is fitted to their times.
  job_profile() = default;

  /// The job may also run on `gpu_counts`, and `model` stands in until they are observed.
  job_profile(step_model model, const std::vector<int>& gpu_counts) : model_(model) {
    if (!is_duration(model.compute) || !std::isfinite(model.gradient_bytes) ||
        model.gradient_bytes < 0) {
      throw std::invalid_argument("a step model needs a positive compute time and a gradient size");
    }
    for (const int gpus : gpu_counts) {
      allow(gpus, 1);
    }
  }

  void observe(int gpus, int nodes, double step_seconds) {
    if (!is_duration(step_seconds)) {
      throw std::invalid_argument("a step must take from 1e-9 to 1e9 seconds");
    }
    allow(gpus, nodes);
    // The mean of the first few steps; later ones fade out old ones, since speeds drift.
    constexpr int memory = 8;
    estimate& point = points_[gpus][nodes];
    point.weight = std::min(point.weight + 1, memory);
    point.seconds += (step_seconds - point.seconds) / point.weight;
  }

  /// The counts that the cost-effective policies may grant, in rising order.
  const std::vector<int>& gpu_counts() const { return gpu_counts_; }

  /// An unmeasured spread of a measured count costs as that count's slowest.
  double step_seconds(const gpu_cluster& cluster, const gpu_spread& spread) const {
    const auto measured = points_.find(spread.gpus);
    if (measured == points_.end()) {
      const step_model model = model_ ? *model_ : fit(cluster);
      return model.compute / spread.gpus + model.gradient_bytes * seconds_a_byte(cluster, spread);
    }
    double slowest = 0;
    for (const auto& [nodes, point] : measured->second) {
      if (nodes == spread.nodes) {
        return point.seconds;
      }
      slowest = std::max(slowest, point.seconds);
    }
    return slowest;
  }

private:
  struct estimate {
    double seconds = 0;
    int weight = 0;
  };

  static bool is_duration(double seconds) { return seconds >= 1e-9 && seconds <= 1e9; }

  /// A ring all-reduce sends 2 (g - 1) / g of the gradient over each link.
  static double seconds_a_byte(const gpu_cluster& cluster, const gpu_spread& spread) {
    return 2.0 * (spread.gpus - 1) / spread.gpus / cluster.bandwidth(spread.slowest);
  }

  void allow(int gpus, int nodes) {
    if (nodes < 1 || gpus < nodes) {
      throw std::invalid_argument(std::to_string(gpus) + " GPUs cannot be spread over " +
                                  std::to_string(nodes) + " nodes");
    }
    const auto place = std::lower_bound(gpu_counts_.begin(), gpu_counts_.end(), gpus);
    if (place == gpu_counts_.end() || *place != gpus) {
      gpu_counts_.insert(place, gpus);
    }
  }

  /// Compute is the fewest GPU-seconds that a step has taken. The gradient's size explains the rest
  /// of each time with the least squared relative error.
  step_model fit(const gpu_cluster& cluster) const {
    if (points_.empty()) {
      throw std::invalid_argument("the profile has neither a model nor an observed step");
    }
    double compute = std::numeric_limits<double>::infinity();
    for (const auto& [gpus, spreads] : points_) {
      for (const auto& [nodes, point] : spreads) {
        compute = std::min(compute, point.seconds * gpus);
      }
    }
    double xx = 0;
    double xy = 0;
    for (const auto& [gpus, spreads] : points_) {
      for (const auto& [nodes, point] : spreads) {
        const gpu_link slowest = nodes == 1 ? cluster.packed(gpus).slowest : gpu_link::network;
        const double x = seconds_a_byte(cluster, {gpus, nodes, slowest}) / point.seconds;
        xx += x * x;
        xy += x * (1 - compute / gpus / point.seconds);
      }
    }
    return {compute, xx > 0 ? xy / xx : 0};
  }

  std::optional<step_model> model_;
  std::vector<int> gpu_counts_;
  std::map<int, std::map<int, estimate>> points_;  // by GPUs, then by nodes
};

}  // namespace ballast
