// Bad data that only a kernel can find: its kind and place, packed into one word.

#pragma once

#include <ballast/core/status.hpp>
#include <ballast/core/threads.cuh>

#include <cstdint>
#include <string>

namespace ballast::detail {

/// Of several faults in one call, the later kind is reported: it tends to cause the earlier ones.
enum class fault_kind : std::uint8_t {
  none,
  transpose_target,
  transpose_offsets,
  target,
  offsets,
  edge,
  weights,
  problem_offsets,
  source,
  rank,
  matrix_shape,
};

/// Zero when there is no fault. The index is complemented, so that a maximum keeps the lowest.
using fault_word = unsigned long long;

inline constexpr int fault_index_bits = 56;
inline constexpr fault_word fault_index_mask = (fault_word{1} << fault_index_bits) - 1;

/// A fault at index 0. One at index i is this less i.
__host__ __device__ constexpr fault_word first_fault(fault_kind kind) {
  return static_cast<fault_word>(kind) << fault_index_bits | fault_index_mask;
}

/// Where one call's kernels collect their faults.
struct fault_log {
  fault_word* word;         // in the call's scratch, zero at its start
  fault_word* caller_word;  // the env's error word, or null

  __device__ void report(fault_word first, std::uint64_t index) const {
    device_atomic(*word).fetch_max(first - index, cuda::memory_order_relaxed);
  }

  /// Passes `fault` to the caller, unless an earlier one is still unread.
  __device__ void pass_on(fault_word fault) const {
    if (caller_word != nullptr) {
      fault_word unset = 0;
      device_atomic(*caller_word).compare_exchange_strong(unset, fault, cuda::memory_order_relaxed);
    }
  }

  /// Called by the whole grid after the last report. Says whether there was a fault.
  __device__ bool publish() const {
    const fault_word fault = *word;
    if (fault != 0 && blockIdx.x == 0 && threadIdx.x == 0) {
      pass_on(fault);
    }
    return fault != 0;
  }
};

inline status fault_status(fault_word fault) {
  const std::string index = std::to_string(~fault & fault_index_mask);
  const auto invalid = [](const std::string& text) {
    return status(status_code::invalid_data, text);
  };
  const std::string bad_row = "the offsets of row " + index + " fall, or lie outside targets";
  const std::string bad_target = "targets[" + index + "] is out of range";
  switch (static_cast<fault_kind>(fault >> fault_index_bits)) {
    case fault_kind::none: return {};
    case fault_kind::transpose_target: return invalid("graph's transpose: " + bad_target);
    case fault_kind::transpose_offsets: return invalid("graph's transpose: " + bad_row);
    case fault_kind::target: return invalid("graph: " + bad_target);
    case fault_kind::offsets: return invalid("graph: " + bad_row);
    case fault_kind::edge: return invalid("edges: an id of edge " + index + " is out of range");
    case fault_kind::weights:
      return invalid("the weights of problem " + index + " are negative, not finite, or overflow");
    case fault_kind::problem_offsets:
      return invalid("the offsets of problem " + index +
                     " fall, do not span weights, or pass max_items");
    case fault_kind::source: return invalid("sources[" + index + "] is not a vertex of graph");
    case fault_kind::rank: return invalid("matrix " + index + " is rank-deficient, or not finite");
    case fault_kind::matrix_shape:
      return invalid("the shapes of problem " + index +
                     " do not agree, or pass the batch's limits");
  }
  return invalid("the error word was overwritten");
}

}  // namespace ballast::detail
