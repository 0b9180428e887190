// The tensor cores' product of doubles: mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64.

#include "test/emulator/instructions/families.hpp"

#include <cmath>

namespace ballast::emulator {
namespace {

/// Operands: four of D, two of A, one of B, four of C. Lane 4g + k holds A's column k in rows g and
/// g + 8, B's row k in column g, and columns 2k and 2k + 1 of C and D in rows g and g + 8.
void multiply_doubles(warp& w, const instruction& in, lane_mask active) {
  if (active != ~lane_mask{0}) {
    w.fail(first_lane(active), "mma needs all 32 lanes of the warp");
  }
  const double* b = w.row<double>(in.operands[6]);
  std::array<per_lane<double>, 4> sums;
  for (int item = 0; item < 4; ++item) {
    const double* a = w.row<double>(in.operands[4 + item / 2]);
    const double* c = w.row<double>(in.operands[7 + item]);
    for (int lane = 0; lane < warp_size; ++lane) {
      const int column = lane % 4 * 2 + item % 2;
      double sum = c[lane];
      for (int k = 0; k < 4; ++k) {
        sum = std::fma(a[lane / 4 * 4 + k], b[column * 4 + k], sum);
      }
      sums[item][lane] = sum;
    }
  }
  for (int item = 0; item < 4; ++item) {
    std::copy(sums[item].begin(), sums[item].end(), w.row<double>(in.operands[item]));
  }
}

}  // namespace

bool decode_double_product(decoder& d) {
  if (d.opcode() != "mma" || !d.has(".m16n8k4") || !d.has(".f64")) {
    return false;
  }
  for (const char* modifier : {".sync", ".aligned", ".m16n8k4", ".row", ".col"}) {
    expect_form(d.take(modifier));
  }
  d.drop_all(".f64");
  std::vector<operand> operands;
  for (std::size_t argument = 0; argument < d.argument_count(); ++argument) {
    for (const ptx::term& item : d.items(argument)) {
      operands.push_back(argument == 0 ? d.destination(item) : d.source(item, 8));
    }
  }
  expect_form(operands.size() == 11);
  d.emit_call(&multiply_doubles, std::move(operands), 4);
  return true;
}

}  // namespace ballast::emulator
