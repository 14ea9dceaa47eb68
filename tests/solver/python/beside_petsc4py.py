"""Solves with both, starting with the one that is named, and ends with solvers still alive."""

import signal
import sys

import numpy as np


def with_diasolve():
    import diasolve
    solver = diasolve.Solver(np.diag([1.0, 2, 4]), options="-ksp_type bcgs")
    result = solver.solve([1, 1, 1])
    assert np.allclose(result.x, [1, 0.5, 0.25]) and result.summary["preconditioner"] == "jacobi"
    return solver


def with_petsc4py():
    from mpi4py import MPI
    from petsc4py import PETSc
    assert PETSc.COMM_WORLD.tompi4py() == MPI.COMM_WORLD and MPI.COMM_WORLD.allreduce(1) == 1
    PETSc.Options()["pc_type"] = "sor"
    matrix = PETSc.Mat().createAIJ((2, 2), csr=([0, 1, 2], [0, 1], [2.0, 4.0]))
    ksp = PETSc.KSP().create()
    ksp.setOperators(matrix)
    ksp.setFromOptions()
    x, b = matrix.createVecs()
    b.set(1)
    ksp.solve(b, x)
    assert np.allclose(x.array, [0.5, 0.25]) and (ksp.type, ksp.pc.type) == ("gmres", "sor")
    return ksp


turns = [with_diasolve, with_petsc4py][::1 if sys.argv[1] == "diasolve" else -1]
kept = [turn() for turn in turns * 2]
if sys.argv[1] == "diasolve":
    # The handler that PETSc installs by default would end the process.
    signal.raise_signal(signal.SIGPIPE)
print("done")
