// Reads a list of weights: one a line, all on one line, or a table's column named "weight".

#pragma once

#include <ballast/io/text/read_file.hpp>
#include <ballast/io/text/table.hpp>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

namespace ballast::io {

/// Integers, which are exact, if every weight is written as one.
using weight_list = std::variant<std::vector<std::int64_t>, std::vector<double>>;

namespace detail {

class weight_collector {
public:
  explicit weight_collector(char separator) : separator_(separator) {}

  void add(const line_reader& lines, std::string_view field) {
    const bool is_integer = !field.empty() && std::all_of(field.begin(), field.end(), is_digit);
    check_thousands(lines, field, is_integer);
    if (auto* const integers = std::get_if<std::vector<std::int64_t>>(&weights_)) {
      if (is_integer) {
        integers->push_back(read_whole_number(lines, field, "weight"));
        return;
      }
      weights_ = std::vector<double>(integers->begin(), integers->end());
    }
    std::get<std::vector<double>>(weights_).push_back(
        read_amount(lines, field, separator_, "weight"));
  }

  weight_list take() { return std::move(weights_); }

private:
  /// A program that pads 1.2 to "1.200" pads 3 as well, so beside a bare "3" that may be 1200.
  void check_thousands(const line_reader& lines, std::string_view field, bool is_integer) {
    const std::size_t point = field.find('.');
    if (point >= 1 && point <= 3 && point + 4 == field.size() && field.front() != '0' &&
        field.back() == '0') {
      padded_ = field;
    }
    has_integer_ = has_integer_ || is_integer;
    if (has_integer_ && !padded_.empty()) {
      lines.fail("among whole numbers, the point in " + quote(padded_) +
                 " may mark thousands; write plain digits, or drop the trailing zeros");
    }
  }

  char separator_;
  weight_list weights_;
  std::string_view padded_;
  bool has_integer_ = false;
};

inline std::optional<std::size_t> weight_column(const row& header) {
  return find_column(header, {"weight", "weights"});
}

/// Whether some commas have a blank after them and others have not, as in "1,200, 950".
inline bool mixes_commas(std::string_view line) {
  bool spaced = false;
  bool bare = false;
  for (std::size_t i = 0; i + 1 < line.size(); ++i) {
    spaced = spaced || (line[i] == ',' && is_blank(line[i + 1]));
    bare = bare || (line[i] == ',' && is_digit(line[i + 1]));
  }
  return spaced && bare;
}

/// A list with no header. Only its one line may hold several weights.
inline void read_plain_weights(line_reader& lines, const table_start& start,
                               weight_collector& weights) {
  row fields;
  line_reader ahead = lines;
  const bool is_one_list = fields.read_next(ahead, start.separator) &&
                           !start.is_under_other_header(fields) && !mixes_commas(ahead.line()) &&
                           !fields.read_next(ahead, start.separator);
  while (read_table_row(lines, start, fields)) {
    const std::size_t count = fields.filled_size();
    if (count > 1 && !is_one_list) {
      lines.fail(quote(lines.line()) + " has " + std::to_string(count) +
                 " fields; write one weight a line, with a decimal point and no thousands "
                 "separator, or head their column 'weight'");
    }
    for (std::size_t i = 0; i < count; ++i) {
      weights.add(lines, fields[i]);
    }
  }
}

}  // namespace detail

/// Parses weights held in memory. Throws parse_error, whose message starts with `name`.
inline weight_list parse_weights(std::string_view text, std::string_view name) {
  detail::line_reader lines(text, name);
  const auto is_header = [&](const detail::row& fields) {
    return fields.filled_size() > 1 && detail::weight_column(fields).has_value();
  };
  const detail::table_start start = detail::find_table(lines, is_header);

  detail::weight_collector collector(start.separator);
  if (start.header) {
    const std::size_t column = detail::weight_column(*start.header).value_or(0);
    for (detail::row fields; detail::read_table_row(lines, start, fields);) {
      collector.add(lines, fields[column]);
    }
  } else {
    detail::read_plain_weights(lines, start, collector);
  }
  weight_list weights = collector.take();
  if (std::visit([](const auto& values) { return values.empty(); }, weights)) {
    throw parse_error(name, 0,
                      "the file holds no weights: no line starts with a number, and no column is "
                      "headed 'weight'");
  }
  return weights;
}

/// Reads weights from a file or a pipe. Throws std::system_error if it cannot be read, and
/// parse_error for bad content.
inline weight_list read_weights(const std::filesystem::path& path) {
  return parse_weights(read_file(path), path.string());
}

}  // namespace ballast::io
