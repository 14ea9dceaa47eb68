"""Prints every measured figure of docs/performance.md, as Markdown tables."""

import argparse
import os
import statistics
import time
from pathlib import Path

import plugin_benchmark
import read_benchmark
import sharing
import stepping
import time_to_solution
from programs import DATA, Bench, Section, print_sections
from tables import Number, Table, mean_of, times

STENCILS = {"Constant stencils": ["poisson3d:160", "poisson27:112"],
            "Varying stencils": ["diffusion2d:2048", "diffusion3d:160", "diffusion27:112"]}
REAL_SETS = {"Banded matrices": ["banded"], "General matrices": ["general"]} if DATA else {}


def multiply(bench: Bench) -> Table:
    """How many times as fast the host's multiply is, and its planning in AIJ multiplies."""
    table: Table = [["Matrices", "Over AIJ", "Over the best peer", "The least", "Of a triad",
                     "Planning", "MKL"]]
    sets = {name: list(map(bench.sized, problems)) for name, problems in STENCILS.items()}
    held = {f"{name}, as `solve` holds them": [*sets[name], "-held"] for name in STENCILS}
    for name, sources in (sets | held | REAL_SETS).items():
        lines = bench.lines("multiply_benchmark", *sources, "-json", "-turns", 4)
        over_best = [line["over_best"] for line in lines]
        table.append([name, mean_of([line["over_aij"] for line in lines]), mean_of(over_best),
                      times(min(over_best)), mean_of([line["of_triad"] for line in lines]),
                      Number(max(line["planning"] for line in lines)),
                      "yes" if lines[0]["mkl"] else "no"])
    return table


def iteration(bench: Bench) -> Table:
    """How many times as fast an iteration of `diacg` is as one of `cg`, both with Jacobi."""
    table: Table = [["Matrices", "Ranks", "Over `cg`", "Bytes a row", "Of a triad"]]
    for name, problems in STENCILS.items():
        for ranks in bench.options.ranks:
            lines = [bench.lines("solver_benchmark", "-problem", problem, ranks=ranks)[0]
                     for problem in map(bench.sized, problems)]
            table.append([name, str(ranks), mean_of([line["cg"] / line["diacg"] for line in lines]),
                          ", ".join(f"{line['bytes'] / line['rows']:.0f}" for line in lines),
                          mean_of([line["bytes"] / line["diacg"] / line["triad"]
                                   for line in lines])])
    return table


def merge_path(bench: Bench) -> Table:
    """Nanoseconds a nonzero on two threads, as the rows' lengths spread."""
    return [["Lengths' deviation over their mean", "Merge path", "Even split of the rows"],
            *([Number(line["variation"]), Number(1e9 * line["merge"]), Number(1e9 * line["split"])]
              for line in bench.lines("merge_benchmark", 2))]


def plugin(bench: Bench) -> Table:
    """Time in `KSPSolve` of the example programs with Jacobi, and the gain from each flag."""
    side = int(bench.sized("cube:128").split(":")[1])
    options = argparse.Namespace(build=bench.options.build, n=side, ranks=1, steps=2)
    table: Table = [["Program", "PETSc's CG", "`-dm_mat_type aijdia`", "`-ksp_type diacg`"]]
    for program in ("poisson.c", "heat.c"):
        stock, *others = plugin_benchmark.race(program, options).values()
        table.append([f"`{program}`, {side}³", Number(stock[0], " s"),
                      *(times(stock[0] / other[0]) for other in others)])
    return table


def reading(bench: Bench) -> Table:
    """Reading Matrix Market files of 17-digit values, on one rank."""
    table: Table = [["Millions of entries", "Nanoseconds an entry", "Peak bytes an entry",
                     "Over SciPy"]]
    file = bench.folder / "matrix.mtx"
    for millions in (1, 10):
        entries = millions * bench.options.scale ** 3 * 1e6
        bench.lines("read_benchmark", file, entries, "sorted")
        os.sync()  # or write-back competes with the reading
        read = read_benchmark.read_once(bench.options.build / "bin" / "read_benchmark", file, 1)
        gain = read_benchmark.scipy_seconds(file) / read.seconds if millions == 1 else None
        table.append([f"{entries / 1e6:.2g}", Number(1e9 * read.seconds / read.entries),
                      Number(read.memory / read.entries), times(gain)])
    return table


def plain_write_seconds(path: Path, content: bytes) -> float:
    start = time.perf_counter()
    with open(path, "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return time.perf_counter() - start


def checkpoint(bench: Bench) -> Table:
    """One checkpoint of CG, beside a plain write and fsync of as many bytes."""
    problem = bench.sized("diffusion3d:128")
    writing = []
    # Seven checkpoints more, in runs that both end unconverged.
    for every in (1000, 1):
        writing.append(bench.run(
            "diasolve", "solve", "-problem", problem, "-ksp_type", "diacg", "-pc_type", "jacobi",
            "-ksp_max_it", 8, "-checkpoint_every", every, "-json", "-output", f"{every}.h5"
        ).summary["seconds"]["write"])
    each = (writing[1] - writing[0]) / 7
    content = (bench.folder / "1.checkpoint.h5").read_bytes()
    plain = statistics.median(plain_write_seconds(bench.folder / f"plain{k}", content)
                              for k in range(3))
    for file in bench.folder.iterdir():
        file.unlink()
    return [["Problem", "Megabytes", "Checkpoint", "Over a plain write"],
            [f"`{problem}`", Number(len(content) / 1e6), Number(1e3 * each, " ms"),
             times(each / plain)]]


def simulators(bench: Bench) -> Table:
    """Wall time of a simulated device's multiply, for the slowest of the matrices."""
    lines = bench.lines("replay_benchmark", bench.sized("diffusion3d:48"),
                        *(sources[0] for sources in REAL_SETS.values()))
    table: Table = [["Device", "The first, simulated", "A replay, in AIJ multiplies"]]
    for device in dict.fromkeys(line["device"] for line in lines):
        own = [line for line in lines if line["device"] == device]
        table.append([f"`{device}`", Number(max(line["first"] for line in own), " s"),
                      Number(max(line["replay"] / line["aij"] for line in own))])
    return table


def model(bench: Bench) -> Table:
    """The host's modelled time over the wall time of a whole solve, with measured bandwidths."""
    table: Table = [["Problem", "Preconditioner",
                     *(f"Ranks: {ranks}" for ranks in bench.options.ranks)]]
    for problem, preconditioner in (("diffusion3d:128", "jacobi"), ("poisson3d:128", "jacobi"),
                                    ("diffusion27:96", "jacobi"), ("diffusion3d:160", "diamg")):
        table.append([f"`{bench.sized(problem)}`", f"`{preconditioner}`"])
        for ranks in bench.options.ranks:
            # A shared machine's bandwidth drifts, so it is measured before each solve.
            bench.lines("diasolve", "devices", "-measure", "-output", "here.json")
            summary = bench.diasolve("solve", "-problem", bench.sized(problem), "-pc_type",
                                     preconditioner, "-dia_machine", "here.json", ranks=ranks)
            table[-1].append(
                Number(summary["modelled"]["seconds"]["total"] / summary["seconds"]["solve"]))
    return table


SECTIONS: dict[str, Section] = time_to_solution.SECTIONS | {
    section.__name__: section
    for section in (multiply, iteration, sharing.columns, sharing.threads, merge_path,
                    stepping.leapfrog, stepping.implicit, stepping.tower, plugin, reading,
                    checkpoint, simulators, model)}

if __name__ == "__main__":
    parser = time_to_solution.add_options(argparse.ArgumentParser(description=__doc__))
    parser.add_argument("--heat", nargs="+", default=["heat3d:96", "heat2d:1024"],
                        help="the problems of the section implicit")
    print_sections(parser, SECTIONS)
