#pragma once

#include <string>

#include "devices/device_choice.hpp"
#include "solver/cli/command.hpp"
#include "solver/cli/commands/trial.hpp"
#include "spmv/structure.hpp"

// What `inspect` measures before any solve, on one rank.
namespace diasolve {

/// A value for an option, and the reason for it.
struct Suggestion {
  std::string choice;
  std::string reason;
};

struct SpeedForecast {
  std::string kernel;  // the host's
  double gain = 0;     // of its multiply over AIJ's, as measured
  Suggestion reordering;
};

/// Times the host's kernel against AIJ and, where reordering might help, on the reordered matrix.
SpeedForecast forecast_speed(Session& session, Trial& trial, const Structure& structure,
                             const DeviceChoice& choice);

}  // namespace diasolve
