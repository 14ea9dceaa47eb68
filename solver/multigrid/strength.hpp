#pragma once

#include "solver/multigrid/grid_operator.hpp"

namespace diasolve::multigrid {

/// Collective. The axes along which the smoother leaves errors smooth, in the order in which to
/// coarsen them: z is the last. None for a single point.
std::vector<int> axes_to_coarsen(const GridOperator& matrix);

/// The same for a smoother that works point by point, which smooths along the strongest alone.
std::vector<int> strongest_axes(const GridOperator& matrix);

}  // namespace diasolve::multigrid
