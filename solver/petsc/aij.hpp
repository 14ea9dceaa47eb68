#pragma once

#include <memory>

#include "solver/petsc/handles.hpp"
#include "solver/system/system.hpp"

namespace diasolve {

/// Collective. The system as an AIJ matrix, for whoever needs PETSc's own. It shares the system's
/// arrays where it can, so it must not outlive them or a change of their values.
Owned<Mat> aij(const System& system, int block_size = 1);
/// The same, and keeps the system for as long as it lives.
Owned<Mat> aij(std::unique_ptr<System> system, int block_size = 1);

/// Collective. The new number of each row in PETSc's reverse Cuthill-McKee order, for the joint
/// pattern of square matrices of one size. The first rank gathers the pattern, so the order does
/// not depend on the rank count.
std::vector<Index> rcm_positions(MPI_Comm comm, std::span<const RowsView> matrices);

}  // namespace diasolve
