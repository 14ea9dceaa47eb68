#include <fmt/core.h>

#include "devices/tensor/simulator/execute.hpp"

namespace diasolve::tensor {
namespace {

template <class... Values>
void require(bool holds, fmt::format_string<const Values&...> rule, const Values&... values) {
  if (!holds) throw ProgramError(fmt::format(rule, values...));
}

void check_copy(const Instruction& instruction, const Machine& machine) {
  const Operand& target = instruction.target();
  const Operand& source = instruction.source();
  const Route* route = machine.route(source.space, target.space);
  require(route != nullptr && route->pipe == instruction.pipe, "{} does not copy from {} to {}",
          machine.pipe_names[instruction.pipe], machine.memories[source.space].name,
          machine.memories[target.space].name);
  require(instruction.segments <= machine.copy.most_segments, "a copy has at most {} segments",
          machine.copy.most_segments);
  const int alignment = machine.copy.alignment_bytes;
  for (const Operand& side : {target, source}) {
    const bool placed = side.address % alignment == 0 && side.segment_address(1) % alignment == 0;
    require(side.bytes() % alignment == 0 && (placed || side.space == Space::global),
            "a copy moves aligned blocks of {} bytes", alignment);
  }
}

void check_vector(const Instruction& instruction, const Machine& machine) {
  const Machine::Vector& unit = machine.vector;
  require(instruction.pipe == Pipe::vector, "only the vector pipe has vector instructions");
  for (const Operand& operand : instruction.operands) {
    if (!operand) continue;
    require(operand.space == Space::local, "vector operands lie in {}",
            machine.memories[Space::local].name);
    require(operand.address % unit.alignment_bytes == 0, "vector operands are aligned to {} bytes",
            unit.alignment_bytes);
    require(operand.bytes() % unit.multiple_bytes == 0,
            "vector operands are a multiple of {} bytes long", unit.multiple_bytes);
    require(operand.bytes() <= unit.most_bytes, "vector operands are at most {} bytes long",
            unit.most_bytes);
  }
}

void check_scalar(const Instruction& instruction) {
  require(instruction.pipe == Pipe::scalar, "only the scalar pipe has scalar instructions");
  for (const Operand& operand : instruction.operands) {
    require(operand.space <= Space::local,
            "the scalar unit cannot reach the matrix unit's memories, so copies there must be of "
            "aligned blocks");
  }
}

void check_lengths(const Instruction& instruction) {
  const Operand& model = instruction.target() ? instruction.target() : instruction.source();
  for (const Operand& operand : instruction.operands) {
    require(!operand || operand.elements == model.elements, "the operands differ in length");
  }
}

}  // namespace

void check_rules(const Instruction& instruction, const Machine& machine, bool on_memory_core) {
  require(!machine.pipe_names[instruction.pipe].empty(), "the machine has no such pipe");
  require(!instruction.target().read_only, "a read-only tensor is written");
  for (const Operand& operand : instruction.operands) {
    require(!on_memory_core || !is_private(operand.space),
            "a memory core only copies between shared and global memory");
  }
  switch (instruction.opcode) {
    case Opcode::copy:
      check_lengths(instruction);
      return check_copy(instruction, machine);
    case Opcode::elementwise:
    case Opcode::sum:
      check_lengths(instruction);
      return check_vector(instruction, machine);
    case Opcode::matrix_multiply:
    case Opcode::matrix_accumulate:
      return require(instruction.pipe == Pipe::matrix &&
                         instruction.source(0).space == Space::left &&
                         instruction.source(1).space == Space::right,
                     "the matrix unit works in its own memories");
    case Opcode::set_flag:
    case Opcode::wait_flag:
      return require(instruction.event >= 0 && instruction.event < machine.control.event_ids,
                     "event ids run from 0 to {}", machine.control.event_ids - 1);
    case Opcode::gather:
    case Opcode::scatter_add:
      return check_scalar(instruction);
    default:
      check_lengths(instruction);
      return check_scalar(instruction);
  }
}

}  // namespace diasolve::tensor
