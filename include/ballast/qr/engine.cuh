// Sends each job to the kernels that suit its size: lanes of a warp, a team of blocks, or cuBLAS.

#pragma once

#include <ballast/qr/blocked.cuh>
#include <ballast/qr/warp_kernels.cuh>

namespace ballast::detail::qr {

#pragma GCC visibility push(hidden)
template <class T>
class engine {
public:
  /// For factors of the shape of `a`, applied to at most `columns` columns.
  engine(scratch_cursor& cursor, resources& shared, const batch_ref<T>& a, index columns)
      : shared_(&shared),
        exchange_(cursor, shared.limits, a.shape.rows, a.count),
        blocked_(cursor, shared, a.is_single() ? a.shape.diagonal() : 0, columns) {}

  void start(const env& where, const dealing& dealt, fault_word* faults) {
    where_ = where;
    dealt_ = dealt;
    faults_ = faults;
  }

  const env& where() const { return where_; }
  fault_word* faults() const { return faults_; }
  const blas& library() const { return shared_->main_blas; }

  status factor(const factor_job<T>& job, const strategy& how) {
    const matrix_ref<T>& a = job.a.shape;
    if (job.a.empty()) {
      return {};
    }
    if (job.a.is_single()) {
      qr_plan plan;
      BALLAST_TRY(find_plan(a, how, plan));
      const bool is_one_launch = plan.steps.size() == 1 && !plan.steps[0].on_host &&
                                 a.columns - plan.steps[0].width <= chunk_width;
      if (!is_one_launch) {
        BALLAST_TRY(blocked_.start(where_));
        return blocked_.factor(a, job.tau.data, std::move(plan), how, exchange_);
      }
    }
    if (fits_warp(a)) {
      return launch_warps(job, a.columns, 0, where_);
    }
    return exchange_.launch_teams(job, {a.rows}, dealt_, where_);
  }

  status apply(const apply_job<T>& job) {
    const matrix_ref<T>& a = job.a.shape;
    const index columns = job.target.shape.columns;
    if (job.a.empty() || job.target.empty()) {
      return {};
    }
    if (fits_warp(a.left(a.diagonal())) && fits_warp(job.target.shape)) {
      return launch_warps(job, columns, a.diagonal(), where_);
    }
    if (job.a.is_single() && columns > chunk_width) {
      BALLAST_TRY(blocked_.start(where_));
      return blocked_.apply(job);
    }
    return exchange_.launch_teams(job, {a.rows}, dealt_, where_);
  }

  /// Whether an `r_job` takes these matrices. A wide one's R may need rows that a team does not
  /// keep.
  static bool finds_r_on_chip(const batch_ref<T>& a) {
    const bool is_tall = !a.is_mixed && a.shape.rows >= a.shape.columns;
    return fits_warp(a.shape) || (is_tall && a.shape.columns <= strip_width);
  }

  status find_r(const r_job<T>& job) {
    if (fits_warp(job.a.shape)) {
      return launch_warps(job, job.a.shape.columns, 0, where_);
    }
    return exchange_.launch_teams(job, {job.a.shape.rows + strip_width, least_tile_rows, true},
                                  dealt_, where_);
  }

  status find_r(const staged_r_job<T>& job) {
    return exchange_.launch_teams(job, {job.stages.shape.rows}, dealt_, where_);
  }

private:
  status find_plan(const matrix_ref<T>& a, const strategy& how, qr_plan& plan) const {
    qr_plan& last = shared_->last_plan;
    try {
      if (how.plan != nullptr) {
        plan = *how.plan;
      } else if (how.monitor != nullptr) {
        plan = {a.rows, a.columns, {}};
        how.replanner(plan, 0, how.monitor->model());
      } else {
        if (shared_->last_planner != how.planner || last.rows != a.rows ||
            last.columns != a.columns) {
          last = how.planner(a.rows, a.columns);
          shared_->last_planner = how.planner;
        }
        plan = last;
      }
    } catch (const std::exception& failure) {
      return invalid_argument(std::string("planning failed: ") + failure.what());
    }
    return check_plan(a, plan, how);
  }

  static status check_plan(const matrix_ref<T>& a, const qr_plan& plan, const strategy& how) {
    index total = 0;
    for (const qr_step& step : plan.steps) {
      if (step.width < 1 || step.width > max_step_width) {
        return invalid_argument("plan has a step of width " + std::to_string(step.width));
      }
      if (step.on_host && how.lapack == nullptr) {
        return invalid_argument("plan has a panel on the host, but the policy has none");
      }
      total += step.width;
    }
    if (total != a.diagonal()) {
      return invalid_argument("plan's widths add up to " + std::to_string(total) +
                              ", but a needs " + std::to_string(a.diagonal()));
    }
    return {};
  }

  resources* shared_;
  team_exchange exchange_;
  blocked<T> blocked_;
  env where_;
  dealing dealt_;
  fault_word* faults_ = nullptr;
};
#pragma GCC visibility pop

}  // namespace ballast::detail::qr
