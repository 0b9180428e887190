// The device's partitions against the host's, and the partitioner concept.

#include <ballast/partition.cuh>

#include "examples/support/device_array.cuh"
#include "examples/support/workloads.hpp"
#include "test/support/device.cuh"
#include "test/support/random.hpp"
#include "test/support/reliability.cuh"

#include <cmath>
#include <limits>

namespace ballast::test {
namespace {

using support::device_array;

/// With zeros, ties, or loads past 32 bits, as far as `Weight` allows.
template <class Weight>
std::vector<Weight> random_weights(int count, std::mt19937& random) {
  constexpr std::int64_t widest =
      std::is_integral_v<Weight> && sizeof(Weight) == 8 ? 1LL << 53 : 1 << 20;
  constexpr std::int64_t ranges[][2] = {{0, 3}, {20, 40}, {0, 1000}, {1, widest}};
  const auto [least, most] = ranges[below(4, random)];
  std::vector<Weight> weights;
  for (const std::int64_t weight : support::uniform_weights(count, least, most, random())) {
    weights.push_back(static_cast<Weight>(weight) / (std::is_integral_v<Weight> ? 1 : 8));
  }
  return weights;
}

template <class Method, class Weight>
void check_batches(int seeds) {
  for_each_schedule(seeds, [](std::mt19937& random, const env& where) {
    const int parts = 1 + below(below(3, random) == 0 ? 200 : 12, random);
    constexpr int hints[] = {32, 128, 500};  // a thread, a tile, and a sort beforehand
    const int most_items = hints[below(3, random)];
    std::vector<Weight> weights;
    std::vector<int> offsets{0};
    std::vector<int> expected_parts;
    std::vector<load_t<Weight>> expected_makespans;
    for (int problems = below(most_items == 32 ? 80 : 12, random); problems > 0; --problems) {
      const int edge_sizes[] = {0, 1, most_items, std::min(most_items, 128)};
      const int count =
          below(3, random) == 0 ? edge_sizes[below(4, random)] : below(most_items, random);
      const std::vector<Weight> problem = random_weights<Weight>(count, random);
      const auto expected = partition<Method>(problem, parts);
      weights.insert(weights.end(), problem.begin(), problem.end());
      offsets.push_back(static_cast<int>(weights.size()));
      expected_parts.insert(expected_parts.end(), expected.part_of.begin(), expected.part_of.end());
      expected_makespans.push_back(expected.makespan);
    }
    const device_array<Weight> device_weights(weights);
    const device_array<int> device_offsets(offsets);
    const device_array<int> part_of(weights.size());
    const device_array<load_t<Weight>> makespans(expected_makespans.size());
    const partition_batch batch{device_weights.view(), device_offsets.view(), most_items};
    require_ok(partition_each<batch_partition_policy<Method>>(
        batch, parts, {part_of.view(), makespans.view()}, where));
    CHECK(part_of.to_host() == expected_parts);
    CHECK(makespans.to_host() == expected_makespans);
  });
}

TEST_CASE("batches equal the host's results") {
  check_batches<lpt, std::int64_t>(24);
  check_batches<multifit, std::int64_t>(18);
  check_batches<multifit, float>(12);
}

constexpr int most_parts = 40;
constexpr int block_threads = 64;

template <class Collective, int Groups, class Weight>
__global__ void partition_twice(span<const Weight> weights, int parts, int* part_of,
                                load_t<Weight>* makespans) {
  __shared__ typename Collective::TempStorage storage[Groups];
  const int group = threadIdx.x * Groups / block_threads;
  const span<int> mine(part_of + group * weights.size(), weights.size());
  Collective(storage[group]).partition(weights, 1, mine);  // the storage is reusable at once
  makespans[threadIdx.x] = Collective(storage[group]).partition(weights, parts, mine);
}

template <class Collective, int Groups, class Weight>
void check_collective(const std::vector<Weight>& weights, int parts, std::vector<int> expected,
                      load_t<Weight> makespan) {
  const device_array<Weight> input(weights);
  const device_array<int> part_of(Groups * weights.size());
  const device_array<load_t<Weight>> makespans(block_threads);
  partition_twice<Collective, Groups, Weight>
      <<<1, block_threads>>>(input.view(), parts, part_of.data(), makespans.data());
  std::vector<int> each_group;
  for (int group = 0; group < Groups; ++group) {
    each_group.insert(each_group.end(), expected.begin(), expected.end());
  }
  CHECK(part_of.to_host() == each_group);
  CHECK(makespans.to_host() == std::vector(block_threads, makespan));
}

using by_warp = warp_partition<int, 3, most_parts>;
using by_block = block_partition<double, block_threads, 5, most_parts, multifit>;

TEST_CASE("the collectives equal the host's results") {
  for_each_schedule(30, [](std::mt19937& random, const env& /*where*/) {
    const int parts = 1 + below(most_parts, random);
    const auto small = random_weights<int>(below(by_warp::max_items + 1, random), random);
    const auto greedy = partition<lpt>(small, parts);
    check_collective<by_warp, 2>(small, parts, greedy.part_of, greedy.makespan);
    const auto large = random_weights<double>(below(by_block::max_items + 1, random), random);
    const auto packed = partition<multifit>(large, parts);
    check_collective<by_block, 1>(large, parts, packed.part_of, packed.makespan);
  });
}

TEST_CASE("the collectives mark bad weights and sizes") {
  const std::vector<int> marked(3, partition_invalid);
  check_collective<by_warp, 2>(std::vector{4, -1, 0}, 2, marked, partition_invalid);
  check_collective<by_warp, 2>(std::vector{4, 1, 0}, 0, marked, partition_invalid);
  check_collective<by_warp, 2>(std::vector{4, 1, 0}, most_parts + 1, marked, partition_invalid);
  check_collective<by_warp, 2>(std::vector(97, 1), 2, std::vector(97, partition_invalid),
                               partition_invalid);
  for (const double bad : {-0.5, std::nan(""), HUGE_VAL, 1.7e308}) {
    check_collective<by_block, 1>(std::vector{1.7e308, bad, 0.0}, 2, marked, partition_invalid);
  }
}

TEST_CASE("a bad weight marks its own problem, and bad offsets mark all") {
  error_word errors;
  const env where = env().reporting_to(errors);
  for (const int count : {3, 100, 300}) {
    for (const std::int64_t bad : {std::int64_t{-1}, INT64_MAX}) {
      std::vector<std::int64_t> weights(2 + count, 5);
      weights[3] = bad;
      const device_array<std::int64_t> input(weights);
      const device_array<int> offsets(std::vector{0, 2, 2 + count});
      const device_array<int> part_of(weights.size());
      const device_array<std::int64_t> makespans(2);
      require_ok(partition_each(partition_batch{input.view(), offsets.view(), count}, 2,
                                {part_of.view(), makespans.view()}, where));
      check_failure(wait(where), status_code::invalid_data, "weights of problem 1");
      std::vector<int> expected{0, 1};
      expected.resize(weights.size(), partition_invalid);
      CHECK(part_of.to_host() == expected);
      CHECK(makespans.to_host() == std::vector<std::int64_t>{5, partition_invalid});
    }
  }

  const device_array<std::int64_t> input(std::vector<std::int64_t>(400, 1));
  const device_array<int> part_of(400);
  for (const std::vector<int>& bounds : std::vector<std::vector<int>>{
           {0, 300, 200, 400}, {0, 200, 401}, {0, 9, -1}, {0, 1, 400}, {0, 200, 399}}) {
    const device_array<int> offsets(bounds);
    require_ok(partition_each(partition_batch{input.view(), offsets.view(), 350}, 2, part_of.view(),
                              where));
    check_failure(wait(where), status_code::invalid_data, "offsets of problem 1");
    CHECK(part_of.to_host() == std::vector(400, partition_invalid));
  }
  const device_array<int> late(std::vector{1, 200, 400});
  require_ok(partition_each(partition_batch{input.view(), late.view()}, 2, part_of.view(), where));
  check_failure(wait(where), status_code::invalid_data, "offsets of problem 0");

  const partition_batch single{input.view()};
  check_failure(partition_each(single, 2, {part_of.view(), input.view().first(2)}),
                status_code::invalid_argument, "makespans has 2");
  check_failure(partition_each(single, 0, part_of.view()), status_code::invalid_argument,
                "parts is 0");
  check_failure(partition_each(single, 4097, part_of.view()), status_code::invalid_argument,
                "4096");
  check_failure(partition_each(single, 2, part_of.view().first(3)), status_code::invalid_argument,
                "part_of has 3");
}

std::vector<int> all_in_last(const std::vector<std::int64_t>& weights, int parts) {
  return std::vector<int>(weights.size(), parts - 1);  // NOLINT(modernize-return-braced-init-list)
}

std::vector<int> one_too_far(const std::vector<std::int64_t>& weights, int parts) {
  return all_in_last(weights, parts + 1);
}

static_assert(is_partitioner<device_partitioner<>> &&
              is_partitioner<host_partitioner<all_in_last>>);
static_assert(!is_partitioner<lpt> && !is_partitioner<int>);

struct partitioner_fixture {
  std::vector<std::int64_t> weights = support::uniform_weights(5000, 0, 999);
  device_array<std::int64_t> input{weights};
  device_array<int> part_of{weights.size()};

  /// As an algorithm would call its policy.
  template <class Partitioner>
  status call(int parts, cudaStream_t on, span<std::byte> memory) {
    using partitioner = checked_partitioner_t<Partitioner>;
    const env where(on, memory.first(partitioner::workspace_bytes(weights.size(), parts)));
    return partitioner::partition(input.view(), parts, part_of.view(), where);
  }
};

TEST_CASE_FIXTURE(partitioner_fixture, "the device partitioner never waits") {
  const device_array<std::byte> workspace(1 << 20);
  for (const int parts : {132, 4096}) {
    captured([&](cudaStream_t on) {
      return call<device_partitioner<>>(parts, on, workspace.view());
    }).replay();
    CHECK(part_of.to_host() == partition<lpt>(weights, parts).part_of);
  }
  require_ok(call<device_partitioner<multifit>>(700, nullptr, workspace.view()));
  CHECK(part_of.to_host() == partition<multifit>(weights, 700).part_of);
}

TEST_CASE_FIXTURE(partitioner_fixture, "a host function as a partitioner") {
  const stream own;
  require_ok(call<host_partitioner<assign_parts<best>>>(7, own.get(), {}));
  CHECK(part_of.to_host() == partition(weights, 7).part_of);
  require_ok(call<host_partitioner<all_in_last>>(7, own.get(), {}));
  CHECK(part_of.to_host() == std::vector(weights.size(), 6));
  check_failure(call<host_partitioner<one_too_far>>(7, own.get(), {}), status_code::invalid_data,
                "from 0 to parts - 1");

  // It must see what the stream has yet to write.
  require_ok(cudaMemsetAsync(input.data(), 0xff, sizeof(std::int64_t), own.get()));
  check_failure(call<host_partitioner<assign_parts<best>>>(7, own.get(), {}),
                status_code::invalid_data, "weight 0 is -1");
}

struct batch_job : partitioner_fixture {
  status run(const env& where) const { return partition_each(batch, 9, part_of.view(), where); }
  void check() const { CHECK(part_of.to_host() == partition<lpt>(weights, 9).part_of); }
  std::size_t workspace_bytes() const { return partition_each_workspace_bytes(batch); }

  partition_batch<std::int64_t> batch{input.view(), {}};
};

TEST_CASE("reliability") { check_reliability<batch_job>("partition_each"); }

}  // namespace
}  // namespace ballast::test
