"""Other projects' test files, and MATLAB files as their authors saved them."""

import csv

import numpy as np
import pytest
import scipy.io

from harness import DATA, needs_data
from probe import needs_matio, read_all

pytestmark = needs_data


def manifest():
    if DATA is None:
        return []
    with open(DATA / "formats" / "MANIFEST.tsv", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t"))


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    sources = {row["path"]: DATA / "formats" / row["path"] for row in manifest()}
    for name in ("gr_30_30.mat", "sherman3.mat", "slicot_heat.mat", "slicot_heat.mat:A"):
        sources[name] = DATA / "mat" / name
    requests = {key: ("matrix", -1, source) for key, source in sources.items()}
    return read_all(tmp_path_factory.mktemp("public"), requests)


@pytest.mark.parametrize("row", manifest(), ids=[row["path"] for row in manifest()])
def test_each_file_behaves_as_the_manifest_says(results, row):
    result = needs_matio(results[row["path"]])
    if row["expect"] in ("refuse", "complex") or (row["expect"] == "either" and result.error):
        result.assert_refused(row["path"])
        assert row["expect"] != "complex" or "complex" in result.error.split(row["path"])[1]
    elif row["sum"]:
        dense = result.dense
        assert dense.shape == (int(row["rows"]), int(row["cols"]))
        rows, columns = np.indices(dense.shape) + 1
        for weights, total in ((1, row["sum"]), (rows * (columns + 1), row["weighted_sum"])):
            terms = dense * weights
            assert abs(terms.sum() - float(total)) <= 1e-13 * abs(terms).sum()


@pytest.mark.parametrize("name", ["gr_30_30.mat", "sherman3.mat"])
def test_a_suitesparse_problem_matches_scipy(results, name):
    problem = scipy.io.loadmat(DATA / "mat" / name)["Problem"][0, 0]
    assert (needs_matio(results[name]).matrix != problem["A"]).nnz == 0
    assert np.array_equal(results[name].b, problem["b"] if "b" in problem.dtype.names else None)


def test_a_model_with_several_matrices_needs_a_name(results):
    needs_matio(results["slicot_heat.mat"]).assert_refused(":NAME", "A (200 x 200)", "B (200 x 1)")
    expected = scipy.io.loadmat(DATA / "mat" / "slicot_heat.mat")["A"]
    results["slicot_heat.mat:A"].assert_is(expected.toarray())
