"""Matrices and results from files."""

import os

import numpy as np
import scipy.sparse

from . import _core
from ._arrays import Doubles
from ._call import Communicator, Ranks, words_for
from ._result import FileName, Result


def read_rows(comm: Communicator, with_loads: bool,
              **options: object) -> tuple[scipy.sparse.csr_array, list[Doubles]]:
    columns, *parts, loads = _core.read(Ranks(comm).handle, words_for(None, **options), with_loads)
    starts, indices, values = map(np.asarray, parts)
    # Many of SciPy's neighbours take no wider ones.
    if columns <= np.iinfo(np.int32).max:
        indices = indices.astype(np.int32)
    matrix = scipy.sparse.csr_array((values, indices, starts), shape=(len(starts) - 1, columns))
    return matrix, [np.asarray(b) for b in loads]


def as_source(path: FileName) -> str:
    """So that it is not taken for an option."""
    name = os.fspath(path)
    return f"./{name}" if name.startswith("-") else name


def read(path: FileName, *, symmetric: bool | None = None,
         comm: Communicator = None) -> scipy.sparse.csr_array:
    """The matrix in a file of any format that the program reads; FILE:NAME picks a variable.

    Args:
        symmetric: whether a square matrix that holds one triangle is mirrored. By default it is
            refused.
        comm: each rank then gets its own rows, shared out by work.

    Raises:
        ValueError: for a file that is missing, damaged or unclear.
    """
    return read_rows(comm, False, matrix=as_source(path), symmetric=symmetric)[0]


def read_system(path: FileName, *, symmetric: bool | None = None,
                comm: Communicator = None) -> tuple[scipy.sparse.csr_array, Doubles]:
    """As `read`, with the b that is stored beside the matrix. Several are its columns."""
    matrix, loads = read_rows(comm, True, matrix=as_source(path), symmetric=symmetric)
    if not loads:
        raise ValueError(f"{os.fspath(path)} holds no right-hand side; use diasolve.read")
    return matrix, loads[0] if len(loads) == 1 else np.column_stack(loads)


def problem(name: str, *, comm: Communicator = None) -> scipy.sparse.csr_array:
    """The matrix of a built-in problem, such as "poisson3d:64"; with `comm`, this rank's rows."""
    return read_rows(comm, False, problem=name)[0]


def load(path: FileName) -> Result:
    """A result that the program or `Result.save` wrote, with its checksums checked. Needs h5py.

    Raises:
        ValueError: for a file that is missing, damaged or not a result.
    """
    from . import _files
    name = os.fspath(path)
    return Result(*_files.load(name), notices=[], name=name)
