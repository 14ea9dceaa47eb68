"""Runs the built program as a user would, and checks its answers with SciPy."""

import importlib.util
import json
import os
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

ROOT = Path(__file__).resolve().parent.parent
BIN = Path(os.environ.get("DIASOLVE_BIN", ROOT / "build" / "bin"))
MPIEXEC = os.environ.get("DIASOLVE_MPIEXEC", "mpirun")
DATA = Path(os.environ["DIASOLVE_TEST_DATA"]) if os.environ.get("DIASOLVE_TEST_DATA") else None

needs_data = pytest.mark.outside_data

SCRATCH = tempfile.TemporaryDirectory(prefix="diasolve-", ignore_cleanup_errors=True)


@dataclass
class Run:
    code: int
    out: str
    err: str
    folder: Path

    @property
    def summary(self):
        return json.loads(self.out)

    @property
    def errors(self):
        """Our error messages, without what the launcher adds."""
        return [line for line in self.err.splitlines() if line.startswith("diasolve: error: ")]

    def dataset(self, name, output="diasolve.h5"):
        with h5py.File(self.folder / output) as result:
            return result[name][...]

    def assert_failed(self, code, *words):
        """The exit code, and one message that holds all the words."""
        assert self.code == code, self.err
        assert len(self.errors) == 1, self.err
        assert "PETSC ERROR" not in self.err
        for word in words:
            assert word in self.errors[0]


def launcher(ranks=1):
    """The words before an MPI program. Open MPI runs that share a folder race to make it."""
    own_folder = f"OMPI_MCA_orte_tmpdir_base={tempfile.mkdtemp(dir=SCRATCH.name)}"
    return ["env", own_folder, *([MPIEXEC, "-n", str(ranks)] if ranks > 1 else [])]


def command(*arguments, ranks=1):
    return [*launcher(ranks), str(BIN / "diasolve"), *map(str, arguments)]


def run(folder, *arguments, ranks=1, env=None, timeout=120, **popen):
    done = subprocess.run(
        command(*arguments, ranks=ranks), cwd=folder, env={**os.environ, **(env or {})},
        stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace",
        timeout=timeout, **popen)
    return Run(done.returncode, done.stdout, done.stderr, Path(folder))


def succeed(folder, *arguments, **how):
    """A run with -json that must exit with 0."""
    done = run(folder, *arguments, "-json", **how)
    assert done.code == 0, done.err
    return done


def petsc4py_is_ours():
    """Whether there is one on the PETSc that was built against, and Python can load our code."""
    if os.environ.get("DIASOLVE_TEST_SANITIZED") or not importlib.util.find_spec("petsc4py"):
        return False
    import petsc4py
    theirs = os.path.join(*(petsc4py.get_config()[key] for key in ("PETSC_DIR", "PETSC_ARCH")))
    ours = os.environ.get("DIASOLVE_PETSC_PREFIX", theirs)
    return os.path.realpath(theirs) == os.path.realpath(ours)


def save_matrix(path, matrix):
    scipy.io.mmwrite(str(path), scipy.sparse.coo_matrix(matrix), precision=17, symmetry="general")
    return path


def save_vector(path, vector):
    np.savetxt(path, vector, fmt="%.17g")
    return path


def real_matrix_path(name):
    return DATA / "matrices" / f"{name}.mtx.gz"


def load_matrix(path):
    return scipy.sparse.csr_matrix(scipy.io.mmread(str(path)), dtype=float)


def relative_residual(matrix, x, b=None):
    b = np.ones(matrix.shape[0]) if b is None else b
    return np.linalg.norm(b - matrix @ x) / np.linalg.norm(b)


def poisson(*sides):
    """The 3-, 5- or 7-point Dirichlet Laplacian, with the first side varying fastest."""
    total = None
    for side in sides:
        line = scipy.sparse.diags([-1.0, 2.0, -1.0], [-1, 0, 1], shape=(side, side))
        total = line if total is None else scipy.sparse.kronsum(total, line)
    return scipy.sparse.csr_matrix(total)
