"""Small binary, compressed and archived files, good and bad."""

import bz2
import gzip
import lzma
import struct
import zipfile

import h5py
import numpy as np
from scipy.sparse import bsr_matrix, csc_matrix, save_npz

from probe import Case
from writers import flipped, hdf5, matlab, matlab73, matrix_market, npz, octave, petsc, saved, tar

A = np.array([[4.0, -1, 0], [-2, 5, 0.5], [0, -3, 6]])
SPARSE = csc_matrix(A)
B = np.array([1.0, 2, 4])
X0 = np.array([0.5, 0, -1])
COLUMN = B[:, None]
MARKET = matrix_market(SPARSE)
SUITESPARSE = {"m/m_b.mtx": matrix_market(COLUMN), "m/m_coord.mtx": matrix_market(A[:, :2]),
               "m/._m.mtx": b"\0", "m/m.mtx": MARKET}


def vectors(content, expected=B, **more):
    return Case(content, expected, "vectors", 3, **more)


def zipped(stream, members):
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, content in members.items():
            archive.writestr(path, content)


def nested(content, layers):
    return nested(gzip.compress(content), layers - 1) if layers else content


def bomb():
    banner = b"%%MatrixMarket matrix coordinate real general\n"
    return lzma.compress(banner) + lzma.compress((b"%" * 65535 + b"\n") * 64, preset=1) * 2000


PACKED = {
    "gzip": Case(gzip.compress(MARKET), A),
    "gzip in pieces": Case(gzip.compress(MARKET[:70]) + gzip.compress(MARKET[70:]) + bytes(9), A),
    "bzip2": Case(bz2.compress(MARKET), A),
    "xz": Case(lzma.compress(MARKET), A),
    "SuiteSparse": Case(tar(SUITESPARSE), A, b=B),
    "SuiteSparse's vector": vectors(tar(SUITESPARSE, "xz")),
    "member by name": Case(tar(SUITESPARSE, ""), A[:, :2], name="m_coord"),
    "zip": Case(saved(zipped, {"README": b"words", "k.mtx.gz": gzip.compress(MARKET)}), A),
    "variable of a member": vectors(tar({"a.h5": hdf5({"u": X0, "v": B}), "c": b"1"}), name="a:v"),
    "several members": Case(tar({"k.mtx": MARKET, "m.mtx": MARKET}), (":NAME", "k.mtx, m.mtx")),
    "no such member": Case(tar(SUITESPARSE), ("'k'", "m/m.mtx"), name="k"),
    "link in an archive": Case(tar({"m/m.mtx": "../case0"}), ("no matrix",)),
    "workbook": Case(saved(zipped, {"[Content_Types].xml": b"<"}), ("CSV",)),
    "truncated gzip": Case(gzip.compress(MARKET)[:-4], ("truncated",)),
    "truncated xz": Case(lzma.compress(MARKET)[:-30], ("truncated",)),
    "truncated tar": Case(tar({"m": MARKET}, "")[:600], ("truncated",)),
    "gzip checksum": Case(flipped(gzip.compress(MARKET), -6), ("damaged",)),
    "tar's gzip checksum": Case(flipped(tar(SUITESPARSE), -6), ("damaged",)),
    "too many layers": Case(nested(MARKET, 5), ("limit", "layers")),
    "bomb": Case(bomb, ("limit", "times its size")),
}

PETSC = {
    "system": Case(petsc(SPARSE, B, X0), A, b=B, x0=X0),
    "64-bit indices and float32": Case(petsc(SPARSE, B, index=">i8", scalar=">f4"), A, b=B),
    "overflow mark": Case(petsc(SPARSE)[:12] + b"\x7f\xff\xff\xff" + petsc(SPARSE, B)[16:], A, b=B),
    "dense": Case(petsc(A), A),
    "compressed": Case(gzip.compress(petsc(SPARSE, B)), A, b=B),
    "vector": vectors(petsc(B)),
    "guess by name": vectors(petsc(SPARSE, B, X0), X0, name="x0"),
    "decimal fractions": vectors(petsc([0.01, 0.3, 1.2]), [0.01, 0.3, 1.2]),
    "misfit vector": Case(petsc(SPARSE, B[:2]), ("right-hand side", "-rhs", "2 numbers")),
    "misfit vector, not needed": Case(petsc(SPARSE, B[:2]), A, "alone"),
    "misfit guess": Case(petsc(SPARSE, B, X0[:2]), A, b=B),
    "complex": Case(petsc(SPARSE * 1j, scalar=">c16"), ("complex",)),
    "complex float32": Case(petsc(SPARSE * (1 + 1j), scalar=">c8"), ("complex",)),
    "declared real": vectors(petsc([2 + 127 * 2.0**-28] * 3), [2 + 127 * 2.0**-28] * 3,
                             name="float64"),
    "truncated": Case(petsc(SPARSE)[:-3], ("truncated",)),
    "bad column": Case(flipped(petsc(SPARSE), 31), ("out of range",)),
    "bad row length": Case(flipped(petsc(SPARSE), 19), ("do not add up",)),
    "NaN": Case(petsc(SPARSE * np.nan), ("row 1, column 1", "NaN")),
    "two billion rows": Case(struct.pack(">4i", 1211216, *[2 * 10**9] * 3), ("header",)),
}


def sparse_arrays(**changes):
    arrays = dict(format=b"csc", shape=[3, 3], data=SPARSE.data, indices=SPARSE.indices,
                  indptr=SPARSE.indptr)
    return saved(np.savez, **{**arrays, **changes})


BLOCKS = np.kron([[1, 0, 2], [0, 3, 4]], A[:, :2])
COORDS = np.array(np.nonzero(A), order="C")

NUMPY = {
    "big-endian Fortran order": Case(saved(np.save, np.asfortranarray(A, ">f4")), A),
    "half precision": Case(saved(np.save, A.astype("f2")), A),
    "integers": vectors(saved(np.save, -B.astype("i2")), -B),
    "booleans": vectors(saved(np.save, B > 1), [0, 1, 1]),
    "spare dimensions": vectors(saved(np.save, B.reshape(1, 3, 1))),
    "format as text": Case(sparse_arrays(format="csc"), A),
    "padded diagonals": Case(
        sparse_arrays(format=b"dia", data=[[np.nan, 1, 2, 9], [3, 4, 9, 9]], offsets=[1, -1]),
        [[0, 1, 0], [3, 0, 2], [0, 4, 0]]),
    "blocks": Case(saved(save_npz, bsr_matrix(BLOCKS, blocksize=(3, 2))), BLOCKS),
    "a block, transposed": Case(saved(save_npz, bsr_matrix(A, blocksize=(3, 3)).T), A.T),
    "coords": Case(sparse_arrays(format=b"coo", coords=COORDS, data=A[A != 0]), A),
    "coords in pairs": Case(
        sparse_arrays(format=b"coo", coords=np.asfortranarray(COORDS), data=A[A != 0]), A),
    "coords of a vector": vectors(
        sparse_arrays(format=b"coo", shape=[3], coords=[[0, 2]], data=[0.5, -1]), X0),
    "a right-hand side of text": Case(saved(np.savez, A=A, b="words"), ("b.npy", "text")),
    "a complex one, not needed": Case(saved(np.savez, A=A, b=B * 1j), A, "alone"),
    "system": Case(saved(np.savez, A=A, b=B), A, b=B),
    "by name": vectors(saved(np.savez_compressed, u=X0, v=B), name="v"),
    "ambiguous": vectors(saved(np.savez, u=X0, v=B), (":NAME", "u (3 x 1), v (3 x 1)")),
    "complex": Case(saved(np.save, A * 1j), ("complex",)),
    "complex sparse": Case(npz(A * 1j), ("complex",)),
    "pickle": Case(saved(np.save, np.array([None, 1])), ("save_npz",)),
    "cube": Case(saved(np.save, np.ones((2, 2, 2))), ("dimensions",)),
    "truncated": Case(saved(np.save, A)[:-1], ("truncated",)),
    "falling pointers": Case(sparse_arrays(indptr=[0, 5, 2, 7]), ("pointer 2",)),
    "bad index": Case(sparse_arrays(indices=SPARSE.indices + 1), ("out of range",)),
    "checksum": Case(sparse_arrays().replace(struct.pack("d", 6), struct.pack("d", 7)), ("CRC",)),
    "two billion rows": Case(sparse_arrays(shape=[2 * 10**9, 3]), ("limit",)),
}


def result(**datasets):
    def fill(file):
        file.attrs["format_version"] = 1
        file.update({**datasets, "log/residual": X0})
    return hdf5(fill)


def virtual(file):
    layout = h5py.VirtualLayout((3,), float)
    layout[:] = h5py.VirtualSource("case0", "x", (3,))
    file.create_virtual_dataset("x", layout)


def linked_pointers(file):
    file["A/jc"] = h5py.ExternalLink("case0", "x")
    file["A"].attrs["MATLAB_sparse"] = 3


HDF5 = {
    "result": vectors(result(x=B)),
    "product": vectors(result(y=B)),
    "result with a row for each vector": vectors(result(x=A[:2]), A[:2].T),
    "square result": vectors(result(x=A), A.T),
    "only dataset": Case(hdf5({"deep/down": A.astype("f4"), "note": "words"}), A),
    "by path": vectors(hdf5({"g/u": X0, "g/v": B}), name="/g/v"),
    "compressed": vectors(gzip.compress(result(x=B))),
    "MATLAB 7.3": Case(matlab73({"Problem/A": SPARSE, "Problem/b": COLUMN, "Z": A}), A, b=B),
    "MATLAB 7.3 dense, compressed": Case(gzip.compress(matlab73({"K": A[:2]})), A[:2]),
    "Octave": Case(octave({"A": A, "b": COLUMN, "note": b"abc"}), A, b=B),
    "Octave's struct": Case(octave({"Problem": {"A": SPARSE, "b": COLUMN}, "Z": A}), A, b=B),
    "Octave's vector": vectors(octave({"K": SPARSE, "f": COLUMN, "note": b"abc"})),
    "ambiguous": Case(hdf5({"K": A, "M": A}), (":NAME", "K (3 x 3), M (3 x 3)")),
    "no such dataset": Case(hdf5({"K": A}), ("'M'", "K (3 x 3)"), name="M"),
    "complex": Case(hdf5({"K": A * 1j}), ("complex",)),
    "truncated": Case(hdf5({"K": A})[:-40], ("truncated",)),
    "external link": vectors(hdf5({"x": h5py.ExternalLink("case0", "x")}), ("not followed",)),
    "external storage": vectors(
        hdf5(lambda file: file.create_dataset("x", (3,), float, external=[("case0", 0, 24)])),
        ("other files",)),
    "virtual dataset": vectors(hdf5(virtual), ("other files",)),
    "link inside a sparse matrix": Case(hdf5(linked_pointers), ("link",)),
    "two billion unwritten rows": Case(
        hdf5(lambda file: file.create_dataset("x", (2 * 10**9,), float, chunks=(8,))), ("limit",)),
}

PROBLEM = {"Problem": {"title": "t", "A": SPARSE, "b": COLUMN, "aux": {"coord": A}}}

MATLAB = {
    "Problem": Case(matlab(PROBLEM, do_compression=True), A, b=B),
    "Problem's vector": vectors(matlab(PROBLEM)),
    "field by name": Case(matlab(PROBLEM), A, name="Problem.aux.coord"),
    "in an archive": Case(tar({"m.mat": matlab(PROBLEM)}), A, b=B),
    "version 4": Case(matlab({"A": SPARSE, "b": COLUMN}, format="4"), A, b=B),
    "beside other things": Case(matlab({"n": 3, "c": np.array([1, "x"], object), "K": SPARSE}), A),
    "logical": Case(matlab({"K": SPARSE != 0}), A != 0),
    "integers": vectors(matlab({"v": B.astype("i1")})),
    "ambiguous": Case(matlab({"K": SPARSE, "M": A}), (":NAME", "K (3 x 3), M (3 x 3)")),
    "text by name": Case(matlab(PROBLEM), ("not an array of numbers",), name="title"),
    "complex": Case(matlab({"K": SPARSE * 1j}), ("complex",)),
    "truncated": Case(matlab({"K": A})[:-8], ("truncated",)),
    "truncated version 4": Case(matlab({"K": A}, format="4")[:-8], ("truncated",)),
    "checksum": Case(flipped(matlab({"K": A}, do_compression=True), -2), ("damaged",)),
    "false size": Case(
        matlab({"K": A}).replace(struct.pack("2i", 3, 3), struct.pack("2i", 2 * 10**9, 3)),
        ("does not fit",)),
    "two billion columns": Case(
        matlab({"K": csc_matrix(np.eye(2, 7))}, format="4")
        .replace(struct.pack("d", 7), struct.pack("d", 2e9)), ("limit",)),
}
