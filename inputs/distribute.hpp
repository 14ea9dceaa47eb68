#pragma once

#include <mpi.h>

#include "inputs/load.hpp"
#include "support/row_block.hpp"

namespace diasolve {

/// Collective. This rank's rows when the matrix in the ranks' piles is cut as `partition` says.
Share share_rows(MPI_Comm comm, const Pile& pile, Partition partition);

/// Collective. Moves every entry to the rank whose `rows` hold it, a chunk at a time.
void send_to_owners(MPI_Comm comm, const Share& rows, Pile& pile);

}  // namespace diasolve
