// The graphs and features of the aggregation benchmarks, and a spot check of a sum.

#pragma once

#include "benchmark/support/device_edges.cuh"
#include "benchmark/support/device_meter.cuh"
#include "examples/support/data_folder.hpp"
#include "examples/support/device_features.cuh"
#include "examples/support/device_graph.cuh"

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace ballast::bench {

/// Built on first use, so that a filtered run builds only what it needs.
class lazy_graph {
public:
  lazy_graph(std::string name, std::function<support::device_graph<>()> build)
      : name_(std::move(name)), build_(std::move(build)) {}

  const std::string& name() const { return name_; }

  csr_view<int, int> view() {
    if (!graph_) {
      graph_ = build_();
    }
    return graph_->view();
  }

private:
  std::string name_;
  std::function<support::device_graph<>()> build_;
  std::optional<support::device_graph<>> graph_;
};

using shared_graph = std::shared_ptr<lazy_graph>;

template <class Generator>
shared_graph generated_graph(const std::string& name, Generator generator) {
  return std::make_shared<lazy_graph>(
      name, [=] { return support::build_graph(device_edges(generator).view, true); });
}

inline shared_graph data_graph(const std::string& name) {
  return std::make_shared<lazy_graph>(name, [=] {
    return support::build_graph(support::read_data_graph(name + ".edges", "gnn"), true);
  });
}

/// Element i of X, which the host can work out too.
template <class T>
__host__ __device__ T feature_at(std::int64_t i) {
  return detail::aggregation::narrow<T>(
      static_cast<float>(detail::mix_bits(i + 1) >> 40) * 0x1p-23F - 1);
}

template <class T>
__global__ void fill_features_kernel(span<T> values) {
  detail::grid_for_each(values.size(), [&](std::int64_t i) { values[i] = feature_at<T>(i); });
}

template <class T>
support::device_array<T> random_values(std::int64_t count) {
  support::device_array<T> values(count);
  detail::launch(fill_features_kernel<T>, detail::streaming_shape(count), env(), values.view())
      .or_throw();
  return values;
}

template <class T>
class sum_operands {
public:
  sum_operands(const csr_view<int, int>& graph, int width)
      : graph_(graph),
        width_(width),
        x_(random_values<T>(graph.columns() * width)),
        y_(graph.rows() * width) {}

  matrix_view<T> x() const { return row_major(x_.data(), graph_.columns(), width_); }
  matrix_view<T> y() const { return row_major(y_.data(), graph_.rows(), width_); }

  std::size_t floor_bytes() const {
    return graph_.offsets().size_bytes() + graph_.targets().size_bytes() +
           (x_.size() + y_.size()) * sizeof(T);
  }

  /// Checks some rows of Y against the host's sums, and then spoils Y for the next contender.
  bool holds_sum(support::roundings error = support::roundings_of<T>()) const {
    constexpr int checked_rows = 16;
    bool is_right = true;
    for (int i = 0; i < checked_rows; ++i) {
      is_right &= row_is_sum(detail::mix_bits(i) % graph_.rows(), error);
    }
    check(cudaMemset(y_.data(), 0xff, y_.view().size_bytes()));
    return is_right;
  }

private:
  template <class U>
  static std::vector<U> download(const U* first, std::size_t count) {
    std::vector<U> values(count);
    detail::copy_and_wait(first, values.data(), count, nullptr).or_throw();
    return values;
  }

  bool row_is_sum(std::int64_t row, support::roundings error) const {
    using detail::aggregation::widen;
    const std::vector<int> ends = download(graph_.offsets().data() + row, 2);
    const std::vector<int> targets = download(graph_.targets().data() + ends[0], ends[1] - ends[0]);
    const std::vector<T> stored = download(y_.data() + row * width_, width_);
    io::dense_matrix found(1, width_);
    support::host_aggregation expected{found, found, {}};
    for (int column = 0; column < width_; ++column) {
      found(0, column) = widen(stored[column]);
      for (const std::int64_t target : targets) {
        const double term = widen(feature_at<T>(target * width_ + column));
        expected.values(0, column) += term;
        expected.magnitudes(0, column) += std::abs(term);
      }
    }
    return support::find_aggregate_mistake(found, expected, error).empty();
  }

  csr_view<int, int> graph_;
  int width_;
  support::device_array<T> x_;
  support::device_array<T> y_;
};

}  // namespace ballast::bench
