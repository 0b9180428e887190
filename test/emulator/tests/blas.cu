// cuBLAS and the tensor cores' product of doubles. These hold on hardware too.

#include <ballast/qr/tensor_core.cuh>

#include "examples/support/device_array.cuh"
#include "test/support/device.cuh"

#include <cublas_v2.h>

namespace {

using ballast::support::device_array;

/// (A B + 1)(i, j), where A(i, k) = i + 100 k and B(k, j) = j - k.
__global__ void multiply(double* out) {
  using ballast::detail::qr::fragment;
  const int quad = fragment::quad();
  const int k = fragment::member();
  fragment sum{{1, 1, 1, 1}};
  sum.add_product(quad + 100 * k, quad + 8 + 100 * k, quad - k);
  for (int item = 0; item < fragment::size; ++item) {
    out[fragment::row(item) * 8 + fragment::column(item)] = sum.items[item];
  }
}

TEST_CASE("mma of doubles") {
  const device_array<double> out(128);
  multiply<<<1, 32>>>(out.data());
  const std::vector<double> found = out.to_host();
  for (int i = 0; i < 16; ++i) {
    for (int j = 0; j < 8; ++j) {
      CHECK(found[i * 8 + j] == 1 + 4 * i * j - 6 * i + 600 * j - 1400);
    }
  }
}

TEST_CASE("cuBLAS checks its arguments, and runs in stream order") {
  const ballast::test::stream stream;
  cublasHandle_t handle = nullptr;
  REQUIRE(cublasCreate(&handle) == CUBLAS_STATUS_SUCCESS);
  REQUIRE(cublasSetStream(handle, stream.get()) == CUBLAS_STATUS_SUCCESS);
  const device_array<double> a(std::vector<double>{1, 0, 2, 4});
  const device_array<double> b(std::vector<double>{3, 5});
  const device_array<double> c(std::vector<double>{7, 7});
  const double one = 1;
  const auto gemm = [&](std::int64_t m, std::int64_t lda) {
    return cublasDgemm_64(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, 1, 2, &one, a.data(), lda, b.data(),
                          2, &one, c.data(), 2);
  };
  CHECK(gemm(2, 1) == CUBLAS_STATUS_INVALID_VALUE);
  CHECK(gemm(-1, 2) == CUBLAS_STATUS_INVALID_VALUE);

  ballast::test::require_ok(cudaMemsetAsync(c.data(), 0, 2 * sizeof(double), stream.get()));
  CHECK(gemm(2, 2) == CUBLAS_STATUS_SUCCESS);
  CHECK(c.to_host() == std::vector<double>{13, 20});
  CHECK(cublasDtrsm_64(handle, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N,
                       CUBLAS_DIAG_NON_UNIT, 2, 1, &one, a.data(), 2, c.data(),
                       2) == CUBLAS_STATUS_SUCCESS);
  CHECK(c.to_host() == std::vector<double>{3, 5});
  cublasDestroy(handle);
}

}  // namespace
