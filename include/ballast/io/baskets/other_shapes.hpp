// Refuses the other shapes in which people save baskets, which would parse but give nonsense.

#pragma once

#include <ballast/io/baskets/lines.hpp>

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>
#include <unordered_set>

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

/// Refuses a line of a label such as "Total" and numbers. Beside names, that word is an item.
inline void refuse_total_line(const line_reader& lines, const row& fields) {
  std::size_t labels = 0;
  std::size_t numbers = 0;
  std::string_view label;
  for (std::size_t i = 0; i < fields.size() && labels < 2; ++i) {
    if (starts_with_number(fields[i])) {
      ++numbers;
    } else if (!fields[i].empty() && numbers == 0) {
      label = fields[i];
      ++labels;
    } else if (!fields[i].empty()) {
      return;
    }
  }
  if (labels == 1 && numbers > 0) {
    refuse_total(lines, label);
  }
}

/// Refuses lines, under no known header, whose first column seems to hold the baskets' ids: it has
/// numbers before names, or it is one of two columns that share no value.
inline void refuse_id_column(line_reader lines, char separator) {
  constexpr std::size_t least_numbered = 2;
  constexpr std::size_t least_pairs = 10;  // fewer could share no value by chance
  std::unordered_set<std::string_view> columns[2];
  bool are_numbered = true;
  bool are_pairs = true;
  std::size_t count = 0;
  next_basket_line(lines);  // which may be a header
  for (row fields; (are_numbered || are_pairs) && next_basket_line(lines); ++count) {
    fields.split(lines.line(), separator);
    are_numbered =
        are_numbered && is_number(fields[0]) && !fields[1].empty() && !is_number(fields[1]);
    if (are_pairs) {
      columns[0].insert(fields[0]);
      columns[1].insert(fields[1]);
      are_pairs = fields.filled_size() == 2 && columns[0].count(fields[1]) == 0 &&
                  columns[1].count(fields[0]) == 0;
    }
  }
  if ((are_numbered && count >= least_numbered) || (are_pairs && count >= least_pairs)) {
    throw parse_error(
        lines.name(), 0,
        "the first column may hold the baskets' ids, or items; give the file a header "
        "such as 'transaction,item' for an item a line, 'id,Item 1,Item 2' for an id "
        "before each basket, or 'Item 1,Item 2' for items alone");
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
