// One matrix: its factors, judged by LAPACK's ormqr, and what is made of them.

#include "test/qr/support.cuh"

namespace ballast::test {
namespace {

using shapes = std::initializer_list<std::pair<int, int>>;

template <class T, class Policy>
void check_hard_matrices(int m, int n, std::mt19937& random, const env& where = {}) {
  for (const auto& kind : hard_matrices<T>(m, n, random)) {
    INFO(kind.first, " ", m, " x ", n);
    CHECK(factor<T, Policy>(kind.second, any_layout(random), where).template ratio<T>(kind.second) <
          30);
  }
}

TEST_CASE_TEMPLATE("LAPACK's sizes and kinds", T, float, double) {
  std::mt19937 random(1);
  for (const int m : {0, 1, 2, 3, 5, 10, 50}) {
    for (const int n : {0, 1, 2, 3, 5, 10, 50}) {
      check_hard_matrices<T, qr_policy<>>(m, n, random);
    }
  }
}

TEST_CASE_TEMPLATE("hard matrices in a team that holds them, and in one that streams", T, float,
                   double) {
  std::mt19937 random(2);
  check_hard_matrices<T, qr_policy<>>(270, 40, random);
  check_hard_matrices<T, qr_policy<>>(800, 12, random, env().with_sm_limit(1));
  check_hard_matrices<T, qr_policy<device_panel, fixed_blocking<64>>>(750, 40, random,
                                                                      env().with_sm_limit(1));
  check_hard_matrices<T, qr_policy<device_panel, fixed_blocking<64, 32>>>(150, 130, random);
}

TEST_CASE_TEMPLATE("every policy is stable", Policy, qr_policy<device_panel, fixed_blocking<3, 20>>,
                   qr_policy<device_panel, balanced_blocking>,
                   qr_policy<host_panel, fixed_blocking<16>>, qr_policy<hybrid_panel>,
                   qr_policy<threshold_panel<30>, fixed_blocking<12>>) {
  std::mt19937 random(3);
  for (const auto& [m, n] : shapes{{0, 3}, {1, 1}, {2, 5}, {10, 3}, {50, 50}}) {
    check_hard_matrices<double, Policy>(m, n, random);
  }
  check_hard_matrices<float, Policy>(45, 36, random);
}

TEST_CASE_TEMPLATE("random matrices are within 10 times of LAPACK's ratios", T, float, double) {
  using stepped = qr_policy<device_panel, fixed_blocking<64, 160, 40>>;
  const std::vector<std::pair<int, int>> sizes{{300, 290}, {1500, 70}, {100, 260},
                                               {333, 32},  {97, 97},   {2100, 33}};
  std::size_t next = 0;
  for_each_schedule(6, [&](std::mt19937& random, const env& where) {
    const auto [m, n] = sizes[next++];
    const matrix a = random_matrix(m, n, random);
    const factors theirs = lapack_qr<T>(a);
    for (const factors& ours :
         {factor<T>(a, layout::columns, where), factor<T, stepped>(a, layout::rows, where)}) {
      CHECK(ours.ratio<T>(a) < 10 * theirs.ratio<T>(a));
      CHECK(distance(ours.a, theirs.a, theirs.a) < 1e4 * epsilon<T>);
    }
    const matrix positive(m, std::min(n, 30),
                          [&](int i, int j) { return static_cast<T>((a(i, j) + 1) / 2); });
    CHECK(factor<T>(positive, layout::columns, where).template ratio<T>(positive) <
          10 * lapack_qr<T>(positive).template ratio<T>(positive));
  });
}

TEST_CASE_TEMPLATE("so are correlated columns, each against its own size", T, float, double) {
  std::mt19937 random(7);
  std::uniform_int_distribution<int> exponent(-40, 40);
  for (const double condition : {3.0, 1e2, 1e4, 1e6, 1e9, 1e13}) {
    for (const auto& shape : shapes{{64, 64}, {300, 32}, {800, 20}}) {
      const int m = shape.first;
      const int n = shape.second;
      const matrix exact = conditioned(m, n, condition, random);
      const matrix a(m, n, [&](int i, int j) { return static_cast<T>(exact(i, j)); });
      std::vector<double> scales(n);
      std::generate(scales.begin(), scales.end(), [&] { return std::exp2(exponent(random)); });
      const matrix scaled(m, n, [&](int i, int j) { return a(i, j) * scales[j]; });

      factors ours = factor<T>(scaled, any_layout(random), env().with_sm_limit(m == 800 ? 1 : 3));
      ours.a = matrix(m, n, [&](int i, int j) { return ours.a(i, j) / (i <= j ? scales[j] : 1); });
      INFO("condition ", condition, ", ", m, " rows");
      CHECK(ours.ratio<T>(a) < 10 * lapack_qr<T>(a).template ratio<T>(a));
    }
  }
}

TEST_CASE_TEMPLATE("tiny columns that nearly agree spoil no later one", T, float, double) {
  std::mt19937 random(8);
  const matrix noise = random_matrix(1000, 3, random);
  const matrix a(1000, 3, [&](int i, int j) {
    const double tiny = std::numeric_limits<T>::min() * (8 + noise(i, 0) + j * 1e-4 * noise(i, 1));
    return static_cast<T>(j < 2 ? tiny : noise(i, 1) + noise(i, 2));
  });
  const factors streamed = factor<T>(a, layout::columns, env().with_sm_limit(1));
  CHECK(distance(streamed.times("L", "N", upper(streamed.a, 1000)), a, a) < 30 * epsilon<T>);
}

TEST_CASE("a matrix wider than one update") {
  std::mt19937 random(6);
  const matrix a = random_matrix(5, 70000, random);
  CHECK(factor<double>(a).ratio<double>(a) < 30);
}

TEST_CASE("NaN and infinity end, and spoil no earlier column") {
  std::mt19937 random(4);
  for (const auto& [m, n] : shapes{{8, 8}, {300, 40}}) {
    for (const double bad : {std::nan(""), HUGE_VAL}) {
      matrix a = random_matrix(m, n, random);
      a.values[5 * m + 6] = bad;
      const matrix result = factor<double>(a).a;
      CHECK(!std::isfinite(result(5, 5)));
      CHECK(std::isfinite(matrix(m, 5, result).norm()));
    }
  }
}

TEST_CASE_TEMPLATE("Q is applied and formed as by ormqr", T, float, double) {
  struct product {
    q_product ours;
    const char* side;
    const char* operation;
  };
  const std::vector<std::array<int, 3>> sizes{{7, 5, 3},    {0, 0, 2},       {40, 70, 1},
                                              {900, 37, 9}, {290, 280, 100}, {6, 0, 4}};
  std::size_t next = 0;
  for_each_schedule(6, [&](std::mt19937& random, const env& where) {
    const auto [m, n, others] = sizes[next++];
    const factors theirs = lapack_qr<T>(random_matrix(m, n, random));
    const on_device<T> stored(theirs.a, any_layout(random));
    const matrix_view<const T> a = stored.view();
    const device_array<T> tau(std::vector<T>(theirs.tau.begin(), theirs.tau.end()));
    for (const product& p :
         {product{q_product::q_c, "L", "N"}, product{q_product::qt_c, "L", "T"},
          product{q_product::c_q, "R", "N"}, product{q_product::c_qt, "R", "T"}}) {
      const matrix c =
          *p.side == 'L' ? random_matrix(m, others, random) : random_matrix(others, m, random);
      const on_device<T> target(c, any_layout(random));
      require_ok(apply_q(context(), p.ours, a, tau.view(), target.view(), where));
      CHECK(distance(target.get(), theirs.times(p.side, p.operation, c), c) < 100 * epsilon<T>);
    }
    for (const int columns : {std::min(m, others), std::min(m, n + 5)}) {
      const on_device<T> q(m, columns, any_layout(random));
      require_ok(form_q(context(), a, tau.view(), q.view(), where));
      const matrix expected = theirs.times("L", "N", identity(m, columns));
      CHECK(distance(q.get(), expected, expected) < 100 * epsilon<T>);
    }
    CHECK(stored.get().values == theirs.a.values);
  });
}

TEST_CASE_TEMPLATE("R alone leaves A intact", T, float, double) {
  std::mt19937 random(5);
  for (const auto& shape :
       shapes{{0, 4}, {9, 5}, {5, 9}, {1500, 6}, {70, 32}, {20, 60}, {60, 35}}) {
    const int m = shape.first;
    const int n = shape.second;
    for (const auto& kind : hard_matrices<T>(m, n, random)) {
      INFO(kind.first, " ", m, " x ", n);
      const on_device<T> a(kind.second, any_layout(random));
      const on_device<T> r(std::min(m, n), n, any_layout(random));
      require_ok(r_factor(context(), a.view(), r.view(), env().with_sm_limit(2)));
      check_r<T>(r.get(), kind.second);
      CHECK(a.get().values == kind.second.values);
    }
  }
}

}  // namespace
}  // namespace ballast::test
