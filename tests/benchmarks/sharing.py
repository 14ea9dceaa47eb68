"""The sections on work that is shared: among right-hand sides, and among threads."""

import csv
from typing import Any

import numpy as np

from programs import DATA, Bench, working_seconds
from tables import Number, Table, mean_of, times

COLUMNS = 8
SINGULAR = {"rajat01", "as-caida20071105"}


def general_systems() -> dict[str, tuple[list[str], int]]:
    """The options that name each, and its rows."""
    if DATA is None:
        return {}
    with open(DATA / "matrices" / "MANIFEST.tsv", newline="") as stream:
        return {row["name"]: (["-matrix", str(DATA / "matrices" / f"{row['name']}.mtx.gz")],
                              int(row["rows"]))
                for row in csv.DictReader(stream, delimiter="\t")
                if row["set"] == "general" and row["rows"] == row["cols"]
                and row["name"] not in SINGULAR}


def gains_together(bench: Bench, options: list[str]) -> tuple[float, float]:
    """In the solves alone, and with their set-up."""
    singles = [bench.diasolve("solve", *options, "-rhs", f"{k}.npy") for k in range(COLUMNS)]
    joint = bench.diasolve("solve", *options, "-rhs", "all.npy")
    return (sum(run["seconds"]["solve"] for run in singles) / joint["seconds"]["solve"],
            sum(map(working_seconds, singles)) / working_seconds(joint))


def columns(bench: Bench) -> Table:
    """How many times as fast one run with 8 random right-hand sides is as 8 runs with one."""
    problem = bench.sized("diffusion27:64")
    systems = {f"`{problem}`": (["-problem", problem], int(problem.split(":")[1]) ** 3)}
    table: Table = [["System", "Jacobi, the solves", "Jacobi, with set-up",
                     "No options, with set-up"]]
    gains = []
    for name, (options, rows) in (systems | general_systems()).items():
        loads = np.random.default_rng(1).standard_normal((rows, COLUMNS))
        np.save(bench.folder / "all.npy", loads)
        for k in range(COLUMNS):
            np.save(bench.folder / f"{k}.npy", loads[:, k])
        gains.append([*gains_together(bench, [*options, "-pc_type", "jacobi"]),
                      gains_together(bench, options)[1]])
        table.append([name, *map(times, gains[-1])])
    if DATA:
        table.append(["The general matrices", *(mean_of(list(each)) for each in zip(*gains[1:]))])
    return table


def threads(bench: Bench) -> Table:
    """The seconds of one rank with 2 threads, over those of 2 ranks."""
    table: Table = [["Problem", "Preconditioner", "Generating", "Set-up", "Solve",
                     "Set-up and solve"]]
    jacobi = ["-pc_type", "jacobi", "-ksp_rtol", "1e-2"]
    for problem, options in (("diffusion3d:160", []), ("poisson3d:160", []),
                             ("diffusion27:100", []), ("convection2d:1500", []),
                             ("diffusion3d:128", jacobi)):
        words = ["solve", "-problem", bench.sized(problem), *options]
        turns = [(bench.diasolve(*words, "-dia_threads", 2), bench.diasolve(*words, ranks=2))
                 for _ in range(3)]

        def ratio(*phases: str) -> Any:
            threaded, ranked = (min(sum(run["seconds"][phase] for phase in phases) for run in runs)
                                for runs in zip(*turns))
            return Number(threaded / ranked)

        table.append([f"`{bench.sized(problem)}`", f"`{turns[0][0]['preconditioner']}`",
                      ratio("read"), ratio("plan"), ratio("solve"), ratio("plan", "solve")])
    return table
