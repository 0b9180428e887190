#include <ballast/io/read_matrix.hpp>
#include <ballast/io/write_matrix.hpp>

#include "test/support/refusal.hpp"

#include <cmath>
#include <limits>
#include <sstream>

namespace ballast::test {
namespace {

using values = std::vector<double>;

io::dense_matrix parse(const std::string& rest) {
  return io::parse_matrix("%%MatrixMarket matrix " + rest, "m");
}

TEST_CASE("a matrix as people save it") {
  for (const char* text :
       {"%%MatrixMarket matrix array real general\n3 2\n1\n0\n-2.5\n0\n1500\n0\n",
        "\uFEFF%%MATRIXMARKET Matrix Array Real General\r\n% x\r\n\r\n 3\t2\r\n+1\r\n0\r\n\r\n"
        "-25e-1\r\n0.\r\n1.5D+03\r\n0",
        "A title\n%%MatrixMarket matrix coordinate real general\n3 2 4\n"
        "2 2 1000\n1 1 1\n3 1 -2.5\n2 2 500\n"}) {
    INFO(std::string(text));
    const io::dense_matrix matrix = io::parse_matrix(text, "m");
    CHECK(matrix.rows == 3);
    CHECK(matrix.columns == 2);
    CHECK(matrix.values == values{1, 0, -2.5, 0, 1500, 0});
  }
}

TEST_CASE("a matrix's symmetry and pattern") {
  CHECK(parse("array real symmetric\n2 2\n1\n2\n3\n").values == values{1, 2, 2, 3});
  CHECK(parse("array integer skew-symmetric\n2 2\n5\n").values == values{0, 5, -5, 0});
  CHECK(parse("coordinate real skew-symmetric\n2 2 1\n2 1 5\n").values == values{0, 5, -5, 0});
  CHECK(parse("coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n").values == values{0, 1, 1, 1});
  CHECK(parse("array real general\n0 4\n").columns == 4);
}

TEST_CASE("bad matrices") {
  const std::pair<const char*, const char*> cases[] = {
      {"array complex general\n1 1\n1 0\n", "line 1: the matrix is complex"},
      {"array real general\n2 2 4\n", "line 2: expected the size line 'ROWS COLUMNS'"},
      {"array real general\n2 2\n1 2\n3 4\n", "line 3: an array has one value a line"},
      {"array real general\n1 1\n1,5\n", "line 3: the value '1,5' is not a number"},
      {"array real general\n1 1\n1\n2\n", "line 4: more values than the 1 declared on line 2"},
      {"array real general\n30000 30000\n1\n", "but the file ends after 1"},
      {"array real symmetric\n2 3\n", "not square"},
      {"coordinate real general\n2 2 1\n3 1 1\n", "line 3: the source index is 3"},
      {"coordinate real general\n4294967296 4294967296 0\n", "limit of 2^30 elements"}};
  for (const auto& bad : cases) {
    check_refusal(bad.second, [&] { parse(bad.first); });
  }
  check_refusal("line 1: expected a banner", [] { io::parse_matrix("1 2\n3 4\n", "m"); });
  check_refusal("expected a banner", [] { io::parse_matrix("", "m"); });
}

TEST_CASE("a written matrix reads back bit for bit") {
  using limits = std::numeric_limits<double>;
  io::dense_matrix matrix(2, 3);
  matrix.values = {
      0.1, -0.0, -limits::min(), limits::max(), limits::denorm_min(), -limits::infinity()};
  std::ostringstream text;
  io::write_matrix(text, matrix);
  const io::dense_matrix read = io::parse_matrix(text.str(), "m");
  CHECK(read.rows == 2);
  CHECK(read.values == matrix.values);
  CHECK(std::signbit(read(1, 0)));
}

}  // namespace
}  // namespace ballast::test
