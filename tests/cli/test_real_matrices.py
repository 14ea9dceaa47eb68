"""Solves on the SuiteSparse matrices, checked by SciPy."""

import csv
import re

import numpy as np
import pytest

from harness import DATA, load_matrix, needs_data, real_matrix_path, relative_residual, run, succeed

pytestmark = needs_data
OUT_OF_REACH = ["nos2", "nos7"]


def positive_definite():
    if DATA is None:
        return []
    with open(DATA / "matrices" / "MANIFEST.tsv") as manifest:
        return [
            row["name"]
            for row in csv.DictReader(manifest, delimiter="\t")
            if row["spd"] == "yes" and row["name"] not in OUT_OF_REACH
        ]


def solved(folder, name, *options, ranks=1):
    done = succeed(folder, "solve", "-matrix", real_matrix_path(name), *options, ranks=ranks)
    assert relative_residual(load_matrix(real_matrix_path(name)), done.dataset("x")) <= 1e-8
    return done.summary


@pytest.mark.parametrize("name", positive_definite())
def test_diacg_takes_as_many_iterations_as_petscs_cg(tmp_path, name):
    ours = solved(tmp_path, name, "-pc_type", "jacobi")
    assert ours["solver"] == "diacg"
    # PETSc's own count, of its first pass, before any refinement of ours.
    stock = succeed(
        tmp_path,
        "solve",
        "-matrix",
        real_matrix_path(name),
        "-ksp_type",
        "cg",
        "-ksp_norm_type",
        "unpreconditioned",
        "-ksp_converged_reason",
        "-dia_kernel",
        "csr_merge",
    )
    theirs = int(re.search(r"iterations (\d+)", stock.err)[1])
    assert abs(ours["iterations"] - theirs) <= max(2, 0.05 * theirs)


@pytest.mark.parametrize("name", OUT_OF_REACH)
def test_a_tolerance_out_of_reach_names_one_that_is_not(tmp_path, name):
    done = run(tmp_path, "solve", "-matrix", real_matrix_path(name))
    done.assert_failed(3, "out of reach")
    advised = re.search(r"-ksp_rtol (\S+)", done.errors[0])[1]
    again = succeed(tmp_path, "solve", "-matrix", real_matrix_path(name), "-ksp_rtol", advised)
    assert (
        relative_residual(load_matrix(real_matrix_path(name)), again.dataset("x"))
        <= float(advised)
        <= 1e-6
    )


@pytest.mark.parametrize("name", ["apache1", "crystm03", "minsurfo", "nos3", "Trefethen_20000"])
def test_the_mlu_reaches_double_accuracy_without_falling_back(tmp_path, name):
    summary = solved(tmp_path, name, "-dia_device", "mlu270", ranks=2)
    assert not summary["fell_back"]
    for device in summary["devices"]:
        assert device["cycles"] > 0 and device["joules"] > 0
        assert device["multiplies"] >= 9 * device["host_multiplies"] or summary["iterations"] < 50


@pytest.mark.parametrize("name, ranks, solver", [
    ("wang4", 2, "diabcgs"), ("sherman1", 2, "diacg"), ("sherman3", 2, "diabcgs"),
    ("apache1", 1, "diacg"), ("bcsstk18", 1, "diacg"), ("G10", 1, "diabcgs")])
def test_the_default_solves_matrices_of_each_kind(tmp_path, name, ranks, solver):
    assert solved(tmp_path, name, ranks=ranks)["solver"] == solver


def test_ranks_do_not_flatter_a_simulated_device(tmp_path):
    # On four ranks, three quarters of these entries lie in other ranks' columns.
    one, four = (
        run(tmp_path, "solve", "-matrix", real_matrix_path("poisson3Da"), "-dia_device", "asap3",
            "-ksp_type", "bcgs", "-pc_type", "jacobi", "-ksp_max_it", 3, "-json", ranks=ranks
            ).summary for ranks in (1, 4))
    assert one["simulated_seconds"] < 4.5 * four["simulated_seconds"]
    for device in four["devices"]:
        assert device["gflops_per_watt"] < 1.5 * one["devices"][0]["gflops_per_watt"]


@pytest.mark.parametrize("name", ["rajat01", "as-caida20071105"])
def test_uneven_rows_are_shared_out_by_work(tmp_path, name):
    done = succeed(tmp_path, "multiply", "-matrix", real_matrix_path(name), ranks=3)
    matrix = load_matrix(real_matrix_path(name))
    assert done.dataset("y") == pytest.approx(matrix @ np.ones(matrix.shape[1]))
    starts = np.cumsum([0] + [device["rows"] for device in done.summary["devices"]])
    work = np.diff(starts + matrix.indptr[starts])
    assert work.max() - work.mean() <= np.diff(matrix.indptr).max()
    assert work.max() <= 1.03 * work.mean()
