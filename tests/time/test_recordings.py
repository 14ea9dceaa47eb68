"""Sources, records, receivers and geometry, as real runs give them."""

import os
import subprocess
import sys
from xml.etree import ElementTree

import h5py
import numpy as np
import pytest
import scipy.signal

from harness import BIN, ROOT, command, launcher, poisson, run, save_matrix, save_vector, succeed
from models import B, HERTZ, K, SIZE, exact_state, small_system

RECORD = np.round(np.random.default_rng(2).normal(size=23), 4) / 10


def columns(folder):
    with h5py.File(folder / "diasolve.h5") as result:
        return result["y"].attrs["columns"].split(",")


def echo(folder, size=1):
    """With M = 0 and K = 1, x is B u."""
    return ["evolve", "-stiffness", save_matrix(folder / "1.mtx", np.eye(size)),
            "-mass", save_matrix(folder / "0.mtx", np.zeros((size, size)))]


def peer_file(path, sizes="NPTS=   23, DT=   .0200 SEC", field="{:15.7E}", end="\n"):
    lines = ["PEER NGA STRONG MOTION DATABASE RECORD", "Nowhere-01, 1/2/1934, A Station, 90",
             "ACCELERATION TIME SERIES IN UNITS OF G", sizes]
    lines += ["".join(map(field.format, RECORD[i:i + 5])) for i in range(0, 23, 5)]
    path.write_bytes((end.join(lines) + end).encode())
    return path


def test_a_record_reads_alike_in_every_form(tmp_path):
    for signal in (
        [peer_file(tmp_path / "new.AT2")],
        [peer_file(tmp_path / "old.at2", "   23    0.0200    NPTS, DT", "{: .5f}", "\r\n")],
        [save_vector(tmp_path / "column.txt", RECORD), "-signal_dt", 0.02],
        [save_vector(tmp_path / "row.txt", [RECORD]), "-signal_dt", 0.02],
    ):
        done = succeed(tmp_path, *echo(tmp_path), "-source", 0, "-probe", 0, "-ts_dt", 0.02,
                       "-signal_scale", 9.81, "-signal", *signal)
        assert done.dataset("y")[1:, 0] == pytest.approx(9.81 * RECORD[1:])


@pytest.mark.parametrize("outside, before, after", [("zero", 0, 0), ("hold", 2, 4)])
def test_each_input_has_its_signal_and_a_record_may_be_short(tmp_path, outside, before, after):
    save_vector(tmp_path / "late.txt", [[0.25, 2], [0.45, 4]])
    done = succeed(tmp_path, *echo(tmp_path, 4), "-source", "3,0-1", "-probe", "0-3", "-signal",
                   "sine:1,late.txt,step", "-signal_outside", outside, "-ts_dt", 0.1,
                   "-ts_max_time", 0.6, ranks=2)
    late = [before, before, 2.5, 3.5, after, after]
    sine = np.sin(2 * np.pi * np.arange(1, 7) / 10)
    assert done.dataset("y")[1:] == pytest.approx(np.column_stack([late, [1] * 6, [0] * 6, sine]))


def test_a_building_under_an_earthquake_and_its_free_decay(tmp_path):
    # Two floors, whose x and y alternate.
    mass, stiffness = np.diag([2.0, 2, 1, 1]), np.kron([[200, -100], [-100, 100]], np.eye(2))
    options = ["evolve", "-order", 2, "-stiffness", save_matrix(tmp_path / "K.mtx", stiffness),
               "-mass", save_matrix(tmp_path / "M.mtx", mass), "-rayleigh", "0.3,0.004",
               "-coordinates", save_vector(tmp_path / "nodes.txt", [[0, 3], [0, 6]]),
               "-ground_motion", "x", "-signal", peer_file(tmp_path / "a.AT2"), "-signal_scale",
               9.81, "-probe", "0-3", "-record", "peak", "-ts_max_time", 2]
    run(tmp_path, *options).assert_failed(2, "too soon", "-signal_outside")
    done = succeed(tmp_path, *options, "-signal_outside", "zero")
    inverse = np.linalg.inv(mass)
    rates = np.block([[np.zeros((4, 4)), np.eye(4)],
                      [-inverse @ stiffness, -inverse @ (0.3 * mass + 0.004 * stiffness)]])
    times = np.linspace(0, 2, 20001)
    ground = 9.81 * np.interp(times, 0.02 * np.arange(23), RECORD, right=0)
    push = np.array([[0, 0, 0, 0, -1, 0, -1, 0]]).T
    exact = scipy.signal.lsim((rates, push, np.eye(4, 8), np.zeros((4, 1))), ground, times)[1]
    assert done.dataset("x") == pytest.approx(exact[-1], abs=1e-3 * np.abs(exact).max())
    assert done.dataset("peak") == pytest.approx(np.abs(exact).max(axis=0), rel=2e-3)


@pytest.mark.parametrize("method, lumped", [("newmark", False), ("sdirk", False),
                                            ("leapfrog", True), ("leapfrog", False)])
def test_velocities_accelerations_and_peaks(tmp_path, method, lumped):
    options, mass, damping = small_system(tmp_path, 2, lumped)
    options += ["-ts_type", method, "-ts_dt", 0.01, "-record", "peak,acceleration,velocity"]
    succeed(tmp_path, *options, "-ts_max_time", 0.6)
    done = succeed(tmp_path, *options, "-ts_max_time", 1, "-resume")
    assert columns(tmp_path) == ["x[0]", "x[5]", "v[0]", "v[5]", "a[0]", "a[5]"]
    y = done.dataset("y")
    for time, row in zip(done.dataset("time")[::10], y[::10]):
        before, x, after = (exact_state(time + d, 2, mass, damping) for d in (-1e-5, 0, 1e-5))
        v = (after - before) / 2e-5
        a = np.linalg.solve(mass, B[:, 0] * np.sin(2 * np.pi * HERTZ * time) - K @ x - damping @ v)
        assert row == pytest.approx(np.concatenate([w[[0, 5]] for w in (x, v, a)]), abs=3e-4)
    assert np.array_equal(done.dataset("peak")[[0, 5]], np.abs(y[:, :2]).max(axis=0))


def test_solve_has_outputs_for_each_load_case(tmp_path):
    loads = np.cos(np.arange(3 * SIZE)).reshape(SIZE, 3)
    x = np.linalg.solve(K, loads).T
    options = ["solve", "-matrix", save_matrix(tmp_path / "K.mtx", K), "-ksp_rtol", 1e-12,
               "-rhs", save_vector(tmp_path / "b.txt", loads)]
    done = succeed(tmp_path, *options, "-probe", "6,1-5:2", "-reorder", "rcm", ranks=3)
    assert done.dataset("y") == pytest.approx(x[:, [6, 1, 3, 5]])
    succeed(tmp_path, *options, "-probe", save_vector(tmp_path / "rows.txt", [4, 2]))
    assert columns(tmp_path) == ["x[4]", "x[2]"]
    output = np.sin(np.arange(2 * SIZE)).reshape(2, SIZE)
    succeed(tmp_path, *options, "-output_matrix", save_matrix(tmp_path / "C.mtx", output),
            "-output", "y.csv", ranks=2)
    assert np.loadtxt(tmp_path / "y.csv", delimiter=",") == pytest.approx(x @ output.T)


@pytest.mark.parametrize(
    "first", ["solve -matrix", "evolve -initial ones -ts_max_time 1 -stiffness"])
def test_a_users_own_system_is_described_for_paraview(tmp_path, first):
    def topology(matrix, *more):
        succeed(tmp_path, *first.split(), save_matrix(tmp_path / "K.mtx", matrix), *more)
        described = tmp_path / "diasolve.xdmf"
        return described.exists() and ElementTree.parse(described).find(".//Topology").attrib

    assert topology(poisson(6, 4))["Dimensions"] == "1 4 6"
    wide = poisson(6, 4) @ poisson(6, 4) if "evolve" in first else poisson(6, 4)
    assert topology(wide, "-grid", "6x4")["Dimensions"] == "1 4 6"
    nodes = save_vector(tmp_path / "nodes.txt", np.cos(np.arange(72)).reshape(24, 3))
    assert topology(poisson(6, 4), "-coordinates", nodes)["NumberOfElements"] == "24"
    assert not topology(poisson(24))


def test_the_layered_earth_gives_a_seismogram_and_absorbs_its_waves(tmp_path):
    subprocess.run([*launcher(), sys.executable, ROOT / "examples" / "layered_earth.py", tmp_path],
                   env={**os.environ, "PATH": f"{BIN}:{os.environ['PATH']}"}, check=True)
    with h5py.File(tmp_path / "earth.h5") as result:
        time, y, snapshots = (result[name][...] for name in ("time", "y", "snapshots"))
    # The direct wave takes 200 m at 1500 m/s between these receivers.
    near, far = (time[np.abs(y[:600, receiver]).argmax()] for receiver in (85, 95))
    assert far - near == pytest.approx(200 / 1500, rel=0.05)
    assert np.linalg.norm(snapshots[-1]) < 0.2 * np.linalg.norm(snapshots[4])
    assert "151 of them, side by side" in (tmp_path / "earth.html").read_text()


def test_memory_does_not_grow_with_the_steps(tmp_path):
    def peak_kibibytes(steps, *more):
        child = subprocess.Popen(
            command("evolve", "-problem", "wave2d:6", "-ts_type", "leapfrog", "-probe", "0-35",
                    "-ts_max_steps", steps, "-output", "run.h5", *more),
            cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, child.returncode, usage = os.wait4(child.pid, 0)
        assert child.returncode == 0
        return usage.ru_maxrss

    few = peak_kibibytes(20_000)
    with h5py.File(tmp_path / "run.h5") as result:
        earlier = result["y"][...]
    # The added rows of the log and the outputs come to 75 MB.
    assert peak_kibibytes(200_000, "-resume") < few + 15_000
    with h5py.File(tmp_path / "run.h5") as result:
        assert np.array_equal(result["log/step"], np.arange(200_001))
        assert np.array_equal(result["y"][:20_001], earlier)
        assert np.array_equal(result["y"][-1], result["x"])


@pytest.mark.parametrize("options, words", [
    ("-probe 3-1", ["-probe", "rising"]),
    ("-probe 0:3", ["-probe", "10-20:2"]),
    ("-probe half.txt", ["half.txt", "whole numbers"]),
    ("-source 0,1 -signal step,step,step", ["3 signals", "2 inputs"]),
    ("-source 0 -signal half.txt", ["-signal_dt"]),
    ("-source 0 -signal a.AT2 -signal_dt 0.1", ["remove -signal_dt"]),
    ("-source 0 -signal cut.AT2", ["cut.AT2", "23 of the 30"]),
    ("-source 0 -signal long.AT2", ["line 9", "NPTS"]),
    ("-source 0 -signal_dt 0.1", ["file"]),
    ("-order 2 -rayleigh 0.1", ["A,B"]),
    ("-order 2 -ground_motion x", ["-coordinates"]),
    ("-order 2 -record velocity", ["-probe"]),
    ("-probe 0 -record velocity", ["-order 2"]),
    ("-record peek", ["peak"]),
    ("-grid 3x3", ["-grid"]),
])
def test_bad_input_is_named(tmp_path, options, words):
    save_vector(tmp_path / "half.txt", [1, 0.5])
    for name, count in ("a", 23), ("cut", 30), ("long", 21):
        peer_file(tmp_path / f"{name}.AT2", f"NPTS= {count}, DT= .02 SEC")
    done = run(tmp_path, *echo(tmp_path, 4), "-ts_max_time", 0.1, *options.split())
    done.assert_failed(2, *words)
