// Matrices on the host, test inputs, and LAPACK as the judge. Everything is judged in double.

#pragma once

#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
void dgeqrf_(const int*, const int*, double*, const int*, double*, double*, const int*, int*);
void sgeqrf_(const int*, const int*, float*, const int*, float*, float*, const int*, int*);
void dormqr_(const char*, const char*, const int*, const int*, const int*, const double*,
             const int*, const double*, double*, const int*, double*, const int*, int*, std::size_t,
             std::size_t);
void dgels_(const char*, const int*, const int*, const int*, double*, const int*, double*,
            const int*, double*, const int*, int*, std::size_t);
}
// NOLINTEND(readability-identifier-naming)

namespace ballast::test {

struct matrix {
  matrix() = default;

  template <class Entry>
  matrix(int m, int n, const Entry& entry) : rows(m), columns(n) {
    for (int j = 0; j < n; ++j) {
      for (int i = 0; i < m; ++i) {
        values.push_back(entry(i, j));
      }
    }
  }

  double operator()(int i, int j) const { return values[j * rows + i]; }
  int diagonal() const { return std::min(rows, columns); }
  int leading() const { return std::max(rows, 1); }

  /// The 1-norm, or NaN.
  long double norm() const {
    long double largest = 0;
    for (int j = 0; j < columns; ++j) {
      long double sum = 0;
      for (int i = 0; i < rows; ++i) {
        sum += std::abs((*this)(i, j));
      }
      largest = sum > largest || std::isnan(sum) ? sum : largest;
    }
    return largest;
  }

  int rows = 0;
  int columns = 0;
  std::vector<double> values;
};

template <class Item, class Make>
std::vector<matrix> map(const std::vector<Item>& items, Make make) {
  std::vector<matrix> result(items.size());
  std::transform(items.begin(), items.end(), result.begin(), make);
  return result;
}

/// LAPACK's, half of C++'s.
template <class T>
inline constexpr double epsilon = std::numeric_limits<T>::epsilon() / 2;

inline matrix identity(int m, int n) {
  return {m, n, [](int i, int j) { return i == j ? 1.0 : 0.0; }};
}

inline matrix upper(const matrix& a, int rows) {
  return {rows, a.columns, [&](int i, int j) { return i <= j ? a(i, j) : 0.0; }};
}

/// Its entries are exact as floats.
inline matrix random_matrix(int m, int n, std::mt19937& random) {
  std::uniform_real_distribution<float> uniform(-1, 1);
  return {m, n, [&](int, int) { return uniform(random); }};
}

/// |a - b| / |scale|.
inline double distance(const matrix& a, const matrix& b, const matrix& scale) {
  REQUIRE(a.rows == b.rows);
  REQUIRE(a.columns == b.columns);
  const long double gap =
      matrix(a.rows, a.columns, [&](int i, int j) { return a(i, j) - b(i, j); }).norm();
  return static_cast<double>(gap == 0 ? 0 : gap / scale.norm());
}

struct factors {
  matrix a;
  std::vector<double> tau;

  /// `side` is "L" or "R", and `operation` "N" or "T".
  matrix times(const char* side, const char* operation, matrix c) const {
    const int k = a.diagonal();
    const int lda = a.leading();
    const int ldc = c.leading();
    const int size = 64 * (c.rows + c.columns + 65);
    std::vector<double> work(size);
    int info = 0;
    dormqr_(side, operation, &c.rows, &c.columns, &k, a.values.data(), &lda, tau.data(),
            c.values.data(), &ldc, work.data(), &size, &info, 1, 1);
    REQUIRE(info == 0);
    return c;
  }

  /// The larger of LAPACK's two ratios. Of a tall Q, 100 columns past the thin one are enough.
  template <class T>
  double ratio(const matrix& original) const {
    const matrix unit = identity(a.rows, std::min(a.rows, a.columns + 100));
    const double residual = distance(times("L", "T", original), upper(a, a.rows), original);
    const double loss = distance(times("L", "T", times("L", "N", unit)), unit, unit);
    return (residual > loss || std::isnan(residual) ? residual : loss) / a.leading() / epsilon<T>;
  }
};

template <class T>
factors lapack_qr(const matrix& a) {
  std::vector<T> values(a.values.begin(), a.values.end());
  std::vector<T> tau(a.diagonal());
  const int lda = a.leading();
  const int size = 64 * (a.columns + 1);
  std::vector<T> work(size);
  int info = 0;
  std::get<sizeof(T) / 8>(std::pair(&sgeqrf_, &dgeqrf_))(&a.rows, &a.columns, values.data(), &lda,
                                                         tau.data(), work.data(), &size, &info);
  return {{a.rows, a.columns, [&](int i, int j) { return values[j * a.rows + i]; }},
          {tau.begin(), tau.end()}};
}

/// X, above what is left of Q'B.
inline matrix lapack_least_squares(matrix a, const matrix& b) {
  matrix x(std::max(a.rows, a.columns), b.columns,
           [&](int i, int j) { return i < b.rows ? b(i, j) : 0; });
  const int lda = a.leading();
  const int ldb = x.leading();
  const int size = 64 * (a.columns + b.columns + 65);
  std::vector<double> work(size);
  int info = 0;
  dgels_("N", &a.rows, &a.columns, &b.columns, a.values.data(), &lda, x.values.data(), &ldb,
         work.data(), &size, &info, 1);
  REQUIRE(info == 0);
  return x;
}

/// With singular values that fall evenly, in the logarithm, from 1 to 1 / `condition`.
inline matrix conditioned(int m, int n, double condition, std::mt19937& random) {
  const int last = std::max(std::min(m, n) - 1, 1);
  const matrix values(
      m, n, [&](int i, int j) { return i == j ? std::pow(condition, -1.0 * i / last) : 0; });
  const matrix left = lapack_qr<double>(random_matrix(m, n, random)).times("L", "N", values);
  return lapack_qr<double>(random_matrix(n, n, random)).times("R", "T", left);
}

/// The kinds that LAPACK's tests use, and some that are hard on a method with a Gram matrix.
template <class T>
std::vector<std::pair<std::string, matrix>> hard_matrices(int m, int n, std::mt19937& random) {
  using limits = std::numeric_limits<T>;
  const matrix a = random_matrix(m, n, random);
  const matrix graded = conditioned(m, n, 0.1 / limits::epsilon(), random);
  const double small = 0.25 * limits::min() / limits::epsilon();
  const double huge = limits::max() / 4 / std::max(m, 1);
  const matrix kahan(m, n, [&](int i, int j) {
    return i > j ? 0 : std::pow(0.98, i) * (i == j ? 1 : -0.2);  // NOLINT(*-nested-conditional-*)
  });
  const matrix mixed_kahan = lapack_qr<double>(a).times("L", "N", kahan);
  const auto of = [&](auto entry) {
    return matrix(m, n, [&](int i, int j) { return static_cast<T>(entry(i, j)); });
  };
  return {
      {"random", a},
      {"zero", of([](int, int) { return 0; })},
      {"ones", of([](int, int) { return 1; })},
      {"diagonal", of([&](int i, int j) { return i == j ? a(i, j) : 0; })},
      {"upper", upper(a, m)},
      {"lower", of([&](int i, int j) { return i >= j ? a(i, j) : 0; })},
      {"ill-conditioned", of(graded)},
      {"singular", of([&](int i, int j) { return j % 7 == 3 ? 0 : a(i, j % 11); })},
      {"Kahan", of(mixed_kahan)},
      {"Vandermonde", of([&](int i, int j) { return std::pow((i + 1.0) / m, j); })},
      {"near underflow", of([&](int i, int j) { return a(i, j) * small; })},
      {"ill-conditioned near underflow", of([&](int i, int j) { return graded(i, j) * small; })},
      {"near overflow", of([&](int i, int j) { return a(i, j) * huge; })},
      {"columns of both", of([&](int i, int j) { return a(i, j) * (j % 2 == 0 ? small : huge); })},
      {"graded rows", of([&](int i, int j) { return a(i, j) * std::pow(small, 1.0 * i / m); })}};
}

}  // namespace ballast::test
