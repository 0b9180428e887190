// Factors a matrix from a file, or a generated one, and solves least squares with it.

#include <ballast/io/read_matrix.hpp>
#include <ballast/io/write_matrix.hpp>
#include <ballast/qr.cuh>
#include <ballast/qr/model_file.hpp>

#include "examples/support/device_qr.cuh"
#include "examples/support/program.hpp"

#include <algorithm>
#include <cmath>
#include <optional>

namespace {

namespace io = ballast::io;
namespace support = ballast::support;
using matrix = support::device_matrices<double>;
using support::device_array;

struct options {
  static constexpr const char* description = "QR factorization and least squares on the GPU";

  std::optional<std::string> file;
  std::optional<std::string> rhs;
  std::optional<std::string> output;
  std::optional<std::string> model;
  std::optional<std::string> calibrate;
  std::vector<int> widths;
  double tolerance = -1;
  std::int64_t repeat = 1;

  void add_to(CLI::App& app) {
    app.add_option("A", file, "A Matrix Market file (default: generated)");
    CLI::Option* const sides = app.add_option("--rhs", rhs, "Find the X that minimizes |AX - B|");
    sides->type_name("B");
    app.add_option("--tolerance", tolerance, "Below this, A counts as rank-deficient")
        ->type_name("T")
        ->check(CLI::Range(0.0, 1.0))
        ->needs(sides);
    app.add_option("--widths", widths, "Factor in these steps; the last is repeated")
        ->type_name("W,W,...")
        ->delimiter(',')
        ->allow_extra_args(false)
        ->transform(support::whole_number(1));
    CLI::Option* const read = app.add_option("--model", model, "Plan with a saved model");
    read->type_name("FILE");
    app.add_option("--calibrate", calibrate, "Time this GPU, plan with that model, and save it")
        ->type_name("FILE")
        ->excludes(read);
    app.add_option("--output", output, "Write X with --rhs, else R")->type_name("FILE");
  }
};

matrix load(const std::string& file) {
  const io::dense_matrix read = io::read_matrix(file);
  const auto bad = std::find_if(read.values.begin(), read.values.end(),
                                [](double value) { return !std::isfinite(value); });
  if (bad != read.values.end()) {
    const std::int64_t at = bad - read.values.begin();
    throw std::invalid_argument(file + ": the entry in row " + std::to_string(at % read.rows + 1) +
                                ", column " + std::to_string(at / read.rows + 1) +
                                " is not finite");
  }
  return {read.rows, read.columns, read.values};
}

matrix generate() {
  matrix a(300, 200);
  support::fill_randomly(a, 1);
  return a;
}

ballast::qr_plan make_plan(const options& given, const matrix& a, const ballast::qr_model& model) {
  return given.widths.empty() ? ballast::plan_qr(a.rows, a.columns, model)
                              : ballast::plan_qr(a.rows, a.columns, model, given.widths);
}

/// Steps on larger matrices than A would tell its plan nothing.
ballast::qr_model find_model(const options& given, ballast::qr_context& context, const matrix& a) {
  auto model =
      given.model ? io::read_qr_model(*given.model) : ballast::qr_model::built_in<double>();
  if (given.calibrate) {
    const auto size = std::clamp<std::int64_t>(std::min(a.rows, a.columns), 64, 16384);
    ballast::calibrate_qr<double>(context, size, model).or_throw();
  }
  return model;
}

io::dense_matrix upper_triangle(const matrix& factors) {
  const std::vector<double> values = factors.values.to_host();
  const std::int64_t rows = std::min(factors.rows, factors.columns);
  io::dense_matrix r(rows, factors.columns);
  for (std::int64_t column = 0; column < r.columns; ++column) {
    std::copy_n(values.begin() + column * factors.rows, std::min(column + 1, rows),
                r.values.begin() + column * rows);
  }
  return r;
}

struct solution {
  io::dense_matrix x;
  std::vector<double> residual_norms;
};

solution solve(const options& given, ballast::qr_context& context, const matrix& a,
               const matrix& b) {
  if (b.rows != a.rows) {
    throw std::invalid_argument(given.rhs.value_or("B") + ": it has " + std::to_string(b.rows) +
                                " rows, but A has " + std::to_string(a.rows));
  }
  const matrix factors(a.rows, a.columns);
  const matrix rotated(b.rows, b.columns);
  const matrix x(a.columns, b.columns);
  const device_array<double> norms(b.columns);
  const device_array<std::byte> workspace(
      ballast::least_squares_workspace_bytes(context, factors.view(), rotated.view(), x.view()));
  ballast::error_word errors;
  const auto env = ballast::env(cudaStream_t{}, workspace.view()).reporting_to(errors);
  for (std::int64_t i = 0; i < given.repeat; ++i) {
    factors.copy_from(a);
    rotated.copy_from(b);
    ballast::least_squares(context, factors.view(), rotated.view(), x.view(),
                           {norms.view(), {}, given.tolerance}, env)
        .or_throw();
  }
  support::naming_file(given.file, [&] { ballast::wait(env).or_throw(); });
  solution result{{x.rows, x.columns}, norms.to_host()};
  result.x.values = x.values.to_host();
  return result;
}

void factor(ballast::qr_context& context, const ballast::qr_plan& plan, const matrix& a,
            const matrix& factors, ballast::span<double> tau, std::int64_t repeat) {
  const device_array<std::byte> workspace(ballast::qr_workspace_bytes(context, factors.view()));
  const ballast::env env(cudaStream_t{}, workspace.view());
  for (std::int64_t i = 0; i < repeat; ++i) {
    factors.copy_from(a);
    ballast::qr(context, plan, factors.view(), tau, env).or_throw();
  }
  ballast::wait(env).or_throw();
}

void print_summary(const ballast::qr_plan& plan, const support::qr_ratios& ratios) {
  std::cout << "rows: " << plan.rows << "\ncolumns: " << plan.columns
            << "\nresidual ratio: " << ratios.residual
            << "\northogonality ratio: " << ratios.orthogonality << "\nblock widths:";
  for (const ballast::qr_step& step : plan.steps) {
    std::cout << ' ' << step.width;
  }
  std::cout << '\n';
}

void run(const options& given) {
  for (const auto* input : {&given.rhs, &given.model}) {
    support::open_output(given.output, *input);
  }
  support::open_output(given.calibrate, given.rhs);
  std::optional<io::output_file> output = support::open_output(given.output, given.file);
  std::optional<io::output_file> model_file = support::open_output(given.calibrate, given.file);

  const matrix a = given.file ? load(*given.file) : generate();
  ballast::qr_context context;
  std::optional<solution> solved;
  if (given.rhs) {
    solved = solve(given, context, a, load(*given.rhs));
  }

  const ballast::qr_model model = find_model(given, context, a);
  const ballast::qr_plan plan = make_plan(given, a, model);
  const matrix factors(a.rows, a.columns);
  const device_array<double> tau(std::min(a.rows, a.columns));
  factor(context, plan, a, factors, tau.view(), solved ? 1 : given.repeat);
  const support::qr_ratios ratios = support::find_ratios<double>(context, a, factors, tau.view());
  if (given.file && !std::isfinite(ratios.residual + ratios.orthogonality)) {
    throw std::overflow_error(*given.file + ": its entries are so large that the results overflow");
  }
  const bool is_stable = ratios.residual < 30 && ratios.orthogonality < 30;
  if (!given.file && !is_stable) {
    throw std::logic_error("the check failed: a ratio is not below 30");
  }

  if (output) {
    io::write_matrix(output->stream(), solved ? solved->x : upper_triangle(factors));
    output->commit();
  }
  if (model_file) {
    io::write_qr_model(model_file->stream(), model);
    model_file->commit();
  }
  print_summary(plan, ratios);
  if (solved) {
    std::cout << "residual norms:";
    for (const double norm : solved->residual_norms) {
      std::cout << ' ' << support::number(norm);
    }
    std::cout << '\n';
  }
  if (!given.file) {
    std::cout << "check: passed\n";
  }
}

}  // namespace

int main(int argc, char** argv) { return support::run_example(argc, argv, "qr", run); }
