// Least squares. A tall problem is X = R^-1 Q'B. A wide one factors A', and is X = Q R'^-1 B.

#pragma once

#include <ballast/qr/calls.cuh>
#include <ballast/qr/solve_kernels.cuh>

namespace ballast {

/// What `least_squares` reports besides X, and how it judges rank. Each span may be left empty.
template <class T>
struct least_squares_options {
  // NOLINTBEGIN(readability-redundant-member-init): these spare callers a warning.
  span<T> residual_norms = {};    // for each column of each B
  span<int> rank_deficient = {};  // 1 or 0, for each A
  // NOLINTEND(readability-redundant-member-init)
  /// A is rank-deficient if, with its columns scaled to norm 1, its least singular value is about
  /// this or less. Negative means 16 sqrt(min(m, n)) epsilon, or less for a large square of floats.
  double tolerance = -1;
};

namespace detail::qr {

#pragma GCC visibility push(hidden)
/// Operands: A, B and X; then A upright, B if A is tall, and X if it is wide.
template <class T>
struct solve_call : basic_call<T, 3, 6> {
  static constexpr bool finds_faults = true;

  least_squares_options<T> options;
  T* tau = nullptr;
  solve_state<T> state{};

  static const char* name(int which) { return std::array{"a", "b", "x"}[which]; }
  static bool writes(int /*which*/) { return true; }

  __host__ __device__ static extents expected(const matrix_ref<T>* m, int which) {
    return which == 2 ? extents{m[0].columns, m[1].columns} : extents{m[0].rows, m[which].columns};
  }

  status check(const operand<T>* all) const {
    const index count = all[0].batch.count;
    if (!(options.tolerance < 1)) {
      return invalid_argument("tolerance must be less than 1");
    }
    if (const std::size_t size = options.residual_norms.size(); size > 0) {
      BALLAST_TRY(check_size("residual_norms", size, count * all[1].batch.shape.columns));
    }
    const std::size_t flags = options.rank_deficient.size();
    return flags > 0 ? check_size("rank_deficient", flags, count) : status();
  }

  void reserve(scratch_cursor& cursor, operand<T>* all, bool /*is_mixed*/,
               const device_limits& /*device*/) {
    constexpr index piece_rows = 2048;
    const batch_ref<T>& a = all[0].batch;
    std::copy(all, all + 3, all + 3);
    tau = cursor.take<T>(a.count * a.shape.diagonal());
    state.probes = cursor.take<T>(a.count * a.shape.diagonal());
    state.column_norms = cursor.take<T>(a.count * a.shape.diagonal());
    state.pieces = max(ceil_div(a.shape.rows, piece_rows), 1);
    state.piece_norms = cursor.take<T>(a.count * all[1].batch.shape.columns * state.pieces);
  }

  __host__ __device__ static void arrange(matrix_ref<T>* m, bool are_limits) {
    const bool is_wide = m[0].rows < m[0].columns;
    m[3] = is_wide ? m[0].transposed() : m[0];
    m[4].columns = is_wide && !are_limits ? 0 : m[4].columns;
    m[5].columns = is_wide || are_limits ? m[5].columns : 0;
  }

  static engine<T> make_engine(scratch_cursor& cursor, resources& shared, const batch_ref<T>* b) {
    return {cursor, shared, b[3], max(b[3].shape.columns, b[1].shape.columns)};
  }

  status run(engine<T>& runner, const batch_ref<T>* b, const strategy& how) const {
    const env& where = runner.where();
    const index sides = b[1].shape.columns;
    const index order = b[3].shape.columns;
    const tau_ref<T> taus{tau, b[3].shape.diagonal()};
    solve_state<T> s = state;
    s.factors = b[3];
    s.b = b[1];
    s.x = b[2];
    s.residual_norms = options.residual_norms.empty() ? nullptr : options.residual_norms.data();
    s.rank_deficient = options.rank_deficient.empty() ? nullptr : options.rank_deficient.data();
    s.tolerance = options.tolerance;
    s.faults = runner.faults();

    BALLAST_TRY(runner.factor({s.factors, taus}, how));
    BALLAST_TRY(runner.apply({s.factors, taus, b[4], product::q_transposed}));
    BALLAST_TRY(assign(s.x, s, where));
    BALLAST_TRY(for_each_column<start_probe>(s, order, order, where));
    BALLAST_TRY(solve(runner, s));
    BALLAST_TRY(runner.apply({s.factors, taus, b[5], product::q}));
    if (s.residual_norms != nullptr) {
      BALLAST_TRY(for_each_column<measure_piece>(s, sides * s.pieces, b[1].shape.rows, where));
    }
    return for_each_column<finish_column>(s, max(sides, 1), max(b[2].shape.rows, s.pieces), where);
  }

private:
  static status solve(const engine<T>& runner, const solve_state<T>& s) {
    const index order = s.factors.shape.columns;
    if (!s.factors.is_single() || order <= max_warp_solve_order) {
      return for_each_column<solve_column>(s, 1 + s.x.shape.columns, 2 * order, runner.where());
    }
    const matrix_ref<T> r = s.factors.shape.top(order);
    const bool is_wide = s.is_wide(0);
    BALLAST_TRY(runner.library().use(runner.where().stream()));
    BALLAST_TRY(runner.library().solve(r.transposed(), false, s.probe(0)));
    BALLAST_TRY(for_each_column<scale_probe>(s, 1, order, runner.where()));
    BALLAST_TRY(runner.library().solve(r, true, s.probe(0)));
    if (s.x.empty()) {
      return {};
    }
    return runner.library().solve(is_wide ? r.transposed() : r, !is_wide, s.x.shape.top(order));
  }
};
#pragma GCC visibility pop

}  // namespace detail::qr
}  // namespace ballast
