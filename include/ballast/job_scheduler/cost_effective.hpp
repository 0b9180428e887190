// Sizes jobs by cost-effectiveness: the next GPUs go to the job whose utility gains most from each.
//
// Utility is (remaining time)^-1/2. A power of -1 would hand the cluster to the shortest job, and a
// logarithm would share it evenly; between them, short jobs lead while they still scale.

#pragma once

#include <ballast/job_scheduler/job_state.hpp>

#include <algorithm>
#include <cmath>
#include <queue>
#include <tuple>
#include <vector>

namespace ballast::detail {

class gpu_auction {
public:
  gpu_auction(const gpu_cluster& cluster, const std::vector<job_state>& jobs,
              const schedule_options& options)
      : cluster_(cluster),
        jobs_(jobs),
        options_(options),
        free_(cluster.gpu_count()),
        counts_(jobs.size()) {}

  /// The number of GPUs for each job.
  std::vector<int> run() {
    serve_overdue();
    for (std::size_t job = 0; job < jobs_.size(); ++job) {
      // A job that is overdue and holds GPUs is starting up, and a new size would start it over.
      if (!is_overdue(job) || jobs_[job].gpus.empty()) {
        place_bid(job);
      }
    }
    while (!bids_.empty() && free_ > 0) {
      const bid best = bids_.top();
      bids_.pop();
      try_grant(best.job, best.gpus);
      place_bid(best.job);
    }
    return counts_;
  }

private:
  struct bid {
    double gain;  // of utility, for each extra GPU
    std::size_t job;
    int gpus;

    /// Of equal bids, the earlier job's wins.
    bool operator<(const bid& other) const {
      return std::tie(gain, other.job) < std::tie(other.gain, job);
    }
  };

  /// A job of unknown length is taken to need as much service as it has had, and this much more.
  static constexpr double prior_gpu_seconds = 600;

  double utility(const job_state& job, int gpus) const {
    if (gpus == 0) {
      return 0;
    }
    const bool stays = gpus == static_cast<int>(job.gpus.size());
    const double step = job.profile->step_seconds(
        cluster_, stays ? cluster_.spread_of(job.gpus) : cluster_.packed(gpus));
    const double steps = job.remaining_steps && options_.policy == job_policy::cost_effective
                             ? *job.remaining_steps
                             : (job.gpu_seconds + prior_gpu_seconds) /
                                   job.profile->step_seconds(cluster_, cluster_.packed(1));
    // Counting at least one step keeps the utility of a job that is all but done finite.
    return 1 / std::sqrt(std::max(steps, 1.0) * step + (stays ? 0 : options_.restart_seconds));
  }

  /// Weighs every larger count, since noisy profiles often dip before they rise.
  void place_bid(std::size_t job) {
    const int held = counts_[job];
    const double base = utility(jobs_[job], held);
    bid best{0, job, held};
    for (const int gpus : jobs_[job].profile->gpu_counts()) {
      if (gpus > held && gpus - held <= free_) {
        best = std::max(best, {(utility(jobs_[job], gpus) - base) / (gpus - held), job, gpus});
      }
    }
    if (best.gpus > held) {
      bids_.push(best);
    }
  }

  void try_grant(std::size_t job, int gpus) {
    if (gpus - counts_[job] <= free_) {
      free_ -= gpus - counts_[job];
      counts_[job] = gpus;
    }
  }

  bool is_overdue(std::size_t job) const {
    return jobs_[job].stalled_seconds > options_.patience_seconds;
  }

  /// The job that has stalled longest always fits, and stays first until it takes a step.
  void serve_overdue() {
    std::vector<std::size_t> overdue;
    for (std::size_t job = 0; job < jobs_.size(); ++job) {
      if (is_overdue(job)) {
        overdue.push_back(job);
      }
    }
    std::stable_sort(overdue.begin(), overdue.end(), [&](std::size_t a, std::size_t b) {
      return jobs_[a].stalled_seconds > jobs_[b].stalled_seconds;
    });
    for (const std::size_t job : overdue) {
      const int held = static_cast<int>(jobs_[job].gpus.size());
      try_grant(job, held > 0 ? held : jobs_[job].profile->gpu_counts().front());
    }
  }

  const gpu_cluster& cluster_;
  const std::vector<job_state>& jobs_;
  const schedule_options& options_;
  int free_;
  std::vector<int> counts_;
  std::priority_queue<bid> bids_;
};

}  // namespace ballast::detail
