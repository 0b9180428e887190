// The cuBLAS calls that Ballast makes. They check their arguments as cuBLAS does, and run on the
// host's BLAS in stream order. Each counts as one launch that touches its operands once.

#include "test/emulator/api/entry_point.hpp"

#pragma GCC visibility push(default)
#include <cublas_v2.h>
#pragma GCC visibility pop

#include <cblas.h>

// NOLINTBEGIN(readability-identifier-naming)

struct cublasContext {
  cudaStream_t stream = nullptr;
  bool has_workspace = false;  // the user's, which setting the stream drops
};

namespace {

/// A column-major operand.
template <class T>
struct blas_matrix {
  T* first;
  s64 rows;
  s64 columns;
  s64 stride;

  bool is_valid() const { return rows >= 0 && columns >= 0 && stride >= std::max<s64>(rows, 1); }

  /// Where its elements are now. Stops unless they are all in one live allocation.
  T* resolve(runtime& rt, ledger::launch_record& record) const {
    if (rows == 0 || columns == 0) {
      return nullptr;
    }
    const auto address = reinterpret_cast<u64>(first);
    const u64 bytes = ((columns - 1) * stride + rows) * sizeof(T);
    const allocation* found = rt.memory.find(address);
    if (found == nullptr || !found->holds(address, bytes)) {
      stop(text(record.kernel, " operand ", rt.memory.explain_bad_access(address, bytes)));
    }
    for (s64 column = 0; column < columns; ++column) {
      record.work.global_sectors +=
          sectors_spanned(address + column * stride * sizeof(T), rows * sizeof(T));
    }
    return reinterpret_cast<T*>(found->data + (address - found->address));
  }
};

/// The operand that `operation` turns into one of `rows` x `columns`.
template <class T>
blas_matrix<T> before(cublasOperation_t operation, T* first, s64 rows, s64 columns, s64 stride) {
  if (operation != CUBLAS_OP_N) {
    std::swap(rows, columns);
  }
  return {first, rows, columns, stride};
}

CBLAS_TRANSPOSE to_host(cublasOperation_t operation) {
  return operation == CUBLAS_OP_N ? CblasNoTrans : CblasTrans;
}

/// Queues `work(runtime, record)` on the handle's stream.
template <class Work>
cublasStatus_t submit_blas(cublasHandle_t handle, bool is_valid, const char* name, Work work) {
  if (handle == nullptr || !is_valid) {
    return handle == nullptr ? CUBLAS_STATUS_NOT_INITIALIZED : CUBLAS_STATUS_INVALID_VALUE;
  }
  const cudaError_t result = entry_point([&](runtime& rt) {
    auto& queue = rt.find_stream(handle->stream);
    if (queue.capturing && !handle->has_workspace) {
      stop(text(name,
                " was captured with no workspace, so cuBLAS would allocate one in the graph. ",
                "Call cublasSetWorkspace after cublasSetStream."));
    }
    rt.submit(queue, {[&rt, name, work] {
                ledger::launch_record record;
                record.kernel = name;
                work(rt, record);
                rt.tally.add_launch(std::move(record));
              }});
  });
  return result == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

template <class T, class Routine>
cublasStatus_t gemm(Routine routine, cublasHandle_t handle, cublasOperation_t on_a,
                    cublasOperation_t on_b, T alpha, blas_matrix<const T> a, blas_matrix<const T> b,
                    T beta, blas_matrix<T> c) {
  const bool is_valid =
      a.is_valid() && b.is_valid() && c.is_valid() && on_a <= CUBLAS_OP_C && on_b <= CUBLAS_OP_C;
  return submit_blas(handle, is_valid, "cublas gemm", [=](runtime& rt, auto& record) {
    if (beta != 0) {
      c.resolve(rt, record);  // It is read as well as written.
    }
    routine(CblasColMajor, to_host(on_a), to_host(on_b), c.rows, c.columns,
            on_a == CUBLAS_OP_N ? a.columns : a.rows, alpha, a.resolve(rt, record), a.stride,
            b.resolve(rt, record), b.stride, beta, c.resolve(rt, record), c.stride);
  });
}

template <class T, class Routine>
cublasStatus_t trsm(Routine routine, cublasHandle_t handle, cublasSideMode_t side,
                    cublasFillMode_t fill, cublasOperation_t on_a, cublasDiagType_t diagonal,
                    T alpha, const T* first, s64 stride, blas_matrix<T> b) {
  const s64 order = side == CUBLAS_SIDE_LEFT ? b.rows : b.columns;
  const blas_matrix<const T> a{first, order, order, stride};
  const bool is_valid =
      a.is_valid() && b.is_valid() && on_a <= CUBLAS_OP_C && fill != CUBLAS_FILL_MODE_FULL;
  return submit_blas(handle, is_valid, "cublas trsm", [=](runtime& rt, auto& record) {
    b.resolve(rt, record);  // It is read as well as written.
    routine(CblasColMajor, side == CUBLAS_SIDE_LEFT ? CblasLeft : CblasRight,
            fill == CUBLAS_FILL_MODE_UPPER ? CblasUpper : CblasLower, to_host(on_a),
            diagonal == CUBLAS_DIAG_UNIT ? CblasUnit : CblasNonUnit, b.rows, b.columns, alpha,
            a.resolve(rt, record), a.stride, b.resolve(rt, record), b.stride);
  });
}

}  // namespace

cublasStatus_t cublasCreate_v2(cublasHandle_t* handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream_v2(cublasHandle_t handle, cudaStream_t streamId) {
  if (handle == nullptr) {
    return CUBLAS_STATUS_NOT_INITIALIZED;
  }
  handle->stream = streamId;
  handle->has_workspace = false;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void* workspace,
                                     std::size_t workspaceSizeInBytes) {
  if (handle == nullptr) {
    return CUBLAS_STATUS_NOT_INITIALIZED;
  }
  if (reinterpret_cast<u64>(workspace) % 256 != 0) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  handle->has_workspace = workspace != nullptr && workspaceSizeInBytes > 0;
  return CUBLAS_STATUS_SUCCESS;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define BALLAST_BLAS_ROUTINES(T, Upper, lower)                                                  \
  cublasStatus_t cublas##Upper##gemm_v2_64(cublasHandle_t handle, cublasOperation_t transa,     \
                                           cublasOperation_t transb, s64 m, s64 n, s64 k,       \
                                           const T* alpha, const T* A, s64 lda, const T* B,     \
                                           s64 ldb, const T* beta, T* C, s64 ldc) {             \
    return gemm<T>(cblas_##lower##gemm, handle, transa, transb, *alpha,                         \
                   before(transa, A, m, k, lda), before(transb, B, k, n, ldb), *beta,           \
                   {C, m, n, ldc});                                                             \
  }                                                                                             \
  cublasStatus_t cublas##Upper##trsm_v2_64(cublasHandle_t handle, cublasSideMode_t side,        \
                                           cublasFillMode_t uplo, cublasOperation_t trans,      \
                                           cublasDiagType_t diag, s64 m, s64 n, const T* alpha, \
                                           const T* A, s64 lda, T* B, s64 ldb) {                \
    return trsm<T>(cblas_##lower##trsm, handle, side, uplo, trans, diag, *alpha, A, lda,        \
                   {B, m, n, ldb});                                                             \
  }
// NOLINTEND(bugprone-macro-parentheses)

BALLAST_BLAS_ROUTINES(float, S, s)
BALLAST_BLAS_ROUTINES(double, D, d)

// NOLINTEND(readability-identifier-naming)
