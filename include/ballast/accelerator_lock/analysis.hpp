// Bounds on response times, and the lowest bars that keep them within deadlines.
//
// Take a window in which a task, or one at least as urgent, is always pending. At each instant one
// of them computes, or one's accelerator works, or lower tasks block them all. Lower tasks can take
// resources only before the window, or while one of those accelerators has a bar that they can
// pass. Each such chance admits one semaphore section and accelerator sections that run side by
// side, so it costs at most A + S: the longest of each.

#pragma once

#include <ballast/accelerator_lock/task_set.hpp>
#include <ballast/core/arithmetic.hpp>

#include <algorithm>
#include <optional>
#include <vector>

namespace ballast {

struct response_bound {
  ticks response;  ///< From a release to the end of that job.
  ticks blocking;  ///< The part of it that is owed to lower tasks.
};

namespace detail {

/// What the tasks below some priority can do to those at or above it.
struct lower_tasks {
  ticks accelerator_section = 0;  // A: the longest on a resource whose ceiling reaches the priority
  ticks semaphore_section = 0;    // S: likewise, with the sections nested in it
  int highest_priority = 0;

  lower_tasks(const task_set& set, int priority) {
    for (const periodic_task& task : set.tasks) {
      if (task.priority < priority) {
        highest_priority = std::max(highest_priority, task.priority);
        add_sections(task, set.resources, priority);
      }
    }
  }

private:
  void add_sections(const periodic_task& task, const std::vector<shared_resource>& resources,
                    int priority) {
    using action = task_step::action;
    int depth = 0;
    ticks section = 0;
    for (const task_step& step : task.steps) {
      if (step.kind == action::compute) {
        section += step.duration;
        semaphore_section = std::max(semaphore_section, depth > 0 ? section : 0);
      } else if (resources[step.resource].ceiling < priority) {
        continue;
      } else if (step.kind == action::offload) {
        accelerator_section = std::max(accelerator_section, step.duration);
      } else if (step.kind == action::unlock) {
        --depth;
      } else if (depth++ == 0) {
        section = 0;
      }
    }
  }
};

/// What each job of a task adds to a window.
struct job_demand {
  ticks period;
  ticks work = 0;     // on the CPU and on accelerators
  ticks chances = 0;  // its requests to accelerators whose bar a lower task can pass

  job_demand(const periodic_task& task, const task_set& set, const lower_tasks& lower)
      : period(task.period) {
    for (const task_step& step : task.steps) {
      work += step.duration;
      if (step.kind == task_step::action::offload &&
          set.resources[step.resource].bar < lower.highest_priority) {
        ++chances;
      }
    }
  }
};

/// Whether demand outgrows every window. The search for one would creep all the way to the
/// deadline.
inline bool is_overloaded(const std::vector<job_demand>& demands, double blocking_a_chance) {
  long double load = 0;
  for (const job_demand& demand : demands) {
    load += (demand.work + demand.chances * blocking_a_chance) /
            static_cast<long double>(demand.period);
  }
  // Above rounding errors, and below the least that a task can add.
  constexpr long double margin = 0.5L / max_ticks;
  return load > 1 + margin;
}

inline std::optional<response_bound> bound_response(const task_set& set,
                                                    const periodic_task& task) {
  const lower_tasks lower(set, task.priority);
  std::vector<job_demand> demands;
  for (const periodic_task& other : set.tasks) {
    if (other.priority >= task.priority) {
      demands.emplace_back(other, set, lower);
    }
  }
  // Doubles cannot overflow, and are exact far beyond any deadline.
  const double both = lower.accelerator_section + lower.semaphore_section;
  const double either = std::max(lower.accelerator_section, lower.semaphore_section);
  if (is_overloaded(demands, both)) {
    return std::nullopt;
  }
  for (ticks window = 1;;) {
    double work = 0;
    double chances = 0;
    for (const job_demand& demand : demands) {
      const double jobs = ceil_div(window, demand.period);
      work += jobs * demand.work;
      chances += jobs * demand.chances;
    }
    // With no bar to pass, the first lower task to take a resource shuts out the rest.
    const double blocking = chances == 0 ? either : (1 + chances) * both;
    if (work + blocking > task.deadline) {
      return std::nullopt;
    }
    if (work + blocking == window) {
      return response_bound{window, static_cast<ticks>(blocking)};
    }
    window = static_cast<ticks>(work + blocking);
  }
}

}  // namespace detail

/// Each task's bound, or nothing where that would pass its deadline.
inline std::vector<std::optional<response_bound>> response_bounds(const task_set& set) {
  detail::check_task_set(set);
  std::vector<std::optional<response_bound>> bounds;
  bounds.reserve(set.tasks.size());
  for (const periodic_task& task : set.tasks) {
    bounds.push_back(detail::bound_response(set, task));
  }
  return bounds;
}

inline bool is_schedulable(const task_set& set) {
  const std::vector<std::optional<response_bound>> bounds = response_bounds(set);
  return std::find(bounds.begin(), bounds.end(), std::nullopt) == bounds.end();
}

/// The resources, with bars at which every deadline is met and none can go lower, or nothing if no
/// bars will do. Accelerators compete for the same slack, and the earlier in the list gets it.
inline std::optional<std::vector<shared_resource>> lowest_bars(task_set set) {
  for (shared_resource& resource : set.resources) {
    resource.bar = resource.ceiling;
  }
  if (!is_schedulable(set)) {
    return std::nullopt;
  }
  for (shared_resource& resource : set.resources) {
    if (resource.is_accelerator) {
      // Raising a bar never raises a bound.
      resource.bar = detail::partition_point(resource.ceiling, [&](int bar) {
        resource.bar = bar;
        return !is_schedulable(set);
      });
    }
  }
  return set.resources;
}

}  // namespace ballast
