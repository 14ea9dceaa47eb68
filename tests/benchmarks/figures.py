"""Prints every measured figure of docs/performance.md, as Markdown tables."""

import argparse
import os
import statistics
import time
from pathlib import Path
from typing import Any

import h5py
import numpy as np

import plugin_benchmark
import read_benchmark
import time_to_solution
from programs import DATA, Bench, Section, print_sections, working_seconds
from tables import Number, Table, mean_of, times

STENCILS = {"Constant stencils": ["poisson3d:160", "poisson27:112"],
            "Varying stencils": ["diffusion2d:2048", "diffusion3d:160", "diffusion27:112"]}
REAL_SETS = {"Banded matrices": ["banded"], "General matrices": ["general"]} if DATA else {}


def multiply(bench: Bench) -> Table:
    """How many times as fast the host's multiply is, and its planning in AIJ multiplies."""
    table: Table = [["Matrices", "Over AIJ", "Over the best peer", "The least", "Planning", "MKL"]]
    sets = {name: list(map(bench.sized, problems)) for name, problems in STENCILS.items()}
    for name, sources in (sets | REAL_SETS).items():
        lines = bench.lines("multiply_benchmark", *sources, "-json", "-turns", 4)
        over_best = [line["over_best"] for line in lines]
        table.append([name, mean_of([line["over_aij"] for line in lines]), mean_of(over_best),
                      times(min(over_best)), Number(max(line["planning"] for line in lines)),
                      "yes" if lines[0]["mkl"] else "no"])
    return table


def iteration(bench: Bench) -> Table:
    """How many times as fast an iteration of `diacg` is as one of `cg`, both with Jacobi."""
    table: Table = [["Matrices", *(f"Ranks: {ranks}" for ranks in bench.options.ranks)]]
    for name, problems in STENCILS.items():
        table.append([name])
        for ranks in bench.options.ranks:
            lines = [bench.lines("solver_benchmark", "-problem", problem, ranks=ranks)[0]
                     for problem in map(bench.sized, problems)]
            table[-1].append(mean_of([line["cg"] / line["diacg"] for line in lines]))
    return table


def stored(bench: Bench, name: str) -> Any:
    with h5py.File(bench.folder / "run.h5") as result:
        return result[name][...]


def error_of(state: Any, reference: Any) -> float:
    return float(np.linalg.norm(state - reference) / np.linalg.norm(reference))


def evolve(bench: Bench, problem: str, steps: int, *options: object) -> tuple[float, Any]:
    summary = bench.diasolve("evolve", "-problem", problem, "-signal", "step",
                             "-ts_max_steps", steps, *options)
    return working_seconds(summary), stored(bench, "x")


def evolve_stock(bench: Bench, problem: str, steps: int, *options: object) -> tuple[float, Any]:
    line = bench.lines("stock_stepping", "-problem", problem, "-steps", steps, "-state", "x",
                       *options)[0]
    return line["seconds"], np.fromfile(bench.folder / "x")


def stepping(bench: Bench) -> Table:
    """`evolve` against stock PETSc programs. An error is the distance from exactly solved steps."""
    heat, wave, steps = bench.sized("heat3d:96"), bench.sized("wave3d:160"), 20
    _, exact = evolve(bench, heat, steps, "-ksp_rtol", 1e-12)
    ours, state = evolve(bench, heat, steps)
    # The two tolerances are relative to different things, so the stock program gets the loosest
    # that leaves it within three times our error.
    our_error = error_of(state, exact)
    for digits in range(max(4, int(-np.log10(our_error)) - 2), 13):
        stock, state = evolve_stock(bench, heat, steps, "-ksp_rtol", 10.0 ** -digits)
        if error_of(state, exact) <= 3 * our_error:
            break
    table: Table = [
        ["Work", "diasolve", "Its error", "Stock PETSc", "Its error", "Times as fast"],
        [f"{steps} `cn` steps of `{heat}`", Number(ours, " s"), Number(our_error),
         Number(stock, " s"), Number(error_of(state, exact)), times(stock / ours)]]

    _, exact = evolve(bench, wave, steps, "-ts_type", "leapfrog")
    ours = 1e3 * stored(bench, "log/seconds")[1:].mean()
    stock, state = evolve_stock(bench, wave, steps)
    assert error_of(state, exact) < 1e-10, "the two leapfrog runs differ"
    stock *= 1e3 / steps
    return [*table, [f"A `leapfrog` step of `{wave}`", Number(ours, " ms"), "",
                     Number(stock, " ms"), "", times(stock / ours)]]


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


SECTIONS: dict[str, Section] = time_to_solution.SECTIONS | {
    section.__name__: section
    for section in (multiply, iteration, stepping, plugin, reading, checkpoint, simulators)}

if __name__ == "__main__":
    parser = time_to_solution.add_options(argparse.ArgumentParser(description=__doc__))
    print_sections(parser, SECTIONS)
