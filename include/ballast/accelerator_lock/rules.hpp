// The protocol, as a state machine that knows nothing of threads or time.
//
// 1. A task never holds an accelerator together with another resource.
// 2. A held semaphore's level is its ceiling. A held accelerator's is the greater of its bar and
//    its waiters' priorities.
// 3. A request succeeds only if the resource is free and the task's priority, with what it
//    inherits, is above every level that others hold.
// 4. A semaphore's holder inherits the priority of those it blocks.
// 5. Waiters ask again when they next run; nothing is handed over.

#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace ballast {

/// Priorities run from 1 up, and the larger is the more urgent. Resources are known by their index
/// in a list of these.
struct shared_resource {
  bool is_accelerator;
  int ceiling;  ///< No task of a higher priority uses it.
  int bar;      ///< From 0 to the ceiling. A semaphore's is not used.

  static shared_resource semaphore(int ceiling) { return {false, ceiling, ceiling}; }
  static shared_resource accelerator(int ceiling, int bar) { return {true, ceiling, bar}; }

  /// With its bar at its ceiling, which blocks tasks least.
  static shared_resource accelerator(int ceiling) { return {true, ceiling, ceiling}; }
};

namespace detail {

struct task_identity {
  std::uint64_t id;
  int priority;
};

class lock_rules {
public:
  explicit lock_rules(std::vector<shared_resource> resources) : resources_(std::move(resources)) {
    holds_.reserve(resources_.size());  // so that a waiter, once woken, cannot fail
    for (std::size_t index = 0; index < resources_.size(); ++index) {
      const shared_resource& resource = resources_[index];
      if (resource.is_accelerator && (resource.bar < 0 || resource.bar > resource.ceiling)) {
        throw std::invalid_argument("the bar of resource " + std::to_string(index) +
                                    " must be from 0 to its ceiling");
      }
    }
  }

  /// Refuses a task that may never use the resource. Freedom from deadlock rests on this.
  void check_user(task_identity task, std::size_t index) const {
    if (index >= resources_.size()) {
      throw std::invalid_argument("there is no resource " + std::to_string(index));
    }
    if (task.priority < 1 || task.priority > resources_[index].ceiling) {
      throw std::invalid_argument(
          "resource " + std::to_string(index) + " is for priorities from 1 to its ceiling of " +
          std::to_string(resources_[index].ceiling) + ", not " + std::to_string(task.priority));
    }
  }

  /// Refuses a request that could never be granted, given what the task holds.
  void check_request(task_identity task, std::size_t index) const {
    for (const hold& held : holds_) {
      if (held.task.id != task.id) {
        continue;
      }
      if (held.resource == index) {
        throw std::logic_error("a task asks for resource " + std::to_string(index) +
                               ", which it holds already");
      }
      if (breaks_rule_one(held.resource, index)) {
        throw std::logic_error("a task asks for resource " + std::to_string(index) +
                               " while it holds resource " + std::to_string(held.resource) +
                               ", but an accelerator is never held with another resource");
      }
    }
  }

  /// Rule 4. It need not be transitive: a holder is never kept waiting by a lower one's semaphore.
  int priority(task_identity task) const {
    int inherited = task.priority;
    for (const hold& held : holds_) {
      if (held.task.id == task.id && !resources_[held.resource].is_accelerator) {
        for (const waiter& blocked : waiters_) {
          if (blocked.task.priority <= held.level) {
            inherited = std::max(inherited, blocked.task.priority);
          }
        }
      }
    }
    return inherited;
  }

  /// Rules 1 and 3.
  bool may_acquire(task_identity task, std::size_t index) const {
    const int current = priority(task);
    return std::none_of(holds_.begin(), holds_.end(), [&](const hold& held) {
      const bool is_own = held.task.id == task.id;
      return held.resource == index ||
             (is_own ? breaks_rule_one(held.resource, index) : held.level >= current);
    });
  }

  /// Makes the task a waiter, until it acquires the resource.
  void wait(task_identity task, std::size_t index) {
    waiters_.push_back({task, index});
    for (hold& held : holds_) {
      if (held.resource == index && held.task.id != task.id) {
        held.level = std::max(held.level, task.priority);
      }
    }
  }

  /// The waiter that one CPU would serve next: the most urgent that may acquire, then the earliest.
  std::optional<task_identity> next_waiter() const {
    std::optional<task_identity> next;
    int highest = 0;
    for (const waiter& candidate : waiters_) {
      const int current = priority(candidate.task);
      if (current > highest && may_acquire(candidate.task, candidate.resource)) {
        next = candidate.task;
        highest = current;
      }
    }
    return next;
  }

  /// Only if `may_acquire`.
  void acquire(task_identity task, std::size_t index) {
    const auto is_this_task = [&](const waiter& other) {
      return other.task.id == task.id;
    };
    waiters_.erase(std::remove_if(waiters_.begin(), waiters_.end(), is_this_task), waiters_.end());
    const shared_resource& taken = resources_[index];
    int level = taken.is_accelerator ? taken.bar : taken.ceiling;
    for (const waiter& other : waiters_) {
      if (other.resource == index) {
        level = std::max(level, other.task.priority);
      }
    }
    holds_.push_back({task, index, level});
  }

  /// Says whether the task held the resource.
  bool release(task_identity task, std::size_t index) {
    const auto held = find_hold(task, index);
    if (held == holds_.end()) {
      return false;
    }
    holds_.erase(held);
    return true;
  }

  bool holds_accelerator(task_identity task, std::size_t index) const {
    return resources_[index].is_accelerator && find_hold(task, index) != holds_.end();
  }

private:
  struct hold {
    task_identity task;
    std::size_t resource;
    int level;  // Rule 2. It only rises, since no waiter leaves while the resource is held.
  };

  struct waiter {
    task_identity task;
    std::size_t resource;
  };

  std::vector<hold>::const_iterator find_hold(task_identity task, std::size_t index) const {
    return std::find_if(holds_.begin(), holds_.end(), [&](const hold& held) {
      return held.task.id == task.id && held.resource == index;
    });
  }

  bool breaks_rule_one(std::size_t held, std::size_t wanted) const {
    return resources_[held].is_accelerator || resources_[wanted].is_accelerator;
  }

  std::vector<shared_resource> resources_;
  std::vector<hold> holds_;
  std::vector<waiter> waiters_;  // in order of arrival
};

}  // namespace detail
}  // namespace ballast
