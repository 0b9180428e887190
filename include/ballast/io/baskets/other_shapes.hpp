// Refuses the other shapes in which people save baskets, which would parse but give nonsense.

#pragma once

#include <ballast/io/baskets/lines.hpp>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

namespace ballast::io::detail {

inline bool is_one_of(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), word) != words.end();
}

/// A table of flags under `heading`, the current line, would read as baskets of the same two items.
inline void refuse_flags(const line_reader& lines, const row& heading, char separator) {
  const std::size_t columns = heading.size();
  if (columns < 2 || is_all_numbers(heading)) {
    return;
  }
  bool has_flags = false;
  line_reader below = lines;
  for (row fields; next_basket_line(below);) {
    fields.split(below.line(), separator);
    if (fields.size() != columns && fields.size() != columns + 1) {  // R heads no row names
      return;
    }
    for (std::size_t i = fields.size() > 2 ? 1 : 0; i < fields.size(); ++i) {  // after any id
      const std::string flag = lower_case(fields[i]);
      if (is_one_of(flag, {"0", "1", "0.0", "1.0", "true", "false", "yes", "no", "t", "f", "y", "n",
                           "x"})) {
        has_flags = true;
      } else if (!is_one_of(flag, {"", "?", "na", "nan"})) {
        return;
      }
    }
  }
  if (has_flags && never_recurs(heading, lines, separator)) {
    throw parse_error(lines.name(), 0,
                      "the file is a table of flags, with a column for each item; write each "
                      "basket's item names on a line instead");
  }
}

inline constexpr const char* list_advice =
    "write a basket a line, with only its items, and a comma outside any quotes between them";

/// Refuses a line that ends in a list as Python or R's arules prints it: ['a', 'b'] or {a,b}.
inline void refuse_bracketed_list(const line_reader& lines) {
  const std::string_view line = lines.line();
  const std::size_t last = line.find_last_not_of("\" \t,;");
  if (last == std::string_view::npos || !is_one_of(line.substr(last, 1), {"]", "}", ")"})) {
    return;
  }
  const std::size_t open = line.find_last_of("[{(");
  if (open == std::string_view::npos || line[line.find_first_of(",]})", open)] != ',') {
    return;
  }
  // In "pens (red, blue)", the brackets are part of a name.
  const std::size_t before = line.substr(0, open).find_last_not_of("\" ");
  if (before == std::string_view::npos || is_number(line.substr(0, before + 1)) ||
      line.find_first_of(",;|\t[{(", before) == before) {
    lines.fail(quote(line.substr(open, last + 1 - open)) + " is a list in brackets; " +
               list_advice);
  }
}

}  // namespace ballast::io::detail
