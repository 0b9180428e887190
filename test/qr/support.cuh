// Test matrices on the device, in either layout, with a margin that nothing may touch.

#pragma once

#include "examples/support/device_qr.cuh"
#include "test/qr/reference.hpp"
#include "test/support/device.cuh"
#include "test/support/random.hpp"

namespace ballast::test {

using support::device_array;

enum class layout : std::uint8_t { columns, rows };

inline layout any_layout(std::mt19937& random) { return static_cast<layout>(below(2, random)); }

/// One for each SM count, which tests change on the emulator.
inline qr_context& context() {
  static auto* const shared = new std::map<int, qr_context>;  // CUDA may be gone at exit
  int sms = 0;
  require_ok(cudaDeviceGetAttribute(&sms, cudaDevAttrMultiProcessorCount, 0));
  return (*shared)[sms];
}

/// Matrices of one shape.
template <class T>
class on_device {
public:
  explicit on_device(const std::vector<matrix>& all, layout order = layout::columns)
      : rows_(all[0].rows),
        columns_(all[0].columns),
        count_(static_cast<int>(all.size())),
        order_(order) {
    std::vector<T> values(static_cast<std::size_t>(count_) * stride(), margin);
    for_each(values, [&](T& value, int which, int i, int j) { value = all[which](i, j); });
    memory_ = device_array<T>(values);
  }

  explicit on_device(const matrix& one, layout order = layout::columns)
      : on_device(std::vector{one}, order) {}

  /// An output, which starts as NaN.
  on_device(int m, int n, layout order = layout::columns, int count = 1)
      : on_device(std::vector(count, matrix(m, n, [](int, int) { return std::nan(""); })), order) {}

  matrix_view<T> view() const { return view_of(memory_.data()); }
  matrix_batch<T> batch() const { return {view(), count_, stride()}; }

  std::vector<matrix> all() const {
    std::vector<T> values = memory_.to_host();
    std::vector<matrix> result(count_, identity(rows_, columns_));
    for_each(values, [&](T& value, int which, int i, int j) {
      result[which].values[j * rows_ + i] = std::exchange(value, margin);
    });
    CHECK(std::all_of(values.begin(), values.end(), [](T value) { return value == margin; }));
    return result;
  }

  matrix get() const { return all()[0]; }

private:
  static constexpr T margin = 12345;

  std::int64_t stride() const { return std::int64_t{rows_ + 3} * (columns_ + 3); }

  matrix_view<T> view_of(T* data) const {
    return order_ == layout::rows ? row_major(data, rows_, columns_, columns_ + 3)
                                  : column_major(data, rows_, columns_, rows_ + 3);
  }

  template <class Visit>
  void for_each(std::vector<T>& values, Visit visit) const {
    for (int which = 0; which < count_; ++which) {
      const matrix_view<T> host = view_of(values.data() + which * stride());
      for (int j = 0; j < columns_; ++j) {
        for (int i = 0; i < rows_; ++i) {
          visit(host(i, j), which, i, j);
        }
      }
    }
  }

  int rows_;
  int columns_;
  int count_;
  layout order_;
  device_array<T> memory_;
};

/// The factors that `call(view, tau)` makes of `a`.
template <class T, class Call>
factors factor_with(const matrix& a, layout order, const Call& call) {
  const on_device<T> stored(a, order);
  const device_array<T> tau(a.diagonal());
  require_ok(call(stored.view(), tau.view()));
  const std::vector<T> scales = tau.to_host();
  return {stored.get(), {scales.begin(), scales.end()}};
}

template <class T, class Policy = qr_policy<>>
factors factor(const matrix& a, layout order = layout::columns, const env& where = {}) {
  return factor_with<T>(
      a, order, [&](auto view, auto tau) { return qr<Policy>(context(), view, tau, where); });
}

/// Judges R without Q, as R'R = A'A, which also holds where R is not unique.
template <class T>
void check_r(const matrix& r, const matrix& a) {
  long double worst = 0;
  for (int j = 0; j < a.columns; ++j) {
    for (int k = 0; k <= j; ++k) {
      long double gap = 0;
      for (int i = 0; i < a.rows; ++i) {
        gap += static_cast<long double>(a(i, j)) * a(i, k);
        gap -= i < r.rows ? static_cast<long double>(r(i, j)) * r(i, k) : 0;
      }
      worst = std::abs(gap) <= worst ? worst : std::abs(gap);
      REQUIRE(!std::isnan(gap));
    }
  }
  CHECK(worst <= 30 * epsilon<T> * a.norm() * a.norm());
  CHECK(r.values == upper(r, r.rows).values);
  for (int i = 0; i < r.rows; ++i) {
    REQUIRE(r(i, i) >= 0);
  }
}

}  // namespace ballast::test
