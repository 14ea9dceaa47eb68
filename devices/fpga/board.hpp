#pragma once

#include <cstdint>

#include "support/indices.hpp"

namespace diasolve::fpga {

enum class Balance { rows, nonzeros };

/// One configuration of the fabric, and the memory system around it.
struct Board {
  int units = 0;
  int vector_factor = 0;  // 2, 4 or 8
  Balance balance = Balance::nonzeros;
  Index unit_floats = 0;  // the BRAM that each unit has for its copy of x

  int ports = 0;
  int beat_words = 0;  // 32-bit words that a port moves in a cycle
  int fifo_words = 0;  // in each of a unit's two queues
  double ddr_bytes_per_cycle = 0;
  std::int64_t ddr_bytes = 0;

  int adder_cycles = 0;  // before a row's sum can take the next group
  std::int64_t launch_cycles = 0;
  double hertz = 0;

  double idle_watts = 0;
  double operation_joules = 0;
  double bram_byte_joules = 0;
  double ddr_byte_joules = 0;
};

}  // namespace diasolve::fpga
