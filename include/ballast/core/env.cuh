// How a call runs: its stream, its source of scratch memory, and where it reports bad data.

#pragma once

#include <ballast/core/allocator_ref.cuh>
#include <ballast/core/cuda_status.cuh>
#include <ballast/core/error_word.cuh>
#include <ballast/core/profiler_range.cuh>
#include <ballast/core/span.cuh>

#include <cstddef>
#include <limits>
#include <optional>

namespace ballast {

class env {
public:
  /// Scratch comes from `cudaMallocAsync`.
  env(cudaStream_t stream = nullptr) : stream_(stream) {}

  /// Scratch comes from `workspace`, device memory of any alignment and content.
  template <class T>
  env(cudaStream_t stream, span<T> workspace)
      : stream_(stream),
        workspace_(std::in_place, reinterpret_cast<std::byte*>(workspace.data()),
                   workspace.size_bytes()) {}

  /// Scratch comes from `allocator`.
  env(cudaStream_t stream, allocator_ref allocator) : stream_(stream), allocator_(allocator) {}

  /// This env, with kernels reporting bad data to `errors`.
  [[nodiscard]] env reporting_to(error_word& errors) const {
    env result = *this;
    result.errors_ = errors.get();
    return result;
  }

  /// This env, with persistent kernels sized for at most `sms` SMs, to leave room for other work.
  [[nodiscard]] env with_sm_limit(int sms) const {
    env result = *this;
    result.sm_limit_ = sms;
    return result;
  }

  /// This env, with scratch from `workspace`.
  [[nodiscard]] env with_workspace(span<std::byte> workspace) const {
    env result = *this;
    result.workspace_ = workspace;
    return result;
  }

  cudaStream_t stream() const { return stream_; }
  const std::optional<span<std::byte>>& workspace() const { return workspace_; }
  const std::optional<allocator_ref>& allocator() const { return allocator_; }
  detail::fault_word* errors() const { return errors_; }
  int sm_limit() const { return sm_limit_; }

private:
  cudaStream_t stream_;
  std::optional<span<std::byte>> workspace_;
  std::optional<allocator_ref> allocator_;
  detail::fault_word* errors_ = nullptr;
  int sm_limit_ = std::numeric_limits<int>::max();
};

namespace detail {

/// Copies between the host and the device in stream order, and waits for that.
template <class T>
status copy_and_wait(const T* from, T* to, std::size_t count, cudaStream_t stream) {
  if (count > 0) {
    BALLAST_TRY(cuda_status(cudaMemcpyAsync(to, from, count * sizeof(T), cudaMemcpyDefault, stream),
                            "waiting for the stream"));
  }
  return cuda_status(cudaStreamSynchronize(stream), "waiting for the stream");
}

}  // namespace detail

/// Waits for the env's stream. Returns CUDA's error, or else the first fault in the env's error
/// word, which it clears.
inline status wait(const env& where) {
  if (where.errors() == nullptr) {
    return cuda_status(cudaStreamSynchronize(where.stream()), "waiting for the stream");
  }
  detail::fault_word fault = 0;
  BALLAST_TRY(detail::copy_and_wait(where.errors(), &fault, 1, where.stream()));
  if (fault == 0) {
    return {};
  }
  BALLAST_TRY(cuda_status(cudaMemsetAsync(where.errors(), 0, sizeof(fault), where.stream()),
                          "clearing the error word"));
  return detail::fault_status(fault);
}

}  // namespace ballast
