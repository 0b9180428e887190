// What every device entry point must stand up to. A test gives a job:
//
//     struct job {                             // makes its own inputs and outputs
//       status run(const env&);                // on any thread, so it asserts nothing
//       void check();                          // after a wait
//       std::size_t workspace_bytes();
//     };

#pragma once

#include "examples/support/device_array.cuh"
#include "test/support/device.cuh"
#include "test/support/profiler.hpp"

#include <algorithm>
#include <cstdint>
#include <future>
#include <string>

namespace ballast::test {

/// What an entry point's documentation says of host waits.
enum class waiting : std::uint8_t { never, always };

template <class Job>
void run_and_check(Job& job, const env& where) {
  require_ok(job.run(where));
  require_ok(wait(where));
  job.check();
}

/// Each allocation fails in turn: that is an error, nothing leaks, and the next call works.
template <class Job>
void check_failed_allocations() {
  const std::uint64_t live_bytes = emulator::take_counts().live_bytes;
  std::uint64_t allocations = 0;
  for (std::uint64_t failing = 0; failing <= allocations && emulator::active(); ++failing) {
    CAPTURE(failing);
    {
      Job job;
      emulator::take_counts();
      emulator::fail_allocation(static_cast<int>(failing));
      const status result = job.run(env());
      emulator::fail_allocation(0);
      CHECK(result.code() == (failing == 0 ? status_code::ok : status_code::out_of_memory));
      CHECK(cudaGetLastError() == cudaSuccess);
      allocations = failing == 0 ? emulator::take_counts().allocations : allocations;
      run_and_check(job, env());
    }
    CHECK(emulator::take_counts().live_bytes == live_bytes);
  }
}

/// The same for an owner, whose constructor throws.
template <class Construct>
void check_failed_construction(Construct construct) {
  const std::uint64_t live_bytes = emulator::take_counts().live_bytes;
  construct();
  const std::uint64_t allocations = emulator::take_counts().allocations;
  CHECK((allocations > 0 || !emulator::active()));
  for (std::uint64_t failing = 1; failing <= allocations; ++failing) {
    CAPTURE(failing);
    emulator::fail_allocation(static_cast<int>(failing));
    CHECK_THROWS_AS(construct(), error);
    emulator::fail_allocation(0);
    construct();
    CHECK(emulator::take_counts().live_bytes == live_bytes);
  }
}

template <class Job>
void check_two_threads() {
  Job jobs[2];
  const stream streams[2];
  const auto start = [&](int i) {
    return std::async(std::launch::async, [&, i] {
      BALLAST_TRY(jobs[i].run(streams[i].get()));
      BALLAST_TRY(jobs[i].run(streams[i].get()));
      return wait(streams[i].get());
    });
  };
  std::future<status> results[] = {start(0), start(1)};
  for (std::future<status>& result : results) {
    result.wait();
  }
  for (int i = 0; i < 2; ++i) {
    require_ok(results[i].get());
    jobs[i].check();
  }
}

/// In a workspace of just the stated size, at an odd address, and then as a CUDA graph.
template <class Job>
void check_workspace_and_capture(waiting promise) {
  Job job;
  const support::device_array<std::byte> memory(job.workspace_bytes() + 1);
  const span<std::byte> workspace = memory.view().subspan(1);
  run_and_check(job, env(nullptr, workspace));
  if (promise == waiting::always) {
    return;
  }
  for (const bool has_workspace : {false, true}) {
    Job fresh;
    const captured work(
        [&](cudaStream_t on) { return fresh.run(has_workspace ? env(on, workspace) : env(on)); });
    work.replay();
    fresh.check();
  }
}

template <class Job>
void check_schedules() {
  int seed = 0;
  for (const int sms : {1, 3, 132, 1, 3, 132}) {
    CAPTURE(sms);
    const schedule chosen(sms, ++seed);
    Job job;
    run_and_check(job, chosen.env());
  }
}

/// `name` is the entry point's, which its NVTX range must have too.
template <class Job>
void check_reliability(const std::string& name, waiting promise = waiting::never) {
  INFO("the reliability of ", name);
  {
    Job job;
    take_ranges();
    require_ok(job.run(env()));
    const std::vector<std::string> ranges = take_ranges();
    CHECK(std::count(ranges.begin(), ranges.end(), "ballast::" + name) == 1);
  }
  check_failed_allocations<Job>();
  check_two_threads<Job>();
  check_workspace_and_capture<Job>(promise);
  check_schedules<Job>();
}

}  // namespace ballast::test
