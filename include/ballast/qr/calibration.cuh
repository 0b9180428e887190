// Times the steps of a factorization on a grid of shapes, one at a time.

#pragma once

#include <ballast/qr/blocked.cuh>

namespace ballast::detail::qr {

struct noise {
  __device__ double operator()(index /*i*/, index row, index column) const {
    return scrambled(row << 32 | column);
  }
};

#pragma GCC visibility push(hidden)
template <class T>
class calibration {
public:
  static constexpr index least_size = index{2} * strip_width;

  calibration(scratch_cursor& cursor, resources& shared, index size)
      : clock_(&shared.panel_clocks[0]),
        exchange_(cursor, shared.limits, size, 1),
        blocked_(cursor, shared, size, size),
        matrix_(packed(cursor.take<T>(size * size), size, size)),
        tau_(cursor.take<T>(max_step_width)) {}

  /// Without `lapack`, the host's panel is left out.
  status run(cudaHostFn_t lapack, const env& where, std::vector<qr_sample>& samples);

private:
  status sample_step(const matrix_ref<T>& a, int width, cudaHostFn_t lapack,
                     std::vector<qr_sample>& samples) {
    constexpr index most_host_elements = 1 << 19;  // larger panels would take most of the time
    const reflector_lane<T>& lane = blocked_.main_lane();
    const auto step = blocked_.step_at(a, 0, width, 0);
    const auto refill = [&] {
      return assign<T>({a.left(width)}, noise(), lane.where());
    };
    const auto sample_panel = [&](qr_work work, cudaHostFn_t function) {
      return sample({work, a.rows, width}, samples, refill, [&] {
        return blocked_.factor_panel(step, tau_, function, true, exchange_, lane);
      });
    };
    if (lapack != nullptr && a.rows * width <= most_host_elements) {
      BALLAST_TRY(sample_panel(qr_work::host_panel, lapack));
    }
    BALLAST_TRY(sample_panel(qr_work::device_panel, nullptr));
    for (const index columns : {index{width}, a.columns / 2, a.columns - width}) {
      BALLAST_TRY(sample(
          {qr_work::update, a.rows, width, columns}, samples, [] { return status(); },
          [&] { return lane.apply(step.reflector, true, a.from(0, width).left(columns)); }));
    }
    return {};
  }

  /// The median of three runs after a warm-up, and half their range.
  template <class Prepare, class Work>
  status sample(const qr_task& task, std::vector<qr_sample>& samples, Prepare prepare, Work work) {
    std::array<double, 4> seconds{};
    for (double& run : seconds) {
      BALLAST_TRY(prepare());
      BALLAST_TRY(clock_->time(blocked_.main_lane().where().stream(), work));
      BALLAST_TRY(clock_->read(run));
    }
    std::sort(seconds.begin() + 1, seconds.end());
    if (seconds[2] > 0) {
      samples.push_back({task, seconds[2], (seconds[3] - seconds[1]) / 2});
    }
    return {};
  }

  const stopwatch* clock_;
  team_exchange exchange_;
  blocked<T> blocked_;
  matrix_ref<T> matrix_;
  T* tau_;
};

template <class T>
status calibration<T>::run(cudaHostFn_t lapack, const env& where, std::vector<qr_sample>& samples) {
  BALLAST_TRY(blocked_.start(where));
  BALLAST_TRY(assign<T>({matrix_}, noise(), where));
  for (index rows = matrix_.rows; rows >= max(matrix_.rows / 32, least_size); rows /= 2) {
    for (const int width : {32, 64, 96, 128, 160, 192, 256, 320, 384, 512}) {
      if (width <= rows / 2) {
        BALLAST_TRY(sample_step(matrix_.block(0, 0, rows, rows), width, lapack, samples));
      }
    }
  }
  return {};
}
#pragma GCC visibility pop

}  // namespace ballast::detail::qr
