#pragma once

#include <mpi.h>

#include "spmv/rows_view.hpp"
#include "support/run_records.hpp"

namespace diasolve {

/// Collective. Everything but the source and the symmetry.
MatrixPortrait portrait_of(MPI_Comm comm, const RowsView& block);

}  // namespace diasolve
