#pragma once

#include <string>

#include "solver/choice/linear_solver.hpp"

namespace diasolve {

/// Why a linear solve did not converge, and what to try.
std::string explain(const Outcome& outcome, LinearSolver& solver);

}  // namespace diasolve
