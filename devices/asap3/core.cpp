#include "devices/asap3/core.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <utility>

#include "support/errors.hpp"

namespace diasolve::asap3 {

/// A product is rounded before it is added.
struct Core::Float32 {
  static float value(Word word) { return std::bit_cast<float>(word); }
  static Word word(const Core&, float value) { return std::bit_cast<Word>(value); }
  static float accumulator(const Core& core) { return core.float_accumulator_; }
  static void set_accumulator(Core& core, float value) { core.float_accumulator_ = value; }
};

/// Exact: a result that does not fit stops the run.
struct Core::Fixed16 {
  static std::int64_t value(Word word) { return static_cast<std::int16_t>(word); }
  static Word word(const Core& core, std::int64_t value) {
    return static_cast<std::uint16_t>(checked(core, value, 16));
  }
  static std::int64_t accumulator(const Core& core) { return core.fixed_accumulator_; }
  static void set_accumulator(Core& core, std::int64_t value) {
    core.fixed_accumulator_ = checked(core, value, 40);
  }
  static std::int64_t checked(const Core& core, std::int64_t value, int bits) {
    const std::int64_t bound = std::int64_t{1} << (bits - 1);
    if (value < -bound || value >= bound) core.overflow(value, bits);
    return value;
  }
};

Core::Core(CoreSetup setup, const Machine& machine, SharedMemory* memory)
    : setup_(std::move(setup)),
      machine_(machine),
      memory_(memory),
      data_(setup_.data),
      mask_(machine.word_mask()) {
  if (std::ssize(setup_.program) > machine.instruction_words) fault("its program does not fit");
  if (std::ssize(data_) > machine.vector_words()) fault("its table does not fit");
  data_.resize(machine.data_words);
}

void Core::attach_input(int number, Fifo& fifo) {
  if (number >= inputs_per_core || inputs_[number]) fault("too many links lead to it");
  inputs_[number] = &fifo;
}

void Core::attach_output(int number, Fifo& fifo) {
  if (number >= outputs_per_core || outputs_[number]) fault("too many links lead from it");
  outputs_[number] = &fifo;
}

void Core::check_ports() const {
  for (const Instruction& instruction : setup_.program) {
    for (const Operand& operand :
         {instruction.destination, instruction.first, instruction.second}) {
      if (!operand.can_stall()) continue;
      const bool attached = operand.kind == Operand::Kind::memory ? memory_ != nullptr
                            : operand.kind == Operand::Kind::output
                                ? outputs_.at(operand.value) != nullptr
                                : inputs_.at(operand.value) != nullptr;
      if (!attached) fault("its program uses a port that leads nowhere");
    }
  }
}

void Core::fault(std::string_view what) const {
  throw HardwareFault(
      fmt::format("asap3 core {}, before instruction {}: {}", setup_.name, counter_, what));
}

void Core::overflow(std::int64_t value, int bits) const {
  throw InputError(
      fmt::format("-dia_word fixed16: a product or sum of {} overflows {} bits in core {}; "
                  "use -dia_word float32, or smaller entries",
                  value, bits, setup_.name));
}

inline Word& Core::data_at(Word address) {
  if (address >= data_.size()) fault("an address lies outside its data memory");
  return data_[address];
}

inline Word Core::read_memory() {
  if (reads_left_ == 0) fault("it takes a word that it did not ask its memory for");
  if (read_address_ >= memory_->words.size()) fault("it reads outside its shared memory");
  if (memory_->written[read_address_] >= clock_) fault("it reads a word that is not yet written");
  --reads_left_;
  ++activity_.memory_reads;
  return memory_->words[read_address_++];
}

inline void Core::write_memory(Word word) {
  if (write_address_ >= memory_->words.size()) fault("it writes outside its shared memory");
  ++activity_.memory_writes;
  memory_->written[write_address_] = clock_;
  memory_->words[write_address_++] = word;
}

template <class Arithmetic>
[[gnu::always_inline]] inline Word Core::load(const Operand& operand) {
  switch (operand.kind) {
    case Operand::Kind::data:
      return data_at(operand.value);
    case Operand::Kind::indirect:
      return data_at(data_at(operand.value));
    case Operand::Kind::generator:
      return data_at(generators_[operand.value]++);
    case Operand::Kind::accumulator:
      return Arithmetic::word(*this, Arithmetic::accumulator(*this));
    case Operand::Kind::input:
      return inputs_[operand.value]->pop(clock_);
    case Operand::Kind::peek:
      return inputs_[operand.value]->peek();
    case Operand::Kind::memory:
      return read_memory();
    default:
      return operand.value;
  }
}

inline void Core::store(const Operand& operand, Word word) {
  if (operand.kind == Operand::Kind::output) {
    outputs_[operand.value]->push(word, clock_);
  } else if (operand.kind == Operand::Kind::data) {
    data_at(operand.value) = word;
  } else if (operand.kind == Operand::Kind::generator) {
    data_at(generators_[operand.value]++) = word;
  } else if (operand.kind == Operand::Kind::memory) {
    write_memory(word);
  } else if (operand.kind == Operand::Kind::indirect) {
    data_at(data_at(operand.value)) = word;
  }
}

inline void Core::store_with_flag(const Operand& operand, Word word) {
  zero_ = (word & mask_) == 0;
  store(operand, word & mask_);
}

inline void Core::stall_until(Cycle cycle, Cycle& account, std::string_view cause) {
  const Cycle wait = std::max<Cycle>(cycle - clock_, 0);
  if (tracer_ && wait > 0) tracer_->stall(cause, clock_, cycle);
  account += wait;
  clock_ += wait;
}

inline bool Core::wait_for_source(const Operand& operand) {
  if (operand.kind == Operand::Kind::memory) {
    stall_until(burst_start_, activity_.memory_stalls, "memory");
    return true;
  }
  awaited_ = inputs_[operand.value];
  const Cycle arrival = awaited_->next_word_cycle();
  if (arrival != never) stall_until(arrival, activity_.input_stalls, "no input");
  return arrival != never;
}

inline bool Core::wait_for_ports(const Instruction& instruction) {
  if (instruction.first.can_stall() && !wait_for_source(instruction.first)) return false;
  if (instruction.second.can_stall() && !wait_for_source(instruction.second)) return false;
  if (instruction.destination.kind != Operand::Kind::output) return true;
  awaited_ = outputs_[instruction.destination.value];
  const Cycle room = awaited_->next_slot_cycle();
  if (room != never) stall_until(room, activity_.output_stalls, "no room");
  return room != never;
}

inline void Core::start_repeat(const Instruction& instruction, Word turns) {
  if (std::cmp_greater(turns, machine_.repeat_limit)) fault("a repeat has too many turns");
  if (turns == 0) {
    counter_ = instruction.target;
    return;
  }
  loop_first_ = counter_;
  loop_end_ = instruction.target;
  turns_left_ = turns - 1;
}

inline void Core::branch(const Instruction& instruction, bool taken, Cycle cycle_limit) {
  if (clock_ > cycle_limit) fault("it runs without end");
  if (taken != instruction.predict_taken) {
    clock_ += machine_.miss_cycles;
    activity_.missed += machine_.miss_cycles;
  }
  if (taken) counter_ = instruction.target;
}

template <class Arithmetic>
[[gnu::always_inline]] inline void Core::execute(const Instruction& instruction, Word first,
                                                 Word second, Cycle cycle_limit) {
  using A = Arithmetic;
  const Operand& to = instruction.destination;
  switch (instruction.opcode) {
    case Opcode::move:
      return store_with_flag(to, first);
    case Opcode::add:
      return store_with_flag(to, first + second);
    case Opcode::subtract:
      borrow_ = first < second;
      return store_with_flag(to, first - second);
    case Opcode::bit_and:
      return store_with_flag(to, first & second);
    case Opcode::shift_left:
      return store_with_flag(to, first << (second % 32));
    case Opcode::shift_right:
      return store_with_flag(to, first >> (second % 32));
    case Opcode::minimum:
      return store_with_flag(to, std::min(first, second));
    case Opcode::multiply:
      return store(to, A::word(*this, A::value(first) * A::value(second)));
    case Opcode::plus:
      return store(to, A::word(*this, A::value(first) + A::value(second)));
    case Opcode::clear:
      return A::set_accumulator(*this, 0);
    case Opcode::accumulate:
      return A::set_accumulator(*this, A::accumulator(*this) + A::value(first));
    case Opcode::multiply_accumulate:
      return A::set_accumulator(*this, A::accumulator(*this) + A::value(first) * A::value(second));
    case Opcode::point:
      generators_.at(instruction.target) = first;
      return;
    case Opcode::read:
      read_address_ = first;
      reads_left_ = second;
      burst_start_ = clock_ + machine_.memory_cycles;
      return;
    case Opcode::write:
      write_address_ = first;
      return;
    case Opcode::repeat:
      return start_repeat(instruction, first);
    case Opcode::branch:
      return branch(instruction, true, cycle_limit);
    case Opcode::branch_if_zero:
      return branch(instruction, zero_, cycle_limit);
    case Opcode::branch_unless_zero:
      return branch(instruction, !zero_, cycle_limit);
    case Opcode::branch_if_borrow:
      return branch(instruction, borrow_, cycle_limit);
    case Opcode::branch_unless_borrow:
      return branch(instruction, !borrow_, cycle_limit);
  }
}

template <class Arithmetic>
void Core::run_with(Cycle cycle_limit) {
  const std::span<const Instruction> program = setup_.program;
  while (static_cast<std::size_t>(counter_) < program.size()) {
    const Instruction& instruction = program[counter_];
    if (!wait_for_ports(instruction)) return;
    const Word first = load<Arithmetic>(instruction.first);
    const Word second = load<Arithmetic>(instruction.second);
    ++counter_;
    execute<Arithmetic>(instruction, first, second, cycle_limit);
    if (turns_left_ > 0 && counter_ == loop_end_) {
      --turns_left_;
      counter_ = loop_first_;
    }
    ++clock_;
    ++activity_.instructions;
  }
  awaited_ = nullptr;
}

bool Core::run(Cycle cycle_limit) {
  const std::int64_t before = activity_.instructions;
  if (machine_.format == WordFormat::float32) {
    run_with<Float32>(cycle_limit);
  } else {
    run_with<Fixed16>(cycle_limit);
  }
  return activity_.instructions > before;
}

}  // namespace diasolve::asap3
