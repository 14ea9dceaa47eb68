"""Results and matrices pass between the module and the program."""

import re

import numpy as np
import pytest
import scipy.io

import diasolve
from harness import ROOT, poisson, run, save_matrix, succeed

A = poisson(12, 11)


def without_times(facts):
    if isinstance(facts, list):
        return [without_times(member) for member in facts]
    if not isinstance(facts, dict):
        return facts
    return {name: without_times(value) for name, value in facts.items()
            if not name.endswith("seconds") and name not in ("matrix", "options", "version")}


def test_the_module_and_the_program_give_one_result(tmp_path):
    printed = succeed(tmp_path, "solve", "-matrix", save_matrix(tmp_path / "a.mtx", A)).summary
    ours = diasolve.solve(diasolve.read(tmp_path / "a.mtx"), np.ones(132))
    theirs = diasolve.load(tmp_path / "diasolve.h5")
    assert np.array_equal(ours.x, theirs.x)
    assert without_times(ours.summary) == without_times(theirs.summary) == without_times(printed)
    assert ours.log.keys() == theirs.log.keys() and ours.datasets.keys() == theirs.datasets.keys()

    ours.save(tmp_path / "saved.h5")
    assert diasolve.load(tmp_path / "saved.h5").summary == ours.summary
    assert succeed(tmp_path, "solve", "-matrix", "a.mtx", "-guess", "saved.h5"
                   ).summary["iterations"] == 0

    whole = (tmp_path / "saved.h5").read_bytes()
    (tmp_path / "saved.h5").write_bytes(whole.replace(ours.x[:4].tobytes(), bytes(32)))
    for name, message in ("saved.h5", "checksum"), ("a.mtx", "not an HDF5"), ("none", "No such"):
        with pytest.raises(ValueError, match=message):
            diasolve.load(tmp_path / name)


def test_a_result_draws_itself(tmp_path):
    pytest.importorskip("matplotlib")
    heat = diasolve.evolve(stiffness=A, source=60, probe=[3, 70], dt=0.5, max_time=4)
    heat.report(tmp_path / "heat.html")
    assert "Over time" in (tmp_path / "heat.html").read_text()
    assert "reached t = 4" in heat._repr_html_().split("data:image/png;base64,")[0]
    with pytest.raises(ValueError, match="names a result"):
        heat.report(tmp_path / "heat.h5")
    assert [path.name for path in tmp_path.iterdir()] == ["heat.html"]


def test_matrices_are_read_as_the_program_reads_them(tmp_path):
    lower = save_matrix(tmp_path / "lower.mtx", np.tril(A.toarray()))
    with pytest.raises(ValueError) as caught:
        diasolve.read(lower)
    assert run(tmp_path, "solve", "-matrix", lower).errors == [f"diasolve: error: {caught.value}"]
    assert (diasolve.read(lower, symmetric=True) != A).nnz == 0
    assert (diasolve.read(lower, symmetric=False) != scipy.io.mmread(str(lower))).nnz == 0
    assert (diasolve.problem("poisson2d:12x11") != A).nnz == 0


def test_a_stored_right_hand_side_comes_with_its_matrix(tmp_path):
    b = np.arange(132.0)
    whole = np.concatenate([[1211216, *A.shape, A.nnz], np.diff(A.indptr), A.indices])
    (tmp_path / "a.petsc").write_bytes(b"".join(
        np.asarray(part, kind).tobytes()
        for part, kind in ((whole, ">i4"), (A.data, ">f8"), ([1211214, 132], ">i4"), (b, ">f8"))))
    matrix, found = diasolve.read_system(tmp_path / "a.petsc")
    assert (matrix != A).nnz == 0 and np.array_equal(found, b)
    assert matrix.indices.dtype == matrix.indptr.dtype == np.int32


def test_the_manuals_examples_run():
    page = (ROOT / "docs" / "python.md").read_text()
    names = {}
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE)), names)
    assert not names["failed"] and names["x"] == pytest.approx(2 * names["second"].x, rel=1e-3)
