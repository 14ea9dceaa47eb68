"""What a run gives."""

import html
import importlib.util
import os
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Doubles
from ._call import Ranks

Attributes = dict[str, dict[str, Any]]
Datasets = dict[str, NDArray[Any]]
FileName = str | os.PathLike[str]

# These have the system's rows along their last axis.
SHARED_OUT = ("/x", "/peak", "/snapshots")
BESIDE_THE_SUMMARY = ("constants", "grid", "log", "matrix")


class Result:
    """A solve or a time-domain run, made here or loaded from a file.

    Attributes:
        notices: what the program would have told its user, such as a change of solver.
        attributes, datasets: all that a result file holds, by HDF5 path.
    """

    def __init__(self, attributes: Attributes, datasets: Datasets, notices: list[str],
                 name: str = "result", ranks: Ranks | None = None) -> None:
        self.attributes = attributes
        self.datasets = datasets
        self.notices = notices
        self.name = name
        self._ranks = ranks if ranks and ranks.several else Ranks()

    def _dataset(self, name: str) -> Doubles:
        if f"/{name}" not in self.datasets:
            raise AttributeError(f"this result of `{self._fact('command')}` has no {name}")
        return self.datasets[f"/{name}"]

    def _fact(self, name: str) -> Any:
        if name not in self.attributes["/"]:
            raise AttributeError(f"this result of `{self._fact('command')}` has no {name}")
        return self.attributes["/"][name]

    @property
    def x(self) -> Doubles:
        """The solution, in b's shape, or the final state."""
        return self._dataset("x").T

    @property
    def converged(self) -> bool:
        """Whether the true residual met the tolerance, or the run reached its end."""
        return bool(self._fact("converged"))

    @property
    def iterations(self) -> int:
        """Of all right-hand sides, or all steps."""
        return int(self._fact("iterations"))

    @property
    def residual(self) -> float:
        """|b - A x| / |b|, recomputed in double; the largest, if there were several solves."""
        return float(self._fact("residual"))

    @property
    def time(self) -> Doubles:
        """Time 0, and the end of each step."""
        return self._dataset("time")

    @property
    def y(self) -> Doubles:
        """The outputs, with a row for each of `time`."""
        return self._dataset("y")

    @property
    def snapshots(self) -> Doubles:
        """The state, with a row for each of `snapshot_time`."""
        return self._dataset("snapshots")

    @property
    def snapshot_time(self) -> Doubles:
        return self._dataset("snapshot_time")

    @property
    def peak(self) -> Doubles:
        """Each unknown's largest |x|, under `-record peak`."""
        return self._dataset("peak")

    @cached_property
    def log(self) -> Datasets:
        """An array for each column, with a row for each iteration or step."""
        return {path.removeprefix("/log/"): values for path, values in self.datasets.items()
                if path.startswith("/log/")}

    @cached_property
    def summary(self) -> dict[str, Any]:
        """What the program prints under -json, and the version and options."""
        tree: dict[str, Any] = {}
        for path, facts in self.attributes.items():
            names = [name for name in path.split("/") if name]
            if path in self.datasets or (names and names[0] in BESIDE_THE_SUMMARY):
                continue
            branch = tree
            for name in names:
                branch = branch.setdefault(name, {})
            branch.update(facts)
        return {name: with_lists(value) for name, value in tree.items()}

    def save(self, path: FileName) -> None:
        """Writes an HDF5 result, for `load`, `diasolve report` and `-guess`. Needs h5py.

        With `comm`, all ranks call this, and the first writes.
        """
        from . import _files
        whole = self._gathered()
        with self._ranks.together():
            if self._ranks.is_first:
                _files.save(whole.attributes, whole.datasets, path)

    def report(self, path: FileName, *others: "Result") -> None:
        """Draws this run, beside any others, as an HTML page or a .png. Needs h5py and matplotlib.

        With `comm`, all ranks call this, and the first writes.
        """
        from . import _drawing
        runs = [run._gathered() for run in (self, *others)]
        with self._ranks.together():
            if self._ranks.is_first:
                _drawing.write_report([(run.name, run.attributes, run.datasets) for run in runs],
                                      path)

    def _gathered(self) -> "Result":
        """With all the rows, on the first rank."""
        if not self._ranks.several:
            return self
        datasets = dict(self.datasets)
        for path in SHARED_OUT:
            if path in datasets and (parts := self._ranks.comm.gather(datasets[path])):
                datasets[path] = np.concatenate(parts, axis=-1)
        return Result(self.attributes, datasets, self.notices, self.name)

    def __repr__(self) -> str:
        facts = self.attributes["/"]
        text = f"{facts['command']}, {facts['rows']} rows"
        if "steps" in facts:
            ending = "reached" if self.converged else f"{facts['reason']} at"
            text += f": {ending} t = {facts['time']:g} in {facts['steps']} {facts['method']} steps"
        elif "converged" in facts:
            ending = "converged in" if self.converged else f"{facts['reason']} after"
            text += (f": {ending} {self.iterations} iterations of {facts['solver']} with "
                     f"{facts['preconditioner']}, true residual {self.residual:.2g}")
        return f"<diasolve.Result of {'; '.join([text, *self.notices])}>"

    def _repr_html_(self) -> str | None:
        """For a notebook: the same, and the report's main charts."""
        if self._ranks.several or not all(map(importlib.util.find_spec, ("h5py", "matplotlib"))):
            return None
        from . import _drawing
        return (f"<p><code>{html.escape(repr(self))}</code></p>"
                + _drawing.picture((self.name, self.attributes, self.datasets)))


class NotConverged(RuntimeError):
    """A solve that missed its tolerance, or a run that could not reach its end.

    The message gives the cause and what to try, and `result` has all that was done.
    """

    def __init__(self, result: Result) -> None:
        super().__init__(result)
        self.result = result

    def __str__(self) -> str:
        summary = self.result.summary
        if summary["reason"] == "iteration_limit" and summary["command"] == "solve":
            return f"{summary['advice']}. From Python, give x0=result.x and a higher max_iterations"
        return str(summary["advice"])


def with_lists(branch: Any) -> Any:
    """A group whose members are numbered stands for a list."""
    if not isinstance(branch, dict):
        return branch
    if branch and all(name.isdigit() for name in branch):
        return [with_lists(branch[name]) for name in sorted(branch, key=int)]
    return {name: with_lists(value) for name, value in branch.items()}


def result_from(attributes: Attributes, listed: list[tuple[str, Any, int, bool]],
                notices: list[str], ranks: Ranks) -> Result:
    """Of the library's record, in which only the first rank has the summary and the log."""
    datasets: Datasets = {}
    for path, numbers, columns, integers in listed:
        values = np.asarray(numbers, dtype=np.int64 if integers else np.float64)
        datasets[path] = values.reshape(-1, columns) if columns else values
    if ranks.several:
        own = {path: datasets.pop(path) for path in SHARED_OUT if path in datasets}
        attributes, datasets = ranks.comm.bcast((attributes, datasets))
        datasets.update(own)
    return Result(attributes, datasets, notices, ranks=ranks)


def if_converged(result: Result) -> Result:
    if not result.converged:
        raise NotConverged(result)
    return result
