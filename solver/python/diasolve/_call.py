"""What every call has: its options, and the ranks that share it."""

import os
import pickle
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from . import _core

Options = str | Mapping[str, object] | Sequence[str] | None
Callback = Callable[[int, float], object] | None
Communicator = Any  # mpi4py's or petsc4py's, or None for this process alone


def as_text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def words_for(options: Options, **keywords: object) -> list[bytes]:
    """A command line. The keywords that are not None come last, and so win."""
    if options is None or isinstance(options, str):
        words = shlex.split(options or "")
    elif isinstance(options, Mapping):
        words = []
        for name, value in options.items():
            words += [f"-{name}".replace("--", "-"), *([] if value is None else [as_text(value)])]
    elif isinstance(options, Sequence):
        words = [as_text(word) for word in options]
    else:
        raise ValueError(f'options is a string such as "-pc_type ilu", or a dict; not {options!r}')
    for name, value in keywords.items():
        if value is not None:
            words += [f"-{name}", as_text(value)]
    return [os.fsencode(word) for word in words]


def portable(error: BaseException) -> BaseException:
    """The error, or a stand-in if it would not survive the way to another rank."""
    try:
        pickle.loads(pickle.dumps(error))
    except Exception:
        return RuntimeError(f"another rank raised {error!r}")
    return error


class Ranks:
    """The processes that make a call together."""

    def __init__(self, comm: Communicator = None) -> None:
        self.comm = comm.tompi4py() if hasattr(comm, "tompi4py") else comm
        if comm is None:
            return
        if not hasattr(self.comm, "py2f") or not self.comm or self.comm.Is_inter():
            raise ValueError(f"comm is one of mpi4py's or petsc4py's, not {comm!r}")
        from mpi4py import MPI
        theirs, ours = (version.strip("\0").splitlines()[0]
                        for version in (MPI.Get_library_version(), _core.mpi_library()))
        if theirs != ours:
            raise ValueError(f"mpi4py runs on {theirs}, and diasolve on {ours}; build both on one")

    @property
    def handle(self) -> int | None:
        return None if self.comm is None else int(self.comm.py2f())

    @property
    def several(self) -> bool:
        return self.comm is not None and bool(self.comm.size > 1)

    @property
    def is_first(self) -> bool:
        return not self.several or bool(self.comm.rank == 0)

    @contextmanager
    def together(self) -> Iterator[dict[str, object]]:
        """What one rank raises within, all raise. The dict takes what must be the same on all."""
        alike: dict[str, object] = {}
        if not self.several:
            yield alike
            return
        failure = None
        try:
            yield alike
        except BaseException as error:
            failure = error
        reports = self.comm.allgather((None if failure is None else portable(failure), alike))
        for error_there, _ in reports:
            if error_there is not None:
                raise error_there if failure is None else failure
        for name in reports[0][1]:
            if any(theirs[name] != alike[name] for _, theirs in reports):
                raise ValueError(f"{name} must be the same on every rank")
