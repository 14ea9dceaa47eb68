"""Files as bytes, written by SciPy, NumPy and h5py, or else from the formats' descriptions."""

import io
import tarfile
import tempfile

import h5py
import numpy as np
import scipy.io
import scipy.sparse


def saved(save, *arguments, **keywords):
    stream = io.BytesIO()
    save(stream, *arguments, **keywords)
    return stream.getvalue()


def matrix_market(matrix, **keywords):
    return saved(scipy.io.mmwrite, matrix, precision=17, **keywords)


def scipy_harwell_boeing(matrix):
    stream = io.StringIO()
    scipy.io.hb_write(stream, scipy.sparse.csc_matrix(matrix))
    return stream.getvalue()


def matlab(variables, **keywords):
    return saved(scipy.io.savemat, variables, **keywords)


def npz(matrix, form="csr", **keywords):
    return saved(scipy.sparse.save_npz, scipy.sparse.coo_matrix(matrix).asformat(form), **keywords)


def hdf5(fill, header=b""):
    """`fill` is a dictionary of datasets, or a function that takes the open file."""
    with tempfile.NamedTemporaryFile() as stream:
        with h5py.File(stream.name, "w", userblock_size=512 if header else None) as file:
            fill(file) if callable(fill) else file.update(fill)
        return header + stream.read()[len(header):]


def matlab73(variables):
    def fill(file):
        for name, value in variables.items():
            if scipy.sparse.issparse(value):
                value = value.tocsc()
                item = file.create_group(name)
                item.attrs["MATLAB_sparse"] = np.uint64(value.shape[0])
                item["jc"] = value.indptr.astype("u8")
                if value.nnz:
                    item["ir"], item["data"] = value.indices.astype("u8"), value.data
            else:
                item = file.create_dataset(name, data=np.transpose(value), compression="gzip")
            item.attrs["MATLAB_class"] = np.bytes_("double")
    return hdf5(fill, b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")


def octave(variables):
    """As `save -hdf5` lays them out."""
    def fill(parent, items):
        for name, value in items.items():
            group = parent.create_group(name)
            group.attrs["OCTAVE_NEW_FORMAT"] = np.uint8(1)
            if isinstance(value, dict):
                kind = "scalar struct"
                fill(group.create_group("value"), value)
            elif isinstance(value, bytes):
                kind, group["value"] = "string", np.frombuffer(value, "i1")[:, None]
            elif scipy.sparse.issparse(value):
                kind, value = "sparse matrix", value.tocsc()
                group.create_group("value").update(
                    nr=value.shape[0], nc=value.shape[1], nz=value.nnz, cidx=value.indptr[:, None],
                    ridx=value.indices[:, None], data=value.data[:, None])
            else:
                kind, group["value"] = "matrix", np.transpose(value)
            group["type"] = np.bytes_(kind + "\0")
    return hdf5(lambda file: fill(file, variables))


def petsc(*objects, index=">i4", scalar=">f8"):
    parts = []
    for item in objects:
        if scipy.sparse.issparse(item):
            item = item.tocsr()
            integers = [1211216, *item.shape, item.nnz, *np.diff(item.indptr), *item.indices]
            values = item.data
        else:
            values = np.asarray(item)
            integers = [1211214, len(values)] if values.ndim == 1 else [1211216, *values.shape, -1]
        parts += [np.array(integers, index).tobytes(), values.astype(scalar).tobytes()]
    return b"".join(parts)


def tar(members, compression="gz"):
    stream = io.BytesIO()
    with tarfile.open(fileobj=stream, mode="w:" + compression) as archive:
        for path, content in members.items():
            entry = tarfile.TarInfo(path)
            if isinstance(content, str):
                entry.type, entry.linkname, content = tarfile.SYMTYPE, content, b""
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
    return stream.getvalue()


def flipped(content, place):
    changed = bytearray(content)
    changed[place] ^= 0x10
    return bytes(changed)
