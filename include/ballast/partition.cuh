// LPT and MULTIFIT on the device: collectives for your kernels, a call that solves many problems,
// and the partitioner concept that algorithms take as a policy.
//
// The steps are the host's own (partition/greedy.hpp), so for integer weights the results are too.

#pragma once

#include <ballast/partition.hpp>
#include <ballast/partition/batch.cuh>
#include <ballast/partition/collectives.cuh>
#include <ballast/partition/partitioner.cuh>

#include <cstddef>
#include <cstdint>

namespace ballast {

/// `lpt` or `multifit` as a partitioner that never waits.
template <class Method = lpt>
struct device_partitioner {
  using policy =
      batch_partition_policy<Method, 128, 0>;  // one problem has no use for single threads

  static std::size_t workspace_bytes(std::size_t items, int /*parts*/) {
    const partition_batch<std::int64_t> shape{as_span<const std::int64_t>(nullptr, items), {}};
    return partition_each_workspace_bytes<policy>(shape);
  }

  [[gnu::visibility("hidden")]] static status partition(span<const std::int64_t> weights, int parts,
                                                        span<int> part_of, const env& where = {}) {
    return partition_each<policy>(partition_batch<std::int64_t>{weights, {}}, parts, part_of,
                                  where);
  }
};

}  // namespace ballast
