// How long planning takes, and what the model expects it to gain over the best fixed width.

#include <ballast/qr_plan.hpp>

#include <benchmark/benchmark.h>

namespace {

template <class Blocking>
void plan(benchmark::State& state) {
  using policy = ballast::qr_policy<ballast::device_panel, Blocking>;
  const std::int64_t n = state.range(0);
  const auto model = ballast::qr_model::built_in<double>();
  double seconds = 0;
  while (state.KeepRunning()) {
    seconds = ballast::plan_qr<policy>(n, n, model).seconds();
    benchmark::DoNotOptimize(seconds);
  }
  double best_fixed = HUGE_VAL;
  for (int width = 32; width <= 512; width += 32) {
    best_fixed = std::min(best_fixed, ballast::plan_qr(n, n, model, {width}).seconds());
  }
  state.counters["predicted_gain"] = best_fixed / seconds;
}

void sizes(benchmark::internal::Benchmark* run) {
  run->ArgName("n")->Arg(2048)->Arg(8192)->Arg(32768)->Unit(benchmark::kMillisecond);
}

BENCHMARK(plan<ballast::shortest_path_blocking>)->Name("plan_qr/shortest_path")->Apply(sizes);
BENCHMARK(plan<ballast::balanced_blocking>)->Name("plan_qr/balanced")->Apply(sizes);

}  // namespace

BENCHMARK_MAIN();
