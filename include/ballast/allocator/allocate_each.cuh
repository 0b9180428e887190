// The device-wide form: one piece for each of many sizes, at the same offsets on every run.

#pragma once

#include <ballast/allocator/collectives.cuh>
#include <ballast/core/launch.cuh>
#include <ballast/core/scratch.cuh>

#include <cub/device/device_scan.cuh>
#include <thrust/iterator/transform_iterator.h>

#include <cstddef>
#include <cstdint>
#include <type_traits>

namespace ballast {
namespace detail {

template <std::size_t Alignment>
struct to_piece_bytes {
  __host__ __device__ std::uint64_t operator()(std::uint64_t bytes) const {
    return piece_bytes<Alignment>(bytes);
  }
};

struct add_piece_bytes {
  __host__ __device__ std::uint64_t operator()(std::uint64_t a, std::uint64_t b) const {
    return min(a + b, arena_size_limit);
  }
};

#pragma GCC visibility push(hidden)
template <std::size_t Alignment, class Size>
__global__ void __launch_bounds__(1)
    claim_all_kernel(arena_ref arena, const Size* last_size, const std::uint64_t* last_offset,
                     std::uint64_t* start) {
  *start = arena.claim<Alignment>(*last_offset + piece_bytes<Alignment>(*last_size));
}

template <class Offset>
__global__ void __launch_bounds__(streaming_threads)
    move_pieces_kernel(span<Offset> offsets, const Offset* start) {
  const Offset first = *start;
  if (first != 0) {
    grid_for_each(offsets.size(), [&](std::int64_t i) {
      offsets[i] = first == arena_no_room ? first : first + offsets[i];
    });
  }
}
#pragma GCC visibility pop

template <std::size_t Alignment, class Size>
struct piece_scan {
  piece_scan(scratch_cursor& cursor, span<Size> requests)
      : sizes(requests), start(cursor.take<std::uint64_t>(1)) {
    // This fails only with no device, which the first call on the stream reports.
    static_cast<void>(run(nullptr, nullptr));
    cub_storage = cursor.take<std::byte>(cub_bytes);
  }

  cudaError_t run(std::uint64_t* offsets, cudaStream_t stream) {
    const auto pieces = thrust::make_transform_iterator(sizes.data(), to_piece_bytes<Alignment>{});
    return cub::DeviceScan::ExclusiveScan(cub_storage, cub_bytes, pieces, offsets,
                                          add_piece_bytes{}, std::uint64_t{0}, sizes.size(),
                                          stream);
  }

  span<Size> sizes;
  std::uint64_t* start;
  std::size_t cub_bytes = 0;
  void* cub_storage = nullptr;
};

template <std::size_t Alignment, class Size>
auto piece_scan_layout(span<Size> sizes) {
  return [=](scratch_cursor& cursor) {
    return piece_scan<Alignment, Size>(cursor, sizes);
  };
}

}  // namespace detail

/// The scratch memory that `allocate_each` needs. It depends only on the number of sizes.
template <std::size_t Alignment = arena_alignment, class Size>
std::size_t allocate_each_workspace_bytes(span<Size> sizes) {
  return detail::scratch_bytes(detail::piece_scan_layout<Alignment>(sizes));
}

#pragma GCC visibility push(hidden)
/// Takes a piece of `sizes[i]` bytes at `arena.data() + offsets[i]` for each i, in that order.
///
/// If they do not all fit, every offset is `arena_no_room`. A negative size never fits.
template <std::size_t Alignment = arena_alignment, class Size>
status allocate_each(arena_ref arena, span<Size> sizes, span<std::uint64_t> offsets,
                     const env& where = {}) {
  BALLAST_RANGE(allocate_each);
  static_assert(detail::is_index<std::remove_const_t<Size>>,
                "Size must be a 32- or 64-bit integer");
  BALLAST_TRY(detail::check_size("offsets", offsets.size(), sizes.size()));
  if (sizes.empty()) {
    return {};
  }
  if (detail::overlap(sizes, offsets)) {
    return detail::invalid_argument("sizes and offsets overlap");
  }
  const auto run = [&](detail::piece_scan<Alignment, Size> scan) {
    BALLAST_TRY(cuda_status(scan.run(offsets.data(), where.stream()), "adding up the sizes"));
    BALLAST_TRY(detail::launch(detail::claim_all_kernel<Alignment, Size>, {1, 1}, where, arena,
                               &sizes.back(), &offsets.back(), scan.start));
    return detail::launch(detail::move_pieces_kernel<std::uint64_t>,
                          detail::streaming_shape(offsets.size()), where, offsets, scan.start);
  };
  return detail::with_scratch(where, detail::piece_scan_layout<Alignment>(sizes), run);
}
#pragma GCC visibility pop

}  // namespace ballast
