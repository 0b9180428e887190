// Recognises the header of a basket file, by the names that headers use.

#pragma once

#include <ballast/io/baskets/other_shapes.hpp>

#include <cstddef>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

namespace ballast::io::detail {

struct basket_layout {
  char separator = blanks;
  bool has_header = false;
  bool is_numeric = false;                   ///< FIMI: numbers between blanks.
  std::size_t first_item = 0;                ///< The column, after one that numbers the baskets.
  std::optional<std::size_t> basket_column;  ///< If set, a line is one item of that basket.
  std::size_t columns = 0;                   ///< Of the header, if a line is one item.
  bool may_hold_lists = false;               ///< The item column's name is a plural.
};

/// A column's name without case or punctuation, so that "Order ID" is "order_id".
inline std::string column_key(std::string_view name) {
  std::string key;
  for (const char c : lower_case(name)) {
    if (std::string_view(" _-.#").find(c) == std::string_view::npos) {
      key += c;
    }
  }
  return key;
}

/// How surely a column holds the basket's id: 0 if it does not.
inline int basket_rank(std::string_view key) {
  for (const std::string_view noun :
       {"transaction", "basket", "order", "invoice", "receipt", "bill"}) {
    if (starts_with(key, noun) && is_one_of(key.substr(noun.size()), {"", "id", "no", "number"})) {
      return 2;
    }
  }
  if (key == "tid") {
    return 2;
  }
  return key == "id" ? 1 : 0;
}

/// Likewise for the item. Its code is surer than its description, which two items may share.
inline int item_rank(std::string_view key) {
  if (is_one_of(key, {"item", "items", "product", "products"})) {
    return 4;
  }
  if (is_one_of(key, {"itemid", "itemcode", "productid", "productcode", "stockcode", "sku"})) {
    return 3;
  }
  if (is_one_of(key, {"itemname", "itemdescription", "productname", "productdescription"})) {
    return 2;
  }
  return key == "description" ? 1 : 0;
}

/// Such as "user_id" or "MovieID", but not "liquid".
inline bool names_an_id(std::string_view name) {
  const auto ends_with = [](std::string_view text, std::string_view end) {
    return text.size() > end.size() && text.substr(text.size() - end.size()) == end;
  };
  const std::string lower = lower_case(name);
  const bool is_camel_case =
      (ends_with(name, "ID") || ends_with(name, "Id")) && name[name.size() - 3] >= 'a';
  return is_camel_case || ends_with(lower, "_id") || ends_with(lower, " id");
}

/// The column that best fits a role, and any that fits as well.
struct column_choice {
  column_choice(const row& fields, int (*rank_of)(std::string_view)) {
    int best = 0;
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const int rank = rank_of(column_key(fields[i]));
      if (rank > best) {
        best = rank;
        column = i;
        rival.reset();
      } else if (rank == best && rank > 0) {
        rival = i;
      }
    }
  }

  void refuse_rival(const line_reader& lines, const row& fields, const char* role) const {
    if (column && rival) {
      lines.fail("both " + quote(fields[*column]) + " and " + quote(fields[*rival]) +
                 " may be the column of " + role + "; rename or remove one");
    }
  }

  std::optional<std::size_t> column;
  std::optional<std::size_t> rival;
};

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

inline bool read_numbered_header(const line_reader& lines, const row& fields,
                                 basket_layout& layout) {
  for (const std::size_t first : {0, 1}) {
    if (!numbers_its_columns(fields, first)) {
      continue;
    }
    const std::string_view name = fields[first];
    const bool has_corner = first == 1 && fields[0].empty();
    if (is_number(name)) {
      // Numbers are items too, so they head columns only in pandas' forms.
      line_reader below = lines;
      const bool is_over_names = first == 0 && name == "0" && next_basket_line(below) &&
                                 !starts_with_number(below.line()) &&
                                 never_recurs(fields, lines, layout.separator);
      if (!has_corner && !is_over_names) {
        continue;
      }
    } else if (!never_recurs(fields, lines, layout.separator)) {
      continue;
    } else if (!has_corner && !is_one_of(column_key(name.substr(0, name.size() - 1)),
                                         {"item", "items", "product", "v", "col", "column"})) {
      lines.fail(quote(lines.line()) +
                 " may be a header or a basket; remove a header, or put 'Item 1', 'Item 2' and so "
                 "on above a basket");
    }
    layout.first_item = first;
    return true;
  }
  return false;
}

/// A header of other ids says that a line is a record, but not which column is which.
inline void refuse_other_ids(const line_reader& lines, const row& fields, char separator) {
  std::size_t id = 0;
  while (id < fields.size() && !names_an_id(fields[id])) {
    ++id;
  }
  if (id < fields.size() && fields.size() > 1 && all_have_width(lines, separator, fields.size()) &&
      never_recurs(fields, lines, separator)) {
    lines.fail("the header has " + quote(fields[id]) +
               ", but no columns of baskets and items; name them 'transaction' and 'item'");
  }
}

/// Recognises a header in the current line, and records what it says.
inline bool read_basket_header(const line_reader& lines, basket_layout& layout) {
  // Over numbers, only the header can show that tabs separate the columns, and blanks do not.
  const bool has_tabs = layout.is_numeric && lines.line().find('\t') != std::string_view::npos;
  const char separator = has_tabs ? '\t' : layout.separator;
  const row fields(lines.line(), separator);
  const column_choice basket(fields, basket_rank);
  const column_choice item(fields, item_rank);
  if (basket.column && item.column) {
    basket.refuse_rival(lines, fields, "baskets");
    item.refuse_rival(lines, fields, "items");
    layout.separator = separator;
    layout.basket_column = basket.column;
    layout.first_item = *item.column;
    layout.columns = fields.size();
    layout.may_hold_lists = column_key(fields[*item.column]).back() == 's';
    return true;
  }
  refuse_flags(lines, fields, separator);
  if (read_numbered_header(lines, fields, layout)) {
    return true;
  }
  // Between blanks, such a word may be part of a title.
  const std::optional<std::size_t> known = basket.column ? basket.column : item.column;
  if (known && fields.size() > 1 &&
      (separator != blanks || all_have_width(lines, separator, fields.size())) &&
      never_recurs(fields, lines, separator)) {
    line_reader below = lines;
    next_basket_line(below);
    refuse_bracketed_list(below);
    lines.fail("the header has " + quote(fields[*known]) + ", but no column of " +
               (basket.column ? "items; name one 'item'" : "baskets; name one 'transaction'") +
               ", or remove the header if a line is a basket");
  }
  refuse_other_ids(lines, fields, separator);
  return false;
}

}  // namespace ballast::io::detail
