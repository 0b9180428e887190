#include "test/emulator/compiler/decoder.hpp"

#include "test/emulator/instructions/families.hpp"
#include "test/emulator/instructions/lanewise.hpp"

#include <algorithm>

namespace ballast::emulator {

using role = ptx::symbol::role;

void expect_form(bool condition) {
  if (!condition) {
    throw unknown_form();
  }
}

decoder::decoder(linker& link_context, const linked_function& compiled)
    : context(link_context),
      function(compiled),
      register_count_(compiled.body.registers.size()),
      carry_flag_(temporary(4)) {}

std::vector<instruction> decoder::decode_all() {
  std::vector<u32> first_step;
  for (const ptx::statement& statement : function.body.statements) {
    first_step.push_back(code_.size());
    decode(statement);
  }
  static const ptx::statement final_return = {"ret", {}, "ret", {}, {}};
  first_step.push_back(code_.size());
  decode(final_return);

  for (instruction& in : code_) {
    for (u32& target : in.targets) {
      target = first_step[target];
    }
  }
  return std::move(code_);
}

void decoder::decode(const ptx::statement& statement) {
  statement_ = &statement;
  modifiers_ = statement.modifiers;
  const std::size_t first = code_.size();
  try {
    expect_form(decode_control(*this) || decode_memory(*this) || decode_async_copy(*this) ||
                decode_tensor_core(*this) || decode_collective(*this) || decode_move(*this) ||
                decode_comparison(*this) || decode_conversion(*this) ||
                decode_double_product(*this) || decode_floating_point(*this) ||
                decode_bit_manipulation(*this) || decode_integer(*this));
    expect_form(modifiers_.empty());
  } catch (const unknown_form&) {
    code_.resize(first);
    emit_call([](warp& w, const instruction& in, lane_mask active) {
      std::string name(in.origin->opcode);
      for (const std::string_view modifier : in.origin->modifiers) {
        name += modifier;
      }
      w.fail(first_lane(active), "unknown instruction " + name);
    });
  }
  code_[first].is_counted = true;
  for (std::size_t step = first; statement.guard && step < code_.size(); ++step) {
    code_[step].guard = register_named(*statement.guard);
    code_[step].runs = statement.guard->is_negated ? instruction::condition::if_false
                                                   : instruction::condition::if_true;
  }
}

bool decoder::has(std::string_view modifier) const {
  return std::find(modifiers_.begin(), modifiers_.end(), modifier) != modifiers_.end();
}

bool decoder::take(std::string_view modifier) {
  const auto found = std::find(modifiers_.begin(), modifiers_.end(), modifier);
  if (found == modifiers_.end()) {
    return false;
  }
  modifiers_.erase(found);
  return true;
}

std::string_view decoder::take_any(std::initializer_list<std::string_view> choices) {
  for (const std::string_view choice : choices) {
    if (take(choice)) {
      return choice;
    }
  }
  return {};
}

void decoder::drop_all(std::string_view prefix) {
  const auto matches = [&](std::string_view word) {
    return word.rfind(prefix, 0) == 0;
  };
  modifiers_.erase(std::remove_if(modifiers_.begin(), modifiers_.end(), matches), modifiers_.end());
}

std::optional<ptx::type> decoder::peek_type() const {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = ptx::type_named(modifier)) {
      return type;
    }
  }
  return std::nullopt;
}

ptx::type decoder::take_type() {
  for (const std::string_view modifier : modifiers_) {
    if (const auto type = ptx::type_named(modifier)) {
      take(modifier);
      return *type;
    }
  }
  throw unknown_form();
}

ptx::space decoder::take_space() {
  for (const std::string_view modifier : modifiers_) {
    if (const auto space = ptx::space_named(modifier)) {
      take(modifier);
      return *space;
    }
  }
  return ptx::space::generic;
}

const ptx::term& decoder::argument(std::size_t index) const {
  expect_form(index < argument_count());
  return statement_->operands[index];
}

std::vector<ptx::term> decoder::items(std::size_t index) const {
  return argument(index).is_list ? argument(index).items : std::vector{argument(index)};
}

std::optional<ptx::symbol> decoder::find(std::string_view name, role wanted) const {
  const auto found = function.body.find(name, statement_->scope);
  return found && found->is == wanted ? found : std::nullopt;
}

bool decoder::is_register(const ptx::term& name) const {
  return find(name.name, role::reg).has_value();
}

bool decoder::is_predicate(const ptx::term& name) const {
  const auto found = find(name.name, role::reg);
  return found && function.body.registers[found->index].kind == ptx::kind::predicate;
}

operand decoder::register_named(const ptx::term& name) const {
  const auto found = find(name.name, role::reg);
  if (!found) {
    throw unknown_form();
  }
  const int bytes = function.body.registers[found->index].bytes;
  expect_form(bytes != 0);
  return {found->index, register_file::registers, cell_size(bytes)};
}

const ptx::variable* decoder::find_variable(std::string_view name) const {
  if (const auto found = find(name, role::variable)) {
    return &function.body.variables[found->index];
  }
  for (const ptx::variable& parameter : function.source->parameters) {
    if (parameter.name == name) {
      return &parameter;
    }
  }
  if (const auto& result = function.source->result; result && result->name == name) {
    return &*result;
  }
  const auto& globals = context.home.unit().variables;
  const auto found = globals.find(name);
  return found == globals.end() ? nullptr : &found->second;
}

u32 decoder::label(const ptx::term& name) const {
  if (const auto found = find(name.name, role::label)) {
    return found->index;
  }
  throw unknown_form();
}

const std::vector<ptx::term>& decoder::label_table(const ptx::term& name) const {
  if (const auto found = find(name.name, role::label_table)) {
    return function.body.label_tables[found->index];
  }
  throw unknown_form();
}

u64 decoder::address_named(std::string_view name) {
  if (name.empty()) {
    return 0;
  }
  if (name == "WARP_SZ") {
    return warp_size;
  }
  if (name == "%reserved_smem_offset_1") {
    return context.reserved_shared_memory();
  }
  if (const ptx::variable* declared = find_variable(name)) {
    return context.address_of(*declared);
  }
  const auto& functions = context.home.unit().function_index;
  const auto found = functions.find(name);
  expect_form(found != functions.end());
  return function_window + found->second;
}

operand decoder::source(const ptx::term& value, int bytes) {
  expect_form(!value.is_list);
  if (!is_register(value)) {
    if (value.is_double && bytes != 8) {
      return constant(bit_cast<u32>(static_cast<float>(bit_cast<double>(value.value))), bytes);
    }
    return constant(address_named(value.name) + value.value, bytes);
  }
  const operand named = register_named(value);
  if (named.cell_bytes == cell_size(bytes) && !value.is_negated) {
    return named;
  }
  const operand adjusted = temporary(bytes);
  if (value.is_negated) {
    emit_lanewise(*this, [](bool a) { return !a; }, {adjusted, named});
  } else {
    emit_lanewise(*this, [](u64 a) { return static_cast<u32>(a); }, {adjusted, named});
  }
  return adjusted;
}

operand decoder::destination(const ptx::term& name) {
  return name.name == "_" ? temporary(4) : register_named(name);
}

operand decoder::address_base(const ptx::term& address) {
  expect_form(!address.is_list);
  return is_register(address) ? register_named(address) : constant(address_named(address.name), 8);
}

operand decoder::temporary(int bytes) {
  return {register_count_++, register_file::registers, cell_size(bytes)};
}

instruction& decoder::emit(operation* action, std::vector<operand> operands, std::size_t results) {
  instruction& added = code_.emplace_back();
  added.action.reset(action);
  added.operands = std::move(operands);
  added.origin = statement_;
  for (std::size_t index = 0; index < results; ++index) {
    added.operands[index].is_written = true;
  }
  return added;
}

void emit_checked(decoder& d, operation* action, std::initializer_list<operand> operands,
                  std::initializer_list<int> sizes) {
  d.emit(action, operands, 1);
  expect_form(std::equal(operands.begin(), operands.end(), sizes.begin(), sizes.end(),
                         [](const operand& bound, int bytes) {
                           return bound.cell_bytes == decoder::cell_size(bytes);
                         }));
}

void emit_bound(decoder& d, operation* action, std::initializer_list<int> sizes) {
  std::unique_ptr<operation> owned(action);
  std::vector<operand> operands{d.destination(0)};
  expect_form(d.argument_count() == sizes.size() &&
              operands[0].cell_bytes == decoder::cell_size(*sizes.begin()));
  for (std::size_t index = 1; index < sizes.size(); ++index) {
    operands.push_back(d.source(index, sizes.begin()[index]));
  }
  d.emit(owned.release(), std::move(operands), 1);
}

}  // namespace ballast::emulator
