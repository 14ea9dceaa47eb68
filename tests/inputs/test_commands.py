"""The readers as the program uses them: stored vectors, results as guesses, and tight memory."""

import os
import resource

import numpy as np
import pytest

import cases_binary
import cases_text
import writers
from harness import run, save_matrix, succeed

PAST_A_LIMIT = {
    "rows": cases_text.MATRIX_MARKET["two billion rows"],
    "entries": cases_text.MATRIX_MARKET["two billion entries"],
    "index type": cases_text.MATRIX_MARKET["past the index type"],
    "Harwell-Boeing": cases_text.HARWELL_BOEING["two billion columns"],
    "PETSc": cases_binary.PETSC["two billion rows"],
    "SciPy": cases_binary.NUMPY["two billion rows"],
    "HDF5": cases_binary.HDF5["two billion unwritten rows"],
    "MATLAB": cases_binary.MATLAB["two billion columns"],
    "decompression": cases_binary.PACKED["bomb"],
}


def within_a_gigabyte():
    # AddressSanitizer reserves terabytes of addresses.
    if not os.environ.get("DIASOLVE_TEST_SANITIZED"):
        resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))


@pytest.mark.parametrize("key", PAST_A_LIMIT)
def test_a_file_past_a_limit_is_refused_for_that_and_not_for_want_of_memory(tmp_path, key):
    case = PAST_A_LIMIT[key]
    (tmp_path / "claim.dat").write_bytes(case.bytes())
    done = run(tmp_path, "multiply", "-matrix", "claim.dat", preexec_fn=within_a_gigabyte)
    # A PETSc with 64-bit indices takes the size as far as the limit on empty rows.
    words = ("3000000000",) if key == "index type" else case.expected
    done.assert_failed(2, "claim.dat", *words)


def test_an_archive_is_solved_for_its_right_hand_side_and_the_result_is_a_guess(tmp_path):
    (tmp_path / "m.tar.gz").write_bytes(writers.tar(cases_binary.SUITESPARSE))
    first = succeed(tmp_path, "solve", "-matrix", "m.tar.gz", ranks=3)
    assert np.allclose(first.dataset("x"), np.linalg.solve(cases_binary.A, cases_binary.B))
    again = succeed(tmp_path, "solve", "-matrix", "m.tar.gz", "-guess", "diasolve.h5",
                    "-output", "again.h5")
    assert first.summary["iterations"] > 0 and again.summary["iterations"] == 0


def test_one_triangle_is_refused_until_the_option_settles_it(tmp_path):
    (tmp_path / "half").write_text(cases_text.HALF)
    run(tmp_path, "inspect", "-matrix", "half").assert_failed(2, "-symmetric")
    mirrored = succeed(tmp_path, "multiply", "-matrix", "half", "-symmetric")
    assert mirrored.dataset("y").tolist() == [1, 1]
    triangular = succeed(tmp_path, "solve", "-matrix", "half", "-symmetric", "false")
    assert triangular.dataset("x") == pytest.approx([0.5, 0.75])


def test_evolve_mirrors_a_half_mass_but_no_whole_stiffness_nor_b_and_c(tmp_path):
    half, stiffness = np.array([[2, 0], [-1, 2]]), np.array([[3, 1], [-2, 4]])
    (tmp_path / "half").write_text(cases_text.HALF)
    save_matrix(tmp_path / "k.mtx", stiffness)
    done = succeed(tmp_path, "evolve", "-stiffness", "k.mtx", "-mass", "half", "-symmetric",
                   "-input_matrix", "half", "-output_matrix", "half", "-ts_type", "beuler",
                   "-ts_dt", 1, "-ts_max_time", 1)
    x = np.linalg.solve(np.array([[2, -1], [-1, 2]]) + stiffness, half @ np.ones(2))
    assert done.dataset("y")[-1] == pytest.approx(half @ x)


def test_a_stored_right_hand_side_must_fit_unless_another_is_given(tmp_path):
    (tmp_path / "system").write_bytes(cases_binary.PETSC["misfit vector"].bytes())
    run(tmp_path, "solve", "-matrix", "system").assert_failed(2, "-rhs")
    done = succeed(tmp_path, "solve", "-matrix", "system", "-rhs", "ones")
    assert done.dataset("x") == pytest.approx(np.linalg.solve(cases_binary.A, np.ones(3)))
