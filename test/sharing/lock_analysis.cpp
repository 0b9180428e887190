// The analysis and the simulator: against cases worked by hand, and against each other.

#include <ballast/accelerator_lock.hpp>

#include "examples/support/task_sets.hpp"
#include "test/support/random.hpp"
#include "test/support/refusal.hpp"

namespace ballast::test {
namespace {

using times = std::vector<ticks>;

const auto compute = task_step::compute;
const auto offload = task_step::offload;
const auto lock = task_step::lock;
const auto unlock = task_step::unlock;
const auto semaphore = shared_resource::semaphore;

periodic_task task(int priority, ticks offset, std::vector<task_step> steps) {
  return {priority, 100, 100, std::move(steps), offset};
}

times simulated(const task_set& set) {
  times responses;
  for (const task_record& record : simulate_tasks(set, 100).tasks) {
    responses.push_back(record.worst_response);
  }
  return responses;
}

/// With -1 for a task that may be late.
times bounded(const task_set& set) {
  times responses;
  for (const std::optional<response_bound>& bound : response_bounds(set)) {
    responses.push_back(bound ? bound->response : -1);
  }
  return responses;
}

TEST_CASE("a low bar lets accelerators overlap, and lets two lower tasks block a higher one") {
  const task_set plain{{shared_resource::accelerator(3), shared_resource::accelerator(3)},
                       {task(1, 0, {offload(0, 10)}), task(2, 11, {offload(1, 10)}),
                        task(3, 1, {offload(0, 3), offload(1, 3)})}};
  CHECK(simulated(plain) == times{10, 15, 15});
  CHECK(bounded(plain) == times{26, 26, 16});
  CHECK(simulated(support::with_bars(plain, 0)) == times{10, 10, 23});
  CHECK(bounded(support::with_bars(plain, 0)) == times{26, 56, 36});
  CHECK(simulate_tasks(plain, 100).accelerator_use == doctest::Approx(0.13));
}

TEST_CASE("a holder passes an accelerator's level with the priority that it inherits") {
  // The waiter raises the accelerator's level to 2 while the lowest task is in its outer section.
  // By its own priority, that task could not nest until time 50, and the highest would wait too.
  const task_set set{{shared_resource::accelerator(2, 0), semaphore(3), semaphore(1)},
                     {task(1, 0, {offload(0, 50)}),
                      task(1, 1, {lock(1), compute(3), lock(2), compute(1), unlock(2), unlock(1)}),
                      task(2, 2, {offload(0, 1)}), task(3, 3, {lock(1), compute(1), unlock(1)})}};
  CHECK(bounded(set)[3] == 5);
  CHECK(simulated(set) == times{50, 4, 49, 3});
}

TEST_CASE("a full CPU is schedulable, and an overloaded one is late however long the deadline") {
  task_set set{{}, {{3, 3, 3, {compute(1)}}, {2, 3, 3, {compute(2)}}}};
  set.tasks.push_back({1, max_ticks, max_ticks, {compute(1)}});
  CHECK(bounded(set) == times{1, 3, -1});
}

TEST_CASE("no response passes its bound, and nothing deadlocks") {
  int checked = 0;
  int reached = 0;
  int past_one_section = 0;
  for_each_seed(20'000, [&](std::mt19937& random) {
    const support::task_set_shape shape{
        2 + below(6, random),         1 + below(3, random), below(5, random),
        1 + below(3, random),         1 + below(8, random), 1 + below(20, random),
        0.2 + below(7, random) / 10.0};
    task_set set = support::random_task_set(shape, random);
    if (below(4, random) == 0) {  // Equal priorities, and ceilings with room to spare.
      for (periodic_task& each : set.tasks) {
        each.priority = (each.priority + 1) / 2;
      }
    }
    const times at_ceilings = bounded(set);
    for (shared_resource& resource : set.resources) {
      const int bars[] = {0, resource.ceiling, below(resource.ceiling + 1, random)};
      resource.bar = bars[below(3, random)];
    }
    const times bounds = bounded(set);
    const task_simulation run = simulate_tasks(set, 20 * set.tasks[0].period);
    for (std::size_t i = 0; i < bounds.size(); ++i) {
      if (bounds[i] >= 0) {
        REQUIRE(run.tasks[i].worst_response <= bounds[i]);
        ++checked;
        reached += static_cast<int>(run.tasks[i].worst_response == bounds[i]);
        past_one_section += static_cast<int>(run.tasks[i].worst_response > at_ceilings[i]);
      }
    }
  });
  MESSAGE(checked, " bounds, ", reached, " reached, ", past_one_section, " past max(A, S)");
  // The sets are hard enough to expose a bound that is too low.
  CHECK(reached > 1000);
  CHECK(past_one_section > 0);
}

TEST_CASE("the lowest bars keep the deadlines, and none can go lower") {
  int in_between = 0;
  for_each_seed(300, [&](std::mt19937& random) {
    task_set set = support::random_task_set({}, random);
    const auto found = lowest_bars(support::with_bars(set, 0));
    REQUIRE(found.has_value() == is_schedulable(set));
    set.resources = found.value_or(set.resources);
    CHECK(is_schedulable(set) == found.has_value());
    for (shared_resource& resource : set.resources) {
      if (resource.is_accelerator && resource.bar > 0) {
        in_between += static_cast<int>(resource.bar < resource.ceiling);
        --resource.bar;
        CHECK_FALSE(is_schedulable(set));
        ++resource.bar;
      }
    }
  });
  CHECK(in_between > 10);
}

TEST_CASE("a task that breaks a rule is refused") {
  const auto refused = [](const char* words, const periodic_task& bad) {
    const task_set set{{shared_resource::accelerator(2), semaphore(2), semaphore(2)}, {bad}};
    check_refusal(words, [&] { return response_bounds(set); });
    check_refusal(words, [&] { return simulate_tasks(set, 1); });
  };
  refused("never held with another", task(1, 0, {lock(1), offload(0, 1), unlock(1)}));
  refused("task 0: resource 0 is for priorities from 1 to", task(3, 0, {offload(0, 1)}));
  refused("no resource 3", task(1, 0, {offload(3, 1)}));
  refused("offloads to a semaphore", task(1, 0, {offload(1, 1)}));
  refused("not nested", task(1, 0, {lock(1), lock(2), compute(1), unlock(1), unlock(2)}));
  refused("ends with a semaphore", task(1, 0, {lock(1), compute(1)}));
  refused("deadline <= period", {1, 10, 11, {compute(1)}});
}

}  // namespace
}  // namespace ballast::test
