#include "devices/tensor/simulator/core.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace diasolve::tensor {
namespace {

bool is_flag(const Instruction& instruction) {
  return instruction.opcode == Opcode::set_flag || instruction.opcode == Opcode::wait_flag;
}

}  // namespace

Core::Core(Chip& chip, int number, Scratchpad& shared, Tasks tasks)
    : chip_(chip),
      number_(number),
      memories_(chip.machine, chip.global, chip.global_history, shared),
      tasks_(tasks),
      flags_(pipe_count * pipe_count * chip.machine.control.event_ids) {
  next_task(chip.machine.control.launch_cycles);
  find_next();
}

double Core::idle_time() const {
  return std::max(std::ranges::max(free_), std::ranges::max(finished_));
}

Core::Flag& Core::flag_of(const Instruction& instruction) {
  const bool sets = instruction.opcode == Opcode::set_flag;
  const auto from = static_cast<int>(sets ? instruction.pipe : instruction.partner);
  const auto to = static_cast<int>(sets ? instruction.partner : instruction.pipe);
  return flags_[(instruction.event * pipe_count + from) * pipe_count + to];
}

// A wait needs its flag up. A set needs it down, since a flag cannot count.
double Core::ready_time(const Instruction& instruction, double earliest) {
  if (!is_flag(instruction)) return earliest;
  const Flag& flag = flag_of(instruction);
  if (flag.up != (instruction.opcode == Opcode::wait_flag)) return never;
  return std::max(earliest, flag.changed);
}

double Core::scalar_ready_time() {
  if (position_ < code_.instructions.size()) {
    const Instruction& instruction = code_.instructions[position_];
    if (instruction.pipe != Pipe::scalar) return free_[Pipe::scalar];
    if (instruction.opcode != Opcode::barrier) return ready_time(instruction, free_[Pipe::scalar]);
  }
  const bool drained = std::ranges::all_of(queues_, &std::deque<Queued>::empty);
  return drained ? idle_time() : never;
}

void Core::find_next() {
  next_ = {};
  if (done_ || at_barrier_) return;
  next_.time = scalar_ready_time();
  for (const Pipe pipe : all_pipes) {
    if (queues_[pipe].empty()) continue;
    const Queued& head = queues_[pipe].front();
    const double time =
        ready_time(code_.instructions[head.position], std::max(free_[pipe], head.issued));
    if (time < next_.time) next_ = {time, pipe};
  }
}

void Core::step() {
  if (next_.pipe != Pipe::scalar) {
    perform(queues_[next_.pipe].front().position, next_.time);
    queues_[next_.pipe].pop_front();
  } else if (position_ < code_.instructions.size()) {
    issue(next_.time);
  } else {
    next_task(next_.time);
  }
  find_next();
}

void Core::issue(double time) {
  const std::size_t position = position_++;
  const Instruction& instruction = code_.instructions[position];
  chip_.timing.count_issue();
  free_[Pipe::scalar] = time + chip_.machine.control.issue_cycles;
  if (instruction.opcode == Opcode::barrier) {
    at_barrier_ = true;
  } else if (instruction.pipe == Pipe::scalar) {
    perform(position, time);
  } else {
    queues_[instruction.pipe].push_back({position, free_[Pipe::scalar]});
  }
}

void Core::perform(std::size_t position, double start) {
  const Instruction& instruction = code_.instructions[position];
  const Pipe pipe = instruction.pipe;
  const std::int64_t order = earlier_instructions_ + static_cast<std::int64_t>(position);
  known_[pipe][pipe] = order;
  if (is_flag(instruction)) {
    Flag& flag = flag_of(instruction);
    if (flag.up) known_[pipe].learn(flag.knowledge);
    // A flag goes up once all that came before it has finished, and holds nothing back meanwhile.
    flag = {!flag.up, flag.up ? start : std::max(start, finished_[pipe]), known_[pipe]};
    flags_up_ += flag.up ? 1 : -1;
    free_[pipe] = std::max(free_[pipe], start);
    return;
  }
  check_hazards(instruction, order);
  chip_.executor.execute(instruction, memories_, variables_);
  Timing& timing = chip_.timing;
  const double alone_from = std::max(start, finished_[pipe]);
  finished_[pipe] =
      std::max(alone_from, timing.finish_time(instruction, chip_.cluster_of(number_), start));
  free_[pipe] = finished_[pipe] - timing.overlap_cycles(instruction);
  timing.count_busy(pipe, finished_[pipe] - alone_from);
  if (chip_.observer)
    chip_.observer({instruction, number_, alone_from, finished_[pipe], memories_});
}

// Only flags, barriers and the end of a task order two pipes, whatever their timing happens to be.
void Core::check_hazards(const Instruction& instruction, std::int64_t order) {
  const Touch access{order, number_, phase_, instruction.pipe};
  for (const Operand& operand : instruction.operands) {
    if (!operand) continue;
    conflicts_.clear();
    memories_.bytes(operand);  // the history takes no address outside the memory
    memories_.history(operand.space)
        .record(operand, instruction.segments, &operand == &instruction.target(), access,
                conflicts_);
    for (const Touch& other : conflicts_) {
      const bool ordered =
          other.core == number_
              ? known_[access.pipe][other.pipe] >= other.instruction
              : other.phase < phase_ && chip_.cluster_of(other.core) == chip_.cluster_of(number_);
      if (ordered) continue;
      const Machine& machine = chip_.machine;
      throw ProgramError(fmt::format(
          "unsynchronised hazard in {} at byte {}: instruction {} of core {} ({}) and "
          "instruction {} of core {} ({})",
          machine.memories[operand.space].name, operand.address, other.instruction, other.core,
          machine.pipe_names[other.pipe], order, number_, machine.pipe_names[access.pipe]));
    }
  }
}

void Core::drain(double time) {
  free_.fill(time);
  for (Knowledge& knowledge : known_) {
    knowledge.fill(earlier_instructions_ + static_cast<std::int64_t>(position_) - 1);
  }
}

void Core::leave_barrier(double time) {
  at_barrier_ = false;
  ++phase_;
  drain(time);
  find_next();
}

void Core::next_task(double time) {
  if (flags_up_ > 0) throw ProgramError("a task ends with a flag that nothing waited for");
  done_ = tasks_.first >= tasks_.end;
  drain(done_ ? time : time + chip_.machine.control.task_cycles);
  earlier_instructions_ += std::ssize(code_.instructions);
  position_ = 0;
  code_ = done_ ? Code{} : tasks_.code(tasks_.first);
  tasks_.first += tasks_.stride;
  variables_.assign(code_.variables, 0);
  for (const Instruction& instruction : code_.instructions) {
    check_rules(instruction, chip_.machine, number_ >= chip_.machine.cores());
  }
}

}  // namespace diasolve::tensor
