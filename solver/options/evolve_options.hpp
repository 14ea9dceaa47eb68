#pragma once

#include "solver/run/evolve.hpp"

namespace diasolve {

/// The options that say how to step.
std::vector<Option> evolve_step_options();

/// What a run does unless it is told otherwise.
struct UsualRun {
  double step = 0;  // 0 to have it chosen
  std::optional<double> final_time;
};

/// All but the linear solver's. Takes ours out of PETSc's options, where TS would apply them again.
EvolveSettings evolve_settings(MPI_Comm comm, const Settings& settings, int order,
                               const UsualRun& usual);

}  // namespace diasolve
