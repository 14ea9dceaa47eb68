"""The benchmarks still run, and compare like with like. Nothing here depends on a time."""

import argparse

import numpy as np
import pytest
import scipy.sparse

import stepping
from harness import BIN, poisson
from programs import Bench
from regression.references import scipy_iterations
from tables import Number, markdown, mean_of
from time_to_solution import write_system


@pytest.fixture
def bench(tmp_path):
    return Bench(argparse.Namespace(build=BIN.parent, scale=0), tmp_path)


def test_several_runs_give_a_range():
    runs = [[["a", "b"], [mean_of([2, None, 8]), last]]
            for last in (Number(5), Number(3.14159), "no")]
    assert markdown(runs) == "| a | b |\n| --- | --- |\n| 4× | 3.14 to 5 or no |"


@pytest.mark.skipif(not (BIN / "peers_benchmark").exists(), reason="needs hypre's headers")
def test_the_peers_solve_the_system_in_the_file(bench):
    matrix = poisson(12, 10, 9)
    write_system(bench.folder / "a.petsc", matrix, np.ones(1080))
    plain = scipy_iterations(matrix, "cg", scipy.sparse.eye(1080, format="csc"))

    def peer(name, ranks):
        line = bench.lines("peers_benchmark", "-system", "a.petsc", "-grid", "12,10,9",
                           "-entrant", name, "-cap", 100, ranks=ranks)[0]
        assert line["residual"] <= 1e-8
        return line["iterations"]

    assert abs(peer("jacobi", 1) - plain) <= 1
    assert peer("pfmg:red_black", 2) < plain / 3


def test_the_stock_steppers_take_the_steps_that_evolve_does(bench):
    for problem, method in ("heat3d:12", "cn"), ("wave3d:12", "leapfrog"):
        _, ours = stepping.evolve(bench, 5, "-problem", problem, "-signal", "step", "-ts_type",
                                  method)
        _, stock = stepping.evolve_stock(bench, 5, "-problem", problem, "-ksp_rtol", 1e-10, ranks=2)
        assert stepping.error_of(stock, ours) < 1e-6
        if method == "cn":
            assert stepping.error_of(stock, stepping.crank_nicolson(problem, 5)) < 1e-8
