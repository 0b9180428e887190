// Row-major features that own their device memory, and their way to and from the host's doubles.

#pragma once

#include <ballast/aggregate/feature_tile.cuh>
#include <ballast/io/dense_matrix.hpp>

#include "examples/support/device_array.cuh"
#include "examples/support/host_aggregate.hpp"

#include <cstdint>
#include <type_traits>
#include <vector>

namespace ballast::support {

template <class T>
constexpr roundings roundings_of() {
  if constexpr (std::is_same_v<T, double>) {
    return {0x1p-53, 0x1p-53};
  } else if constexpr (std::is_same_v<T, __half>) {
    return {0x1p-24, 0x1p-11, 0x1p-24};
  } else {
    return std::is_same_v<T, float> ? roundings{0x1p-24, 0x1p-24, 0x1p-149}
                                    : roundings{0x1p-24, 0x1p-8, 0x1p-133};
  }
}

/// In [-1, 1), and exact in type `T`.
template <class T>
io::dense_matrix random_features(std::int64_t rows, std::int64_t width, std::uint64_t seed = 1) {
  using namespace detail::aggregation;
  io::dense_matrix x(rows, width);
  std::uint64_t counter = detail::mix_bits(seed);
  for (double& value : x.values) {
    const double drawn = static_cast<double>(detail::mix_bits(++counter) >> 11) * 0x1p-52 - 1;
    value = widen(narrow<T>(static_cast<accumulator_t<T>>(drawn)));
  }
  return x;
}

template <class T>
class device_features {
public:
  /// Rows lie `padding` elements apart, and the first starts after `shift` elements.
  explicit device_features(const io::dense_matrix& values, int padding = 0, int shift = 0)
      : rows_(values.rows), width_(values.columns), stride_(width_ + padding), shift_(shift) {
    std::vector<T> stored(shift + rows_ * stride_, from_double(padding_value));
    for (std::int64_t row = 0; row < rows_; ++row) {
      for (std::int64_t column = 0; column < width_; ++column) {
        stored[shift_ + row * stride_ + column] = from_double(values(row, column));
      }
    }
    memory_ = device_array<T>(stored);
  }

  matrix_view<T> view() const { return row_major(memory_.data() + shift_, rows_, width_, stride_); }

  io::dense_matrix to_host() const {
    const std::vector<T> stored = memory_.to_host();
    io::dense_matrix values(rows_, width_);
    for (std::int64_t row = 0; row < rows_; ++row) {
      for (std::int64_t column = 0; column < width_; ++column) {
        values(row, column) = to_double(stored[shift_ + row * stride_ + column]);
      }
    }
    return values;
  }

  bool padding_is_intact() const {
    const std::vector<T> stored = memory_.to_host();
    for (std::int64_t i = 0; i < static_cast<std::int64_t>(stored.size()); ++i) {
      const bool is_padding = i < shift_ || (i - shift_) % stride_ >= width_;
      if (is_padding && to_double(stored[i]) != padding_value) {
        return false;
      }
    }
    return true;
  }

private:
  static constexpr double padding_value = 96;

  static T from_double(double value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<T>(value);
    } else {
      return detail::aggregation::narrow<T>(static_cast<float>(value));
    }
  }

  static double to_double(T value) {
    if constexpr (std::is_arithmetic_v<T>) {
      return static_cast<double>(value);
    } else {
      return detail::aggregation::widen(value);
    }
  }

  std::int64_t rows_;
  std::int64_t width_;
  std::int64_t stride_;
  int shift_;
  device_array<T> memory_;
};

}  // namespace ballast::support
