/* diasolve for programs that have a matrix in compressed rows. Needs neither PETSc's headers nor
 * MPI's. A program that uses MPI starts it before the first call, and destroys its solvers before
 * ending it. Calls from several threads take turns. */

#ifndef DIASOLVE_CSR_H
#define DIASOLVE_CSR_H

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

typedef struct DiasolveSolver DiasolveSolver;

/* What a call returns. The numbers are the program's exit codes. */
enum { DIASOLVE_DONE = 0, DIASOLVE_FAULT = 1, DIASOLVE_BAD_INPUT = 2, DIASOLVE_NOT_CONVERGED = 3 };

/* In place of a communicator: this process alone. */
enum { DIASOLVE_ALONE = -1 };

typedef struct {
  int64_t iterations;
  double residual; /* |b - A x| / |b|, recomputed in double */
} DiasolveOutcome;

/* Chooses a solver for a square matrix, and sets it up. The arrays are copied.
 *
 * `comm` is DIASOLVE_ALONE, or MPI_Comm_c2f of a communicator. All its ranks then make every call,
 * and each gives its own `rows`, which follow those of the ranks before it, with the whole matrix's
 * column numbers. Indices count from row_starts[0], which is 0 or 1. A row's entries may be in any
 * order, and repeats are added. `options`, such as "-ksp_rtol 1e-10 -pc_type ilu", may be null.
 *
 * After a failure, *solver is null. */
int DiasolveCreate(int comm, int32_t rows, const int32_t* row_starts, const int32_t* columns,
                   const double* values, const char* options, DiasolveSolver** solver);
int DiasolveCreate64(int comm, int64_t rows, const int64_t* row_starts, const int64_t* columns,
                     const double* values, const char* options, DiasolveSolver** solver);

/* Solves A x = b, starting from `guess`, which may be x itself, or null for zero. `outcome` may be
 * null. It and x are also set if the solve does not converge. */
int DiasolveSolve(DiasolveSolver* solver, const double* b, const double* guess, double* x,
                  DiasolveOutcome* outcome);

/* Takes a matrix of as many rows. The plan is kept, unless there are entries outside the earlier
 * pattern. */
int DiasolveUpdate(DiasolveSolver* solver, const int32_t* row_starts, const int32_t* columns,
                   const double* values);
int DiasolveUpdate64(DiasolveSolver* solver, const int64_t* row_starts, const int64_t* columns,
                     const double* values);

/* `solver` may be null. */
void DiasolveDestroy(DiasolveSolver* solver);

/* Of this thread's last create, solve or update: the cause of its failure, or else its notices, a
 * line each. Never null, and good until the next such call. */
const char* DiasolveMessage(void);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
