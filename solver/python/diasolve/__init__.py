"""Solves sparse linear systems, and steps them through time.

    result = diasolve.solve(A, b, rtol=1e-8)

A matrix is any SciPy sparse matrix or dense array of real numbers. `options=` takes the diasolve
program's solver and device options. With `comm=`, each MPI rank gives and gets its own rows.
"""

from ._core import version as __version__
from ._evolving import evolve
from ._operators import operator, preconditioner
from ._reading import load, problem, read, read_system
from ._result import NotConverged, Result
from ._solving import Solver, solve

__all__ = ["NotConverged", "Result", "Solver", "__version__", "evolve", "load", "operator",
           "preconditioner", "problem", "read", "read_system", "solve"]
