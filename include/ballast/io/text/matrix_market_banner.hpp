// The banner of a Matrix Market file, and the shape that it gives to the lines after it.

#pragma once

#include <ballast/io/text/row.hpp>

#include <algorithm>
#include <initializer_list>
#include <string>
#include <string_view>

namespace ballast::io::detail {

/// Banners with one percent sign, or a space after the signs, are common in the wild.
inline bool is_matrix_market_banner(std::string_view line) {
  const std::string_view content = content_of(line);
  return starts_with(content, "%") &&
         lower_case(row(skip_any(content, "% "), blanks)[0]) == "matrixmarket";
}

struct matrix_market_banner {
  bool is_array;
  std::size_t values_per_entry;
  bool symmetric;  ///< In pattern, so skew-symmetric and hermitian too.
  bool skew;
};

inline matrix_market_banner read_banner(const line_reader& lines) {
  const row words(skip_any(content_of(lines.line()), "% "), blanks);
  const auto word = [&](std::size_t column, std::initializer_list<std::string_view> choices) {
    std::string found = lower_case(words[column]);
    std::string expected;
    for (const std::string_view choice : choices) {
      if (found == choice) {
        return found;
      }
      expected += (expected.empty() ? "" : " or ") + quote(choice);
    }
    lines.fail("the Matrix Market banner has " + quote(words[column]) + " in place of " + expected);
  };
  word(1, {"matrix"});
  const std::string format = word(2, {"coordinate", "array"});
  const std::string field =
      word(3, {"real", "double", "integer", "unsigned-integer", "complex", "pattern"});
  const std::string symmetry = word(4, {"general", "symmetric", "skew-symmetric", "hermitian"});
  const std::size_t values = field == "complex" ? 2 : 1;
  return {format == "array", field == "pattern" ? 0 : values, symmetry != "general",
          symmetry == "skew-symmetric"};
}

/// Moves from the banner to the size line.
inline row read_size_line(line_reader& lines, const matrix_market_banner& banner) {
  row sizes;
  if (!sizes.read_next(lines, blanks) || sizes.size() != (banner.is_array ? 2 : 3)) {
    lines.fail(std::string("expected the size line 'ROWS COLUMNS") +
               (banner.is_array ? "" : " ENTRIES") + "' after the banner");
  }
  return sizes;
}

/// For one entry of a coordinate file.
inline void check_entry_fields(const line_reader& lines, const row& fields,
                               const matrix_market_banner& banner) {
  // Published 'pattern' files often carry a weight all the same.
  const std::size_t least = 2 + banner.values_per_entry;
  if (fields.size() < least || fields.size() > std::max<std::size_t>(least, 3)) {
    lines.fail("the banner calls for " + std::to_string(least) +
               " fields with blanks between them, but found " + quote(lines.line()));
  }
}

}  // namespace ballast::io::detail
