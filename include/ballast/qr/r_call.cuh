// R alone. What cannot be done on chip passes through a stage of bounded height: R so far, above
// the next rows of A.

#pragma once

#include <ballast/qr/calls.cuh>

namespace ballast::detail::qr {

template <class T>
struct next_stage {
  batch_ref<T> a;
  batch_ref<T> stage;
  index kept;   // the stage's rows that hold R
  index first;  // the row of A that goes below them

  __device__ T operator()(index i, index row, index column) const {
    if (row < kept) {
      return row <= column ? stage[i](row, column) : 0;
    }
    const index from = first + row - kept;
    return from < a[i].rows ? a[i](from, column) : 0;
  }
};

/// With each row's sign chosen to make the diagonal's clear.
template <class T>
struct r_of {
  batch_ref<T> factors;

  __device__ T operator()(index i, index row, index column) const {
    const matrix_ref<T> a = factors[i];
    return row <= column ? copysign(T{1}, a(row, row)) * a(row, column) : 0;
  }
};

/// Operands: A, R, and the stage.
template <class T>
struct r_call : basic_call<T, 2, 3> {
  T* tau = nullptr;

  static const char* name(int which) { return which == 0 ? "a" : "r"; }

  __host__ __device__ static extents expected(const matrix_ref<T>* m, int which) {
    return {which == 0 ? m[0].rows : m[0].diagonal(), m[0].columns};
  }

  void reserve(scratch_cursor& cursor, operand<T>* all, bool is_mixed) {
    batch_ref<T> a = all[0].batch;
    a.is_mixed = is_mixed;
    const index rows = engine<T>::finds_r_on_chip(a) ? 0 : stage_rows(a);
    const index elements = rows * a.shape.columns;
    all[2].batch = {packed(cursor.take<T>(a.count * elements), rows, a.shape.columns), a.count,
                    elements};
    tau = cursor.take<T>(a.count * min(rows, a.shape.columns));
  }

  __host__ __device__ static void arrange(matrix_ref<T>* m, bool /*are_limits*/) {
    m[2] = m[2].block(0, 0, min(m[0].rows, m[2].rows), m[0].columns);
  }

  static engine<T> make_engine(scratch_cursor& cursor, resources& shared, const batch_ref<T>* b) {
    const bool on_chip = engine<T>::finds_r_on_chip(b[0]);
    return {cursor, shared, b[on_chip ? 0 : 2], b[0].shape.columns};
  }

  status run(engine<T>& runner, const batch_ref<T>* b, const strategy& how) const {
    const batch_ref<T>& stage = b[2];
    if (b[0].empty()) {
      return {};
    }
    if (engine<T>::finds_r_on_chip(b[0])) {
      return runner.find_r({b[0], b[1]});
    }
    for (index first = 0; first < b[0].shape.rows;) {
      const index kept = first == 0 ? 0 : stage.shape.columns;
      BALLAST_TRY(assign(stage, next_stage<T>{b[0], stage, kept, first}, runner.where()));
      BALLAST_TRY(runner.factor({stage, {tau, stage.shape.diagonal()}}, how));
      first += stage.shape.rows - kept;
    }
    return assign(b[1], r_of<T>{stage}, runner.where());
  }

private:
  /// Passes of one height, in which R is at most a quarter of the rows.
  static index stage_rows(const batch_ref<T>& a) {
    const index rows = a.shape.rows;
    const index columns = a.shape.columns;
    const index most =
        max(4 * columns, a.is_single() ? stage_elements / max(columns, 1) : batch_stage_rows);
    if (rows <= most) {
      return rows;
    }
    const index passes = ceil_div(rows - columns, most - columns);
    return columns + ceil_div(rows - columns, passes);
  }
};

}  // namespace ballast::detail::qr
