#pragma once

#include <complex>

#include "solver/time/step_solver.hpp"

namespace diasolve {

/// A vector that holds some of every mode, and is the same on any partition.
std::vector<double> noise_in(const Share& rows);

/// The eigenvalue of M^-1 K that is farthest from 0, which limits an explicit step. Collective.
/// `solver`, set to M alone, is needed unless M is diagonal.
///
/// `safe` is a modulus up to which the caller has nothing to fear. The work goes into telling on
/// which side of it the eigenvalue lies, and 0 is returned if a cheap bound puts it inside.
std::complex<double> outermost_eigenvalue(const TimeSystem& system, Space& space,
                                          StepSolver* solver, double safe);

}  // namespace diasolve
