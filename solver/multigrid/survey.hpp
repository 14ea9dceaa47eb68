#pragma once

#include "solver/multigrid/placement.hpp"

namespace diasolve::multigrid {

/// A row with next to nothing beside its diagonal: a Dirichlet point, by identity or by penalty, or
/// an inactive cell. The levels have zeros in its row and its column.
struct IsolatedRow {
  Index row;
  double inverse;  // of the diagonal entry; 0 if that is
};

/// What must be known of a matrix before it is converted.
struct Survey {
  Stencil stencil = 0;                // in the slab's slots, with each one's opposite
  double scale = 1;                   // a power of two, with the sign of the diagonal
  std::vector<IsolatedRow> isolated;  // ascending
  bool any_isolated = false;          // on any rank
};

/// Collective. Throws an AgreedError if the matrix does not lie on the placement's lattice.
Survey survey_rows(const GridRows& rows, const Placement& placement);

/// Collective. A guess that saves a pass over the values. It takes the rows of one entry for the
/// isolated ones, and gives nullopt if its sample shows others.
std::optional<Survey> survey_sample(const GridRows& rows, const Placement& placement);

}  // namespace diasolve::multigrid
