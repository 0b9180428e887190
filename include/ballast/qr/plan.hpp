// A plan gives each step of a factorization its width and its side, and predicts when it runs.
//
// Once a panel is factored, two things overlap: the next panel is updated and factored, and the
// rest of the matrix is updated. So a stage lasts as long as the slower, and its cost depends on
// two neighbouring widths.

#pragma once

#include <ballast/qr/model.hpp>

#include <limits>
#include <string>

namespace ballast {

struct qr_step {
  int width = 0;
  bool on_host = false;  // where the panel is factored
  // Predicted, in seconds from the start. The update starts as the panel ends.
  double panel_start = 0;
  double panel_end = 0;
  double update_end = 0;
};

struct qr_plan {
  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<qr_step> steps;

  double seconds() const { return steps.empty() ? 0 : steps.back().update_end; }
};

/// Where a panel of some height may be factored.
struct qr_sides {
  bool device;
  bool host;
};

/// The predicted cost of each choice for one matrix.
class qr_costs {
public:
  struct panel_cost {
    double seconds = 0;
    bool on_host = false;
    double device_seconds = 0;  // that it takes from an update beside it
  };

  qr_costs(std::int64_t rows, std::int64_t columns, const qr_model& model,
           qr_sides (*sides)(std::int64_t rows))
      : rows_(rows), columns_(columns), model_(model), sides_(sides) {
    if (rows < 0 || columns < 0) {
      throw std::invalid_argument("a matrix cannot have a negative size");
    }
  }

  /// What the widths must add up to.
  std::int64_t diagonal() const { return std::min(rows_, columns_); }

  /// `width`, or what is left after column `first`.
  int clipped(std::int64_t first, int width) const {
    return static_cast<int>(std::min<std::int64_t>(width, diagonal() - first));
  }

  /// On the cheaper of the sides that are allowed.
  panel_cost panel(std::int64_t first, int width) const {
    constexpr double never = std::numeric_limits<double>::infinity();
    if (width == 0) {
      return {};
    }
    const std::int64_t rows = rows_ - first;
    const qr_sides allowed = sides_(rows);
    const double device =
        allowed.device ? model_.seconds({qr_work::device_panel, rows, width}) : never;
    const double host = allowed.host ? model_.seconds({qr_work::host_panel, rows, width}) : never;
    if (host < device) {
      return {host, true, 0};
    }
    const double blocks = static_cast<double>(rows) / detail::qr::shared_tile_rows;
    return {device, false, device * std::min(1.0, blocks / detail::qr::modelled_sms)};
  }

  /// Of `columns` columns, by the panel that starts at column `first`.
  double update(std::int64_t first, int width, std::int64_t columns) const {
    return columns == 0 ? 0 : model_.seconds({qr_work::update, rows_ - first, width, columns});
  }

  /// Of all the columns after it.
  double update(std::int64_t first, int width) const {
    return update(first, width, columns_ - first - width);
  }

  /// The expected time from one panel's end to the next one's. `ahead` is the next panel's update,
  /// and `whole` that of all columns. Where two noisy times are close, the later is later than
  /// either on average. This hyperbola is exact for equal normal times, and for distant ones.
  double stage(double ahead, const panel_cost& next, double whole) const {
    constexpr double two_over_pi = 0.6366197723675814;
    if (next.seconds == 0) {
      return whole;
    }
    const double chain = ahead + next.seconds;
    const double device = whole + next.device_seconds;
    const double chain_noise =
        chain * model_[next.on_host ? qr_work::host_panel : qr_work::device_panel].spread;
    const double device_noise = device * model_[qr_work::update].spread;
    const double variance = chain_noise * chain_noise + device_noise * device_noise;
    const double gap = chain - device;
    return (chain + device + std::sqrt(gap * gap + two_over_pi * variance)) / 2;
  }

  /// The plan with these widths. The last is repeated, or cut short, to fill the diagonal.
  qr_plan plan(const std::vector<int>& widths) const {
    qr_plan result{rows_, columns_, {}};
    std::int64_t first = 0;
    while (first < diagonal()) {
      const int wanted =
          widths.empty() ? 0 : widths[std::min(result.steps.size(), widths.size() - 1)];
      if (wanted < 1 || wanted > detail::qr::max_step_width) {
        throw std::invalid_argument("a width must be from 1 to " +
                                    std::to_string(detail::qr::max_step_width));
      }
      qr_step step{clipped(first, wanted)};
      const panel_cost cost = panel(first, step.width);
      step.on_host = cost.on_host;
      step.panel_end = cost.seconds;
      if (!result.steps.empty()) {
        const qr_step& previous = result.steps.back();
        const std::int64_t before = first - previous.width;
        const double ahead = update(before, previous.width, step.width);
        step.panel_start = previous.panel_end + ahead;
        step.panel_end = previous.panel_end + stage(ahead, cost, update(before, previous.width));
      }
      step.update_end = step.panel_end + update(first, step.width);
      result.steps.push_back(step);
      first += step.width;
    }
    return result;
  }

private:
  std::int64_t rows_;
  std::int64_t columns_;
  qr_model model_;
  qr_sides (*sides_)(std::int64_t);
};

}  // namespace ballast
