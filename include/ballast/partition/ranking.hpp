// From a user's range to what the methods work on: checked weights, in falling order.

#pragma once

#include <ballast/core/counting_sort.hpp>
#include <ballast/partition/fixed_point.hpp>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <iterator>
#include <limits>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace ballast::detail {

struct identity {
  template <class T>
  T operator()(const T& value) const {
    return value;
  }
};

template <class Range, class Projection>
using projected_weight = std::decay_t<
    std::invoke_result_t<Projection&, decltype(*std::begin(std::declval<const Range&>()))>>;

/// std::to_string would show a small double as zero.
template <class Number>
std::string spelled(Number value) {
  std::ostringstream text;
  text << +value;
  return text.str();
}

/// `std::distance` would do, but refuses the iterators of CUDA 12.4's span.
template <class Range, class = void>
inline constexpr bool has_size = false;

template <class Range>
inline constexpr bool has_size<Range, std::void_t<decltype(std::size(std::declval<Range&>()))>> =
    true;

/// `noun` names an element in messages.
template <class Range, class Projection>
auto checked_weights(const Range& items, Projection& projection, const std::string& noun) {
  using weight_type = projected_weight<Range, Projection>;
  static_assert(is_weight<weight_type>,
                "A weight must be an integer or floating-point number; pass a projection");
  std::vector<load_t<weight_type>> weights;
  if constexpr (has_size<Range>) {
    weights.reserve(std::size(items));
  }
  for (const auto& item : items) {
    const weight_type weight = std::invoke(projection, item);
    if (!is_valid_weight(weight)) {
      throw std::invalid_argument(noun + " " + std::to_string(weights.size()) + " is " +
                                  spelled(weight) + ", but must be at least 0 and " +
                                  (std::is_integral_v<weight_type> ? "below 2^63" : "finite"));
    }
    weights.push_back(static_cast<load_t<weight_type>>(weight));
  }
  if (weights.size() > std::numeric_limits<int>::max()) {
    throw std::length_error("there are more than 2^31 - 1 items");
  }
  return weights;
}

template <class Load>
Load checked_sum(const std::vector<Load>& values, const std::string& plural) {
  Load sum = 0;
  for (const Load value : values) {
    if (value > std::numeric_limits<Load>::max() - sum) {
      throw std::overflow_error(
          "the sum of the " + plural + " overflows " +
          (std::is_integral_v<Load> ? "a signed 64-bit integer" : "a double"));
    }
    sum += value;
  }
  return sum;
}

/// Weights in falling order, equal ones in their input order, and where each came from.
struct ranking {
  std::vector<std::int64_t> weights;
  std::vector<int> items;

  /// Puts values that are in rank order back into input order.
  std::vector<int> unranked(const std::vector<int>& by_rank) const {
    std::vector<int> by_item(items.size());
    for (std::size_t rank = 0; rank < items.size(); ++rank) {
      by_item[items[rank]] = by_rank[rank];
    }
    return by_item;
  }
};

inline ranking rank_weights(std::vector<std::int64_t> weights) {
  const std::size_t count = weights.size();
  ranking sorted{std::move(weights), std::vector<int>(count)};
  ranking spare{std::vector<std::int64_t>(count), std::vector<int>(count)};
  std::iota(sorted.items.begin(), sorted.items.end(), 0);

  const int bits = bit_width(std::accumulate(sorted.weights.begin(), sorted.weights.end(),
                                             std::int64_t{0}, std::bit_or<>()));
  const int digit_bits =
      std::clamp(bit_width(count), 4, most_digit_bits);  // few buckets if few items
  for (int shift = 0; shift < bits; shift += digit_bits) {
    counting_sort(
        count, digit_bits, [&](std::size_t i) { return ~sorted.weights[i] >> shift; },
        [&](std::size_t i, std::size_t place) {
          spare.weights[place] = sorted.weights[i];
          spare.items[place] = sorted.items[i];
        });
    std::swap(sorted, spare);
  }
  return sorted;
}

template <class Load>
std::vector<Load> sum_by_part(const std::vector<Load>& weights, const std::vector<int>& part_of,
                              int parts) {
  std::vector<Load> loads(parts);
  for (std::size_t item = 0; item < weights.size(); ++item) {
    loads[part_of[item]] += weights[item];
  }
  return loads;
}

inline std::vector<std::int64_t> count_by_part(const std::vector<int>& part_of, int parts) {
  std::vector<std::int64_t> counts(parts);
  for (const int part : part_of) {
    ++counts[part];
  }
  return counts;
}

}  // namespace ballast::detail
