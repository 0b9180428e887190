// A dense matrix on the host, as files hold it.

#pragma once

#include <cstdint>
#include <vector>

namespace ballast::io {

/// Column-major, with no padding.
struct dense_matrix {
  dense_matrix() = default;

  /// All zeros.
  dense_matrix(std::int64_t row_count, std::int64_t column_count)
      : rows(row_count), columns(column_count), values(row_count * column_count) {}

  double& operator()(std::int64_t row, std::int64_t column) { return values[column * rows + row]; }
  double operator()(std::int64_t row, std::int64_t column) const {
    return values[column * rows + row];
  }

  std::int64_t rows = 0;
  std::int64_t columns = 0;
  std::vector<double> values;
};

}  // namespace ballast::io
