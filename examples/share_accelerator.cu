// Threads of several priorities share a GPU, whose stream callbacks unlock it. Then a small task
// set shows what lowering the bars costs in blocking and gains in utilization.

#include <ballast/accelerator_lock.hpp>

#include "examples/support/device_array.cuh"
#include "examples/support/program.hpp"
#include "examples/support/task_sets.hpp"

#include <cmath>
#include <future>
#include <memory>
#include <mutex>

namespace {

namespace support = ballast::support;
using ballast::cuda_status;

struct options {
  static constexpr const char* description = "Shares a GPU among threads of fixed priority";

  int threads = 3;
  int jobs = 20;
  std::int64_t repeat = 1;

  void add_to(CLI::App& app) {
    app.add_option("--threads", threads, "Each has its own priority and stream (default: 3)")
        ->transform(support::whole_number(1))
        ->check(CLI::Range(1, 256));
    app.add_option("--jobs", jobs, "For each thread (default: 20)")
        ->transform(support::whole_number(1));
  }
};

// A job is two kernels that lose a count if another stream's job comes between them.
__global__ void __launch_bounds__(1) add(const std::int64_t* from, int amount, std::int64_t* to) {
  *to = *from + amount;
}

constexpr std::size_t gpu = 0;

void run_jobs(ballast::lock_domain& domain, int priority, int jobs, std::int64_t* total) {
  cudaStream_t stream = nullptr;
  cuda_status(cudaStreamCreate(&stream), "creating a stream").or_throw();
  const std::unique_ptr<CUstream_st, cudaError_t (*)(cudaStream_t)> owner(stream,
                                                                          cudaStreamDestroy);
  std::int64_t* const own_copy = total + priority;

  ballast::priority_lock lock(ballast::lock_task(domain, priority), gpu);
  cudaError_t result = cudaSuccess;
  for (int job = 0; job < jobs && result == cudaSuccess; ++job) {
    const std::scoped_lock guard(lock);
    add<<<1, 1, 0, stream>>>(total, 1, own_copy);
    add<<<1, 1, 0, stream>>>(own_copy, 0, total);
    result = cudaGetLastError();
    if (result == cudaSuccess) {
      const ballast::deferred_unlock unlock = lock.defer_unlock();
      result = cudaLaunchHostFunc(stream, unlock.function, unlock.data);
    }
  }
  const cudaError_t finished = cudaStreamSynchronize(stream);
  lock.force_unlock();  // After an error, no callback has done it.
  cuda_status(result != cudaSuccess ? result : finished, "running a job").or_throw();
}

std::int64_t share_gpu(const options& given) {
  ballast::lock_domain domain({ballast::shared_resource::accelerator(given.threads)});
  const support::device_array<std::int64_t> counts(std::vector<std::int64_t>(1 + given.threads));
  std::vector<std::future<void>> threads;
  for (int priority = 1; priority <= given.threads; ++priority) {
    threads.push_back(std::async(std::launch::async, run_jobs, std::ref(domain), priority,
                                 given.jobs, counts.data()));
  }
  for (std::future<void>& thread : threads) {
    thread.get();
  }
  return counts.at(0);
}

/// Six tasks on three accelerators: the tasks of priority 1 and 4 share the first, and so on.
ballast::task_set pipelines() {
  using ballast::task_step;
  ballast::task_set set;
  for (int ceiling = 4; ceiling <= 6; ++ceiling) {
    set.resources.push_back(ballast::shared_resource::accelerator(ceiling));
  }
  for (const ballast::ticks period : {900, 700, 500, 130, 100, 80}) {
    const int priority = static_cast<int>(set.tasks.size()) + 1;
    set.tasks.push_back({priority,
                         period,
                         period,
                         {task_step::compute(2), task_step::offload((priority - 1) % 3, 20)}});
  }
  return set;
}

void print_trade(const std::string& name, const ballast::task_set& set) {
  std::cout << name << ": saturated use " << std::lround(100 * support::saturated_use(set))
            << "%, blocking by priority";
  for (const std::optional<ballast::response_bound>& bound : ballast::response_bounds(set)) {
    std::cout << ' ' << (bound ? std::to_string(bound->blocking) : "late");
  }
  std::cout << '\n';
}

void run(const options& given) {
  const std::int64_t jobs = std::int64_t{given.threads} * given.jobs;
  for (std::int64_t i = 0; i < given.repeat; ++i) {
    if (share_gpu(given) != jobs) {
      throw std::logic_error("the check failed: two threads' jobs overlapped");
    }
  }
  std::cout << "threads: " << given.threads << "\njobs: " << jobs << '\n';

  ballast::task_set set = pipelines();
  print_trade("bars at ceilings", set);
  print_trade("bars at 0", support::with_bars(set, 0));
  set.resources = ballast::lowest_bars(set).value_or(set.resources);
  std::cout << "lowest bars:";
  for (const ballast::shared_resource& resource : set.resources) {
    std::cout << ' ' << resource.bar;
  }
  std::cout << '\n';
  print_trade("bars at their lowest", set);
  std::cout << "check: passed\n";
}

}  // namespace

int main(int argc, char** argv) {
  return support::run_example(argc, argv, "share_accelerator", run);
}
