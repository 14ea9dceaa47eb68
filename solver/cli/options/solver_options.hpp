#pragma once

#include "solver/choice/linear_solver.hpp"
#include "solver/cli/command.hpp"
#include "solver/run/run.hpp"

// The options of `solve` and `evolve`, as the library's settings.
namespace diasolve::options {

/// `first`, then the linear solver's options and those of a job that can be resumed.
std::vector<Option> with_solver_and_job(std::vector<Option> first);

RunSettings run_settings(const Session& session);

/// Also refuses what no solve can take: an unknown solver or preconditioner, or a fixed-point word.
SolverSettings solver_settings(const Settings& settings);

}  // namespace diasolve::options
