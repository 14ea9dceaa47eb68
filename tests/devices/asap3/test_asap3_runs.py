"""The program on the simulated AsAP3, checked with SciPy."""

import numpy as np
import pytest
import scipy.sparse

from harness import (load_matrix, needs_data, poisson, real_matrix_path, relative_residual,
                     run, save_matrix, save_vector, succeed)

KERNELS = ["snake", "para_one", "para_two", "para_two_nnz", "para_four", "para_four_pad",
           "subpara_four", "subpara_four_table", "diagonal", "diagonal_kept"]
ON_ASAP3 = ["-dia_device", "asap3"]
FIXED16 = [*ON_ASAP3, "-dia_word", "fixed16"]


def whole_numbers(size):
    return np.random.default_rng(1).integers(-4, 5, size).astype(float)


def assert_solved_on_the_devices(done, matrix, names):
    assert relative_residual(matrix, done.dataset("x")) <= 1e-8
    assert not done.summary["fell_back"]
    assert [rank["device"] for rank in done.summary["devices"]] == names
    for rank in done.summary["devices"]:
        assert rank["multiplies"] >= 9 * rank["host_multiplies"]
        assert rank["cycles"] > 0 and rank["joules"] > 0


def test_mixed_ranks_solve_together(tmp_path):
    done = succeed(tmp_path, "solve", "-problem", "poisson2d:30", "-dia_device", "mlu270,asap3",
                   ranks=2)
    assert_solved_on_the_devices(done, poisson(30, 30), ["mlu270", "asap3"])


def test_replay_gives_a_solve_the_same_bits_and_cost(tmp_path):
    def solve(how):
        done = succeed(tmp_path, "solve", "-problem", "diffusion2d:18", *ON_ASAP3,
                       "-dia_kernel", "subpara_four", "-dia_simulate", how)
        rank = done.summary["devices"][0]
        return done.dataset("x").tobytes(), rank["cycles"], rank["joules"]

    assert solve("replay") == solve("full")


def test_a_lower_voltage_is_slower_and_more_frugal(tmp_path):
    def cost(volts):
        return succeed(tmp_path, "multiply", "-problem", "poisson2d:20", *ON_ASAP3,
                       "-dia_asap3_link_bandwidth", 1e4, "-dia_kernel", "diagonal",
                       "-dia_asap3_volts", volts).summary["devices"][0]

    low, nominal = cost(0.56), cost(0.9)
    assert low["simulated_seconds"] == pytest.approx(nominal["simulated_seconds"] * 1240 / 115)
    assert low["joules"] / nominal["joules"] == pytest.approx(5.3 / 13.7)


def test_fixed16_is_exact_across_ranks(tmp_path):
    matrix, x = poisson(20, 20), 500 * whole_numbers(400)
    done = succeed(tmp_path, "multiply", "-matrix", save_matrix(tmp_path / "a.mtx", matrix),
                   "-vector", save_vector(tmp_path / "x.txt", x), *FIXED16, ranks=2)
    assert np.array_equal(done.dataset("y"), matrix @ x)


@pytest.mark.parametrize("last, ranks, words, more", [
    (200, 2, "overflows 16 bits", []), (0.5, 1, "whole numbers", []),
    (0.5, 2, "whole numbers", ["-dia_verify"])])
def test_fixed16_refuses_once_if_the_last_row_cannot_be_exact(tmp_path, last, ranks, words, more):
    save_matrix(tmp_path / "a.mtx", scipy.sparse.diags([1, 1, 1, 200]))
    save_vector(tmp_path / "x.txt", [1, 1, 1, last])
    done = run(tmp_path, "multiply", "-matrix", "a.mtx", "-vector", "x.txt", *FIXED16, *more,
               ranks=ranks, timeout=60)
    done.assert_failed(2, words, "-dia_word float32")


@needs_data
@pytest.mark.parametrize("name", ["rail507", "G10", "lp_d6cube", "GD01_Acap"])
def test_every_mapping_is_exact_on_the_matrices_of_the_thesis(tmp_path, name):
    # All four hold small whole numbers, so float32 sums are exact in any order.
    matrix = load_matrix(real_matrix_path(name))
    x = whole_numbers(matrix.shape[1])
    np.save(tmp_path / "x.npy", x)
    scipy.sparse.save_npz(tmp_path / "a.npz", matrix, compressed=False)  # quicker to read
    ways = [["-dia_kernel", kernel] for kernel in KERNELS] + [
        ["-dia_word", "fixed16"],
        ["-dia_kernel", "subpara_four", "-dia_asap3_sorting", "boundary",
         "-dia_asap3_storage", "row"]]
    if name != "rail507":
        ways.append(["-dia_kernel", "para_two", "-dia_asap3_storage", "data"])
    for way in ways:
        done = succeed(tmp_path, "multiply", "-matrix", "a.npz", "-vector", "x.npy", *ON_ASAP3,
                       *way)
        assert np.array_equal(done.dataset("y"), matrix @ x), way


@needs_data
def test_g2_circuit_runs_in_column_panels(tmp_path):
    path = real_matrix_path("G2_circuit")
    matrix = load_matrix(path)
    x = np.random.default_rng(1).uniform(-1, 1, matrix.shape[1])
    done = succeed(tmp_path, "multiply", "-matrix", path, "-vector",
                   save_vector(tmp_path / "x.txt", x), *ON_ASAP3, "-dia_kernel", "para_two")
    assert np.all(abs(done.dataset("y") - matrix @ x) <= 1e-6 * (abs(matrix) @ abs(x)))


@needs_data
def test_cg_solves_apache1_on_two_arrays(tmp_path):
    path = real_matrix_path("apache1")
    done = succeed(tmp_path, "solve", "-matrix", path, *ON_ASAP3, ranks=2)
    assert_solved_on_the_devices(done, load_matrix(path), ["asap3", "asap3"])
