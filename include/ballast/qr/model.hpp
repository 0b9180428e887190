// What a step of QR costs: a regression for each kind of work, and how to fit them to samples.

#pragma once

#include <ballast/core/arithmetic.hpp>
#include <ballast/qr/tuning.hpp>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <vector>

namespace ballast {

enum class qr_work : std::uint8_t { device_panel, host_panel, update };

inline constexpr std::array<qr_work, 3> all_qr_work{qr_work::device_panel, qr_work::host_panel,
                                                    qr_work::update};

/// Factoring a panel of `rows` x `width`, or applying it to `columns` other columns.
struct qr_task {
  qr_work work;
  std::int64_t rows;
  int width;
  std::int64_t columns = 0;
};

struct qr_sample {
  qr_task task;
  double seconds;
  double deviation = 0;  // among repeats, in seconds
};

struct qr_regression {
  static constexpr std::size_t terms = 6;

  std::array<double, terms> coefficients{};  // seconds for each unit of a term; none is negative
  double spread = 0;                         // a time's standard deviation, as a share of it
};

namespace detail::qr {

using terms = std::array<double, qr_regression::terms>;

/// Counts of strips, exchanges, tiles and waves, because cost is a sawtooth in the width.
inline terms terms_of(const qr_task& task) {
  const auto rows = static_cast<double>(task.rows);
  const double width = task.width;
  if (task.work == qr_work::host_panel) {
    return {1, width, rows * width, rows * width * width};
  }
  if (task.work == qr_work::device_panel) {
    const int strips = ceil_div(task.width, strip_width);
    int chunks = 0;
    for (int rest = task.width - strip_width; rest > 0; rest -= strip_width) {
      chunks += ceil_div(rest, chunk_width);
    }
    return {1, 1.0 * strips, 1.0 * chunks, rows * strips, rows * chunks, rows * strips * strips};
  }
  constexpr int tile = 128;  // of cuBLAS's products, which also come in halves
  const auto area = rows * static_cast<double>(task.columns);
  const std::int64_t tiles = ceil_div(task.width, tile) * ceil_div(task.columns, tile);
  return {1,
          area,
          area * round_up(task.width, tile / 2),
          area * round_up(task.width, tile),
          rows * static_cast<double>(ceil_div(tiles, modelled_sms)),
          width * width * static_cast<double>(task.columns)};
}

inline double dot(const terms& a, const terms& b) {
  double sum = 0;
  for (std::size_t i = 0; i < a.size(); ++i) {
    sum += a[i] * b[i];
  }
  return sum;
}

/// Least squares with no negative coefficient, by coordinate descent on the normal equations. A
/// sample's weight is the inverse of its variance, so a disturbed one counts for little.
inline qr_regression fit(const std::vector<qr_sample>& samples) {
  constexpr double least_spread = 0.05;  // so that no lucky sample outweighs the rest
  constexpr int sweeps = 20000;
  std::array<terms, qr_regression::terms> normal{};
  terms right{};
  for (const qr_sample& sample : samples) {
    const terms x = terms_of(sample.task);
    const double weight = std::pow(std::hypot(sample.deviation, least_spread * sample.seconds), -2);
    for (std::size_t i = 0; i < x.size(); ++i) {
      right[i] += weight * x[i] * sample.seconds;
      for (std::size_t j = 0; j < x.size(); ++j) {
        normal[i][j] += weight * x[i] * x[j];
      }
    }
  }
  qr_regression result;
  terms& c = result.coefficients;
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    for (std::size_t i = 0; i < c.size(); ++i) {
      if (normal[i][i] > 0) {
        c[i] = std::max(0.0, c[i] + (right[i] - dot(normal[i], c)) / normal[i][i]);
      }
    }
  }
  double variance = 0;
  for (const qr_sample& sample : samples) {
    const double miss = dot(terms_of(sample.task), c) - sample.seconds;
    variance += std::pow(std::hypot(miss, sample.deviation) / sample.seconds, 2);
  }
  result.spread = std::sqrt(variance / static_cast<double>(samples.size()));
  return result;
}

}  // namespace detail::qr

/// For one machine and one precision.
struct qr_model {
  std::array<qr_regression, all_qr_work.size()> regressions;

  /// For an H100, and a host with a tuned LAPACK. docs/performance/qr.md says where it comes from.
  template <class T>
  static qr_model built_in() {
    constexpr qr_regression host_panel{{1e-4, 1e-6, 2e-9, 1e-10}, 0.2};
    constexpr qr_regression float_panel{{2.5e-5, 1.4e-5, 1.1e-5, 3.5e-10, 5.5e-10, 5e-11}, 0.1};
    constexpr qr_regression double_panel{{2.5e-5, 1.4e-5, 1.1e-5, 4.5e-10, 8e-10, 5e-11}, 0.1};
    constexpr qr_regression float_update{{2e-5, 1.5e-12, 6e-14, 2.3e-14, 1e-9, 5e-14}, 0.1};
    constexpr qr_regression double_update{{2e-5, 3e-12, 5e-14, 1.9e-14, 1e-9, 4.4e-14}, 0.1};
    return sizeof(T) == sizeof(float) ? qr_model{{float_panel, host_panel, float_update}}
                                      : qr_model{{double_panel, host_panel, double_update}};
  }

  qr_regression& operator[](qr_work work) { return regressions[static_cast<std::size_t>(work)]; }
  const qr_regression& operator[](qr_work work) const {
    return regressions[static_cast<std::size_t>(work)];
  }

  double seconds(const qr_task& task) const {
    return detail::qr::dot(detail::qr::terms_of(task), (*this)[task.work].coefficients);
  }

  /// Refits each kind of work that has samples.
  void fit(const std::vector<qr_sample>& samples) {
    std::array<std::vector<qr_sample>, all_qr_work.size()> by_work;
    for (const qr_sample& sample : samples) {
      if (!(sample.seconds > 0) || !std::isfinite(sample.seconds + sample.deviation)) {
        throw std::invalid_argument("a sample's time must be positive and finite");
      }
      by_work[static_cast<std::size_t>(sample.task.work)].push_back(sample);
    }
    for (std::size_t work = 0; work < by_work.size(); ++work) {
      if (!by_work[work].empty()) {
        regressions[work] = detail::qr::fit(by_work[work]);
      }
    }
  }
};

}  // namespace ballast
