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
