// Every reader, with samples to mutate and what must hold of anything that it accepts.

#pragma once

#include <ballast/io/read_baskets.hpp>
#include <ballast/io/read_graph.hpp>
#include <ballast/io/read_jobs.hpp>
#include <ballast/io/read_matrix.hpp>
#include <ballast/io/read_topology.hpp>
#include <ballast/io/read_trees.hpp>
#include <ballast/io/read_weights.hpp>
#include <ballast/qr/model_file.hpp>

#include <algorithm>
#include <sstream>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace ballast::test {

struct reader {
  std::string name;
  bool (*reads_soundly)(std::string_view text);  // or throws parse_error
  std::vector<std::string> samples;
};

template <class Values, class Predicate>
bool all(const Values& values, Predicate predicate) {
  return std::all_of(values.begin(), values.end(), predicate);
}

inline bool graph_is_sound(std::string_view text) {
  const auto graph = io::parse_graph(text, "file");
  return graph.sources.size() == graph.targets.size() &&
         all(graph.sources, [&](int row) { return row >= 0 && row < graph.rows; }) &&
         all(graph.targets, [&](int column) { return column >= 0 && column < graph.columns; });
}

inline bool matrix_is_sound(std::string_view text) {
  const io::dense_matrix matrix = io::parse_matrix(text, "file");
  return static_cast<std::int64_t>(matrix.values.size()) == matrix.rows * matrix.columns;
}

inline bool weights_are_sound(std::string_view text) {
  return std::visit(
      [](const auto& weights) { return all(weights, [](auto weight) { return weight >= 0; }); },
      io::parse_weights(text, "file"));
}

inline bool trees_are_sound(std::string_view text) {
  return all(io::parse_trees(text, "file"),
             [](tree_shape tree) { return tree.depth >= 1 && tree.depth <= tree.nodes; });
}

inline bool baskets_are_sound(std::string_view text) {
  const io::basket_list baskets =
      io::parse_baskets(text, text.size() % 2 == 0 ? "file" : "file.csv");
  return std::is_sorted(baskets.offsets.begin(), baskets.offsets.end()) &&
         static_cast<std::size_t>(baskets.offsets.back()) == baskets.items.size() &&
         all(baskets.items, [&](std::size_t item) {
           return baskets.names.empty() || item < baskets.names.size();
         });
}

inline constexpr const char* profiles_sample =
    "profile,gpus,nodes,step_s\na,1,1,2.5\na,4,2,1\nb,2,1,3\n";

inline bool profiles_are_sound(std::string_view text) {
  return all(io::parse_profiles(text, "file"),
             [](const auto& named) { return !named.first.empty(); });
}

inline bool jobs_are_sound(std::string_view text) {
  static const auto profiles = io::parse_profiles(profiles_sample, "profiles");
  return all(io::parse_jobs(text, "file", profiles), [](const traced_job& job) {
    return job.profile != nullptr && job.requested_gpus > 0;
  });
}

inline bool topology_is_sound(std::string_view text) {
  gpu_cluster cluster(io::parse_topology(text, "file"), 1);
  return gpu_pool(cluster).place(1).size() == 1;
}

inline std::string text_of(const qr_model& model) {
  std::ostringstream text;
  io::write_qr_model(text, model);
  return text.str();
}

inline bool qr_model_is_sound(std::string_view text) {
  const std::string written = text_of(io::parse_qr_model(text, "file"));
  return text_of(io::parse_qr_model(written, "file")) == written;
}

inline std::vector<reader> all_readers() {
  const std::string banner = "%%MatrixMarket matrix ";
  return {{"graph",
           graph_is_sound,
           {banner + "coordinate real general\n4 4 2\n1 2 0.5\n4 3 1\n",
            "c x\np sp 3 2\na 1 2 1\na 3 1 1", "Title\n,source,target\n0,10,2.0\n1,\"3\",4\n",
            "# x\n1 2\n3 4\n"}},
          {"matrix",
           matrix_is_sound,
           {banner + "array real skew-symmetric\n3 3\n1\n2.5\n-1D3\n",
            banner + "array real general\n2 1\n1\n2\n",
            banner + "coordinate pattern symmetric\n3 3 2\n2 1\n3 3\n"}},
          {"weights",
           weights_are_sound,
           {"Jobs\nweight\n3\n10\n7\n", "sep=;\nid;weight\na;10,5\nb;2\n", "3, 10, 7"}},
          {"trees",
           trees_are_sound,
           {"(3 (2 It) (4 works))\n(1\n (2 a))", "-1 0 0 1\n2 2 -1\n", "depth,nodes\n2,3\n1,1\n"}},
          {"baskets",
           baskets_are_sound,
           {"1 2 3\n\n2 4000000000\n", "milk,\"rye, dark\"\n tea ,milk,,\n",
            "Item 1;Item 2\na;b\nc;\n", "order_id,product\n1,tea\n2,jam\n1,jam\n"}},
          {"profiles", profiles_are_sound, {profiles_sample}},
          {"jobs", jobs_are_sound, {"job,submit_s,profile,gpus,steps\nx,0,a,4,100\ny,9.5,b,2,7\n"}},
          {"topology",
           topology_is_sound,
           {"\tGPU0\tGPU1\tNIC0\tCPU Affinity\nGPU0\t X \tNV12\tPXB\t0-9\nGPU1\tNV12\t X "
            "\tSYS\t0-9\n\nLegend:\n"}},
          {"QR model", qr_model_is_sound, {text_of(qr_model::built_in<double>())}}};
}

}  // namespace ballast::test
