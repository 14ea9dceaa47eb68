#pragma once

#include "solver/choice/linear_solver.hpp"
#include "solver/run/run.hpp"

namespace diasolve {

/// A x = b for each of several b, in this rank's rows.
struct LinearSystem {
  MPI_Comm comm = MPI_COMM_NULL;
  HeldRows matrix;      // square
  VectorBlock b;        // at least one
  VectorBlock guesses;  // none, one for all, or one each
  /// Of a structure, on every rank: a row of 2 or 3 for each node, whose unknowns follow one
  /// another.
  std::vector<double> coordinates;
  int dimensions = 0;
};

enum class NullSpace {
  automatic,  // the constants on each floating part
  none,
  constant,  // the same, and every row must sum to zero
};

struct SolveSettings : RunSettings {
  SolverSettings solver;
  NullSpace null_space = NullSpace::automatic;
};

/// Collective. Solves the columns, up to the first that does not converge. Bad input is an
/// Error on every rank.
RunResult solve(LinearSystem system, const SolveSettings& settings, RunObserver& observer);

/// Collective. y = A x for each x, for a matrix of any shape. `columns` are this rank's rows of x.
RunResult multiply(MPI_Comm comm, RowBlock matrix, const Share& columns, const VectorBlock& x,
                   const DeviceChoice& device, RunObserver& observer);

}  // namespace diasolve
