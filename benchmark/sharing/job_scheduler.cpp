// The time for a round of scheduling, and each policy's completion times in simulation.

#include <ballast/io/read_topology.hpp>

#include "benchmark/support/main.hpp"
#include "examples/support/data_folder.hpp"
#include "examples/support/job_traces.hpp"

#include <string>
#include <vector>

namespace {

using namespace ballast;
using trace_list = std::vector<std::vector<traced_job>>;

/// In a cold round every job is placed. In a warm one, all hold what the cold one gave them, and a
/// tenth have been replaced by new ones.
void one_round(benchmark::State& state) {
  const int node_size = state.range(2);
  const gpu_cluster cluster(support::paired_node(node_size), state.range(1) / node_size);
  const io::profile_table profiles = support::modelled_profiles();
  std::mt19937 random(0);
  std::vector<job_state> jobs;
  for (const traced_job& job :
       support::random_trace(cluster, profiles, state.range(0), 0, random)) {
    jobs.push_back({job.profile, job.requested_gpus, job.steps, 0, 0, {}});
  }
  if (state.range(3) != 0) {
    const std::vector<gpu_ids> allocation = schedule(cluster, jobs);
    for (std::size_t job = 0; job < jobs.size(); ++job) {
      jobs[job].gpus = job % 10 == 0 ? gpu_ids{} : allocation[job];
    }
  }
  while (state.KeepRunning()) {
    benchmark::DoNotOptimize(schedule(cluster, jobs));
  }
}

void replay(benchmark::State& state, const gpu_cluster& cluster, const trace_list& traces,
            job_policy policy) {
  const auto mean_time = [&](const std::vector<traced_job>& trace, job_policy chosen) {
    return simulate_trace(cluster, trace, {chosen}).mean_completion_time() / traces.size();
  };
  double mean = 0;
  while (state.KeepRunning()) {
    mean = 0;
    for (const std::vector<traced_job>& trace : traces) {
      mean += mean_time(trace, policy);
    }
  }
  double baseline = 0;
  for (const std::vector<traced_job>& trace : traces) {
    baseline += mean_time(trace, job_policy::las);
  }
  state.counters["mean_completion_s"] = mean;
  state.counters["below_las_%"] = 100 * (1 - mean / baseline);
}

void add_replays(const std::string& name, const gpu_cluster& cluster, const trace_list& traces) {
  const std::string prefix = "replay/" + name + "/";
  for (const auto& [policy_name, policy] : support::job_policies) {
    benchmark::RegisterBenchmark((prefix + policy_name).c_str(), replay, cluster, traces, policy)
        ->Iterations(1)
        ->Unit(benchmark::kMillisecond);
  }
}

void add_generated(const std::string& name, const gpu_cluster& cluster,
                   const io::profile_table& profiles) {
  for (const int gap : {600, 1200}) {
    std::mt19937 random(0);
    trace_list traces(8);
    for (std::vector<traced_job>& trace : traces) {
      trace = support::random_trace(cluster, profiles, 160, gap, random);
    }
    add_replays(name + "/gap:" + std::to_string(gap), cluster, traces);
  }
}

void register_all() {
  benchmark::RegisterBenchmark("round", one_round)
      ->ArgNames({"jobs", "gpus", "node", "warm"})
      ->ArgsProduct({{20}, {64}, {4}, {0}})
      ->ArgsProduct({{100, 1000}, {1024}, {4, 8, 16}, {0, 1}})
      ->ArgsProduct({{10'000}, {16'384}, {8}, {0, 1}})
      ->MinTime(0.1)
      ->Unit(benchmark::kMillisecond);

  static const io::profile_table modelled = support::modelled_profiles();
  add_generated("modelled", gpu_cluster(support::paired_node(8), 8), modelled);
  const std::filesystem::path data = support::data_folder();
  if (!data.empty()) {
    static const io::profile_table measured = io::read_profiles(data / "jobs/profiles.csv");
    const gpu_cluster cluster(io::read_topology(data / "topology/pcie4_two_socket.txt"), 16);
    trace_list traces;
    for (const std::string number : {"1", "2", "3", "4"}) {
      traces.push_back(io::read_jobs(data / "jobs" / ("workload-" + number + ".csv"), measured));
    }
    add_replays("pollux", cluster, traces);
  }
}

}  // namespace

int main(int argc, char** argv) { return bench::run_benchmarks(argc, argv, register_all); }
