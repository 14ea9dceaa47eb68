"""`evolve` against exact solutions."""

import re
import xml.etree.ElementTree

import numpy as np
import pytest
import scipy.linalg
import scipy.sparse as sp

from harness import poisson, run, save_matrix, save_vector, succeed
from models import K, M, SIZE, exact_state, small_system


@pytest.mark.parametrize(
    "method, order, accuracy, lumped",
    [
        ("sdirk", 1, 2, False),
        ("sdirk", 2, 2, False),
        ("beuler", 1, 1, False),
        ("cn", 1, 2, False),
        ("theta", 1, 2, False),
        ("theta -ts_theta_theta 0.7", 1, 1, False),
        ("bdf", 1, 2, False),
        ("bdf -ts_bdf_order 1", 1, 1, False),
        ("rk", 1, 3, False),
        ("rk -ts_rk_type 4", 1, 4, False),
        ("rk -ts_rk_type 2a", 1, 2, True),
        ("newmark", 2, 2, False),
        ("newmark -ts_alpha_radius 0.5", 2, 2, True),
        ("leapfrog", 2, 2, False),
        ("leapfrog -dia_threads 2", 2, 2, True),
    ],
)
def test_halving_the_step_shows_the_order(tmp_path, method, order, accuracy, lumped):
    options, mass, damping = small_system(tmp_path, order, lumped)
    exact = exact_state(1.3, order, mass, damping)
    errors = []
    for steps, ranks in (40, 1), (80, 2):
        done = succeed(
            tmp_path,
            *options,
            "-ts_type",
            *method.split(),
            "-ts_dt",
            1.3 / steps,
            "-ts_max_time",
            1.3,
            "-ksp_rtol",
            1e-14,
            ranks=ranks,
        )
        assert done.summary["steps"] == steps
        assert np.array_equal(done.dataset("y")[-1], done.dataset("x")[[0, 5]])
        errors.append(np.linalg.norm(done.dataset("x") - exact))
    assert np.log2(errors[0] / errors[1]) == pytest.approx(accuracy, abs=0.12)


@pytest.mark.parametrize("method", ["cn", "bdf", "bdf -ts_bdf_order 4", "rk -ts_rk_type 5dp"])
def test_adaptive_steps_follow_the_tolerance_and_end_on_time(tmp_path, method):
    options, mass, damping = small_system(tmp_path, 1)
    done = succeed(
        tmp_path,
        *options,
        "-ts_type",
        *method.split(),
        "-ts_rtol",
        1e-7,
        "-ts_atol",
        1e-7,
        "-ts_max_time",
        2,
        "-ksp_rtol",
        1e-12,
    )
    steps = np.diff(done.dataset("time"))
    assert done.summary["time"] == 2 and steps.min() > 0 and steps.max() > 10 * steps.min()
    assert done.dataset("x") == pytest.approx(exact_state(2, 1, mass, damping), abs=1e-4)


@pytest.mark.parametrize("method, order", [("cn", 1), ("newmark", 2), ("leapfrog", 2)])
def test_fixed_steps_fall_on_the_grid_with_one_short_step(tmp_path, method, order):
    options, mass, damping = small_system(tmp_path, order, lumped=True)
    done = succeed(
        tmp_path,
        *options,
        "-ts_type",
        method,
        "-ts_time_step",
        0.01,
        "-ts_max_time",
        0.755,
        "-snapshot_every",
        25,
        "-dia_view",
        ranks=3,
    )
    times = [0.01 * n for n in range(76)] + [0.755]
    assert list(done.dataset("time")) == list(done.dataset("log/time")) == times
    assert list(done.dataset("snapshot_time")) == times[::25]
    for time, state in zip(times[::25] + [0.755], [*done.dataset("snapshots"), done.dataset("x")]):
        assert state == pytest.approx(exact_state(time, order, mass, damping), abs=2e-4)
    assert done.dataset("y").shape == (77, 2)
    # The step's matrix is planned once, and refreshed for the short step alone.
    assert " 2 plans" not in done.err
    assert done.err.count(" 1 refreshes") == (0 if method == "leapfrog" else 3)


def test_a_table_drives_each_input_and_is_interpolated(tmp_path):
    # With A = 0, x is the integral of B u, which the trapezoidal rule gets exactly.
    (tmp_path / "u.csv").write_text("time;left;right\n0;0;1\n1;2,5;1\n3;2,5;-3\n")
    done = succeed(
        tmp_path,
        "evolve",
        "-matrix",
        save_matrix(tmp_path / "A.mtx", sp.coo_matrix((3, 3))),
        "-input_matrix",
        save_matrix(tmp_path / "B.mtx", [[1, 0], [0, 1], [2, 1]]),
        "-output_matrix",
        save_matrix(tmp_path / "C.mtx", [[1, 1, 1]]),
        "-signal",
        "u.csv",
        "-ts_dt",
        0.25,
        "-ts_max_steps",
        8,
        ranks=2,
    )
    assert done.dataset("x") == pytest.approx([3.75, 1, 8.5])
    assert done.dataset("y")[[0, 4, 8], 0] == pytest.approx([0, 5.75, 13.25])


def test_a_ricker_wavelet_peaks_after_one_period(tmp_path):
    # With M = 0 and K = 1, x is u.
    one, zero = save_matrix(tmp_path / "1.mtx", [[1.0]]), save_matrix(tmp_path / "0.mtx", [[0.0]])
    done = succeed(
        tmp_path,
        "evolve",
        "-stiffness",
        one,
        "-mass",
        zero,
        "-input_matrix",
        one,
        "-probe",
        0,
        "-signal",
        "ricker:5",
        "-ts_type",
        "beuler",
        "-ts_dt",
        0.01,
        "-ts_max_time",
        0.5,
    )
    phase = (np.pi * 5 * (done.dataset("time")[1:] - 0.2)) ** 2
    assert done.dataset("y")[1:, 0] == pytest.approx((1 - 2 * phase) * np.exp(-phase), abs=1e-9)


def test_cn_meets_a_constraint_that_the_initial_state_breaks(tmp_path):
    # x0' + x0 = x1 and x1 = u, so x0 = 1 - exp(-t) after a step.
    done = succeed(
        tmp_path,
        "evolve",
        "-stiffness",
        save_matrix(tmp_path / "K.mtx", [[1, -1], [0, 1]]),
        "-symmetric",
        "false",
        "-mass",
        save_matrix(tmp_path / "M.mtx", [[1, 0], [0, 0]]),
        "-input_matrix",
        save_matrix(tmp_path / "B.mtx", [[0], [1]]),
        "-probe",
        "0,1",
        "-ts_type",
        "cn",
        "-ts_dt",
        0.01,
        "-ts_max_time",
        1,
    )
    time, y = done.dataset("time")[1:], done.dataset("y")[1:]
    assert y == pytest.approx(np.column_stack([1 - np.exp(-time), np.ones(100)]), abs=1e-4)


def test_newmark_takes_rows_without_mass(tmp_path):
    # Two springs in series with a massless joint act as one of stiffness 1/2.
    done = succeed(
        tmp_path,
        "evolve",
        "-order",
        2,
        "-stiffness",
        save_matrix(tmp_path / "K.mtx", [[1, -1], [-1, 2]]),
        "-mass",
        save_matrix(tmp_path / "M.mtx", [[1, 0], [0, 0]]),
        "-ts_type",
        "newmark",
        "-initial",
        save_vector(tmp_path / "x0.txt", [1, 0.5]),
        "-ts_dt",
        0.01,
        "-ts_max_time",
        3,
    )
    assert done.dataset("x") == pytest.approx(np.cos(3 / np.sqrt(2)) * np.array([1, 0.5]), abs=1e-4)
    assert done.dataset("y").shape == (301, 0)


def test_generalised_alpha_damps_only_what_the_step_cannot_resolve(tmp_path):
    options = [
        "evolve",
        "-order",
        2,
        "-stiffness",
        save_matrix(tmp_path / "K.mtx", np.diag([1, 1e8])),
        "-initial",
        save_vector(tmp_path / "x0.txt", [1, 1]),
        "-ts_dt",
        0.02,
        "-ts_max_steps",
        50,
        "-ksp_rtol",
        1e-13,
    ]
    assert abs(succeed(tmp_path, *options).dataset("x")[1]) > 0.3
    damped = succeed(tmp_path, *options, "-ts_alpha_radius", 0.5).dataset("x")
    assert damped == pytest.approx([np.cos(1), 0], abs=1e-3)


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["-dia_device", "mlu270"],
        ["-reorder", "rcm"],
        ["-ksp_type", "minres", "-pc_type", "gamg"],
    ],
)
def test_built_in_heat_flow(tmp_path, options):
    done = succeed(
        tmp_path,
        "evolve",
        "-problem",
        "heat2d:12x9",
        "-ts_max_time",
        0.0505,
        "-snapshot_every",
        20,
        "-output",
        "a&<b.h5",
        *options,
        ranks=2,
    )
    stiffness = 13**2 * poisson(12, 9).toarray()
    steady = np.linalg.solve(stiffness, np.ones(108))
    for time, state in zip(
        [0, 0.02, 0.04, 0.0505],
        [*done.dataset("snapshots", "a&<b.h5"), done.dataset("x", "a&<b.h5")],
    ):
        assert state == pytest.approx(
            steady - scipy.linalg.expm(-time * stiffness) @ steady, abs=3e-6
        )
    assert not done.summary["fell_back"] and done.summary["devices"][0]["multiplies"] >= 51
    frames = xml.etree.ElementTree.parse(tmp_path / "a&<b.xdmf").findall(
        ".//Grid[@GridType='Uniform']"
    )
    assert [float(frame.find("Time").get("Value")) for frame in frames] == [0, 0.02, 0.04, 0.0505]
    assert frames[1].findall(".//DataItem[@Format='HDF']")[-1].text == "a&<b.h5:/snapshots"


@pytest.mark.parametrize("device", ["host", "mlu270"])
def test_a_standing_wave_keeps_its_shape(tmp_path, device):
    line = np.sin(np.pi * np.arange(1, 21) / 21)
    shape = np.kron(line, np.kron(line, line))
    done = succeed(
        tmp_path,
        "evolve",
        "-problem",
        "wave3d:20",
        "-ts_type",
        "leapfrog",
        "-ts_max_steps",
        30,
        "-initial",
        save_vector(tmp_path / "x0.txt", shape),
        "-dia_device",
        device,
        ranks=3,
    )
    # Central differences turn this mode through a known angle each step.
    angle = np.arccos(1 - 0.25 * 3 * (1 - np.cos(np.pi / 21)))
    assert done.dataset("x") == pytest.approx(
        np.cos(30 * angle) * shape, abs=1e-12 if device == "host" else 1e-5
    )
    assert done.summary["devices"][0]["multiplies"] == 30
    assert ("rounding_error" in done.summary) == (device != "host")


def test_an_extrapolated_guess_saves_iterations(tmp_path):
    per_step = succeed(
        tmp_path, "evolve", "-problem", "heat2d:40", "-ts_type", "beuler", "-ts_max_time", 0.4
    ).dataset("log/iterations")
    assert per_step[-1] < per_step[1] / 3


ROTATING = np.kron(np.diag([1.0, 3, 10]), [[0.01, 1], [-1, 0.01]])


@pytest.mark.parametrize(
    "method, order, stiffness, mass, limit",
    [
        ("leapfrog", 2, K, M, 2 / np.sqrt(scipy.linalg.eigvalsh(K, M)[-1])),
        ("leapfrog", 2, poisson(30, 30), None, 2 / np.sqrt(4 + 4 * np.cos(np.pi / 31))),
        ("rk -ts_rk_type 4", 1, K, M, 2.7853 / scipy.linalg.eigvalsh(K, M)[-1]),
        ("rk -ts_rk_type 4", 1, ROTATING, None, 0.2849),
    ],
    ids=["leapfrog", "clustered", "rk4", "oscillating"],
)
def test_a_step_past_the_stability_limit_gets_one_within_it(
    tmp_path, method, order, stiffness, mass, limit
):
    start = np.cos(np.arange(stiffness.shape[0]) ** 2)
    options = [
        "evolve",
        "-order",
        order,
        "-stiffness",
        save_matrix(tmp_path / "K.mtx", stiffness),
        "-initial",
        save_vector(tmp_path / "x0.txt", start),
        "-ts_type",
        *method.split(),
        "-ts_max_steps",
        200,
    ]
    if mass is not None:
        options += ["-mass", save_matrix(tmp_path / "M.mtx", mass)]
    failed = run(tmp_path, *options, "-ts_dt", 1.005 * limit, ranks=2)
    failed.assert_failed(3, "stability limit")
    assert np.array_equal(failed.dataset("x"), start)
    advised = float(re.search(r"-ts_dt (\S+)", failed.errors[0])[1])
    assert 0.8 * limit < advised < limit
    assert np.abs(succeed(tmp_path, *options, "-ts_dt", 0.995 * limit).dataset("x")).max() < 5


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_failed_solve_keeps_the_good_steps_and_can_be_resumed(tmp_path, ranks):
    (tmp_path / "u.csv").write_text("0,0\n0.0105,0\n0.0105,1\n1,1\n")
    options = [
        "evolve",
        "-problem",
        "heat2d:30",
        "-signal",
        "u.csv",
        "-ts_max_steps",
        14,
        "-snapshot_every",
        5,
    ]
    failed = run(tmp_path, *options, "-ksp_max_it", 2, ranks=ranks)
    failed.assert_failed(3, "step 11", "iteration limit")
    assert failed.dataset("time").size == 11 and failed.dataset("snapshots").shape == (3, 900)
    resumed = succeed(tmp_path, *options, "-resume", ranks=ranks)
    whole = succeed(tmp_path, *options, "-output", "whole.h5", ranks=ranks)
    assert np.array_equal(resumed.dataset("x"), whole.dataset("x", "whole.h5"))


def test_a_system_that_explodes_says_so(tmp_path):
    done = run(
        tmp_path,
        "evolve",
        "-matrix",
        save_matrix(tmp_path / "A.mtx", K),
        "-initial",
        "ones",
        "-ts_dt",
        0.3,
        "-ts_max_steps",
        5000,
    )
    done.assert_failed(3, "overflowed", "sign")
    assert np.isfinite(done.dataset("x")).all() and done.dataset("time").size > 100


@pytest.mark.parametrize(
    "options, words",
    [
        (["-mass", "wide.mtx"], ["-mass", "7 x 8"]),
        (["-mass", "tall.mtx"], ["-mass", "8", "7"]),
        (["-input_matrix", "tall.mtx"], ["-input_matrix", "8"]),
        (["-output_matrix", "wide.mtx"], ["7 columns"]),
        (["-initial", "three.txt"], ["-initial", "3"]),
        (["-probe", "1,7"], ["-probe", "0 to 6"]),
        (["-ts_dt", "0"], ["-ts_dt", "above 0"]),
        (["-ts_dt", "-0.1"], ["-ts_dt", "above 0"]),
        (["-input_matrix", "B.mtx", "-signal", "back.csv"], ["line 4", "backwards"]),
        (["-input_matrix", "B.mtx", "-signal", "short.csv"], ["0.5", "too soon"]),
        (["-input_matrix", "wide.mtx", "-signal", "short.csv"], ["2 columns", "needs 9"]),
        (["-input_matrix", "B.mtx", "-signal", "sine:fast"], ["sine:HZ"]),
        (["-signal", "step"], ["-input_matrix"]),
        (["-damping", "K.mtx"], ["-order 2"]),
        (["-ts_type", "arkimex"], ["beuler"]),
        (["-ts_type", "newmark"], ["-order 1"]),
        (["-order", "2", "-ts_type", "cn"], ["newmark"]),
        (["-ts_type", "rk", "-mass", "singular.mtx"], ["explicit"]),
        (["-ts_type", "rk", "-ts_rk_type", "4", "-ts_rtol", "1e-3"], ["cannot adapt"]),
        (["-ts_type", "theta", "-ts_theta_theta", "0.2"], ["0.5 to 1"]),
        (["-ts_theta_thta", "1"], ["-ts_theta_theta?"]),
    ],
)
def test_bad_input_is_named(tmp_path, options, words):
    for name, matrix in dict(
        K=K,
        B=np.ones((SIZE, 1)),
        wide=np.ones((SIZE, 8)),
        tall=np.ones((8, SIZE)),
        singular=np.diag(np.arange(7.0)),
    ).items():
        save_matrix(tmp_path / f"{name}.mtx", matrix)
    save_vector(tmp_path / "three.txt", [1, 2, 3])
    (tmp_path / "back.csv").write_text("t,u\n0,1\n2,1\n1,1\n3,1\n")
    (tmp_path / "short.csv").write_text("0,1\n0.5,1\n")
    run(
        tmp_path,
        "evolve",
        "-stiffness",
        "K.mtx",
        "-ts_dt",
        0.1,
        "-ts_max_time",
        1,
        *options,
        ranks=3 if len(options) == 4 else 1,
    ).assert_failed(2, *words)
    assert not list(tmp_path.glob("diasolve*"))
