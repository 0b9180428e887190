// Declares the little of PyTorch that the manual uses, which spares the tests a 900 MB download.

#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <initializer_list>

#define TORCH_CHECK(condition, message) static_cast<void>(condition)

namespace at {

struct Tensor {
  bool is_cuda() const;
  bool is_contiguous() const;
  int device() const;
  std::int64_t numel() const;
  std::int64_t size(std::int64_t dimension) const;
  Tensor new_empty(std::initializer_list<std::int64_t> sizes) const;

  template <class T>
  T* data_ptr() const;
  template <class T>
  const T* const_data_ptr() const;
};

}  // namespace at

namespace c10::cuda {

struct CUDAGuard {
  explicit CUDAGuard(int device);
};

struct CUDAStream {
  cudaStream_t stream() const;
};

CUDAStream getCurrentCUDAStream();

namespace CUDACachingAllocator {
void* raw_alloc_with_stream(std::size_t bytes, cudaStream_t stream);
void raw_delete(void* memory);
}  // namespace CUDACachingAllocator

}  // namespace c10::cuda
