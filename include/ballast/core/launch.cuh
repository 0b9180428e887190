// Kernel launches. Unless a block stands for a task, grids are sized by the occupancy API.

#pragma once

#include <ballast/core/arithmetic.hpp>
#include <ballast/core/env.cuh>

#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

namespace ballast::detail {

/// For kernels that stream through an array: small enough for full occupancy on every GPU.
inline constexpr int streaming_threads = 256;

struct launch_shape {
  int block_threads = streaming_threads;
  std::int64_t useful_threads = 0;  // more than these would find no work
  std::size_t shared_bytes = 0;
  int max_blocks_per_sm = std::numeric_limits<int>::max();
  bool cooperative = false;  // all blocks are resident, so they may wait for each other
  bool one_wave = true;      // or else a block for every task, which the hardware deals out
};

inline launch_shape streaming_shape(std::int64_t items) { return {streaming_threads, items}; }

/// Exactly `tasks` blocks, from 1 to 2^31 - 1.
inline launch_shape task_shape(std::int64_t tasks, int block_threads,
                               std::size_t shared_bytes = 0) {
  launch_shape shape{block_threads, tasks * block_threads, shared_bytes};
  shape.one_wave = false;
  return shape;
}

// Kernels, and what launches them, are hidden: two shared libraries in one process must each keep
// their own copy, as they may hold different architectures and runtimes. Unlike the attribute, the
// pragma does not warn when a user's functor has no linkage.
#pragma GCC visibility push(hidden)

template <class Kernel>
status allow_shared_bytes(Kernel kernel, std::size_t bytes, int device) {
  constexpr std::size_t allowed_by_default = std::size_t{48} << 10;
  if (bytes <= allowed_by_default) {
    return {};
  }
  int most = 0;
  BALLAST_TRY(
      cuda_status(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
                  "querying the device"));
  if (bytes > static_cast<std::size_t>(most)) {
    return invalid_argument("the policy needs " + std::to_string(bytes) +
                            " bytes of shared memory a block, but this device has " +
                            std::to_string(most));
  }
  // Always the same limit, so that another thread's smaller launch cannot lower it under ours.
  cudaFuncAttributes attributes{};
  BALLAST_TRY(cuda_status(cudaFuncGetAttributes(&attributes, kernel), "querying a kernel"));
  return cuda_status(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                          most - static_cast<int>(attributes.sharedSizeBytes)),
                     "raising the shared memory limit");
}

template <class Kernel>
status size_grid(Kernel kernel, const launch_shape& shape, const env& where, unsigned& blocks) {
  if (where.sm_limit() < 1) {
    return invalid_argument("env's SM limit is " + std::to_string(where.sm_limit()) +
                            ", but must be at least 1");
  }
  int device = 0;
  BALLAST_TRY(cuda_status(cudaGetDevice(&device), "finding the device"));
  BALLAST_TRY(allow_shared_bytes(kernel, shape.shared_bytes, device));
  const std::int64_t useful = ceil_div(shape.useful_threads, shape.block_threads);
  if (!shape.one_wave) {
    blocks = static_cast<unsigned>(useful);
    return {};
  }
  int sms = 0;
  int blocks_per_sm = 0;
  BALLAST_TRY(cuda_status(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, device),
                          "querying the device"));
  BALLAST_TRY(cuda_status(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                              &blocks_per_sm, kernel, shape.block_threads, shape.shared_bytes),
                          "querying occupancy"));
  const int wave = min(sms, where.sm_limit()) * min(blocks_per_sm, shape.max_blocks_per_sm);
  blocks = static_cast<unsigned>(max(min(useful, wave), 1));
  return {};
}

template <class... Parameters>
status launch(void (*kernel)(Parameters...), const launch_shape& shape, const env& where,
              non_deduced<Parameters>... arguments) {
  cudaLaunchAttribute cooperative{};
  cooperative.id = cudaLaunchAttributeCooperative;
  cooperative.val.cooperative = 1;

  cudaLaunchConfig_t config{};
  config.gridDim = dim3(1);
  config.blockDim = dim3(shape.block_threads);
  config.dynamicSmemBytes = shape.shared_bytes;
  config.stream = where.stream();
  config.attrs = &cooperative;
  config.numAttrs = shape.cooperative ? 1 : 0;
  BALLAST_TRY(size_grid(kernel, shape, where, config.gridDim.x));
  return cuda_status(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

#pragma GCC visibility pop

}  // namespace ballast::detail
