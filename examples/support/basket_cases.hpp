// The data folder's mining problems, with their answers.

#pragma once

#include <ballast/io/read_baskets.hpp>

#include "examples/support/data_folder.hpp"

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace ballast::support {

struct basket_case {
  std::string file;
  std::int64_t min_count;
  std::uint64_t frequent;
  std::optional<std::uint64_t> closed;
  std::optional<std::uint64_t> maximal;
  std::optional<std::uint64_t> sum_of_supports;

  io::basket_list read() const { return io::read_baskets(data_folder() / "baskets" / file); }
};

/// None if there is no data folder.
inline std::vector<basket_case> basket_cases() {
  std::vector<basket_case> cases;
  const std::string text =
      data_folder().empty() ? "" : io::read_file(data_folder() / "baskets/EXPECTED.tsv");
  io::detail::line_reader lines(text, "baskets/EXPECTED.tsv");
  lines.next();
  for (io::detail::row fields; fields.read_next(lines, '\t');) {
    const auto number = [&](std::size_t column) {
      return io::detail::read_whole_number(lines, fields[column], "count");
    };
    const auto if_given = [&](std::size_t column) {
      return fields[column].empty() ? std::nullopt : std::optional<std::uint64_t>(number(column));
    };
    cases.push_back({std::string(fields[0]), number(1), static_cast<std::uint64_t>(number(2)),
                     if_given(3), if_given(4), if_given(5)});
  }
  return cases;
}

}  // namespace ballast::support
