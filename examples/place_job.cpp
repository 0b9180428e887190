// Chooses GPUs for one job, and prints the environment that gives them to it.

#include <ballast/io/read_topology.hpp>
#include <ballast/job_scheduler.hpp>

#include "examples/support/job_traces.hpp"
#include "examples/support/program.hpp"

#include <map>
#include <optional>

namespace {

namespace io = ballast::io;
namespace support = ballast::support;

struct options {
  static constexpr const char* description = "Chooses the best-linked free GPUs for a job";

  std::optional<std::string> file;
  std::optional<std::string> output;
  int gpus = 2;
  int nodes = 1;
  ballast::gpu_ids busy;
  std::int64_t repeat = 1;

  void add_to(CLI::App& app) {
    const auto add_whole = [&](const char* name, auto& value, int least, const char* help) {
      return app.add_option(name, value, help)
          ->type_name("N")
          ->transform(support::whole_number(least));
    };
    app.add_option("TOPOLOGY", file, "What 'nvidia-smi topo -m' prints (default: generated)");
    add_whole("--gpus", gpus, 1, "The job's size (default: 2)");
    add_whole("--nodes", nodes, 1, "Like nodes in the cluster (default: 1)");
    add_whole("--busy", busy, 0, "Cluster-wide ids of the GPUs in use, with commas")
        ->delimiter(',')
        ->allow_extra_args(false);
    app.add_option("--output", output, "Write each node, and the job's devices there")
        ->type_name("FILE");
  }
};

void run(const options& given) {
  std::optional<io::output_file> output = support::open_output(given.output, given.file);
  const ballast::gpu_cluster cluster(
      given.file ? io::read_topology(*given.file) : support::paired_node(8), given.nodes);
  ballast::gpu_pool pool(cluster);
  pool.take(given.busy);

  ballast::gpu_ids gpus;
  for (std::int64_t i = 0; i < given.repeat; ++i) {
    pool.give_back(gpus);
    gpus = pool.place(given.gpus);
  }
  if (gpus.empty()) {
    throw std::runtime_error("the job needs " + std::to_string(given.gpus) + " GPUs, but only " +
                             std::to_string(pool.free_count()) + " are free");
  }
  const ballast::gpu_link slowest = cluster.spread_of(gpus).slowest;
  const bool is_checked = !given.file && given.busy.empty();
  if (is_checked && slowest != cluster.packed(given.gpus).slowest) {
    throw std::logic_error("the check failed: an idle cluster has a better ring");
  }

  std::map<int, std::vector<int>> devices;
  for (const int gpu : gpus) {
    const auto [node, index] = cluster.locate(gpu);
    devices[node].push_back(index);
  }
  if (output) {
    output->stream() << "node\tdevices\n";
    for (const auto& [node, indices] : devices) {
      output->stream() << node << '\t' << support::with_commas(indices) << '\n';
    }
    output->commit();
  }
  std::cout << "gpus: " << support::with_commas(gpus) << "\nslowest link: " << link_name(slowest)
            << '\n';
  // nvidia-smi counts in bus order, and by default CUDA does not.
  for (const auto& [node, indices] : devices) {
    std::cout << "node " << node << ": CUDA_DEVICE_ORDER=PCI_BUS_ID CUDA_VISIBLE_DEVICES="
              << support::with_commas(indices) << '\n';
  }
  std::cout << (is_checked ? "check: passed\n" : "");
}

}  // namespace

int main(int argc, char** argv) { return support::run_example(argc, argv, "place_job", run); }
