#pragma once

#include "solver/multigrid/grid_operator.hpp"
#include "solver/multigrid/placement.hpp"

namespace diasolve::multigrid {

/// A row with next to nothing beside its diagonal: a Dirichlet point, by identity or by penalty, or
/// an inactive cell. The levels have zeros in its row and its column.
struct IsolatedRow {
  Index row;
  double inverse;  // of the diagonal entry; 0 if that is
};

struct Intake {
  GridOperator matrix;  // the caller's, times `scale`
  double scale;         // a power of two, with the sign of the diagonal
  std::vector<IsolatedRow> isolated;
};

/// Collective. Turns compressed rows into the finest level. Throws an AgreedError if they do not
/// lie on the placement's lattice.
Intake take_in(const GridRows& rows, const Placement& placement, bool symmetric);

}  // namespace diasolve::multigrid
