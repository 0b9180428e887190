// The pinned memory in which LAPACK factors a panel. LAPACK runs as a host function, in stream
// order, so the caller's thread does not wait for it.

#pragma once

#include <ballast/qr/blas.cuh>

#include <limits>
#include <map>
#include <tuple>
#include <vector>

namespace ballast::detail::qr {

// Under names of our own, which cannot clash with the caller's declarations of LAPACK.
void geqrf(const int*, const int*, float*, const int*, float*, float*, const int*,
           int*) asm("sgeqrf_");
void geqrf(const int*, const int*, double*, const int*, double*, double*, const int*,
           int*) asm("dgeqrf_");

/// The panel, then tau, then LAPACK's work.
struct host_job {
  static constexpr int work_per_column = 64;  // at least LAPACK's block size

  void* memory;
  int rows;
  int width;

  index elements() const { return (index{rows} + 1 + work_per_column) * width; }

  template <class T>
  matrix_ref<T> panel() const {
    return packed(static_cast<T*>(memory), rows, width);
  }

  template <class T>
  T* tau() const {
    return static_cast<T*>(memory) + index{rows} * width;
  }
};

/// Only a program that names this needs LAPACK.
template <class T>
void CUDART_CB run_lapack(void* erased) {
  const auto& job = *static_cast<const host_job*>(erased);
  const int work = host_job::work_per_column * job.width;
  T* const a = job.panel<T>().data;
  T* const tau = job.tau<T>();
  int info = 0;  // it only reports bad arguments
  geqrf(&job.rows, &job.width, a, &job.rows, tau, tau + job.width, &work, &info);
}

/// Queued work and captured graphs point at its jobs and buffers, so it never drops one. Buffers
/// at least double, which bounds the waste.
class host_stage {
public:
  template <class T>
  status job_for(index rows, int width, host_job*& job) {
    if (rows > std::numeric_limits<int>::max()) {
      return invalid_argument("LAPACK cannot take a panel of " + std::to_string(rows) + " rows");
    }
    host_job wanted{nullptr, static_cast<int>(rows), width};
    if (const std::size_t bytes = wanted.elements() * sizeof(T); bytes > bytes_) {
      const std::size_t grown = max(bytes, 2 * bytes_);
      void* memory = nullptr;
      // This does not disturb a capture, though CUDA assumes so unless it is told.
      cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
      static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
      const cudaError_t result = cudaMallocHost(&memory, grown);
      static_cast<void>(cudaThreadExchangeStreamCaptureMode(&mode));
      BALLAST_TRY(cuda_status(result, "allocating pinned memory"));
      buffers_.emplace_back(memory);
      bytes_ = grown;
    }
    wanted.memory = buffers_.back().get();
    job = &jobs_.try_emplace({buffers_.size(), rows, width}, wanted).first->second;
    return {};
  }

private:
  std::vector<owned<void*, cudaFreeHost>> buffers_;
  std::size_t bytes_ = 0;
  std::map<std::tuple<std::size_t, index, int>, host_job> jobs_;
};

}  // namespace ballast::detail::qr
