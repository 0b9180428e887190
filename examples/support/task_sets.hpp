// Seeded task sets for the accelerator lock.

#pragma once

#include <ballast/accelerator_lock.hpp>

#include <algorithm>
#include <random>
#include <vector>

namespace ballast::support {

struct task_set_shape {
  int tasks = 8;
  int accelerators = 4;
  int semaphores = 2;
  int phases = 3;  ///< The most in a job. Each is some computing and then a section.
  int longest_compute = 4;
  int longest_offload = 24;
  double load = 0.3;  ///< About the sum over tasks of their steps' time over their period.
};

/// Half the sections are on accelerators. Those on semaphores nest in any order.
inline std::vector<task_step> random_steps(const task_set_shape& shape, std::mt19937& random) {
  std::vector<task_step> steps;
  const auto compute = [&] {
    steps.push_back(task_step::compute(1 + random() % shape.longest_compute));
  };
  for (int phase = random() % shape.phases; phase >= 0; --phase) {
    if (random() % 4 != 0) {
      compute();
    }
    if (shape.semaphores == 0 || random() % 2 == 0) {
      const std::size_t accelerator = random() % shape.accelerators;
      steps.push_back(task_step::offload(accelerator, 1 + random() % shape.longest_offload));
      continue;
    }
    // A random walk that opens and closes sections, until all are closed.
    std::vector<std::size_t> open;
    do {
      const std::size_t semaphore = shape.accelerators + random() % shape.semaphores;
      const bool is_free = std::count(open.begin(), open.end(), semaphore) == 0;
      if (open.empty() || (is_free && random() % 3 != 0)) {
        steps.push_back(task_step::lock(semaphore));
        open.push_back(semaphore);
        compute();
      } else {
        steps.push_back(task_step::unlock(open.back()));
        open.pop_back();
      }
    } while (!open.empty());
  }
  return steps;
}

/// Priorities are rate-monotonic, ceilings are as low as they can be, and bars are at them.
inline task_set random_task_set(const task_set_shape& shape, std::mt19937& random) {
  task_set set;
  set.resources.resize(shape.accelerators, shared_resource::accelerator(0));
  set.resources.resize(shape.accelerators + shape.semaphores, shared_resource::semaphore(0));
  set.tasks.resize(shape.tasks);
  for (periodic_task& task : set.tasks) {
    task.steps = random_steps(shape, random);
    ticks work = 0;
    for (const task_step& step : task.steps) {
      work += step.duration;
    }
    const double stretch = (50 + random() % 150) / 100.0;
    task.period = task.deadline = static_cast<ticks>(work * shape.tasks / shape.load * stretch);
    task.offset = random() % task.period;
  }

  std::stable_sort(set.tasks.begin(), set.tasks.end(),
                   [](const auto& a, const auto& b) { return a.period > b.period; });
  int priority = 0;
  for (periodic_task& task : set.tasks) {
    task.priority = ++priority;
    for (const task_step& step : task.steps) {
      if (step.kind != task_step::action::compute) {
        set.resources[step.resource].ceiling = set.resources[step.resource].bar = priority;
      }
    }
  }
  return set;
}

/// The same tasks with no bar above `highest`.
inline task_set with_bars(task_set set, int highest) {
  for (shared_resource& resource : set.resources) {
    resource.bar = std::min(resource.ceiling, highest);
  }
  return set;
}

/// The accelerators' use when every task always has a job ready.
inline double saturated_use(task_set set) {
  for (periodic_task& task : set.tasks) {
    task.period = task.deadline = 1;
    task.offset = 0;
  }
  return simulate_tasks(set, 5000).accelerator_use;
}

}  // namespace ballast::support
