#pragma once

#include <vector>

#include "inputs/read.hpp"
#include "outputs/summary.hpp"
#include "solver/cli/command.hpp"
#include "solver/cli/reordering.hpp"
#include "solver/petsc/handles.hpp"

namespace diasolve {

// From options to PETSc objects. All collective.

/// Runs `work` on the first rank, in a session of that rank alone. All ranks share its failure.
void on_first_rank(Session& session, void (*work)(Session&));

ReadOptions read_options(const Session& session);

MatrixInput read_matrix_file(Session& session, const std::string& source, const ReadOptions& how);

struct NamedMatrix : MatrixInput {
  MatrixPortrait portrait;
};

/// What -matrix or -problem names; exactly one of them must be given.
NamedMatrix read_named_matrix(Session& session, bool needs_right_hand_sides = false);

/// Renumbers a square matrix, its picture and the vectors that came with it.
void reorder(MPI_Comm comm, const Reordering& order, NamedMatrix& input);

/// Throws an AgreedError for a matrix that is not square, or has no rows.
void require_square(const RowBlock& matrix, const std::string& source, const std::string& purpose);

using Vectors = std::vector<Owned<Vec>>;

Vectors as_vectors(const VectorBlock& block, Vec model);

/// The vectors in the file that `option` names, laid out like `model`. "ones" needs no file.
Vectors read_vectors_like(Session& session, const Option& option, Vec model,
                          const Reordering& order = {});

/// The same, for an option that takes exactly one.
Owned<Vec> read_vector_like(Session& session, const Option& option, Vec model,
                            const Reordering& order = {});

/// For a result. Good for as long as the vectors stay as they are.
Document::Shared as_dataset(const std::string& path, const Vectors& vectors);

}  // namespace diasolve
