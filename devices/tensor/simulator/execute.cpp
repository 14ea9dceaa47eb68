#include "devices/tensor/simulator/execute.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

namespace diasolve::tensor {
namespace {

template <class Element>
Element load(std::span<const std::byte> bytes, std::size_t position) {
  Element element{};
  std::memcpy(&element, &bytes[position * sizeof element], sizeof element);
  return element;
}

template <class Element>
void store(std::span<std::byte> bytes, std::size_t position, Element element) {
  std::memcpy(&bytes[position * sizeof element], &element, sizeof element);
}

void copy(const Instruction& instruction, CoreMemories& memories) {
  for (Index segment = 0; segment < instruction.segments; ++segment) {
    const auto source = memories.bytes(instruction.source(), segment);
    std::memmove(memories.bytes(instruction.target(), segment).data(), source.data(),
                 source.size());
  }
}

void gather_or_scatter(const Instruction& instruction, CoreMemories& memories) {
  const bool gathers = instruction.opcode == Opcode::gather;
  const auto target = memories.bytes(instruction.target());
  const auto source = memories.bytes(instruction.source(0));
  const auto indices = memories.bytes(instruction.source(1));
  const Index limit = (gathers ? instruction.source(0) : instruction.target()).elements;
  for (Index i = 0; i < instruction.source(1).elements; ++i) {
    const auto index = load<Index>(indices, i);
    if (index < 0 || index >= limit) throw ProgramError("an index is outside its tensor");
    if (gathers) {
      store(target, i, load<float>(source, index));
    } else {
      store(target, index, load<float>(target, index) + load<float>(source, i));
    }
  }
}

std::size_t words_in(const Operand& operand) { return divide_up<std::size_t>(operand.bytes(), 4); }

float value_of(Scalar scalar, std::span<const float> variables) {
  return scalar.variable < 0 ? scalar.constant : variables[scalar.variable];
}

}  // namespace

CoreMemories::CoreMemories(const Machine& machine, const GlobalMemory& global,
                           AccessHistory& global_history, Scratchpad& shared)
    : machine_(machine), global_(global), global_history_(global_history), shared_(shared) {}

std::span<std::byte> CoreMemories::bytes(const Operand& operand, Index segment) {
  const Memory& memory = machine_.memories[operand.space];
  std::span<std::byte> whole;
  if (operand.space == Space::global) {
    whole = global_.buffers().at(operand.buffer);
  } else {
    std::vector<std::byte>& all = scratchpad(operand.space).bytes;
    all.resize(memory.bytes, std::byte{0xff});
    whole = all;
  }
  const std::int64_t address = operand.segment_address(segment);
  if (address < 0 || address + operand.bytes() > std::ssize(whole)) {
    throw ProgramError(fmt::format("bytes {} to {} are outside the {} bytes in {}", address,
                                   address + operand.bytes(), whole.size(), memory.name));
  }
  return whole.subspan(address, operand.bytes());
}

AccessHistory& CoreMemories::history(Space space) {
  return space == Space::global ? global_history_ : scratchpad(space).history;
}

void Executor::execute(const Instruction& instruction, CoreMemories& memories,
                       std::span<float> variables) {
  switch (instruction.opcode) {
    case Opcode::copy:
    case Opcode::scalar_copy:
      return copy(instruction, memories);
    case Opcode::gather:
    case Opcode::scatter_add:
      return gather_or_scatter(instruction, memories);
    default:
      return compute(instruction, memories, variables);
  }
}

void Executor::compute(const Instruction& instruction, CoreMemories& memories,
                       std::span<float> variables) {
  const auto read = [&](const Operand& operand, std::vector<float>& words) {
    words.resize(words_in(operand));
    std::ranges::copy(memories.bytes(operand), std::as_writable_bytes(std::span(words)).begin());
  };
  const Operand& target = instruction.target();
  auto& [result, a, b] = words_;
  result.resize(target ? words_in(target) : 1);
  if (instruction.reads_target()) read(target, result);
  auto scalar = instruction.scalars.begin();
  for (int i = 0; i < instruction.function->arity; ++i) {
    if (instruction.source(i)) {
      read(instruction.source(i), words_[i + 1]);
    } else {
      words_[i + 1].assign(result.size(), value_of(*scalar++, variables));
    }
  }
  instruction.function->evaluate(result, a, b);
  if (target) {
    std::memcpy(memories.bytes(target).data(), result.data(), target.bytes());
  } else {
    variables[instruction.result] = result[0];
  }
}

}  // namespace diasolve::tensor
