"""The MLU, the Ascend and the FPGA as a user meets them, with every answer checked by SciPy."""

import collections
import json

import numpy as np
import pytest

import harness

DEVICES = ["mlu270", "ascend910", "zcu102"]
KEEP_VECTORS = DEVICES[:2]


@pytest.fixture
def poisson(tmp_path):
    matrix = harness.poisson(30, 30)
    return matrix, ["-matrix", harness.save_matrix(tmp_path / "a.mtx", matrix)]


@pytest.mark.parametrize("solver", ["diacg", "gmres"])
@pytest.mark.parametrize("device", DEVICES)
def test_a_solve_stopped_early_resumes_to_the_true_tolerance(tmp_path, poisson, device, solver):
    matrix, source = poisson
    solve = ["solve", *source, "-dia_device", device, "-ksp_type", solver, "-pc_type", "jacobi"]
    assert harness.run(tmp_path, *solve, "-ksp_max_it", 35, "-checkpoint_every", 10).code == 3
    (tmp_path / "diasolve.h5").unlink()  # so that only a checkpoint is left
    resumed = harness.succeed(tmp_path, *solve, "-resume")
    assert resumed.summary["resumed_from"] >= 30
    assert not resumed.summary["fell_back"]
    assert harness.relative_residual(matrix, resumed.dataset("x")) <= 1e-8
    if solver == "diacg":
        whole = harness.succeed(tmp_path, *solve, "-output", "whole.h5")
        assert np.array_equal(resumed.dataset("x"), whole.dataset("x", "whole.h5"))


def test_cg_keeps_its_vectors_on_the_device(tmp_path):
    solve = ["solve", "-problem", "diffusion3d:64", "-pc_type", "jacobi"]
    on_host = harness.succeed(tmp_path, *solve)
    expected = on_host.dataset("x")
    for device in KEEP_VECTORS:
        done = harness.succeed(tmp_path, *solve, "-dia_device", device)
        [report] = done.summary["devices"]
        assert not done.summary["fell_back"] and done.summary["residual"] <= 1e-8
        assert done.dataset("x") == pytest.approx(expected, rel=1e-6)
        assert done.summary["iterations"] <= 1.5 * on_host.summary["iterations"]
        x_and_y_every_time = 2 * 4 * report["rows"] * report["multiplies"]
        assert 4 * report["nonzeros"] < report["link_bytes"] < x_and_y_every_time / 10


@pytest.mark.parametrize("device, ranks", zip(KEEP_VECTORS, [1, 2]))
def test_diamg_cycles_on_the_device(tmp_path, device, ranks):
    matrix = harness.poisson(24, 24, 24)
    solve = ["solve", "-matrix", harness.save_matrix(tmp_path / "a.mtx", matrix),
             "-pc_type", "diamg", "-dia_device", device]
    done = harness.succeed(tmp_path, *solve, "-output", "whole.h5", ranks=ranks)
    x = done.dataset("x", "whole.h5")
    assert harness.relative_residual(matrix, x) <= 1e-8
    assert done.summary["iterations"] <= 9 and not done.summary["fell_back"]
    if ranks == 1:  # a correction in every other iteration, and not r and z in each
        assert done.dataset("log/link_bytes", "whole.h5")[2:].mean() < 1.1 * 4 * len(x)
    assert harness.run(tmp_path, *solve, "-ksp_max_it", 3, "-checkpoint_every", 1,
                       ranks=ranks).code == 3
    (tmp_path / "diasolve.h5").unlink()
    assert np.array_equal(harness.succeed(tmp_path, *solve, "-resume", ranks=ranks).dataset("x"), x)


def test_leapfrog_moves_only_sums_sources_and_probes_and_resumes_a_faint_front(tmp_path):
    np.save(tmp_path / "rest.npy", np.zeros(200 * 200))
    evolve = ["evolve", "-problem", "wave2d:200", "-initial", "rest.npy", "-ts_type", "leapfrog",
              "-ts_dt", 1e-3, "-source", "20100", "-probe", "20095-20105",
              "-ts_estimate_error", "false"]
    expected = harness.succeed(tmp_path, *evolve, "-ts_max_steps", 60).dataset("y")
    evolve += ["-dia_device", "mlu270"]
    whole = harness.succeed(tmp_path, *evolve, "-ts_max_steps", 60, "-output", "whole.h5")
    found = whole.dataset("y", "whole.h5")
    assert 0 < abs(found - expected).max() < 1e-4 * abs(expected).max()
    assert np.median(whole.dataset("log/link_bytes", "whole.h5")) == 4 * (16 + 2 + 11)
    harness.succeed(tmp_path, *evolve, "-ts_max_steps", 40)
    resumed = harness.succeed(tmp_path, *evolve, "-ts_max_steps", 60, "-resume")
    assert np.array_equal(resumed.dataset("x"), whole.dataset("x", "whole.h5"))


def test_an_options_file_overrides_a_constant(tmp_path):
    (tmp_path / "what_if").write_text("-dia_mlu270_ddr_bandwidth 204.8\n")
    multiply = ["multiply", "-problem", "diffusion3d:64", "-dia_device", "mlu270"]
    usual = harness.succeed(tmp_path, *multiply).summary["devices"][0]
    doubled = harness.succeed(tmp_path, *multiply, "-options_file", "what_if").summary["devices"][0]
    assert 0.7 <= usual["figures"]["ddr_bytes"] / 102.4e9 / usual["simulated_seconds"] <= 1
    assert 0.5 < doubled["simulated_seconds"] / usual["simulated_seconds"] < 0.6


def test_a_timeline_holds_every_simulated_rank_and_spans_its_multiply(tmp_path, poisson):
    devices = ["host", *DEVICES, "asap3"]
    done = harness.succeed(tmp_path, "multiply", *poisson[1], "-dia_device", ",".join(devices),
                           "-timeline", "trace.json", ranks=len(devices))
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    owners = {e["pid"]: e["args"]["name"] for e in events if e["name"] == "process_name"}
    track_ends = collections.defaultdict(int)
    device_ends = collections.defaultdict(int)
    for span in sorted((e for e in events if e["ph"] == "X"), key=lambda e: (e["ts"], e["dur"])):
        start, end = round(1e3 * span["ts"]), round(1e3 * (span["ts"] + span["dur"]))
        assert start >= track_ends[span["tid"]]
        track_ends[span["tid"]] = end
        device = owners[span["pid"]].split()[2]
        if "modelled clock" not in owners[span["pid"]]:
            device_ends[device] = max(device_ends[device], end)
    assert set(device_ends) == set(devices[1:])
    for report in done.summary["devices"][1:]:
        assert report["multiplies"] == 1
        assert device_ends[report["device"]] == pytest.approx(
            1e9 * report["simulated_seconds"], rel=0.01)


@pytest.mark.parametrize("arguments, code, word", [
    (["-timeline", "t.json"], 2, "simulated device"),
    (["-dia_device", "zcu102", "-timeline", "t.h5"], 2, ".json"),
    (["-dia_device", "zcu102", "-timeline", "missing/t.json"], 4, "missing/t.json"),
    (["-dia_device", "zcu102", "-dia_zcu102_units", 9], 2, "from 1 to 8"),
    (["-dia_device", "mlu270", "-dia_mlu270_tasks", 20], 2, "multiple of 16"),
])
def test_a_bad_request_gets_one_message(tmp_path, arguments, code, word):
    done = harness.run(tmp_path, "solve", "-problem", "poisson2d:8", *arguments, ranks=2)
    done.assert_failed(code, word)
