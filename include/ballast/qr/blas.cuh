// cuBLAS on one stream, for matrices of either layout.

#pragma once

#include <ballast/core/cuda_status.cuh>
#include <ballast/qr/matrix_ref.cuh>
#include <ballast/qr/tuning.hpp>

#include <cublas_v2.h>

#include <memory>

namespace ballast::detail::qr {

template <auto Release>
struct release_with {
  template <class Handle>
  void operator()(Handle* handle) const {
    static_cast<void>(Release(handle));
  }
};

/// Owns a CUDA handle, which is a pointer.
template <class Handle, auto Release>
using owned = std::unique_ptr<std::remove_pointer_t<Handle>, release_with<Release>>;

inline status blas_status(cublasStatus_t result, const char* action) {
  if (result == CUBLAS_STATUS_SUCCESS) {
    return {};
  }
  return {
      result == CUBLAS_STATUS_ALLOC_FAILED ? status_code::out_of_memory : status_code::cuda_error,
      std::string(action) + " failed: " + cublasGetStatusString(result)};
}

/// It has a workspace of its own: cuBLAS then allocates nothing, and gives the same bits each time.
class blas {
public:
  blas() {
    void* workspace = nullptr;
    cuda_status(cudaMalloc(&workspace, blas_workspace_bytes), "allocating cuBLAS's workspace")
        .or_throw();
    workspace_.reset(workspace);
    cublasHandle_t handle = nullptr;
    blas_status(cublasCreate(&handle), "starting cuBLAS").or_throw();
    handle_.reset(handle);
  }

  status use(cudaStream_t stream) const {
    BALLAST_TRY(blas_status(cublasSetStream(handle_.get(), stream), "setting cuBLAS's stream"));
    // Setting the stream drops the workspace.
    return blas_status(cublasSetWorkspace(handle_.get(), workspace_.get(), blas_workspace_bytes),
                       "setting cuBLAS's workspace");
  }

  /// c = alpha a b + beta c.
  template <class T>
  status multiply(non_deduced<T> alpha, const matrix_ref<T>& a, const matrix_ref<T>& b,
                  non_deduced<T> beta, const matrix_ref<T>& c) const {
    return c.is_row_major() ? gemm(alpha, b.transposed(), a.transposed(), beta, c.transposed())
                            : gemm(alpha, a, b, beta, c);
  }

  /// x = triangle^-1 x.
  template <class T>
  status solve(const matrix_ref<T>& triangle, bool is_upper, const matrix_ref<T>& x) const {
    const bool flips = x.is_row_major();
    const matrix_ref<T> stored = flips ? x.transposed() : x;
    const T one = 1;
    return blas_status(
        choose<T>(cublasStrsm_64, cublasDtrsm_64)(
            handle_.get(), flips ? CUBLAS_SIDE_RIGHT : CUBLAS_SIDE_LEFT,
            is_upper != triangle.is_row_major() ? CUBLAS_FILL_MODE_UPPER : CUBLAS_FILL_MODE_LOWER,
            flips != triangle.is_row_major() ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
            stored.rows, stored.columns, &one, triangle.data, leading(triangle), x.data,
            leading(stored)),
        "cuBLAS's triangular solve");
  }

private:
  template <class T, class ForFloat, class ForDouble>
  static auto choose(ForFloat for_float, ForDouble for_double) {
    return std::get<std::is_same_v<T, double> ? 1 : 0>(std::pair(for_float, for_double));
  }

  template <class T>
  static cublasOperation_t operation(const matrix_ref<T>& matrix) {
    return matrix.is_row_major() ? CUBLAS_OP_T : CUBLAS_OP_N;
  }

  /// A single row or column may have any stride, but cuBLAS checks it all the same.
  template <class T>
  static index leading(const matrix_ref<T>& matrix) {
    return matrix.is_row_major() ? max(matrix.row_step, matrix.columns)
                                 : max(matrix.column_step, matrix.rows);
  }

  template <class T>
  status gemm(T alpha, const matrix_ref<T>& a, const matrix_ref<T>& b, T beta,
              const matrix_ref<T>& c) const {
    return blas_status(
        choose<T>(cublasSgemm_64, cublasDgemm_64)(handle_.get(), operation(a), operation(b), c.rows,
                                                  c.columns, a.columns, &alpha, a.data, leading(a),
                                                  b.data, leading(b), &beta, c.data, leading(c)),
        "cuBLAS's product");
  }

  owned<void*, cudaFree> workspace_;
  owned<cublasHandle_t, cublasDestroy> handle_;
};

}  // namespace ballast::detail::qr
