"""Runs the readers on many files with one start of MPI, on 1 rank and on 3."""

import json
import subprocess
from dataclasses import dataclass, field

import numpy as np
import pytest
import scipy.sparse

from harness import BIN, MPIEXEC


@dataclass
class Result:
    error: str = ""
    matrix: object = None  # CSR, as it was read
    array: object = None  # a table, or vectors as columns
    b: object = None
    x0: object = None
    lines: list = field(default_factory=list)
    work: list = field(default_factory=list)  # each rank's rows plus entries
    rows: list = field(default_factory=list)  # each rank's rows

    @property
    def dense(self):
        assert not self.error
        return self.array if self.matrix is None else self.matrix.toarray()

    def assert_is(self, expected):
        expected = np.asarray(expected, dtype=float)
        assert self.dense.tolist() == expected.reshape(len(expected), -1).tolist()

    def assert_refused(self, *words):
        assert self.error and "\n" not in self.error
        for word in words:
            assert word in self.error


def needs_matio(result):
    if "built without matio" in result.error:
        pytest.skip("built without matio")
    return result


def _columns(parts, key):
    return np.hstack([part[key] for part in parts]).T if parts[0][key] else None


def _join(parts):
    first = parts[0]
    for key in ("error", "table", "lines"):
        assert all(part.get(key) == first.get(key) for part in parts)
    if "error" in first:
        return Result(error=first["error"])
    result = Result(lines=first.get("lines", []))
    if "table" in first:
        result.array = np.reshape(first["table"], first["shape"])
    elif "vectors" in first:
        result.array = _columns(parts, "vectors")
    else:
        assert [part["rows"][0] for part in parts] == [0] + [part["rows"][1] for part in parts[:-1]]
        result.rows = [part["rows"][1] - part["rows"][0] for part in parts]
        result.work = [rows + len(part["values"]) for rows, part in zip(result.rows, parts)]
        lengths = np.concatenate([[0]] + [np.diff(part["starts"]) for part in parts])
        result.matrix = scipy.sparse.csr_matrix(
            (sum((part["values"] for part in parts), []),
             sum((part["indices"] for part in parts), []), np.cumsum(lengths)),
            shape=(sum(result.rows), first["columns"]), dtype=float)
        assert result.matrix.has_canonical_format
        result.b, result.x0 = _columns(parts, "b"), _columns(parts, "x0")
    return result


def _bits(result):
    matrix = result.matrix
    arrays = [result.array, result.b, result.x0]
    arrays += [] if matrix is None else [matrix.indptr, matrix.indices, matrix.data]
    return result.error, [None if a is None else a.tobytes() for a in arrays]


def read_all(folder, requests):
    """Takes {key: (kind, length, source)} and gives {key: Result}, once both runs agree."""
    listing = folder / "requests.txt"
    listing.write_text("".join("%s %d %s\n" % request for request in requests.values()))
    runs = []
    for ranks in (1, 3):
        done = subprocess.run(
            [MPIEXEC, "-n", str(ranks), BIN / "read_probe", listing], cwd=folder, timeout=240,
            stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0 and "HDF5-DIAG" not in done.stderr, done.stderr
        answers = [(folder / f"requests.txt.{rank}").read_bytes().splitlines()
                   for rank in range(ranks)]
        runs.append([_join([json.loads(line) for line in lines]) for lines in zip(*answers)])
        assert len(runs[-1]) == len(requests)
    for key, alone, shared in zip(requests, *runs):
        assert _bits(alone) == _bits(shared), key
    return dict(zip(requests, runs[1]))


@dataclass
class Case:
    """A file, how to read it, and the numbers or the words of the refusal to expect."""

    content: object  # text, bytes, or a function that gives bytes
    expected: object
    kind: str = "matrix"
    length: int = -1
    name: str = ""
    b: object = None
    x0: object = None

    def bytes(self):
        content = self.content() if callable(self.content) else self.content
        return content.encode() if isinstance(content, str) else content

    def check(self, result):
        if isinstance(self.expected, tuple):
            return result.assert_refused("case", *self.expected)
        result.assert_is(self.expected)
        for found, expected in ((result.b, self.b), (result.x0, self.x0)):
            assert (found is None) == (expected is None)
            assert found is None or np.array_equal(found, np.reshape(expected, found.shape))


def read_cases(folder, cases):
    """The files get no extension, so only their content can tell the format."""
    requests = {}
    for number, (key, case) in enumerate(cases.items()):
        (folder / f"case{number}").write_bytes(case.bytes())
        requests[key] = (case.kind, case.length, f"case{number}" + (case.name and ":" + case.name))
    return read_all(folder, requests)
