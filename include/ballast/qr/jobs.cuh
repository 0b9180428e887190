// The things that QR's kernels do to a batch.

#pragma once

#include <ballast/qr/matrix_ref.cuh>

namespace ballast::detail::qr {

/// Each matrix's tau.
template <class T>
struct tau_ref {
  T* data = nullptr;
  index stride = 0;

  __host__ __device__ T* operator[](index i) const { return data + i * stride; }
};

template <class T>
struct factor_job {
  batch_ref<T> a;
  tau_ref<T> tau;
};

/// R alone of at most one strip, which is read once and never written.
template <class T>
struct r_job {
  batch_ref<T> a;
  batch_ref<T> r;
};

/// R alone of any shape. A tall matrix passes through its team's stage, and any other is factored
/// in `r` itself.
template <class T>
struct staged_r_job {
  batch_ref<T> a;
  batch_ref<T> r;
  batch_ref<T> stages;  // one for each team
};

enum class product : std::uint8_t {
  q_transposed,
  q,
  q_on_identity,  // the target starts as the identity, so a reflector skips the columns before it
};

/// target = Q target, or its like.
template <class T>
struct apply_job {
  batch_ref<T> a;
  tau_ref<T> tau;
  batch_ref<T> target;
  product kind;

  __host__ __device__ bool backwards() const { return kind != product::q_transposed; }

  /// The first column of `matrix`, a target, that reflector `j` changes.
  __host__ __device__ index first_column(const matrix_ref<T>& matrix, index j) const {
    return kind == product::q_on_identity ? min(j, matrix.columns) : 0;
  }
};

}  // namespace ballast::detail::qr
