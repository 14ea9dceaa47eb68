#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "devices/tensor/language/operation.hpp"

namespace diasolve::tensor {

/// Equally spaced runs of elements. The instruction says how many runs.
struct Operand {
  Space space = Space::none;
  Type type = Type::float32;
  bool read_only = false;
  int buffer = 0;
  std::int64_t address = 0;  // bytes into the buffer; once allocated, into a core's own memory
  Index elements = 0;
  Index stride = 0;  // in elements

  explicit operator bool() const { return space != Space::none; }
  std::int64_t bytes() const { return elements * bytes_of(type); }
  std::int64_t segment_address(Index segment) const {
    return address + segment * (stride * bytes_of(type));
  }
};

/// What one pipe does in one go.
struct Instruction {
  Opcode opcode = Opcode::copy;
  const Function* function = &Function::identity;
  Pipe pipe = Pipe::scalar;
  Pipe partner = Pipe::scalar;  // at the other end of a flag
  int event = 0;                // which of the two pipes' flags
  Index segments = 1;
  Index depth = 0;  // of a matrix product: the left's columns
  int result = -1;
  std::array<Scalar, 2> scalars;
  std::array<Operand, 3> operands;  // the target, then the sources

  const Operand& target() const { return operands[0]; }
  const Operand& source(int which = 0) const { return operands[which + 1]; }
  bool reads_target() const {
    return opcode == Opcode::matrix_accumulate || opcode == Opcode::scatter_add;
  }
};

/// One task's instructions, in the order of issue.
struct Code {
  std::vector<Instruction> instructions;
  std::vector<Buffer> buffers;
  int variables = 0;
};

}  // namespace diasolve::tensor
