// Replays a trace of training jobs, or a generated one, under a scheduling policy.

#include <ballast/io/read_jobs.hpp>
#include <ballast/io/read_topology.hpp>
#include <ballast/job_scheduler.hpp>

#include "examples/support/job_traces.hpp"
#include "examples/support/program.hpp"

#include <optional>

namespace {

namespace io = ballast::io;
namespace support = ballast::support;

struct options {
  static constexpr const char* description = "Simulates a cluster that runs a trace of jobs";

  std::optional<std::string> file;
  std::optional<std::string> profiles;
  std::optional<std::string> topology;
  std::optional<std::string> output;
  int nodes = 16;
  std::string policy = "cost-effective";
  double round = 60;
  double restart = 30;
  std::int64_t repeat = 1;

  void add_to(CLI::App& app) {
    CLI::Option* const jobs = app.add_option(
        "JOBS", file, "Columns job, submit_s, profile, gpus, steps (default: generated)");
    jobs->needs(app.add_option("--profiles", profiles, "Columns profile, gpus, nodes, step_s")
                    ->type_name("FILE"));
    app.add_option("--topology", topology, "What 'nvidia-smi topo -m' prints (default: 4 GPUs)")
        ->type_name("FILE");
    app.add_option("--nodes", nodes, "Default: 16")
        ->type_name("N")
        ->transform(support::whole_number(1));
    app.add_option("--policy", policy, "Default: cost-effective")
        ->check(CLI::IsMember(support::job_policies));
    app.add_option("--round", round, "Seconds between decisions (default: 60)");
    app.add_option("--restart", restart, "Seconds lost at each start (default: 30)");
    app.add_option("--output", output, "Write each stretch that a job ran, and its GPUs")
        ->type_name("FILE");
  }
};

void write_stretches(io::output_file& output, const std::vector<ballast::traced_job>& trace,
                     const ballast::trace_result& result) {
  output.stream() << "job\tstart\tend\tgpus\n";
  for (const auto& [job, start, end, gpus] : result.stretches) {
    output.stream() << trace[job].name << '\t' << support::number(start) << '\t'
                    << support::number(end) << '\t' << support::with_commas(gpus) << '\n';
  }
  output.commit();
}

void run(const options& given) {
  support::open_output(given.output, given.profiles);  // Only to refuse to overwrite these.
  support::open_output(given.output, given.topology);
  std::optional<io::output_file> output = support::open_output(given.output, given.file);

  const ballast::gpu_cluster cluster(
      given.topology ? io::read_topology(*given.topology) : support::paired_node(4), given.nodes);
  const io::profile_table profiles =
      given.profiles ? io::read_profiles(*given.profiles) : support::modelled_profiles();
  std::mt19937 random(0);
  const std::vector<ballast::traced_job> trace =
      given.file ? io::read_jobs(*given.file, profiles, cluster.gpu_count())
                 : support::random_trace(cluster, profiles, 160, 600, random);

  const ballast::schedule_options rules{support::job_policies.at(given.policy), given.restart};
  ballast::trace_result result;
  support::naming_file(given.file, [&] {
    for (std::int64_t i = 0; i < given.repeat; ++i) {
      result = ballast::simulate_trace(cluster, trace, rules, given.round);
    }
  });
  if (!given.file) {
    support::check_replay(cluster, trace, result, given.restart);
  }

  if (output) {
    write_stretches(*output, trace, result);
  }
  const std::vector<double>& times = result.completion_times;
  std::cout << "jobs: " << trace.size() << "\nstarts: " << result.stretches.size()
            << "\nmean completion time: " << support::number(result.mean_completion_time())
            << "\nlongest completion time: "
            << support::number(*std::max_element(times.begin(), times.end())) << '\n'
            << (given.file ? "" : "check: passed\n");
}

}  // namespace

int main(int argc, char** argv) { return support::run_example(argc, argv, "schedule_jobs", run); }
