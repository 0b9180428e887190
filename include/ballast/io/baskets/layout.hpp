// Works out how a basket file is laid out: its separator, and any title and header above the data.
//
// Items are free text, so a heading looks like a basket. It is taken for one only on evidence: the
// names that headers use, or words that no later line has.

#pragma once

#include <ballast/io/text/table.hpp>

#include <algorithm>
#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

namespace ballast::io::detail {

struct basket_layout {
  char separator = blanks;
  bool is_numeric = false;                   ///< FIMI: numbers between blanks.
  std::size_t first_item = 0;                ///< The column, after one that numbers the baskets.
  std::optional<std::size_t> basket_column;  ///< If set, a line is one item of that basket.
};

/// Moves to the next line that holds data. A name may start with a comment's mark, as "#1" does.
inline bool next_basket_line(line_reader& lines) {
  while (lines.next()) {
    const std::string_view content = content_of(lines.line());
    const std::string_view after_marks = skip_any(content, "#%/");
    if (!after_marks.empty() &&
        (after_marks.size() == content.size() || !is_blank(after_marks[0]))) {
      return true;
    }
  }
  return false;
}

/// The separator that most lines have outside quotes, or blanks if none has any.
inline char find_basket_separator(line_reader lines) {
  constexpr std::string_view candidates = ",;\t|";
  std::array<std::size_t, candidates.size()> votes{};
  for (int sample = 0; sample < 1000 && next_basket_line(lines); ++sample) {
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
  return *best == 0 ? blanks : candidates[best - votes.data()];
}

inline bool is_all_numbers(std::string_view line) {
  const row fields(line, blanks);
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (!is_number(fields[i])) {
      return false;
    }
  }
  return true;
}

/// Whether the fields from `first` on read "Item 1", "Item 2" and so on, or 0, 1 and so on.
inline bool numbers_its_columns(const row& fields, std::size_t first) {
  const std::string_view name = fields[first];
  if (fields.filled_size() < first + 2 || name.empty() ||
      (name.back() != '0' && name.back() != '1')) {
    return false;
  }
  const std::string prefix(name.substr(0, name.size() - 1));
  for (std::size_t i = first; i < fields.filled_size(); ++i) {
    if (fields[i] != prefix + std::to_string(i - first + (name.back() - '0'))) {
      return false;
    }
  }
  return true;
}

/// Whether some line follows, and none that does has `name` as a field.
inline bool never_recurs(std::string_view name, line_reader lines, char separator) {
  bool has_more = false;
  for (row fields; next_basket_line(lines); has_more = true) {
    if (lines.line().find(name) != std::string_view::npos) {
      fields.split(lines.line(), separator);
      for (std::size_t i = 0; i < fields.size(); ++i) {
        if (fields[i] == name) {
          return false;
        }
      }
    }
  }
  return has_more;
}

/// Recognises a header, and records what it says.
inline bool read_basket_header(const line_reader& lines, const row& fields, basket_layout& layout) {
  const auto basket = find_column(
      fields, {"transaction", "transaction_id", "transactionid", "transaction id", "tid", "basket",
               "basket_id", "order", "order_id", "invoice", "invoiceno", "id"});
  const auto item = find_column(
      fields, {"item", "item_id", "itemdescription", "product", "product_id", "product_name"});
  if (basket && item) {
    layout.basket_column = basket;
    layout.first_item = *item;
    return true;
  }
  for (const std::size_t first : {0, 1}) {
    // Numbers are items too, so they head columns only in pandas' form, after an empty corner.
    const bool is_header =
        numbers_its_columns(fields, first) &&
        (is_number(fields[first]) ? first == 1 && fields[0].empty()
                                  : never_recurs(fields[first], lines, layout.separator));
    if (is_header) {
      layout.first_item = first;
      return true;
    }
  }
  return false;
}

/// A lone phrase that never recurs is a title if it speaks of the file, or stands over a header.
inline bool is_basket_title(const line_reader& lines, const row& fields, basket_layout layout) {
  if (fields.filled_size() != 1 || !never_recurs(fields[0], lines, layout.separator)) {
    return false;
  }
  const std::string words = " " + lower_case(fields[0]) + " ";
  for (const char* const word :
       {" items ", " products ", " baskets ", " transactions ", " export", " report ", " data "}) {
    if (words.find(word) != std::string::npos) {
      return true;
    }
  }
  line_reader below = lines;
  return next_basket_line(below) &&
         read_basket_header(below, row(below.line(), layout.separator), layout);
}

/// If the first line of numbers alone is within a few titles of the top, moves to just before it.
inline bool find_numeric_baskets(line_reader& lines) {
  line_reader before = lines;
  line_reader ahead = lines;
  for (int titles = 0; titles <= 3 && next_basket_line(ahead); ++titles, before = ahead) {
    if (starts_with_number(ahead.line())) {
      const bool is_numeric = is_all_numbers(ahead.line());
      lines = is_numeric ? before : lines;
      return is_numeric;
    }
  }
  return false;
}

/// Moves `lines` to just before the first basket. In a spreadsheet's file, blanks separate no
/// names.
inline basket_layout find_basket_layout(line_reader& lines, bool is_spreadsheet) {
  basket_layout layout;
  line_reader ahead = lines;
  const auto declared = ahead.next() ? declared_separator(content_of(ahead.line())) : std::nullopt;
  lines = declared ? ahead : lines;
  layout.separator = declared ? *declared : find_basket_separator(lines);
  if (layout.separator == blanks) {
    layout.is_numeric = find_numeric_baskets(lines);
    if (layout.is_numeric || !is_spreadsheet) {
      return layout;
    }
    layout.separator = ',';
  }
  for (ahead = lines; next_basket_line(ahead); lines = ahead) {
    const row fields(ahead.line(), layout.separator);
    if (!is_basket_title(ahead, fields, layout)) {
      lines = read_basket_header(ahead, fields, layout) ? ahead : lines;
      break;
    }
  }
  return layout;
}

}  // namespace ballast::io::detail
