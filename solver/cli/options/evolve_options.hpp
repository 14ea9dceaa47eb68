#pragma once

#include "solver/cli/command.hpp"
#include "solver/run/evolve.hpp"

namespace diasolve {

/// The options that say how to step.
std::vector<Option> evolve_step_options();

/// What a built-in problem does unless it is told otherwise.
struct UsualRun {
  double step;
  double final_time;
};

/// All but the linear solver's. Takes ours out of PETSc's options, where TS would apply them again.
EvolveSettings evolve_settings(const Session& session, int order,
                               const std::optional<UsualRun>& usual);

}  // namespace diasolve
