// Batches of one size and of mixed sizes, through every call.

#include "test/qr/support.cuh"

namespace ballast::test {
namespace {

/// Matrices of any shapes, each in a layout of its own.
template <class T>
class mixed {
public:
  mixed(const std::vector<matrix>& all, std::mt19937& random) {
    std::vector<matrix_view<T>> views;
    for (const matrix& one : all) {
      views.push_back(stored_.emplace_back(one, any_layout(random)).view());
      max_rows_ = std::max(max_rows_, one.rows);
      max_columns_ = std::max(max_columns_, one.columns);
    }
    views_ = device_array<matrix_view<T>>(views);
  }

  mixed_batch<T> batch() const { return {views_.view(), max_rows_, max_columns_}; }

  std::vector<matrix> all() const {
    return map(stored_, [](const auto& one) { return one.get(); });
  }

private:
  std::vector<on_device<T>> stored_;
  device_array<matrix_view<T>> views_;
  int max_rows_ = 0;
  int max_columns_ = 0;
};

template <class T>
struct uniform : on_device<T> {
  uniform(const std::vector<matrix>& all, std::mt19937& random)
      : on_device<T>(all, any_layout(random)) {}
};

template <class T, class Batch>
void check_every_call(const std::vector<matrix>& inputs, std::mt19937& random, const env& where) {
  const auto like = [&](auto shape) {
    return map(inputs, [&](const matrix& a) {
      return random_matrix(shape(a).first, shape(a).second, random);
    });
  };
  const Batch a(inputs, random);
  const Batch r(like([](const matrix& m) { return std::pair(m.diagonal(), m.columns); }), random);
  const Batch q(like([](const matrix& m) { return std::pair(m.rows, m.diagonal()); }), random);
  const std::vector<matrix> others = like([](const matrix& m) { return std::pair(3, m.rows); });
  const Batch c(others, random);
  const auto limits = detail::qr::operand_of(a.batch()).batch;
  const device_array<T> tau(limits.count * limits.shape.diagonal());

  require_ok(r_factor(context(), a.batch(), r.batch(), where));
  require_ok(qr(context(), a.batch(), tau.view(), where));
  require_ok(form_q(context(), a.batch(), tau.view(), q.batch(), where));
  require_ok(apply_q(context(), q_product::c_qt, a.batch(), tau.view(), c.batch(), where));

  const std::vector<T> scales = tau.to_host();
  const auto results = std::array{a.all(), r.all(), q.all(), c.all()};
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    INFO("matrix ", i, ": ", inputs[i].rows, " x ", inputs[i].columns);
    const auto first = scales.begin() + i * limits.shape.diagonal();
    const factors ours{results[0][i], {first, first + inputs[i].diagonal()}};
    const matrix thin = ours.times("L", "N", identity(ours.a.rows, ours.a.diagonal()));
    CHECK(ours.ratio<T>(inputs[i]) < 30);
    check_r<T>(results[1][i], inputs[i]);
    CHECK(distance(results[2][i], thin, thin) < 100 * epsilon<T>);
    CHECK(distance(results[3][i], ours.times("R", "T", others[i]), others[i]) < 100 * epsilon<T>);
  }
}

TEST_CASE_TEMPLATE("batches of one size", T, float, double) {
  const std::vector<std::pair<int, int>> sizes{{1, 1},   {4, 4},    {7, 12},    {32, 32},
                                               {100, 3}, {300, 20}, {16, 16},   {45, 70},
                                               {64, 64}, {0, 5},    {1100, 33}, {900, 1}};
  std::size_t next = 0;
  for_each_schedule(12, [&](std::mt19937& random, const env& where) {
    const auto [m, n] = sizes[next++];
    auto inputs = map(hard_matrices<T>(m, n, random), [](const auto& kind) { return kind.second; });
    inputs.resize(m > 1000 ? 2 : inputs.size());
    check_every_call<T, uniform<T>>(inputs, random, where);
  });
}

std::vector<matrix> random_shapes(int count, int most, std::mt19937& random) {
  std::vector<matrix> result(count);
  for (matrix& one : result) {
    const int rows = below(most + 1, random);
    one = random_matrix(rows, below(most + 1, random), random);
  }
  return result;
}

TEST_CASE_TEMPLATE("batches of mixed sizes", T, float, double) {
  for_each_schedule(4, [](std::mt19937& random, const env& where) {
    check_every_call<T, mixed<T>>(random_shapes(40, 1 + below(32, random), random), random, where);
    std::vector<matrix> inputs = random_shapes(9, 70, random);
    inputs.push_back(random_matrix(1 + below(1400, random), 5, random));
    check_every_call<T, mixed<T>>(inputs, random, where);
  });
}

TEST_CASE_TEMPLATE("least squares on a mixed batch, tall and wide, one of them rank-deficient", T,
                   float, double) {
  for_each_schedule(4, [](std::mt19937& random, const env& where) {
    std::vector<matrix> inputs = random_shapes(12, below(2, random) == 0 ? 20 : 70, random);
    inputs[5] = matrix(9, 4, [](int i, int j) { return i + j; });
    const auto sides =
        map(inputs, [&](const matrix& m) { return random_matrix(m.rows, 2, random); });
    const mixed<T> a(inputs, random);
    const mixed<T> b(sides, random);
    const mixed<T> x(map(inputs, [](const matrix& m) { return identity(m.columns, 2); }), random);
    const device_array<int> flags(inputs.size());
    error_word errors;
    require_ok(least_squares(context(), a.batch(), b.batch(), x.batch(), {{}, flags.view()},
                             where.reporting_to(errors)));
    check_failure(wait(where.reporting_to(errors)), status_code::invalid_data,
                  "matrix 5 is rank-deficient");
    const std::vector<matrix> solutions = x.all();
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      CHECK(flags.at(i) == (i == 5 ? 1 : 0));
      if (i != 5) {
        const matrix expected(inputs[i].columns, 2, lapack_least_squares(inputs[i], sides[i]));
        CHECK(distance(solutions[i], expected, expected) < 1e4 * epsilon<T>);
      }
    }
    CHECK(std::isnan(solutions[5].norm()));
  });
}

TEST_CASE("R alone of more matrices than there are stages, some in several passes") {
  const schedule chosen(1);
  std::mt19937 random(4);
  std::vector<matrix> inputs;
  for (const auto& [m, n] : {std::pair(2100, 3), {34, 40}, {1100, 34}, {5, 0}, {1500, 2}, {9, 9}}) {
    inputs.push_back(random_matrix(m, n, random));
  }
  const mixed<double> a(inputs, random);
  const mixed<double> r(
      map(inputs, [](const matrix& m) { return identity(m.diagonal(), m.columns); }), random);
  const device_array<std::byte> workspace(
      r_factor_workspace_bytes(context(), a.batch(), r.batch()));
  require_ok(r_factor(context(), a.batch(), r.batch(), {nullptr, workspace.view()}));
  const std::vector<matrix> found = r.all();
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    check_r<double>(found[i], inputs[i]);
  }
}

TEST_CASE("a mixed batch's bad shape is reported, and spoils only its own result") {
  std::mt19937 random(1);
  const std::vector<matrix> inputs(3, random_matrix(6, 4, random));
  const mixed<double> a(inputs, random);
  const mixed<double> r({identity(4, 4), identity(3, 4), identity(4, 4)}, random);
  error_word errors;
  const env where = env().reporting_to(errors);
  require_ok(r_factor(context(), a.batch(), r.batch(), where));
  check_failure(wait(where), status_code::invalid_data, "shapes of problem 1");
  CHECK(std::isnan(r.all()[1](2, 3)));
  check_r<double>(r.all()[2], inputs[2]);

  const device_array<double> tau(inputs.size() * 4);
  require_ok(qr(context(), mixed_batch{a.batch().matrices, 5, 4}, tau.view(), where));
  check_failure(wait(where), status_code::invalid_data, "shapes of problem 0");
}

std::vector<std::int64_t> seen_weights;

std::vector<int> all_to_one(const std::vector<std::int64_t>& weights, int /*parts*/) {
  seen_weights = weights;
  return std::vector<int>(weights.size(), 1);  // NOLINT(modernize-return-braced-init-list)
}

TEST_CASE("the partitioner decides which team takes each matrix") {
  // Views of one matrix: a single team factors it over and over, in order, and several would race.
  std::mt19937 random(2);
  const matrix input = random_matrix(40, 36, random);
  const on_device<double> shared(input);
  const on_device<double> in_turn(input);
  const int count = 12;
  std::vector<matrix_view<double>> views(count, shared.view());
  views.back() = column_major(shared.view().data_handle(), 1, 1);
  const device_array<matrix_view<double>> listed(views);
  const device_array<double> tau(views.size() * 36);
  const env where = env().with_sm_limit(2);
  using skewed = qr_policy<device_panel, shortest_path_blocking, host_partitioner<all_to_one>>;
  require_ok(qr<skewed>(context(), mixed_batch{listed.view(), 40, 36}, tau.view(), where));
  for (int i = 0; i + 1 < count; ++i) {
    require_ok(qr(context(), matrix_batch{in_turn.view(), 1, 0}, tau.view().first(36), where));
  }
  CHECK(distance(shared.get(), in_turn.get(), input) < 1e-9);
  CHECK(seen_weights.front() > seen_weights.back());
}

TEST_CASE("a batch's launches do not grow with its size") {
  std::mt19937 random(3);
  for (const int size : {8, 40}) {
    const auto launches = [&](int count) {
      const std::vector<matrix> inputs(count, random_matrix(size, size, random));
      const uniform<double> same(inputs, random);
      const mixed<double> listed(inputs, random);
      const device_array<double> tau(inputs.size() * size);
      emulator::take_counts();
      require_ok(qr(context(), same.batch(), tau.view()));
      require_ok(qr(context(), listed.batch(), tau.view()));
      return emulator::take_counts().launches;
    };
    CHECK(launches(40) == launches(120));
  }
}

}  // namespace
}  // namespace ballast::test
