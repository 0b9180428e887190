// The model, the planners, the monitor and the model's file, with no device.

#include <ballast/qr/model_file.hpp>
#include <ballast/qr_plan.hpp>

#include "test/support/random.hpp"
#include "test/support/refusal.hpp"

#include <sstream>

namespace ballast::test {
namespace {

using hybrid = qr_policy<hybrid_panel>;

qr_model slowed(qr_model model, qr_work work, double factor) {
  for (double& coefficient : model[work].coefficients) {
    coefficient *= factor;
  }
  return model;
}

qr_model random_model(std::mt19937& random) {
  qr_model model = qr_model::built_in<double>();
  for (qr_regression& regression : model.regressions) {
    for (double& coefficient : regression.coefficients) {
      coefficient *= std::lognormal_distribution<>(0, 2.5)(random);
    }
  }
  return model;
}

TEST_CASE("the shortest path equals brute force") {
  for_each_seed(100, [](std::mt19937& random) {
    const qr_model model = random_model(random);
    const int diagonal = 1 + below(320, random);
    const int longer = diagonal + below(2, random) * below(50000, random);
    const auto [m, n] =
        below(3, random) == 0 ? std::pair(diagonal, longer) : std::pair(longer, diagonal);
    const int strips = (diagonal + 31) / 32;
    double least = HUGE_VAL;
    for (int cuts = 0; cuts < 1 << (strips - 1); ++cuts) {
      std::vector<int> widths{32};
      for (int i = 0; i + 1 < strips; ++i) {
        ((cuts >> i & 1) != 0 ? widths.emplace_back() : widths.back()) += 32;
      }
      least = std::min(least, plan_qr<hybrid>(m, n, model, widths).seconds());
    }
    CHECK(plan_qr<hybrid>(m, n, model).seconds() / least == doctest::Approx(1).epsilon(1e-12));
  });
}

TEST_CASE("the shortest path costs no more than balancing, or any fixed width") {
  for (const qr_model& model : {qr_model::built_in<float>(), qr_model::built_in<double>()}) {
    for (const auto& [m, n] : {std::pair(700, 700), {4096, 4096}, {20000, 3000}, {1000, 9000}}) {
      const double least = plan_qr(m, n, model).seconds() * (1 - 1e-12);
      CHECK(least <= plan_qr<qr_policy<device_panel, balanced_blocking>>(m, n, model).seconds());
      for (int width = 1; width <= 512; ++width) {
        CHECK(least <= plan_qr(m, n, model, {width}).seconds());
      }
    }
  }
}

TEST_CASE("balancing narrows the panels as the update shrinks") {
  const qr_plan plan = plan_qr<qr_policy<device_panel, balanced_blocking>>(
      16384, 16384, qr_model::built_in<double>());
  const qr_step& first = plan.steps[1];
  const qr_step& second = plan.steps[2];
  CHECK(first.width > plan.steps[plan.steps.size() - 3].width);
  CHECK(second.panel_start < first.update_end);
}

TEST_CASE("panels change sides at the threshold, or where the model says") {
  const qr_model model = qr_model::built_in<double>();
  std::vector<bool> sides;
  for (const qr_step& step :
       plan_qr<qr_policy<threshold_panel<200>>>(400, 350, model, {100}).steps) {
    sides.push_back(step.on_host);
  }
  CHECK(sides == std::vector{false, false, true, true});
  CHECK(plan_qr<hybrid>(900, 900, slowed(model, qr_work::host_panel, 1e-3)).steps[0].on_host);
  CHECK(!plan_qr<hybrid>(900, 900, slowed(model, qr_work::host_panel, 1e3)).steps[0].on_host);
  check_refusal("from 1 to 512", [&] { plan_qr(900, 900, model, {64, 0}); });
  check_refusal("negative", [&] { plan_qr(-1, 9, model); });
}

TEST_CASE("a fit recovers a model from noisy samples, and discounts disturbed ones") {
  for_each_seed(5, [](std::mt19937& random) {
    const qr_model truth = random_model(random);
    std::vector<qr_sample> samples;
    for (int i = 0; i < 600; ++i) {
      const qr_task task{all_qr_work[i % 3], 512 << below(6, random), 32 + 32 * below(16, random),
                         32 << below(10, random)};
      const double seconds = truth.seconds(task) * std::normal_distribution<>(1, 0.03)(random);
      samples.push_back(i % 50 == 0 ? qr_sample{task, 3 * seconds, 2 * seconds}
                                    : qr_sample{task, seconds});
    }
    qr_model fitted{};
    fitted.fit(samples);
    for (const qr_sample& sample : samples) {
      CHECK(fitted.seconds(sample.task) / truth.seconds(sample.task) ==
            doctest::Approx(1).epsilon(0.03));
    }
    CHECK(fitted[qr_work::update].spread > 0.02);
  });
}

/// The time of a factorization whose true costs change halfway. The monitor, if any, hears of each
/// step as late as on a device.
double simulate(std::int64_t n, const qr_model& before, const qr_model& after,
                qr_monitor* monitor) {
  qr_plan plan = plan_qr<hybrid>(n, n, before);
  std::vector<qr_sample> unheard;
  double total = 0;
  std::int64_t first = 0;
  for (std::size_t i = 0; i + 1 < plan.steps.size(); ++i) {
    const qr_model& truth = first < n / 2 ? before : after;
    const int width = plan.steps[i].width;
    const qr_step next = plan.steps[i + 1];
    const qr_costs costs(n, n, truth, next.on_host ? host_panel::sides : device_panel::sides);
    total += costs.stage(costs.update(first, width, next.width),
                         costs.panel(first + width, next.width), costs.update(first, width));
    for (const qr_sample& sample : unheard) {
      if (monitor != nullptr && monitor->observe(sample)) {
        replan_qr<hybrid>(plan, i + 2, monitor->model());
      }
    }
    const qr_task panel{plan.steps[i].on_host ? qr_work::host_panel : qr_work::device_panel,
                        n - first, width};
    const qr_task update{qr_work::update, n - first, width, n - first - width};
    unheard = {{panel, truth.seconds(panel)}, {update, truth.seconds(update)}};
    first += width;
  }
  return total;
}

TEST_CASE("after a slowdown halfway, the monitor beats the static plan") {
  const qr_model fast_host = slowed(qr_model::built_in<double>(), qr_work::host_panel, 0.005);
  const qr_model busy_host = slowed(fast_host, qr_work::host_panel, 20);
  qr_monitor monitor({fast_host, slowed(busy_host, qr_work::host_panel, 1.2)});
  CHECK(simulate(16384, fast_host, busy_host, &monitor) <
        0.95 * simulate(16384, fast_host, busy_host, nullptr));

  qr_monitor calm({fast_host});
  CHECK(simulate(16384, fast_host, fast_host, &calm) ==
        simulate(16384, fast_host, fast_host, nullptr));
  CHECK(calm.drifts() == 0);
}

TEST_CASE("the monitor ignores one slow step, and takes the model that fits") {
  const qr_model usual = qr_model::built_in<double>();
  qr_model other = usual;
  other[qr_work::update] = {{1.0}, 0.5};
  qr_monitor monitor({usual, other});
  const qr_task task{qr_work::update, 4096, 128, 4096};
  for (const double seconds : {usual.seconds(task), 1.1, usual.seconds(task)}) {
    CHECK(!monitor.observe({task, seconds}));
  }
  CHECK(monitor.observe({task, 1.1}));
  CHECK(monitor.model().seconds({qr_work::update, 1, 1, 1}) == doctest::Approx(1.1));
}

TEST_CASE("a model's file reads back exactly, and a damaged one is refused by name") {
  std::mt19937 random(1);
  const qr_model model = random_model(random);
  std::ostringstream out;
  io::write_qr_model(out, model);
  const std::string text = out.str();
  for (const qr_work work : all_qr_work) {
    CHECK(io::parse_qr_model(text, "m.txt")[work].coefficients == model[work].coefficients);
  }
  for (std::size_t length = 0; length + 1 < text.size(); ++length) {
    check_refusal("m.txt: ", [&] { io::parse_qr_model(text.substr(0, length), "m.txt"); });
  }

  const std::string first_release =
      "\xEF\xBB\xBF"
      "ballast-qr-model 1\r\n\r\ndevice_panel 0.1 1 2 3 4 5 6\r\nhost_panel 0 1 0 0 0 0 0\r\n"
      "update 0.25 7e-6 0 0 0 0 0\r\nend\r\n";
  CHECK(io::parse_qr_model(first_release, "m.txt").seconds({qr_work::update, 9, 9, 9}) == 7e-6);
  const auto refuses = [&](const std::string& from, const std::string& to, const char* words) {
    const std::string damaged =
        std::string(first_release).replace(first_release.find(from), from.size(), to);
    check_refusal(words, [&] { io::parse_qr_model(damaged, "m.txt"); });
  };
  refuses("model 1", "model 2", "m.txt: line 1: this release reads version 1");
  refuses("7e-6", "-1", "line 5: '-1'");
  refuses("7e-6", "nan", "line 5: 'nan'");
  refuses("7e-6", "0", "line 5: all the coefficients are zero");
  refuses("0.25", "0,25", "line 5: '0,25'");
  refuses("end", "end\nend", "more after");
}

}  // namespace
}  // namespace ballast::test
