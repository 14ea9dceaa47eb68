#pragma once

#include "solver/multigrid/coarsening.hpp"
#include "support/row_block.hpp"

// The parts of a cycle as plain sparse matrices over the levels' points, without their zeros. With
// Orientation::transposed they are those of the transposed cycle.
namespace diasolve::multigrid {

RowBlock level_matrix(const GridOperator& matrix, Orientation orientation);
RowBlock restriction_matrix(const Coarsening& coarsening, Orientation orientation);
RowBlock interpolation_matrix(const Coarsening& coarsening, Orientation orientation);

/// Row i has `weights[i]` in column `sources[i]`.
RowBlock picking_matrix(const Share& rows, GlobalIndex columns,
                        std::span<const GlobalIndex> sources, std::span<const double> weights);

}  // namespace diasolve::multigrid
