// Tree grouping feeds aggregation. A group of parse trees is summed from its leaves to its roots,
// one call a level, and the cost model that forms the groups is fitted to those steps' times.

#include <ballast/aggregate.cuh>
#include <ballast/tree_grouping.hpp>

#include <thrust/device_vector.h>

#include <chrono>
#include <iostream>
#include <numeric>
#include <random>
#include <stdexcept>
#include <vector>

namespace {

constexpr int width = 8;

/// Words come first, and each phrase after its children. The root is last.
struct parse_tree {
  int words;
  std::vector<std::vector<int>> children;
  std::vector<int> heights;
};

parse_tree random_tree(std::mt19937& random) {
  const int words = 2 + static_cast<int>(random() % 30);
  parse_tree tree{words, std::vector<std::vector<int>>(words), std::vector<int>(words, 0)};
  std::vector<int> open(words);
  std::iota(open.begin(), open.end(), 0);
  while (open.size() > 1) {
    const auto left = open.begin() + static_cast<int>(random() % (open.size() - 1));
    tree.children.push_back({left[0], left[1]});
    tree.heights.push_back(1 + std::max(tree.heights[left[0]], tree.heights[left[1]]));
    *open.erase(left) = static_cast<int>(tree.heights.size()) - 1;
  }
  return tree;
}

/// A group's nodes, numbered level by level. Each level above the words is a CSR over those below.
struct levels {
  levels(const std::vector<parse_tree>& trees, const std::vector<int>& group) {
    std::vector<std::vector<int>> numbers(group.size());
    for (int height = 0; roots.size() < group.size(); ++height) {
      starts.push_back(nodes());
      for (std::size_t i = 0; i < group.size(); ++i) {
        add_level(trees[group[i]], height, numbers[i]);
      }
    }
    starts.push_back(nodes());
  }

  int nodes() const { return static_cast<int>(offsets.size()) - 1; }

  void add_level(const parse_tree& tree, int height, std::vector<int>& numbers) {
    numbers.resize(tree.heights.size());
    for (std::size_t node = 0; node < numbers.size(); ++node) {
      if (tree.heights[node] == height) {
        numbers[node] = nodes();
        for (const int child : tree.children[node]) {
          targets.push_back(numbers[child]);
        }
        offsets.push_back(static_cast<int>(targets.size()));
      }
    }
    if (tree.heights.back() == height) {
      roots.emplace_back(numbers.back(), tree.words);
    }
  }

  std::vector<int> starts;
  std::vector<int> offsets{0};
  std::vector<int> targets;
  std::vector<std::pair<int, int>> roots;  // and their trees' word counts
};

/// Every word's features are 1, so a root must come to its tree's word count.
ballast::measured_step run_group(const levels& group) {
  thrust::device_vector<int> offsets = group.offsets;
  thrust::device_vector<int> targets = group.targets;
  thrust::device_vector<float> states(std::size_t{width} * group.nodes(), 1);
  float* const state = states.data().get();

  ballast::wait({}).or_throw();
  const auto start = std::chrono::steady_clock::now();
  const auto depth = static_cast<int>(group.starts.size()) - 1;
  for (int level = 1; level < depth; ++level) {
    const std::int64_t below = group.starts[level];
    const std::int64_t rows = group.starts[level + 1] - below;
    const ballast::csr_view graph{ballast::as_span(offsets).subspan(below, rows + 1),
                                  ballast::as_span(targets), below};
    ballast::aggregate(graph, ballast::row_major(state, below, width),
                       ballast::row_major(state + below * width, rows, width))
        .or_throw();
  }
  ballast::wait({}).or_throw();
  const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - start;

  for (const auto& [root, words] : group.roots) {
    if (states[std::size_t{width} * root] != static_cast<float>(words)) {
      throw std::logic_error("a root's sum is wrong");
    }
  }
  return {depth, group.nodes(), seconds.count()};
}

/// One GPU runs each device's share in turn.
std::vector<ballast::measured_step> run_epoch(const std::vector<parse_tree>& trees,
                                              const ballast::grouped_epoch& plan) {
  std::vector<ballast::measured_step> steps;
  for (const auto& batch : plan.batches) {
    for (const auto& device : batch.devices) {
      for (const auto& group : device.groups) {
        steps.push_back(run_group(levels(trees, group.trees)));
      }
    }
  }
  return steps;
}

}  // namespace

int main() {
  std::mt19937 random(1);
  std::vector<parse_tree> trees;
  std::vector<ballast::tree_shape> shapes;
  for (int i = 0; i < 256; ++i) {
    const parse_tree& tree = trees.emplace_back(random_tree(random));
    shapes.push_back({tree.heights.back() + 1, static_cast<std::int64_t>(tree.heights.size())});
  }
  const auto plan_with = [&](const ballast::linear_tree_cost& model) {
    return ballast::group_epoch(shapes, ballast::batching(64), ballast::tree_devices(4), model);
  };

  const ballast::grouped_epoch guessed = plan_with({50, 1});
  run_epoch(trees, guessed);  // loads the kernels
  const ballast::tree_cost_fit fit = ballast::fit_tree_cost(run_epoch(trees, guessed));
  const ballast::grouped_epoch fitted = plan_with(fit.model);
  run_epoch(trees, fitted);

  std::cout << "seconds a level: " << fit.model.level_cost()
            << "\nseconds a node: " << fit.model.node_cost() << "\nmodel error: " << fit.rms_error
            << "\nmodelled speedup: " << fitted.speedup() << '\n';
}
