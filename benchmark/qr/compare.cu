// QR beside cuSOLVER and cuBLAS. Names are qr/JOB/PRECISION/ROWSxCOLUMNSxCOUNT/WHO.

#include "benchmark/qr/peers.cuh"
#include "benchmark/support/device_meter.cuh"
#include "benchmark/support/sweep.hpp"

#include <random>

namespace ballast::bench {
namespace {

struct shape {
  std::int64_t rows;
  std::int64_t columns;
  std::int64_t count = 1;

  double work() const { return static_cast<double>(rows * columns) * columns * count; }
};

qr_context& context() {
  static auto* const shared = new qr_context;  // never destroyed, as CUDA may be gone by then
  return *shared;
}

/// Registers the call that `prepare(problem)` returns.
template <class T, class Prepare>
void add(const char* job, const shape& size, const std::string& who, const Prepare& prepare) {
  const std::string name = std::string("qr/") + job + (sizeof(T) == 4 ? "/float/" : "/double/") +
                           std::to_string(size.rows) + 'x' + std::to_string(size.columns) + 'x' +
                           std::to_string(size.count) + '/' + who;
  const auto run = [=](benchmark::State& state) {
    const qr_problem<T> problem(size.rows, size.columns, size.count);
    const auto call = prepare(problem);
    device_meter meter(state);
    meter.set_floor_bytes(sizeof(T) * size.rows * size.columns * size.count);
    if (!emulator::active()) {  // a warm-up
      problem.refill();
      call();
    }
    while (state.KeepRunning()) {
      problem.refill();
      meter.measure(call);
    }
  };
  const bool is_long = size.work() > 1e11 || (who == "peer" && size.count > 1);
  const int timed_runs = is_long ? 2 : 5;
  add_device_benchmark(name, run, emulator::active() ? 1 : timed_runs);
}

/// `call(problem, env)` with a workspace that suits any call.
template <class T, class Call>
void add_ours(const char* job, const shape& size, const std::string& who, const Call& call) {
  add<T>(job, size, who, [call](const qr_problem<T>& p) {
    const auto workspace = std::make_shared<support::device_array<std::byte>>(
        std::max(least_squares_workspace_bytes(context(), p.a.batch(), p.b.batch(), p.x.batch()),
                 r_factor_workspace_bytes(context(), p.a.batch(), p.r.batch())));
    return [&p, call, workspace] {
      call(p, env(nullptr, workspace->view())).or_throw();
    };
  });
}

template <class T, class Call>
void compare(const char* job, const shape& size, void (qr_peer<T>::*theirs)() const, Call ours) {
  add_ours<T>(job, size, "ballast", ours);
  if (!emulator::active()) {
    add<T>(job, size, "peer", [theirs](const qr_problem<T>& p) {
      return [theirs, peer = std::make_shared<qr_peer<T>>(p)] {
        (*peer.*theirs)();
      };
    });
  }
}

template <class T, class Policy = qr_policy<>>
status factor(const qr_problem<T>& p, const env& where) {
  return qr<Policy>(context(), p.a.batch(), p.tau.view(), where);
}

template <class T>
void compare_all(const shape& size) {
  using peer = qr_peer<T>;
  compare<T>("factor", size, &peer::factor, factor<T>);
  if (size.work() > 1e11) {
    return;
  }
  add<T>("factor", size, "no_workspace", [](const auto& p) {
    return [&p] {
      factor(p, env()).or_throw();
    };
  });
  add_ours<T>("r_alone", size, "ballast", [](const auto& p, const env& where) {
    return r_factor(context(), p.a.batch(), p.r.batch(), where);
  });
  compare<T>("with_q", size, &peer::factor_and_form_q, [](const auto& p, const env& where) {
    BALLAST_TRY(factor(p, where));
    return form_q(context(), p.a.batch(), p.tau.view(), p.q.batch(), where);
  });
  add<T>("apply_q", size, "ballast", [](const auto& p) {
    p.q.copy_from(p.original);
    qr(context(), p.q.batch(), p.tau.view()).or_throw();
    return [&p] {
      apply_q(context(), q_product::qt_c, p.q.batch(), p.tau.view(), p.a.batch()).or_throw();
    };
  });
  compare<T>("solve", size, &peer::solve, [](const auto& p, const env& where) {
    return least_squares(context(), p.a.batch(), p.b.batch(), p.x.batch(), {}, where);
  });
}

/// Matrices of random sizes up to `limits`, to be read against a batch that is all of that size.
template <class T>
void add_mixed(const shape& limits) {
  add_ours<T>("factor", limits, "ballast", factor<T>);
  add<T>("mixed", limits, "ballast", [limits](const qr_problem<T>& p) {
    std::mt19937 random(1);
    std::vector<matrix_view<T>> views(limits.count);
    for (std::size_t i = 0; i < views.size(); ++i) {
      const std::int64_t rows = 1 + random() % limits.rows;
      views[i] = column_major(p.a.view(i).data_handle(), rows, 1 + random() % limits.columns);
    }
    return [&p, limits, stored = std::make_shared<support::device_array<matrix_view<T>>>(views)] {
      qr(context(), mixed_batch{stored->view(), limits.rows, limits.columns}, p.tau.view())
          .or_throw();
    };
  });
}

/// The other ways to choose widths and sides, for the planner's gain.
template <class T>
void add_plans(const shape& size) {
  for (const int width : {64, 96, 192, 384, 512}) {
    const qr_plan plan = plan_qr(size.rows, size.columns, qr_model::built_in<T>(), {width});
    add_ours<T>("factor", size, "fixed_" + std::to_string(width),
                [plan](const auto& p, const env& where) {
                  return qr(context(), plan, p.a.view(), p.tau.view(), where);
                });
  }
  const auto sweep = [&](const char* name, auto policy) {
    add_ours<T>("factor", size, name, factor<T, decltype(policy)>);
  };
  sweep(BALLAST_SWEPT(qr_policy<>));
  sweep(BALLAST_SWEPT(qr_policy<device_panel, balanced_blocking>));
  sweep(BALLAST_SWEPT(qr_policy<device_panel, fixed_blocking<128>>));
  sweep(BALLAST_SWEPT(qr_policy<device_panel, fixed_blocking<256>>));
#ifdef BALLAST_HAS_LAPACK
  if (size.rows <= 2048) {
    add_ours<T>("factor", size, "host_panel", factor<T, qr_policy<host_panel>>);
  }
#endif
}

/// Each column is close to the one before, so a strip needs several rounds.
template <class T>
std::vector<T> vandermonde(const shape& size) {
  std::vector<T> values(size.rows * size.columns);
  for (std::size_t i = 0; i < values.size(); ++i) {
    values[i] = std::pow((i % size.rows + 1.0) / size.rows, i / size.rows);
  }
  return values;
}

/// Everyday regression data: neighbouring columns correlate by 0.9.
template <class T>
std::vector<T> autoregressive(const shape& size) {
  constexpr double correlation = 0.9;
  std::mt19937 random(1);
  std::normal_distribution<double> normal;
  std::vector<T> values(size.rows * size.columns);
  for (std::int64_t i = 0; i < size.rows * size.columns; ++i) {
    const double noise = normal(random);
    values[i] = i < size.rows ? noise
                              : correlation * values[i - size.rows] +
                                    std::sqrt(1 - correlation * correlation) * noise;
  }
  return values;
}

/// Factors the matrix that `make(size)` returns.
template <class T>
void add_input(const char* job, const shape& size, std::vector<T> (*make)(const shape&)) {
  add<T>(job, size, "ballast", [size, make](const qr_problem<T>& p) {
    p.original.copy_from({size.rows, size.columns, make(size)});
    const auto workspace = std::make_shared<support::device_array<std::byte>>(
        qr_workspace_bytes(context(), p.a.view()));
    return [&p, workspace] {
      factor(p, env(nullptr, workspace->view())).or_throw();
    };
  });
}

template <class T>
void add_dependent(const shape& size) {
  add_input<T>("vandermonde", size, vandermonde<T>);
  add_input<T>("correlated", size, autoregressive<T>);
}

template <class T>
void register_precision() {
  const std::vector<shape> small{{256, 256}, {65536, 32}, {8, 8, 1000}, {32, 32, 100}};
  const std::vector<shape> large{{32, 32},        {100, 100},     {512, 512},      {1000, 1000},
                                 {2048, 2048},    {3000, 3000},   {4096, 4096},    {8192, 8192},
                                 {16384, 16384},  {10000, 100},   {1 << 20, 8},    {1 << 20, 32},
                                 {1 << 20, 128},  {100000, 500},  {4, 4, 2000},    {16, 16, 2000},
                                 {32, 32, 2000},  {48, 40, 1000}, {128, 16, 1000}, {64, 64, 1000},
                                 {256, 256, 100}, {1024, 512, 8}};
  for (const shape& size : small) {
    compare_all<T>(size);
  }
  add_dependent<T>({65536, 32});
  add_mixed<T>({96, 64, 300});
  if (emulator::active()) {
    return;
  }
  add_dependent<T>({1 << 20, 32});
  for (const shape& size : large) {
    compare_all<T>(size);
    if (size.rows == size.columns && size.rows >= 1000) {
      add_plans<T>(size);
    }
  }
  for (const shape& size : {shape{4, 4, 200000}, shape{16, 16, 50000}, shape{32, 32, 20000}}) {
    compare<T>("factor", size, &qr_peer<T>::factor, factor<T>);
  }
}

void register_all() {
  register_precision<double>();
  register_precision<float>();
}

}  // namespace
}  // namespace ballast::bench

int main(int argc, char** argv) {
  return ballast::bench::run_device_benchmarks(argc, argv, ballast::bench::register_all);
}
