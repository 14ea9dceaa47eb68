#include "devices/tensor/simulator/timing.hpp"

#include <algorithm>
#include <cmath>

namespace diasolve::tensor {
namespace {

/// Queues a transfer on a channel that is `free` from some time on, and gives its end.
double take_turn(double& free, double start, std::int64_t bytes, double bytes_per_cycle) {
  return free = std::max(free, start) + bytes / bytes_per_cycle;
}

}  // namespace

Timing::Timing(const Machine& machine, const GlobalMemory& global)
    : machine_(machine), shared_free_(machine.clusters) {
  if (machine.global.cache_bytes == 0) return;
  for (const auto buffer : global.buffers()) {
    cached_at_.emplace_back(buffer.size() / machine.global.granule_bytes + 1);
  }
}

double Timing::finish_time(const Instruction& instruction, int cluster, double start) {
  if (instruction.opcode == Opcode::copy) return finish_copy(instruction, cluster, start);
  if (instruction.pipe == Pipe::scalar) return finish_scalar(instruction, start);
  return finish_vector_or_matrix(instruction, start);
}

double Timing::overlap_cycles(const Instruction& instruction) const {
  if (instruction.opcode != Opcode::copy) return 0;
  const Route& route = *machine_.route(instruction.source().space, instruction.target().space);
  return route.overlaps ? route.start_cycles : 0;
}

double Timing::use_channel(std::int64_t bytes, double start) {
  if (bytes == 0) return start;
  bytes_[Space::global] += bytes;
  return std::max(take_turn(channel_free_, start, bytes, machine_.global.bytes_per_cycle),
                  start + bytes / machine_.global.core_bytes_per_cycle);
}

Timing::Traffic Timing::global_traffic(const Operand& operand, Index segments, bool writes) {
  const std::int64_t granule = machine_.global.granule_bytes;
  Traffic traffic;
  for (Index segment = 0; segment < segments; ++segment) {
    const std::int64_t first = operand.segment_address(segment) / granule;
    const std::int64_t last =
        divide_up(operand.segment_address(segment) + operand.bytes(), granule);
    traffic.bytes += (last - first) * granule;
    if (cached_at_.empty()) continue;
    for (std::int64_t position = first; position < last; ++position) {
      std::int64_t& entered = cached_at_[operand.buffer][position];
      const bool held = entered > 0 && cache_filled_ - entered < machine_.global.cache_bytes;
      if (!held) entered = cache_filled_ += granule;
      if (!held || writes) traffic.missed += granule;
    }
  }
  if (cached_at_.empty()) traffic.missed = traffic.bytes;
  cache_bytes_ += traffic.bytes;
  return traffic;
}

double Timing::finish_copy(const Instruction& instruction, int cluster, double start) {
  const Route& route = *machine_.route(instruction.source().space, instruction.target().space);
  std::int64_t moved = instruction.target().bytes() * instruction.segments;
  double served = start;
  const auto wait_for = [&served](double end) { served = std::max(served, end); };
  for (const Operand* side : {&instruction.target(), &instruction.source()}) {
    if (side->space != Space::global) {
      const std::int64_t bytes = side->bytes() * instruction.segments;
      bytes_[side->space] += bytes;
      if (side->space == Space::shared) {
        wait_for(take_turn(shared_free_[cluster], start, bytes, machine_.shared_bytes_per_cycle));
      }
      continue;
    }
    const Traffic traffic =
        global_traffic(*side, instruction.segments, side == &instruction.target());
    moved = traffic.bytes;
    wait_for(use_channel(traffic.missed, start));
    if (cached_at_.empty()) continue;
    wait_for(take_turn(cache_free_, start, moved, machine_.global.cache_bytes_per_cycle));
  }
  return std::max(served, start + moved / route.bytes_per_cycle) + route.start_cycles;
}

// The scalar unit makes one access at a time, and each to global memory moves a whole granule.
double Timing::finish_scalar(const Instruction& instruction, double start) {
  const bool indexed =
      instruction.opcode == Opcode::gather || instruction.opcode == Opcode::scatter_add;
  double cycles = machine_.control.issue_cycles;
  std::int64_t global_accesses = 0;
  for (const Operand& operand : instruction.operands) {
    if (!operand) continue;
    std::int64_t accesses = (indexed ? instruction.source(1) : operand).elements;
    accesses *= instruction.segments;
    if (&operand == &instruction.target() && instruction.reads_target()) accesses *= 2;
    if (operand.space == Space::global) {
      global_accesses += accesses;
    } else {
      cycles += accesses * machine_.control.local_access_cycles;
      bytes_[operand.space] += accesses * bytes_of(operand.type);
    }
  }
  cycles += global_accesses * machine_.control.global_access_cycles;
  return std::max(start + cycles,
                  use_channel(global_accesses * machine_.global.granule_bytes, start));
}

double Timing::finish_vector_or_matrix(const Instruction& instruction, double start) {
  std::int64_t widest = 0;
  for (const Operand& operand : instruction.operands) {
    bytes_[operand.space] += operand.bytes();
    widest = std::max(widest, operand.bytes());
  }
  start += machine_.vector.start_cycles;
  if (instruction.pipe == Pipe::vector) {
    operations_[Pipe::vector] += static_cast<double>(widest) / sizeof(float);
    return start + std::ceil(widest / machine_.vector.bytes_per_cycle);
  }
  const double products = static_cast<double>(instruction.target().elements) * instruction.depth;
  operations_[Pipe::matrix] += 2 * products;
  return start + products * machine_.matrix_product_cycles;
}

std::vector<Figure> Timing::energies(double seconds) const {
  const Machine::Energy& energy = machine_.energy;
  std::vector<Figure> parts{
      {"idle_joules", seconds * energy.idle_watts},
      {"instruction_joules", instructions_ * energy.instruction},
      {"operation_joules", operations_[Pipe::vector] * energy.operation +
                               operations_[Pipe::matrix] * energy.matrix_operation}};
  for (int number = 0; number < space_count; ++number) {
    const auto space = static_cast<Space>(number);
    const Memory& memory = machine_.memories[space];
    if (memory.bytes > 0) {
      parts.push_back({memory.name + "_joules", bytes_[space] * energy.byte[space]});
    }
  }
  if (!cached_at_.empty()) parts.push_back({"l2_joules", cache_bytes_ * energy.cache_byte});
  return parts;
}

SimulatedCost Timing::cost(double end) const {
  SimulatedCost cost{.cycles = static_cast<std::int64_t>(std::ceil(end))};
  cost.seconds = cost.cycles / machine_.hertz;
  cost.operations = operations_[Pipe::vector];
  cost.memory_bytes = static_cast<double>(bytes_[Space::global]);
  const auto add = [&cost](const std::string& name, double value) {
    cost.figures.push_back({name, std::round(value)});
  };
  add("instructions", instructions_);
  for (int number = 0; number < space_count; ++number) {
    const auto space = static_cast<Space>(number);
    const Memory& memory = machine_.memories[space];
    if (memory.bytes > 0) add(memory.name + "_bytes", bytes_[space]);
  }
  if (!cached_at_.empty()) add("l2_bytes", cache_bytes_);
  add(machine_.memories[Space::global].name + "_busy_cycles",
      bytes_[Space::global] / machine_.global.bytes_per_cycle);
  for (const Pipe pipe : all_pipes) {
    const std::string& name = machine_.pipe_names[pipe];
    if (!name.empty()) add(name + "_busy_cycles", busy_[pipe]);
  }
  for (const Figure& part : energies(cost.seconds)) {
    cost.joules += part.value;
    cost.figures.push_back(part);
  }
  return cost;
}

}  // namespace diasolve::tensor
