// Works out how a basket file is laid out: its separator, and any title and header above the data.
//
// Items are free text, so a heading looks like a basket. It is taken for one only on evidence: the
// names that headers use, or words that no later line has.

#pragma once

#include <ballast/io/baskets/header.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace ballast::io::detail {

/// The separator of a header that names both columns. Else the one that most lines have outside
/// quotes, if any has one.
inline std::optional<char> find_basket_separator(line_reader lines) {
  constexpr std::string_view candidates = ",;\t|";
  if (line_reader first = lines; next_basket_line(first)) {
    for (const char separator : candidates) {
      const row fields(first.line(), separator);
      if (column_choice(fields, basket_rank).column && column_choice(fields, item_rank).column) {
        return separator;
      }
    }
  }
  std::array<std::size_t, candidates.size()> votes{};
  for (int sample = 0; sample < sampled_lines && next_basket_line(lines); ++sample) {
    const std::string_view line = lines.line();
    std::array<bool, candidates.size()> found{};
    bool in_quotes = false;
    for (const char c : line.substr(0, line.find_last_not_of(" \t") + 1)) {
      in_quotes = in_quotes != (c == '"');
      if (const std::size_t which = candidates.find(c); !in_quotes && which < found.size()) {
        found[which] = true;
      }
    }
    std::transform(votes.begin(), votes.end(), found.begin(), votes.begin(), std::plus<>());
  }
  const auto* const best = std::max_element(votes.begin(), votes.end());
  for (const std::size_t& other : votes) {
    if (&other != best && 2 * other > *best) {
      throw parse_error(lines.name(), 0,
                        "both " + quote(candidates.substr(best - votes.data(), 1)) + " and " +
                            quote(candidates.substr(&other - votes.data(), 1)) +
                            " may separate the items; name one in a first line such as 'sep=;'");
    }
  }
  return *best == 0 ? std::nullopt : std::optional(candidates[best - votes.data()]);
}

/// A lone phrase that never recurs is a title if it stands over a header. Otherwise, it is refused
/// if it speaks of the file, unless it is in quotes.
inline bool is_basket_title(const line_reader& lines, const row& fields, basket_layout layout) {
  if (fields.filled_size() != 1 || !never_recurs(fields, lines, layout.separator)) {
    return false;
  }
  line_reader below = lines;
  next_basket_line(below);
  refuse_bracketed_list(below);
  if (read_basket_header(below, layout)) {
    return true;
  }
  const std::string words = " " + lower_case(fields[0]) + " ";
  for (const char* const word :
       {" items ", " products ", " baskets ", " transactions ", " export", " report ", " data "}) {
    if (words.find(word) != std::string::npos && !starts_with(lines.line(), "\"")) {
      lines.fail(quote(fields[0]) +
                 " may be a title or a basket; put '# ' before a title, or quotes around an item");
    }
  }
  return false;
}

/// Whether the first lines are mostly numbers between blanks. The others are titles, or damaged.
inline bool has_numeric_baskets(line_reader lines) {
  int lists = 0;
  int lone_numbers = 0;
  int separated = 0;
  int others = 0;
  for (int sample = 0; sample < sampled_lines && next_basket_line(lines); ++sample) {
    const row fields(lines.line(), blanks);
    if (is_all_numbers(fields)) {
      ++(fields.size() > 1 ? lists : lone_numbers);
    } else {
      ++(lines.line().find_first_of(",;|") == std::string_view::npos ? others : separated);
    }
  }
  return lists >= separated && lists + lone_numbers >= separated + others;
}

/// Moves `lines` to just before the first basket. In a spreadsheet's file, blanks separate no
/// names.
inline basket_layout find_basket_layout(line_reader& lines, bool is_spreadsheet) {
  basket_layout layout;
  line_reader ahead = lines;
  if (const auto declared =
          ahead.next() ? declared_separator(content_of(ahead.line())) : std::nullopt) {
    lines = ahead;
    layout.separator = *declared;
  } else if (has_numeric_baskets(lines)) {
    layout.is_numeric = true;
  } else {
    layout.separator = find_basket_separator(lines).value_or(is_spreadsheet ? ',' : blanks);
  }
  for (ahead = lines; next_basket_line(ahead); lines = ahead) {
    const row fields(ahead.line(), layout.separator);
    if (lower_case(ahead.line().substr(0, 10)) == "@relation ") {
      ahead.fail("the file is ARFF; write each basket's item names on a line instead");
    }
    layout.has_header = read_basket_header(ahead, layout);
    if (layout.has_header) {
      lines = ahead;
      break;
    }
    if (layout.is_numeric ? starts_with_number(ahead.line())
                          : !is_basket_title(ahead, fields, layout)) {
      break;
    }
  }
  // Columns with a meaning of their own are read as names.
  layout.is_numeric = layout.is_numeric && layout.first_item == 0 && !layout.basket_column;
  return layout;
}

}  // namespace ballast::io::detail
