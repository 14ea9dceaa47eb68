#pragma once

#include "solver/run/solve.hpp"

// The options of `solve` and `evolve`, as the library's settings.
namespace diasolve::options {

extern const Option null_space;

/// `first`, then the linear solver's options.
std::vector<Option> with_solver(std::vector<Option> first);
/// Those of a job, which writes files and can be resumed.
std::vector<Option> of_a_job();
std::vector<Option> with_solver_and_job(std::vector<Option> first);

RunSettings run_settings(MPI_Comm comm, const Settings& settings);
Tolerances tolerances(const Settings& settings);

/// Also refuses what no solve can take: an unknown solver or preconditioner, or a fixed-point word.
SolverSettings solver_settings(const Settings& settings);

SolveSettings solve_settings(MPI_Comm comm, const Settings& settings);

}  // namespace diasolve::options
