#pragma once

#include "solver/system/system.hpp"

// What a square matrix's pattern says of the work that it will take. All collective.
namespace diasolve {

/// The levels of a breadth-first search from the edge of the graph, estimated from each rank's own
/// block.
struct GraphSize {
  double width = 0;  // rows in a cut across the graph
  double depth = 0;  // levels
};
GraphSize graph_size(const System& system);

/// How many unknowns there are to a node: runs of that many rows have entries in the same runs of
/// columns. 1 if there is no such number up to 8.
int block_size_of(MPI_Comm comm, const RowsView& matrix);

/// The rigid-body modes of a structure, for this rank's rows. `coordinates` has a row of 2 or 3 for
/// every node. A node's unknowns are its displacements, and then perhaps its rotations.
VectorBlock rigid_body_modes(const Share& rows, std::span<const double> coordinates,
                             int dimensions);

}  // namespace diasolve
