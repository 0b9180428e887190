// Reads transactions: FIMI's lines of item numbers, or CSV with item names.

#pragma once

#include <ballast/io/baskets/layout.hpp>
#include <ballast/io/text/read_file.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <numeric>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace ballast::io {

/// Basket i has `items[offsets[i]]` up to `items[offsets[i + 1] - 1]`.
struct basket_list {
  std::vector<std::int64_t> offsets{0};
  std::vector<std::uint32_t> items;
  std::vector<std::string>
      names;  ///< Of each item, in order. Empty if items are the file's numbers.

  std::size_t size() const { return offsets.size() - 1; }

  std::string name_of(std::uint32_t item) const {
    return names.empty() ? std::to_string(item) : names[item];
  }
};

namespace detail {

inline basket_list read_numeric_baskets(line_reader& lines) {
  basket_list baskets;
  for (row fields; next_basket_line(lines);) {
    if (is_comment_or_empty(lines.line())) {
      continue;  // Among numbers, "#1" is no name.
    }
    fields.split(lines.line(), blanks);
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const std::int64_t item = read_whole_number(lines, fields[i], "item");
      if (item > std::numeric_limits<std::uint32_t>::max()) {
        lines.fail(
            "the item " + quote(fields[i]) +
            " does not fit 32 bits; separate the items by commas, to have them read as names");
      }
      baskets.items.push_back(static_cast<std::uint32_t>(item));
    }
    baskets.offsets.push_back(static_cast<std::int64_t>(baskets.items.size()));
  }
  return baskets;
}

/// Numbers names as they come. It views the text.
class name_table {
public:
  std::uint32_t number_of(std::string_view name) {
    const auto [entry, is_new] = numbers_.try_emplace(name, names_.size());
    if (is_new) {
      names_.push_back(name);
    }
    return entry->second;
  }

  /// Renumbers the items in order of name, with whole numbers first and by value.
  void name_items(basket_list& baskets) const {
    std::vector<std::pair<std::size_t, std::string>> keys;
    for (const std::string_view field : names_) {
      std::string name = undouble_quotes(field);
      const bool is_whole = std::all_of(name.begin(), name.end(), is_digit);
      keys.emplace_back(is_whole ? name.size() : std::string::npos, std::move(name));
    }
    auto sorted = keys;
    std::sort(sorted.begin(), sorted.end());
    sorted.erase(std::unique(sorted.begin(), sorted.end()), sorted.end());
    std::vector<std::uint32_t> places;
    places.reserve(keys.size());
    for (const auto& key : keys) {
      places.push_back(std::lower_bound(sorted.begin(), sorted.end(), key) - sorted.begin());
    }
    for (std::uint32_t& item : baskets.items) {
      item = places[item];
    }
    for (auto& key : sorted) {
      baskets.names.push_back(std::move(key.second));
    }
  }

private:
  static std::string undouble_quotes(std::string_view field) {
    std::string name;
    for (std::size_t i = 0; i < field.size(); i += field.substr(i, 2) == "\"\"" ? 2 : 1) {
      name += field[i];
    }
    return name;
  }

  std::unordered_map<std::string_view, std::uint32_t> numbers_;
  std::vector<std::string_view> names_;
};

/// A field without the blanks inside its quotes, or the ".0" that pandas gives padded columns.
inline std::string_view item_name(const line_reader& lines, std::string_view field) {
  if ((field.size() - skip_any(field, "\"").size()) % 2 == 1) {
    lines.fail("a quote is not closed on this line");
  }
  field = skip_any(field.substr(0, field.find_last_not_of(" \t") + 1), " \t");
  const std::size_t digits = field.find_first_not_of("0123456789");
  return digits > 0 && digits < field.size() && field.substr(digits) == ".0"
             ? field.substr(0, digits)
             : field;
}

/// The end of the fields that hold items, before any unquoted NA with which R pads a table's rows.
inline std::size_t end_before_padding(const line_reader& lines, const row& fields,
                                      std::size_t end) {
  const auto is_padding = [&](std::string_view field) {
    return field == "NA" && (field.data() == lines.line().data() || *(field.data() - 1) != '"');
  };
  while (end > 0 && is_padding(fields[end - 1])) {
    --end;
  }
  return end;
}

/// A stray separator would move the item's column, and items past the header would be lost.
inline void check_item_line(const line_reader& lines, const row& fields,
                            const basket_layout& layout) {
  const bool lacks_item = layout.separator == blanks && fields.size() < layout.columns;
  if (fields.filled_size() > layout.columns || lacks_item) {
    lines.fail(quote(lines.line()) + " has " + std::to_string(fields.filled_size()) +
               " fields, but the header has " + std::to_string(layout.columns) +
               ", and calls for one item a line");
  }
}

/// Refuses baskets that are each one cell, after any number, if such a cell holds a list.
inline void refuse_list_cells(const basket_list& baskets, const basket_layout& layout,
                              std::string_view file) {
  for (std::size_t i = 0; i < baskets.size(); ++i) {
    const std::int64_t cells = baskets.offsets[i + 1] - baskets.offsets[i];
    if (cells > 2 ||
        (cells == 2 &&
         (layout.basket_column || !is_number(baskets.names[baskets.items[baskets.offsets[i]]])))) {
      return;
    }
  }
  for (const std::string& name : baskets.names) {
    if (name.find_first_of(layout.may_hold_lists ? ",;|\t " : ",;|\t") != std::string::npos) {
      throw parse_error(
          file, 0,
          "each basket is one cell, and " + quote(name) + " looks like a list; " + list_advice);
    }
  }
}

/// Only rows of one width can have been padded.
inline bool is_rectangular(line_reader lines, char separator) {
  return next_basket_line(lines) &&
         all_have_width(lines, separator, row(lines.line(), separator).size());
}

inline basket_list read_named_baskets(line_reader& lines, const basket_layout& layout) {
  const line_reader top = lines;
  const bool may_be_padded = is_rectangular(lines, layout.separator);
  name_table item_names;
  name_table basket_names;
  std::vector<std::pair<std::uint32_t, std::uint32_t>> entries;  // basket, item
  std::uint32_t basket = 0;
  std::uint32_t basket_count = 0;
  for (row fields; next_basket_line(lines); basket_count = std::max(basket_count, basket + 1)) {
    fields.split(lines.line(), layout.separator);
    refuse_total_line(lines, fields);
    basket = basket_count;
    if (layout.basket_column) {
      check_item_line(lines, fields, layout);
      if (fields[*layout.basket_column].empty()) {
        lines.fail("the basket's id is missing");
      }
      refuse_total(lines, fields[*layout.basket_column]);
      basket = basket_names.number_of(fields[*layout.basket_column]);
    } else {
      refuse_bracketed_list(lines);
    }
    std::size_t end = layout.basket_column ? layout.first_item + 1 : fields.size();
    if (may_be_padded) {
      end = end_before_padding(lines, fields, end);
    }
    for (std::size_t i = layout.first_item; i < end; ++i) {
      if (const std::string_view name = item_name(lines, fields[i]); !name.empty()) {
        entries.emplace_back(basket, item_names.number_of(name));
      }
    }
  }
  if (layout.basket_column) {
    std::sort(entries.begin(), entries.end());
  }

  basket_list baskets;
  baskets.offsets.resize(basket_count + 1);
  for (const auto& [owner, item] : entries) {
    ++baskets.offsets[owner + 1];
    baskets.items.push_back(item);
  }
  std::partial_sum(baskets.offsets.begin(), baskets.offsets.end(), baskets.offsets.begin());
  item_names.name_items(baskets);
  refuse_list_cells(baskets, layout, lines.name());
  if (!layout.has_header) {
    refuse_id_column(top, layout.separator);
  }
  return baskets;
}

}  // namespace detail

/// Parses baskets held in memory. Throws parse_error, whose message starts with `name`.
///
/// If no line has a separator, `name` decides: a .csv or .tsv file has one name a line, and any
/// other has words between blanks.
inline basket_list parse_baskets(std::string_view text, std::string_view name) {
  detail::line_reader lines(text, name);
  const std::string extension =
      detail::lower_case(std::filesystem::path(name).extension().string());
  const detail::basket_layout layout =
      detail::find_basket_layout(lines, extension == ".csv" || extension == ".tsv");
  if (layout.is_numeric) {
    return detail::read_numeric_baskets(lines);
  }
  return detail::read_named_baskets(lines, layout);
}

/// Reads baskets from a file or a pipe. Throws std::system_error if it cannot be read, and
/// parse_error for bad content.
inline basket_list read_baskets(const std::filesystem::path& path) {
  return parse_baskets(read_file(path), path.string());
}

}  // namespace ballast::io
