// The same work by cuSOLVER and cuBLAS, with handles and workspaces made beforehand.

#pragma once

#include "examples/support/device_qr.cuh"

#include <cusolverDn.h>

namespace ballast::bench {

/// What a benchmark works on. `a` and `b` are refilled before each run.
template <class T>
struct qr_problem {
  static constexpr int sides = 4;

  qr_problem(std::int64_t m, std::int64_t n, std::int64_t count)
      : original(m, n, count),
        a(m, n, count),
        q(m, n, count),
        r(n, n, count),
        b(m, sides, count),
        x(n, sides, count),
        tau(n * count) {
    support::fill_randomly(original, 1);
  }

  void refill() const {
    a.copy_from(original);
    support::fill_randomly(b, 2);
  }

  support::device_matrices<T> original, a, q, r, b, x;
  support::device_array<T> tau;
};

/// One matrix goes to cuSOLVER, and a batch to cuBLAS. Neither has a batched way to form Q.
template <class T>
class qr_peer {
public:
  explicit qr_peer(const qr_problem<T>& problem)
      : p_(problem),
        m_(p_.a.rows),
        n_(p_.a.columns),
        count_(p_.a.count),
        info_(count_),
        a_list_(list(p_.a.values)),
        b_list_(list(p_.b.values)),
        tau_list_(list(p_.tau)) {
    std::array<int, 3> sizes{};
    call(cusolverDnSgeqrf_bufferSize, cusolverDnDgeqrf_bufferSize, solver(), m_, n_, a(0), m_,
         sizes.data());
    call(cusolverDnSorgqr_bufferSize, cusolverDnDorgqr_bufferSize, solver(), m_, n_, n_, a(0), m_,
         tau(0), &sizes[1]);
    call(cusolverDnSormqr_bufferSize, cusolverDnDormqr_bufferSize, solver(), CUBLAS_SIDE_LEFT,
         CUBLAS_OP_T, m_, sides, n_, a(0), m_, tau(0), p_.b.values.data(), m_, &sizes[2]);
    work_ = support::device_array<T>(*std::max_element(sizes.begin(), sizes.end()));
  }

  void factor() const {
    int info = 0;
    if (count_ > 1) {
      call(cublasSgeqrfBatched, cublasDgeqrfBatched, blas(), m_, n_, pointers(a_list_), m_,
           pointers(tau_list_), &info, count_);
    } else {
      call(cusolverDnSgeqrf, cusolverDnDgeqrf, solver(), m_, n_, a(0), m_, tau(0), work_.data(),
           work_.size(), info_.data());
    }
  }

  void factor_and_form_q() const {
    factor();
    for (int i = 0; i < count_; ++i) {
      call(cusolverDnSorgqr, cusolverDnDorgqr, solver(), m_, n_, n_, a(i), m_, tau(i), work_.data(),
           work_.size(), info_.data());
    }
  }

  void solve() const {
    if (count_ > 1) {
      int info = 0;
      call(cublasSgelsBatched, cublasDgelsBatched, blas(), CUBLAS_OP_N, m_, n_, sides,
           pointers(a_list_), m_, pointers(b_list_), m_, &info, info_.data(), count_);
      return;
    }
    const T one = 1;
    factor();
    call(cusolverDnSormqr, cusolverDnDormqr, solver(), CUBLAS_SIDE_LEFT, CUBLAS_OP_T, m_, sides, n_,
         a(0), m_, tau(0), p_.b.values.data(), m_, work_.data(), work_.size(), info_.data());
    call(cublasStrsm, cublasDtrsm, blas(), CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_UPPER, CUBLAS_OP_N,
         CUBLAS_DIAG_NON_UNIT, n_, sides, &one, a(0), m_, p_.b.values.data(), m_);
  }

private:
  static constexpr int sides = qr_problem<T>::sides;

  template <class ForFloat, class ForDouble, class... Arguments>
  static void call(ForFloat for_float, ForDouble for_double, Arguments... arguments) {
    if (std::get<sizeof(T) / 8>(std::pair(for_float, for_double))(arguments...) != 0) {
      throw std::runtime_error("a peer's call failed");
    }
  }

  template <class Handle, class Result>
  static Handle create(Result (*maker)(Handle*)) {
    Handle handle = nullptr;
    call(maker, maker, &handle);
    return handle;
  }

  static cusolverDnHandle_t solver() {
    static auto* const handle = create(cusolverDnCreate);
    return handle;
  }

  static cublasHandle_t blas() {
    static auto* const handle = create(cublasCreate);
    return handle;
  }

  /// Where each matrix starts.
  support::device_array<std::uintptr_t> list(const support::device_array<T>& all) const {
    std::vector<std::uintptr_t> starts(count_);
    for (int i = 0; i < count_; ++i) {
      starts[i] = reinterpret_cast<std::uintptr_t>(all.data() + all.size() / count_ * i);
    }
    return support::device_array<std::uintptr_t>(starts);
  }

  static T** pointers(const support::device_array<std::uintptr_t>& starts) {
    return reinterpret_cast<T**>(starts.data());
  }

  T* a(int i) const { return p_.a.view(i).data_handle(); }
  T* tau(int i) const { return p_.tau.data() + std::int64_t{i} * n_; }

  const qr_problem<T>& p_;
  int m_;
  int n_;
  int count_;
  support::device_array<int> info_;
  support::device_array<std::uintptr_t> a_list_, b_list_, tau_list_;
  support::device_array<T> work_;
};

}  // namespace ballast::bench
