// Finds where a table of numbers starts, under any comments, titles and header.

#pragma once

#include <ballast/io/text/numbers.hpp>
#include <ballast/io/text/row.hpp>

#include <algorithm>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace ballast::io::detail {

/// The column of the earliest of `names` that is there, in any letter case.
inline std::optional<std::size_t> find_column(const row& header,
                                              std::initializer_list<std::string_view> names) {
  for (const std::string_view name : names) {
    for (std::size_t column = 0; column < header.size(); ++column) {
      if (lower_case(header[column]) == name) {
        return column;
      }
    }
  }
  return std::nullopt;
}

/// Whether a field stands for a missing number, or is one with a symbol or a slip such as "$100" or
/// "l00". Its line is bad data, not a title.
inline bool is_damaged_number(std::string_view field) {
  constexpr std::string_view words[] = {"nan", "na", "n/a", "inf", "infinity", "null", "none"};
  const std::string word = lower_case(skip_any(field, "+-"));
  const bool is_mostly_digits =
      std::any_of(word.begin(), word.end(), is_digit) &&
      word.find_first_of(" abcdefghijkmnpqrstuvwxyz") == std::string::npos;
  return is_mostly_digits || starts_with(field, "#") ||
         std::find(std::begin(words), std::end(words), word) != std::end(words);
}

/// Between blanks, a title such as "Job weights" looks like a header, but has more fields than the
/// line below it.
inline bool is_prose(line_reader lines, const row& words, char separator) {
  row below;
  return separator == blanks && below.read_next(lines, separator) &&
         (below.size() < words.size() ||
          !std::any_of(lines.line().begin(), lines.line().end(), is_digit));
}

struct table_start {
  char separator = blanks;
  std::optional<row> header;  ///< The line that `is_header` accepted, if any.
  row last_title;             ///< Otherwise, the last line of text above the data.

  /// Whether that line is a header too, by its shape, though its names are unknown.
  bool is_under_other_header(const row& data) const {
    return separator != blanks && data.filled_size() > 1 &&
           last_title.filled_size() == data.filled_size();
  }
};

/// Refuses a line that would be skipped, but may be a row: one whose name starts like a comment,
/// or the pair of quotes that pandas writes for a missing value.
inline void check_skipped_line(const line_reader& lines, const table_start& start) {
  const std::string_view line = lines.line();
  if (line == "\"\"") {
    lines.fail("a value is missing");
  }
  const std::string_view after_mark = skip_any(content_of(line), "#%/");
  if (!start.header || after_mark.empty() || is_blank(after_mark[0])) {
    return;
  }
  const row fields(line, start.separator);
  if (fields.filled_size() == start.header->filled_size() &&
      is_number(fields[fields.filled_size() - 1])) {
    lines.fail(quote(line) +
               " may be a comment or a row; put a space after its mark, or rename the row");
  }
}

/// Moves `lines` to just before the first row of data: the one under a header, or else the first
/// that starts with a number.
template <class IsHeader>
table_start find_table(line_reader& lines, IsHeader is_header) {
  std::optional<char> declared;
  row last_title;
  for (line_reader ahead = lines; ahead.next(); lines = ahead) {
    if (is_comment_or_empty(ahead.line())) {
      check_skipped_line(ahead, {});
      continue;
    }
    const std::string_view content = content_of(ahead.line());
    if (const std::optional<char> separator = declared_separator(content)) {
      declared = separator;
      continue;
    }
    const char separator = declared.value_or(detect_separator(ahead.line()));
    const row fields(ahead.line(), separator);
    if (starts_with_number(content) || is_damaged_number(fields[0])) {
      return {separator == '\t' ? blanks : separator, std::nullopt,
              last_title};  // Tabs may only be aligning.
    }
    if (is_header(fields) && !is_prose(ahead, fields, separator)) {
      lines = ahead;
      return {separator, fields, {}};
    }
    last_title = fields;
  }
  return {};
}

/// Refuses the current line if `field` labels it as a sum. "sum" is a fair name, unless it is last.
inline void refuse_total(const line_reader& lines, std::string_view field) {
  const std::string label = lower_case(field.substr(0, field.find(':')));
  if (label == "total" || label == "totals" || label == "grand total" ||
      (label == "sum" && skip_any(lines.rest(), " \t\r\n,;").empty())) {
    lines.fail(quote(lines.line()) + " looks like a sum of the other rows; delete or rename it");
  }
}

/// Refuses a row that sums the others, or that has more fields than the header, as a decimal comma
/// or a stray separator makes.
inline void check_row_under_header(const line_reader& lines, const row& fields, const row& header) {
  if (fields.filled_size() > header.filled_size()) {
    lines.fail(quote(lines.line()) + " has " + std::to_string(fields.filled_size()) +
               " fields, but the header has " + std::to_string(header.filled_size()));
  }
  for (std::size_t column = 0; column < fields.size(); ++column) {
    refuse_total(lines, fields[column]);
  }
}

/// Splits the table's next row, or returns false if there is none.
inline bool read_table_row(line_reader& lines, const table_start& start, row& fields) {
  for (line_reader ahead = lines; ahead.next() && is_comment_or_empty(ahead.line());
       lines = ahead) {
    check_skipped_line(ahead, start);
  }
  if (!fields.read_next(lines, start.separator)) {
    return false;
  }
  if (start.header) {
    check_row_under_header(lines, fields, *start.header);
  }
  return true;
}

}  // namespace ballast::io::detail
