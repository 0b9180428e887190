// Walks the lines of a basket file, and answers questions about those that lie ahead.

#pragma once

#include <ballast/io/text/table.hpp>

#include <cstddef>
#include <string_view>
#include <unordered_set>

namespace ballast::io::detail {

inline constexpr int sampled_lines = 1000;

/// Moves to the next line that holds data. A name may start with a comment's mark, as "#1" does.
inline bool next_basket_line(line_reader& lines) {
  while (lines.next()) {
    const std::string_view content = content_of(lines.line());
    const std::string_view after_marks = skip_any(content, "#%/");
    const bool is_spmf_note = starts_with(content, "@ITEM=") || starts_with(content, "@CONVERTED_");
    if (!after_marks.empty() && !is_code_fence(content) && !is_spmf_note &&
        (after_marks.size() == content.size() || !is_blank(after_marks[0]))) {
      return true;
    }
  }
  return false;
}

inline bool is_all_numbers(const row& fields) {
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (!is_number(fields[i])) {
      return false;
    }
  }
  return true;
}

/// Whether some line follows, and none that does has any of `heading`'s words as a field.
inline bool never_recurs(const row& heading, line_reader lines, char separator) {
  std::unordered_set<std::string_view> words;
  for (std::size_t i = 0; i < heading.filled_size(); ++i) {
    words.insert(heading[i]);
  }
  bool has_more = false;
  for (row fields; next_basket_line(lines); has_more = true) {
    fields.split(lines.line(), separator);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      if (!fields[i].empty() && words.count(fields[i]) > 0) {
        return false;
      }
    }
  }
  return has_more;
}

/// Whether all the lines that follow have this many fields, empty ones included.
inline bool all_have_width(line_reader lines, char separator, std::size_t width) {
  for (row fields; next_basket_line(lines);) {
    fields.split(lines.line(), separator);
    if (fields.size() != width) {
      return false;
    }
  }
  return true;
}

}  // namespace ballast::io::detail
