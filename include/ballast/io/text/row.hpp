// Splits a line into fields.

#pragma once

#include <ballast/io/text/ascii.hpp>
#include <ballast/io/text/line_reader.hpp>

#include <algorithm>
#include <optional>
#include <string_view>
#include <vector>

namespace ballast::io::detail {

/// The separator that stands for any run of spaces and tabs. Any other ends exactly one field.
inline constexpr char blanks = ' ';

/// The line from its first field's first character on: empty if it has only separators and quotes.
constexpr std::string_view content_of(std::string_view line) {
  while (!line.empty() && (is_blank(line[0]) || line[0] == ',' || line[0] == ';' ||
                           line[0] == '|' || line[0] == '"')) {
    line.remove_prefix(1);
  }
  return line;
}

/// Markdown's, around a pasted table.
constexpr bool is_code_fence(std::string_view content) { return starts_with(content, "```"); }

/// Comments start with #, % or //. A spreadsheet's error values are damaged data, not comments.
inline bool is_comment_or_empty(std::string_view line) {
  if (!line.empty() && is_digit(line[0])) {
    return false;  // Nearly every line.
  }
  const std::string_view content = content_of(line);
  if (content.empty() || content[0] != '#') {
    return content.empty() || content[0] == '%' || starts_with(content, "//") ||
           is_code_fence(content);
  }
  constexpr std::string_view errors[] = {"#N/A",   "#REF!", "#VALUE!", "#DIV/0!",
                                         "#NAME?", "#NUM!", "#NULL!"};
  return std::none_of(std::begin(errors), std::end(errors),
                      [content](std::string_view error) { return starts_with(content, error); });
}

/// Whether the first field is a number, or a damaged one.
constexpr bool starts_with_number(std::string_view line) {
  const std::string_view digits = skip_any(content_of(line), "+-.");
  return !digits.empty() && is_digit(digits[0]);
}

/// The separator that a spreadsheet's "sep=;" line names.
inline std::optional<char> declared_separator(std::string_view content) {
  const bool declares = content.size() > 4 && lower_case(content.substr(0, 4)) == "sep=";
  return declares ? std::optional(content[4]) : std::nullopt;
}

/// The separator of a line: the first comma, semicolon, bar or tab outside quotes, else blanks.
inline char detect_separator(std::string_view line) {
  // Names may hold spaces but numbers do not, so in "1 2 a,b" the comma separates nothing.
  const bool is_data = starts_with_number(line);
  bool in_quotes = false;
  bool after_space = false;
  for (const char c : skip_any(line, " ")) {
    if (!in_quotes && (c == ',' || c == ';' || c == '|' || c == '\t')) {
      return c;
    }
    if (is_data && after_space && c != ' ') {
      break;
    }
    in_quotes = in_quotes != (c == '"');
    after_space = !in_quotes && c == ' ';
  }
  return blanks;
}

/// The fields of one line, without their quotes and the blanks around them. They view the text, so
/// a doubled quote stays doubled. One row serves line after line without allocating.
class row {
public:
  row() = default;
  row(std::string_view line, char separator) { split(line, separator); }

  void split(std::string_view line, char separator) {
    fields_.clear();
    open_quote_ = false;
    if (separator == blanks) {
      split_at_blanks(line);
    } else {
      split_at(line, separator);
    }
  }

  /// Splits the next line that is not a comment or empty, or returns false if there is none.
  bool read_next(line_reader& lines, char separator) {
    while (lines.next()) {
      if (!is_comment_or_empty(lines.line())) {
        split(lines.line(), separator);
        if (open_quote_) {
          lines.fail("a quote is not closed on this line");
        }
        return true;
      }
    }
    return false;
  }

  /// Columns past the end read as empty.
  std::string_view operator[](std::size_t column) const {
    return column < fields_.size() ? fields_[column] : std::string_view{};
  }

  std::size_t size() const { return fields_.size(); }

  /// The size without empty fields at the end.
  std::size_t filled_size() const {
    std::size_t count = fields_.size();
    while (count > 0 && fields_[count - 1].empty()) {
      --count;
    }
    return count;
  }

private:
  void split_at_blanks(std::string_view line) {
    for (std::size_t start = 0; start < line.size(); ++start) {
      if (is_blank(line[start])) {
        continue;
      }
      if (line[start] == '#' && !fields_.empty()) {
        return;  // A comment after the data.
      }
      std::size_t end = skip_quoted(line, start);
      while (end < line.size() && !is_blank(line[end])) {
        ++end;
      }
      add(line.data() + start, line.data() + end);
      start = end;
    }
  }

  void split_at(std::string_view line, char separator) {
    for (std::size_t start = 0; start <= line.size(); ++start) {
      while (start < line.size() && is_blank(line[start]) && line[start] != separator) {
        ++start;
      }
      std::size_t end = skip_quoted(line, start);
      while (end < line.size() && line[end] != separator) {
        ++end;
      }
      add(line.data() + start, line.data() + end);
      start = end;
    }
  }

  std::size_t skip_quoted(std::string_view line, std::size_t position) {
    // A doubled quote closes one quoted stretch and opens the next.
    while (position < line.size() && line[position] == '"') {
      const std::size_t closing = line.find('"', position + 1);
      open_quote_ = closing == std::string_view::npos;
      position = open_quote_ ? line.size() : closing + 1;
    }
    return position;
  }

  void add(const char* first, const char* last) {
    while (first != last && is_blank(last[-1])) {
      --last;
    }
    if (last - first >= 2 && *first == '"' && last[-1] == '"') {
      ++first;
      --last;
    }
    fields_.emplace_back(first, last - first);
  }

  std::vector<std::string_view> fields_;
  bool open_quote_ = false;
};

}  // namespace ballast::io::detail
