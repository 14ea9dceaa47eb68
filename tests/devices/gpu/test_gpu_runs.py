"""Whole runs with -dia_device gpu, on PoCL unless DIASOLVE_TEST_GPU_TYPE is gpu."""

import os

import numpy as np
import pytest
import scipy.sparse

from harness import poisson, relative_residual, run, save_matrix, succeed

KIND = ["-dia_gpu_type", os.environ.get("DIASOLVE_TEST_GPU_TYPE", "cpu")]
GPU = ["-dia_device", "gpu", *KIND]
NO_CARDS = {"OCL_ICD_VENDORS": "/nonexistent", "CUDA_VISIBLE_DEVICES": ""}


def assert_resumes_to_the_same_bits(folder, arguments, stop, ranks):
    whole = succeed(folder, *arguments, "-output", "whole.h5", ranks=ranks)
    assert run(folder, *arguments, *stop, ranks=ranks).code in (0, 3)
    done = succeed(folder, *arguments, "-resume", ranks=ranks)
    assert done.summary["resumed_from"] > 0
    assert done.dataset("x").tobytes() == whole.dataset("x", "whole.h5").tobytes()
    return whole


@pytest.mark.parametrize("ranks, preconditioner", [(1, "jacobi"), (2, "diamg")])
def test_a_solve_resumes_to_the_same_bits(tmp_path, ranks, preconditioner):
    matrix = poisson(48, 50)
    arguments = ["solve", "-matrix", save_matrix(tmp_path / "a.mtx", matrix), *GPU, "-pc_type",
                 preconditioner]
    whole = assert_resumes_to_the_same_bits(tmp_path, arguments, ["-ksp_max_it", 4], ranks)
    assert relative_residual(matrix, whole.dataset("x", "whole.h5")) <= 1e-8
    moved = whole.dataset("log/link_bytes", "whole.h5")
    assert sum(device["link_bytes"] for device in whole.summary["devices"]) > moved.sum() > 0
    if ranks == 1:
        assert np.median(moved) == 6 * 8


def test_leapfrog_moves_only_its_sources_and_probes(tmp_path):
    arguments = ["evolve", "-problem", "wave2d:60", "-ts_type", "leapfrog", "-ts_max_steps", 40,
                 "-source", "1830,1835", "-probe", "1828-1840"]
    on_host = succeed(tmp_path, *arguments).dataset("y")
    done = succeed(tmp_path, *arguments, *GPU)
    assert done.dataset("y") == pytest.approx(on_host, rel=1e-9, abs=1e-20)
    assert done.dataset("log/link_bytes")[2:].max() < 400


def test_ranks_on_a_gpu_the_host_and_a_simulator_solve_together(tmp_path):
    matrix = poisson(20, 21) + scipy.sparse.diags([0.3], [1], shape=(420, 420))
    done = succeed(tmp_path, "solve", "-matrix", save_matrix(tmp_path / "a.mtx", matrix),
                   "-dia_device", "gpu,host,mlu270", *KIND, "-ksp_type", "diabcgs", "-pc_type",
                   "diamg", ranks=3)
    assert [device["device"] for device in done.summary["devices"]] == ["gpu", "host", "mlu270"]
    assert relative_residual(matrix, done.dataset("x")) <= 1e-8


def test_a_machine_without_a_gpu_gets_one_error(tmp_path):
    solve = ["solve", "-problem", "poisson2d:10", "-dia_device"]
    run(tmp_path, *solve, "host,gpu", env=NO_CARDS, ranks=2).assert_failed(2, "no GPU was found")
    assert "found: nothing" in run(tmp_path, "devices", env=NO_CARDS).out


def test_too_little_memory_is_one_error(tmp_path):
    run(tmp_path, "solve", "-problem", "poisson2d:200", *GPU, "-dia_gpu_memory_mib", 1,
        "-pc_type", "jacobi").assert_failed(2, "too little memory", "may use 1 MiB")


def test_devices_lists_a_processor_and_uses_it_only_when_asked(tmp_path):
    def processors_used(*options):
        devices = succeed(tmp_path, "devices", *options).summary["devices"]
        [gpu] = [device for device in devices if device["name"] == "gpu"]
        return [found["used"] for found in gpu["hardware"] if "a processor" in found["description"]]

    assert not any(processors_used())
    assert any(processors_used("-dia_gpu_type", "cpu"))
