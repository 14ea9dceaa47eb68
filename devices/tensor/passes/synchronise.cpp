#include <algorithm>

#include "devices/tensor/passes/access_history.hpp"
#include "devices/tensor/passes/passes.hpp"

namespace diasolve::tensor {
namespace {

/// A flag instruction, to go just ahead of the instruction at `before`.
struct Insertion {
  std::int64_t before = 0;
  Opcode opcode = Opcode::set_flag;
  Pipe pipe = Pipe::scalar;
  Pipe partner = Pipe::scalar;
  int event = 0;
};

class FlagPlanner {
 public:
  FlagPlanner(const Code& code, int event_ids) : event_ids_(event_ids) {
    known_after_.reserve(code.instructions.size());
    for (const Instruction& instruction : code.instructions) visit(instruction);
    std::ranges::stable_sort(insertions_, {}, &Insertion::before);
  }

  const std::vector<Insertion>& insertions() const { return insertions_; }

 private:
  void visit(const Instruction& instruction) {
    const auto position = static_cast<std::int64_t>(known_after_.size());
    const Pipe pipe = instruction.pipe;
    if (instruction.opcode == Opcode::barrier) {
      for (Knowledge& knowledge : known_) knowledge.fill(position);
    }
    conflicts_.clear();
    for (const Operand& operand : instruction.operands) {
      if (!operand) continue;
      histories_[operand.space].record(operand, instruction.segments,
                                       &operand == &instruction.target(),
                                       {.instruction = position, .pipe = pipe}, conflicts_);
    }
    // The latest first, since waiting for it may settle the others.
    std::ranges::sort(conflicts_, std::greater(), &Touch::instruction);
    known_[pipe][pipe] = position;
    for (const Touch& earlier : conflicts_) {
      if (known_[pipe][earlier.pipe] >= earlier.instruction) continue;
      add_flag(earlier, pipe, position);
      known_[pipe].learn(known_after_[earlier.instruction]);
    }
    known_after_.push_back(known_[pipe]);
  }

  // Ids are used in turn, and none is set again ahead of its last wait. So nothing waits for
  // an instruction that is issued after it, and the code cannot deadlock.
  void add_flag(const Touch& earlier, Pipe pipe, std::int64_t position) {
    std::vector<std::int64_t>& waits = waits_[earlier.pipe][pipe];
    const auto used = static_cast<int>(waits.size());
    const std::int64_t free_from = used >= event_ids_ ? waits[used - event_ids_] : 0;
    const int event = used % event_ids_;
    insertions_.push_back({std::max(earlier.instruction + 1, free_from), Opcode::set_flag,
                           earlier.pipe, pipe, event});
    insertions_.push_back({position, Opcode::wait_flag, pipe, earlier.pipe, event});
    waits.push_back(position);
  }

  int event_ids_;
  PerSpace<AccessHistory> histories_{};
  PerPipe<Knowledge> known_{};
  std::vector<Knowledge> known_after_;  // each instruction
  PerPipe<PerPipe<std::vector<std::int64_t>>> waits_{};
  std::vector<Touch> conflicts_;
  std::vector<Insertion> insertions_;
};

}  // namespace

void synchronise(Code& code, const Machine& machine) {
  const FlagPlanner planner(code, machine.control.event_ids);
  std::vector<Instruction> merged;
  merged.reserve(code.instructions.size() + planner.insertions().size());
  auto next = code.instructions.begin();
  for (const Insertion& flag : planner.insertions()) {
    const auto place = code.instructions.begin() + flag.before;
    merged.insert(merged.end(), next, place);
    next = place;
    merged.push_back(
        {.opcode = flag.opcode, .pipe = flag.pipe, .partner = flag.partner, .event = flag.event});
  }
  merged.insert(merged.end(), next, code.instructions.end());
  code.instructions = std::move(merged);
}

}  // namespace diasolve::tensor
