// A model as text: a line that gives the version, one for each regression, and "end".

#pragma once

#include <ballast/io/text/read_file.hpp>
#include <ballast/io/text/row.hpp>
#include <ballast/qr/model.hpp>

#include <charconv>
#include <ostream>

namespace ballast::io {
namespace detail {

inline constexpr std::string_view qr_model_title = "ballast-qr-model";
inline constexpr std::string_view qr_model_version = "1";
inline constexpr std::array<std::string_view, all_qr_work.size()> qr_work_names{
    "device_panel", "host_panel", "update"};

inline double read_cost(const line_reader& lines, std::string_view field) {
  constexpr double most = 1e6;  // so that no plan's cost overflows
  double value = 0;
  const auto [stop, failure] = std::from_chars(field.data(), field.data() + field.size(), value);
  if (failure != std::errc() || stop != field.data() + field.size() || !(value >= 0) ||
      value > most) {
    lines.fail(quote(field) + " is not a number from 0 to a million");
  }
  return value;
}

}  // namespace detail

/// Throws parse_error, whose message starts with `name`.
inline qr_model parse_qr_model(std::string_view text, std::string_view name) {
  detail::line_reader lines(text, name);
  detail::row fields;
  const auto expect = [&](std::string_view key, std::size_t values) {
    if (!fields.read_next(lines, detail::blanks)) {
      throw parse_error(name, 0, "the model ends before its " + quote(key) + " line");
    }
    if (fields[0] != key || fields.size() != 1 + values) {
      lines.fail("expected " + quote(key) + " and " + std::to_string(values) + " more fields");
    }
  };
  expect(detail::qr_model_title, 1);
  if (fields[1] != detail::qr_model_version) {
    lines.fail("this release reads version 1, not " + quote(fields[1]));
  }
  qr_model model;
  for (std::size_t work = 0; work < all_qr_work.size(); ++work) {
    qr_regression& regression = model.regressions[work];
    expect(detail::qr_work_names[work], 1 + qr_regression::terms);
    regression.spread = detail::read_cost(lines, fields[1]);
    for (std::size_t i = 0; i < qr_regression::terms; ++i) {
      regression.coefficients[i] = detail::read_cost(lines, fields[2 + i]);
    }
    if (regression.coefficients == qr_regression().coefficients) {
      lines.fail("all the coefficients are zero");
    }
  }
  expect("end", 0);
  if (fields.read_next(lines, detail::blanks)) {
    lines.fail("there is more after 'end'");
  }
  return model;
}

inline qr_model read_qr_model(const std::filesystem::path& path) {
  return parse_qr_model(read_file(path), path.string());
}

/// Numbers read back exactly, in any locale.
inline void write_qr_model(std::ostream& out, const qr_model& model) {
  const auto put = [&](double value) {
    char text[32] = {' '};
    out.write(text, std::to_chars(text + 1, std::end(text), value).ptr - text);
  };
  out << detail::qr_model_title << ' ' << detail::qr_model_version << '\n';
  for (std::size_t work = 0; work < all_qr_work.size(); ++work) {
    out << detail::qr_work_names[work];
    put(model.regressions[work].spread);
    for (const double coefficient : model.regressions[work].coefficients) {
      put(coefficient);
    }
    out << '\n';
  }
  out << "end\n";
}

}  // namespace ballast::io
