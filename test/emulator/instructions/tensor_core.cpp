// wmma on 16 x 16 x 16 fragments of bfloat16, accumulated in float.
//
// PTX does not say which lane holds which element, so the layout changes with each launch. Nor
// does it say how sums round. Hardware truncates them, and so does this.

#include "test/emulator/instructions/families.hpp"
#include "test/emulator/instructions/real_formats.hpp"
#include "test/emulator/machine/memory_port.hpp"

#include <cmath>

namespace ballast::emulator {
namespace {

constexpr int side = 16;
constexpr int tile_elements = side * side;
constexpr int lane_elements = tile_elements / warp_size;
constexpr int access_bytes = 16;

/// Each element's bits, row by row.
using matrix = std::array<u32, tile_elements>;

void require_whole_warp(const warp& w, lane_mask active) {
  if (active != all_lanes) {
    w.fail(first_lane(active), "wmma needs all 32 lanes of the warp");
  }
}

/// Calls `visit(register, shift, element)` for each element of a fragment in `registers`.
template <class Visitor>
void for_each_element(const warp& w, const operand* registers, int bytes, Visitor visit) {
  const u64 multiplier = w.owner.fragment_layout | 1;
  const u64 addend = w.owner.fragment_layout >> 8;
  const int per_register = 4 / bytes;
  for (int place = 0; place < tile_elements; ++place) {
    const int in_lane = place % lane_elements;
    visit(w.row<u32>(registers[in_lane / per_register])[place / lane_elements],
          in_lane % per_register * 16, (place * multiplier + addend) % tile_elements);
  }
}

matrix read_fragment(const warp& w, const operand* registers, int bytes) {
  matrix elements;
  for_each_element(w, registers, bytes, [&](u32 cell, int shift, u64 element) {
    elements[element] = bytes == 4 ? cell : cell >> shift & 0xffff;
  });
  return elements;
}

void write_fragment(const warp& w, const operand* registers, int bytes, const matrix& elements) {
  for_each_element(w, registers, bytes, [&](u32& cell, int shift, u64 element) {
    cell = (shift == 0 ? 0 : cell) | elements[element] << shift;
  });
}

/// Operands: the fragment, the address and the stride.
class fragment_access final : public operation {
public:
  fragment_access(memory_port port, int bytes, bool by_rows)
      : port_(port), bytes_(bytes), by_rows_(by_rows) {}

  void run(warp& w, const instruction& in, lane_mask active) override {
    require_whole_warp(w, active);
    const u64 base = w.get(in.operands.end()[-2], 0);
    const u64 pitch = w.get(in.operands.back(), 0) * bytes_;
    if ((base + port_.offset) % 32 != 0 || pitch % access_bytes != 0) {
      w.fail(0,
             "misaligned wmma: its address must be a multiple of 32 bytes, and its stride of 16");
    }
    const bool loads = port_.purpose == memory_port::use::load;
    matrix elements = loads ? matrix{} : read_fragment(w, in.operands.data(), bytes_);
    const int run_length = access_bytes / bytes_;
    for (int first = 0; first < side; first += 2 * run_length) {
      // As in ldmatrix, each lane takes 16 bytes of one line.
      const auto start_of = [&](int lane) {
        return first + lane / side * run_length;
      };
      per_lane<u64> addresses;
      for (int lane = 0; lane < warp_size; ++lane) {
        addresses[lane] = base + lane % side * pitch + static_cast<u64>(start_of(lane)) * bytes_;
      }
      const located_access found = locate(w, in, addresses);
      for (int lane = 0; lane < warp_size; ++lane) {
        for (int i = 0; i < run_length; ++i) {
          const int line = lane % side;
          const int along = start_of(lane) + i;
          void* element = &elements[by_rows_ ? line * side + along : along * side + line];
          void* memory = found.data[lane] + std::ptrdiff_t{i} * bytes_;
          std::memcpy(loads ? element : memory, loads ? memory : element, bytes_);
        }
      }
    }
    if (loads) {
      write_fragment(w, in.operands.data(), bytes_, elements);
    }
  }

private:
  located_access locate(warp& w, const instruction& in, per_lane<u64>& addresses) {
    located_access found;
    w.set_scratch(reinterpret_cast<std::byte*>(addresses.data()));
    port_.locate(w, {0, register_file::scratch, 8}, all_lanes, found);
    w.set_scratch(nullptr);
    port_.check_races(w, found);
    port_.report(w, in, found);
    return found;
  }

  memory_port port_;
  int bytes_;
  bool by_rows_;
};

float truncate(double value) {
  const auto nearest = static_cast<float>(value);
  const bool is_beyond = std::isfinite(nearest) && std::abs(nearest) > std::abs(value);
  return is_beyond ? std::nextafter(nearest, 0.0F) : nearest;
}

/// Operands: D, A, B and C.
void multiply(warp& w, const instruction& in, lane_mask active) {
  require_whole_warp(w, active);
  const matrix a = read_fragment(w, &in.operands[8], 2);
  const matrix b = read_fragment(w, &in.operands[12], 2);
  matrix result = read_fragment(w, &in.operands[16], 4);
  for (int row = 0; row < side; ++row) {
    std::array<double, side> sums{};
    for (int k = 0; k < side; ++k) {
      const double left = widen(a[row * side + k], ptx::kind::bfloat);
      for (int column = 0; column < side; ++column) {
        sums[column] += left * widen(b[k * side + column], ptx::kind::bfloat);
      }
    }
    for (int column = 0; column < side; ++column) {
      u32& element = result[row * side + column];
      element = bit_cast<u32>(truncate(sums[column] + bit_cast<float>(element)));
    }
  }
  write_fragment(w, in.operands.data(), 4, result);
}

void bind_fragment(decoder& d, std::size_t index, bool is_written, std::vector<operand>& operands) {
  for (const ptx::term& name : d.items(index)) {
    operands.push_back(is_written ? d.destination(name) : d.source(name, 4));
  }
}

void decode_access(decoder& d, bool loads) {
  const bool is_operand = !d.take_any({".a", ".b"}).empty();
  expect_form(is_operand ? d.take(".bf16") : !d.take_any({".c", ".d"}).empty() && d.take(".f32"));
  const ptx::term& address = d.argument(loads ? 1 : 0);
  memory_port port;
  port.purpose = loads ? memory_port::use::load : memory_port::use::store;
  port.space = d.take_space();
  port.offset = address.value;
  port.size = access_bytes;

  std::vector<operand> operands;
  bind_fragment(d, loads ? 0 : 1, loads, operands);
  const std::size_t results = loads ? operands.size() : 0;
  operands.push_back(d.address_base(address));
  operands.push_back(d.argument_count() > 2 ? d.source(2, 4) : d.constant(side, 4));
  const bool by_rows = d.take_any({".row", ".col"}) == ".row";
  d.emit(new fragment_access(port, is_operand ? 2 : 4, by_rows), std::move(operands), results);
}

void decode_product(decoder& d) {
  expect_form(d.take(".bf16"));
  for (const char* modifier : {".row", ".col", ".f32", ".bf16"}) {
    d.drop_all(modifier);
  }
  std::vector<operand> operands;
  for (std::size_t index = 0; index < 4; ++index) {
    bind_fragment(d, index, index == 0, operands);
  }
  d.emit_call(multiply, std::move(operands), lane_elements);
}

}  // namespace

bool decode_tensor_core(decoder& d) {
  if (d.opcode() != "wmma") {
    return false;
  }
  expect_form(d.take(".sync") && d.take(".aligned") && d.take(".m16n16k16"));
  if (d.take(".mma")) {
    decode_product(d);
  } else {
    decode_access(d, d.take_any({".load", ".store"}) == ".load");
  }
  return true;
}

}  // namespace ballast::emulator
