// The collective allocators beside one bare atomicAdd a thread, and beside device malloc.

#include <ballast/collective_allocator.cuh>

#include "benchmark/support/device_meter.cuh"

#include <cstdint>
#include <string>

namespace ballast::bench {
namespace {

constexpr int block_threads = 256;

/// From 1 to 256 bytes.
__host__ __device__ std::uint64_t size_of(std::int64_t request) {
  return 1 + detail::mix_bits(request) % 256;
}

struct piece {
  void* memory;
};

struct bare_atomic {
  __device__ static void* allocate(arena_ref arena, unsigned long long* cursor,
                                   std::uint64_t bytes) {
    return arena.data() + atomicAdd(cursor, detail::round_up(bytes, arena_alignment));
  }
};

struct device_malloc {
  __device__ static void* allocate(arena_ref /*arena*/, unsigned long long* /*cursor*/,
                                   std::uint64_t bytes) {
    return malloc(bytes);
  }
};

struct by_warp {
  __device__ static void* allocate(arena_ref arena, unsigned long long* /*cursor*/,
                                   std::uint64_t bytes) {
    return warp_allocator<>(arena).allocate(bytes);
  }
};

struct by_block {
  __device__ static void* allocate(arena_ref arena, unsigned long long* /*cursor*/,
                                   std::uint64_t bytes) {
    __shared__ block_allocator<block_threads>::TempStorage storage;
    return block_allocator<block_threads>(storage, arena).allocate(bytes);
  }
};

/// If `Diverged`, a random half of the lanes ask.
template <class Method, bool Diverged>
__global__ void __launch_bounds__(block_threads)
    allocate_kernel(arena_ref arena, unsigned long long* cursor, span<piece> pieces) {
  detail::grid_for_each(pieces.size(), [&](std::int64_t i) {
    if (!Diverged || size_of(~i) % 2 == 0) {
      pieces[i].memory = Method::allocate(arena, cursor, size_of(i));
    }
  });
}

__global__ void free_kernel(span<piece> pieces) {
  detail::grid_for_each(pieces.size(), [&](std::int64_t i) { free(pieces[i].memory); });
}

template <class Method, bool Diverged = false>
void run_kernel(benchmark::State& state) {
  const support::device_array<piece> pieces(state.range(0));
  const support::device_array<unsigned long long> cursor(1);
  const arena memory(256 * pieces.size());
  const auto shape = detail::streaming_shape(state.range(0));
  device_meter meter(state);
  const auto once = [&](bool timed) {
    check(cudaMemset(cursor.data(), 0, sizeof(unsigned long long)));
    memory.rewind(0).or_throw();
    const auto call = [&] {
      detail::launch(allocate_kernel<Method, Diverged>, shape, {}, memory.ref(), cursor.data(),
                     pieces.view())
          .or_throw();
    };
    timed ? meter.measure(call) : call();
    if constexpr (std::is_same_v<Method, device_malloc>) {
      detail::launch(free_kernel, shape, {}, pieces.view()).or_throw();
    }
  };
  once(false);
  while (state.KeepRunning()) {
    once(true);
  }
}

void run_device_wide(benchmark::State& state) {
  std::vector<unsigned> host_sizes(state.range(0));
  for (std::size_t i = 0; i < host_sizes.size(); ++i) {
    host_sizes[i] = size_of(static_cast<std::int64_t>(i));
  }
  const support::device_array<unsigned> sizes(host_sizes);
  const support::device_array<std::uint64_t> offsets(sizes.size());
  const support::device_array<std::byte> workspace(allocate_each_workspace_bytes(sizes.view()));
  const arena memory(256 * sizes.size());
  const auto call = [&] {
    allocate_each(memory.ref(), sizes.view(), offsets.view(), {nullptr, workspace.view()})
        .or_throw();
  };
  call();
  device_meter meter(state);
  while (state.KeepRunning()) {
    memory.rewind(0).or_throw();
    meter.measure(call);
  }
}

void register_all() {
  const auto add = [](const std::string& name, void (*run)(benchmark::State&)) {
    auto* const added = add_device_benchmark("allocate/" + name, run, emulator::active() ? 1 : 10);
    added->ArgName("pieces")->Arg(1 << 14);
    if (!emulator::active()) {
      added->Arg(1 << 18)->Arg(1 << 24);
    }
  };
  add("bare_atomic", run_kernel<bare_atomic>);
  add("warp", run_kernel<by_warp>);
  add("block", run_kernel<by_block>);
  add("device_wide", run_device_wide);
  add("diverged_bare_atomic", run_kernel<bare_atomic, true>);
  add("diverged_warp", run_kernel<by_warp, true>);
  if (!emulator::active()) {
    check(cudaDeviceSetLimit(cudaLimitMallocHeapSize, std::size_t{1} << 30));
    add_device_benchmark("allocate/device_malloc", run_kernel<device_malloc>, 1)
        ->ArgName("pieces")
        ->Arg(1 << 14)
        ->Arg(1 << 18);
  }
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) {
  return ballast::bench::run_device_benchmarks(argc, argv, ballast::bench::register_all);
}
