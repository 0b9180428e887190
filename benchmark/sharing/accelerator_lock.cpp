// What the lock costs beside std::mutex, and what low bars gain and lose in simulation.

#include <ballast/accelerator_lock.hpp>

#include "benchmark/support/main.hpp"
#include "examples/support/task_sets.hpp"

#include <mutex>

namespace {

using namespace ballast;

constexpr int most_threads = 8;

template <class Lock>
void lock_and_unlock(benchmark::State& state, Lock& lock) {
  while (state.KeepRunning()) {
    const std::scoped_lock guard(lock);
    benchmark::ClobberMemory();
  }
}

void time_mutex(benchmark::State& state) {
  static std::mutex mutex;
  lock_and_unlock(state, mutex);
}

void time_priority_lock(benchmark::State& state) {
  static lock_domain domain({shared_resource::accelerator(most_threads)});
  priority_lock lock(lock_task(domain, 1 + state.thread_index()), 0);
  lock_and_unlock(state, lock);
}

/// Means over task sets. The searched bars are the lowest that keep a set's deadlines, or its
/// ceilings where none do.
void compare_bars(benchmark::State& state) {
  support::task_set_shape shape;
  shape.accelerators = state.range(0);
  shape.semaphores = state.range(1);
  constexpr int sets = 200;
  benchmark::UserCounters& percent = state.counters;
  while (state.KeepRunning()) {
    for (int seed = 0; seed < sets; ++seed) {
      std::mt19937 random(seed);
      const task_set plain = support::random_task_set(shape, random);
      const task_set low = support::with_bars(plain, 0);
      const task_set searched{lowest_bars(plain).value_or(plain.resources), plain.tasks};
      percent["use_ceilings"] += 100 * support::saturated_use(plain) / sets;
      percent["use_zero"] += 100 * support::saturated_use(low) / sets;
      percent["use_searched"] += 100 * support::saturated_use(searched) / sets;
      percent["on_time_ceilings"] += is_schedulable(plain) ? 100.0 / sets : 0;
      percent["on_time_zero"] += is_schedulable(low) ? 100.0 / sets : 0;
    }
  }
}

void register_all() {
  for (benchmark::internal::Benchmark* timed :
       {benchmark::RegisterBenchmark("lock/std_mutex", time_mutex),
        benchmark::RegisterBenchmark("lock/priority_lock", time_priority_lock)}) {
    timed->Threads(1)->Threads(2)->Threads(most_threads)->UseRealTime()->MinTime(0.1);
  }
  benchmark::RegisterBenchmark("bars", compare_bars)
      ->ArgNames({"accelerators", "semaphores"})
      ->ArgsProduct({{1, 2, 3, 4, 8}, {0, 2}})
      ->Iterations(1)
      ->Unit(benchmark::kMillisecond);
}

}  // namespace

int main(int argc, char** argv) { return bench::run_benchmarks(argc, argv, register_all); }
