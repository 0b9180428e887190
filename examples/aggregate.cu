// Aggregates each vertex's neighbours in a graph file, or in a generated graph.

#include <ballast/aggregate.cuh>
#include <ballast/io/read_graph.hpp>
#include <ballast/io/read_matrix.hpp>
#include <ballast/io/write_matrix.hpp>

#include "examples/support/device_features.cuh"
#include "examples/support/device_graph.cuh"
#include "examples/support/program.hpp"

#include <optional>

namespace {

namespace io = ballast::io;
namespace support = ballast::support;
using support::device_array;
using support::device_features;

struct options {
  static constexpr const char* description =
      "Neighbour aggregation on the GPU, Y = reduce(A, X), in float";

  std::optional<std::string> file;
  std::optional<std::string> features;
  std::optional<std::string> output;
  std::string reduce = "sum";
  std::int64_t width = 32;
  std::int64_t repeat = 1;
  bool undirected = false;
  bool no_plan = false;
  bool no_tensor_cores = false;
  bool check = false;

  void add_to(CLI::App& app) {
    app.add_option("GRAPH", file, "Matrix Market, DIMACS .gr or edge list (default: generated)");
    app.add_flag("--undirected", undirected, "Add each edge's reverse, and merge duplicates");
    CLI::Option* given =
        app.add_option("--features", features, "X: a row for each vertex, by rising id")
            ->type_name("X.mtx");
    app.add_option("--width", width, "Generate X with this many columns (default: 32)")
        ->type_name("W")
        ->transform(support::whole_number(1))
        ->excludes(given);
    app.add_option("--reduce", reduce, "(default: sum)")
        ->transform(CLI::IsMember({"sum", "mean", "min", "max", "gcn"}, CLI::ignore_case));
    app.add_flag("--no-plan", no_plan,
                 "Run straight from the CSR, as for a graph that is used once");
    app.add_flag("--no-tensor-cores", no_tensor_cores, "Sum dense chunks on CUDA cores too");
    app.add_flag("--check", check, "Compare with the host's result (always, if generated)");
    app.add_option("--output", output, "Write Y as a Matrix Market array")->type_name("FILE");
  }

  support::reduction reduction() const {
    if (reduce == "min" || reduce == "max") {
      return reduce == "min" ? support::reduction::min : support::reduction::max;
    }
    return reduce == "mean" ? support::reduction::mean : support::reduction::sum;
  }
};

io::edge_list<> load_edges(const options& given) {
  if (!given.file) {
    return support::generate(support::communities{8, 256, 24, 90});
  }
  io::edge_list<> edges = io::read_graph(*given.file);
  if (given.undirected || given.reduce == "gcn") {
    ballast::detail::check_square(given.file->c_str(), edges.rows, edges.columns).or_throw();
  }
  return edges;
}

io::dense_matrix load_features(const options& given, const io::edge_list<>& edges) {
  io::dense_matrix x = given.features ? io::read_matrix(*given.features) : io::dense_matrix();
  const std::int64_t width = given.features ? x.columns : given.width;
  if (width > io::max_matrix_elements / std::max({edges.rows, edges.columns, 1})) {
    throw std::invalid_argument(given.file.value_or("the generated graph") + ": at width " +
                                std::to_string(width) +
                                ", X or Y passes this example's limit of 2^30 elements");
  }
  if (!given.features) {
    return support::random_features<float>(edges.columns, width);
  }
  if (x.rows != edges.columns) {
    throw std::invalid_argument(*given.features + " has " + std::to_string(x.rows) +
                                " rows, but the graph has " + std::to_string(edges.columns) +
                                " vertices to gather from");
  }
  for (std::size_t i = 0; i < x.values.size(); ++i) {
    double& value = x.values[i];
    if (std::isfinite(value) && std::abs(value) > std::numeric_limits<float>::max()) {
      throw std::invalid_argument(*given.features + ": the value in row " +
                                  std::to_string(i % x.rows + 1) + ", column " +
                                  std::to_string(i / x.rows + 1) + " is too large for a float");
    }
    value = static_cast<float>(value);
  }
  return x;
}

template <class Graph>
void repeat_call(const options& given, const Graph& graph, const ballast::aggregate_input<float>& x,
                 ballast::matrix_view<float> y) {
  const device_array<std::byte> workspace(ballast::aggregate_workspace_bytes(graph, y));
  ballast::error_word errors;
  const auto env = ballast::env(cudaStream_t{}, workspace.view()).reporting_to(errors);
  const auto call = [&] {
    switch (given.reduction()) {
      case support::reduction::mean:
        return ballast::aggregate(graph, x, ballast::reduce_mean{}, y, env);
      case support::reduction::min:
        return ballast::aggregate(graph, x, ballast::reduce_min{}, y, env);
      case support::reduction::max:
        return ballast::aggregate(graph, x, ballast::reduce_max{}, y, env);
      default: return ballast::aggregate(graph, x, y, env);
    }
  };
  for (std::int64_t i = 0; i < given.repeat; ++i) {
    call().or_throw();
  }
  ballast::wait(env).or_throw();
}

template <class Policy>
ballast::aggregate_statistics plan_and_call(const options& given,
                                            const ballast::csr_view<int, int>& graph,
                                            const ballast::aggregate_input<float>& x,
                                            ballast::matrix_view<float> y) {
  ballast::aggregate_plan<Policy> plan;
  ballast::plan_aggregate(graph, plan).or_throw();
  repeat_call(given, plan, x, y);
  return plan.statistics();
}

ballast::aggregate_statistics aggregate(const options& given,
                                        const ballast::csr_view<int, int>& graph,
                                        ballast::aggregate_input<float> x,
                                        ballast::matrix_view<float> y) {
  const device_array<float> scales(given.reduce == "gcn" ? graph.rows() : 0);
  if (given.reduce == "gcn") {
    ballast::gcn_scales(graph, scales.view()).or_throw();
    x = x.scaled_by(scales.view(), scales.view());
  }
  if (given.no_plan) {
    repeat_call(given, graph, x, y);
    return ballast::detail::aggregation::unpacked_statistics(graph.targets().size());
  }
  using cuda_cores = ballast::aggregate_policy<ballast::bin_policy<>, ballast::community_order<>,
                                               ballast::greedy_miner<>, ballast::no_tensor_cores>;
  return given.no_tensor_cores ? plan_and_call<cuda_cores>(given, graph, x, y)
                               : plan_and_call<ballast::aggregate_policy<>>(given, graph, x, y);
}

void check(const options& given, const io::edge_list<>& edges, const io::dense_matrix& x,
           const io::dense_matrix& y) {
  const auto graph = given.undirected ? support::undirected(edges) : support::directed(edges);
  support::host_factors factors;
  if (given.reduce == "gcn") {
    factors.rows = factors.columns = support::gcn_scales_on_host(graph);
  }
  const std::string mistake = support::find_aggregate_mistake(
      y, support::aggregate_on_host(graph, x, given.reduction(), factors),
      support::roundings_of<float>());
  if (!mistake.empty()) {
    throw std::logic_error("the check failed: " + mistake);
  }
}

void print_summary(const options& given, const io::dense_matrix& y,
                   const ballast::aggregate_statistics& found) {
  const bool adds = given.reduce != "min" && given.reduce != "max";
  std::cout << "rows: " << y.rows << "\nwidth: " << y.columns << "\nedges: " << found.edges
            << "\nrow loads: " << found.row_loads
            << "\nadditions: " << (adds ? found.additions_with_tensor_cores : found.additions)
            << "\nbins: " << found.bins << "\nvirtual nodes: " << found.virtual_nodes
            << "\ntensor-core chunks: " << (adds ? found.dense_chunks : 0)
            << "\nplan bytes: " << found.bytes << '\n';
}

void run(const options& given) {
  support::open_output(given.output, given.features);
  std::optional<io::output_file> output = support::open_output(given.output, given.file);
  const io::edge_list<> edges = load_edges(given);
  const io::dense_matrix x = load_features(given, edges);

  const support::device_graph<> graph = support::build_graph(edges, given.undirected);
  const device_features<float> device_x(x);
  const device_features<float> device_y(io::dense_matrix(edges.rows, x.columns));
  const auto statistics = aggregate(given, graph.view(), device_x.view(), device_y.view());
  const io::dense_matrix y = device_y.to_host();

  const bool checked = given.check || !given.file;
  if (checked) {
    check(given, edges, x, y);
  }
  if (output) {
    io::write_matrix(output->stream(), y);
    output->commit();
  }
  print_summary(given, y, statistics);
  if (checked) {
    std::cout << "check: passed\n";
  }
}

}  // namespace

int main(int argc, char** argv) { return support::run_example(argc, argv, "aggregate", run); }
