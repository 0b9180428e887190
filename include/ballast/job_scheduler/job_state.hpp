// What a round of scheduling is told: the jobs as they stand, and the policy.

#pragma once

#include <ballast/job_scheduler/profile.hpp>

#include <cmath>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>

namespace ballast {

enum class job_policy : std::uint8_t {
  cost_effective,        ///< Chooses each job's size; uses its length where that is known.
  cost_effective_blind,  ///< The same, but treats every length as unknown.
  fifo,                  ///< In order of submission, with no overtaking and no preemption.
  las,                   ///< Least attained service in two queues, like Tiresias.
  srsf,                  ///< Shortest remaining service, in GPU-seconds.
};

struct schedule_options {
  job_policy policy = job_policy::cost_effective;
  double restart_seconds = 30;         ///< Lost whenever a job starts on new GPUs.
  double patience_seconds = 3600;      ///< Cost-effective: a job stalled this long goes first.
  double las_gpu_seconds = 16 * 3600;  ///< `las`: the service that demotes a job.
};

struct job_state {
  const job_profile* profile = nullptr;
  int requested_gpus = 1;  ///< What `fifo`, `las` and `srsf` grant.
  std::optional<double> remaining_steps;
  double gpu_seconds = 0;      ///< The service that it has had.
  double stalled_seconds = 0;  ///< Since its last step, or its submission.
  gpu_ids gpus;                ///< Where it runs now; empty if it waits.
};

namespace detail {

inline bool is_amount(double value) { return std::isfinite(value) && value >= 0; }

inline bool is_cost_effective(job_policy policy) {
  return policy == job_policy::cost_effective || policy == job_policy::cost_effective_blind;
}

inline void check_options(const schedule_options& options) {
  if (!is_amount(options.restart_seconds) || !is_amount(options.patience_seconds) ||
      !is_amount(options.las_gpu_seconds)) {
    throw std::invalid_argument("the restart, patience and las times must be finite and from 0 up");
  }
}

inline void check_job(const gpu_cluster& cluster, const job_state& job, job_policy policy,
                      const std::string& name) {
  if (job.profile == nullptr || job.profile->gpu_counts().empty()) {
    throw std::invalid_argument(name + " has no profile, or an empty one");
  }
  check_job_size(cluster, job.requested_gpus, name);
  if (is_cost_effective(policy)) {
    check_job_size(cluster, job.profile->gpu_counts().front(), "the profile of " + name);
  }
  if (!is_amount(job.remaining_steps.value_or(0)) || !is_amount(job.gpu_seconds) ||
      !is_amount(job.stalled_seconds)) {
    throw std::invalid_argument(name + " has steps or seconds that are negative or not finite");
  }
  if (policy == job_policy::srsf && !job.remaining_steps) {
    throw std::invalid_argument(name + " has no known length, which srsf needs");
  }
}

}  // namespace detail
}  // namespace ballast
