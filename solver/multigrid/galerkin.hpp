#pragma once

#include "solver/multigrid/coarsening.hpp"

namespace diasolve::multigrid {

/// Collective. R A P, with its ghost planes.
GridOperator galerkin_product(const GridOperator& fine, const Coarsening& coarsening);

}  // namespace diasolve::multigrid
