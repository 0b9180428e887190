// Profiles, policies and the trace simulator.

#include <ballast/io/read_topology.hpp>

#include "examples/support/data_folder.hpp"
#include "examples/support/job_traces.hpp"
#include "test/support/random.hpp"
#include "test/support/refusal.hpp"

namespace ballast::test {
namespace {

using doctest::Approx;
using allocation = std::vector<gpu_ids>;

const gpu_cluster one_node(support::paired_node(4));
const job_profile scalable({1, 0}, {1, 2, 4});
const job_profile serial({1, 0}, {1});

job_state job(const job_profile& profile, int asks, double steps, gpu_ids gpus = {}) {
  return {&profile, asks, steps, 0, 0, std::move(gpus)};
}

TEST_CASE("a profile prefers measurements, then the slowest spread, then its model") {
  const gpu_cluster cluster(support::paired_node(4), 4, 1e9);
  job_profile profile({8, 1e9}, {1, 8});
  CHECK(profile.step_seconds(cluster, cluster.packed(2)) == Approx(4 + 1 / 100.0));
  CHECK(profile.step_seconds(cluster, cluster.spread_of({0, 2})) == Approx(4 + 1 / 14.0));
  CHECK(profile.step_seconds(cluster, cluster.packed(8)) == Approx(1 + 1.75));

  profile.observe(4, 1, 2);
  profile.observe(4, 1, 3);
  profile.observe(4, 2, 5);
  CHECK(profile.gpu_counts() == std::vector{1, 4, 8});
  CHECK(profile.step_seconds(cluster, {4, 1}) == 2.5);
  CHECK(profile.step_seconds(cluster, {4, 3}) == 5);
  for (int step = 0; step < 50; ++step) {
    profile.observe(4, 1, 1);
  }
  CHECK(profile.step_seconds(cluster, {4, 1}) == Approx(1).epsilon(0.005));

  job_profile fitted;
  fitted.observe(1, 1, 8);
  fitted.observe(8, 2, 2.75);
  CHECK(fitted.step_seconds(cluster, cluster.packed(16)) == Approx(0.5 + 1.875));
}

TEST_CASE("each baseline serves its own order") {
  std::vector<job_state> jobs = {job(scalable, 2, 900, {2, 3}), job(scalable, 4, 10),
                                 job(scalable, 2, 500)};
  CHECK(schedule(one_node, jobs, {job_policy::fifo}) == allocation{{2, 3}, {}, {}});
  CHECK(schedule(one_node, jobs, {job_policy::las}) == allocation{{2, 3}, {}, {0, 1}});
  CHECK(schedule(one_node, jobs, {job_policy::srsf}) == allocation{{}, {0, 1, 2, 3}, {}});
  jobs[0].gpu_seconds = 16 * 3600;
  CHECK(schedule(one_node, jobs, {job_policy::las}) == allocation{{}, {0, 1, 2, 3}, {}});
}

TEST_CASE("the two-queue baseline preempts only for the upper queue") {
  std::vector<job_state> jobs = {job(scalable, 4, 10), job(scalable, 2, 10, {2, 3})};
  CHECK(schedule(one_node, jobs, {job_policy::las}) == allocation{{}, {2, 3}});
  jobs[1].gpu_seconds = 16 * 3600;
  CHECK(schedule(one_node, jobs, {job_policy::las}) == allocation{{0, 1, 2, 3}, {}});
  jobs[0].gpu_seconds = 16 * 3600;
  CHECK(schedule(one_node, jobs, {job_policy::las}) == allocation{{}, {2, 3}});
}

TEST_CASE("GPUs go where they gain most, and a restart must pay") {
  std::vector<job_state> jobs = {job(scalable, 1, 1e6), job(scalable, 1, 1e3)};
  CHECK(schedule(one_node, jobs) == allocation{{}, {0, 1, 2, 3}});
  CHECK(schedule(one_node, jobs, {job_policy::cost_effective_blind}) == allocation{{0, 1}, {2, 3}});
  jobs[1].remaining_steps.reset();
  jobs[1].gpu_seconds = 1e9;
  CHECK(schedule(one_node, jobs) == allocation{{0, 1, 2, 3}, {}});

  // Four GPUs save 3/4 of the time, which passes the restart's 30 s at 40 steps.
  CHECK(schedule(one_node, {job(scalable, 1, 39, {3})}) == allocation{{3}});
  CHECK(schedule(one_node, {job(scalable, 1, 41, {3})}) == allocation{{0, 1, 2, 3}});
}

TEST_CASE("a stream of short jobs does not starve a long one") {
  const gpu_cluster one_gpu(support::paired_node(1));
  std::vector<traced_job> trace = {{"long", 0, &serial, 1, 200}};
  for (int i = 0; i < 300; ++i) {
    trace.push_back({"short", 60.0 * i, &serial, 1, 20});
  }
  const auto first_start = [&](double patience) {
    const trace_result result =
        simulate_trace(one_gpu, trace, {job_policy::cost_effective, 30, patience});
    return std::find_if(result.stretches.begin(), result.stretches.end(),
                        [](const job_stretch& stretch) { return stretch.job == 0; })
        ->start;
  };
  CHECK(first_start(1e9) == 18'000);
  CHECK(first_start(3600) == 3660);
}

TEST_CASE("no GPU is given twice and every job ends, even if restarts outlast rounds") {
  const io::profile_table profiles = support::modelled_profiles();
  for_each_seed(20, [&](std::mt19937& random) {
    const gpu_cluster cluster(support::paired_node(1 + below(8, random)), 1 + below(5, random));
    const auto trace = support::random_trace(cluster, profiles, 12, below(2000, random), random);
    for (const auto& named : support::job_policies) {
      const schedule_options options{named.second, 250.0 * below(4, random),
                                     1800.0 * below(3, random)};
      const trace_result result = simulate_trace(cluster, trace, options, 300);
      CHECK_NOTHROW(support::check_replay(cluster, trace, result, options.restart_seconds));
    }
  });
}

TEST_CASE("on real workloads, completion times beat the two-queue baseline" *
          doctest::skip(support::data_folder().empty())) {
  const std::filesystem::path data = support::data_folder();
  const gpu_cluster cluster(io::read_topology(data / "topology/pcie4_two_socket.txt"), 16);
  const io::profile_table profiles = io::read_profiles(data / "jobs/profiles.csv");
  std::map<job_policy, double> totals;
  for (const std::string number : {"1", "2", "3", "4"}) {
    const auto trace = io::read_jobs(data / "jobs" / ("workload-" + number + ".csv"), profiles);
    for (const auto& named : support::job_policies) {
      const trace_result result = simulate_trace(cluster, trace, {named.second});
      CHECK_NOTHROW(support::check_replay(cluster, trace, result, 30));
      totals[named.second] += result.mean_completion_time();
    }
  }
  CHECK(totals[job_policy::cost_effective] < 0.8 * totals[job_policy::las]);
  CHECK(totals[job_policy::cost_effective_blind] < 0.9 * totals[job_policy::las]);
}

TEST_CASE("impossible jobs and states are refused") {
  const auto refused = [](const char* words, const std::vector<job_state>& jobs) {
    check_refusal(words, [&] { return schedule(one_node, jobs); });
  };
  refused("job 0 needs 5 GPUs", {job(scalable, 5, 1)});
  refused("profile of job 0 needs 8 GPUs", {job(job_profile({1, 0}, {8}), 1, 1)});
  refused("no profile", {job_state{}});
  refused("not finite", {job(scalable, 1, NAN)});
  refused("GPU 0 is taken twice", {job(serial, 1, 1, {0}), job(serial, 1, 1, {0})});
  check_refusal("no known length", [] {
    return schedule(one_node, {{&serial, 1, std::nullopt, 0, 0, {}}}, {job_policy::srsf});
  });
  check_refusal("million rounds",
                [] { return simulate_trace(one_node, {{"a", 0, &serial, 1, 1e9}}); });
  // It would end at once on the 2 GPUs that it asks for, but its profile allows only 1.
  job_profile stuck({1, 0}, {1});
  stuck.observe(1, 1, 1e9);
  check_refusal("million rounds",
                [&] { return simulate_trace(one_node, {{"a", 0, &stuck, 2, 1e3}}); });
}

}  // namespace
}  // namespace ballast::test
