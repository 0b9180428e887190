#include <ballast/partition.cuh>

extern "C" bool call(const ballast::partition_batch<int>& batch, ballast::span<int> part_of) {
  return ballast::partition_each(batch, 8, part_of).ok();
}
