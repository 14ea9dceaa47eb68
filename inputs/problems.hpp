#pragma once

#include <mpi.h>

#include <string>
#include <vector>

#include "inputs/grid.hpp"
#include "inputs/read.hpp"

namespace diasolve {

/// The built-in problems that `solve`, `multiply` and `inspect` take.
std::vector<std::string> problem_names();

/// Collective. This rank's rows of NAME:N, or of NAME:NXxNY[xNZ] for an uneven grid. The matrix
/// does not depend on the rank count.
RowBlock generate_problem(MPI_Comm comm, const std::string& problem, const ReadOptions& options);

/// Collective. The same for a parsed problem, whose name is one of `problem_names()`.
RowBlock generate_problem(MPI_Comm comm, const GridProblem& problem, const ReadOptions& options);

/// Collective. The same as the first, to solve with. It is never held as a RowBlock.
HeldRows generate_system(MPI_Comm comm, const std::string& problem, const ReadOptions& options);

/// The rows that one rank of another job would get. Throws InputError.
RowBlock generate_rows(const GridProblem& problem, const ReadOptions& options, int rank, int ranks);

}  // namespace diasolve
