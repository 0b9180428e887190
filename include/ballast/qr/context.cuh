// What QR's calls reuse: the side stream, its events, and cuBLAS for each stream.

#pragma once

#include <ballast/qr/host_stage.cuh>
#include <ballast/qr/plan.hpp>
#include <ballast/qr/team_launch.cuh>

namespace ballast {
namespace detail::qr {

class event {
public:
  explicit event(unsigned flags = cudaEventDefault) {
    cudaEvent_t handle = nullptr;
    cuda_status(cudaEventCreateWithFlags(&handle, flags), "creating an event").or_throw();
    handle_.reset(handle);
  }

  status record(cudaStream_t stream) const {
    return cuda_status(cudaEventRecord(handle_.get(), stream), "recording an event");
  }

  status precede(cudaStream_t stream) const {
    return cuda_status(cudaStreamWaitEvent(stream, handle_.get()), "joining streams");
  }

  cudaEvent_t get() const { return handle_.get(); }

private:
  owned<cudaEvent_t, cudaEventDestroy> handle_;
};

struct stopwatch {
  event start;
  event stop;

  template <class Work>
  status time(cudaStream_t stream, Work work) const {
    BALLAST_TRY(start.record(stream));
    BALLAST_TRY(work());
    return stop.record(stream);
  }

  /// Waits for the work.
  status read(double& seconds) const {
    float milliseconds = 0;
    BALLAST_TRY(cuda_status(cudaEventSynchronize(stop.get()), "waiting for a step"));
    BALLAST_TRY(
        cuda_status(cudaEventElapsedTime(&milliseconds, start.get(), stop.get()), "timing a step"));
    seconds = milliseconds / 1e3;
    return {};
  }
};

struct resources {
  resources() {
    const auto check = [](cudaError_t result) {
      cuda_status(result, "creating a qr_context").or_throw();
    };
    check(cudaGetDevice(&device));
    check(cudaDeviceGetAttribute(&limits.sms, cudaDevAttrMultiProcessorCount, device));
    check(cudaDeviceGetAttribute(&limits.shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin,
                                 device));
    // A panel's blocks go ahead of those of the update that are still waiting.
    int lowest = 0;
    int highest = 0;
    cudaStream_t stream = nullptr;
    check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    check(cudaStreamCreateWithPriority(&stream, cudaStreamNonBlocking, highest));
    side_stream.reset(stream);
  }

  int device = 0;
  device_limits limits;
  owned<cudaStream_t, cudaStreamDestroy> side_stream;
  event panel_done{cudaEventDisableTiming};
  event update_done{cudaEventDisableTiming};
  stopwatch panel_clocks[2];
  stopwatch update_clocks[2];
  host_stage host;
  qr_plan last_plan;  // by `last_planner`, with the built-in model
  qr_plan (*last_planner)(index, index) = nullptr;
  // Last, so that they go first: freeing their workspaces waits for the work that uses the rest.
  blas main_blas;
  blas side_blas;
};

}  // namespace detail::qr

/// Belongs to the device that is current when it is made. Calls that may overlap, on the host or on
/// the device, need one each. It must outlive the graphs that capture its calls.
class qr_context {
public:
  /// Throws `ballast::error` on failure.
  qr_context() : resources_(std::make_unique<detail::qr::resources>()) {}

  detail::qr::resources& resources() const { return *resources_; }

private:
  std::unique_ptr<detail::qr::resources> resources_;
};

}  // namespace ballast
