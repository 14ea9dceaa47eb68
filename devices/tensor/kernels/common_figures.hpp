#pragma once

#include <cstdint>

#include "devices/simulated/description.hpp"
#include "devices/tensor/kernels/tensor_device.hpp"

namespace diasolve::tensor {

inline constexpr std::int64_t kibibyte = 1024;
inline constexpr double pico = 1e-12;

/// The figures that every machine of the tensor language declares, in its description's units.
struct CommonFigures {
  double clock_mhz;
  double power;
  double base_share;
  double leakage;
  double instruction_energy;  // picojoules, like the rest
  double operation_energy;
  double local_energy;
  double memory_energy;
  double link_energy;
  double memory_gb;
  int memory_granule;
  int vector_alignment;
  int reduce_group;
  int copy_segments;
  int event_ids;
  double link_bandwidth;  // GB/s
  double link_latency;    // microseconds
  double launch;          // microseconds
  double task_start;      // nanoseconds
  double dma_start;       // nanoseconds
  double scalar_load;     // nanoseconds
  double move_start;      // cycles, like the rest
  double vector_start;
  double issue;
  double scalar_access;

  double cycles(double nanoseconds) const { return nanoseconds * clock_mhz / 1e3; }

  /// A machine with these figures filled in, and its link. `size` is its cores over the real
  /// chip's.
  TensorDevice::Hardware hardware(const char* memory_name, double size) const {
    Machine machine{.hertz = clock_mhz * 1e6,
                    .global = {.granule_bytes = memory_granule},
                    .copy = {.most_segments = copy_segments},
                    .vector = {.start_cycles = vector_start,
                               .alignment_bytes = vector_alignment,
                               .reduce_group_bytes = reduce_group},
                    .control = {.launch_cycles = cycles(launch * 1e3),
                                .task_cycles = cycles(task_start),
                                .issue_cycles = issue,
                                .local_access_cycles = scalar_access,
                                .global_access_cycles = cycles(scalar_load),
                                .event_ids = event_ids}};
    machine.memories[Space::global] = {memory_name, static_cast<std::int64_t>(memory_gb * 1e9)};
    machine.energy = {.idle_watts = power * (base_share + leakage * size),
                      .instruction = instruction_energy * pico,
                      .operation = operation_energy * pico};
    machine.energy.byte.fill(local_energy * pico);
    machine.energy.byte[Space::global] = memory_energy * pico;
    return {machine, {link_bandwidth * 1e9, link_latency * 1e-6}, link_energy * pico};
  }
};

/// The description of `Figures`, a CommonFigures: the device's own entries, then the delays and
/// energies that no maker publishes, which are assumed alike for every device.
template <class Figures>
Description<Figures> describe(const std::string& device,
                              std::vector<typename Description<Figures>::Entry> entries) {
  const auto assume = [&entries](double Figures::*field, const char* name, double value,
                                 const char* unit, const char* help) {
    entries.push_back({field, {name, value, unit, Standing::assumed, 0, 1e6, help}});
  };
  assume(&Figures::link_latency, "link_latency", 5, "us", "to start a transfer with the host");
  assume(&Figures::launch, "launch", 10, "us", "to launch a kernel");
  assume(&Figures::task_start, "task_start", 100, "ns", "to start a task on a core");
  assume(&Figures::dma_start, "dma_start", 300, "ns", "to start a copy on or off the chip");
  assume(&Figures::move_start, "move_start", 20, "cycles", "to start a copy within the chip");
  assume(&Figures::vector_start, "vector_start", 10, "cycles", "to start a vector instruction");
  assume(&Figures::issue, "issue", 1, "cycles", "to issue an instruction");
  assume(&Figures::scalar_access, "scalar_access", 2, "cycles", "a scalar access on the chip");
  assume(&Figures::base_share, "base_share", 0.1, "",
         "of the design power, drawn beside the cores");
  assume(&Figures::leakage, "leakage", 0.15, "", "of the design power, leaked by the chip's cores");
  assume(&Figures::instruction_energy, "instruction_energy", 20, "pJ", "to issue an instruction");
  assume(&Figures::operation_energy, "operation_energy", 1.5, "pJ", "one float32 operation");
  assume(&Figures::local_energy, "local_energy", 1, "pJ/B", "in a core's own memories");
  assume(&Figures::link_energy, "link_energy", 80, "pJ/B", "over the host link");
  return {device, std::move(entries)};
}

}  // namespace diasolve::tensor
