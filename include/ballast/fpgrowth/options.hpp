// What a caller asks the miner for.

#pragma once

#include <ballast/core/status.hpp>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>

namespace ballast {

/// A ratio from 0 to 1 that is compared in integers.
struct fraction {
  fraction(std::uint64_t top, std::uint64_t bottom) : numerator(top), denominator(bottom) {}

  /// The simplest fraction that rounds to `value`, so 0.28 is 7/25 and 5.0 / 6 is 5/6. A positive
  /// value counts as 1e-18 at least. One that is not from 0 to 1 gives a fraction that every call
  /// refuses.
  template <class Real, class = std::enable_if_t<std::is_arithmetic_v<Real>>>
  fraction(Real value) : numerator(value == 1 ? 1 : 0), denominator(value >= 0 && value <= 1) {
    if constexpr (std::is_floating_point_v<Real>) {
      if (value > 0 && value < 1) {
        using rounded = std::conditional_t<std::is_same_v<Real, float>, float, double>;
        simplify(static_cast<rounded>(std::max<Real>(value, 1e-18)));
      }
    }
  }

  bool is_valid() const { return denominator > 0 && numerator <= denominator; }

  /// This much of `whole`, rounded up; 0 if this is not valid.
  std::uint64_t of(std::uint64_t whole) const {
    return is_valid() ? (__uint128_t{whole} * numerator + denominator - 1) / denominator : 0;
  }

  std::uint64_t numerator;
  std::uint64_t denominator;

private:
  struct wide_ratio {
    __uint128_t top;
    __uint128_t bottom;
  };

  /// Follows the continued fractions of both ends of `value`'s rounding interval until they part.
  template <class Real>
  void simplify(Real value) {
    const int scale = std::numeric_limits<Real>::digits - std::ilogb(value);
    const auto halfway_to = [&](Real neighbour) {
      return wide_ratio{static_cast<__uint128_t>(std::ldexp(value, scale)) +
                            static_cast<__uint128_t>(std::ldexp(neighbour, scale)),
                        __uint128_t{2} << scale};
    };
    wide_ratio low = halfway_to(std::nextafter(value, Real{0}));
    wide_ratio high = halfway_to(std::nextafter(value, Real{2}));
    wide_ratio before{0, 1};
    wide_ratio best{1, 0};
    for (bool have_parted = false; !have_parted;) {
      const __uint128_t whole = low.top / low.bottom;
      have_parted = (whole + 1) * high.bottom < high.top;
      const __uint128_t term = have_parted ? whole + 1 : whole;
      before =
          std::exchange(best, {term * best.top + before.top, term * best.bottom + before.bottom});
      const wide_ratio next_high{low.bottom, low.top - whole * low.bottom};
      low = {high.bottom, high.top - whole * high.bottom};
      high = next_high;
    }
    numerator = static_cast<std::uint64_t>(best.top);
    denominator = static_cast<std::uint64_t>(best.bottom);
  }
};

/// An itemset is frequent if at least this many transactions hold it.
struct min_count {
  std::int64_t transactions;
};

/// An itemset is frequent if at least this share of the transactions hold it.
struct min_support {
  fraction share;
};

enum class itemset_kind : std::uint8_t {
  frequent,
  closed,   // no superset has the same support
  maximal,  // no superset is frequent
};

/// Part `index` of a job that is split `count` ways.
struct fpgrowth_shard {
  int index = 0;
  int count = 1;
};

struct fpgrowth_progress {
  bool listing;            // false while counting, which a call may do first and more than once
  double done;             // an estimate that rises from 0 to 1 in each count or listing
  std::uint64_t itemsets;  // found in it so far
};

struct fpgrowth_options {
  fpgrowth_options(min_count least) : threshold(least) {}
  fpgrowth_options(min_support least) : threshold(least) {}

  std::variant<min_count, min_support> threshold;
  itemset_kind kind = itemset_kind::frequent;

  /// Leaves out longer itemsets. It does not change which ones are closed or maximal.
  std::optional<std::int64_t> max_length;

  /// Keeps the k most frequent itemsets. Which of those tied for last place are kept may vary.
  std::optional<std::int64_t> top_k;

  fpgrowth_shard shard;

  /// The most scratch memory to use, in bytes. By default, `fpgrowth_workspace_bytes`.
  std::optional<std::size_t> memory_budget;

  /// Called between launches, on the calling thread. Returning false cancels the call.
  std::function<bool(const fpgrowth_progress&)> on_progress;
};

namespace detail::fp {

inline status check_positive(const char* name, std::int64_t value) {
  return value >= 1 ? status{}
                    : invalid_argument(std::string(name) + " is " + std::to_string(value) +
                                       ", but must be at least 1");
}

inline status check_options(const fpgrowth_options& options) {
  if (const auto* const support = std::get_if<min_support>(&options.threshold)) {
    if (!support->share.is_valid() || support->share.numerator == 0) {
      return invalid_argument("min_support must be above 0, and at most 1");
    }
  } else {
    BALLAST_TRY(check_positive("min_count", std::get<min_count>(options.threshold).transactions));
  }
  BALLAST_TRY(check_positive("max_length", options.max_length.value_or(1)));
  BALLAST_TRY(check_positive("top_k", options.top_k.value_or(1)));
  const auto [index, count] = options.shard;
  if (index < 0 || index >= count) {
    return invalid_argument("there is no shard " + std::to_string(index) + " of " +
                            std::to_string(count) + "; they are numbered from 0");
  }
  if (options.top_k && count > 1) {
    return invalid_argument("top_k needs the whole job, but shard names a part of it");
  }
  return {};
}

/// The threshold as a count, from 1 to `transactions + 1`.
inline unsigned threshold_count(const fpgrowth_options& options, std::int64_t transactions) {
  const auto* const support = std::get_if<min_support>(&options.threshold);
  const std::int64_t count = support != nullptr
                                 ? static_cast<std::int64_t>(support->share.of(transactions))
                                 : std::get<min_count>(options.threshold).transactions;
  return static_cast<unsigned>(std::clamp<std::int64_t>(count, 1, transactions + 1));
}

}  // namespace detail::fp
}  // namespace ballast
