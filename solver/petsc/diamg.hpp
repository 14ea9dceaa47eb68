#pragma once

#include <optional>
#include <string>

#include "solver/petsc/versions.hpp"
#include "solver/system/system.hpp"
#include "spmv/grid.hpp"

namespace diasolve {

using GridSides = std::array<GlobalIndex, 3>;

/// Reads NX[xNY[xNZ]]. Throws an InputError.
GridSides parse_grid(const std::string& text);
/// "130x135x120", without the sides of 1 at its end.
std::string grid_name(const GridSides& sides);

/// Collective. The grid of these sides, which is an InputError if the matrix does not lie on it;
/// or, with no sides, any that it lies on.
std::optional<Lattice> grid_of(const System& system, const std::optional<GridSides>& sides);

/// Spares a PC of the type diamg its search. Does nothing to another.
void tell_grid(PC pc, const Lattice& grid);

}  // namespace diasolve
