"""Results to and from HDF5, in the program's layout."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from .report.result import FORMAT_VERSION, BadInput, checksum, read_result, whole

Attributes = dict[str, dict[str, Any]]
Datasets = dict[str, NDArray[Any]]


def fill(file: h5py.File, attributes: Attributes, datasets: Datasets) -> None:
    file.attrs["format_version"] = FORMAT_VERSION
    for path, values in datasets.items():
        file.create_dataset(path, data=values).attrs["checksum"] = np.uint64(checksum(values))
    for path, facts in attributes.items():
        (file[path] if path in file else file.create_group(path)).attrs.update(facts)


def save(attributes: Attributes, datasets: Datasets, name: str | os.PathLike[str]) -> None:
    """Writes beside the file, syncs and renames, so that it is always whole."""
    path = Path(name).resolve()
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        with open(partial, "w+b") as stream:
            with h5py.File(stream, "w", libver=("v110", "v110")) as file:
                fill(file, attributes, datasets)
            stream.flush()
            os.fsync(stream.fileno())
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def load(name: str) -> tuple[Attributes, Datasets]:
    """All but what only a resume needs."""
    try:
        if read_result(name).unfinished:
            raise ValueError(f"{name} is a checkpoint; name a result, or finish it with -resume")
    except BadInput as error:
        raise ValueError(str(error)) from None
    attributes: Attributes = {}
    datasets: Datasets = {}

    def take(_: str, member: Any) -> None:
        if member.name.startswith("/restart"):
            return
        if isinstance(member, h5py.Dataset):
            datasets[member.name] = whole(member)
        facts = {key: value.item() if isinstance(value, np.generic) else value
                 for key, value in member.attrs.items()
                 if key not in ("checksum", "format_version")}
        if facts:
            attributes[member.name] = facts

    try:
        with h5py.File(name, "r", locking=False) as file:
            take("/", file)
            file.visititems(take)
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise ValueError(f"{name} is damaged ({error}); run the job again") from error
    return attributes, datasets
