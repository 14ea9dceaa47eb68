"""The multiply and the preconditioners, for SciPy's own methods."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.linalg import LinearOperator

from . import _core
from ._arrays import Doubles, MatrixLike, csr, doubles
from ._call import Communicator, Options, Ranks, words_for
from ._solving import Solver


def as_operator(core: _core.Product | _core.Solver, shape: tuple[int, int],
                ranks: Ranks) -> LinearOperator:
    def apply(vector: Any, transposed: bool) -> Doubles:
        with ranks.together():
            given = np.ascontiguousarray(doubles("the vector", vector)).reshape(-1)
        result = np.empty(shape[transposed])
        core.apply(given, result, transposed)
        return result

    return LinearOperator(shape, matvec=lambda x: apply(x, False), rmatvec=lambda x: apply(x, True),
                          dtype=np.float64)


def operator(A: MatrixLike, *, device: str | None = None, options: Options = None,
             comm: Communicator = None) -> LinearOperator:
    """A, of any shape, packed for a device's kernel. On a float32 device, products are that rough.

    With `comm`, x is shared out like the rows if A is square, and otherwise evenly.
    """
    ranks = Ranks(comm)
    with ranks.together() as alike:
        matrix = csr("A", A)
        alike["the options"] = words = words_for(options, dia_device=device)
    product = _core.Product(ranks.handle, words, matrix)
    return as_operator(product, (len(matrix[1]) - 1, product.own_columns()), ranks)


def preconditioner(A: MatrixLike, *, device: str | None = None, options: Options = None,
                   coordinates: ArrayLike | None = None, solves: float = 10,
                   comm: Communicator = None) -> LinearOperator:
    """An approximate inverse of A, as `M` for scipy.sparse.linalg.cg and its kin.

    It is the one that `Solver` would end with, which may take a trial solve to find, unless
    `options` name a -pc_type. The arguments are those of `Solver`.
    """
    solver = Solver(A, device=device, options=options, coordinates=coordinates, solves=solves,
                    comm=comm)
    with solver._ranks.together():
        solver._core.settle()
    return as_operator(solver._core, (solver._rows, solver._rows), solver._ranks)
