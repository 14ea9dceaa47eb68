"""Writes the tests' small files into FOLDER/PARSER, as seeds for the fuzzers."""

import io
import sys
import zipfile
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parent.parent))

import cases_binary  # noqa: E402
import cases_text  # noqa: E402
import writers  # noqa: E402


def contents(cases):
    return [content for case in cases.values() if len(content := case.bytes()) < 20000]


def without_checksums(npz):
    """The same members in a tar, where a mutation is not stopped by a CRC."""
    with zipfile.ZipFile(io.BytesIO(npz)) as archive:
        return writers.tar({name: archive.read(name) for name in archive.namelist()}, "")


def seeds():
    sparse = [writers.npz(cases_binary.A, form) for form in ("csr", "csc", "coo", "bsr", "dia")]
    return {
        "matrix_market": contents(cases_text.MATRIX_MARKET),
        "harwell_boeing": contents(cases_text.HARWELL_BOEING),
        "text": contents(cases_text.TABLES) + contents(cases_text.TRIPLETS),
        "hypre": contents(cases_text.HYPRE),
        "petsc": contents(cases_binary.PETSC),
        "npy": contents(cases_binary.NUMPY),
        "matlab4": contents(cases_binary.MATLAB),
        "matlab5": contents(cases_binary.MATLAB),
        "packed": [seed for seed in contents(cases_binary.PACKED) if len(seed) < 600] + sparse
        + [without_checksums(npz) for npz in sparse] + [writers.tar(cases_binary.SUITESPARSE, "")],
        "problem": [b"a2d:4", b"a3d:4x5x6"],
    }


if __name__ == "__main__":
    for parser, files in seeds().items():
        folder = Path(sys.argv[1]) / parser
        folder.mkdir(parents=True, exist_ok=True)
        for number, content in enumerate(files):
            (folder / f"seed{number}").write_bytes(content)
