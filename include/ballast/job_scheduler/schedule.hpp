// One round of scheduling: a policy sizes the jobs, and those whose size changes are placed anew.

#pragma once

#include <ballast/job_scheduler/cost_effective.hpp>
#include <ballast/job_scheduler/job_state.hpp>
#include <ballast/job_scheduler/placement.hpp>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

namespace ballast {
namespace detail {

/// A job's place in the queue of a policy that grants what jobs ask for; the lowest goes first.
inline double queue_rank(const gpu_cluster& cluster, const job_state& job,
                         const schedule_options& options) {
  // Within a queue, a waiting job never displaces a running one.
  const int waits = job.gpus.empty() ? 1 : 0;
  if (options.policy == job_policy::fifo) {
    return waits;
  }
  if (options.policy == job_policy::las) {
    return job.gpu_seconds < options.las_gpu_seconds ? waits : 2 + waits;
  }
  return job.remaining_steps.value_or(0) * job.requested_gpus *
         job.profile->step_seconds(cluster, cluster.packed(job.requested_gpus));
}

inline std::vector<int> serve_queue(const gpu_cluster& cluster, const std::vector<job_state>& jobs,
                                    const schedule_options& options) {
  std::vector<std::pair<double, std::size_t>> queue(jobs.size());
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    queue[job] = {queue_rank(cluster, jobs[job], options), job};
  }
  std::sort(queue.begin(), queue.end());

  std::vector<int> counts(jobs.size());
  int free = cluster.gpu_count();
  for (const auto& [rank, job] : queue) {
    if (jobs[job].requested_gpus <= free) {
      counts[job] = jobs[job].requested_gpus;
      free -= counts[job];
    } else if (options.policy == job_policy::fifo) {
      break;
    }
  }
  return counts;
}

}  // namespace detail

/// The GPUs that each job is to have next, or none if it is to wait. `jobs` are the unfinished
/// ones, in order of submission. A job whose count of GPUs does not change keeps the same ones.
inline std::vector<gpu_ids> schedule(const gpu_cluster& cluster, const std::vector<job_state>& jobs,
                                     const schedule_options& options = {}) {
  detail::check_options(options);
  gpu_pool pool(cluster);
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    detail::check_job(cluster, jobs[job], options.policy, "job " + std::to_string(job));
    pool.take(jobs[job].gpus);
  }
  const std::vector<int> counts = detail::is_cost_effective(options.policy)
                                      ? detail::gpu_auction(cluster, jobs, options).run()
                                      : detail::serve_queue(cluster, jobs, options);

  std::vector<gpu_ids> allocation(jobs.size());
  std::vector<std::size_t> movers;
  for (std::size_t job = 0; job < jobs.size(); ++job) {
    if (counts[job] == static_cast<int>(jobs[job].gpus.size())) {
      allocation[job] = jobs[job].gpus;
      continue;
    }
    pool.give_back(jobs[job].gpus);
    if (counts[job] > 0) {
      movers.push_back(job);
    }
  }
  // Large jobs first, so that small ones fill the gaps.
  std::stable_sort(movers.begin(), movers.end(),
                   [&](std::size_t a, std::size_t b) { return counts[a] > counts[b]; });
  for (const std::size_t job : movers) {
    allocation[job] = pool.place(counts[job]);
  }
  return allocation;
}

}  // namespace ballast
