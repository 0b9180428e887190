// How many itemsets a family stands for, without listing them.

#pragma once

#include <cstdint>

namespace ballast::detail::fp {

struct extent {
  unsigned long long itemsets;
  unsigned long long items;  // their lengths added up, modulo 2^64
  unsigned overflowed;       // nonzero if there are 2^64 itemsets or more

  __host__ __device__ std::uint64_t saturated() const { return overflowed != 0 ? ~0ULL : itemsets; }

  __host__ __device__ friend extent operator+(const extent& a, const extent& b) {
    const unsigned long long itemsets = a.itemsets + b.itemsets;
    return {itemsets, a.items + b.items,
            a.overflowed | b.overflowed | (itemsets < a.itemsets ? 1U : 0U)};
  }
};

/// `value * times / over`, which is whole, as in a step from one binomial coefficient to the next.
__device__ inline std::uint64_t rescale(std::uint64_t value, unsigned times, unsigned over) {
  return value / over * times + value % over * times / over;
}

/// Of the itemsets that have `required` items and any of `optional` more, up to `max_length`.
/// Requires `required <= max_length`.
__device__ inline extent family_extent(unsigned required, unsigned optional, unsigned max_length) {
  constexpr extent too_many{0, 0, 1};
  if (optional <= max_length - required) {
    if (optional >= 64) {
      return too_many;
    }
    const std::uint64_t itemsets = std::uint64_t{1} << optional;
    return {itemsets, itemsets * required + itemsets / 2 * optional, 0};
  }
  extent total{1, required, 0};
  std::uint64_t choices = 1;
  for (unsigned chosen = 1; chosen <= max_length - required; ++chosen) {
    const unsigned left = optional - chosen + 1;
    const std::uint64_t quotient = choices / chosen;
    choices = rescale(choices, left, chosen);
    if (__umul64hi(quotient, left) != 0 || choices < quotient * left) {
      return too_many;
    }
    total = total + extent{choices, choices * (required + chosen), 0};
  }
  return total;
}

}  // namespace ballast::detail::fp
