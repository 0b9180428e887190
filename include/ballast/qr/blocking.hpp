// Ways to choose the steps' widths. A blocking policy is a type with this member:
//
//     static std::vector<int> widths(const qr_costs&);

#pragma once

#include <ballast/qr/plan.hpp>

namespace ballast {
namespace detail::qr {

/// Planners choose among whole numbers of strips.
inline constexpr int width_choices = max_step_width / strip_width;

constexpr int width_of(int choice) { return (choice + 1) * strip_width; }

}  // namespace detail::qr

/// These widths, and then the last of them again and again.
template <int... Widths>
struct fixed_blocking {
  static_assert(sizeof...(Widths) > 0 &&
                    ((Widths > 0 && Widths <= detail::qr::max_step_width) && ...),
                "Give at least one width, each from 1 to 512");

  static std::vector<int> widths(const qr_costs& /*costs*/) { return {Widths...}; }
};

/// Step by step, the next panel that leaves either side idle least for each column that it takes.
struct balanced_blocking {
  static std::vector<int> widths(const qr_costs& costs) {
    std::vector<int> result;
    for (std::int64_t done = 0; done < costs.diagonal(); done += result.back()) {
      int chosen = 0;
      double least_idle = std::numeric_limits<double>::infinity();
      for (int choice = 0; choice < detail::qr::width_choices; ++choice) {
        const int next = costs.clipped(done, detail::qr::width_of(choice));
        // The first panel overlaps nothing, so it is balanced against its own update.
        const int width = result.empty() ? next : result.back();
        const std::int64_t first = result.empty() ? 0 : done - width;
        const qr_costs::panel_cost panel = costs.panel(done, next);
        const double chain = costs.update(first, width, next) + panel.seconds;
        const double idle =
            std::abs(costs.update(first, width) + panel.device_seconds - chain) / next;
        if (idle < least_idle) {
          least_idle = idle;
          chosen = next;
        }
      }
      result.push_back(chosen);
    }
    return result;
  }
};

/// The cheapest widths under the model. A node is a panel, an edge is the stage between two
/// neighbours, and the graph is acyclic, so one backward sweep finds the shortest path.
struct shortest_path_blocking {
  static std::vector<int> widths(const qr_costs& costs) {
    using detail::qr::strip_width;
    using detail::qr::width_choices;
    struct node {
      int width;
      qr_costs::panel_cost panel;
      double rest;  // from the start of its update to the end
      int next;     // the choice that follows it
    };
    const std::int64_t places = detail::ceil_div(costs.diagonal(), strip_width);
    std::vector<std::array<node, width_choices>> nodes(places);
    const auto choices_at = [&](std::int64_t place) {
      return static_cast<int>(std::min<std::int64_t>(width_choices, places - place));
    };

    for (std::int64_t place = places - 1; place >= 0; --place) {
      const std::int64_t first = place * strip_width;
      for (int choice = 0; choice < choices_at(place); ++choice) {
        const int width = costs.clipped(first, detail::qr::width_of(choice));
        const double whole = costs.update(first, width);
        const std::int64_t after = place + choice + 1;
        node& here = nodes[place][choice] = {width, costs.panel(first, width), whole, 0};
        for (int next = 0; next < choices_at(after); ++next) {
          const node& there = nodes[after][next];
          const double ahead = costs.update(first, width, there.width);
          const double rest = costs.stage(ahead, there.panel, whole) + there.rest;
          if (next == 0 || rest < here.rest) {
            here.rest = rest;
            here.next = next;
          }
        }
      }
    }

    const auto total = [&](int choice) {
      return nodes[0][choice].panel.seconds + nodes[0][choice].rest;
    };
    int choice = 0;
    for (int other = 1; other < choices_at(0); ++other) {
      choice = total(other) < total(choice) ? other : choice;
    }
    std::vector<int> result;
    for (std::int64_t place = 0; place < places;) {
      const node& here = nodes[place][choice];
      result.push_back(here.width);
      place += choice + 1;
      choice = here.next;
    }
    return result;
  }
};

}  // namespace ballast
