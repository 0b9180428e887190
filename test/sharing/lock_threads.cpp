// The lock on real threads, under ThreadSanitizer.

#include <ballast/accelerator_lock.hpp>

#include "test/support/random.hpp"
#include "test/support/refusal.hpp"

#include <chrono>
#include <future>

namespace ballast::test {
namespace {

const auto semaphore = shared_resource::semaphore;

/// Runs `work` on a new thread, and returns once that thread waits in the domain.
template <class Work>
std::future<void> start_waiter(const lock_domain& domain, Work work) {
  const std::size_t before = domain.waiting();
  std::future<void> thread = std::async(std::launch::async, work);
  while (domain.waiting() == before) {
    REQUIRE(thread.wait_for(std::chrono::microseconds(100)) == std::future_status::timeout);
  }
  return thread;
}

bool can_lock(lock_domain& domain, int priority, std::size_t resource) {
  priority_lock lock(lock_task(domain, priority), resource);
  return std::unique_lock(lock, std::try_to_lock).owns_lock();
}

TEST_CASE("waiters are served by priority, then by arrival, and a newcomer does not overtake") {
  lock_domain domain({shared_resource::accelerator(5, 0)});
  priority_lock first(lock_task(domain, 1), 0);
  first.lock();
  std::vector<int> order;
  std::vector<std::future<void>> threads;
  for (const int name : {20, 50, 30, 51, 21}) {
    threads.push_back(start_waiter(domain, [&, name] {
      priority_lock lock(lock_task(domain, name / 10), 0);
      const std::lock_guard guard(lock);  // NOLINT(modernize-use-scoped-lock): it must work too
      order.push_back(name);
    }));
  }
  first.unlock();
  const std::scoped_lock last(first);
  CHECK(order == std::vector{50, 51, 30, 20, 21});
}

TEST_CASE("an accelerator's level is its bar, until a waiter raises it") {
  lock_domain domain({shared_resource::accelerator(5, 2), semaphore(5)});
  priority_lock holder(lock_task(domain, 1), 0);
  holder.lock();
  CHECK_FALSE(can_lock(domain, 5, 0));
  CHECK_FALSE(can_lock(domain, 2, 1));
  CHECK(can_lock(domain, 3, 1));
  const auto waiter = start_waiter(domain, [&] {
    priority_lock lock(lock_task(domain, 4), 0);
    const std::scoped_lock guard(lock);
  });
  CHECK_FALSE(can_lock(domain, 4, 1));
  CHECK(can_lock(domain, 5, 1));
  holder.unlock();
  waiter.wait();
}

TEST_CASE("a waiting holder goes on once it inherits a priority above the level") {
  lock_domain domain({shared_resource::accelerator(2, 0), semaphore(3), semaphore(1)});
  priority_lock device(lock_task(domain, 1), 0);
  const lock_task low(domain, 1);
  priority_lock outer(low, 1);
  device.lock();
  outer.lock();
  const auto raiser = start_waiter(domain, [&] {
    priority_lock lock(lock_task(domain, 2), 0);
    const std::scoped_lock guard(lock);
  });
  const auto nester = start_waiter(domain, [&] {
    priority_lock inner(low, 2);
    const std::scoped_lock guard(inner);
    outer.unlock();
  });
  priority_lock high(lock_task(domain, 3), 1);
  high.lock();
  CHECK(domain.waiting() == 1);
  high.unlock();
  device.unlock();
  nester.wait();
  raiser.wait();
}

TEST_CASE("a request after a deferred unlock waits for the callback") {
  lock_domain domain({shared_resource::accelerator(1), semaphore(1)});
  const lock_task task(domain, 1);
  priority_lock device(task, 0);
  priority_lock table(task, 1);
  device.lock();
  const deferred_unlock callback = device.defer_unlock();
  CHECK_FALSE(table.try_lock());
  std::future<void> next = start_waiter(domain, [&] { table.lock(); });
  check_refusal("two threads", [&] { device.lock(); });
  callback.function(callback.data);
  next.get();
  device.unlock();  // It is not held, so the semaphore stays locked.
  CHECK_FALSE(can_lock(domain, 1, 1));
}

TEST_CASE("a guard that ends before the callback leaves the accelerator locked") {
  lock_domain domain({shared_resource::accelerator(1)});
  priority_lock device(lock_task(domain, 1), 0);
  const auto queue_work = [&] {
    const std::scoped_lock guard(device);
    return device.defer_unlock();
  };
  const deferred_unlock callback = queue_work();
  CHECK_FALSE(can_lock(domain, 1, 0));
  callback.function(callback.data);
  CHECK(can_lock(domain, 1, 0));

  queue_work();  // This stream fails, and never calls back.
  priority_lock(lock_task(domain, 1), 0).force_unlock();
  CHECK_FALSE(can_lock(domain, 1, 0));
  device.force_unlock();
  CHECK(can_lock(domain, 1, 0));
}

TEST_CASE("threads that nest in any order and unlock from callbacks exclude each other") {
  constexpr int threads = 8;
  constexpr int rounds = 400;
  lock_domain domain({shared_resource::accelerator(4, 0), shared_resource::accelerator(4, 2),
                      semaphore(4), semaphore(4), semaphore(2)});
  int uses[5] = {};  // Only the protocol guards these.
  const auto work = [&](int id) {
    std::mt19937 random(id);
    const int priority = 1 + id / 2;
    const int semaphores = priority <= 2 ? 3 : 2;
    const lock_task task(domain, priority);
    std::future<void> stream;
    for (int round = 0; round < rounds; ++round) {
      const int accelerator = below(2, random);
      priority_lock device(task, accelerator);
      device.lock();
      stream = std::async(std::launch::async, [&uses, accelerator, done = device.defer_unlock()] {
        ++uses[accelerator];
        done.function(done.data);
      });
      const int first = below(semaphores, random);
      const int second = (first + 1 + below(semaphores - 1, random)) % semaphores;
      priority_lock outer(task, 2 + first);
      priority_lock inner(task, 2 + second);
      const std::scoped_lock outer_guard(outer);
      ++uses[2 + first];
      const std::scoped_lock inner_guard(inner);
      ++uses[2 + second];
    }
  };
  std::vector<std::future<void>> workers(threads);
  for (int id = 0; id < threads; ++id) {
    workers[id] = std::async(std::launch::async, work, id);
  }
  for (std::future<void>& worker : workers) {
    worker.get();
  }
  CHECK(uses[0] + uses[1] == threads * rounds);
  CHECK(uses[2] + uses[3] + uses[4] == 2 * threads * rounds);
}

TEST_CASE("misuse is refused") {
  lock_domain domain(
      {shared_resource::accelerator(2), shared_resource::accelerator(2), semaphore(2)});
  const lock_task task(domain, 2);
  for (const auto& pair : {std::pair(0, 1), std::pair(0, 2), std::pair(2, 0), std::pair(2, 2)}) {
    priority_lock held(task, pair.first);
    const std::scoped_lock guard(held);
    check_refusal(pair.first == pair.second ? "holds already" : "never held with another",
                  [&] { priority_lock(task, pair.second).lock(); });
  }
  check_refusal("held accelerator", [&] { return priority_lock(task, 0).defer_unlock(); });
  check_refusal("ceiling of 2, not 3", [&] { return priority_lock(lock_task(domain, 3), 0); });
  check_refusal("bar of resource 0",
                [] { return lock_domain({shared_resource::accelerator(1, 2)}); });
}

}  // namespace
}  // namespace ballast::test
