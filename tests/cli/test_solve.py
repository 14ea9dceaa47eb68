"""`solve` and `multiply` on generated systems, with every answer checked from the result file."""

import csv
import os
import pty
import subprocess

import h5py
import numpy as np
import pytest
import scipy.sparse as sp
import scipy.sparse.linalg

from harness import command, poisson, relative_residual, run, save_matrix, save_vector, succeed

LOG_COLUMNS = [
    "iteration",
    "residual",
    "seconds",
    "multiply_seconds",
    "halo_seconds",
    "multiplies",
    "gflops",
    "gbytes_per_second",
    "imbalance",
    "simulated_seconds",
    "joules",
]


def solve(folder, matrix, b, *options, ranks=1):
    return succeed(
        folder,
        "solve",
        "-matrix",
        save_matrix(folder / "a.mtx", matrix),
        "-rhs",
        save_vector(folder / "b.txt", b),
        *options,
        ranks=ranks
    )


def neumann(side):
    matrix = poisson(side, side)
    return matrix - sp.diags(np.ravel(matrix.sum(axis=1)))


def test_the_summary_result_and_log_keep_the_contract(tmp_path):
    done = succeed(
        tmp_path,
        "solve",
        "-problem",
        "poisson3d:9x10x11",
        "-output",
        "run.h5",
        "-ksp_monitor",
        ranks=3,
    )
    summary = done.summary
    matrix = poisson(9, 10, 11)
    x = done.dataset("x", "run.h5")
    assert x.dtype == np.float64 and x.shape == (990,)
    assert summary["residual"] == pytest.approx(relative_residual(matrix, x), rel=1e-4)
    assert summary["residual"] <= 1e-8
    expected = dict(
        rows=990,
        columns=990,
        nonzeros=matrix.nnz,
        ranks=3,
        solver="diacg",
        preconditioner="jacobi",
        converged=True,
        resumed_from=0,
        fell_back=False,
    )
    assert {key: summary[key] for key in expected} == expected
    assert set(summary["seconds"]) == {"read", "plan", "solve", "write"}
    assert [device["device"] for device in summary["devices"]] == ["host"] * 3
    assert done.err.count("KSP Residual norm") == summary["iterations"] + 1

    with open(tmp_path / "run.log.csv") as file:
        log = list(csv.DictReader(file))
    assert [int(row["iteration"]) for row in log] == list(range(summary["iterations"] + 1))
    device = summary["devices"][0]
    assert sum(int(row["multiplies"]) for row in log) == (
        device["multiplies"] + device["host_multiplies"]
    )
    with h5py.File(tmp_path / "run.h5") as result:
        assert {key: result.attrs[key] for key in expected} == expected
        assert result.attrs["format_version"] == 1
        assert "-problem poisson3d:9x10x11" in result.attrs["options"]
        for column in LOG_COLUMNS:
            assert list(result["log"][column]) == [float(row[column]) for row in log]
        assert "unpreconditioned" in result["log/residual"].attrs["norm"]
        assert result["devices/2"].attrs["kernel"] == summary["devices"][2]["kernel"]
        assert result["matrix/density"][...].sum() == matrix.nnz
        offsets = list(result["matrix/offsets"])
        assert offsets == [-90, -9, -1, 0, 1, 9, 90]
        assert list(result["matrix/offset_counts"]) == [
            np.count_nonzero(matrix.diagonal(offset)) for offset in offsets
        ]
    assert sorted(os.listdir(tmp_path)) == ["run.h5", "run.log.csv", "run.xdmf"]


@pytest.mark.parametrize("ranks, device", [(1, "host"), (3, "host"), (2, "mlu270,host")])
def test_multiply_takes_a_rectangular_matrix(tmp_path, ranks, device):
    matrix = sp.random(37, 211, 0.1, random_state=1)
    x = np.random.default_rng(2).normal(size=211)
    done = succeed(
        tmp_path,
        "multiply",
        "-matrix",
        save_matrix(tmp_path / "a.mtx", matrix),
        "-vector",
        save_vector(tmp_path / "x.txt", x),
        "-dia_device",
        device,
        ranks=ranks,
    )
    assert done.dataset("y") == pytest.approx(matrix @ x, abs=1e-13 if device == "host" else 1e-5)


@pytest.mark.parametrize(
    "options, ranks",
    [
        (["-dia_threads", 3], 1),
        (["-dia_threads", 2, "-pc_type", "sor"], 2),
        (["-pc_type", "none", "-dia_kernel", "csr_merge", "-dia_threads", 2], 2),
        (["-dia_tune", "-partition", "rows"], 2),
        (["-dia_device", "host,mlu270"], 3),
        (["-ksp_type", "diarefine", "-diarefine_ksp_type", "bcgs"], 1),
        (["-ksp_norm_type", "preconditioned"], 1),
        (["-ksp_type", "preonly", "-pc_type", "lu"], 1),
        (["-pc_type", "eisenstat"], 1),
        (["-ksp_type", "bcgsl"], 2),
        (["-ksp_type", "cg", "-pc_type", "eisenstat"], 1),
        (["-ksp_type", "cg", "-ksp_norm_type", "none"], 1),
        (["-ksp_type", "bicg", "-dia_verify"], 3),
    ],
)
def test_other_ways_to_run_reach_the_tolerance(tmp_path, options, ranks):
    done = succeed(tmp_path, "solve", "-problem", "poisson2d:70x90", *options, ranks=ranks)
    assert relative_residual(poisson(70, 90), done.dataset("x")) <= 1e-8


@pytest.mark.parametrize("device", ["host", "mlu270"])
@pytest.mark.parametrize("size", [0, 1e-15, 1e-200, 1e200])
def test_the_size_of_b_does_not_matter(tmp_path, size, device):
    matrix = poisson(12, 12)
    x = solve(tmp_path, matrix, np.full(144, size), "-dia_device", device).dataset("x")
    assert not x.any() if size == 0 else relative_residual(matrix, x / size) <= 1e-8


@pytest.mark.parametrize("ranks", [1, 3])
def test_zeros_on_the_diagonal(tmp_path, ranks):
    constraints = sp.eye(10, 100, 5)
    saddle = sp.bmat([[poisson(10, 10), constraints.T], [constraints, None]])
    for matrix in saddle, sp.csr_matrix([[0.0, 1], [1, 0]]):
        b = np.arange(1.0, matrix.shape[0] + 1)
        assert (
            relative_residual(matrix, solve(tmp_path, matrix, b, ranks=ranks).dataset("x"), b)
            <= 1e-8
        )


@pytest.mark.parametrize(
    "options, ranks",
    [
        ([], 1),
        ([], 3),
        (["-dia_device", "mlu270"], 1),
        (["-ksp_type", "gmres"], 2),
        (["-ksp_type", "cg"], 1),
    ],
)
def test_a_penalty_row_does_not_hide_the_others(tmp_path, options, ranks):
    matrix = poisson(15, 15).tolil()
    b = np.ones(225)
    matrix[7, 7], b[7] = 1e20, 3.7e20
    exact = scipy.sparse.linalg.spsolve(matrix.tocsc(), b)
    assert solve(tmp_path, matrix, b, *options, ranks=ranks).dataset("x") == pytest.approx(
        exact, rel=1e-4
    )


def test_two_rows_on_three_ranks(tmp_path):
    for device in "host", "mlu270":
        done = solve(tmp_path, [[4.0, 1], [1, 3]], [1, 2], "-dia_device", device, ranks=3)
        assert done.dataset("x") == pytest.approx([1 / 11, 7 / 11], rel=1e-7)


def test_an_indefinite_matrix_moves_on_from_cg_and_says_so(tmp_path):
    matrix = poisson(9, 9) - 1.3 * sp.eye(81)
    done = solve(tmp_path, matrix, np.ones(81), ranks=2)
    assert "indefinite" in done.err and "trying diabcgs" in done.err
    assert done.summary["solver"] == "diabcgs"
    assert relative_residual(matrix, done.dataset("x")) <= 1e-8
    assert list(done.dataset("log/iteration")) == list(range(done.summary["iterations"] + 1))


def test_the_summary_says_when_b_was_not_given(tmp_path):
    solve = ["solve", "-matrix", save_matrix(tmp_path / "a.mtx", poisson(5))]
    assert "b is all ones" in run(tmp_path, *solve).out
    assert "b is all ones" not in run(tmp_path, *solve, "-rhs", "ones").out


def test_inactive_cells_may_be_empty_rows(tmp_path):
    active = (np.arange(150 * 140) % 37 != 5) * 1.0
    matrix = sp.diags(active) @ poisson(150, 140) @ sp.diags(active)
    done = solve(tmp_path, matrix, active, ranks=2)
    assert done.summary["preconditioner"] == "diamg" and not done.err
    assert np.linalg.norm(matrix @ done.dataset("x") - active) <= 1e-8 * np.linalg.norm(active)
    assert not done.dataset("x")[active == 0].any()


def test_a_stalled_device_falls_back_to_the_host_and_says_so(tmp_path):
    # A beam of condition 3e9, with entries that float32 cannot hold.
    scaling = sp.diags(np.random.default_rng(3).uniform(1, 2, 400))
    matrix = scaling @ poisson(400) @ poisson(400) @ scaling
    done = solve(
        tmp_path, matrix, np.ones(400), "-dia_device", "mlu270", "-ksp_rtol", 1e-5, ranks=2
    )
    assert done.summary["fell_back"] and done.err.count("fall back to the host") == 1
    assert relative_residual(matrix, done.dataset("x")) <= 1e-5


def test_a_result_is_the_next_runs_guess(tmp_path):
    succeed(tmp_path, "solve", "-problem", "poisson2d:20", "-ksp_rtol", 1e-10, ranks=2)
    again = succeed(tmp_path, "solve", "-problem", "poisson2d:20", "-guess", "diasolve.h5")
    assert again.summary["iterations"] == 0
    assert relative_residual(poisson(20, 20), again.dataset("x")) <= 1e-10


@pytest.mark.parametrize("ranks", [1, 3])
def test_several_right_hand_sides_share_one_plan(tmp_path, ranks):
    matrix = poisson(11, 13)
    b = np.random.default_rng(4).normal(size=(143, 3))
    b[:, 1] = 0
    done = solve(tmp_path, matrix, b, "-dia_view", "-pc_type", "jacobi", ranks=ranks)
    assert done.dataset("x") == pytest.approx(np.linalg.solve(matrix.toarray(), b).T, abs=1e-6)
    assert done.err.count(" 1 plans, 0 refreshes") == ranks
    assert list(done.dataset("log/iteration")) == list(range(done.summary["iterations"] + 1))


@pytest.mark.parametrize(
    "options, ranks",
    [([], 1), (["-pc_type", "gamg"], 2), (["-ksp_type", "gmres", "-dia_device", "mlu270"], 3)],
)
def test_a_consistent_singular_system_gets_the_solution_of_mean_zero(tmp_path, options, ranks):
    matrix = neumann(12)
    b = np.random.default_rng(5).normal(size=144)
    b -= b.mean()
    done = solve(tmp_path, matrix, b, "-nullspace", "constant", *options, ranks=ranks)
    expected = np.linalg.pinv(matrix.toarray(), 1e-10) @ b
    assert done.dataset("x") == pytest.approx(expected, abs=1e-6)


def test_rows_that_sum_to_zero_are_pointed_out(tmp_path):
    b = np.sin(np.arange(36.0))
    assert "mean of zero" in solve(tmp_path, neumann(6), b - b.mean()).err
    run(tmp_path, "solve", "-problem", "poisson2d:5", "-nullspace", "constant").assert_failed(
        2, "does not sum to zero"
    )


def test_a_result_without_the_null_space_does_not_pass_for_one_with_it(tmp_path):
    b = np.sin(np.arange(36.0))
    solve(tmp_path, neumann(6), b - b.mean())
    again = ["solve", "-matrix", "a.mtx", "-rhs", "b.txt", "-nullspace", "constant", "-resume"]
    run(tmp_path, *again).assert_failed(2, "-nullspace")


@pytest.mark.parametrize("problem", ["poisson2d:8", "convection2d:8"])
def test_a_tolerance_of_zero_keeps_the_best_x(tmp_path, problem):
    done = run(tmp_path, "solve", "-problem", problem, "-ksp_rtol", 0, "-json")
    done.assert_failed(3, "double precision")
    assert done.summary["residual"] < 1e-13


def test_a_terminal_gets_a_progress_line_and_a_pipe_does_not(tmp_path):
    slow = ["solve", "-problem", "poisson2d:300", "-ksp_type", "richardson", "-ksp_max_it", 10**8]
    reader, terminal = pty.openpty()
    with subprocess.Popen(
        command(*slow), cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=terminal
    ) as job:
        os.close(terminal)
        shown = b""
        while b"\x1b[K" not in shown:
            shown += os.read(reader, 1000)
        job.terminate()
    os.close(reader)
    assert b"\riteration " in shown and b"residual" in shown
    assert run(tmp_path, "solve", "-problem", "poisson2d:30", "-output", "b.h5").err == ""


def test_devices_and_inspect_describe_kernels(tmp_path):
    kernels = {
        device["name"]: set(device["kernels"])
        for device in succeed(tmp_path, "devices").summary["devices"]
    }
    diagonal = {"dia", "brcsd", "brcsd2", "hdi", "crsd"}
    assert kernels["host"] == diagonal | {"hybrid", "blocks", "csr_merge"}
    assert kernels["mlu270"] >= diagonal
    found = succeed(tmp_path, "inspect", "-problem", "poisson2d:40").summary
    assert (found["nonzeros"], found["diagonals"]) == (poisson(40, 40).nnz, 5)
    assert {entry["kernel"] for entry in found["devices"][0]["plan"]["candidates"]} == kernels[
        "host"
    ]


def test_many_vectors_are_multiplied_together(tmp_path):
    matrix = scipy.sparse.random(300, 211, density=0.3, random_state=1, format="csr")
    x = np.random.default_rng(2).normal(size=(211, 17))
    np.save(tmp_path / "x.npy", x)
    done = succeed(tmp_path, "multiply", "-matrix", save_matrix(tmp_path / "a.mtx", matrix),
                   "-vector", "x.npy", ranks=3)
    assert "eight at a time" in done.summary["devices"][0]["plan"]["storage"]
    assert done.summary["devices"][0]["multiplies"] == 17
    assert np.allclose(done.dataset("y"), (matrix @ x).T, rtol=0, atol=1e-13)
