#pragma once

#include <array>
#include <span>
#include <vector>

#include "devices/tensor/simulator/memory.hpp"

namespace diasolve::tensor {

/// Throws a ProgramError that names the rule, if the machine has no such instruction.
void check_rules(const Instruction& instruction, const Machine& machine, bool on_memory_core);

/// Carries out instructions' effects on memories and variables. Knows nothing of time.
class Executor {
 public:
  void execute(const Instruction& instruction, CoreMemories& memories, std::span<float> variables);

 private:
  void compute(const Instruction& instruction, CoreMemories& memories, std::span<float> variables);

  std::array<std::vector<float>, 3> words_;  // of the target, then the sources
};

}  // namespace diasolve::tensor
