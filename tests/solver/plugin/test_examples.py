"""Programs that know nothing of diasolve, with the plugin's flags and without."""

import functools
import re
import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg

from harness import BIN, MPIEXEC, ROOT, petsc4py_is_ours, poisson, relative_residual, succeed

SIDE = 14
PLUGIN = f"-dll_append {BIN.parent / 'lib' / 'libdiasolve.so'} -dia_view"


needs_petsc4py = pytest.mark.skipif(
    not petsc4py_is_ours(), reason="needs a petsc4py on this PETSc, and no sanitizers")


@functools.cache
def expected(problem):
    """The norm and the largest entry of the answer, by SciPy's LU."""
    matrix = (SIDE + 1) ** 2 * poisson(SIDE, SIDE, SIDE)
    x = np.arange(1, SIDE + 1) / (SIDE + 1)
    u = 1 + np.einsum("i,j,k", x, x, x).ravel()
    if problem == "heat":
        matrix = scipy.sparse.identity(SIDE ** 3) + 0.001 * matrix
    factors = scipy.sparse.linalg.splu(matrix.tocsc())
    for _ in range(5 if problem == "heat" else 1):
        u = factors.solve(u)
    return np.linalg.norm(u), u.max()


def run_example(name, flags, ranks):
    """Checks the answer against SciPy's, and gives the iteration count and the finished process."""
    problem, language = name.split(".")
    program = ([sys.executable, ROOT / "examples" / name] if language == "py"
               else [BIN / f"{problem}_example"])
    launcher = [MPIEXEC, "-n", str(ranks)] if ranks > 1 else []
    done = subprocess.run([*launcher, *program, "-n", str(SIDE), *flags.split()], text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=240)
    assert done.returncode == 0, done.stderr
    iterations, *answer = re.search(r"iterations (\d+), norm (\S+), largest (\S+)",
                                    done.stdout).groups()
    assert [float(figure) for figure in answer] == pytest.approx(expected(problem), rel=1e-7)
    return int(iterations), done


@pytest.mark.parametrize("name, ranks", [
    ("poisson.c", 1), ("poisson.c", 2), ("heat.c", 1), ("heat.c", 2),
    pytest.param("poisson.py", 2, marks=needs_petsc4py),
    pytest.param("heat.py", 1, marks=needs_petsc4py)])
def test_the_flags_change_no_answer(name, ranks):
    stock, _ = run_example(name, "", ranks)
    for flags in ("-dm_mat_type aijdia -ksp_type diacg", "-mat_seqaij_type seqaijdia -dia_verify"):
        iterations, done = run_example(name, f"{PLUGIN} {flags}", ranks)
        assert abs(iterations - stock) <= 2
        assert done.stdout.count("diasolve: rank") == done.stdout.count(", 1 plans") >= ranks
        assert "warning" not in done.stderr


@pytest.mark.parametrize("preconditioner", ["gamg", "mg -pc_mg_galerkin"])
def test_multigrid_runs_on_aijdia(preconditioner):
    flags = f"-pc_type {preconditioner}"
    stock, _ = run_example("poisson.c", flags, 2)
    iterations, done = run_example("poisson.c", f"{PLUGIN} -dm_mat_type aijdia {flags}", 2)
    assert abs(iterations - stock) <= 1
    assert "on host" in done.stdout


def test_an_accelerator_serves_a_time_stepper():
    _, done = run_example("heat.c", f"{PLUGIN} -ksp_type diacg -dia_device mlu270,host", 2)
    assert done.stdout.count("on mlu270") == done.stdout.count("on host") == 1
    assert "warning" not in done.stderr


def test_a_device_that_never_multiplied_gets_one_warning():
    _, done = run_example("poisson.c", f"{PLUGIN} -dia_device mlu270", 2)
    assert done.stderr.count("diasolve: warning") == 1
    assert "-dia_device mlu270 was never used" in done.stderr


def logged(done, event):
    """An event's count and flops in -log_view."""
    row = next(line for line in done.stdout.splitlines() if line.startswith(event + " ")).split()
    return int(row[1]), float(row[5])


@pytest.mark.parametrize("flags, event, per_row", [
    ("-dm_mat_type aijdia", "DiaMult", 0), ("-ksp_type diacg", "DiaSweep", 20)])
def test_log_view_counts_our_flops(flags, event, per_row):
    iterations, done = run_example("poisson.c", f"{PLUGIN} {flags} -log_view", 1)
    count, flops = logged(done, event)
    assert abs(count - iterations) <= 2
    each = 2 * poisson(SIDE, SIDE, SIDE).nnz + (per_row - 1) * SIDE ** 3
    assert flops == pytest.approx(count * each, rel=0.01)
    assert logged(done, "DiaPlan") == (1, 0)


@needs_petsc4py
def test_vec_load_reads_a_result(tmp_path):
    succeed(tmp_path, "solve", "-problem", "poisson2d:9", ranks=2)
    program = """
from petsc4py import PETSc
x = PETSc.Vec().create()
x.setName("x")
x.load(PETSc.Viewer().createHDF5("diasolve.h5", "r"))
print(*x.array.tolist())
"""
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert relative_residual(poisson(9, 9), np.array(printed.split(), dtype=float)) <= 1e-8
