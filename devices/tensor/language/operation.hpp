#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string_view>

#include "devices/tensor/language/tensor.hpp"

namespace diasolve::tensor {

/// What an instruction computes, on its operands' 32-bit words. A program may define more.
struct Function {
  using Words = std::span<const float>;

  std::string_view name;  // in timelines
  int arity = 1;
  void (*evaluate)(std::span<float> target, Words a, Words b) = nullptr;

  static const Function identity, add, multiply;
};

enum class Opcode : std::uint8_t {
  copy,
  // The vector unit's.
  elementwise,
  sum,
  // The matrix unit's.
  matrix_multiply,
  matrix_accumulate,
  // The scalar unit's, which takes any address and is slow.
  scalar,
  scalar_copy,
  gather,
  scatter_add,
  // Synchronisation.
  set_flag,
  wait_flag,
  barrier,
};

/// A float32 constant, or a value that the scalar unit works out as the program runs.
struct Scalar {
  float constant = 0;
  int variable = -1;
};

/// One step of a task, as it was recorded: on whole tensors, with no addresses and no flags.
struct Operation {
  Opcode opcode = Opcode::copy;
  const Function* function = &Function::identity;
  Tensor target;
  std::array<Tensor, 2> sources;
  std::array<Scalar, 2> scalars;  // they stand in for missing sources, in order
  int result = -1;                // the variable that it sets, if it has no target
  Index depth = 0;                // of a matrix product: the left's columns
};

enum class Buffering : std::uint8_t { single, twofold };

/// Storage in one of a core's own memories.
struct Buffer {
  Space space = Space::local;
  std::int64_t bytes = 0;
  Buffering buffering = Buffering::single;
};

}  // namespace diasolve::tensor
