"""`compare` and `inspect`, against counts that SciPy makes."""

import h5py
import numpy as np
import pytest
import scipy.sparse
from harness import poisson, run, save_matrix, succeed


@pytest.fixture(scope="module")
def compared(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compare")
    return succeed(folder, "compare", "-problem", "poisson2d:20", "-output", "table.h5")


def test_every_kernel_of_every_device_has_a_row_after_the_baseline(compared):
    listed = succeed(compared.folder, "devices").summary["devices"]
    rows = compared.summary["results"]
    has_gpu = any(row["device"] == "gpu" for row in rows)
    devices = [each for each in listed if has_gpu or each["name"] != "gpu"]
    assert [(row["device"], row["kernel"], row["simulated"]) for row in rows] == [
        ("petsc", "aij", False),
        *((each["name"], kernel, each["simulated"]) for each in devices
          for kernel in each["kernels"])]
    assert [row["device"] for row in rows if row["chosen"]] == [each["name"] for each in devices]
    (rank,) = compared.summary["devices"]
    assert rank["kernel"] == next(row["kernel"] for row in rows if row["chosen"])
    assert rank["device"] == "host" and rank["multiplies"] > 10


def test_measured_and_simulated_figures_stay_apart(compared):
    rows = compared.summary["results"]
    gigaflops = 2e-9 * poisson(20, 20).nnz
    for row in rows:
        if row["simulated"]:
            assert 1e-9 < row["error"] < 1e-6 and not {"seconds", "speedup"} & set(row)
            assert row["gflops"] == pytest.approx(gigaflops / row["simulated_seconds"])
            assert row["gflops_per_watt"] == pytest.approx(gigaflops / row["joules"])
        else:
            assert row["error"] < 1e-15 and not {"simulated_seconds", "joules"} & set(row)
            assert row["speedup"] == pytest.approx(rows[0]["seconds"] / row["seconds"])
        assert ("gflops_per_mm2" in row) == (row["device"] == "asap3")
    assert rows[1]["kernel"] == "dia" and rows[1]["padding"] == 5 * 400 - poisson(20, 20).nnz


def test_the_file_holds_the_rows(compared):
    with h5py.File(compared.folder / "table.h5") as table:
        for number, row in enumerate(compared.summary["results"]):
            stored = table[f"results/{number}"]
            if modelled := row.pop("modelled", None):
                assert dict(stored["modelled/seconds"].attrs) == modelled["seconds"]
            assert dict(stored.attrs) == row


def test_a_simulated_row_costs_what_a_multiply_does(compared):
    row = next(row for row in compared.summary["results"] if row["device"] == "zcu102")
    done = succeed(compared.folder, "multiply", "-problem", "poisson2d:20", "-dia_device", "zcu102",
                   "-dia_kernel", row["kernel"])
    assert done.summary["devices"][0]["cycles"] == row["cycles"]


def test_a_kernel_that_cannot_take_the_matrix_gives_its_reason_in_its_row(tmp_path):
    crossed = save_matrix(tmp_path / "a.mtx", scipy.sparse.identity(20000, format="csr")[::-1])
    done = run(tmp_path, "compare", "-matrix", crossed, "-dia_device", "host", ranks=2)
    assert done.code == 0 and "Simulated" not in done.out
    lines = {line[2:].split()[1]: line for line in done.out.splitlines() if "host  " in line}
    assert "refused: needs 3.0 GiB" in lines["dia"] and "refused" not in lines["csr_merge"]


def test_compare_does_not_replace_its_input_and_says_when_it_cannot_write(tmp_path):
    matrix = save_matrix(tmp_path / "a.mtx", poisson(4))
    run(tmp_path, "compare", "-matrix", matrix, "-output", matrix).assert_failed(2, "replace")
    run(tmp_path, "compare", "-matrix", matrix, "-output", "no/a.h5").assert_failed(4, "no/a.h5")


def picture(folder, matrix, locale):
    done = run(folder, "inspect", "-matrix", save_matrix(folder / "a.mtx", matrix),
               "-symmetric", "false", env={"LC_ALL": locale})
    assert done.code == 0, done.err
    return [line[3:-1] for line in done.out.splitlines() if line.startswith("  |")]


def test_the_picture_has_a_dot_for_each_entry(tmp_path):
    matrix = scipy.sparse.random(60, 90, 0.05, random_state=1)
    letters = np.array([[ord(letter) - 0x2800 if letter != " " else 0 for letter in line]
                        for line in picture(tmp_path, matrix, "C.UTF-8")])
    # Braille numbers its dots down the left, down the right, and then along the bottom.
    dots = np.kron(letters, np.ones((4, 2), int)) & np.tile(
        [[1, 8], [2, 16], [4, 32], [64, 128]], letters.shape)
    np.testing.assert_array_equal(dots > 0, matrix.toarray() != 0)
    assert picture(tmp_path, [[1.0, 1], [0, 1]], "C") == ["####", "  ##"]


def advice(folder, matrix):
    path = save_matrix(folder / "a.mtx", matrix)
    return succeed(folder, "inspect", "-matrix", path).summary["advice"]


@pytest.mark.parametrize("matrix, solver, preconditioner, words", [
    (poisson(6, 6), "diacg", "jacobi", "sooner than a set-up"),
    (poisson(200, 150), "diacg", "diamg", "a grid of "),
    (scipy.sparse.diags([-1.0, 8, -3], [-1, 0, 1], (9, 9)), "diabcgs", "jacobi", "not symmetric"),
    ([[1.0, 2], [2, 0]], "diabcgs", "lu", "factorisation"),
    ([[1.0, -1], [-1, 1]], "diacg", "jacobi", "sum to zero"),
    ([[1.0, 0], [0, 0]], "diabcgs", "lu", "singular"),
    (np.ones((2, 3)), "none", "none", "square"),
])
def test_advice_follows_the_matrix(tmp_path, matrix, solver, preconditioner, words):
    told = advice(tmp_path, matrix)
    assert (told["solver"]["choice"], told["preconditioner"]["choice"]) == (solver, preconditioner)
    assert words in told["solver"]["reason"] + told["preconditioner"]["reason"]


def test_reordering_is_tried_for_a_scattered_matrix_and_not_for_a_stencil(tmp_path):
    chain = poisson(2000)
    assert "already fill 3 diagonals" in advice(tmp_path, chain)["reorder"]["reason"]
    order = np.random.default_rng(1).permutation(2000)
    scattered = chain[order][:, order].tocoo()
    width = np.abs(scattered.row - scattered.col).max()
    assert f"bandwidth from {width} to 1 " in advice(tmp_path, scattered)["reorder"]["reason"]
