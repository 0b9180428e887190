// Watches a factorization's measured times, and changes the model when they drift from it.

#pragma once

#include <ballast/qr/model.hpp>

#include <deque>
#include <utility>

namespace ballast {

class qr_monitor {
public:
  /// Starts with the first of `models`, which may describe a machine under different loads. It acts
  /// when a kind of work takes over `tolerance` times as long as predicted, or as short.
  explicit qr_monitor(std::vector<qr_model> models, double tolerance = 1.3)
      : models_(std::move(models)), log_tolerance_(std::log(tolerance)) {
    if (models_.empty() || !(tolerance > 1)) {
      throw std::invalid_argument("a monitor needs a model, and a tolerance above 1");
    }
    current_ = models_.front();
  }

  /// For each kind of work, the candidate that fitted best at the last drift, scaled to match.
  const qr_model& model() const { return current_; }

  int drifts() const { return drifts_; }

  /// Returns whether the model changed.
  bool observe(const qr_sample& sample) {
    if (!(sample.seconds > 0)) {
      return false;
    }
    const qr_work work = sample.task.work;
    std::deque<qr_sample>& recent = recent_[static_cast<std::size_t>(work)];
    recent.push_back(sample);
    if (recent.size() > window) {
      recent.pop_front();
    }
    if (recent.size() < window || std::abs(drift(current_, recent)) <= log_tolerance_) {
      return false;
    }
    const qr_model& closest =
        *std::min_element(models_.begin(), models_.end(), [&](const auto& a, const auto& b) {
          return std::abs(drift(a, recent)) < std::abs(drift(b, recent));
        });
    const double scale = std::exp(drift(closest, recent));
    current_[work] = closest[work];
    for (double& coefficient : current_[work].coefficients) {
      coefficient *= scale;
    }
    ++drifts_;
    return true;
  }

private:
  /// The median of this many ignores one disturbed step.
  static constexpr std::size_t window = 3;

  /// The median logarithm of measured over predicted time.
  static double drift(const qr_model& model, const std::deque<qr_sample>& samples) {
    std::array<double, window> ratios{};
    for (std::size_t i = 0; i < window; ++i) {
      ratios[i] = std::log(samples[i].seconds / model.seconds(samples[i].task));
    }
    std::sort(ratios.begin(), ratios.end());
    return ratios[window / 2];
  }

  std::vector<qr_model> models_;
  double log_tolerance_;
  qr_model current_;
  std::array<std::deque<qr_sample>, all_qr_work.size()> recent_;
  int drifts_ = 0;
};

}  // namespace ballast
