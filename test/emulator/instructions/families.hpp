// The families of instructions. Each decoder returns false if the statement is not its own.

#pragma once

#include "test/emulator/compiler/decoder.hpp"
#include "test/emulator/machine/grid.hpp"

namespace ballast::emulator {

bool decode_async_copy(decoder& d);
bool decode_bit_manipulation(decoder& d);
bool decode_collective(decoder& d);
bool decode_comparison(decoder& d);
bool decode_control(decoder& d);
bool decode_conversion(decoder& d);
bool decode_double_product(decoder& d);
bool decode_floating_point(decoder& d);
bool decode_integer(decoder& d);
bool decode_memory(decoder& d);
bool decode_move(decoder& d);
bool decode_tensor_core(decoder& d);

/// A jump that the compiler adds, and that is not counted.
instruction make_jump(u32 target);

/// Runs the *.sync instructions of a warp whose lanes have all arrived.
void complete_collectives(warp& w);

/// Decodes a call to printf or assert. `arguments` and `result` are offsets in local memory.
void decode_system_call(decoder& d, std::string_view name, const std::vector<u32>& arguments,
                        u32 result);

/// Widens the low bits of a cell to 64, by their sign if the type has one.
class extension {
public:
  explicit extension(ptx::type of)
      : mask_(~u64{0} >> (64 - 8 * of.bytes)), sign_(of.is_signed() ? mask_ / 2 + 1 : 0) {}

  u64 operator()(u64 cell) const { return ((cell & mask_) ^ sign_) - sign_; }

private:
  u64 mask_;
  u64 sign_;
};

}  // namespace ballast::emulator
