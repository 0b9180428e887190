// How calls behave: their errors, their memory, graph capture, their repeatability and their
// counts.

#include "test/aggregate/support.cuh"
#include "test/support/reliability.cuh"

#include <cstring>

namespace ballast::test {
namespace {

constexpr int sources = 600;
constexpr int width = 8;

struct fixture {
  std::mt19937 random{1};
  test_graph<> graph{mixed_graph(sources, random), sources};
  test_input<float> x{support::random_features<float>(sources, width)};
  device_features<float> y{filled(graph.rows(), width, 0)};

  void check() const {
    CHECK(support::find_aggregate_mistake(
              y.to_host(), support::aggregate_on_host(graph.host, x.host, reduction::sum),
              support::roundings_of<float>()) == "");
  }
};

TEST_CASE_FIXTURE(fixture, "bad arguments") {
  const aggregate_plan<> plan = graph.planned();
  const auto refuses = [](const status& result, const char* words) {
    check_failure(result, status_code::invalid_argument, words);
  };
  float* const in = x.features.view().data_handle();
  float* const out = y.view().data_handle();
  const int rows = graph.rows();
  const device_array<float> three(3);
  refuses(aggregate(aggregate_plan<>(), x.view(), y.view()), "plan is empty");
  refuses(aggregate(plan, row_major(in, sources - 1, width), y.view()),
          "X is 599 x 8, but must be 600 x 8");
  refuses(aggregate(graph.view, x.view(), row_major(out, rows, 4)), "Y is ");
  refuses(aggregate(plan, x.view(), row_major(in + 4, rows, width)), "Y overlaps X");
  refuses(aggregate(plan, row_major(in, sources, 4, width), row_major(in + 5, rows, 4, width)),
          "Y overlaps X");
  refuses(aggregate(plan, x.view(), row_major(out, rows, width, 4)), "Y's strides");
  refuses(aggregate(plan, row_major(in, sources, width, 1 << 29), y.view()), "X's row stride");
  refuses(aggregate(plan, x.view().weighted_by(three.view()), y.view()),
          "edge_weights has 3 elements");
  refuses(aggregate(plan, x.view().scaled_by(three.view(), {}), y.view()),
          "row_scales has 3 elements");
  refuses(aggregate(plan, x.view().scaled_by({}, three.view()), y.view()),
          "column_scales has 3 elements");
  refuses(aggregate(plan, x.view(), reduce_max{}, y.view(),
                    row_major(reinterpret_cast<int*>(out), rows, width)),
          "arg overlaps Y");
  refuses(gcn_scales(graph.view, three.view()), "must be square");
  check_failure(aggregate(plan, x.view(), y.view(), {nullptr, three.view()}),
                status_code::out_of_memory, "workspace");
}

TEST_CASE("bad ids and offsets are errors, and never plausible values") {
  std::mt19937 random(2);
  const adjacency good = mixed_graph(sources, random);
  const auto longest = std::max_element(
      good.begin(), good.end(), [](const auto& a, const auto& b) { return a.size() < b.size(); });
  const auto hub = static_cast<int>(longest - good.begin());
  const test_input<float> x(filled(sources, width, 1));
  error_word errors;
  const env where = env().reporting_to(errors);

  const auto check_refused = [&](const test_graph<>& graph, int bad_row, const char* words) {
    aggregate_plan<> plan;
    check_failure(plan_aggregate(graph.view, plan), status_code::invalid_data, words);
    CHECK(plan.empty());
    const device_features<float> y(filled(graph.rows(), width, 0));
    require_ok(aggregate(graph.view, x.view(), reduce_max{}, y.view(), where));
    check_failure(wait(where), status_code::invalid_data, words);
    CHECK(std::isnan(y.to_host()(bad_row, width - 1)));
  };
  for (const int target : {-1, sources, std::numeric_limits<int>::max()}) {
    adjacency rows = good;
    rows[hub][2000] = target;
    check_refused({rows, sources}, hub, "is out of range");
  }
  for (const int offset : {-1, 0, 1 << 30}) {
    for (const int row : {hub + 1, static_cast<int>(good.size())}) {
      test_graph<> graph(good, sources);
      require_ok(
          cudaMemcpy(graph.stored.offsets.data() + row, &offset, sizeof offset, cudaMemcpyDefault));
      check_refused(graph, row - 1, "the offsets of row");
    }
  }
}

TEST_CASE("offsets that hide long rows from their windows leave no row stale or wrong") {
  for_each_seed(6, [](std::mt19937& random) {
    const adjacency rows(40, std::vector<int>(3000));
    const test_graph<> graph(rows, 1);
    std::vector<int> offsets = graph.stored.offsets.to_host();
    std::rotate(offsets.begin(), offsets.begin() + 1 + below(39, random), offsets.end());
    offsets[below(41, random)] = below(120'000, random);
    const device_array<int> damaged(offsets);
    const device_features<float> x(filled(1, 128, 1));
    const device_features<float> y(filled(40, 128, -1));
    require_ok(aggregate(csr_view{damaged.view(), graph.view.targets(), 1}, x.view(), y.view()));
    const dense_matrix found = y.to_host();
    for (int row = 0; row < 40; ++row) {
      CHECK((std::isnan(found(row, 0)) || found(row, 0) == offsets[row + 1] - offsets[row]));
    }
  });
}

TEST_CASE("a few long rows are split, and a plan knows when none need be") {
  const auto y = row_major(span<float>(), 128);
  const test_graph<> pooling(adjacency(1, std::vector<int>(200'000)), 1);
  CHECK(detail::aggregation::csr_shape<csr_policy<>, 4>(pooling.view, 128, 200'000).windows > 132);

  const test_graph<> mesh(support::undirected(support::generate(support::grid{100, 100})), 10'000);
  CHECK(aggregate_workspace_bytes(mesh.view, y) > 0);
  CHECK(aggregate_workspace_bytes(mesh.planned(), y) == 0);
}

TEST_CASE_FIXTURE(fixture, "planning's scratch follows the edges, not the columns") {
  const csr_view sampled(graph.view.offsets(), graph.view.targets(), 2'000'000'000);
  CHECK(plan_aggregate_workspace_bytes(sampled, aggregate_plan<>()) <
        64 * sampled.targets().size());
}

TEST_CASE_FIXTURE(fixture, "targets before the first row and after the last are not read") {
  std::vector<int> offsets = graph.stored.offsets.to_host();
  std::vector<int> targets = graph.stored.targets.to_host();
  targets.insert(targets.begin(), 5000, -1);
  targets.insert(targets.end(), 3000, -1);
  for (int& offset : offsets) {
    offset += 5000;
  }
  const device_array<int> device_offsets(offsets);
  const device_array<int> device_targets(targets);
  const csr_view view(device_offsets.view(), device_targets.view(), sources);
  aggregate_plan<> plan;
  require_ok(plan_aggregate(view, plan));
  check_call(plan, graph.host, x, reduce_sum{});
  check_call(view, graph.host, x, reduce_sum{});
}

TEST_CASE_FIXTURE(fixture, "graph capture, with weights that change") {
  const aggregate_plan<> plan = graph.planned();
  x = test_input<float>(x.host, graph.random_factors(true, false, random));
  const captured planned(
      [&](cudaStream_t stream) { return aggregate(plan, x.view(), y.view(), stream); });
  const captured plain(
      [&](cudaStream_t stream) { return aggregate(graph.view, x.view(), y.view(), stream); });
  for (const captured* work : {&planned, &plain, &planned}) {
    x.factors = graph.random_factors(true, false, random);
    const std::vector<float> weights = converted<float>(x.factors.edges);
    require_ok(cudaMemcpy(x.weights.data(), weights.data(), x.weights.view().size_bytes(),
                          cudaMemcpyDefault));
    work->replay();
    CHECK(support::find_aggregate_mistake(
              y.to_host(),
              support::aggregate_on_host(graph.host, x.host, reduction::sum, x.factors),
              support::roundings_of<float>()) == "");
  }
}

TEST_CASE_FIXTURE(fixture, "plans and results are the same bits on every schedule") {
  const aggregate_plan<> first = graph.planned();
  const dense_matrix planned = check_call(first, graph.host, x, reduce_sum{});
  const dense_matrix plain = check_call(graph.view, graph.host, x, reduce_sum{});
  for_each_schedule(4, [&](std::mt19937& /*random*/, const env& where) {
    const aggregate_plan<> again = graph.planned(where);
    CHECK(again.statistics().additions == first.statistics().additions);
    CHECK(check_call(again, graph.host, x, reduce_sum{}).values == planned.values);
    CHECK(check_call(graph.view, graph.host, x, reduce_sum{}).values == plain.values);
  });
}

TEST_CASE("a plan of communities saves loads, fits twice the CSR, and grows with the graph") {
  emulator::counts planning[2];
  for (const int scale : {0, 1}) {
    const support::communities generator{scale == 0 ? 2 : 20, 128, 40, 97};
    const test_graph<> graph(support::undirected(support::generate(generator)),
                             generator.vertices());
    emulator::take_counts();
    const aggregate_plan<> plan = graph.planned();
    planning[scale] = emulator::take_counts();
    const aggregate_statistics found = plan.statistics();
    CHECK(found.edges == edge_count(graph.host));
    CHECK(found.bytes <= 2 * sizeof(int) * (found.edges + graph.rows() + 1));
    CHECK(found.row_loads < 0.15 * found.edges);
    CHECK(found.additions < 0.8 * found.edges);

    const device_features<float> x(filled(graph.columns, 32, 1));
    const device_features<float> y(filled(graph.rows(), 32, 1));
    emulator::take_counts();
    require_ok(aggregate(plan, x.view(), y.view()));
    const emulator::counts call = emulator::take_counts();
    CHECK(call.launches <= 2);
    CHECK(call.host_waits == 0);
    CHECK(call.global_sectors <= 0.4 * 4 * found.edges);
  }
  CHECK(planning[1].warp_instructions <= 14 * planning[0].warp_instructions);
}

TEST_CASE("graphs that bins would not help get none") {
  std::mt19937 random(3);
  adjacency scattered(500);
  for (std::vector<int>& row : scattered) {
    std::generate_n(std::back_inserter(row), 20, [&] { return below(100'000, random); });
  }
  for (const auto& rows :
       {scattered, support::undirected(support::generate(support::grid{30, 30}))}) {
    const aggregate_statistics found = test_graph<>(rows, 100'000).planned().statistics();
    CHECK(found.bins == 0);
    CHECK(found.bytes == 0);
    CHECK(found.row_loads == edge_count(rows));
  }
}

/// Row r of X is r / 8 everywhere. Afterwards, counts the elements of Y that are not `rows / 8 - 1
/// - r / 8`.
__global__ void mirror_kernel(matrix_view<__half> matrix, int* mistakes) {
  detail::grid_for_each(matrix.extent(0) * matrix.extent(1), [&](std::int64_t i) {
    const std::int64_t row = i / matrix.extent(1);
    const std::int64_t group = row / 8;
    const std::int64_t mirrored = (matrix.extent(0) - 1 - row) / 8;
    __half& element = matrix(row, i % matrix.extent(1));
    if (mistakes == nullptr) {
      element = __float2half(static_cast<float>(group));
    } else if (__half2float(element) != static_cast<float>(mirrored)) {
      atomicAdd(mistakes, 1);
    }
  });
}

TEST_CASE("elements past 2^31, with X and Y side by side in one buffer") {
  // The emulator has the memory for such a matrix, but not the speed to fill its rows.
  const int rows = emulator::active() ? 4104 : 8200;
  const int stride = 1 << 19;
  const int used = emulator::active() ? 8 : stride / 2;
  std::size_t free = 0;
  std::size_t total = 0;
  require_ok(cudaMemGetInfo(&free, &total));
  if (free < std::size_t{3} * rows * stride) {
    MESSAGE("skipped, as the device has too little memory");
    return;
  }
  adjacency mirrored(rows);
  for (int row = 0; row < rows; ++row) {
    std::generate_n(std::back_inserter(mirrored[row]), 8,
                    [next = (rows - 1 - row) / 8 * 8]() mutable { return next++; });
  }
  const test_graph<> graph(mirrored, rows);
  const aggregate_plan<> plan = graph.planned();
  REQUIRE(plan.statistics().bins > 0);

  const device_array<__half> buffer(std::size_t{1} * rows * stride);
  const auto x = row_major(buffer.data(), rows, used, stride);
  const auto y = row_major(buffer.data() + stride / 2, rows, used, stride);
  const device_array<int> mistakes(std::vector{0});
  const auto check = [&](const auto& operand) {
    mirror_kernel<<<1024, 64>>>(y, nullptr);
    require_ok(aggregate(operand, x, reduce_mean{}, y));
    mirror_kernel<<<1024, 64>>>(y, mistakes.data());
    CHECK(mistakes.at(0) == 0);
  };
  mirror_kernel<<<1024, 64>>>(x, nullptr);
  check(plan);
  check(graph.view);
}

struct planning_job : fixture {
  status run(const env& where) { return plan_aggregate(graph.view, plan, where); }
  void check() const { check_call(plan, graph.host, x, reduce_sum{}); }
  std::size_t workspace_bytes() const { return plan_aggregate_workspace_bytes(graph.view, plan); }

  aggregate_plan<> plan;
};

struct planned_job : fixture {
  status run(const env& where) const { return aggregate(plan, x.view(), y.view(), where); }
  std::size_t workspace_bytes() const { return aggregate_workspace_bytes(plan, y.view()); }

  aggregate_plan<> plan = graph.planned();
};

/// Two of these that run at once have one plan between them.
struct sharing_job : fixture {
  status run(const env& where) const { return aggregate(*plan, x.view(), y.view(), where); }

  static inline const aggregate_plan<>* plan = nullptr;
};

struct unplanned_job : fixture {
  status run(const env& where) const { return aggregate(graph.view, x.view(), y.view(), where); }
  std::size_t workspace_bytes() const { return aggregate_workspace_bytes(graph.view, y.view()); }
};

struct scales_job {
  status run(const env& where) const { return gcn_scales(graph.view, scales.view(), where); }
  void check() const { CHECK(scales.to_host() == std::vector<float>{0.5, 0, 1}); }
  static std::size_t workspace_bytes() { return 0; }

  test_graph<> graph{{{0, 1, 2, 2}, {}, {1}}, 3};
  device_array<float> scales{3};
};

TEST_CASE("reliability") {
  check_reliability<planning_job>("plan_aggregate", waiting::always);
  check_reliability<planned_job>("aggregate");
  check_reliability<unplanned_job>("aggregate");
  check_reliability<scales_job>("gcn_scales");

  const planned_job owner;
  sharing_job::plan = &owner.plan;
  check_two_threads<sharing_job>();
}

}  // namespace
}  // namespace ballast::test
