// Least squares, against LAPACK's gels and certified answers.

#include <ballast/io/read_matrix.hpp>

#include "examples/support/data_folder.hpp"
#include "test/qr/support.cuh"

#include <fstream>

namespace ballast::test {
namespace {

struct solution {
  std::vector<matrix> x;
  std::vector<double> residual_norms;
  std::vector<int> rank_deficient;
};

template <class T>
solution solve(const std::vector<matrix>& inputs, const matrix& side,
               layout order = layout::columns, double tolerance = -1) {
  const int count = static_cast<int>(inputs.size());
  const on_device<T> a(inputs, order);
  const on_device<T> b(std::vector(count, side), order);
  const on_device<T> x(inputs[0].columns, side.columns, order, count);
  const device_array<T> norms(count * side.columns);
  const device_array<int> flags(count);
  require_ok(least_squares(context(), a.batch(), b.batch(), x.batch(),
                           {norms.view(), flags.view(), tolerance}));
  const std::vector<T> found = norms.to_host();
  return {x.all(), {found.begin(), found.end()}, flags.to_host()};
}

double column_norm(const matrix& a, int first_row, int column) {
  double norm = 0;
  for (int i = first_row; i < a.rows; ++i) {
    norm = std::hypot(norm, a(i, column));
  }
  return norm;
}

TEST_CASE_TEMPLATE("least squares agrees with gels", T, float, double) {
  const std::vector<std::array<int, 4>> sizes{{1, 1, 1, 1},    {10, 3, 2, 5},     {3, 10, 2, 5},
                                              {0, 3, 1, 1},    {3, 0, 1, 1},      {9, 4, 0, 1},
                                              {4500, 5, 2, 1}, {150, 70, 100, 1}, {70, 150, 3, 1},
                                              {90, 40, 3, 3},  {40, 90, 3, 3}};
  std::mt19937 random(1);
  for (const auto& [m, n, sides, count] : sizes) {
    for (const layout order : {layout::columns, layout::rows}) {
      std::vector<matrix> inputs(count);
      for (matrix& a : inputs) {
        a = random_matrix(m, n, random);
      }
      const matrix b = random_matrix(m, sides, random);
      const solution ours = solve<T>(inputs, b, order);
      CHECK(ours.rank_deficient == std::vector(count, 0));
      for (int i = 0; i < count; ++i) {
        const matrix theirs = lapack_least_squares(inputs[i], b);
        const matrix x(n, sides, theirs);
        CHECK(distance(ours.x[i], x, x) < 300 * epsilon<T>);
        for (int j = 0; j < sides; ++j) {
          const double norm = n == 0 ? column_norm(b, 0, j) : column_norm(theirs, n, j);
          CHECK(std::abs(ours.residual_norms[i * sides + j] - norm) <= 100 * epsilon<T> * norm);
        }
      }
    }
  }
}

TEST_CASE_TEMPLATE("rank is judged with columns scaled", T, float, double) {
  std::mt19937 random(2);
  for (const auto& [m, n] : {std::pair(12, 5), std::pair(200, 70)}) {
    const matrix a = random_matrix(m, n, random);
    const matrix b = random_matrix(m, 1, random);
    const auto with_third = [&a](auto entry) {
      return matrix(a.rows, a.columns, [&](int i, int j) { return j == 2 ? entry(i) : a(i, j); });
    };
    // A start year, an end year and their small difference leave no small entry on R's diagonal.
    const matrix years(m, n, [&](int i, int j) {
      const std::array<double, 3> known{2000.0 + i % 7, 2000.0 + i % 7 + i % 3, 1.0 * (i % 3)};
      return j < 3 ? known[j] : a(i, j);
    });
    const std::vector<matrix> inputs{a,
                                     with_third([&](int i) { return a(i, 2) * 1e-30; }),
                                     with_third([&](int i) { return a(i, 0); }),
                                     with_third([](int) { return 0.0; }),
                                     with_third([](int) { return std::nan(""); }),
                                     years};
    const solution batch = solve<T>(inputs, b);
    CHECK(batch.rank_deficient == std::vector{0, 0, 1, 1, 1, 1});
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      CHECK(solve<T>({inputs[i]}, b).rank_deficient[0] == batch.rank_deficient[i]);
      CHECK(std::isnan(batch.x[i](n - 1, 0)) == (i >= 2));
      CHECK(std::isnan(batch.residual_norms[i]) == (i >= 2));
    }
    const matrix close = with_third([&](int i) { return a(i, 0) + 1e-3 * a(i, 2); });
    CHECK(solve<T>({close}, b).rank_deficient[0] == 0);
    CHECK(solve<T>({close}, b, layout::columns, 1e-2).rank_deficient[0] == 1);
  }
}

/// Of rank n - 1, with no small entry on R's diagonal: start years in column `start`, end years in
/// column `end`, and their small differences in the last.
matrix with_years(int m, int n, int start, int end, std::mt19937& random) {
  matrix a = random_matrix(m, n, random);
  for (int i = 0; i < m; ++i) {
    const double year = 2000 + below(30, random);
    const double length = below(5, random);
    a.values[start * m + i] = year;
    a.values[end * m + i] = year + length;
    a.values[(n - 1) * m + i] = length;
  }
  return a;
}

matrix transposed(const matrix& a) {
  return {a.columns, a.rows, [&](int i, int j) { return a(j, i); }};
}

/// Checks each matrix and its transpose, in a batch and alone.
template <class T>
void check_deficient(const std::vector<matrix>& tall, std::mt19937& random) {
  for (const std::vector<matrix>& inputs : {tall, map(tall, transposed)}) {
    const matrix b = random_matrix(inputs[0].rows, 1, random);
    INFO(inputs[0].rows, " x ", inputs[0].columns);
    CHECK(solve<T>(inputs, b).rank_deficient == std::vector(inputs.size(), 1));
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      INFO("matrix ", i);
      CHECK(solve<T>({inputs[i]}, b).rank_deficient[0] == 1);
    }
  }
}

TEST_CASE_TEMPLATE("a dependence is found in every pair of columns", T, float, double) {
  std::mt19937 random(3);
  for (const int n : {12, 20}) {
    std::vector<matrix> inputs;
    for (int end = 1; end < n - 1; ++end) {
      for (int start = 0; start < end; ++start) {
        inputs.push_back(with_years(50, n, start, end, random));
      }
    }
    check_deficient<T>(inputs, random);
  }
  // Alone, these are solved by cuBLAS. The probe's entries 3 and 4 are nearly equal.
  check_deficient<T>({with_years(100, 70, 3, 4, random), with_years(100, 70, 1, 68, random)},
                     random);
}

TEST_CASE_TEMPLATE("a constant column and a full set of dummies are dependent", T, float, double) {
  std::mt19937 random(4);
  for (const auto& [m, n] : {std::pair(250, 4), {500, 2}, {5000, 6}, {300, 70}}) {
    const int levels = n - 1;
    const auto entry = [levels](int i, int j) {
      return j == 0 || i % levels == j - 1 ? 1.0 : 0.0;
    };
    check_deficient<T>({matrix(m, n, entry)}, random);
  }
}

TEST_CASE("a square of floats as close to singular as a large random one is of full rank") {
  constexpr int n = 400;
  std::mt19937 random(5);
  const matrix values(n, n, [](int i, int j) { return (i == j ? 1 : 0) * (i == 0 ? 2e-5 : 1); });
  const matrix left = lapack_qr<double>(random_matrix(n, n, random)).times("L", "N", values);
  const matrix a = lapack_qr<double>(random_matrix(n, n, random)).times("R", "T", left);
  const matrix b(n, 1, a);
  CHECK(solve<float>({a}, b).rank_deficient[0] == 0);
  CHECK(solve<float>({a}, b, layout::columns, 3e-5).rank_deficient[0] == 1);
}

TEST_CASE("ill-conditioned floats are of full rank near underflow and overflow") {
  std::mt19937 random(6);
  for (const int n : {10, 70}) {
    const matrix a = random_matrix(200, n, random);
    for (const double scale : {0x1p-120, 0x1p100}) {
      const matrix close(200, n, [&](int i, int j) {
        return scale * (j == 2 ? a(i, 0) + 1e-4 * a(i, 2) : a(i, j));
      });
      CHECK(solve<float>({close}, matrix(200, 1, close)).rank_deficient[0] == 0);
    }
  }
}

TEST_CASE("constant columns of floats are dependent, though cuBLAS rounds their sums one way") {
  std::mt19937 random(7);
  for (const auto& [m, n] : {std::pair(4000, 300), {900, 900}}) {
    matrix a = random_matrix(m, n, random);
    std::fill_n(a.values.begin(), m, 1);
    std::fill_n(a.values.rbegin(), m, 0.1);
    CHECK(solve<float>({a}, random_matrix(m, 1, random)).rank_deficient[0] == 1);
  }
}

TEST_CASE("certified problems" * doctest::skip(support::data_folder().empty())) {
  const std::filesystem::path folder = support::data_folder() / "least-squares";
  const std::string text = io::read_file(folder / "EXPECTED.tsv");
  io::detail::line_reader lines(text, "EXPECTED.tsv");
  io::detail::row fields;
  REQUIRE(lines.next());
  while (fields.read_next(lines, '\t')) {
    const std::string name(fields[0]);
    const auto number = [&](int field) {
      return std::stod(std::string(fields[field]));
    };
    const auto load = [&](const char* suffix) {
      const io::dense_matrix read = io::read_matrix(folder / (name + suffix));
      return matrix(static_cast<int>(read.rows), static_cast<int>(read.columns), read);
    };
    INFO(name);
    const solution ours = solve<double>({load("_A.mtx")}, load("_b.mtx"));
    if (fields[1].empty()) {
      CHECK(column_norm(ours.x[0], 0, 0) == doctest::Approx(number(2)).epsilon(1e-9));
      CHECK(ours.residual_norms[0] == doctest::Approx(number(3)).epsilon(1e-9));
      continue;
    }
    const matrix certified = load("_x.mtx");
    for (int i = 0; i < certified.rows; ++i) {
      CHECK(-std::log10(std::abs(ours.x[0](i, 0) / certified(i, 0) - 1)) >= number(1));
    }
  }
  CHECK(lines.number() > 1);
}

}  // namespace
}  // namespace ballast::test
