// One large matrix, step by step. The side stream factors a panel, updates the next one and goes on
// to factor that, while the caller's stream updates the rest.

#pragma once

#include <ballast/qr/block_reflector.cuh>
#include <ballast/qr/context.cuh>
#include <ballast/qr/jobs.cuh>
#include <ballast/qr/monitor.hpp>

namespace ballast::detail::qr {

/// A call's policy, as values, so that the stages are compiled once for all policies.
struct strategy {
  qr_plan (*planner)(index rows, index columns) = nullptr;
  void (*replanner)(qr_plan&, std::size_t kept, const qr_model&) = nullptr;
  cudaHostFn_t lapack = nullptr;
  const qr_plan* plan = nullptr;
  qr_monitor* monitor = nullptr;
};

/// Moves R out of a panel's top square, which leaves V whole for cuBLAS.
template <class T>
struct hide_r {
  matrix_ref<T> square;
  matrix_ref<T> saved;

  __device__ T operator()(index i, index row, index column) const {
    saved(row, column) = square(row, column);
    return unit_lower_of<T>{square}(i, row, column);
  }
};

#pragma GCC visibility push(hidden)
template <class T>
class blocked {
public:
  /// For at most `reflectors` reflectors, applied to at most `columns` columns.
  blocked(scratch_cursor& cursor, resources& shared, index reflectors, index columns)
      : shared_(&shared),
        widest_(min(reflectors, max_step_width)),
        main_(cursor, shared.main_blas, widest_, columns),
        side_(cursor, shared.side_blas, widest_, widest_),
        squares_(cursor.take<T>(2 * slots * widest_ * widest_)) {}

  /// One step's panel, V and T, and R while it is out of the way.
  struct step {
    index first = 0;
    block_reflector<T> reflector;
    matrix_ref<T> saved;

    int width() const { return static_cast<int>(saved.rows); }
    batch_ref<T> square() const { return {reflector.head.top(width())}; }
  };

  step step_at(const matrix_ref<T>& a, index first, int width, std::size_t number) const {
    T* const memory = squares_ + number % slots * 2 * widest_ * widest_;
    return {first,
            {a.from(first, first).left(width), {}, packed(memory, width, width)},
            packed(memory + widest_ * widest_, width, width)};
  }

  status start(const env& where) {
    BALLAST_TRY(main_.start(where));
    return side_.start(env(shared_->side_stream.get()).with_sm_limit(where.sm_limit()));
  }

  const reflector_lane<T>& main_lane() const { return main_; }

  /// Factors a step's panel, on the host if there is `lapack`, and readies it if it `updates`.
  status factor_panel(const step& now, T* tau, cudaHostFn_t lapack, bool updates,
                      team_exchange& exchange, const reflector_lane<T>& lane) const {
    const matrix_ref<T>& panel = now.reflector.head;
    if (lapack != nullptr) {
      BALLAST_TRY(factor_on_host(panel, tau, lapack, lane.where()));
    } else {
      const bool shares = updates && panel.rows > tall_panel_rows;
      BALLAST_TRY(exchange.launch_teams(factor_job<T>{{panel}, {tau}},
                                        {panel.rows, shares ? shared_tile_rows : least_tile_rows},
                                        {}, lane.where()));
    }
    if (!updates) {
      return {};
    }
    BALLAST_TRY(assign(now.square(), hide_r<T>{now.square().shape, now.saved}, lane.where()));
    return lane.form_t(now.reflector, tau);
  }

  status factor(const matrix_ref<T>& a, T* tau, qr_plan plan, const strategy& how,
                team_exchange& exchange) const {
    BALLAST_TRY(shared_->update_done.record(main_stream()));
    BALLAST_TRY(shared_->update_done.precede(side_stream()));
    status ran = run_steps(a, tau, plan, how, exchange);
    if (!ran.ok()) {  // The side stream must not outlive the scratch memory.
      BALLAST_TRY(shared_->panel_done.record(side_stream()));
      BALLAST_TRY(shared_->panel_done.precede(main_stream()));
    }
    return ran;
  }

  /// A is an input here, so V's top square is a copy.
  status apply(const apply_job<T>& job) const {
    const matrix_ref<T>& a = job.a.shape;
    const matrix_ref<T>& target = job.target.shape;
    const index steps = ceil_div(a.diagonal(), apply_width);
    for (index number = 0; number < steps; ++number) {
      const index first = (job.backwards() ? steps - 1 - number : number) * apply_width;
      const auto width = static_cast<int>(min(a.diagonal() - first, apply_width));
      const step now = step_at(a, first, width, 0);
      const block_reflector<T> h{now.saved, now.reflector.head.from(width, 0), now.reflector.t};
      const matrix_ref<T> changed = target.from(first, job.first_column(target, first));
      if (!changed.empty()) {
        BALLAST_TRY(assign<T>({h.head}, unit_lower_of<T>{now.reflector.head}, main_.where()));
        BALLAST_TRY(main_.form_t(h, job.tau.data + first));
        BALLAST_TRY(main_.apply(h, !job.backwards(), changed));
      }
    }
    return {};
  }

private:
  /// A step's R goes back during the next update, when the panel after that may be under way.
  static constexpr std::size_t slots = 3;

  cudaStream_t main_stream() const { return main_.where().stream(); }
  cudaStream_t side_stream() const { return side_.where().stream(); }

  status run_steps(const matrix_ref<T>& a, T* tau, qr_plan& plan, const strategy& how,
                   team_exchange& exchange) const {
    step previous;
    std::vector<qr_task> previous_tasks;
    for (std::size_t i = 0; i < plan.steps.size(); ++i) {
      const qr_step chosen = plan.steps[i];
      const step now = step_at(a, previous.first + previous.width(), chosen.width, i);
      const matrix_ref<T> after = a.from(now.first, now.first + chosen.width);
      const int ahead = i + 1 < plan.steps.size() ? plan.steps[i + 1].width : 0;
      const auto timed = [&](const stopwatch* clocks, cudaStream_t stream, auto work) {
        return how.monitor == nullptr ? work() : clocks[i % 2].time(stream, work);
      };

      BALLAST_TRY(timed(shared_->panel_clocks, side_stream(), [&] {
        return factor_panel(now, tau + now.first, chosen.on_host ? how.lapack : nullptr,
                            !after.empty(), exchange, side_);
      }));
      BALLAST_TRY(shared_->panel_done.record(side_stream()));
      if (ahead > 0) {
        BALLAST_TRY(shared_->update_done.precede(side_stream()));
        BALLAST_TRY(side_.apply(now.reflector, true, after.left(ahead)));
      }

      BALLAST_TRY(shared_->panel_done.precede(main_stream()));
      BALLAST_TRY(timed(shared_->update_clocks, main_stream(),
                        [&] { return main_.apply(now.reflector, true, after.from(0, ahead)); }));
      BALLAST_TRY(restore_r(previous));
      BALLAST_TRY(shared_->update_done.record(main_stream()));

      if (how.monitor != nullptr) {
        BALLAST_TRY(watch(previous_tasks, i, plan, how));
        const qr_work side = chosen.on_host ? qr_work::host_panel : qr_work::device_panel;
        previous_tasks = {
            qr_task{side, after.rows, chosen.width},
            qr_task{qr_work::update, after.rows, chosen.width, after.columns - ahead}};
      }
      previous = after.empty() ? step() : now;
    }
    return restore_r(previous);
  }

  status restore_r(const step& done) const {
    return assign(done.square(), copy_of<T>{done.saved}, main_.where());
  }

  /// Waits for the step before `queued`, so the device stays busy. The next panel is being updated
  /// already, so only the steps after it can change.
  status watch(const std::vector<qr_task>& tasks, std::size_t queued, qr_plan& plan,
               const strategy& how) const {
    bool drifted = false;
    for (const qr_task& task : tasks) {
      const bool is_update = task.work == qr_work::update;
      qr_sample sample{task, 0};
      BALLAST_TRY(
          (is_update ? shared_->update_clocks : shared_->panel_clocks)[(queued - 1) % 2].read(
              sample.seconds));
      if (!is_update || task.columns > 0) {
        drifted = how.monitor->observe(sample) || drifted;
      }
    }
    if (drifted) {
      how.replanner(plan, queued + 2, how.monitor->model());
    }
    return {};
  }

  status factor_on_host(const matrix_ref<T>& panel, T* tau, cudaHostFn_t lapack,
                        const env& where) const {
    host_job* job = nullptr;
    BALLAST_TRY(shared_->host.job_for<T>(panel.rows, static_cast<int>(panel.columns), job));
    BALLAST_TRY(assign<T>({job->panel<T>()}, copy_of<T>{panel}, where));
    BALLAST_TRY(cuda_status(cudaLaunchHostFunc(where.stream(), lapack, job), "queueing LAPACK"));
    BALLAST_TRY(assign<T>({panel}, copy_of<T>{job->panel<T>()}, where));
    return assign<T>({packed(tau, job->width, 1)}, copy_of<T>{packed(job->tau<T>(), job->width, 1)},
                     where);
  }

  resources* shared_;
  index widest_;
  reflector_lane<T> main_;
  reflector_lane<T> side_;
  T* squares_;
};
#pragma GCC visibility pop

}  // namespace ballast::detail::qr
