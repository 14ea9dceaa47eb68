#pragma once

#include <mpi.h>

#include "spmv/grid.hpp"
#include "spmv/rows_view.hpp"

namespace diasolve {

/// Collective. The lattice on which every nonzero joins a point to one of its 26 neighbours, if
/// there is one. Of several, it takes that with the simplest stencil, on any number of ranks.
std::optional<Lattice> find_grid(MPI_Comm comm, const RowsView& rows);

/// Collective. Finds which of the given sides are periodic; nullopt if the matrix does not fit
/// them. `points`, if not empty, has each row's index on the lattice, each index once in all.
std::optional<Lattice> fit_grid(MPI_Comm comm, const RowsView& rows,
                                std::array<GlobalIndex, 3> sides,
                                std::span<const GlobalIndex> points = {});

}  // namespace diasolve
