"""The sections of figures.py that time `evolve`."""

import itertools
import math
from typing import Any

import h5py
import numpy as np
import scipy.fft
import scipy.ndimage
import scipy.sparse as sp

from programs import DATA, Bench, progress, working_seconds
from tables import Number, Table, times

Words = list[object]


def error_of(state: Any, reference: Any) -> float:
    return float(np.linalg.norm(state - reference) / np.linalg.norm(reference))


def evolve(bench: Bench, steps: int, *options: object, ranks: int = 1) -> tuple[Any, Any]:
    """The summary, and the final state."""
    summary = bench.diasolve("evolve", "-ts_max_steps", steps, *options, ranks=ranks)
    with h5py.File(bench.folder / "run.h5") as result:
        return summary, result["x"][...]


def evolve_stock(bench: Bench, steps: int, *options: object, ranks: int = 1,
                 limit: float = 600) -> tuple[float, Any]:
    """Its seconds, and the final state; infinity and nothing if it runs past the limit."""
    done = bench.run("stock_stepping", "-steps", steps, "-state", "x", *options, ranks=ranks,
                     limit=limit)
    if done.code in (124, 137):
        return math.inf, None
    assert done.code == 0, done.err
    return done.summary["seconds"], np.fromfile(bench.folder / "x")


def save(bench: Bench, name: str, matrix: Any) -> str:
    sp.save_npz(bench.folder / f"{name}.npz", sp.csr_matrix(matrix), compressed=False)
    return f"{name}.npz"


def marmousi(bench: Bench, speeds: Any) -> tuple[Words, Words]:
    """Our options, and the stock program's, whose one matrix has the mass divided in."""
    zoom = bench.options.scale * (4e6 / speeds.size) ** 0.5
    squares = scipy.ndimage.zoom(speeds.astype(float), zoom, order=1, mode="nearest") ** 2
    spacing = 10 / zoom
    lines = [sp.diags([-1.0, 2, -1], [-1, 0, 1], (n, n)) / spacing**2 for n in squares.shape]
    stiffness = sp.kronsum(lines[1], lines[0], "csr")
    source = 5 * squares.shape[1] + squares.shape[1] // 2
    both: Words = ["-source", source, "-ts_dt", 0.5 * spacing / squares.max() ** 0.5]
    return ([*both, "-order", 2, "-stiffness", save(bench, "K", stiffness),
             "-mass", save(bench, "M", sp.diags(1 / squares.ravel()))],
            [*both, "-matrix", save(bench, "A", sp.diags(squares.ravel()) @ stiffness),
             "-force", squares.flat[source]])


def leapfrog(bench: Bench) -> Table:
    """A step of `leapfrog`, against one `MatMult` and one `VecAXPBYPCZ`."""
    cases: dict[str, tuple[Words, Words]] = {
        f"`{name}`": (["-problem", name], ["-problem", name])
        for name in map(bench.sized, ("wave3d:160", "wave2d:2048"))}
    if DATA and (path := DATA / "fields" / "marmousi.npz").exists():
        cases["Marmousi"] = marmousi(bench, np.load(path)["velocity"])
    table: Table = [["Problem", "Ranks", "diasolve", "Its set-up", "Stock PETSc", "Times as fast"]]
    for (name, (ours, theirs)), ranks in itertools.product(cases.items(), bench.options.ranks):
        ours = [*ours, "-signal", "step", "-ts_type", "leapfrog"]
        # The stock program's steps are all alike, so it takes fewer.
        stock, state = evolve_stock(bench, 40, *theirs, ranks=ranks)
        summary, _ = evolve(bench, 400, *ours, ranks=ranks)
        if ranks == bench.options.ranks[0]:
            assert error_of(evolve(bench, 40, *ours)[1], state) < 1e-10, "the two runs differ"
        step = summary["seconds"]["solve"] / 400
        table.append([name, str(ranks), Number(1e3 * step, " ms"),
                      Number(summary["seconds"]["plan"], " s"), Number(1e3 * stock / 40, " ms"),
                      times(stock / 40 / step)])
    return table


def implicit(bench: Bench) -> Table:
    """50 implicit steps, against PETSc's TS. An error is the distance from exactly solved steps."""
    table: Table = [["Problem", "Ranks", "`cn`", "Its error", "Stock PETSc", "Its error",
                     "Times as fast", "With no options"]]
    for name, ranks in itertools.product(map(bench.sized, bench.options.heat), bench.options.ranks):
        progress(f"{name} on {ranks}")

        def ours(*options: object) -> tuple[float, Any]:
            summary, state = evolve(bench, 50, "-problem", name, *options, ranks=ranks)
            return working_seconds(summary), state

        exact = crank_nicolson(name, 50)
        seconds, state = ours("-ts_type", "cn", "-ts_estimate_error", "false")
        error = error_of(state, exact)
        # The two tolerances are relative to different things, so the stock program gets the
        # loosest that leaves it within three times our error.
        stock, peer, its_error = math.inf, "", math.nan
        for entrant, options in PEERS.items():
            for digits in range(max(4, int(-np.log10(error)) - 1), 15):
                took, state = evolve_stock(bench, 50, "-problem", name, *options.split(),
                                           "-ksp_rtol", 10.0**-digits, ranks=ranks,
                                           limit=min(stock + 3, 600))
                progress(f"  {entrant} to 1e-{digits}: {took:.3g} s")
                if took >= stock:
                    break
                if error_of(state, exact) <= 3 * error:
                    stock, peer, its_error = took, entrant, error_of(state, exact)
                    break
        table.append([f"`{name}`", str(ranks), Number(seconds, " s"), Number(error),
                      Number(stock, f" s, {peer}"), Number(its_error), times(stock / seconds),
                      times(stock / ours()[0])])
    return table


PEERS = {"BoomerAMG": "-pc_type hypre " + " ".join(f"-pc_hypre_boomeramg_{words}" for words in (
             "coarsen_type HMIS", "interp_type ext+i", "P_max 4", "no_CF",
             "relax_type_down SOR/Jacobi", "relax_type_up backward-SOR/Jacobi")),
         "Jacobi": "-pc_type jacobi"}


def crank_nicolson(problem: str, steps: int) -> Any:
    """A built-in heat problem's exactly solved steps, mode by mode."""
    axes, side = int(problem[4]), int(problem.split(":")[1])
    line = (2 * (side + 1) * np.sin(np.pi * np.arange(1, side + 1) / (2 * side + 2))) ** 2
    rates = sum(np.meshgrid(*[line] * axes, sparse=True))
    steady = scipy.fft.dstn(np.ones([side] * axes), 1) / rates
    factor = (2 - 1e-3 * rates) / (2 + 1e-3 * rates)
    return scipy.fft.idstn(steady * (1 - factor**steps), 1).ravel()


def elastic_tower(floors: int) -> tuple[Any, Any]:
    """K and M of concrete cubes of 1 m, five by five to a floor, fixed at the ground."""
    one = {"mass": np.array([[2, 1], [1, 2]]) / 6, "both": np.array([[1, -1], [-1, 1]]),
           "left": np.array([[-1, -1], [1, 1]]) / 2, "right": np.array([[-1, 1], [-1, 1]]) / 2}

    def integral(left: int, right: int) -> Any:
        """Of the shape functions' products, differentiated along these axes."""
        total = sp.identity(1)
        for axis, cells in enumerate((5, 5, floors)):
            kind = ["mass", "left", "right", "both"][(axis == left) + 2 * (axis == right)]
            line = np.zeros((cells + 1, cells + 1))
            for cell in range(cells):
                line[cell:cell + 2, cell:cell + 2] += one[kind]
            total = sp.kron(sp.csr_matrix(line[1:, 1:] if axis == 2 else line), total, "csr")
        return total

    lame, shear, density = 8.3e9, 12.5e9, 2400
    unit = np.eye(3)
    stiffness = sum(
        sp.kron(integral(i, j), lame * np.outer(unit[i], unit[j])
                + shear * (np.outer(unit[j], unit[i]) + (i == j) * unit))
        for i in range(3) for j in range(3))
    return stiffness, sp.kron(density * integral(-1, -1), sp.identity(3))


def tower(bench: Bench) -> Table:
    """1,000 `newmark` steps of a slender tower: no solver named, against `-pc_type cholesky`."""
    stiffness, mass = elastic_tower(max(2, round(60 * bench.options.scale)))
    rows = stiffness.shape[0]
    options = ["-order", 2, "-ts_type", "newmark", "-stiffness", save(bench, "K", stiffness),
               "-mass", save(bench, "M", mass), "-rayleigh", "0.3,0.002", "-signal", "sine:1",
               "-input_matrix", save(bench, "B", -mass @ (np.arange(rows) % 3 == 0)[:, None]),
               "-ts_dt", 0.01]
    table: Table = [["Unknowns", "Ranks", "Chosen", "No solver named", "`-pc_type cholesky`",
                     "Times as fast"]]
    for ranks in bench.options.ranks:
        ours, state = evolve(bench, 1000, *options, ranks=ranks)
        # PETSc's own factorisation is for one rank.
        package = ["-pc_factor_mat_solver_type", "mumps"] if ranks > 1 else []
        named, other = evolve(bench, 1000, *options, "-pc_type", "cholesky", *package, ranks=ranks)
        assert error_of(state, other) < 1e-5, "the two runs differ"
        table.append([f"{rows:,}", str(ranks), ours["preconditioner"],
                      Number(working_seconds(ours), " s"), Number(working_seconds(named), " s"),
                      times(working_seconds(named) / working_seconds(ours))])
    return table
