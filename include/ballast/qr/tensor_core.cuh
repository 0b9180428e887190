// A warp's product of doubles, 16 x 4 by 4 x 8, on the tensor cores.

#pragma once

#include <ballast/core/threads.cuh>

namespace ballast::detail::qr {

/// A lane's share of a 16 x 8 matrix. It gives the product `(quad(), member())` and
/// `(quad() + 8, member())` of the left factor, and `(member(), quad())` of the right one.
struct fragment {
  static constexpr int size = 4;

  double items[size] = {};

  __device__ static int quad() { return lane_index() >> 2; }
  __device__ static int member() { return thread_index() & 3; }
  __device__ static int row(int item) { return quad() + item / 2 * 8; }
  __device__ static int column(int item) { return member() * 2 + item % 2; }

  __device__ void add_product(double upper, double lower, double right) {
#if __CUDA_ARCH__ >= 900
    asm volatile(
        "mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5}, {%6}, "
        "{%0,%1,%2,%3};"
        : "+d"(items[0]), "+d"(items[1]), "+d"(items[2]), "+d"(items[3])
        : "d"(upper), "d"(lower), "d"(right));
#else
    add_half(items[0], items[1], upper, right);
    add_half(items[2], items[3], lower, right);
#endif
  }

private:
  __device__ static void add_half(double& even, double& odd, double left, double right) {
#if __CUDA_ARCH__ >= 800
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(even), "+d"(odd)
                 : "d"(left), "d"(right));
#else
#pragma unroll 1
    for (int k = 0; k < 4; ++k) {
      const double factor = __shfl_sync(whole_warp, left, quad() * 4 + k);
      even += factor * __shfl_sync(whole_warp, right, column(0) * 4 + k);
      odd += factor * __shfl_sync(whole_warp, right, column(1) * 4 + k);
    }
#endif
  }
};

}  // namespace ballast::detail::qr
