// The reductions that users name, and the folds that kernels run for them.
//
// There are fewer folds than reductions, to save compile time: a mean is a sum that is divided at
// the end, and a minimum is the maximum of the negated features.

#pragma once

#include <cuda/std/limits>
#include <cuda/std/type_traits>

namespace ballast {

/// In each of these, `empty` is the result for a row with no edges.
struct reduce_sum {
  double empty = 0;
};

struct reduce_mean {
  double empty = 0;
};

struct reduce_min {
  double empty = 0;
};

struct reduce_max {
  double empty = 0;
};

/// `op(a, b)` is associative and commutative, and `op(a, identity)` is `a`.
template <class Operator>
struct reduce_with {
  Operator op;
  double identity;
  double empty = 0;
};

template <class Operator, class... Values>
reduce_with(Operator, Values...) -> reduce_with<Operator>;

/// What features of type `T` are accumulated in, and the type of their weights and scales.
template <class T>
using accumulator_t =
    cuda::std::conditional_t<cuda::std::is_same_v<cuda::std::remove_const_t<T>, double>, double,
                             float>;

namespace detail::aggregation {

template <class Reduce>
inline constexpr bool is_extreme =
    cuda::std::is_same_v<Reduce, reduce_min> || cuda::std::is_same_v<Reduce, reduce_max>;

template <class Reduce>
inline constexpr bool is_linear =
    cuda::std::is_same_v<Reduce, reduce_sum> || cuda::std::is_same_v<Reduce, reduce_mean>;

/// A fold turns each edge's value into a `state`, and joins states in any order.
template <class Real>
struct value_fold {
  using state = Real;
  static constexpr bool tracks_edges = false;
  static constexpr bool is_sum = false;
  static constexpr bool keeps_nan = true;

  template <class Edge>
  __device__ static state lift(Real value, Edge /*edge*/) {
    return value;
  }
  __device__ static Real value_of(state total) { return total; }
};

template <class Real>
struct sum_fold : value_fold<Real> {
  static constexpr bool is_sum = true;

  __device__ Real identity() const { return 0; }
  __device__ Real operator()(Real a, Real b) const { return a + b; }
};

template <class Real>
struct max_fold : value_fold<Real> {
  __device__ Real identity() const { return -cuda::std::numeric_limits<Real>::infinity(); }

  __device__ Real operator()(Real a, Real b) const {
#if __CUDA_ARCH__ >= 800
    if constexpr (cuda::std::is_same_v<Real, float>) {
      asm("max.NaN.f32 %0, %0, %1;" : "+f"(a) : "f"(b));
      return a;
    }
#endif
    return b > a || isnan(b) ? b : a;
  }
};

template <class Real, class Operator>
struct user_fold : value_fold<Real> {
  static_assert(cuda::std::is_trivially_copyable_v<Operator>,
                "reduce_with's operator is copied to the device, so it must be trivially copyable");
  static constexpr bool keeps_nan = false;

  __device__ Real identity() const { return neutral; }
  __device__ Real operator()(Real a, Real b) const {
    static_assert(cuda::std::is_invocable_r_v<Real, const Operator&, Real, Real>,
                  "reduce_with's operator needs `__device__ Real operator()(Real, Real) const`, "
                  "where Real is accumulator_t of the features");
    return op(a, b);
  }

  Operator op;
  Real neutral;
};

/// The greatest value and its edge. A NaN beats any number, and a tie goes to the lower edge.
template <class Real, class Offset>
struct arg_max_fold {
  struct state {
    Real value;
    Offset edge;
  };
  static constexpr bool tracks_edges = true;
  static constexpr bool is_sum = false;
  static constexpr bool keeps_nan = true;

  __device__ static state lift(Real value, Offset edge) { return {value, edge}; }
  __device__ static Real value_of(state total) { return total.value; }

  __device__ state identity() const {
    return {max_fold<Real>().identity(), cuda::std::numeric_limits<Offset>::max()};
  }

  __device__ state operator()(state a, state b) const {
    // With no branches, which short-circuit operators would bring.
    const int a_is_less = int{!(b.value <= a.value)} & int{!isnan(a.value)};
    const int b_is_less = int{!(a.value <= b.value)} & int{!isnan(b.value)};
    const bool takes_b = (a_is_less | (~b_is_less & int{b.edge < a.edge})) != 0;
    return {takes_b ? b.value : a.value, takes_b ? b.edge : a.edge};
  }
};

template <class Real, class Reduce>
auto fold_for(const Reduce& /*reduce*/) {
  static_assert(is_linear<Reduce> || is_extreme<Reduce>,
                "reduce must be reduce_sum, reduce_mean, reduce_min, reduce_max or reduce_with");
  return cuda::std::conditional_t<is_linear<Reduce>, sum_fold<Real>, max_fold<Real>>{};
}

template <class Real, class Operator>
user_fold<Real, Operator> fold_for(const reduce_with<Operator>& reduce) {
  return {{}, reduce.op, static_cast<Real>(reduce.identity)};
}

}  // namespace detail::aggregation
}  // namespace ballast
