// Writes a dense matrix as a Matrix Market array.

#pragma once

#include <ballast/io/dense_matrix.hpp>

#include <array>
#include <charconv>
#include <ostream>
#include <string>

namespace ballast::io {

/// Each value has the fewest digits that read back as the same double, in any locale.
inline void write_matrix(std::ostream& out, const dense_matrix& matrix) {
  out << "%%MatrixMarket matrix array real general\n"
      << std::to_string(matrix.rows) << ' ' << std::to_string(matrix.columns) << '\n';
  std::array<char, 32> text{};
  for (const double value : matrix.values) {
    char* const end = std::to_chars(text.data(), text.data() + text.size() - 1, value).ptr;
    *end = '\n';
    out.write(text.data(), end + 1 - text.data());
  }
}

}  // namespace ballast::io
