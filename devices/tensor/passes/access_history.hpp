#pragma once

#include <cstdint>
#include <map>
#include <vector>

#include "devices/tensor/passes/code.hpp"

namespace diasolve::tensor {

/// For each pipe of a core, the last of its instructions that is known to have finished.
struct Knowledge : PerPipe<std::int64_t> {
  Knowledge() { fill(-1); }

  void learn(const Knowledge& other) {
    for (const Pipe pipe : all_pipes) {
      if (other[pipe] > (*this)[pipe]) (*this)[pipe] = other[pipe];
    }
  }
};

struct Touch {
  std::int64_t instruction = -1;  // in its core's order of issue
  int core = 0;
  int phase = 0;  // barriers passed
  Pipe pipe = Pipe::scalar;
};

/// Who last wrote each byte of one memory, and who has read it since.
class AccessHistory {
 public:
  /// Records an instruction's use of an operand, and appends the accesses that it conflicts with.
  void record(const Operand& operand, Index segments, bool writes, const Touch& access,
              std::vector<Touch>& conflicts);

 private:
  struct Range {
    Touch writer;
    std::vector<Touch> readers;  // the latest on each pipe
  };
  using Ranges = std::map<std::int64_t, Range>;  // each runs from its key to the next

  Ranges::iterator split(std::int64_t address);

  Ranges ranges_{{0, {}}};
};

}  // namespace diasolve::tensor
