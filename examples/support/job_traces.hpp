// Generated nodes, profiles and traces for the job scheduler, and the check of a replay.

#pragma once

#include <ballast/io/read_jobs.hpp>
#include <ballast/job_scheduler.hpp>

#include <cmath>
#include <iterator>
#include <map>
#include <random>
#include <stdexcept>
#include <string>
#include <vector>

namespace ballast::support {

inline const std::map<std::string, job_policy> job_policies = {
    {"fifo", job_policy::fifo},
    {"las", job_policy::las},
    {"srsf", job_policy::srsf},
    {"cost-effective", job_policy::cost_effective},
    {"cost-effective-blind", job_policy::cost_effective_blind}};

inline std::string with_commas(const std::vector<int>& ids) {
  std::string list;
  for (const int id : ids) {
    list += (list.empty() ? "" : ",") + std::to_string(id);
  }
  return list;
}

/// Two sockets of PCIe GPUs, with an NVLink bridge on each pair.
inline node_topology paired_node(int gpus) {
  link_matrix links(gpus, std::vector<gpu_link>(gpus, gpu_link::sys));
  for (int from = 0; from < gpus; ++from) {
    for (int to = 0; to < gpus; ++to) {
      if (from / 2 == to / 2) {
        links[from][to] = from == to ? gpu_link::self : nvlink(4);
      } else if (2 * from / gpus == 2 * to / gpus) {
        links[from][to] = gpu_link::node;
      }
    }
  }
  return node_topology(links);
}

/// Modelled jobs, from one that scales well to one that hardly does.
inline io::profile_table modelled_profiles() {
  const std::vector<int> counts = {1, 2, 4, 6, 8, 12, 16, 24, 32, 48, 64};
  return {{"vision", job_profile({8, 0.4e9}, counts)},
          {"language", job_profile({12, 5e9}, counts)},
          {"speech", job_profile({3, 1.5e9}, counts)},
          {"ranking", job_profile({0.5, 1e9}, counts)}};
}

/// Jobs of 10 GPU-minutes to 42 GPU-hours, most of them short, that ask for up to 16 GPUs and
/// arrive every `mean_gap` seconds on average.
inline std::vector<traced_job> random_trace(const gpu_cluster& cluster,
                                            const io::profile_table& profiles, int jobs,
                                            int mean_gap, std::mt19937& random) {
  std::vector<traced_job> trace;
  double now = 0;
  for (int job = 0; job < jobs; ++job) {
    const auto& [name, profile] = *std::next(profiles.begin(), random() % profiles.size());
    const int doublings = random() % 9;
    const double gpu_seconds = std::ldexp(600, doublings);
    trace.push_back({name + "-" + std::to_string(job), now, &profile,
                     std::min(1 << (doublings / 2), cluster.gpu_count()),
                     std::ceil(gpu_seconds / profile.step_seconds(cluster, {}))});
    now += random() % (2 * mean_gap + 1);
  }
  return trace;
}

/// Works out from the stretches alone that no GPU had two jobs at once, and that every job took
/// all its steps after its submission.
inline void check_replay(const gpu_cluster& cluster, const std::vector<traced_job>& trace,
                         const trace_result& result, double restart_seconds) {
  std::vector<double> busy_until(cluster.gpu_count());
  std::vector<double> steps(trace.size());
  std::vector<double> ends(trace.size());
  for (const auto& [job, start, end, gpus] : result.stretches) {
    for (const int gpu : gpus) {
      if (start < std::max({busy_until.at(gpu), ends[job], trace[job].submit_seconds})) {
        throw std::logic_error("the check failed: " + trace[job].name + " starts too early");
      }
      busy_until[gpu] = end;
    }
    ends[job] = end;
    steps[job] += std::max(end - start - restart_seconds, 0.0) /
                  trace[job].profile->step_seconds(cluster, cluster.spread_of(gpus));
  }
  for (std::size_t job = 0; job < trace.size(); ++job) {
    if (std::abs(steps[job] - trace[job].steps) > 1e-6 * trace[job].steps ||
        result.completion_times[job] != ends[job] - trace[job].submit_seconds) {
      throw std::logic_error("the check failed: " + trace[job].name + " ends at a wrong time");
    }
  }
}

}  // namespace ballast::support
