// The arena: an owner for the host, and a trivially copyable ref for kernels.

#pragma once

#include <ballast/core/device_buffer.cuh>
#include <ballast/core/launch.cuh>
#include <ballast/core/threads.cuh>

#include <cstddef>
#include <cstdint>
#include <string>

namespace ballast {

/// The pieces' alignment by default, and the cursor's always.
inline constexpr std::size_t arena_alignment = 16;

/// The offset of a piece that did not fit.
inline constexpr std::uint64_t arena_no_room = ~std::uint64_t{0};

/// No arena is this large (4 TiB). A larger request counts as this, so that no sum can wrap.
inline constexpr std::uint64_t arena_size_limit = std::uint64_t{1} << 42;

/// An arena's counters, in device memory. All zero is an empty arena.
struct arena_usage {
  unsigned long long cursor;      // the bytes wanted so far; past the capacity after a failure
  unsigned long long high_water;  // the furthest that the cursor has been, as of the last rewind
};

class arena_ref {
public:
  arena_ref() = default;

  /// `memory` is aligned to `arena_alignment`, and shorter than `arena_size_limit`.
  __host__ __device__ arena_ref(span<std::byte> memory, arena_usage* usage)
      : memory_(memory.data()), capacity_(memory.size()), usage_(usage) {}

  __host__ __device__ std::byte* data() const { return memory_; }
  __host__ __device__ std::uint64_t capacity() const { return capacity_; }

  /// Refs to one arena have the same counters.
  __host__ __device__ const arena_usage* counters() const { return usage_; }

  /// Takes `bytes` for the calling thread with one atomic. Returns the offset or `arena_no_room`.
  template <std::size_t Alignment = arena_alignment>
  __device__ std::uint64_t claim(std::uint64_t bytes) const {
    constexpr std::uint64_t slack = Alignment > arena_alignment ? Alignment - arena_alignment : 0;
    const std::uint64_t wanted =
        detail::round_up(detail::min(bytes, arena_size_limit), arena_alignment) + slack;
    const std::uint64_t start = cursor().fetch_add(wanted, cuda::memory_order_relaxed);
    if (start + wanted <= capacity_) {
      const std::uint64_t padding = -reinterpret_cast<std::uintptr_t>(memory_ + start) % Alignment;
      return slack == 0 ? start : start + padding;
    }
    // The add stays: undoing it would race with later ones. It only must never wrap around.
    if (start > cursor_ceiling) {
      cursor().store(cursor_ceiling, cuda::memory_order_relaxed);
    }
    return arena_no_room;
  }

  __device__ std::uint64_t mark() const { return cursor().load(cuda::memory_order_relaxed); }

  /// Frees every piece taken since `mark`. One thread calls it, while none allocates.
  __device__ void rewind(std::uint64_t mark) const {
    const std::uint64_t reached = this->mark();
    detail::device_atomic(usage_->high_water).fetch_max(reached, cuda::memory_order_relaxed);
    cursor().store(detail::round_up(detail::min(mark, reached), arena_alignment),
                   cuda::memory_order_relaxed);
  }

private:
  static constexpr std::uint64_t cursor_ceiling = std::uint64_t{1} << 62;

  __device__ cuda::atomic_ref<unsigned long long, cuda::thread_scope_device> cursor() const {
    return detail::device_atomic(usage_->cursor);
  }

  std::byte* memory_ = nullptr;
  std::uint64_t capacity_ = 0;
  arena_usage* usage_ = nullptr;
};

namespace detail {

#pragma GCC visibility push(hidden)
template <class Arena>
__global__ void __launch_bounds__(1) rewind_kernel(Arena arena, std::uint64_t mark) {
  arena.rewind(mark);
}
#pragma GCC visibility pop

}  // namespace detail

class arena {
public:
  /// Allocates `capacity` bytes and empties the arena on `stream`. Throws `ballast::error`.
  explicit arena(std::size_t capacity, cudaStream_t stream = nullptr) {
    if (capacity >= arena_size_limit) {
      throw error(status_code::invalid_argument,
                  "capacity is " + std::to_string(capacity) + ", but must be under 4 TiB");
    }
    memory_.resize(capacity + header_bytes).or_throw();
    cuda_status(cudaMemsetAsync(counters(), 0, sizeof(arena_usage), stream), "emptying the arena")
        .or_throw();
  }

  arena_ref ref() const { return {memory_.view().subspan(header_bytes), counters()}; }

  /// Waits for the stream, to read the counters. `result.cursor` is a mark.
  status usage(arena_usage& result, cudaStream_t stream = nullptr) const {
    BALLAST_RANGE(arena::usage);
    BALLAST_TRY(detail::copy_and_wait(counters(), &result, 1, stream));
    result.high_water = detail::max(result.high_water, result.cursor);
    return {};
  }

  /// Frees, in stream order, every piece taken since `mark`. Mark 0 frees them all.
  status rewind(std::uint64_t mark, cudaStream_t stream = nullptr) const {
    BALLAST_RANGE(arena::rewind);
    return detail::launch(detail::rewind_kernel<arena_ref>, {1, 1}, stream, ref(), mark);
  }

private:
  /// Keeps cudaMalloc's alignment, and the busy cursor off the first piece's cache line.
  static constexpr std::size_t header_bytes = 256;

  arena_usage* counters() const { return reinterpret_cast<arena_usage*>(memory_.data()); }

  detail::device_buffer<std::byte> memory_;
};

}  // namespace ballast
