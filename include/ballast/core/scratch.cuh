// Scratch memory. An algorithm has one layout routine, which takes its arrays from a
// `scratch_cursor`. It is run once to measure and once to place, so the two cannot disagree.

#pragma once

#include <ballast/core/arithmetic.hpp>
#include <ballast/core/env.cuh>

#include <cstddef>
#include <cstdint>
#include <exception>
#include <string>

namespace ballast::detail {

class scratch_cursor {
public:
  static constexpr std::size_t alignment = 256;

  explicit scratch_cursor(void* memory = nullptr)
      : memory_(static_cast<std::byte*>(memory)),
        used_(-reinterpret_cast<std::uintptr_t>(memory) % alignment) {}

  /// Room for `count` elements; null while measuring.
  template <class T>
  T* take(std::size_t count) {
    const std::size_t start = used_;
    used_ += round_up(count * sizeof(T), alignment);
    return memory_ == nullptr ? nullptr : reinterpret_cast<T*>(memory_ + start);
  }

  std::size_t used() const { return used_; }

private:
  std::byte* memory_;
  std::size_t used_;
};

/// The bytes that `layout` needs, at any alignment.
template <class Layout>
std::size_t scratch_bytes(Layout layout) {
  scratch_cursor cursor;
  layout(cursor);
  return cursor.used() == 0 ? 0 : cursor.used() + scratch_cursor::alignment;
}

inline status acquire_scratch(const env& where, std::size_t bytes, void*& memory) {
  if (const auto& workspace = where.workspace()) {
    memory = workspace->data();
    if (workspace->size() >= bytes) {
      return {};
    }
    return {status_code::out_of_memory, "workspace has " + std::to_string(workspace->size()) +
                                            " bytes, but this call needs " + std::to_string(bytes)};
  }
  if (const auto& allocator = where.allocator()) {
    std::string cause = "it returned null";
    try {
      memory = allocator->allocate(bytes, where.stream());
    } catch (const std::exception& failure) {
      cause = failure.what();
    }
    if (memory != nullptr) {
      return {};
    }
    return {status_code::out_of_memory,
            "allocator could not give " + std::to_string(bytes) + " bytes: " + cause};
  }
  return cuda_status(cudaMallocAsync(&memory, bytes, where.stream()), "allocating scratch");
}

inline status release_scratch(const env& where, std::size_t bytes, void* memory) {
  if (where.workspace()) {
    return {};
  }
  if (const auto& allocator = where.allocator()) {
    allocator->deallocate(memory, bytes, where.stream());
    return {};
  }
  return cuda_status(cudaFreeAsync(memory, where.stream()), "freeing scratch");
}

template <class T>
status zero_scratch(T* objects, const env& where, std::size_t count = 1) {
  return cuda_status(cudaMemsetAsync(objects, 0, count * sizeof(T), where.stream()),
                     "clearing scratch");
}

/// Returns `run(layout(cursor))`, with the env's scratch memory behind the cursor.
template <class Layout, class Run>
status with_scratch(const env& where, Layout layout, Run run) {
  const std::size_t bytes = scratch_bytes(layout);
  void* memory = nullptr;
  BALLAST_TRY(bytes == 0 ? status{} : acquire_scratch(where, bytes, memory));
  scratch_cursor cursor(memory);
  const status ran = run(layout(cursor));
  const status released = bytes == 0 ? status{} : release_scratch(where, bytes, memory);
  return ran.ok() ? released : ran;
}

}  // namespace ballast::detail
