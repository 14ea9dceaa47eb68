"""The Python module beside SciPy and PyAMG, in the Python that runs this."""

import argparse
import importlib.util
import inspect
import math
import multiprocessing
import signal
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from programs import Bench, Section, Skipped, print_sections, progress  # first: it sets one thread

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

import diasolve
from tables import Number, Table, mean_of, times

TOLERANCE = 1e-8
# The peers stop on their own recurrences, so their true residuals get some slack.
PEER_RESIDUAL = 2e-8
Entrant = Callable[[Any, Any], Any]


def by_diasolve(matrix: Any, b: Any) -> Any:
    return diasolve.solve(matrix, b, rtol=TOLERANCE).x


def iterate(name: str, matrix: Any, b: Any, preconditioner: Any) -> Any:
    method = getattr(scipy.sparse.linalg, name)
    keyword = "rtol" if "rtol" in inspect.signature(method).parameters else "tol"
    return method(matrix, b, M=preconditioner, atol=0, **{keyword: TOLERANCE})[0]


def by_krylov(method: str, jacobi: bool, matrix: Any, b: Any) -> Any:
    return iterate(method, matrix, b, scipy.sparse.diags(1 / matrix.diagonal()) if jacobi else None)


def by_spsolve(ordering: str, matrix: Any, b: Any) -> Any:
    return scipy.sparse.linalg.spsolve(matrix, b, permc_spec=ordering)


def by_pyamg(kind: str, method: str, matrix: Any, b: Any) -> Any:
    import pyamg
    hierarchy = getattr(pyamg, f"{kind}_solver")(matrix)
    return iterate(method, matrix, b, hierarchy.aspreconditioner())


def entrants(symmetric: bool) -> dict[str, Entrant]:
    """The likeliest first. CG also has a try where only boundary rows may break the symmetry."""
    methods = ["cg"] if symmetric else ["bicgstab", "cg"]
    kinds = ["ruge_stuben", "smoothed_aggregation", *([] if symmetric else ["air"])]
    return {**{f"PyAMG {kind}, {method}": partial(by_pyamg, kind, method)
               for kind in kinds for method in methods},
            **{f"SciPy {method}{', Jacobi' * jacobi}": partial(by_krylov, method, jacobi)
               for method in methods for jacobi in (True, False)},
            **{f"SciPy spsolve, {ordering}": partial(by_spsolve, ordering)
               for ordering in ("MMD_AT_PLUS_A", "COLAMD")}}


def seconds_for(entrant: Entrant, matrix: Any, b: Any, limit: float, residual: float) -> float:
    """Infinite if it is late or wrong. It runs in a copy of this process, which can be stopped."""
    context = multiprocessing.get_context("fork")
    seconds = context.Value("d", math.inf)

    def run() -> None:
        signal.setitimer(signal.ITIMER_REAL, limit)
        start = time.perf_counter()
        x = entrant(matrix, b)
        taken = time.perf_counter() - start
        signal.setitimer(signal.ITIMER_REAL, 0)
        if np.linalg.norm(b - matrix @ x) <= residual * np.linalg.norm(b):
            seconds.value = taken

    child = context.Process(target=run)
    child.start()
    child.join()
    if child.exitcode not in (0, -signal.SIGALRM):
        sys.exit(f"{entrant} failed, which would flatter the others")
    return float(seconds.value)


def peers(bench: Bench) -> Table:
    """Seconds from a CSR matrix to x, with a true residual of 1e-8. A peer is stopped once it
    cannot be the best."""
    if not bench.options.systems or not importlib.util.find_spec("pyamg"):
        raise Skipped("give --systems FOLDER, in a Python that has PyAMG")
    importlib.import_module("pyamg")
    table: Table = [["System", "Rows", "diasolve", "Best peer", "Its seconds", "Times as fast"]]
    gains = []
    for file in sorted(bench.options.systems.glob("*.petsc")):
        if bench.options.only and file.stem not in bench.options.only:
            continue
        matrix, b = diasolve.read_system(file)
        matrix = scipy.sparse.csr_matrix(matrix)  # which PyAMG would otherwise be timed making
        ours = seconds_for(by_diasolve, matrix, b, bench.options.cap, TOLERANCE)
        # The peers need a positive diagonal.
        if matrix.diagonal()[0] < 0:
            matrix, b = -matrix, -b
        best, least = "", math.inf
        for name, entrant in entrants(abs(matrix - matrix.T).max() == 0).items():
            seconds = seconds_for(entrant, matrix, b, min(least, bench.options.cap), PEER_RESIDUAL)
            progress(f"{file.stem}: {name}: {seconds:.3g} s")
            if seconds < least:
                best, least = name, seconds
        gains.append(least / ours if math.isfinite(least + ours) else None)
        table.append([file.stem, str(len(b)), Number(ours), best, Number(least), times(gains[-1])])
    return [*table, ["Geometric mean, where both solve", *[""] * 4, mean_of(gains)]]


def overhead(bench: Bench) -> Table:
    """What a call adds to the library's own solve, with a kept Solver: the median, in ms."""
    table: Table = [["Problem", "The call", "Of which added"]]
    for problem in map(bench.sized, ["poisson2d:32", "poisson3d:46", "poisson3d:100"]):
        matrix = diasolve.problem(problem)
        solver, b = diasolve.Solver(matrix), np.ones(matrix.shape[0])
        calls, added = [], []
        for _ in range(21):
            start = time.perf_counter()
            result = solver.solve(b)
            calls.append(time.perf_counter() - start)
            added.append(calls[-1] - result.summary["seconds"]["solve"])
            del result
        table.append([f"`{problem}`",
                      *(Number(1e3 * statistics.median(each)) for each in (calls, added))])
    return table


SECTIONS: dict[str, Section] = {section.__name__: section for section in (peers, overhead)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--systems", type=Path, metavar="FOLDER",
                        help="NAME.petsc files, each with A and then b")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these systems")
    parser.add_argument("--cap", type=float, default=20, help="seconds for an entrant")
    print_sections(parser, SECTIONS)
