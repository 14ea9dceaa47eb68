"""Result files of every kind that `diasolve report` draws, made by the program itself."""

import shutil

import h5py
import numpy as np
from harness import poisson, run, save_matrix, succeed

# Markup, an entity, a formula for matplotlib and letters that its font lacks.
ODD_NAME = "<img src=x onerror=alert(1)>&amp;$\\q$\"行列"


def solve(folder):
    """Stopped once and resumed."""
    arguments = ("solve", "-problem", "diffusion2d:40", "-pc_type", "jacobi", "-output", "solve.h5")
    assert run(folder, *arguments, "-ksp_max_it", 50).code == 3
    shutil.copy(folder / "solve.checkpoint.h5", folder / "checkpoint.h5")
    succeed(folder, *arguments, "-resume")


def failed(folder):
    save_matrix(folder / f"{ODD_NAME}.mtx", poisson(30, 30))
    assert run(folder, "solve", "-matrix", f"{ODD_NAME}.mtx", "-ksp_max_it", 20,
               "-pc_type", "jacobi", "-output", f"{ODD_NAME}.h5").code == 3


def simulated(folder):
    succeed(folder, "solve", "-problem", "diffusion2d:24", "-dia_device", "mlu270,asap3,zcu102",
            "-output", "simulated.h5", ranks=3)


def evolve(folder):
    succeed(folder, "evolve", "-problem", "wave2d:48", "-ts_max_steps", 60, "-snapshot_every", 5,
            "-probe", "1176,1186", "-output", "evolve.h5")


def compare(folder):
    succeed(folder, "compare", "-problem", "diffusion2d:24", "-output", "compare.h5")


def long_log(folder, rows=1_000_000):
    """The solve's log, repeated. One row's residual is a spike of 1e6."""
    shutil.copy(folder / "solve.h5", folder / "long.h5")
    with h5py.File(folder / "long.h5", "r+") as result:
        log = {name: np.resize(column[...], rows) for name, column in result["log"].items()}
        log["iteration"] = np.arange(rows)
        log["residual"] = np.geomspace(1, 1e-8, rows) * (1.5 + np.sin(np.arange(rows)))
        log["residual"][rows // 3] = 1e6
        log["event"] = (np.arange(rows) % 50 == 0).astype(np.int64)
        log["event"][rows // 2] = 2
        del result["log"]
        for name, column in log.items():
            result[f"log/{name}"] = column
        result.attrs.update(iterations=rows - 1, resumed_from=rows // 2)


def make_all(folder):
    """Each page's name, and the results on it."""
    for make in (solve, failed, simulated, evolve, compare, long_log):
        make(folder)
    pages = {name: [f"{name}.h5"]
             for name in ("solve", "checkpoint", "simulated", "evolve", "compare", "long")}
    pages["failed"] = [f"{ODD_NAME}.h5"]
    pages["overlay"] = ["solve.h5", f"{ODD_NAME}.h5", "simulated.h5", "evolve.h5", "compare.h5"]
    return pages
