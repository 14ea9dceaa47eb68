"""Uneven shares of the rows, one of them empty. Saves a result under the name that is given."""

import sys

import numpy as np
import scipy.sparse as sp
from mpi4py import MPI

import diasolve

comm = MPI.COMM_WORLD
sys.excepthook = lambda *failure: (sys.__excepthook__(*failure), comm.Abort(1))
A = sp.kronsum(*(sp.diags([-1.0, 2, -1], [-1, 0, 1], (n, n)) for n in (11, 10)), "csr")
own = [slice(0, 30), slice(30, 30), slice(30, 110)][comm.rank]
x = np.cos(np.arange(110.0))
b = A @ x


def raised(work):
    try:
        work()
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return ""


# The first call of all, which the other ranks know nothing of.
if comm.rank == 2:
    assert np.allclose(diasolve.solve(A, b).x, x, atol=1e-6)

for options in ("", "-reorder rcm"):
    with diasolve.Solver(A[own], options=options, comm=comm) as solver:
        solver.update(2 * A[own])
        result = solver.solve(b[own])
    assert np.allclose(result.x, x[own] / 2, atol=1e-6)
    assert result.summary["ranks"] == 3 and len(result.log["residual"]) == result.iterations + 1
    run = diasolve.evolve(stiffness=A[own], initial=x[own], probe=[109], dt=0.1, max_steps=2,
                          method="beuler", options=options, comm=comm)
    expected = np.linalg.matrix_power(np.linalg.inv(np.eye(110) + 0.1 * A.toarray()), 2) @ x
    assert np.allclose(run.x, expected[own]) and np.isclose(run.y[-1, 0], expected[109])

assert np.allclose(diasolve.operator(A[own], comm=comm) @ x[own], b[own])
assert np.allclose(diasolve.preconditioner(A[own], options="-pc_type jacobi", comm=comm) @ b[own],
                   b[own] / 4)

solver = diasolve.Solver(A[own], options="-pc_type jacobi", comm=comm)
last = comm.rank == 2
assert "complex" in raised(lambda: solver.solve(b[own] * (1j if last else 1)))
assert "79 rows on rank 2" in raised(lambda: solver.solve(b[own][last:]))
assert "same on every rank" in raised(lambda: solver.solve(b[own], rtol=0.1 if last else 0.2))
assert "ZeroDivision" in raised(lambda: solver.solve(b[own], callback=lambda n, _: last and 1 / n))
solver.solve(np.ones(110)[own]).save(sys.argv[1])
if comm.rank == 0:
    print("done")
