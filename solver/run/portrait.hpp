#pragma once

#include <mpi.h>

#include "support/row_block.hpp"
#include "support/run_records.hpp"

namespace diasolve {

/// Collective. Everything but the source and the symmetry.
MatrixPortrait portrait_of(MPI_Comm comm, const RowBlock& block);

}  // namespace diasolve
