#pragma once

#include <vector>

#include "solver/system/system.hpp"

namespace diasolve {

/// Powers of two R and C that take a poor choice of units out of a system, with no rounding:
/// A x = b becomes (R A C) (x / C) = R b. A side that is left alone has no factors.
struct Balance {
  bool scales_rows = false;
  bool scales_columns = false;
  std::vector<double> rows;
  std::vector<double> columns;

  bool any() const { return scales_rows || scales_columns; }
};

/// Collective. Scales the system if its units would mislead a solver, and says how. Jumps in a
/// material and penalty rows are left as they are, since multigrid relies on their symmetry.
Balance balance(System& system);

}  // namespace diasolve
