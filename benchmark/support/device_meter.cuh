// Measures device calls: by events on a GPU, from a cold L2 cache, and by counts on the emulator.

#pragma once

#include "benchmark/support/main.hpp"
#include "examples/support/device_array.cuh"
#include "test/emulator/probe.hpp"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <string>

namespace ballast::bench {

inline void check(cudaError_t result) { cuda_status(result, "a CUDA call").or_throw(); }

inline int device_attribute(cudaDeviceAttr attribute) {
  int value = 0;
  check(cudaDeviceGetAttribute(&value, attribute, 0));
  return value;
}

/// For a benchmark with `UseManualTime`. The emulator has no clock, so there its time is zero.
class device_meter {
public:
  explicit device_meter(benchmark::State& state)
      : state_(state),
        cache_filler_(emulator::active() ? 0 : device_attribute(cudaDevAttrL2CacheSize)) {
    check(cudaEventCreate(&start_));
    check(cudaEventCreate(&stop_));
  }
  device_meter(const device_meter&) = delete;
  device_meter& operator=(const device_meter&) = delete;
  ~device_meter() {
    cudaEventDestroy(start_);
    cudaEventDestroy(stop_);
  }

  /// One iteration: `call()` works on the default stream.
  template <class Call>
  void measure(Call call) {
    if (emulator::active()) {
      emulator::take_counts();
      call();
      add(emulator::take_counts());
      return;
    }
    const double seconds = time(call);
    seconds_ += seconds;
    state_.SetIterationTime(seconds);
  }

  /// The mean seconds of a peer's `call()`, after one to warm up. Only for a GPU.
  template <class Call>
  double mean_seconds(Call call, int repeats) {
    call();
    double total = 0;
    for (int i = 0; i < repeats; ++i) {
      total += time(call);
    }
    return total / repeats;
  }

  /// The least that a call could move: each input read once, and each output written once.
  void set_floor_bytes(std::size_t bytes) {
    constexpr double sector_bytes = 32;
    state_.counters["floor"] = static_cast<double>(bytes) / sector_bytes;
  }

  /// Over all iterations so far.
  double seconds() const { return seconds_; }

  /// Adds to a counter that is reported as a mean over the iterations.
  void add(const char* name, double amount) {
    benchmark::Counter& counter = state_.counters[name];
    counter.value += amount;
    counter.flags = benchmark::Counter::kAvgIterations;
  }

private:
  template <class Call>
  double time(Call& call) {
    check(cudaMemsetAsync(cache_filler_.data(), 0, cache_filler_.size()));
    check(cudaEventRecord(start_));
    call();
    check(cudaEventRecord(stop_));
    check(cudaEventSynchronize(stop_));
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, start_, stop_));
    return milliseconds / 1e3;
  }

  void add(const emulator::counts& counts) {
    state_.SetLabel("emulator counts, no time");
    add("launches", counts.launches);
    add("host_waits", counts.host_waits);
    add("warp_instructions", counts.warp_instructions);
    add("sectors", counts.global_sectors);
    add("atomics", counts.global_atomics);
    double& hottest = state_.counters["hottest_atomic"].value;
    hottest = std::max<double>(hottest, counts.hottest_atomic);
  }

  benchmark::State& state_;
  support::device_array<std::byte> cache_filler_;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
  double seconds_ = 0;
};

/// Registers `run`, which measures with a `device_meter`.
template <class Run>
benchmark::internal::Benchmark* add_device_benchmark(const std::string& name, const Run& run,
                                                     int iterations) {
  return benchmark::RegisterBenchmark(name.c_str(), run)
      ->Iterations(iterations)
      ->UseManualTime()
      ->Unit(benchmark::kMicrosecond);
}

/// A benchmark program's `main`. Counts are taken at an H100's 132 SMs.
inline int run_device_benchmarks(int argc, char** argv, void (*register_all)()) noexcept {
  return run_benchmarks(argc, argv, [&] {
    emulator::set_sm_count(132);
    cudaDeviceProp properties{};
    check(cudaGetDeviceProperties(&properties, 0));
    benchmark::AddCustomContext("device", emulator::active() ? "emulator" : properties.name);
    register_all();
  });
}

}  // namespace ballast::bench
