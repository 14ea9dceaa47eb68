"""A caller's matrices and vectors, as the contiguous doubles that the library takes.

Nothing here changes its argument, and what is in that form already is not copied.
"""

from typing import Any, Protocol

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, NDArray

Doubles = NDArray[np.float64]
Csr = tuple[int, NDArray[Any], NDArray[Any], Doubles]


class SparseMatrix(Protocol):
    """Any of SciPy's sparse matrices and arrays."""

    def tocsr(self) -> Any: ...


MatrixLike = SparseMatrix | ArrayLike


def doubles(name: str, given: Any) -> Doubles:
    if scipy.sparse.issparse(given):
        given = given.toarray()
    if isinstance(given, np.ma.MaskedArray) and np.any(given.mask):
        raise ValueError(f"{name}: some values are masked; fill them in")
    array = np.asarray(given)
    if array.dtype.kind == "c":
        raise ValueError(f"{name}: holds complex values, and diasolve works with real ones; give "
                         "the real part, or the equivalent real system of twice the size")
    if array.dtype.kind not in "biuf":
        found = f"an array of {array.dtype}" if array.ndim else f"a {type(given).__name__}"
        raise ValueError(f"{name}: needs real numbers, in a sparse matrix or an array, not {found}")
    if array.dtype != np.float64 or not array.flags.aligned:
        # A long double that overflows is refused later, as infinite.
        with np.errstate(over="ignore"):
            array = array.astype(np.float64)
    return array


def table(name: str, given: Any) -> Doubles:
    """In two dimensions and C's order. A vector is one column."""
    array = doubles(name, given)
    if array.ndim not in (1, 2) or (array.ndim == 2 and array.shape[1] == 0):
        raise ValueError(f"{name}: needs a vector, or a column for each of several, not an array "
                         f"of shape {array.shape}")
    return np.ascontiguousarray(array[:, None] if array.ndim == 1 else array)


def columns(name: str, array: Doubles) -> list[Doubles]:
    if array.ndim == 2 and array.shape[1] > 0:
        return [np.ascontiguousarray(column) for column in array.T]
    return [table(name, array)[:, 0]]


def csr(name: str, given: Any, vector_shape: tuple[int, int] | None = None) -> Csr:
    """`vector_shape` says how a vector may stand for a matrix: as a row, or as a column."""
    sparse = scipy.sparse.issparse(given)
    matrix = given if sparse and given.ndim == 2 else doubles(name, given)
    if matrix.ndim == 1 and vector_shape:
        matrix = matrix.reshape(vector_shape)
    if matrix.ndim != 2:
        raise ValueError(f"{name}: needs a matrix, not an array of shape {matrix.shape}")
    if not scipy.sparse.issparse(matrix):
        matrix = scipy.sparse.csr_array(matrix)
    elif matrix.format == "coo":
        # Its repeats would otherwise be added in its own type, which may round or overflow.
        matrix = scipy.sparse.csr_array((doubles(name, matrix.data), (matrix.row, matrix.col)),
                                        shape=matrix.shape)
    else:
        matrix = matrix.tocsr()
    narrow = matrix.indptr.dtype == matrix.indices.dtype == np.int32
    starts, indices = (np.require(part, np.int32 if narrow else np.int64, ["C", "A"])
                       for part in (matrix.indptr, matrix.indices))
    return matrix.shape[1], starts, indices, np.ascontiguousarray(doubles(name, matrix.data))
