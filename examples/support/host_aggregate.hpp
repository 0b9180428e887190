// Aggregation on the host in double precision, in the plainest way, to check the device against.

#pragma once

#include <ballast/io/dense_matrix.hpp>

#include <cmath>
#include <cstdint>
#include <iomanip>
#include <sstream>
#include <string>
#include <vector>

namespace ballast::support {

enum class reduction : std::uint8_t { sum, mean, min, max };

/// An empty vector stands for all ones.
struct host_factors {
  std::vector<double> edges;
  std::vector<double> rows;
  std::vector<double> columns;
};

struct host_aggregation {
  io::dense_matrix values;
  io::dense_matrix magnitudes;  // of the terms behind each value, which bound its rounding error
  io::dense_matrix edges;       // that a minimum or maximum came from
};

/// One element of Y, before its row's scale.
struct running_total {
  void add(double term, std::int64_t edge, reduction reduce) {
    const bool beats = reduce == reduction::min ? term < value : term > value;
    if (reduce == reduction::sum || reduce == reduction::mean) {
      value += term;
      magnitude += std::abs(term);
    } else if (chosen < 0 || beats || (std::isnan(term) && !std::isnan(value))) {
      *this = {term, std::abs(term), edge};
    }
  }

  double value = 0;
  double magnitude = 0;
  std::int64_t chosen = -1;
};

inline host_aggregation aggregate_on_host(const std::vector<std::vector<int>>& graph,
                                          const io::dense_matrix& x, reduction reduce,
                                          const host_factors& factors = {}, double empty = 0) {
  const auto factor = [](const std::vector<double>& values, std::int64_t i) {
    return values.empty() ? 1 : values[i];
  };
  const io::dense_matrix zeros(static_cast<std::int64_t>(graph.size()), x.columns);
  host_aggregation result{zeros, zeros, zeros};
  for (std::int64_t column = 0; column < x.columns; ++column) {
    std::int64_t edge = 0;
    for (std::int64_t row = 0; row < zeros.rows; ++row) {
      running_total total;
      for (const int target : graph[row]) {
        total.add(factor(factors.edges, edge) * factor(factors.columns, target) * x(target, column),
                  edge, reduce);
        ++edge;
      }
      const double terms = reduce == reduction::mean ? static_cast<double>(graph[row].size()) : 1;
      const double scale = factor(factors.rows, row);
      result.values(row, column) = graph[row].empty() ? empty : total.value * scale / terms;
      result.magnitudes(row, column) =
          graph[row].empty() ? 0 : total.magnitude * std::abs(scale) / terms;
      result.edges(row, column) = static_cast<double>(total.chosen);
    }
  }
  return result;
}

/// The relative errors that one rounding may make: while adding up, and in the stored result.
struct roundings {
  double accumulated;
  double stored;
  double least_stored = 0;  // the spacing of subnormal results
};

/// The first element of `found` that rounding does not explain, or nothing.
inline std::string find_aggregate_mistake(const io::dense_matrix& found,
                                          const host_aggregation& expected, roundings error) {
  // Errors of a long sum mostly cancel, so they stay far below the bound of one for each term.
  constexpr double allowed_roundings = 16;
  for (std::size_t i = 0; i < found.values.size(); ++i) {
    const double got = found.values[i];
    const double wanted = expected.values.values[i];
    const double allowed = allowed_roundings * error.accumulated * expected.magnitudes.values[i] +
                           error.stored * std::abs(wanted) + error.least_stored;
    const bool is_close = std::isfinite(wanted) && std::abs(got - wanted) <= allowed;
    if (!is_close && got != wanted && !(std::isnan(got) && std::isnan(wanted))) {
      std::ostringstream mistake;
      mistake << std::setprecision(17) << "row " << i % found.rows << ", column " << i / found.rows
              << " is " << got << ", but should be " << wanted;
      return mistake.str();
    }
  }
  return {};
}

inline std::vector<double> gcn_scales_on_host(const std::vector<std::vector<int>>& graph) {
  std::vector<double> scales;
  scales.reserve(graph.size());
  for (const std::vector<int>& row : graph) {
    scales.push_back(row.empty() ? 0 : 1 / std::sqrt(static_cast<double>(row.size())));
  }
  return scales;
}

}  // namespace ballast::support
