// Device memory that outlives a call, for owners and results.

#pragma once

#include <ballast/core/cuda_status.cuh>
#include <ballast/core/span.cuh>

#include <cstddef>
#include <limits>
#include <memory>

namespace ballast::detail {

template <class T>
class device_buffer {
public:
  /// Loses the contents. Memory that is large enough is kept, so a loop allocates once.
  status resize(std::size_t size) {
    size_ = 0;
    if (memory_ == nullptr || size > capacity_) {
      memory_.reset();
      T* memory = nullptr;
      const bool has_byte_count = size <= std::numeric_limits<std::size_t>::max() / sizeof(T);
      BALLAST_TRY(cuda_status(
          has_byte_count ? cudaMalloc(&memory, size * sizeof(T)) : cudaErrorMemoryAllocation,
          "allocating device memory"));
      memory_.reset(memory);
      capacity_ = size;
    }
    size_ = size;
    return {};
  }

  /// Requires `size <= view().size()`.
  void truncate(std::size_t size) { size_ = size; }

  T* data() const { return memory_.get(); }
  span<T> view() const { return {data(), memory_ == nullptr ? 0 : size_}; }

private:
  struct release {
    void operator()(T* memory) const { static_cast<void>(cudaFree(memory)); }
  };

  std::unique_ptr<T, release> memory_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace ballast::detail
