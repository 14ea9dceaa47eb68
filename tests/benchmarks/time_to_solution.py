"""Set-up and solve to a true 1e-8: diasolve with no options, beside PETSc and hypre."""

import argparse
import csv
import math
import signal
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import scipy.io
import scipy.sparse

from programs import DATA, Bench, Section, Skipped, print_sections, progress, working_seconds
from tables import Cell, Number, Table, mean_of, times

FAMILIES = ["pfmg", "boomeramg", "incomplete", "direct", "jacobi"]
# The peers stop on their own recurrences, so their true residuals get some slack.
PEER_RESIDUAL = 2e-8


@dataclass
class Result:
    name: str = ""
    seconds: float = math.inf  # if it did not converge in time
    iterations: int = 0

    def cells(self) -> list[Cell]:
        if math.isinf(self.seconds):
            return ["unsolved" if self.name else "", ""]
        return [Number(self.seconds), Number(self.iterations)]

    def gain_over(self, peer: "Result") -> float | None:
        return None if math.isinf(self.seconds + peer.seconds) else peer.seconds / self.seconds


def solve(bench: Bench, *arguments: object, ranks: int = 1) -> tuple[Result, Any]:
    done = bench.run("diasolve", "solve", *arguments, "-json", "-output", "run.h5", ranks=ranks,
                     limit=bench.options.cap + 30)
    for leftover in bench.folder.glob("run.*"):
        leftover.unlink()
    summary = done.summary
    result = Result(f"{summary['solver']}, {summary['preconditioner']}" if summary else "stopped")
    if done.code == 0:
        result.seconds, result.iterations = working_seconds(summary), summary["iterations"]
    progress(f"{arguments[1]} on {ranks}: {result}")
    return result, summary


def race_peers(bench: Bench, system: list[object], rows: int, cap: float, ranks: int = 1,
               in_full: tuple[str, ...] = ()) -> dict[str, Result]:
    """Each family's best. An entrant is stopped once it cannot be the best of all or, for the
    families `in_full`, the best of its family."""
    best = {family: Result() for family in FAMILIES}
    entrants = bench.lines("peers_benchmark", *system)[0] if bench.options.peers else []
    for family in bench.options.peers:
        if family == "direct" and rows > bench.options.direct_up_to:
            continue
        for name in (name for name in entrants if name.split(":")[0] == family):
            rivals = [best[family]] if family in in_full else list(best.values())
            limit = min(cap, *(rival.seconds for rival in rivals))
            done = bench.run("peers_benchmark", *system, "-entrant", name, "-cap", limit,
                             ranks=ranks)
            stopped = done.code in (-signal.SIGALRM, 128 + signal.SIGALRM)
            said = f"over {limit:.3g} s" if stopped else done.out.strip() or done.err[:500]
            progress(f"  {name}: {said}")
            best[family].name = best[family].name or name
            found = done.summary if done.code == 0 else {"residual": 1}
            if found["residual"] <= PEER_RESIDUAL and found["seconds"] < best[family].seconds:
                best[family] = Result(name, found["seconds"], found["iterations"])
    return best


def fastest(results: dict[str, Result]) -> Result:
    best = min(results.values(), key=lambda result: result.seconds)
    return best if math.isfinite(best.seconds) else Result()


def chosen(bench: Bench, name: str) -> bool:
    return not bench.options.only or name in bench.options.only


def grids(bench: Bench) -> Table:
    """Grid systems: seconds and iterations, and how many times as fast diasolve is."""
    if not bench.options.systems:
        raise Skipped("give --systems FOLDER")
    files = sorted(bench.options.systems.resolve().glob("*.petsc"))
    given = dict(word.split("=") for word in bench.options.grid)
    table: Table = [["System", "Ranks", "Chosen", "diasolve", "its", "BoomerAMG", "its", "PFMG",
                     "its", "Best peer", "Over BoomerAMG", "Over PFMG", "Over the best"]]
    for ranks in bench.options.ranks:
        gains = []
        for file in (file for file in files if chosen(bench, file.stem)):
            ours, summary = solve(bench, "-matrix", file, ranks=ranks)
            grid = given.get(file.stem, summary.get("solver_grid"))
            system = ["-system", file, *(["-grid", grid.replace("x", ",")] if grid else [])]
            peers = race_peers(bench, system, summary.get("rows", 0), bench.options.cap, ranks,
                               in_full=("pfmg", "boomeramg"))
            rivals = [peers["boomeramg"], peers["pfmg"], fastest(peers)]
            gains.append([ours.gain_over(rival) for rival in rivals])
            table.append([file.stem, str(ranks), ours.name, *ours.cells(), *rivals[0].cells(),
                          *rivals[1].cells(), rivals[2].name, *map(times, gains[-1])])
        table.append(["Geometric mean, where both solve", str(ranks), *[""] * 8,
                      *(mean_of([row[k] for row in gains]) for k in range(3))])
    return table


def write_system(path: Path, matrix: Any, b: Any) -> None:
    """PETSc's binary format, with 32-bit indices."""
    rows = scipy.sparse.csr_matrix(matrix).sorted_indices()
    whole = [[1211216, *rows.shape, rows.nnz], np.diff(rows.indptr), rows.indices]
    path.write_bytes(np.concatenate(whole).astype(">i4").tobytes()
                     + rows.data.astype(">f8").tobytes()
                     + np.array([1211214, len(b)], ">i4").tobytes() + b.astype(">f8").tobytes())


def matrices(bench: Bench) -> Table:
    """Public square matrices with b = ones, on one rank, against the best peer for each."""
    if DATA is None:
        raise Skipped("set DIASOLVE_TEST_DATA")
    with open(DATA / "matrices" / "MANIFEST.tsv", newline="") as stream:
        listed = [row for row in csv.DictReader(stream, delimiter="\t")
                  if row["rows"] == row["cols"] and chosen(bench, row["name"])]
    converted = bench.options.build / "benchmark-systems"
    converted.mkdir(exist_ok=True)
    table: Table = [["Matrix", "Chosen", "diasolve", "its", "Best peer", "Its seconds", "its",
                     "Over the best"]]
    gains = []
    for row in listed:
        file, rows = converted / f"{row['name']}.petsc", int(row["rows"])
        if not file.exists():
            source = DATA / "matrices" / f"{row['name']}.mtx.gz"
            write_system(file, scipy.io.mmread(str(source)), np.ones(rows))
        best = fastest(race_peers(bench, ["-system", file], rows, bench.options.cap / 10))
        if best.name:
            ours, _ = solve(bench, "-matrix", file)
            gains.append(ours.gain_over(best))
            table.append([row["name"], ours.name, *ours.cells(), best.name, *best.cells(),
                          times(gains[-1])])
        else:
            table.append([row["name"], "", "", "", "none solves it", "", "", ""])
    return [*table, ["Geometric mean, where both solve", *[""] * 6, mean_of(gains)]]


def sizes(bench: Bench) -> Table:
    """How iterations and time grow with the grid, on one rank."""
    table: Table = [["Problem", "Chosen", "Seconds", "Iterations", "Nanoseconds a row"]]
    for name in ("poisson3d", "diffusion3d"):
        for problem in (bench.sized(f"{name}:{side}") for side in bench.options.sides):
            ours, summary = solve(bench, "-problem", problem)
            each = Number(1e9 * ours.seconds / summary["rows"]) if ours.iterations else ""
            table.append([f"`{problem}`", ours.name, *ours.cells(), each])
    return table


def ranks(bench: Bench) -> Table:
    """Iterations by the number of ranks."""
    counts = [1, 2, 3, 4, 8]
    table: Table = [["Problem", *map(str, counts)]]
    for problem in map(bench.sized, ["poisson3d:80", "diffusion3d:80"]):
        results = [solve(bench, "-problem", problem, ranks=count)[0] for count in counts]
        table.append([f"`{problem}`", *(result.cells()[1] for result in results)])
    return table


def memory(bench: Bench) -> Table:
    """Peak bytes a row of the whole program, on one rank."""
    problem = bench.sized("diffusion3d:160")
    bench.lines("solver_benchmark", "-problem", problem, "-save", "a.petsc")
    table: Table = [[f"`{problem}`", "No options", "`-pc_type jacobi`"]]
    for name, source in (("Generated", ["-problem", problem]),
                         ("From a PETSc binary file", ["-matrix", "a.petsc"])):
        table.append([name])
        # Jacobi has all of its vectors after a few iterations.
        for options in ([], ["-pc_type", "jacobi", "-ksp_rtol", "0.9"]):
            done = bench.run("diasolve", "solve", *source, *options, "-json", "-output", "run.h5")
            table[-1].append(Number(round(done.peak_bytes / done.summary["rows"])))
    return table


SECTIONS: dict[str, Section] = {
    section.__name__: section for section in (grids, matrices, sizes, ranks, memory)}


def add_options(parser: argparse.ArgumentParser) -> argparse.ArgumentParser:
    parser.add_argument("--systems", type=Path, metavar="FOLDER",
                        help="NAME.petsc files, each with A and then b, for the section grids")
    parser.add_argument("--grid", nargs="+", default=[], metavar="NAME=NXxNYxNZ",
                        help="the grid to tell PFMG, in place of the one that diasolve finds")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="these systems or matrices")
    parser.add_argument("--peers", nargs="*", default=FAMILIES, choices=FAMILIES)
    parser.add_argument("--cap", type=float, default=30,
                        help="seconds for an entrant on a grid; on a matrix, a tenth of it")
    parser.add_argument("--direct-up-to", type=int, default=500_000, metavar="ROWS")
    parser.add_argument("--sides", type=int, nargs="+", default=[40, 100, 200])
    return parser


if __name__ == "__main__":
    print_sections(add_options(argparse.ArgumentParser(description=__doc__)), SECTIONS)
