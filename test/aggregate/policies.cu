// Each policy changes the plan, and none the result.

#include <ballast/partition.cuh>

#include "test/aggregate/support.cuh"

namespace ballast::test {
namespace {

constexpr int columns = 600;

template <class Policy, class Vertex = int, class Offset = int>
aggregate_statistics check_policy() {
  std::mt19937 random(1);
  const test_graph<Vertex, Offset> graph(mixed_graph(columns, random), columns);
  const auto plan = graph.template planned<aggregate_plan<Policy, Vertex, Offset>>();
  const dense_matrix values = support::random_features<float>(columns, 36);
  for (const bool weighted : {false, true}) {
    check_call(plan, graph.host,
               test_input<float>(values, graph.random_factors(weighted, weighted, random)),
               reduce_sum{});
  }
  return plan.statistics();
}

/// Shares what the first two rows have in common, and then a set that no row has.
struct naive_miner {
  template <class Chunk>
  __device__ static void mine(Chunk& chunk) {
    chunk.share(chunk.columns_of(0) & chunk.columns_of(1));
    chunk.share({{1, 1, 1, 1, 1, ~0U}});
  }
};

std::vector<int> all_to_last(const std::vector<std::int64_t>& weights, int parts) {
  std::vector<int> part_of(weights.size(), parts - 1);
  return part_of;
}

TEST_CASE("small bins in degree order, with no miner and no tensor cores") {
  const auto found =
      check_policy<aggregate_policy<bin_policy<64>, degree_order, no_miner, no_tensor_cores>>();
  CHECK(found.bins > check_policy<aggregate_policy<>>().bins);
  CHECK(found.virtual_nodes == 0);
  CHECK(found.dense_chunks == 0);
  CHECK(found.additions >= found.edges);
}

TEST_CASE("large bins in the given order, with a user's miner and a skewed partitioner") {
  using policy = aggregate_policy<bin_policy<256>, given_order, naive_miner, tensor_cores<>,
                                  host_partitioner<all_to_last>>;
  const auto found = check_policy<policy>();
  CHECK(found.virtual_nodes > 0);
  CHECK(found.dense_chunks > 0);
  CHECK(found.tasks > 1);
  CHECK(found.blocks == 1);

  const auto balanced = check_policy<aggregate_policy<>>();
  CHECK(balanced.blocks == balanced.tasks);
}

TEST_CASE("64-bit ids and offsets, with a device partitioner and two tensor parts") {
  using policy = aggregate_policy<bin_policy<>, community_order<>, greedy_miner<>, tensor_cores<2>,
                                  device_partitioner<lpt>, csr_policy<8>>;
  std::mt19937 random(2);
  const test_graph<std::uint64_t, std::int64_t> graph(mixed_graph(columns, random), columns);
  const auto plan = graph.planned<aggregate_plan<policy, std::uint64_t, std::int64_t>>();
  const test_input<float> x(support::random_features<float>(columns, 12));
  check_call<true>(plan, graph.host, x, reduce_min{});

  const device_features<float> y(dense_matrix(graph.rows(), 12));
  require_ok(aggregate(plan, x.view(), y.view()));
  const auto exact = support::aggregate_on_host(graph.host, x.host, reduction::sum);
  CHECK(support::find_aggregate_mistake(y.to_host(), exact, {0x1p-19, 0}) == "");
  CHECK(support::find_aggregate_mistake(y.to_host(), exact, {0x1p-28, 0}) != "");
}

TEST_CASE("the order finds the communities of a rectangular graph") {
  std::mt19937 random(3);
  adjacency rows;
  for (int community = 0; community < 6; ++community) {
    add_block(rows, 128, 300 * community, 300, 10, random);
  }
  std::shuffle(rows.begin(), rows.end(), random);
  const aggregate_statistics found = test_graph<>(rows, 1800).planned().statistics();
  CHECK(found.row_loads < 0.2 * found.edges);  // 0.08 at best, and 0.43 in the given order
}

}  // namespace
}  // namespace ballast::test
