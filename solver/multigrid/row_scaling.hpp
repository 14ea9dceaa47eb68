#pragma once

#include <optional>

#include "solver/multigrid/field.hpp"
#include "solver/multigrid/grid_operator.hpp"

namespace diasolve::multigrid {

/// Collective. Where the matrix is a symmetric one whose rows were scaled, as by their diagonal
/// entries or their cells' volumes, replaces it by that one and returns the factors that its rows
/// were multiplied by. Coarsening would mistake such a scaling for a flow.
std::optional<Field> undo_row_scaling(GridOperator& matrix);

}  // namespace diasolve::multigrid
