// One partitioner, written once, deals out aggregation's bins, FP-growth's items and QR's matrices.

#include <ballast/aggregate.cuh>
#include <ballast/fpgrowth.cuh>
#include <ballast/qr.cuh>

#include <thrust/device_vector.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <numeric>
#include <vector>

namespace {

using ballast::as_span;

int partitions_made = 0;

/// Heaviest first, back and forth over the parts, as captains pick teams.
std::vector<int> snake_draft(const std::vector<std::int64_t>& weights, int parts) {
  std::vector<int> order(weights.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return weights[a] > weights[b]; });
  std::vector<int> part_of(weights.size());
  for (int rank = 0; rank < static_cast<int>(order.size()); ++rank) {
    const int turn = rank % (2 * parts);
    part_of[order[rank]] = turn < parts ? turn : 2 * parts - 1 - turn;
  }
  ++partitions_made;
  return part_of;
}

using draft = ballast::host_partitioner<snake_draft>;

constexpr int rows = 256;
constexpr int columns = 12;

/// Every row has every column, so a sum of ones is their count.
bool aggregates(const ballast::csr_view<int, int>& graph) {
  using policy = ballast::aggregate_policy<ballast::bin_policy<>, ballast::given_order,
                                           ballast::greedy_miner<>, ballast::tensor_cores<>, draft>;
  thrust::device_vector<float> x(columns, 1);
  thrust::device_vector<float> y(rows);
  ballast::aggregate_plan<policy> plan;
  ballast::plan_aggregate(graph, plan).or_throw();
  ballast::aggregate(plan, ballast::row_major(as_span(x), 1), ballast::row_major(as_span(y), 1))
      .or_throw();
  return y.back() == columns;
}

/// As baskets, the same rows make every set of columns frequent.
bool mines(const ballast::csr_view<int, int>& baskets) {
  using policy = ballast::fpgrowth_policy<ballast::fpgrowth_shape<>, ballast::fpgrowth_forms<>,
                                          ballast::warp_allocator<>, draft>;
  ballast::fpgrowth_options options = ballast::min_count{1};
  std::uint64_t total = 0;
  for (const int shard : {0, 1}) {
    options.shard = {shard, 2};
    std::uint64_t count = 0;
    ballast::fpgrowth_count<policy>(baskets, options, count).or_throw();
    total += count;
  }
  return total == (1U << columns) - 1;
}

/// R's first entry is the norm of the first column, up to its sign.
bool factors() {
  using policy = ballast::qr_policy<ballast::device_panel, ballast::shortest_path_blocking, draft>;
  thrust::device_vector<float> ones(std::size_t{2} * 100 * 40, 1);
  float* const first = ones.data().get();
  thrust::device_vector<ballast::matrix_view<float>> matrices = std::vector{
      ballast::column_major(first, 100, 40), ballast::column_major(first + 4000, 49, 33)};
  thrust::device_vector<float> tau(std::size_t{2} * 40);
  ballast::qr_context context;
  ballast::qr<policy>(context, ballast::mixed_batch{as_span(matrices), 100, 40}, as_span(tau))
      .or_throw();
  const auto is_near = [](float found, float norm) {
    return std::abs(std::abs(found) - norm) < 1e-4;
  };
  return is_near(ones[0], 10) && is_near(ones[4000], 7);
}

}  // namespace

int main() {
  std::vector<int> host_offsets{0};
  std::vector<int> host_targets;
  for (int row = 0; row < rows; ++row) {
    for (int column = 0; column < columns; ++column) {
      host_targets.push_back(column);
    }
    host_offsets.push_back(static_cast<int>(host_targets.size()));
  }
  thrust::device_vector<int> offsets = host_offsets;
  thrust::device_vector<int> targets = host_targets;
  const ballast::csr_view graph{as_span(offsets), as_span(targets), columns};

  const bool all_right = aggregates(graph) && mines(graph) && factors();
  std::cout << "partitions made: " << partitions_made << '\n';
  return all_right && partitions_made == 4 ? 0 : 1;
}
