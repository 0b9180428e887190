// R alone. What cannot be done on chip passes through a stage of bounded height: R so far, above
// the next rows of A. A matrix that is not tall has the shape of R, which then serves as its stage.

#pragma once

#include <ballast/qr/calls.cuh>

namespace ballast::detail::qr {

#pragma GCC visibility push(hidden)
/// Operands: A and R.
template <class T>
struct r_call : basic_call<T, 2> {
  batch_ref<T> stages{};  // one for each team that can be resident
  T* tau = nullptr;       // of a single matrix

  static const char* name(int which) { return which == 0 ? "a" : "r"; }

  __host__ __device__ static extents expected(const matrix_ref<T>* m, int which) {
    return {which == 0 ? m[0].rows : m[0].diagonal(), m[0].columns};
  }

  void reserve(scratch_cursor& cursor, operand<T>* all, bool is_mixed,
               const device_limits& device) {
    batch_ref<T> a = all[0].batch;
    a.is_mixed = is_mixed;
    if (engine<T>::finds_r_on_chip(a)) {
      return;
    }
    const index rows = stage_rows(a);
    const index columns = is_mixed || a.shape.rows > a.shape.columns ? a.shape.diagonal() : 0;
    const auto count = min<index>(a.count, device.team_blocks());
    stages = {packed(cursor.take<T>(count * rows * columns), rows, columns), count, rows * columns};
    tau = cursor.take<T>(a.is_single() ? a.shape.diagonal() : 0);
  }

  engine<T> make_engine(scratch_cursor& cursor, resources& shared, const batch_ref<T>* b) const {
    batch_ref<T> factored = b[0];
    factored.shape.rows = engine<T>::finds_r_on_chip(b[0]) ? b[0].shape.rows : stages.shape.rows;
    return {cursor, shared, factored, b[0].shape.columns};
  }

  status run(engine<T>& runner, const batch_ref<T>* b, const strategy& how) const {
    if (b[0].empty()) {
      return {};
    }
    if (engine<T>::finds_r_on_chip(b[0])) {
      return runner.find_r(r_job<T>{b[0], b[1]});
    }
    if (!b[0].is_single()) {
      return runner.find_r(staged_r_job<T>{b[0], b[1], stages});
    }
    const matrix_ref<T>& a = b[0].shape;
    const matrix_ref<T>& stage = a.rows > a.columns ? stages.shape : b[1].shape;
    for (index first = 0; first < a.rows;) {
      const index kept = first == 0 ? 0 : a.columns;
      BALLAST_TRY(assign<T>({stage}, next_stage<T>{a, stage, kept, first}, runner.where()));
      BALLAST_TRY(runner.factor({{stage}, {tau}}, how));
      first += stage.rows - kept;
    }
    // The stage may be R itself, so its diagonal is set aside where tau was.
    const matrix_ref<T> diagonal = packed(tau, a.diagonal(), 1);
    BALLAST_TRY(assign<T>({diagonal}, copy_of<T>{diagonal_of(stage)}, runner.where()));
    return assign(b[1], signed_r<T>{stage, diagonal}, runner.where());
  }

private:
  /// Passes of one height, in which R is at most a quarter of the rows.
  static index stage_rows(const batch_ref<T>& a) {
    const index rows = a.shape.rows;
    const index columns = a.shape.diagonal();
    const index most =
        max(4 * columns, a.is_single() ? stage_elements / max(columns, 1) : batch_stage_rows);
    if (rows <= most) {
      return rows;
    }
    const index passes = ceil_div(rows - columns, most - columns);
    return columns + ceil_div(rows - columns, passes);
  }
};
#pragma GCC visibility pop

}  // namespace ballast::detail::qr
