// wmma. All but the layout's changes hold on a GPU too, from sm_80 on.

#include "test/emulator/probe.hpp"
#include "test/emulator/tests/support.cuh"

#include <mma.h>

#include <set>

namespace {

constexpr int side = 16;
constexpr int elements = side * side;
constexpr int pitch = 24;

/// D = A B + C, with B by columns in shared memory. Also stores each lane's first element of D.
__global__ void multiply([[maybe_unused]] const __nv_bfloat16* a,
                         [[maybe_unused]] const __nv_bfloat16* b, [[maybe_unused]] float* c,
                         [[maybe_unused]] float* firsts) {
#if __CUDA_ARCH__ >= 800
  using namespace nvcuda::wmma;
  __shared__ __align__(32) __nv_bfloat16 staged[side * pitch];
  for (int i = global_thread(); i < elements; i += 32) {
    staged[i % side * pitch + i / side] = b[i];
  }
  __syncwarp();
  fragment<matrix_a, side, side, side, __nv_bfloat16, row_major> left;
  fragment<matrix_b, side, side, side, __nv_bfloat16, col_major> right;
  fragment<accumulator, side, side, side, float> sum;
  load_matrix_sync(left, a, side);
  load_matrix_sync(right, staged, pitch);
  load_matrix_sync(sum, c, side, mem_row_major);
  mma_sync(sum, left, right, sum);
  store_matrix_sync(c, sum, side, mem_row_major);
  firsts[global_thread()] = sum.x[0];
#endif
}

struct product {
  product(const std::vector<float>& a, const std::vector<float>& b, const std::vector<float>& c) {
    const device_array<__nv_bfloat16> left(
        tabulate(elements, [&](int i) { return __float2bfloat16(a[i]); }));
    const device_array<__nv_bfloat16> right(
        tabulate(elements, [&](int i) { return __float2bfloat16(b[i]); }));
    const device_array<float> sum(c);
    const device_array<float> held(32);
    multiply<<<1, 32>>>(left.data(), right.data(), sum.data(), held.data());
    values = sum.to_host();
    firsts = held.to_host();
  }

  std::vector<float> values;
  std::vector<float> firsts;
};

bool has_bfloat_tensor_cores() {
  int major = 0;
  REQUIRE_CUDA(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
  return major >= 8;
}

TEST_CASE("wmma multiplies, in a layout that changes") {
  if (!has_bfloat_tensor_cores()) {
    return;
  }
  const auto a = tabulate(elements, [](int i) { return static_cast<float>(i * 7 % 23 - 11); });
  const auto b = tabulate(elements, [](int i) { return static_cast<float>(i * 5 % 19 - 9); });
  const auto c = tabulate(elements, [](int i) { return static_cast<float>(1000 * i); });
  const auto expected = tabulate(elements, [&](int i) {
    float sum = c[i];
    for (int k = 0; k < side; ++k) {
      sum += a[i / side * side + k] * b[k * side + i % side];
    }
    return sum;
  });
  std::set<std::vector<float>> layouts;
  for (int launch = 0; launch < 4; ++launch) {
    const product found(a, b, c);
    CHECK(found.values == expected);
    layouts.insert(found.firsts);
  }
  CHECK((layouts.size() > 1) == ballast::emulator::active());
}

TEST_CASE("wmma truncates its sums") {
  if (!has_bfloat_tensor_cores()) {
    return;
  }
  // Three quarters of the last place, which rounding would keep.
  std::vector<float> a(elements);
  a[0] = 0x1.8p-24F;
  const std::vector<float> ones(elements, 1);
  CHECK(product(a, ones, ones).values == ones);
}

}  // namespace
