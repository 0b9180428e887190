// Reads numbers from fields. Whole numbers are read exactly, however they are spelled.

#pragma once

#include <ballast/io/text/ascii.hpp>
#include <ballast/io/text/line_reader.hpp>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace ballast::io::detail {

/// A number as it is written: [sign] whole [. fraction] [e exponent].
struct decimal {
  bool negative = false;
  std::string_view whole;
  std::string_view fraction;
  std::optional<std::int16_t> exponent;
};

inline std::optional<decimal> parse_decimal(std::string_view text) {
  const auto take = [&text](char c) {
    const bool found = !text.empty() && text.front() == c;
    text.remove_prefix(found ? 1 : 0);
    return found;
  };
  const auto take_digits = [&text] {
    std::size_t count = 0;
    while (count < text.size() && is_digit(text[count])) {
      ++count;
    }
    const std::string_view digits = text.substr(0, count);
    text.remove_prefix(count);
    return digits;
  };

  decimal number;
  number.negative = !take('+') && take('-');
  number.whole = take_digits();
  if (take('.')) {
    number.fraction = take_digits();
  }
  if (take('e') || take('E')) {
    take('+');
    const auto [end, error] =
        std::from_chars(text.data(), text.data() + text.size(), number.exponent.emplace());
    if (error != std::errc{}) {
      return std::nullopt;
    }
    text.remove_prefix(end - text.data());
  }
  if (!text.empty() || (number.whole.empty() && number.fraction.empty())) {
    return std::nullopt;
  }
  return number;
}

inline bool is_number(std::string_view field) { return parse_decimal(field).has_value(); }

/// The double nearest to `field`, which may be "inf" or "nan". Empty if it is no number in range.
inline std::optional<double> parse_real(std::string_view field) {
  const std::string_view digits = skip_any(field, "+");
  double value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  const bool whole_field = error == std::errc{} && end == digits.data() + digits.size();
  return whole_field ? std::optional(value) : std::nullopt;
}

/// The finite number from 0 up in `field`, or an error that calls the field `role`.
inline double read_amount(const line_reader& lines, std::string_view field, char separator,
                          const char* role) {
  // Between semicolons or tabs a comma is a decimal one, unless it could mark thousands.
  std::string digits(field);
  const std::size_t comma = digits.find(',');
  if ((separator == ';' || separator == '\t') && comma != std::string::npos) {
    digits[comma] = '.';
    if (comma + 4 == digits.size() && parse_real(digits)) {
      lines.fail(std::string("the comma in the ") + role + " " + quote(field) +
                 " may mark decimals or thousands; write a number such as 1234 or 0.5");
    }
  }
  const double amount = parse_real(digits).value_or(NAN);
  if (!std::isfinite(amount)) {
    lines.fail(std::string("the ") + role + " " + quote(field) +
               " is not a finite number such as 1234 or 0.5");
  }
  if (amount < 0) {
    lines.fail(std::string("the ") + role + " " + quote(field) + " is negative");
  }
  return amount;
}

/// From here up, a number that was once floating-point may have been rounded.
inline constexpr std::int64_t exact_doubles = std::int64_t{1} << 53;

/// A whole number from 0 to 2^63 - 1, or why a field is not one.
struct whole_number {
  std::int64_t value = 0;
  const char* fault = nullptr;
};

/// Takes any spelling that is exact, such as 3.0 or 3.000e+02, with no floating-point arithmetic.
inline whole_number parse_whole_number(std::string_view field) {
  constexpr const char* not_whole = "is not a whole number";
  const std::optional<decimal> number = parse_decimal(field);
  if (!number) {
    return {0, field.empty() ? "is empty" : not_whole};
  }
  const auto [negative, whole, fraction, exponent] = *number;
  if (!exponent && fraction.size() == 3 && whole.size() <= 3 && !skip_any(whole, "0").empty()) {
    return {0, "may have a decimal point or a thousands separator; write plain digits"};
  }

  // The digits before the point make the value, and those after it must be zeros.
  const auto written = static_cast<std::int64_t>(whole.size() + fraction.size());
  const auto point = static_cast<std::int64_t>(whole.size()) + exponent.value_or(0);
  std::int64_t value = 0;
  std::int64_t place = 0;
  for (const std::string_view digits : {whole, fraction}) {
    for (const char character : digits) {
      const int digit = character - '0';
      if (place++ < point) {
        if (value > (INT64_MAX - digit) / 10) {
          return {0, "overflows a signed 64-bit integer"};
        }
        value = value * 10 + digit;
      } else if (digit != 0) {
        return {0, not_whole};
      }
    }
  }

  // R writes exactly 1200000 as 1.2e+06, but a spreadsheet's 1.23457E+11 has lost digits.
  for (; place < point && value < exact_doubles; ++place) {
    value *= 10;
  }
  const bool is_floating = exponent || !fraction.empty();
  if (is_floating && (value >= exact_doubles || (point > written && written > 2))) {
    return {0, "may have been rounded; write all of its digits, as an integer"};
  }
  return {value, negative && value != 0 ? "is negative" : nullptr};
}

/// The slow path of read_whole_number, apart so that the fast one is inlined.
inline std::int64_t read_any_spelling(const line_reader& lines, std::string_view field,
                                      const char* role) {
  const whole_number number = parse_whole_number(field);
  if (number.fault != nullptr) {
    lines.fail(std::string("the ") + role + " " + quote(field) + " " + number.fault);
  }
  return number.value;
}

/// The whole number in `field`, or an error at the current line that calls the field `role`.
inline std::int64_t read_whole_number(const line_reader& lines, std::string_view field,
                                      const char* role) {
  // Nearly every field is plain digits, or those and pandas' ".0".
  const std::size_t limit = std::min<std::size_t>(field.size(), 19);  // More could wrap around.
  std::uint64_t value = 0;
  std::size_t count = 0;
  for (; count < limit && is_digit(field[count]); ++count) {
    value = value * 10 + (field[count] - '0');
  }
  const bool is_exact = count == field.size()
                            ? value <= INT64_MAX
                            : field.substr(count) == ".0" && value < exact_doubles;
  if (count > 0 && is_exact) {
    return static_cast<std::int64_t>(value);
  }
  return read_any_spelling(lines, field, role);
}

}  // namespace ballast::io::detail
