// How the calls run: plans, graphs, workspaces, traffic, and what they refuse.

#include "test/qr/support.cuh"
#include "test/support/reliability.cuh"

namespace ballast::test {
namespace {

using support::device_matrices;
using stepped = qr_policy<device_panel, fixed_blocking<40, 24>>;

TEST_CASE_TEMPLATE("a graph in an exact workspace gives the same bits, with no wait", Policy,
                   qr_policy<>, stepped, qr_policy<host_panel, fixed_blocking<32>>) {
  std::mt19937 random(1);
  const matrix input = random_matrix(280, 140, random);
  const matrix side = random_matrix(280, 100, random);
  const auto run = [&](bool in_graph, std::uint64_t seed) {
    const schedule chosen(4, seed);
    qr_context own;
    const on_device<double> a(input);
    const on_device<double> b(side);
    const on_device<double> x(140, 100);
    const on_device<double> r(140, 140);
    const device_array<std::byte> first(r_factor_workspace_bytes<Policy>(own, a.view(), r.view()));
    const device_array<std::byte> second(
        least_squares_workspace_bytes<Policy>(own, a.view(), b.view(), x.view()));
    const auto call = [&](cudaStream_t stream) {
      BALLAST_TRY(r_factor<Policy>(own, a.view(), r.view(), {stream, first.view()}));
      return least_squares<Policy>(own, a.view(), b.view(), x.view(), {}, {stream, second.view()});
    };
    if (in_graph) {
      captured(call).replay();
    } else {
      emulator::take_counts();
      require_ok(call(nullptr));
      CHECK(emulator::take_counts().host_waits == 0);
    }
    return std::pair(x.get().values, r.get().values);
  };
  CHECK(run(true, 1) == run(false, 2));
}

/// What the jobs below share. They run more than once, so each starts by copying its input.
struct basic_job {
  static constexpr int m = 150;
  static constexpr int n = 100;

  status refill(const on_device<double>& target, const env& where) const {
    const span<double> from = detail::memory_of(source.view());
    return cuda_status(cudaMemcpyAsync(target.view().data_handle(), from.data(), from.size_bytes(),
                                       cudaMemcpyDefault, where.stream()),
                       "copying");
  }

  std::mt19937 random{1};
  matrix input = random_matrix(m, n, random);
  factors expected = lapack_qr<double>(input);
  qr_context own;
  on_device<double> source{input};
  on_device<double> a{expected.a};
  on_device<double> b{m, n};
  on_device<double> square{n, n};
  device_array<double> tau{expected.tau};
};

void check_close(const on_device<double>& found, const matrix& wanted) {
  CHECK(distance(found.get(), wanted, wanted) < 1e-12);
}

template <class Policy>
struct factor_job : basic_job {
  status run(const env& where) {
    BALLAST_TRY(refill(b, where));
    return qr<Policy>(own, b.view(), tau.view(), where);
  }
  void check() const { check_close(b, expected.a); }
  std::size_t workspace_bytes() const { return qr_workspace_bytes(own, b.view()); }
};

struct planned_job : factor_job<stepped> {
  status run(const env& where) {
    BALLAST_TRY(refill(b, where));
    return qr(own, plan, b.view(), tau.view(), where);
  }

  qr_plan plan = plan_qr(m, n, qr_model::built_in<double>(), {48});
};

struct monitored_job : factor_job<stepped> {
  status run(const env& where) {
    BALLAST_TRY(refill(b, where));
    return qr<stepped>(own, monitor, b.view(), tau.view(), where);
  }

  qr_monitor monitor{{qr_model::built_in<double>()}};
};

/// Two matrices, which the partitioner deals out.
struct mixed_job : basic_job {
  status run(const env& where) {
    BALLAST_TRY(refill(a, where));
    BALLAST_TRY(refill(b, where));
    return qr(own, batch(), taus.view(), where);
  }
  void check() const {
    check_close(a, expected.a);
    const matrix found = b.get();
    const matrix wanted(m, n / 2, expected.a);
    CHECK(distance(matrix(m, n / 2, found), wanted, wanted) < 1e-12);
  }
  std::size_t workspace_bytes() const { return qr_workspace_bytes(own, batch()); }
  mixed_batch<double> batch() const { return {views.view(), m, n}; }

  device_array<double> taus{std::size_t{2} * n};
  device_array<matrix_view<double>> views{
      std::vector{a.view(), column_major(b.view().data_handle(), m, n / 2, b.view().stride(1))}};
};

struct calibration_job {
  status run(const env& where) { return calibrate_qr<double>(own, 64, model, where); }
  void check() const { CHECK(model.seconds({qr_work::update, 64, 32, 32}) > 0); }
  static std::size_t workspace_bytes() { return 1 << 20; }

  qr_context own;
  qr_model model{};
};

struct apply_job : basic_job {
  status run(const env& where) {
    BALLAST_TRY(refill(b, where));
    return apply_q(own, q_product::qt_c, a.view(), tau.view(), b.view(), where);
  }
  void check() const { check_close(b, upper(expected.a, m)); }
  std::size_t workspace_bytes() const {
    return apply_q_workspace_bytes(own, q_product::qt_c, a.view(), b.view());
  }
};

struct form_job : basic_job {
  status run(const env& where) { return form_q(own, a.view(), tau.view(), b.view(), where); }
  void check() const { check_close(b, expected.times("L", "N", identity(m, n))); }
  std::size_t workspace_bytes() const { return form_q_workspace_bytes(own, a.view(), b.view()); }
};

struct r_job : basic_job {
  status run(const env& where) { return r_factor(own, source.view(), square.view(), where); }
  void check() const { check_r<double>(square.get(), input); }
  std::size_t workspace_bytes() const {
    return r_factor_workspace_bytes(own, source.view(), square.view());
  }
};

struct solve_job : basic_job {
  status run(const env& where) {
    BALLAST_TRY(refill(a, where));
    BALLAST_TRY(refill(b, where));
    return least_squares(own, a.view(), b.view(), square.view(), where);
  }
  void check() const { check_close(square, identity(n, n)); }
  std::size_t workspace_bytes() const {
    return least_squares_workspace_bytes(own, a.view(), b.view(), square.view());
  }
};

TEST_CASE("reliability") {
  check_failed_construction([] { const qr_context made; });
  check_reliability<factor_job<stepped>>("qr");
  check_reliability<factor_job<qr_policy<host_panel, fixed_blocking<40>>>>("qr");
  check_reliability<planned_job>("qr");
  check_reliability<monitored_job>("qr", waiting::always);
  check_reliability<mixed_job>("qr");
  check_reliability<calibration_job>("calibrate_qr", waiting::always);
  check_reliability<apply_job>("apply_q");
  check_reliability<form_job>("form_q");
  check_reliability<r_job>("r_factor");
  check_reliability<solve_job>("least_squares");
}

TEST_CASE("a plan is followed, and a wrong one is refused") {
  std::mt19937 random(2);
  const matrix a = random_matrix(100, 90, random);
  const qr_model model = qr_model::built_in<double>();
  const auto follow = [](const qr_plan& plan) {
    return [plan](auto view, auto tau) {
      return qr(context(), plan, view, tau);
    };
  };
  const factors planned =
      factor_with<double>(a, layout::columns, follow(plan_qr(100, 90, model, {40, 24})));
  CHECK(planned.a.values == factor<double, stepped>(a).a.values);
  CHECK(planned.a.values != factor<double, qr_policy<device_panel, fixed_blocking<8>>>(a).a.values);

  const on_device<double> stored(a);
  const device_array<double> tau(90);
  const auto refuses = [&](const qr_plan& plan, const char* words) {
    check_failure(follow(plan)(stored.view(), tau.view()), status_code::invalid_argument, words);
  };
  refuses(plan_qr(100, 80, model), "add up to 80, but a needs 90");
  refuses(plan_qr<qr_policy<host_panel>>(100, 90, model), "on the host");
  refuses({100, 90, {{600}}}, "width 600");
  CHECK(stored.get().values == a.values);
}

TEST_CASE("calibration fits a model, and the monitor corrects a wrong one") {
  qr_model model{};
  require_ok(calibrate_qr<double, qr_policy<hybrid_panel>>(context(), 128, model));
  for (const qr_work work : all_qr_work) {
    CHECK(model[work].coefficients != qr_model::built_in<double>()[work].coefficients);
    CHECK(model.seconds({work, 128, 32, 96}) > 0);
    for (double& coefficient : model[work].coefficients) {
      coefficient *= 100;
    }
  }
  std::mt19937 random(3);
  const matrix a = random_matrix(200, 190, random);
  qr_monitor monitor({model});
  const factors ours = factor_with<double>(a, layout::columns, [&](auto view, auto tau) {
    return qr<stepped>(context(), monitor, view, tau);
  });
  CHECK(ours.ratio<double>(a) < 30);
  CHECK(monitor.drifts() > 0);
}

TEST_CASE("bad arguments are refused by name") {
  const device_matrices<double> a(6, 4);
  const device_matrices<double> other(5, 4);
  const device_array<double> tau(4);
  const auto refused = [](const status& result, const char* words) {
    check_failure(result, status_code::invalid_argument, words);
  };
  double* const data = a.values.data();
  refused(qr(context(), a.view(), tau.view().first(3)), "tau has 3 elements, but needs 4");
  refused(qr(context(), column_major(data, 6, 4, 5), tau.view()), "a needs one stride of 1");
  refused(qr(context(), matrix_batch{column_major(data, 2, 2), 2, 3}, tau.view()), "overlap");
  refused(form_q(context(), a.view(), tau.view(), other.view()), "q is 5 x 4, but must be 6 x 4");
  refused(form_q(context(), a.view(), tau.view(), a.view()), "q and a are the same memory");
  refused(apply_q(context(), q_product::c_q, a.view(), tau.view(), other.view()), "must be 5 x 6");
  refused(r_factor(context(), a.view(), other.view()), "r is 5 x 4, but must be 4 x 4");
  refused(least_squares(context(), a.view(), other.view(), other.view()), "b is 5 x 4");
  check_failure(qr(context(), a.view(), tau.view(), {nullptr, tau.view()}),
                status_code::out_of_memory, "workspace");
}

TEST_CASE("workspace does not grow as m x n") {
  const auto bytes = [](std::int64_t m, std::int64_t n) {
    const auto a = column_major<double>(nullptr, m, n);
    const auto r = column_major<double>(nullptr, std::min(m, n), n);
    return std::pair(qr_workspace_bytes(context(), a), r_factor_workspace_bytes(context(), a, r));
  };
  CHECK(bytes(1 << 20, 200).first == bytes(std::int64_t{1} << 33, 200).first);
  CHECK(bytes(1 << 16, 1 << 16).first == bytes(1 << 20, 1 << 20).first);
  CHECK(bytes(std::int64_t{1} << 33, 200).second < 100 << 20);
}

TEST_CASE("R alone takes no stage unless A is tall, and a batch has one for each team") {
  const schedule chosen(132);
  const auto uniform = [](std::int64_t m, std::int64_t n, std::int64_t count) {
    const matrix_batch<double> a{column_major<double>(nullptr, m, n), count, m * n};
    const matrix_batch<double> r{column_major<double>(nullptr, std::min(m, n), n), count, m * n};
    return r_factor_workspace_bytes(context(), a, r);
  };
  const auto mixed = [](std::int64_t m, std::int64_t n, std::size_t count) {
    const auto views = as_span<const matrix_view<double>>(nullptr, count);
    return r_factor_workspace_bytes(context(), mixed_batch<double>{views, m, n},
                                    mixed_batch<double>{views, std::min(m, n), n});
  };
  CHECK(uniform(32768, 32768, 1) < 320 << 20);
  CHECK(uniform(1000, 1000, 10000) < 1 << 20);
  CHECK(uniform(1000, 40, 10000) == uniform(1000, 40, 1000000));
  const std::size_t teams = context().resources().limits.team_blocks();
  CHECK(uniform(1000000, 40, 10000) <= teams * 1024 * 40 * sizeof(double) + 4096);
  for (const int n : {16, 1000}) {
    CHECK(mixed(1000, n, 10000) < teams * 1000 * n * sizeof(double) + (4 << 20));
  }
}

TEST_CASE_TEMPLATE("R alone of one matrix that is not tall is factored in R", T, float, double) {
  std::mt19937 random(5);
  for (const auto& [m, n] : {std::pair(70, 70), {3, 40}, {40, 200}}) {
    for (const layout order : {layout::columns, layout::rows}) {
      const matrix input = random_matrix(m, n, random);
      const on_device<T> a(input, any_layout(random));
      const on_device<T> r(m, n, order);
      require_ok(r_factor<stepped>(context(), a.view(), r.view()));
      check_r<T>(r.get(), input);
      CHECK(a.get().values == input.values);
    }
  }
}

TEST_CASE("offsets past 2^31 elements" * doctest::skip(emulator::active())) {
  const std::int64_t stride = (std::int64_t{1} << 31) / 64;
  std::mt19937 random(4);
  const matrix input = random_matrix(300, 70, random);
  const device_array<float> memory(stride * 70);
  const device_array<float> tau(70);
  std::vector<float> values(input.values.begin(), input.values.end());
  const std::size_t column = 300 * sizeof(float);
  require_ok(cudaMemcpy2D(memory.data(), stride * 4, values.data(), column, column, 70,
                          cudaMemcpyDefault));
  require_ok(qr<stepped>(context(), column_major(memory.data(), 300, 70, stride), tau.view()));
  require_ok(cudaMemcpy2D(values.data(), column, memory.data(), stride * 4, column, 70,
                          cudaMemcpyDefault));
  const std::vector<float> scales = tau.to_host();
  const factors ours{{300, 70, [&](int i, int j) { return values[j * 300 + i]; }},
                     {scales.begin(), scales.end()}};
  CHECK(ours.ratio<float>(input) < 30);
}

TEST_CASE_TEMPLATE("sizes that fill a GPU" * doctest::skip(emulator::active()), T, float, double) {
  for (const auto& [m, n] : {std::pair(5000, 4500), {300000, 70}, {100, 70000}}) {
    const device_matrices<T> original(m, n);
    const device_matrices<T> a(m, n);
    const device_array<T> tau(std::min(m, n));
    support::fill_randomly(original, 1);
    a.copy_from(original);
    require_ok(qr(context(), a.view(), tau.view()));
    const support::qr_ratios ratios = support::find_ratios<T>(context(), original, a, tau.view());
    CHECK(ratios.residual < 100 / std::sqrt(m));
    CHECK(ratios.orthogonality < 10);
  }
}

TEST_CASE_TEMPLATE("a 65536 x 32 matrix is read about once" * doctest::skip(!emulator::active()), T,
                   float, double) {
  const schedule chosen(132);
  qr_context own;
  const device_matrices<T> a(65536, 32);
  const device_matrices<T> r(32, 32);
  const device_array<T> tau(32);
  support::fill_randomly(a, 1);
  const auto passes = [] {
    return emulator::take_counts().global_sectors * 32.0 / (sizeof(T) * 65536 * 32);
  };
  passes();
  require_ok(r_factor(own, a.view(), r.view()));
  CHECK(passes() <= 1.5);
  require_ok(qr(own, a.view(), tau.view()));
  CHECK(passes() <= 2.5);

  std::mt19937 random(1);
  const std::vector<double> correlated = conditioned(65536, 32, 1e3, random).values;
  a.copy_from({65536, 32, {correlated.begin(), correlated.end()}});
  passes();
  require_ok(r_factor(own, a.view(), r.view()));
  CHECK(passes() <= 1.5);
}

}  // namespace
}  // namespace ballast::test
