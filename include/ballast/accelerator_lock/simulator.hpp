// Runs a task set under the rules on one preemptive CPU, from event to event.

#pragma once

#include <ballast/accelerator_lock/task_set.hpp>

#include <algorithm>
#include <stdexcept>
#include <vector>

namespace ballast {

struct task_record {
  std::int64_t jobs = 0;     ///< Those that ended.
  ticks worst_response = 0;  ///< A job that has not ended counts with its age.
};

struct task_simulation {
  std::vector<task_record> tasks;
  double accelerator_use = 0;  ///< The share of the time that they worked, averaged over them.
};

namespace detail {

class task_simulator {
public:
  explicit task_simulator(const task_set& set) : resources_(set.resources), rules_(set.resources) {
    for (const periodic_task& task : set.tasks) {
      runners_.push_back({&task, {runners_.size(), task.priority}, task.offset, {}});
    }
  }

  task_simulation run(ticks horizon) {
    while (now_ < horizon) {
      advance(dispatch(), horizon);
    }
    task_simulation result;
    for (const runner& task : runners_) {
      result.tasks.push_back(
          {task.record.jobs, std::max(task.record.worst_response, now_ - task.release)});
    }
    const double accelerators =
        std::count_if(resources_.begin(), resources_.end(),
                      [](const shared_resource& resource) { return resource.is_accelerator; });
    result.accelerator_use = offloaded_ / (std::max(accelerators, 1.0) * horizon);
    return result;
  }

private:
  using action = task_step::action;

  struct runner {
    const periodic_task* task;
    task_identity identity;
    ticks release;  // of its current job; a late job delays the next but does not drop it
    task_record record;
    std::size_t position = 0;
    ticks progress = 0;  // in the current step
    bool is_waiting = false;
    bool is_suspended = false;

    const task_step& step() const { return task->steps[position]; }
  };

  runner* most_urgent_ready() {
    runner* best = nullptr;
    for (runner& task : runners_) {
      const bool is_ready =
          task.release <= now_ && !task.is_suspended &&
          (!task.is_waiting || rules_.may_acquire(task.identity, task.step().resource));
      if (is_ready &&
          (best == nullptr || rules_.priority(task.identity) > rules_.priority(best->identity))) {
        best = &task;
      }
    }
    return best;
  }

  /// Lets tasks make their requests, which take no time, until one computes or none is ready.
  runner* dispatch() {
    runner* task = most_urgent_ready();
    for (; task != nullptr && task->step().kind != action::compute; task = most_urgent_ready()) {
      const task_step& step = task->step();
      task->is_waiting = !rules_.may_acquire(task->identity, step.resource);
      if (task->is_waiting) {
        rules_.wait(task->identity, step.resource);
        continue;
      }
      rules_.acquire(task->identity, step.resource);
      if (step.kind == action::offload) {
        task->is_suspended = true;
      } else {
        ++task->position;
      }
    }
    return task;
  }

  /// Moves on to the next release, or the next end of a step.
  void advance(const runner* running, ticks horizon) {
    ticks elapsed = horizon - now_;
    bool is_anyone_working = false;
    bool is_anyone_waiting = false;
    for (const runner& task : runners_) {
      is_anyone_waiting = is_anyone_waiting || task.is_waiting;
      if (&task == running || task.is_suspended) {
        is_anyone_working = true;
        elapsed = std::min(elapsed, task.step().duration - task.progress);
      } else if (task.release > now_) {
        elapsed = std::min(elapsed, task.release - now_);
      }
    }
    if (is_anyone_waiting && !is_anyone_working) {
      throw std::logic_error("the tasks are deadlocked, which the rules should not allow");
    }
    now_ += elapsed;
    for (runner& task : runners_) {
      if (&task == running || task.is_suspended) {
        offloaded_ += task.is_suspended ? elapsed : 0;
        task.progress += elapsed;
        if (task.progress == task.step().duration) {
          end_step(task);
        }
      }
    }
  }

  void end_step(runner& task) {
    if (task.is_suspended) {
      rules_.release(task.identity, task.step().resource);
    }
    task.is_suspended = false;
    task.progress = 0;
    const std::size_t steps = task.task->steps.size();
    while (++task.position < steps && task.step().kind == action::unlock) {
      rules_.release(task.identity, task.step().resource);
    }
    if (task.position == steps) {
      ++task.record.jobs;
      task.record.worst_response = std::max(task.record.worst_response, now_ - task.release);
      task.release += task.task->period;
      task.position = 0;
    }
  }

  const std::vector<shared_resource>& resources_;
  lock_rules rules_;
  std::vector<runner> runners_;
  ticks now_ = 0;
  double offloaded_ = 0;
};

}  // namespace detail

/// Simulates the time from 0 to `horizon`. Of equally urgent tasks, the earlier in the list runs.
inline task_simulation simulate_tasks(const task_set& set, ticks horizon) {
  detail::check_task_set(set);
  detail::require(horizon >= 1 && horizon <= max_ticks, "the horizon is not from 1 to 1e12");
  return detail::task_simulator(set).run(horizon);
}

}  // namespace ballast
