#pragma once

#include "solver/choice/ladder.hpp"
#include "solver/petsc/handles.hpp"
#include "solver/system/subspace.hpp"

// How each of the ladder's preconditioners is made out of PETSc's. All collective.
namespace diasolve {

/// Sets the type and the options. A PETSc that lacks a package gets the next best.
void configure(PC pc, Preconditioning preconditioning, const Situation& situation, bool singular,
               bool has_modes);

/// What is left to set once the PC has been set up, and has its blocks.
void configure_blocks(PC pc, Preconditioning preconditioning);

/// The AIJ matrix to build the preconditioner from: the system's own, unless that is negative,
/// singular or not quite symmetric and the preconditioner would fail on it.
Owned<Mat> preconditioning_matrix(const System& system, const Subspace& subspace,
                                  Preconditioning preconditioning, int block_size);

/// For aggregation, which keeps them on its coarse levels.
void set_rigid_body_modes(Mat matrix, const Share& rows, const VectorBlock& modes);

/// Sets up a Cholesky factorisation. False if CHOLMOD finds the matrix not to be definite.
bool factorises(PC cholesky);

/// Makes an LU one that pivots, which PETSc's own does not.
void use_pivoting_lu(PC pc);
/// Lets MUMPS take this much more room than it has foreseen, as pivoting may need.
void widen_workspace(PC lu, int percent);

}  // namespace diasolve
