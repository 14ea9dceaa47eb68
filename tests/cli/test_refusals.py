"""Bad input and systems that cannot be solved: the right code, one message, and no harm."""

import h5py
import numpy as np
import pytest
import scipy.sparse as sp

from harness import poisson, relative_residual, run, save_matrix, save_vector, succeed

BANNER = "%%MatrixMarket matrix coordinate real general\n"
SMALL = ["solve", "-problem", "poisson2d:8"]


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    "text, options, words",
    [
        (None, [], ["a.mtx"]),
        (BANNER + "2 2 3\n1 1 1\n2 2 1\n", [], ["a.mtx", "3"]),
        (BANNER + "2 2 2\n1 1 1\n3 2 1\n", [], ["a.mtx", "4"]),
        (BANNER + "2 2 2\n1 1 1\n2 2 nan\n", [], ["a.mtx", "4", "nan"]),
        (BANNER + "2 2 2\n1 1 1\n2 2 1\n", ["-rhs", "b.txt"], ["b.txt", "3", "2"]),
        (BANNER + "2 3 2\n1 1 1\n2 2 1\n", [], ["2 x 3", "square"]),
        (BANNER + "2 2 2\n1 1 1\n2 2 1\n", ["-ksp_typ", "cg"], ["-ksp_typ ", "-ksp_type?"]),
    ],
    ids=["missing", "truncated", "out_of_range", "nan", "rhs_length", "not_square", "misspelt"],
)
def test_bad_input_leaves_earlier_files_alone(tmp_path, text, options, words, ranks):
    if text:
        (tmp_path / "a.mtx").write_text(text)
    save_vector(tmp_path / "b.txt", [1, 2, 3])
    (tmp_path / "diasolve.h5").write_text("an earlier result")
    (tmp_path / "diasolve.log.csv").write_text("its log")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    done = run(tmp_path, "solve", "-matrix", "a.mtx", "-json", *options, ranks=ranks)
    done.assert_failed(2, *words)
    assert done.out == ""
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize(
    "options, words",
    [
        (["-matirx", "x"], ["-matrix?"]),
        (["-dia_devise", "host"], ["-dia_device?"]),
        (["--ksp_type", "cg"], ["-ksp_type?"]),
        (["-ksp_type=cg"], ["-ksp_type?", "space"]),
        (["-ksp_type", "gmress"], ["gmres?"]),
        (["-pc_type", "jacobbi"], ["jacobi?"]),
        (["-dia_device", "host,mlu27"], ["mlu270?"]),
        (["-dia_kernel", "hybird"], ["hybrid?"]),
        (["-ksp_rtol", "nan"], ["-ksp_rtol"]),
        (["-ksp_rtol", "-1"], ["-ksp_rtol"]),
        (["-ksp_rtol"], ["needs a value"]),
        (["-ksp_max_it", "5000000000"], ["-ksp_max_it"]),
        (["-dia_threads", "0"], ["-dia_threads"]),
        (["-vector", "ones"], ["not an option of `solve`"]),
        (["stray"], ["'stray'"]),
        (["-options_file", "absent"], ["absent"]),
    ],
)
def test_our_options_are_refused_before_any_input_is_read(tmp_path, options, words):
    run(tmp_path, "solve", "-matrix", "missing.mtx", *options).assert_failed(2, *words)


def test_petscs_options_are_refused_once_nothing_has_used_them(tmp_path):
    (tmp_path / "options").write_text("-ksp_type gmres\n-ksp_gmres_restrat 50\n")
    run(tmp_path, *SMALL, "-options_file", "options", ranks=2).assert_failed(
        2, "-ksp_gmres_restart?"
    )
    scaled = run(tmp_path, *SMALL, "-ksp_diagonal_scale")
    scaled.assert_failed(2, "-ksp_diagonal_scale")
    # PETSc 3.26 has no such option.
    assert "-pc_type jacobi" in scaled.err or "is not known to diacg" in scaled.err
    run(tmp_path, *SMALL, "-pc_type", "jacobi", "-sub_pc_type", "icc").assert_failed(
        2, "not used by diacg with jacobi")
    run(tmp_path, *SMALL, "-pc_type", "ilu", "-pc_factor_levels", "x").assert_failed(2, "PETSc")
    for options in (
        ["-pc_type", "asm", "-sub_pc_type", "icc", "-ksp_max_it", "1e3", "-log_view"],
        ["-pc_type", "gamg", "-mg_levels_pc_type", "sor", "-ksp_view", "-ksp_converged_reason"],
    ):
        succeed(tmp_path, *SMALL, *options, ranks=2)


def test_a_bad_option_from_the_environment_only_warns(tmp_path):
    (tmp_path / ".petscrc").write_text("-ksp_typ cg\n")
    done = succeed(
        tmp_path, *SMALL, env={"PETSC_OPTIONS": "-dia_thread 2 -ksp_rtol -1 -pc_type sor"}
    )
    assert done.err.count("diasolve: warning:") == 3 and ".petscrc apply" in done.err
    assert (done.summary["preconditioner"], done.summary["tolerance"]) == ("sor", 1e-8)


def test_help_and_version_are_short_and_ours(tmp_path):
    for arguments in ["--help"], ["solve", "--help"], ["--version"]:
        done = run(tmp_path, *arguments)
        assert done.code == 0 and done.out.startswith("diasolve") and done.out.count("\n") < 45
    run(tmp_path, "slove", ranks=2).assert_failed(2, "solve?")


@pytest.mark.parametrize("count", ["OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_another_mpis_launcher_is_noticed(tmp_path, count):
    run(tmp_path, *SMALL, env={count: "2"}).assert_failed(2, "another MPI", "srun")


def test_the_result_may_not_replace_an_input(tmp_path):
    save_matrix(tmp_path / "a.mtx", poisson(3))
    run(tmp_path, "solve", "-matrix", "a.mtx", "-output", "./a.mtx").assert_failed(2, "replace")


def test_a_forced_kernel_that_does_not_fit_is_refused_with_its_size(tmp_path):
    rows = np.arange(200000)
    scattered = sp.coo_matrix(
        (np.ones(rows.size), (rows, np.random.default_rng(1).permutation(rows)))
    )
    run(
        tmp_path,
        "multiply",
        "-matrix",
        save_matrix(tmp_path / "a.mtx", scattered),
        "-dia_kernel",
        "dia",
        ranks=2,
    ).assert_failed(2, "dia", "GiB")


INDEFINITE = poisson(9, 9) - 1.3 * sp.eye(81)
NONSYMMETRIC = poisson(9, 9) + sp.eye(81, k=1) / 2
NO_SOLUTION = sp.csr_matrix([[1.0, -1], [-1, 1]])
RANK_ONE = sp.csr_matrix([[1.0, 2], [2, 4]])
UNEVEN = poisson(9, 9) / 3


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    "matrix, options, word",
    [
        (INDEFINITE, ["-ksp_type", "diacg"], "indefinite"),
        (INDEFINITE, ["-ksp_type", "cg"], "indefinite"),
        (NONSYMMETRIC, ["-ksp_type", "diacg"], "not symmetric"),
        (NO_SOLUTION, [], "no solution"),
        (RANK_ONE, [], "singular"),
        (UNEVEN, ["-ksp_rtol", "1e-30"], "out of reach"),
        (
            UNEVEN,
            ["-ksp_rtol", "1e-17", "-ksp_type", "gmres", "-dia_device", "mlu270"],
            "out of reach",
        ),
        (UNEVEN, ["-ksp_max_it", "3"], "-resume"),
    ],
    ids=[
        "indefinite",
        "indefinite_cg",
        "nonsymmetric",
        "no_solution",
        "singular",
        "out_of_reach",
        "out_of_reach_gmres",
        "limit",
    ],
)
def test_a_failed_solve_names_its_cause_and_marks_its_result(
    tmp_path, matrix, options, word, ranks
):
    done = run(
        tmp_path,
        "solve",
        "-matrix",
        save_matrix(tmp_path / "a.mtx", matrix),
        "-json",
        *options,
        ranks=ranks
    )
    done.assert_failed(3, word)
    assert not done.summary["converged"] and done.summary["iterations"] < 1500
    assert "trying" not in done.err or "-ksp_type" not in options
    with h5py.File(tmp_path / "diasolve.h5") as result:
        assert not result.attrs["converged"]
        assert result.attrs["residual"] == pytest.approx(
            relative_residual(matrix, result["x"][...]), rel=1e-6, abs=1e-14
        )


@pytest.mark.parametrize("entry, b", [(1e-20, 1e300), (1e30, 1e-300)])
def test_a_solution_beyond_doubles_range_is_not_called_converged(tmp_path, entry, b):
    matrix, rhs = save_matrix(tmp_path / "a.mtx", [[entry]]), save_vector(tmp_path / "b.txt", [b])
    run(tmp_path, "solve", "-matrix", matrix, "-rhs", rhs).assert_failed(
        3, "too large or too small"
    )


def test_an_output_named_for_a_format_that_is_not_written(tmp_path):
    run(tmp_path, *SMALL, "-output", "x.npz").assert_failed(2, "not written", ".npy")
