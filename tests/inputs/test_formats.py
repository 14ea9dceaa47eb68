"""Every format on small files of our own, and seeded round trips through other writers."""

import bz2
import gzip
import lzma
import os
import threading

import numpy as np
import pytest
import scipy.sparse

import cases_binary
import cases_text
import writers
from probe import Case, needs_matio, read_all, read_cases

GROUPS = {
    "Matrix Market": cases_text.MATRIX_MARKET, "Harwell-Boeing": cases_text.HARWELL_BOEING,
    "triplets": cases_text.TRIPLETS, "hypre": cases_text.HYPRE,
    "text": cases_text.TABLES, "packed": cases_binary.PACKED, "PETSc": cases_binary.PETSC,
    "NumPy": cases_binary.NUMPY, "HDF5": cases_binary.HDF5, "MATLAB": cases_binary.MATLAB,
}
CASES = {f"{group}: {key}": case for group, cases in GROUPS.items() for key, case in cases.items()}

# Each takes a sparse matrix.
WRITERS = {
    "coordinate": writers.matrix_market,
    "array": lambda a: writers.matrix_market(a.toarray()),
    "Harwell-Boeing": lambda a: writers.scipy_harwell_boeing(a).encode(),
    "PETSc": writers.petsc,
    "PETSc 64": lambda a: writers.petsc(a, index=">i8"),
    "MATLAB 4": lambda a: writers.matlab({"K": a}, format="4"),
    "MATLAB 5": lambda a: writers.matlab({"K": a.toarray()}),
    "MATLAB 7": lambda a: writers.matlab({"K": a}, do_compression=True),
    "MATLAB 7.3": lambda a: writers.matlab73({"K": a}),
    "csr": writers.npz,
    "csc": lambda a: writers.npz(a, "csc", compressed=False),
    "coo": lambda a: writers.npz(a, "coo"),
    "bsr": lambda a: writers.saved(scipy.sparse.save_npz, a.tobsr((a.shape[0], 1))),
    "Octave": lambda a: writers.octave({"K": a.toarray()}),
    "Octave, sparse": lambda a: writers.octave({"K": a}),
    "dia": lambda a: writers.npz(a, "dia"),
    "npy": lambda a: writers.saved(np.save, a.toarray()),
    "HDF5": lambda a: writers.hdf5({"K": a.toarray()}),
    "CSV": lambda a: writers.saved(np.savetxt, a.toarray(), delimiter=","),
    "German CSV": lambda a: writers.saved(np.savetxt, a.toarray(), delimiter=";", newline="\r\n")
    .replace(b".", b","),
}
PACKINGS = [bytes, bytes, gzip.compress, bz2.compress, lambda data: lzma.compress(data, preset=0),
            lambda data: writers.tar({"m": data})]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return read_cases(tmp_path_factory.mktemp("cases"), CASES)


@pytest.mark.parametrize("key", CASES)
def test_a_file_gives_its_numbers_or_the_cause(results, key):
    needs_matio(results[key])
    CASES[key].check(results[key])


def test_a_table_knows_its_lines(results):
    assert results["text: signal"].lines == [3, 5]


def test_an_explicit_zero_stays_an_entry(results):
    assert results["Matrix Market: duplicates"].matrix.nnz == 2


def random_matrix(random, least_columns):
    rows, columns = random.integers([1, least_columns], 12)
    symmetry = random.choice([0, 0, 1, -1]) if rows > 1 else 0
    shape = (rows, rows if symmetry else columns)
    dense = random.normal(size=shape) * 10.0 ** random.integers(-200, 200, shape)
    dense *= random.random(shape) < random.random()
    dense[-1, 0] = np.pi
    return scipy.sparse.coo_matrix(dense + symmetry * dense.T if symmetry else dense)


@pytest.fixture(scope="module")
def round_trips(tmp_path_factory):
    random = np.random.default_rng(7)
    cases = {}
    for writer, write in WRITERS.items():
        for trial in range(18):
            kind = ("matrix", "vectors", "table")[trial % 3]
            matrix = random_matrix(random, least_columns=2 if kind == "table" else 1)
            cases[writer, trial] = Case(PACKINGS[trial // 3](write(matrix)), matrix.toarray(), kind,
                                        matrix.shape[0] if kind == "vectors" else -1)
    return cases, read_cases(tmp_path_factory.mktemp("trips"), cases)


@pytest.mark.parametrize("writer", WRITERS)
def test_random_matrices_come_back_bit_for_bit(round_trips, writer):
    cases, found = round_trips
    for key in (key for key in cases if key[0] == writer):
        needs_matio(found[key])
        assert np.array_equal(found[key].dense, cases[key].expected), key


def test_a_cut_or_flipped_file_with_a_checksum_is_never_misread(tmp_path):
    dense = cases_binary.A
    cases = {}
    for name, content in {"gzip": gzip.compress(cases_binary.MARKET), "npz": writers.npz(dense),
                          "bzip2": bz2.compress(writers.petsc(cases_binary.SPARSE)),
                          "xz": lzma.compress(writers.saved(np.save, dense), preset=0)}.items():
        for place in range(12, len(content), 5):
            cases[name, "cut", place] = Case(content[:place], None)
            cases[name, "flip", place] = Case(writers.flipped(content, place), None)
    found = read_cases(tmp_path, cases)
    for key, result in found.items():
        assert result.error or np.array_equal(result.dense, dense), key
    assert sum(bool(result.error) for result in found.values()) > len(found) / 2


def test_a_file_of_many_chunks_is_shared_out_with_the_same_bits(tmp_path):
    random = np.random.default_rng(3)
    count = 280_000
    rows, columns = (500 * random.random(count) ** 3).astype(int), random.integers(0, 60, count)
    values = random.normal(size=count)
    lines = [f"{i + 1} {j + 1} {value!r}\n" for i, j, value in zip(
        rows.tolist(), columns.tolist(), values.tolist())]
    good = cases_text.market(f"500 60 {count}\n" + "".join(lines)).encode()
    lines[270_000] = lines[275_000] = "1 1 x\n"
    bad = cases_text.market(f"500 60 {count}\n" + "".join(lines)).encode()
    skewed = scipy.sparse.coo_matrix(np.tri(300, 200))
    wide = random.integers(0, 9, (2, 1_100_000)) * (random.random((2, 1_100_000)) < 1e-3)
    found = read_cases(tmp_path, {
        "plain": Case(good, None), "gzip": Case(gzip.compress(good, 1), None),
        "bad": Case(bad, None), "bad gzip": Case(gzip.compress(bad, 1), None),
        "by work": Case(writers.npz(skewed), None),
        "by rows": Case(writers.npz(skewed), None, "even"),
        "wide": Case(writers.hdf5({"K": wide.astype("i1")}), None),
        "tall": Case(writers.hdf5({"K": wide.astype("i1").reshape(1100, -1)}), None)})
    expected = scipy.sparse.coo_matrix((values, (rows, columns))).toarray()
    assert np.allclose(found["plain"].dense, expected, rtol=0, atol=1e-12)
    assert np.array_equal(found["plain"].dense, found["gzip"].dense)
    found["bad"].assert_refused("line 270003:")
    found["bad gzip"].assert_refused("line 270003:")
    assert np.ptp(found["by work"].work) <= 2 * 201
    assert found["by rows"].rows == [100, 100, 100]
    assert np.array_equal(found["wide"].dense, wide)
    assert np.array_equal(found["tall"].dense, wide.reshape(1100, -1))


def test_paths_that_are_not_plain_files(tmp_path):
    (tmp_path / "at 12:30").write_text(cases_text.PLAIN)
    (tmp_path / "a:b.h5").write_bytes(writers.hdf5({"K": cases_binary.A, "M": np.eye(3)}))
    pipes = [tmp_path / f"pipe{run}" for run in range(2)]
    for pipe in pipes:
        os.mkfifo(pipe)
    (tmp_path / "pipe").symlink_to(pipes[0])

    def feed_both_runs():
        with open(pipes[0], "w") as stream:
            (tmp_path / "pipe").unlink()
            (tmp_path / "pipe").symlink_to(pipes[1])
            stream.write(cases_text.PLAIN)
        pipes[1].write_text(cases_text.PLAIN)

    threading.Thread(target=feed_both_runs, daemon=True).start()
    for rank, part in enumerate(cases_text.HYPRE_PARTS):
        (tmp_path / f"IJ.A.{rank:05}").write_text(part)
    sources = ["at 12:30", "a:b.h5:K", "pipe", "missing.mtx", ".", "IJ.A", "IJ.A.00000"]
    found = read_all(tmp_path, {source: ("matrix", -1, source) for source in sources})
    found["at 12:30"].assert_is(cases_text.DENSE)
    found["a:b.h5:K"].assert_is(cases_binary.A)
    found["pipe"].assert_is(cases_text.DENSE)
    found["IJ.A"].assert_is(cases_text.DENSE)
    found["IJ.A.00000"].assert_is(cases_text.DENSE)
    found["missing.mtx"].assert_refused("missing.mtx", "No such file")
    found["."].assert_refused("directory")
