"""-resume after an orderly stop, with real processes and real files."""

import json
import os
import shutil
import signal
from pathlib import Path

import h5py
import numpy as np
import pytest

from faults import (
    assert_log_is_whole,
    contents,
    kill_until_done,
    logged_numbers,
    read_whole,
    start,
    wait_until,
)
from harness import poisson, relative_residual, run, save_matrix, save_vector, succeed

JACOBI = ["-pc_type", "jacobi"]
SOLVE = ["solve", "-problem", "poisson2d:40", *JACOBI]
ENDLESS = ["solve", "-problem", "poisson2d:200", "-ksp_type", "richardson", "-ksp_max_it", 10**9]


def stop_at(folder, limit, *arguments, ranks=1):
    run(folder, *arguments, "-ksp_max_it", limit, ranks=ranks).assert_failed(3, "iteration limit")


def assert_same_as_uninterrupted(folder, arguments, stops, ranks):
    whole = succeed(folder, *arguments, "-output", "whole.h5", ranks=ranks)
    for limit in stops(whole.summary["iterations"]):
        stop_at(folder, limit, *arguments, "-resume", ranks=ranks)
    done = succeed(folder, *arguments, "-resume", ranks=ranks)
    assert done.dataset("x").tobytes() == whole.dataset("x", "whole.h5").tobytes()
    assert done.summary["iterations"] == whole.summary["iterations"]
    assert done.summary["resumed_from"] == limit
    assert (
        done.dataset("log/residual").tobytes()
        == whole.dataset("log/residual", "whole.h5").tobytes()
    )
    for key in "kernel", "multiplies", "host_multiplies", "cycles", "joules":
        assert [device.get(key) for device in done.summary["devices"]] == pytest.approx(
            [device.get(key) for device in whole.summary["devices"]], rel=1e-12
        )
    assert_log_is_whole(done)
    assert not list(folder.glob("*checkpoint*"))
    return whole


@pytest.mark.parametrize(
    "options, ranks",
    [
        ([], 1),
        (["-dia_threads", 2], 3),
        (JACOBI, 1),
        (["-ksp_type", "diabcgs", "-pc_type", "diamg"], 2),
        (["-pc_type", "bjacobi", "-sub_pc_type", "icc"], 2),
        (["-pc_type", "gamg"], 1),
        (["-dia_device", "mlu270"], 1),
        (["-dia_device", "mlu270,host"], 2),
        (["-io_mode", "collective"], 3),
    ],
)
def test_a_resumed_solve_has_the_same_bits(tmp_path, options, ranks):
    assert_same_as_uninterrupted(
        tmp_path,
        ["solve", "-problem", "diffusion2d:50", *options],
        lambda total: [total // 3, total - 1],
        ranks,
    )


def test_corrections_and_a_fallback_resume_to_the_same_bits(tmp_path):
    scaling = np.random.default_rng(3).uniform(1, 2, 300)
    beam = (poisson(300) @ poisson(300)).multiply(np.outer(scaling, scaling))
    arguments = [
        "solve",
        "-matrix",
        save_matrix(tmp_path / "a.mtx", beam),
        "-ksp_rtol",
        2e-7,
        "-dia_device",
        "mlu270",
    ]
    whole = assert_same_as_uninterrupted(
        tmp_path, arguments, lambda total: [50, total // 2, total - 2], 1
    )
    assert whole.summary["fell_back"]


@pytest.mark.parametrize("options, ranks", [([], 2), (["-reorder", "rcm"], 1)])
def test_right_hand_sides_that_step_together_resume_to_the_same_bits(tmp_path, options, ranks):
    np.save(tmp_path / "b.npy", np.random.default_rng(1).normal(size=(16 * 9 * 8, 9)))
    arguments = ["solve", "-problem", "diffusion27:16x9x8", *JACOBI, "-rhs", "b.npy", *options]
    whole = succeed(tmp_path, *arguments, "-output", "whole.h5", ranks=ranks)
    stop_at(tmp_path, 10, *arguments, ranks=ranks)
    for name in "checkpoint.h5", "log.csv":
        shutil.copy(tmp_path / f"diasolve.{name}", tmp_path / f"other.{name}")
    done = succeed(tmp_path, *arguments, "-resume", ranks=ranks)
    assert done.summary["resumed_from"] == 8 * 10
    assert list(done.dataset("log/right_hand_side")[[0, 1, 2, 8, 9, -1]]) == [1, 1, 2, 8, 1, 9]
    for name in "x", "log/residual":
        assert done.dataset(name).tobytes() == whole.dataset(name, "whole.h5").tobytes()
    assert_log_is_whole(done)
    # A solver with no joint form goes on from each column's x.
    other = succeed(tmp_path, *arguments, "-ksp_type", "cg", "-resume", "-output", "other.h5")
    assert other.summary["iterations"] < whole.summary["iterations"] + 8 * 10
    assert np.allclose(other.dataset("x", "other.h5"), done.dataset("x"), rtol=0, atol=1e-7)


def test_a_resume_at_a_tighter_tolerance_takes_up_the_finished_columns(tmp_path):
    wave = np.sin(np.pi * np.arange(1, 41) / 41)
    noise = np.random.default_rng(1).normal(size=1600)
    # The first meets the loose tolerance within a few iterations.
    columns = np.column_stack([np.kron(wave, wave) + 1e-4 * noise, noise])
    arguments = [*SOLVE, "-rhs", save_vector(tmp_path / "b.txt", columns)]
    stopped = run(tmp_path, *arguments, "-ksp_rtol", 1e-4, "-ksp_max_it", 30)
    stopped.assert_failed(3, "right-hand side 2 of 2, not converged after 30 iterations")
    done = succeed(tmp_path, *arguments, "-ksp_rtol", 1e-10, "-resume")
    for x, b in zip(done.dataset("x"), columns.T):
        assert relative_residual(poisson(40, 40), x, b) <= 1e-10


def test_several_right_hand_sides_resume_to_the_same_bits(tmp_path):
    columns = np.random.default_rng(1).normal(size=(1600, 3))
    # The first is an eigenvector, which takes one iteration; the limit then stops the second.
    wave = np.sin(np.pi * np.arange(1, 41) / 41)
    columns[:, 0] = np.kron(wave, wave)
    arguments = [*SOLVE, "-rhs", save_vector(tmp_path / "b.txt", columns)]
    whole = succeed(tmp_path, *arguments, "-output", "whole.h5", ranks=2)
    run(tmp_path, *arguments, "-ksp_max_it", 30, ranks=2).assert_failed(3, "right-hand side 2 of 3")
    done = succeed(tmp_path, *arguments, "-resume", ranks=2)
    assert done.dataset("x").tobytes() == whole.dataset("x", "whole.h5").tobytes()
    assert done.summary["resumed_from"] == 31
    assert_log_is_whole(done)


def test_a_tuned_choice_is_kept(tmp_path):
    stop_at(tmp_path, 10, *SOLVE, "-dia_kernel", "crsd")
    done = succeed(tmp_path, *SOLVE, "-dia_tune", "-resume")
    assert done.summary["devices"][0]["kernel"] == "crsd"
    assert not any("seconds" in entry for entry in done.summary["devices"][0]["plan"]["candidates"])


def test_two_then_three_then_one_rank_keep_the_direction(tmp_path):
    whole = succeed(tmp_path, *SOLVE, "-output", "whole.h5")
    stop_at(tmp_path, 20, *SOLVE, ranks=2)
    stop_at(tmp_path, 40, *SOLVE, "-resume", "-partition", "rows", ranks=3)
    done = succeed(tmp_path, *SOLVE, "-resume")
    assert relative_residual(poisson(40, 40), done.dataset("x")) <= 1e-8
    assert abs(done.summary["iterations"] - whole.summary["iterations"]) <= 1
    assert list(np.flatnonzero(done.dataset("log/event") == 2)) == [21, 41]
    assert_log_is_whole(done)


@pytest.mark.parametrize(
    "first, second, said",
    [
        ([], ["-dia_device", "mlu270"], "new direction"),
        (["-dia_device", "mlu270"], [], "new direction"),
        ([], ["-pc_type", "sor"], "new direction"),
        (["-ksp_type", "gmres"], ["-ksp_type", "gmres"], "goes on from the checkpoint's x"),
    ],
)
def test_another_device_or_solver_goes_on_and_says_so(tmp_path, first, second, said):
    stop_at(tmp_path, 45, *SOLVE, *first, ranks=2)
    reached = relative_residual(
        poisson(40, 40), read_whole(tmp_path / "diasolve.checkpoint.h5")["x"]
    )
    done = succeed(tmp_path, *SOLVE, *second, "-resume", ranks=2)
    assert said in done.err and done.summary["resumed_from"] == 45
    assert done.dataset("log/residual")[45] == pytest.approx(reached, rel=1e-2)
    assert relative_residual(poisson(40, 40), done.dataset("x")) <= 1e-8
    assert_log_is_whole(done)


def test_a_finished_run_is_left_alone_or_taken_further(tmp_path):
    first = succeed(tmp_path, *SOLVE, "-ksp_rtol", 1e-5, "-resume", "-checkpoint_every", 10)
    assert first.summary["resumed_from"] == 0
    before = contents(tmp_path)
    assert sorted(before) == ["diasolve.h5", "diasolve.log.csv", "diasolve.xdmf"]
    again = succeed(tmp_path, *SOLVE, "-ksp_rtol", 1e-4, "-resume", ranks=2)
    assert contents(tmp_path) == before
    assert again.summary["converged"] and again.summary["iterations"] == first.summary["iterations"]

    further = succeed(tmp_path, *SOLVE, "-resume", ranks=2)
    assert further.summary["resumed_from"] == first.summary["iterations"]
    assert relative_residual(poisson(40, 40), further.dataset("x")) <= 1e-8
    assert_log_is_whole(further)


def test_another_system_is_refused(tmp_path):
    stop_at(tmp_path, 5, *SOLVE)
    b = np.ones(1600)
    b[-1] = np.nextafter(1, 2)
    save_vector(tmp_path / "b.txt", b)
    before = contents(tmp_path)
    for other in (
        [*SOLVE, "-rhs", "b.txt"],
        ["solve", "-problem", "diffusion2d:40"],
        ["solve", "-problem", "poisson2d:9"],
    ):
        run(tmp_path, *other, "-resume", ranks=2).assert_failed(
            2, "another matrix, right-hand side"
        )
    assert contents(tmp_path) == before
    # The same numbers from a file are the same system.
    same = succeed(
        tmp_path, "solve", "-matrix", save_matrix(tmp_path / "a.mtx", poisson(40, 40)), "-resume"
    )
    assert same.summary["resumed_from"] == 5


def test_a_fresh_run_moves_an_unfinished_one_aside(tmp_path):
    stop_at(tmp_path, 12, *SOLVE, "-checkpoint_every", 5)
    fresh = succeed(tmp_path, "solve", "-problem", "poisson2d:9")
    assert "aside" in fresh.err and fresh.summary["resumed_from"] == 0
    assert (
        succeed(tmp_path, *SOLVE, "-resume", "-output", "diasolve.aside-1.h5").summary[
            "resumed_from"
        ]
        == 12
    )


@pytest.mark.parametrize(
    "number, ranks",
    [(signal.SIGUSR1, 1), (signal.SIGTERM, 1), (signal.SIGINT, 1), (signal.SIGUSR1, 2)],
)
def test_a_signal_checkpoints_and_exits_with_75(tmp_path, number, ranks):
    job = start(tmp_path, *ENDLESS, "-json", ranks=ranks)
    log = tmp_path / "diasolve.log.csv"
    wait_until(lambda: log.exists() and log.read_text().count("\n") > 5, job)
    job.send_signal(number)
    out, errors = job.communicate()
    assert job.returncode == 75, errors
    stopped = json.loads(out)["iterations"]
    assert errors.count("stopped on request") == 1 and not (tmp_path / "diasolve.h5").exists()
    assert read_whole(tmp_path / "diasolve.checkpoint.h5")["log/iteration"][-1] == stopped
    stop_at(tmp_path, stopped + 3, *ENDLESS, "-resume", ranks=ranks)
    assert logged_numbers(tmp_path) == list(range(stopped + 4))


def test_checkpoints_come_by_the_clock_and_a_second_job_is_refused(tmp_path):
    job = start(tmp_path, *ENDLESS, "-checkpoint_seconds", 0.2)
    try:
        wait_until((tmp_path / "diasolve.checkpoint.previous.h5").exists, job)
        job.send_signal(signal.SIGSTOP)
        run(tmp_path, *SOLVE, ranks=2).assert_failed(2, "another job")
    finally:
        job.kill()
        job.communicate()
    assert (tmp_path / "diasolve.lock").exists()
    succeed(tmp_path, *SOLVE)


def test_kills_at_random_moments_change_no_bit(tmp_path):
    arguments = ["solve", "-problem", "diffusion2d:120", *JACOBI, "-checkpoint_every", 7]
    whole = succeed(tmp_path, *arguments[:5], "-output", "whole.h5")
    assert kill_until_done(tmp_path, arguments, seed=7, longest=0.08) >= 1
    result = read_whole(tmp_path / "diasolve.h5")
    assert result["x"].tobytes() == whole.dataset("x", "whole.h5").tobytes()
    assert (
        logged_numbers(tmp_path)
        == list(result["log/iteration"])
        == list(range(whole.summary["iterations"] + 1))
    )


def test_a_result_held_open_comes_to_no_harm(tmp_path):
    first = succeed(tmp_path, "solve", "-problem", "poisson2d:9").dataset("x")
    with h5py.File(tmp_path / "diasolve.h5") as held:
        succeed(tmp_path, *SOLVE, ranks=2)
        assert np.array_equal(held["x"][...], first)
    assert read_whole(tmp_path / "diasolve.h5")["x"].size == 1600


def test_both_io_modes_write_the_same_file(tmp_path):
    # Past one chunk on each rank.
    arguments = ["multiply", "-problem", "diffusion2d:750"]
    files = []
    for mode in "serial", "collective":
        succeed(tmp_path, *arguments, "-io_mode", mode, "-output", mode + ".h5", ranks=2)
        files.append(read_whole(tmp_path / (mode + ".h5")))
    assert files[0].keys() == files[1].keys()
    assert files[0]["y"].tobytes() == files[1]["y"].tobytes()


@pytest.mark.parametrize(
    "sample, name, resumed_from",
    [("solve.h5", "diasolve.h5", 6), ("solve.checkpoint.h5", "diasolve.checkpoint.h5", 4)],
)
def test_files_of_format_version_1_still_resume(tmp_path, sample, name, resumed_from):
    shutil.copy(Path(__file__).with_name("format_1") / sample, tmp_path / name)
    done = succeed(tmp_path, "solve", "-problem", "poisson2d:7x9", "-resume", ranks=2)
    assert done.summary["resumed_from"] == resumed_from
    assert relative_residual(poisson(7, 9), done.dataset("x")) <= 1e-8
    assert_log_is_whole(done)
    assert sorted(os.listdir(tmp_path)) == ["diasolve.h5", "diasolve.log.csv", "diasolve.xdmf"]


@pytest.mark.parametrize("method", ["gmres", "fbcgs", "symmlq"])
def test_a_checkpoint_in_mid_solve_holds_the_x_reached(tmp_path, method):
    stop_at(tmp_path, 41, *SOLVE, "-ksp_type", method, "-checkpoint_every", 40)
    saved = read_whole(tmp_path / "diasolve.checkpoint.previous.h5")
    assert saved["log/iteration"][-1] == 40
    assert relative_residual(poisson(40, 40), saved["x"]) < 0.2


def test_a_tolerance_that_has_no_solution_keeps_the_earlier_x(tmp_path):
    arguments = ["solve", "-matrix", save_matrix(tmp_path / "a.mtx", [[1.0, -1], [-1, 1]])]
    arguments += ["-rhs", save_vector(tmp_path / "b.txt", [1, 1e-4 - 1]), "-nullspace", "constant"]
    succeed(tmp_path, *arguments, "-ksp_rtol", 1e-3)
    tighter = run(tmp_path, *arguments, "-resume")
    tighter.assert_failed(3, "no solution")
    assert tighter.dataset("x") == pytest.approx([0.5, -0.5], rel=1e-3)
