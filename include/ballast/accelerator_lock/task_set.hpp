// Periodic tasks on one CPU, as the analysis and the simulator see them.

#pragma once

#include <ballast/accelerator_lock/rules.hpp>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

namespace ballast {

/// Time, in any one unit.
using ticks = std::int64_t;

inline constexpr ticks max_ticks = 1'000'000'000'000;

struct task_step {
  enum class action : std::uint8_t { compute, offload, lock, unlock };

  action kind;
  std::size_t resource;
  ticks duration;

  static task_step compute(ticks duration) { return {action::compute, 0, duration}; }

  /// Takes an accelerator and suspends. The accelerator is released as its work ends, with no need
  /// of the CPU.
  static task_step offload(std::size_t accelerator, ticks duration) {
    return {action::offload, accelerator, duration};
  }

  /// Sections may nest, and each holds some computing.
  static task_step lock(std::size_t semaphore) { return {action::lock, semaphore, 0}; }
  static task_step unlock(std::size_t semaphore) { return {action::unlock, semaphore, 0}; }
};

struct periodic_task {
  int priority = 1;
  ticks period = 0;    ///< For the analysis, the least time between releases.
  ticks deadline = 0;  ///< From each release; at most the period.
  std::vector<task_step> steps;
  ticks offset = 0;  ///< Of the first release. The analysis holds for any.
};

struct task_set {
  std::vector<shared_resource> resources;
  std::vector<periodic_task> tasks;
};

namespace detail {

inline void require(bool condition, const char* complaint) {
  if (!condition) {
    throw std::invalid_argument(complaint);
  }
}

/// Runs a task alone through the rules, which object to whatever they would in company.
inline void check_task(const periodic_task& task, const std::vector<shared_resource>& resources) {
  using action = task_step::action;
  require(task.priority >= 1, "its priority is below 1");
  require(task.deadline >= 1 && task.deadline <= task.period && task.period <= max_ticks,
          "it needs 1 <= deadline <= period <= 1e12");
  require(task.offset >= 0 && task.offset <= max_ticks, "its offset is not from 0 to 1e12");

  lock_rules rules(resources);
  const task_identity self{0, task.priority};
  std::vector<std::size_t> open;
  ticks total = 0;
  ticks total_at_lock = 0;
  for (const task_step& step : task.steps) {
    const bool takes_time = step.kind == action::compute || step.kind == action::offload;
    require(takes_time ? step.duration >= 1 : step.duration == 0, "a step has a wrong duration");
    require(step.duration <= max_ticks - total, "its steps take more than 1e12 ticks");
    total += step.duration;
    if (step.kind == action::offload || step.kind == action::lock) {
      rules.check_user(self, step.resource);
      rules.check_request(self, step.resource);
      require(resources[step.resource].is_accelerator == takes_time,
              "it offloads to a semaphore, or locks an accelerator");
    }
    if (step.kind == action::lock) {
      rules.acquire(self, step.resource);
      open.push_back(step.resource);
      total_at_lock = total;
    } else if (step.kind == action::unlock) {
      require(!open.empty() && open.back() == step.resource && total > total_at_lock,
              "a section is empty, or is not nested in the one around it");
      rules.release(self, step.resource);
      open.pop_back();
    }
  }
  require(total > 0 && open.empty(), "it has no steps, or ends with a semaphore locked");
}

inline void check_task_set(const task_set& set) {
  for (std::size_t task = 0; task < set.tasks.size(); ++task) {
    try {
      check_task(set.tasks[task], set.resources);
    } catch (const std::logic_error& fault) {
      throw std::invalid_argument("task " + std::to_string(task) + ": " + fault.what());
    }
  }
}

}  // namespace detail
}  // namespace ballast
