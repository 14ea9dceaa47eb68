"""A x = b."""

from types import TracebackType

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import MatrixLike, columns, csr, doubles, table
from ._call import Callback, Communicator, Options, Ranks, as_text, words_for
from ._result import Result, if_converged, result_from


class Solver:
    """Plans and sets up once, for any number of solves and changes of the matrix's values.

    Args:
        A: square; with `comm`, this rank's rows and all the columns. It is copied.
        rtol, atol: converged means |b - A x| <= max(rtol |b|, atol). By default 1e-8 and 0.
        max_iterations: for each right-hand side. By default 100000.
        device: where to multiply, such as "host", "gpu" or "mlu270".
        options: such as "-pc_type ilu" or {"pc_type": "ilu"}, for this solver alone.
        coordinates: of a structure's nodes, a row of 2 or 3 each, for its rigid-body modes.
        solves: how many should share each set-up. More make a dearer one worth choosing.
        comm: an mpi4py or petsc4py communicator, all of whose ranks make every call.

    Raises:
        ValueError: for bad input.
    """

    def __init__(self, A: MatrixLike, *, rtol: float | None = None, atol: float | None = None,
                 max_iterations: int | None = None, device: str | None = None,
                 options: Options = None, coordinates: ArrayLike | None = None,
                 solves: float = 10, comm: Communicator = None) -> None:
        self._ranks = Ranks(comm)
        with self._ranks.together() as alike:
            if not 1 <= solves < np.inf:
                raise ValueError(f"solves takes a number of at least 1, not {solves}")
            matrix = csr("A", A)
            nodes = None if coordinates is None else table("coordinates", coordinates)
            words = words_for(options, ksp_rtol=rtol, ksp_atol=atol, ksp_max_it=max_iterations,
                              dia_device=device,
                              coordinates=None if nodes is None else "coordinates")
            alike.update({"the options": (words, solves),
                          "the coordinates": None if nodes is None else nodes.shape})
        self._core = _core.Solver(self._ranks.handle, words, matrix, nodes, solves)
        self._rows = len(matrix[1]) - 1

    def solve(self, b: MatrixLike, x0: ArrayLike | None = None, *, rtol: float | None = None,
              atol: float | None = None, max_iterations: int | None = None,
              callback: Callback = None) -> Result:
        """Solves for b, or for each of its columns in turn.

        Args:
            x0: the first x, or one for each column. By default zero.
            rtol, atol, max_iterations: in place of the solver's own, for this call.
            callback: gets each iteration's number and relative residual. What it raises stops the
                solve, and is raised here.

        Raises:
            ValueError: for bad input.
            NotConverged: which carries the result.
        """
        given = {"-ksp_rtol": rtol, "-ksp_atol": atol, "-ksp_max_it": max_iterations}
        tolerances = {name: as_text(value) for name, value in given.items() if value is not None}
        with self._ranks.together() as alike:
            array = doubles("b", b)
            loads = columns("b", array)
            guesses = [] if x0 is None else columns("x0", doubles("x0", x0))
            alike.update({"the number of columns in b and x0": (len(loads), len(guesses)),
                          "the tolerances": tolerances})
        with self._ranks.together():
            attributes, listed, solutions, notices = self._core.solve(
                loads, guesses, tolerances, callback)
        result = result_from(attributes, listed, notices, self._ranks)
        xs = [np.asarray(x) for x in solutions]
        result.datasets["/x"] = xs[0] if array.ndim == 1 else np.stack(xs)
        return if_converged(result)

    def update(self, A: MatrixLike) -> None:
        """Takes new values, and builds the preconditioner again.

        The plan is kept, unless A has an entry outside the earlier pattern.
        """
        with self._ranks.together():
            matrix = csr("A", A)
        self._core.update(matrix)

    def close(self) -> None:
        """Frees the solver now, as leaving a `with` block or dropping it does."""
        self._core.close()

    def __enter__(self) -> "Solver":
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None,
                 traceback: TracebackType | None) -> None:
        self.close()


def solve(A: MatrixLike, b: MatrixLike, x0: ArrayLike | None = None, *, rtol: float | None = None,
          atol: float | None = None, max_iterations: int | None = None, device: str | None = None,
          options: Options = None, coordinates: ArrayLike | None = None, callback: Callback = None,
          comm: Communicator = None) -> Result:
    """Solves A x = b, with a solver chosen for the matrix.

    The arguments are those of `Solver` and of `Solver.solve`.

    Raises:
        ValueError: for bad input.
        NotConverged: which carries the result.
    """
    with Ranks(comm).together():
        array = doubles("b", b)
    with Solver(A, rtol=rtol, atol=atol, max_iterations=max_iterations, device=device,
                options=options, coordinates=coordinates, comm=comm,
                solves=max(array.shape[1], 1) if array.ndim == 2 else 1) as solver:
        return solver.solve(array, x0, callback=callback)
