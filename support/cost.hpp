#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace diasolve {

/// A quantity that only some devices have. The name is a JSON key and ends in its unit.
struct Figure {
  std::string name;
  double value = 0;

  bool operator==(const Figure&) const = default;
};

/// What multiplies cost on a simulated device. Every field adds up over multiplies.
struct SimulatedCost {
  std::int64_t cycles = 0;
  double seconds = 0;
  double joules = 0;
  // The host link is kept apart from the device's own time.
  std::int64_t link_bytes = 0;
  double link_seconds = 0;
  // What the roofline is drawn from. Padding counts, since the hardware cannot tell it apart.
  double operations = 0;
  double memory_bytes = 0;      // to and from the memory that feeds the whole chip
  std::vector<Figure> figures;  // "ddr_bytes", "compute_busy_cycles", ...

  bool operator==(const SimulatedCost&) const = default;
  SimulatedCost& operator+=(const SimulatedCost& more);
};

/// The most that a machine can do in a second.
struct Roofline {
  double operations = 0;
  double bytes = 0;
};

/// What an account of a whole solve needs to know of a simulated device, beyond its kernels' costs.
struct Ratings {
  Roofline roofline;
  double idle_watts = 0;  // drawn between kernels too
  double link_bytes_per_second = 0;
  double link_joules_per_byte = 0;
  bool streams = false;  // it computes while its data crosses the link
};

}  // namespace diasolve
