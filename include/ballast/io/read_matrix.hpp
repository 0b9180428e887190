// Reads a real Matrix Market file, array or coordinate, as a dense matrix.

#pragma once

#include <ballast/io/dense_matrix.hpp>
#include <ballast/io/graph/declared_graph.hpp>
#include <ballast/io/text/matrix_market_banner.hpp>
#include <ballast/io/text/numbers.hpp>
#include <ballast/io/text/read_file.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace ballast::io {

/// A coordinate file of a few bytes can declare any size. This many doubles take 8 GiB.
inline constexpr std::int64_t max_matrix_elements = std::int64_t{1} << 30;

namespace detail {

inline double read_matrix_value(const line_reader& lines, std::string_view field) {
  if (const std::optional<double> value = parse_real(field)) {
    return *value;
  }
  std::string respelled = lower_case(field);  // Fortran writes 1.5D+03.
  std::replace(respelled.begin(), respelled.end(), 'd', 'e');
  if (const std::optional<double> value = parse_real(respelled)) {
    return *value;
  }
  lines.fail("the value " + quote(field) +
             " is not a number such as 1234 or -0.5 that a double holds");
}

struct matrix_size {
  matrix_size(const line_reader& lines, const row& fields, const matrix_market_banner& banner)
      : rows(read_whole_number(lines, fields[0], "size")),
        columns(read_whole_number(lines, fields[1], "size")) {
    if (std::max(rows, columns) > max_matrix_elements || rows * columns > max_matrix_elements) {
      lines.fail("a dense matrix of this size passes the limit of 2^30 elements");
    }
    if (banner.symmetric && rows != columns) {
      lines.fail("the banner declares a symmetry, but the matrix is not square");
    }
  }

  std::int64_t rows;
  std::int64_t columns;
};

/// Adds `value`, and its mirror image if the banner declares one. Repeated entries add up.
inline void add_entry(dense_matrix& matrix, const matrix_market_banner& banner, std::int64_t i,
                      std::int64_t j, double value) {
  matrix(i, j) += value;
  if (banner.symmetric && i != j) {
    matrix(j, i) += banner.skew ? -value : value;
  }
}

/// `lines` is at the size line. A symmetric array holds only its lower triangle.
inline dense_matrix read_array(line_reader& lines, const matrix_market_banner& banner,
                               matrix_size size) {
  const std::int64_t below_diagonal = banner.skew ? 1 : 0;
  const std::int64_t side = std::max<std::int64_t>(size.rows - below_diagonal, 0);
  const std::size_t declared = banner.symmetric ? side * (side + 1) / 2 : size.rows * size.columns;
  const std::size_t size_line = lines.number();

  std::vector<double> values;
  for (row fields; fields.read_next(lines, blanks);) {
    if (fields.size() != 1) {
      lines.fail("an array has one value a line, column by column, but found " +
                 quote(lines.line()));
    }
    if (values.size() == declared) {
      lines.fail("more values than the " + std::to_string(declared) + " declared on line " +
                 std::to_string(size_line));
    }
    values.push_back(read_matrix_value(lines, fields[0]));
  }
  if (values.size() < declared) {
    throw parse_error(lines.name(), size_line,
                      "the size calls for " + std::to_string(declared) +
                          " values, but the file ends after " + std::to_string(values.size()));
  }

  dense_matrix matrix(size.rows, size.columns);
  if (!banner.symmetric) {
    matrix.values = std::move(values);
    return matrix;
  }
  auto value = values.begin();
  for (std::int64_t column = 0; column < size.columns; ++column) {
    for (std::int64_t row = column + below_diagonal; row < size.rows; ++row) {
      add_entry(matrix, banner, row, column, *value++);
    }
  }
  return matrix;
}

/// `lines` is at the size line, whose fields are `sizes`.
inline dense_matrix read_coordinates(line_reader& lines, const matrix_market_banner& banner,
                                     const row& sizes) {
  declared_graph<std::int32_t> pattern(lines, sizes[0], sizes[1], sizes[2], false);
  std::vector<double> values;
  for (row fields; fields.read_next(lines, blanks);) {
    check_entry_fields(lines, fields, banner);
    pattern.add(fields[0], fields[1]);
    values.push_back(banner.values_per_entry == 0 ? 1 : read_matrix_value(lines, fields[2]));
  }
  const edge_list<> entries = std::move(pattern).finish();
  dense_matrix matrix(entries.rows, entries.columns);
  for (std::size_t i = 0; i < values.size(); ++i) {
    add_entry(matrix, banner, entries.sources[i], entries.targets[i], values[i]);
  }
  return matrix;
}

}  // namespace detail

/// Parses a matrix held in memory. Throws parse_error, whose message starts with `name`.
inline dense_matrix parse_matrix(std::string_view text, std::string_view name) {
  detail::line_reader lines(text, name);
  while (!detail::is_matrix_market_banner(lines.line())) {
    if (!lines.next() || detail::starts_with_number(lines.line())) {
      throw parse_error(name, 1,
                        "expected a banner such as '%%MatrixMarket matrix array real general'");
    }
  }
  const detail::matrix_market_banner banner = detail::read_banner(lines);
  if (banner.values_per_entry == 2) {
    lines.fail("the matrix is complex, but only real ones are read");
  }
  const detail::row sizes = detail::read_size_line(lines, banner);
  const detail::matrix_size size(lines, sizes, banner);
  return banner.is_array ? detail::read_array(lines, banner, size)
                         : detail::read_coordinates(lines, banner, sizes);
}

/// Reads a matrix from a file or a pipe. Throws std::system_error if it cannot be read, and
/// parse_error for bad content.
inline dense_matrix read_matrix(const std::filesystem::path& path) {
  return parse_matrix(read_file(path), path.string());
}

}  // namespace ballast::io
