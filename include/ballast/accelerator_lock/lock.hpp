// The protocol for real threads. On any number of cores it gives exclusion, grants in order of
// priority, and no deadlock. It leaves the system's thread priorities alone, so the analysis's time
// bound does not carry over.

#pragma once

#include <ballast/accelerator_lock/rules.hpp>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

namespace ballast {

/// The resources that some threads share. It must outlive their locks and deferred unlocks.
class lock_domain {
public:
  explicit lock_domain(const std::vector<shared_resource>& resources) : rules_(resources) {
    for (std::size_t resource = 0; resource < resources.size(); ++resource) {
      deferrals_.push_back({this, resource, std::nullopt});
    }
  }

  /// The number of tasks that are waiting now.
  std::size_t waiting() const {
    const std::scoped_lock guard(mutex_);
    return sleepers_.size();
  }

private:
  friend class lock_task;
  friend class priority_lock;

  using sleeper_map = std::map<std::uint64_t, std::condition_variable*>;

  struct deferral {
    lock_domain* domain;
    std::size_t resource;
    std::optional<detail::task_identity> holder;
  };

  bool acquire(detail::task_identity task, std::size_t resource, bool waits) {
    std::unique_lock guard(mutex_);
    check_request(task, resource);
    if (!rules_.may_acquire(task, resource) || is_outranked(task)) {
      if (!waits) {
        return false;
      }
      std::condition_variable turn;
      // Both allocations come before either change, so a failed one leaves no waiter behind.
      sleeper_map sleeper{{task.id, &turn}};
      rules_.wait(task, resource);
      sleepers_.merge(sleeper);
      wake_next();  // A holder may have inherited enough to go on.
      turn.wait(guard, [&] {
        const std::optional<detail::task_identity> next = rules_.next_waiter();
        return next && next->id == task.id;
      });
      sleepers_.erase(task.id);
    }
    rules_.acquire(task, resource);
    wake_next();
    return true;
  }

  void check_request(detail::task_identity task, std::size_t resource) const {
    if (sleepers_.count(task.id) != 0) {
      throw std::logic_error("two threads use one lock_task at once");
    }
    // A task whose accelerator is about to be unlocked for it just waits for that.
    const auto is_own = [&](const deferral& pending) {
      return pending.holder && pending.holder->id == task.id;
    };
    if (std::none_of(deferrals_.begin(), deferrals_.end(), is_own)) {
      rules_.check_request(task, resource);
    }
  }

  /// On one CPU a woken waiter runs before any lower task can ask. Here that must be enforced.
  bool is_outranked(detail::task_identity task) const {
    const std::optional<detail::task_identity> next = rules_.next_waiter();
    return next && rules_.priority(*next) >= rules_.priority(task);
  }

  /// Wakes one thread, which in turn wakes the next. The others could only go back to sleep.
  void wake_next() {
    if (const std::optional<detail::task_identity> next = rules_.next_waiter()) {
      sleepers_[next->id]->notify_one();
    }
  }

  /// With the mutex held.
  void release(detail::task_identity task, std::size_t resource) {
    if (rules_.release(task, resource)) {
      deferrals_[resource].holder.reset();
      wake_next();
    }
  }

  static void release_deferred(void* data) noexcept {
    const deferral& pending = *static_cast<deferral*>(data);
    const std::scoped_lock guard(pending.domain->mutex_);
    if (pending.holder) {
      pending.domain->release(*pending.holder, pending.resource);
    }
  }

  mutable std::mutex mutex_;
  detail::lock_rules rules_;
  sleeper_map sleepers_;             // by task
  std::vector<deferral> deferrals_;  // by resource
  std::atomic<std::uint64_t> next_task_{0};
};

/// One thread's identity and priority in a domain. A copy is the same task.
class lock_task {
public:
  lock_task(lock_domain& domain, int priority)
      : domain_(&domain), identity_{domain.next_task_++, priority} {}

private:
  friend class priority_lock;

  lock_domain* domain_;
  detail::task_identity identity_;
};

/// The last two arguments of cudaLaunchHostFunc.
struct deferred_unlock {
  void (*function)(void*);
  void* data;
};

/// One task's handle on one resource, for std::lock_guard and std::unique_lock.
class priority_lock {
public:
  /// Throws std::invalid_argument if the task's priority is not from 1 to the resource's ceiling.
  priority_lock(const lock_task& task, std::size_t resource)
      : domain_(task.domain_), task_(task.identity_), resource_(resource) {
    domain_->rules_.check_user(task_, resource_);
  }

  /// Each throws std::logic_error if the task would hold an accelerator with another resource.
  void lock() { domain_->acquire(task_, resource_, true); }
  [[nodiscard]] bool try_lock() { return domain_->acquire(task_, resource_, false); }

  /// From any thread. Does nothing if the task does not hold the resource, or has left it to a
  /// callback, so a guard may go out of scope while the accelerator still works.
  void unlock() noexcept {
    const std::scoped_lock guard(domain_->mutex_);
    if (!domain_->deferrals_[resource_].holder) {
      domain_->release(task_, resource_);
    }
  }

  /// Unlocks in place of a callback that has failed to come, and can no longer come. Does nothing
  /// if it came after all.
  void force_unlock() noexcept {
    const std::scoped_lock guard(domain_->mutex_);
    domain_->release(task_, resource_);
  }

  /// Leaves the unlocking of a held accelerator to a callback, which must be called once at most.
  /// The thread may go on, or end; its next request waits for the callback.
  [[nodiscard]] deferred_unlock defer_unlock() {
    const std::scoped_lock guard(domain_->mutex_);
    lock_domain::deferral& pending = domain_->deferrals_[resource_];
    if (!domain_->rules_.holds_accelerator(task_, resource_) || pending.holder) {
      throw std::logic_error("defer_unlock needs a held accelerator, once for each lock");
    }
    pending.holder = task_;
    return {lock_domain::release_deferred, &pending};
  }

private:
  lock_domain* domain_;
  detail::task_identity task_;
  std::size_t resource_;
};

}  // namespace ballast
