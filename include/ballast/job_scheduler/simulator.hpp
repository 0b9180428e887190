// Replays a trace of jobs under a policy. The policy decides at the start of each round, so a job
// submitted during a round, and the GPUs of one that ends during it, wait for the next.

#pragma once

#include <ballast/job_scheduler/schedule.hpp>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ballast {

struct traced_job {
  std::string name;
  double submit_seconds = 0;
  const job_profile* profile = nullptr;
  int requested_gpus = 1;
  double steps = 0;
};

/// A time for which a job held one set of GPUs, including the restart with which it began.
struct job_stretch {
  std::size_t job;
  double start;
  double end;
  gpu_ids gpus;
};

struct trace_result {
  std::vector<job_stretch> stretches;    ///< In order of their start.
  std::vector<double> completion_times;  ///< Each job's, from its submission to its end.

  double mean_completion_time() const {
    return std::accumulate(completion_times.begin(), completion_times.end(), 0.0) /
           static_cast<double>(std::max<std::size_t>(completion_times.size(), 1));
  }
};

namespace detail {

class trace_replay {
public:
  trace_replay(const gpu_cluster& cluster, const std::vector<traced_job>& trace,
               const schedule_options& options, double round_seconds)
      : cluster_(cluster), trace_(trace), options_(options), round_seconds_(round_seconds) {
    check_options(options);
    if (!is_amount(round_seconds) || round_seconds < 1 || round_seconds > 1e6) {
      throw std::invalid_argument("a round must last from 1 to 1e6 seconds");
    }
    for (std::size_t job = 0; job < trace.size(); ++job) {
      check(trace[job]);
      arrivals_.emplace_back(trace[job].submit_seconds, job);
    }
    std::sort(arrivals_.rbegin(), arrivals_.rend());
    result_.completion_times.resize(trace.size());
  }

  trace_result run() {
    for (double round = 0; !arrivals_.empty() || !states_.empty(); ++round) {
      if (states_.empty()) {
        round = std::max(round, std::ceil(arrivals_.back().first / round_seconds_));
      }
      play_round(round * round_seconds_, (round + 1) * round_seconds_);
    }
    return std::move(result_);
  }

private:
  struct job_record {
    std::size_t job;
    std::size_t stretch;  // its latest
  };

  static job_state first_state(const traced_job& job) {
    return {job.profile, job.requested_gpus, job.steps, 0, 0, {}};
  }

  void check(const traced_job& job) const {
    const std::string name = "job '" + job.name + "'";
    check_job(cluster_, first_state(job), options_.policy, name);
    if (!is_amount(job.submit_seconds) || job.submit_seconds > 1e10) {
      throw std::invalid_argument(name + " must be submitted from 0 to 1e10 seconds");
    }
    const double step = job.profile->step_seconds(cluster_, cluster_.packed(job.requested_gpus));
    check_length(job, options_.restart_seconds + job.steps * step);
  }

  void check_length(const traced_job& job, double seconds) const {
    if (seconds > 1e6 * round_seconds_) {
      throw std::invalid_argument("job '" + job.name +
                                  "' would run for more than a million rounds");
    }
  }

  void play_round(double start, double end) {
    for (; !arrivals_.empty() && arrivals_.back().first <= start; arrivals_.pop_back()) {
      const auto [submitted, job] = arrivals_.back();
      records_.push_back({job, 0});
      states_.push_back(first_state(trace_[job]));
      states_.back().stalled_seconds = start - submitted;
    }
    const std::vector<gpu_ids> allocation = schedule(cluster_, states_, options_);
    std::size_t unfinished = 0;
    for (std::size_t i = 0; i < states_.size(); ++i) {
      if (!allocation[i].empty() && allocation[i] != states_[i].gpus) {
        records_[i].stretch = result_.stretches.size();
        result_.stretches.push_back({records_[i].job, start, start, allocation[i]});
      }
      states_[i].gpus = allocation[i];
      states_[i].stalled_seconds += end - start;
      if (allocation[i].empty() || !advance(states_[i], records_[i], start, end)) {
        std::swap(states_[unfinished], states_[i]);
        records_[unfinished++] = records_[i];
      }
    }
    states_.resize(unfinished);
    records_.resize(unfinished);
  }

  /// Runs a job through a round, and says whether it finished.
  bool advance(job_state& state, const job_record& record, double start, double end) {
    job_stretch& stretch = result_.stretches[record.stretch];
    const double resumes = std::max(start, stretch.start + options_.restart_seconds);
    const double step = state.profile->step_seconds(cluster_, cluster_.spread_of(state.gpus));
    const double finish = resumes + state.remaining_steps.value_or(0) * step;
    stretch.end = std::min(finish, end);
    // Its GPUs may be fewer, or more spread, than those that it asked for.
    check_length(trace_[record.job], stretch.end - stretch.start);
    if (finish <= end) {
      result_.completion_times[record.job] = finish - trace_[record.job].submit_seconds;
      return true;
    }
    state.gpu_seconds += (end - start) * static_cast<double>(state.gpus.size());
    if (resumes < end) {
      state.remaining_steps = (finish - end) / step;
      state.stalled_seconds = 0;
    }
    return false;
  }

  const gpu_cluster& cluster_;
  const std::vector<traced_job>& trace_;
  const schedule_options& options_;
  double round_seconds_;
  std::vector<std::pair<double, std::size_t>> arrivals_;  // the next one last
  std::vector<job_state> states_;                         // of the jobs under way
  std::vector<job_record> records_;                       // likewise
  trace_result result_;
};

}  // namespace detail

/// Runs every job of `trace` to its end. Steps take the times that the profiles give.
inline trace_result simulate_trace(const gpu_cluster& cluster, const std::vector<traced_job>& trace,
                                   const schedule_options& options = {},
                                   double round_seconds = 60) {
  return detail::trace_replay(cluster, trace, options, round_seconds).run();
}

}  // namespace ballast
