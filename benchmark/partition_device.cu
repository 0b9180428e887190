// Batches of problems on the device, beside a plain kernel and a round trip to the host.

#include <ballast/partition.cuh>

#include "benchmark/support/device_meter.cuh"
#include "examples/support/workloads.hpp"

#include <string>

namespace ballast::bench {
namespace {

using support::device_array;

constexpr int most_plain_items = 128;
constexpr int most_plain_parts = 32;

/// LPT with a thread a problem: an insertion sort, and a scan of the parts for each item.
__global__ void plain_lpt_kernel(partition_batch<std::int64_t> batch, int parts, int* part_of) {
  detail::grid_for_each(batch.problems(), [&](std::int64_t problem) {
    int order[most_plain_items];
    std::int64_t loads[most_plain_parts] = {};
    const int first = batch.offset(problem);
    const int count = batch.offset(problem + 1) - first;
    for (int i = 0; i < count; ++i) {
      int place = i;
      for (; place > 0 && batch.weights[order[place - 1]] < batch.weights[first + i]; --place) {
        order[place] = order[place - 1];
      }
      order[place] = first + i;
    }
    for (int i = 0; i < count; ++i) {
      int lightest = 0;
      for (int part = 1; part < parts; ++part) {
        lightest = loads[part] < loads[lightest] ? part : lightest;
      }
      loads[lightest] += batch.weights[order[i]];
      part_of[order[i]] = lightest;
    }
  });
}

std::vector<int> even_offsets(int problems, int items) {
  std::vector<int> offsets(problems + 1);
  for (int problem = 0; problem <= problems; ++problem) {
    offsets[problem] = problem * items;
  }
  return offsets;
}

struct operands {
  int problems;
  int items;
  int parts;
  device_array<std::int64_t> weights{
      support::uniform_weights(static_cast<std::size_t>(problems) * items, 1, 1000)};
  device_array<int> offsets{even_offsets(problems, items)};
  device_array<int> part_of{weights.size()};
  partition_batch<std::int64_t> batch{weights.view(), offsets.view(), items};
  device_array<std::byte> workspace{partition_each_workspace_bytes(batch)};
};

template <class Method>
std::vector<int> solve_on_host(const operands& x) {
  const std::vector<std::int64_t> weights = x.weights.to_host();
  std::vector<int> part_of;
  for (auto first = weights.begin(); first != weights.end(); first += x.items) {
    const std::vector<int> solved = assign_parts<Method>({first, first + x.items}, x.parts);
    part_of.insert(part_of.end(), solved.begin(), solved.end());
  }
  return part_of;
}

template <class Method>
void on_device(const operands& x) {
  partition_each<batch_partition_policy<Method>>(x.batch, x.parts, x.part_of.view(),
                                                 {nullptr, x.workspace.view()})
      .or_throw();
}

void plain_lpt(const operands& x) {
  plain_lpt_kernel<<<detail::ceil_div(x.problems, 64), 64>>>(x.batch, x.parts, x.part_of.data());
}

void round_trip(const operands& x) {
  const std::vector<int> part_of = solve_on_host<lpt>(x);
  check(cudaMemcpy(x.part_of.data(), part_of.data(), part_of.size() * sizeof(int),
                   cudaMemcpyDefault));
}

template <class Method>
void add(const std::string& name, void (*call)(const operands&),
         const std::vector<std::int64_t>& shape) {
  const auto run = [=](benchmark::State& state) {
    const operands given{static_cast<int>(shape[0]), static_cast<int>(shape[1]),
                         static_cast<int>(shape[2])};
    call(given);
    if (given.part_of.to_host() != solve_on_host<Method>(given)) {
      throw std::logic_error(name + " differs from the host's result");
    }
    device_meter meter(state);
    meter.set_floor_bytes(given.batch.weights.size_bytes() + given.part_of.view().size_bytes());
    while (state.KeepRunning()) {
      meter.measure([&] { call(given); });
    }
  };
  add_device_benchmark("partition_each/" + name, run, emulator::active() ? 1 : 5)
      ->ArgNames({"problems", "items", "parts"})
      ->Args(shape);
}

void register_all() {
  const int many = emulator::active() ? 1024 : 100'000;
  for (const std::vector<std::int64_t>& shape :
       std::vector<std::vector<std::int64_t>>{{100, 100, 8},
                                              {many, 16, 4},
                                              {many, 48, 8},
                                              {many, 128, 32},
                                              {64, 1000, 64},
                                              {1, 10'000, 132}}) {
    add<lpt>("lpt", on_device<lpt>, shape);
    add<multifit>("multifit", on_device<multifit>, shape);
    if (shape[1] <= most_plain_items) {
      add<lpt>("plain_lpt", plain_lpt, shape);
    }
    if (!emulator::active()) {
      add<lpt>("host_lpt", round_trip, shape);
    }
  }
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) {
  return ballast::bench::run_device_benchmarks(argc, argv, ballast::bench::register_all);
}
