"""The module as a part of someone's process: threads, signals, memory, MPI and PETSc."""

import ctypes
import gc
import importlib.util
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import diasolve
from harness import launcher, petsc4py_is_ours, poisson, relative_residual

HERE = Path(__file__).parent
needs_mpi4py = pytest.mark.skipif(not importlib.util.find_spec("mpi4py"), reason="needs mpi4py")


def test_another_thread_runs_during_a_solve_and_ctrl_c_stops_it():
    # Unstopped, this would take hours.
    matrix = poisson(200_000)
    solver = diasolve.Solver(matrix, max_iterations=10 ** 9,
                             options="-ksp_type richardson -pc_type jacobi")
    timer = threading.Timer(0.2, os.kill, (os.getpid(), signal.SIGINT))
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            solver.solve(np.ones(200_000))
    finally:
        signal.signal(signal.SIGINT, earlier)
    assert solver.solve(np.zeros(200_000)).converged


def test_threads_take_turns():
    matrix = poisson(15, 15)
    shared = diasolve.Solver(matrix)

    def work(name):
        own = diasolve.solve(matrix, np.ones(225), options=f"-pc_type {name}",
                             callback=lambda *_: None)
        assert relative_residual(matrix, shared.solve(np.ones(225)).x) <= 1e-8
        return own.summary["preconditioner"]

    names = ["jacobi", "icc", "diamg", "none"] * 4
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(work, names)) == names


class Heap(ctypes.Structure):
    _fields_ = [(name, ctypes.c_size_t) for name in
                "arena ordblks smblks hblks hblkhd usmblks fsmblks uordblks fordblks keep".split()]


def memory_in_use():
    """Bytes from malloc, and Python's own blocks."""
    gc.collect()
    mallinfo = ctypes.CDLL(None).mallinfo2
    mallinfo.restype = Heap
    heap = mallinfo()
    return np.array([heap.uordblks + heap.hblkhd, sys.getallocatedblocks()])


def test_a_thousand_solvers_leave_nothing_behind():
    matrix, b = poisson(6, 6), np.ones(36)
    choices = ["", "-pc_type diamg", "-ksp_type gmres", "-pc_type jacobi -pc_factor_levels 1"]

    def make_and_drop(count):
        for options in choices * (count // len(choices)):
            try:
                diasolve.Solver(matrix, options=options).solve(b)
            except ValueError:
                assert "levels" in options

    make_and_drop(100)
    before = memory_in_use()
    make_and_drop(1000)
    # Less than the smallest block for each solver.
    assert (memory_in_use() - before < [16_000, 250]).all()


def run_script(name, *arguments, ranks=1):
    done = subprocess.run([*launcher(ranks), sys.executable, HERE / name, *arguments], text=True,
                          stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    assert (done.returncode, done.stdout, done.stderr) == (0, "done\n", "")


@needs_mpi4py
@pytest.mark.skipif(not petsc4py_is_ours(), reason="needs a petsc4py on this PETSc")
@pytest.mark.parametrize("first", ["diasolve", "petsc4py"])
def test_it_lives_beside_petsc4py_and_mpi4py(first):
    run_script("beside_petsc4py.py", first)


@needs_mpi4py
def test_each_rank_gives_its_own_rows(tmp_path):
    run_script("on_three_ranks.py", tmp_path / "run.h5", ranks=3)
    assert relative_residual(poisson(11, 10), diasolve.load(tmp_path / "run.h5").x) <= 1e-8
