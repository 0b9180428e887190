// Factoring, applying Q and forming Q, as calls (see admission.cuh).

#pragma once

#include <ballast/qr/admission.cuh>

namespace ballast {

enum class q_product : std::uint8_t { q_c, qt_c, c_q, c_qt };

namespace detail::qr {

/// What a call does unless it says otherwise.
template <class T, int Given, int Operands = Given>
struct basic_call {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>, "QR takes float or double");

  using value_type = T;
  static constexpr int given = Given;
  static constexpr int operands = Operands;
  static constexpr bool finds_faults = false;

  static bool writes(int which) { return which == Given - 1; }
  static status check(const operand<T>* /*all*/) { return {}; }
  static void reserve(scratch_cursor& /*cursor*/, operand<T>* /*all*/, bool /*is_mixed*/,
                      const device_limits& /*device*/) {}
  __host__ __device__ static void arrange(matrix_ref<T>* /*m*/, bool /*are_limits*/) {}

  static engine<T> make_engine(scratch_cursor& cursor, resources& shared, const batch_ref<T>* b) {
    return {cursor, shared, b[0], b[Given - 1].shape.columns};
  }
};

template <class T, int Given>
struct call_with_tau : basic_call<T, Given> {
  span<const T> tau;

  status check(const operand<T>* all) const {
    return check_size("tau", tau.size(), all[0].batch.count * all[0].batch.shape.diagonal());
  }

  tau_ref<T> tau_of(const batch_ref<T>& a) const {
    return {const_cast<T*>(tau.data()), a.shape.diagonal()};
  }
};

template <class T>
struct factor_call : call_with_tau<T, 1> {
  static const char* name(int /*which*/) { return "a"; }

  __host__ __device__ static extents expected(const matrix_ref<T>* m, int /*which*/) {
    return {m[0].rows, m[0].columns};
  }

  status run(engine<T>& runner, const batch_ref<T>* b, const strategy& how) const {
    return runner.factor({b[0], this->tau_of(b[0])}, how);
  }
};

/// From the right, it is the transposed product from the left.
template <class T>
struct apply_call : call_with_tau<T, 2> {
  q_product wanted;

  static const char* name(int which) { return which == 0 ? "a" : "c"; }

  __host__ __device__ bool is_from_right() const {
    return wanted == q_product::c_q || wanted == q_product::c_qt;
  }

  __host__ __device__ extents expected(const matrix_ref<T>* m, int which) const {
    return which == 1 && is_from_right() ? extents{m[1].rows, m[0].rows}
                                         : extents{m[0].rows, m[which].columns};
  }

  __host__ __device__ void arrange(matrix_ref<T>* m, bool /*are_limits*/) const {
    m[1] = is_from_right() ? m[1].transposed() : m[1];
  }

  status run(engine<T>& runner, const batch_ref<T>* b, const strategy& /*how*/) const {
    const bool is_transposed = wanted == q_product::qt_c || wanted == q_product::c_q;
    return runner.apply(
        {b[0], this->tau_of(b[0]), b[1], is_transposed ? product::q_transposed : product::q});
  }
};

template <class T>
struct form_call : call_with_tau<T, 2> {
  static const char* name(int which) { return which == 0 ? "a" : "q"; }

  __host__ __device__ static extents expected(const matrix_ref<T>* m, int which) {
    return {m[0].rows, which == 0 ? m[0].columns : min(m[1].columns, m[0].rows)};
  }

  status run(engine<T>& runner, const batch_ref<T>* b, const strategy& /*how*/) const {
    BALLAST_TRY(assign(b[1], identity(), runner.where()));
    return runner.apply({b[0], this->tau_of(b[0]), b[1], product::q_on_identity});
  }
};

}  // namespace detail::qr
}  // namespace ballast
