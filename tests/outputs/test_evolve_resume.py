"""Time-domain runs that are stopped, killed, damaged and extended."""

import os
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest

from faults import (
    assert_log_is_whole,
    contents,
    every_state,
    kill_until_done,
    read_whole,
    start,
    wait_until,
)
from harness import poisson, run, save_matrix, save_vector, succeed

RECORDS = ["x", "time", "y", "snapshots", "snapshot_time", "log/step", "log/iterations"]
HEAT = [
    "evolve",
    "-problem",
    "heat2d:14",
    "-signal",
    "sine:30",
    "-ts_dt",
    5e-4,
    "-snapshot_every",
    4,
]
WAVE = ["evolve", "-problem", "wave2d:14", "-ts_dt", 0.02, "-snapshot_every", 4]


def assert_same(path, other):
    mine, theirs = read_whole(path), read_whole(other)
    for name in RECORDS:
        assert mine[name].tobytes() == theirs[name].tobytes(), name


def with_mass(folder):
    return ["-mass", save_matrix(folder / "M.mtx", abs(poisson(14, 14)) / 4 + np.eye(196))]


@pytest.mark.parametrize(
    "problem, options, massive, ranks",
    [
        (HEAT, "", True, 2),
        (WAVE, "", False, 1),
        (WAVE, "-ts_type sdirk -rayleigh 1,0.001", True, 1),
        (HEAT, "-ts_type beuler", False, 1),
        (HEAT, "-ts_type cn", True, 2),
        (HEAT, "-ts_type cn -dia_device mlu270 -reorder rcm", False, 1),
        (HEAT, "-ts_type theta -ts_theta_theta 0.6 -ksp_type gmres", True, 1),
        (HEAT, "-ts_type rk -ts_rk_type 4", True, 2),
        (HEAT, "-ts_type rk", False, 1),
        (WAVE, "-ts_type newmark -ts_alpha_radius 0.8", True, 2),
        (WAVE, "-ts_type leapfrog -io_mode collective", False, 3),
        (WAVE, "-ts_type leapfrog", True, 1),
        (WAVE, "-ts_type leapfrog -dia_device ascend910 -rayleigh 1,0", False, 2),
    ],
)
def test_an_extended_run_has_the_same_bits(tmp_path, problem, options, massive, ranks):
    arguments = [*problem, *options.split(), *(with_mass(tmp_path) if massive else [])]
    whole = succeed(tmp_path, *arguments, "-ts_max_steps", 21, "-output", "whole.h5", ranks=ranks)
    succeed(tmp_path, *arguments, "-ts_max_steps", 8, ranks=ranks)
    done = succeed(
        tmp_path, *arguments, "-ts_max_steps", 21, "-resume", "-checkpoint_every", 5, ranks=ranks
    )
    assert done.summary["resumed_from"] == 8 and "tolerance" not in done.err
    assert_same(tmp_path / "diasolve.h5", tmp_path / "whole.h5")
    assert done.summary["iterations"] == whole.summary["iterations"]
    assert done.summary["devices"][0].get("cycles") == whole.summary["devices"][0].get("cycles")
    assert_log_is_whole(done, "step")
    assert not [*tmp_path.glob("*checkpoint*"), *tmp_path.glob("*snapshots*")]


@pytest.mark.parametrize(
    "options", ["-ts_type bdf", "-ts_rtol 1e-4", "-ts_type cn -ts_rtol 1e-6 -ts_atol 1e-8"])
def test_other_methods_resume_within_their_tolerance_and_say_so(tmp_path, options):
    arguments = [*HEAT, *options.split()]
    whole = succeed(tmp_path, *arguments, "-ts_max_time", 0.02, "-output", "whole.h5").dataset(
        "x", "whole.h5"
    )
    succeed(tmp_path, *arguments, "-ts_max_time", 0.01, ranks=2)
    done = succeed(tmp_path, *arguments, "-ts_max_time", 0.02, "-resume")
    assert "within its tolerance" in done.err
    assert done.dataset("x") == pytest.approx(whole, abs=5e-3 * np.abs(whole).max())
    assert np.diff(done.dataset("time")).min() > 0
    assert_log_is_whole(done, "step")


def test_a_run_resumes_with_the_method_that_it_began_with(tmp_path):
    succeed(tmp_path, *HEAT, "-ts_type", "cn", "-ts_max_steps", 9, "-output", "whole.h5")
    succeed(tmp_path, *HEAT, "-ts_type", "cn", "-ts_max_steps", 4, "-ts_estimate_error", "false")
    done = succeed(tmp_path, *HEAT, "-ts_max_steps", 9, "-resume")
    assert done.summary["method"] == "cn" and 0 < done.summary["time_error"] < 0.01
    assert_same(tmp_path / "diasolve.h5", tmp_path / "whole.h5")


def test_a_run_that_ended_between_steps_rejoins_the_grid(tmp_path):
    succeed(tmp_path, *WAVE, "-ts_max_time", 0.05)
    before = contents(tmp_path)
    assert "already" in succeed(tmp_path, *WAVE, "-ts_max_time", 0.05, "-resume").err
    for other, word in (
        (["-ts_type", "leapfrog"], "-ts_type"),
        (["-signal", "sine:1"], "-signal"),
        (["-probe", 3], "another"),
    ):
        run(tmp_path, *WAVE, "-ts_max_time", 0.1, "-resume", *other).assert_failed(2, word)
    assert contents(tmp_path) == before
    done = succeed(tmp_path, *WAVE, "-ts_max_time", 0.1, "-resume", ranks=2)
    assert list(done.dataset("time")) == [0, 0.02, 0.04, 0.05, 3 * 0.02, 4 * 0.02, 5 * 0.02]


def test_the_folder_after_every_change_of_name_resumes_to_the_same_bits(tmp_path):
    # The writes within a file are the solver's tests' concern; new here is the order of the files.
    arguments = [*HEAT[:-1], 2, "-checkpoint_every", 3]
    (tmp_path / "watched").mkdir()
    succeed(tmp_path / "watched", *arguments, "-ts_max_steps", 2)
    _, states = every_state(tmp_path, *arguments, "-ts_max_steps", 8, "-resume")
    succeed(tmp_path, *arguments, "-ts_max_steps", 8)
    listings = [
        [
            (path.name, path.suffix == ".h5" and path.stat().st_size)
            for path in sorted(state.iterdir())
        ]
        for state in states
    ]
    changed = [
        state for state, now, before in zip(states, listings, [[]] + listings) if now != before
    ]
    assert len(changed) > 15
    for state in changed:
        for path in state.glob("*.h5"):
            read_whole(path)
        assert_log_is_whole(succeed(state, *arguments, "-ts_max_steps", 8, "-resume"), "step")
        assert_same(state / "diasolve.h5", tmp_path / "diasolve.h5")


def test_kills_at_random_moments_leave_no_gap_or_repeat(tmp_path):
    arguments = [*WAVE, "-ts_max_steps", 150, "-checkpoint_every", 6]
    succeed(tmp_path, *arguments[:-2], "-output", "whole.h5")
    assert kill_until_done(tmp_path, arguments, seed=5, longest=0.06) >= 1
    assert_same(tmp_path / "diasolve.h5", tmp_path / "whole.h5")


def test_a_signal_stops_it_and_a_damaged_segment_is_noticed(tmp_path):
    endless = [*WAVE[:-1], 50, "-ts_type", "leapfrog", "-checkpoint_every", 100]
    job = start(tmp_path, *endless, "-ts_max_steps", 10**9)
    wait_until((tmp_path / "diasolve.checkpoint.previous.h5").exists, job)
    job.send_signal(signal.SIGUSR1)
    job.communicate()
    assert job.returncode == 75
    latest, previous = (
        read_whole(tmp_path / f"diasolve.checkpoint{name}.h5") for name in ("", ".previous")
    )
    segments = latest["restart/segments"][0]
    os.truncate(tmp_path / f"diasolve.snapshots-{segments - 1}.h5", 100)
    steps = latest["log/step"][-1] + 30
    done = run(tmp_path, *endless, "-ts_max_steps", steps, "-resume")
    if previous["restart/segments"][0] == segments:
        return done.assert_failed(2, "no checkpoint is sound")
    assert done.code == 0 and "previous checkpoint" in done.err
    succeed(tmp_path, *endless, "-ts_max_steps", steps, "-output", "whole.h5")
    assert_same(tmp_path / "diasolve.h5", tmp_path / "whole.h5")


def test_a_longer_signal_file_may_be_given(tmp_path):
    arguments = ["evolve", "-problem", "heat2d:5", "-signal", "u.csv"]
    save_vector(tmp_path / "u.csv", [[0, 0], [0.01, 1]])
    succeed(tmp_path, *arguments, "-ts_max_time", 0.01)
    save_vector(tmp_path / "u.csv", [[0, 0], [0.01, 1], [0.02, -1]])
    assert succeed(tmp_path, *arguments, "-ts_max_time", 0.02, "-resume").summary["steps"] == 20


def test_a_signal_may_not_change_the_row_that_the_run_was_heading_for(tmp_path):
    arguments = ["evolve", "-problem", "heat2d:5", "-signal", "u.csv"]
    save_vector(tmp_path / "u.csv", [[0, 0], [0.02, 1]])
    succeed(tmp_path, *arguments, "-ts_max_time", 0.01)
    save_vector(tmp_path / "u.csv", [[0, 0], [0.02, 100]])
    run(tmp_path, *arguments, "-ts_max_time", 0.02, "-resume").assert_failed(2, "signal")


@pytest.mark.parametrize(
    "samples, resumed_from",
    [
        ({"evolve.h5": "diasolve.h5"}, 6),
        (
            {
                "evolve.checkpoint.h5": "diasolve.checkpoint.h5",
                "evolve.snapshots-0.h5": "diasolve.snapshots-0.h5",
            },
            4,
        ),
    ],
)
def test_files_of_format_version_1_still_resume(tmp_path, samples, resumed_from):
    for sample, name in samples.items():
        shutil.copy(Path(__file__).with_name("format_1") / sample, tmp_path / name)
    arguments = ["evolve", "-problem", "wave2d:5", "-snapshot_every", 2, "-ts_max_steps", 9]
    done = succeed(tmp_path, *arguments, "-resume")
    whole = succeed(tmp_path, *arguments, "-output", "whole.h5")
    assert done.summary["resumed_from"] == resumed_from
    for name in RECORDS[:5]:
        assert done.dataset(name) == pytest.approx(whole.dataset(name, "whole.h5"), abs=1e-7)
