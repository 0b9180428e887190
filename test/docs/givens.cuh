// The names that each page's code takes for granted. None of it is ever run.

#pragma once

#include <ballast/collective_allocator.cuh>
#include <ballast/fpgrowth.cuh>
#include <ballast/frontier_queue.cuh>
#include <ballast/partition.cuh>

#include "test/docs/torch.hpp"
#include "test/emulator/instructions/lanewise.hpp"
#include "test/emulator/probe.hpp"

#include <doctest/doctest.h>

namespace docs {

using ballast::span;

extern cudaStream_t stream;
extern span<std::byte> workspace;
extern ballast::env env;
extern ballast::csr_view<int, int> graph;
extern span<int> offsets, targets, depths, parents, sources, destinations, items;
extern int source, columns, vertices;

namespace aggregate_page {
extern int width;
extern float *features, *results;
extern ballast::matrix_view<float> x, y, dx, dy;
extern ballast::matrix_view<int> arg;
extern ballast::aggregate_input<float> weighted_x;
extern span<float> weights, dweights, scales;
extern ballast::aggregate_plan<> plan;
}  // namespace aggregate_page

namespace collective_allocator_page {
extern int blocks, count, *lengths, **lists;
extern ballast::arena memory;
extern span<const int> sizes;
extern span<std::uint64_t> offsets;
}  // namespace collective_allocator_page

namespace emulator_page {
using namespace ballast::emulator;
void run_the_algorithm();
}  // namespace emulator_page

namespace fpgrowth_page {
extern ballast::csr_view<int, int> transactions;
extern ballast::fpgrowth_options options;
extern ballast::itemsets<int> found;
}  // namespace fpgrowth_page

namespace frontier_queue_page {
extern int *weights, *distances;
constexpr int count = 1;
__device__ void process(int item);
__device__ bool is_active(int item);
}  // namespace frontier_queue_page

namespace job_scheduler_page {
extern ballast::gpu_cluster cluster;
}  // namespace job_scheduler_page

namespace partition_page {
struct sample {
  int tokens;
};
extern std::vector<sample> samples;
extern std::vector<std::int64_t> tokens;
extern std::vector<double> seconds;
extern span<std::int64_t> makespans;
__device__ span<const int> weights;
__device__ span<int> part_of;
constexpr int parts = 1, max_items = 1, warps_per_block = 1, warp = 0;
}  // namespace partition_page

namespace tree_grouping_page {
extern std::vector<ballast::tree_shape> trees;
extern int epoch, rank;
double mean_loss(const std::vector<int>& group);
void backward(double loss);
void average_gradients_and_step();
}  // namespace tree_grouping_page

}  // namespace docs
