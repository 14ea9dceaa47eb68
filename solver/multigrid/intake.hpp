#pragma once

#include "solver/multigrid/grid_operator.hpp"
#include "solver/multigrid/survey.hpp"

namespace diasolve::multigrid {

struct Intake {
  GridOperator matrix;  // the caller's, times `scale`
  double scale;
  std::vector<IsolatedRow> isolated;
};

/// Collective. Turns compressed rows into the finest level. Throws an AgreedError if they do not
/// lie on the placement's lattice.
Intake take_in(const GridRows& rows, const Placement& placement, bool symmetric);

}  // namespace diasolve::multigrid
