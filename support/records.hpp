#pragma once

#include <cstdint>
#include <string>

#include "support/ledger.hpp"
#include "support/plan.hpp"

namespace diasolve {

/// One rank's multiplies so far.
struct MultiplyTotals {
  std::int64_t multiplies = 0;              // on the chosen device
  std::int64_t host_multiplies = 0;         // checks, corrections and fallback
  std::int64_t host_vector_operations = 0;  // that the device handed to the host
  double multiply_seconds = 0;              // wall time, with any vector work fused in
  double halo_seconds = 0;
  double flops = 0;
  double device_flops = 0;      // those that the device itself did
  double bytes = 0;             // the stored matrix, x and y, once each a multiply
  std::int64_t link_bytes = 0;  // between the host and a real device, for any purpose
  SimulatedCost simulated;
  Ledger modelled;  // of all the rank's work, not only its multiplies

  MultiplyTotals& operator+=(const MultiplyTotals& more) {
    multiplies += more.multiplies;
    host_multiplies += more.host_multiplies;
    host_vector_operations += more.host_vector_operations;
    multiply_seconds += more.multiply_seconds;
    halo_seconds += more.halo_seconds;
    flops += more.flops;
    device_flops += more.device_flops;
    bytes += more.bytes;
    link_bytes += more.link_bytes;
    simulated += more.simulated;
    modelled.add(more.modelled);
    return *this;
  }
};

/// One rank's share of a matrix, its plan and its cost.
struct DeviceReport {
  std::string device;
  bool simulated = false;
  std::int64_t rows = 0;
  std::int64_t nonzeros = 0;
  Plan plan;
  MultiplyTotals totals;
};

/// The log's `event` column, so the numbers are part of the file format.
enum class Event { none = 0, correction = 1, resume = 2, fallback = 3, restart = 4 };

/// What a linear solver tells of one iteration.
struct Iteration {
  std::int64_t number = 0;
  double residual = 0;          // relative to |b|
  bool preconditioned = false;  // the method gave its own norm in place of |r|
  Event event = Event::none;
  int column = 0;  // among right-hand sides that step together
};

}  // namespace diasolve
