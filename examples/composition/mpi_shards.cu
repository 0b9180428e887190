// FP-growth on several GPUs. Each MPI rank mines one shard of the same baskets, and the ranks talk
// only to add up their results, which rank 0 checks against a run of its own.

#include <ballast/fpgrowth.cuh>

#include <mpi.h>
#include <thrust/device_vector.h>
#include <thrust/host_vector.h>

#include <array>
#include <cstdint>
#include <iostream>
#include <random>
#include <vector>

namespace {

/// The number of itemsets, and a sum of their hashes, which no order of results can change.
using digest = std::array<std::uint64_t, 2>;

template <class T>
thrust::host_vector<T> to_host(ballast::span<const T> values) {
  const auto first = thrust::device_pointer_cast(values.data());
  return {first, first + values.size()};
}

digest mine(const ballast::csr_view<int, int>& baskets, int shard, int shards) {
  ballast::fpgrowth_options options = ballast::min_support{0.03};
  options.shard = {shard, shards};
  ballast::itemsets<int> found;
  ballast::fpgrowth(baskets, options, found).or_throw();

  const auto offsets = to_host(found.view().offsets);
  const auto items = to_host(found.view().items);
  const auto supports = to_host(found.view().supports);
  digest result{found.size(), 0};
  for (std::size_t set = 0; set < found.size(); ++set) {
    std::uint64_t hash = supports[set];
    for (std::int64_t i = offsets[set]; i < offsets[set + 1]; ++i) {
      hash = hash * 1'000'003 + items[i];
    }
    result[1] += hash * hash;
  }
  return result;
}

bool shards_match(int rank, int ranks) {
  std::mt19937 random(1);
  std::vector<int> host_offsets{0};
  std::vector<int> host_items;
  for (int basket = 0; basket < 500; ++basket) {
    for (int i = 0; i < 12; ++i) {
      host_items.push_back(static_cast<int>(random() % 30));
    }
    host_offsets.push_back(static_cast<int>(host_items.size()));
  }
  thrust::device_vector<int> offsets = host_offsets;
  thrust::device_vector<int> items = host_items;
  const ballast::csr_view baskets{ballast::as_span(offsets), ballast::as_span(items)};

  const digest mine_only = mine(baskets, rank, ranks);
  digest all{};
  MPI_Reduce(mine_only.data(), all.data(), all.size(), MPI_UINT64_T, MPI_SUM, 0, MPI_COMM_WORLD);
  if (rank != 0) {
    return true;
  }
  std::cout << "ranks: " << ranks << "\nitemsets: " << all[0] << "\non rank 0: " << mine_only[0]
            << '\n';
  return all == mine(baskets, 0, 1);
}

}  // namespace

int main(int argc, char** argv) {
  int rank = 0;
  int ranks = 0;
  int devices = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  ballast::cuda_status(cudaGetDeviceCount(&devices), "counting devices").or_throw();
  ballast::cuda_status(cudaSetDevice(rank % devices), "choosing a device").or_throw();

  const bool matches = shards_match(rank, ranks);
  MPI_Finalize();
  return matches ? 0 : 1;
}
