"""Reads a result, a checkpoint or a comparison into memory, with large fields thinned."""

import json
import math
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from .wording import printable

Array = NDArray[Any]
Record = dict[str, Any]

FORMAT_VERSION = 1
MOST_OUTPUTS = 8  # that are drawn as lines; more make a picture
GATHER_SIDES = (1000, 600)  # that picture's most times and outputs
MOST_STATES = 4
LONGEST_SIDE = 400  # of a field as drawn
LONGEST_PROFILE = 1 << 21


class BadInput(Exception):
    """Its message names the cause and the mend."""


class Event(IntEnum):
    """The log's `event` column."""

    CORRECTION = 1
    RESUME = 2
    FALLBACK = 3
    RESTART = 4


@dataclass
class State:
    """The unknowns at one time: a plane of the grid, or else a line by row."""

    time: float
    values: Array
    stride: int


@dataclass
class Result:
    name: str
    facts: Record  # the root's attributes, with each group as a record within
    log: dict[str, Array] = field(default_factory=dict)
    pictures: dict[str, Array] = field(default_factory=dict)  # the datasets of /matrix
    times: Array = field(default_factory=lambda: np.empty(0))
    outputs: Array = field(default_factory=lambda: np.empty((0, 0)))
    gather: Array = field(default_factory=lambda: np.empty((0, 0)))  # at even times, if many
    output_count: int = 0
    output_names: list[str] = field(default_factory=list)
    states: list[State] = field(default_factory=list)

    @property
    def command(self) -> str:
        return str(self.facts["command"])

    @property
    def unfinished(self) -> bool:
        return "rows" not in self.facts

    @property
    def devices(self) -> list[Record]:
        return numbered(self.facts.get("devices", []))

    @property
    def simulated(self) -> list[Record]:
        return [rank for rank in self.devices if "cycles" in rank]

    @property
    def matrix(self) -> Record:
        return dict(self.facts.get("matrix_group", {}))

    @property
    def grid(self) -> Record:
        return grid_in(self.facts)

    @property
    def pass_name(self) -> str:
        """What one row of the log is."""
        return {"evolve": "step", "multiply": "product"}.get(self.command, "iteration")

    @property
    def passes(self) -> Array:
        return self.log.get("step", self.log.get("iteration", np.empty(0)))

    def total(self, column: str) -> float:
        return float(self.log[column].sum()) if column in self.log else 0.0


def grid_in(facts: Record) -> Record:
    """The group, and not the summary's text of the same name."""
    grid = facts.get("grid_group", facts.get("grid"))
    return grid if isinstance(grid, dict) else {}


def numbered(group: Record | list[Record]) -> list[Record]:
    """The members of a group that stands for a list."""
    return group if isinstance(group, list) else [group[key] for key in sorted(group, key=int)]


def record_of(group: h5py.Group) -> Record:
    record: Record = {}
    for key, value in group.attrs.items():
        record[key] = value.item() if isinstance(value, np.generic) else value
    for key, member in group.items():
        if isinstance(member, h5py.Group):
            # The root has both an attribute and a group called "matrix".
            record[key + "_group" if key in record else key] = record_of(member)
    return record


def checksum(values: Array) -> int:
    """The formula of support/checksum.hpp."""
    words = np.ascontiguousarray(values, dtype=np.float64).reshape(-1).view(np.uint64)
    words = words + np.arange(1, words.size + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        words ^= words >> np.uint64(shift)
        words *= np.uint64(factor)
    return int(words.sum(dtype=np.uint64))


def whole(dataset: h5py.Dataset) -> Array:
    values: Array = dataset[...]
    if "checksum" in dataset.attrs and checksum(values) != int(dataset.attrs["checksum"]):
        raise ValueError(f"{dataset.name} does not match its checksum")
    return values


def datasets_in(file: h5py.File, group: str) -> dict[str, Array]:
    return {name: whole(dataset) for name, dataset in file.get(group, {}).items()}


def read_state(dataset: h5py.Dataset, index: tuple[int, ...], time: float, grid: Record) -> State:
    """Of a box, only the middle plane is read."""
    if not grid:
        stride = math.ceil(dataset.shape[-1] / LONGEST_PROFILE)
        return State(time, dataset[(*index, slice(None, None, stride))], stride)
    nx, ny, nz = grid["nx"], grid["ny"], grid["nz"]
    first = nz // 2 * nx * ny
    plane = dataset[(*index, slice(first, first + nx * ny))].reshape(ny, nx)
    stride = math.ceil(max(nx, ny) / LONGEST_SIDE)
    return State(time, plane[::stride, ::stride].copy(), stride)


def read_states(file: h5py.File, facts: Record) -> list[State]:
    """Evenly spaced snapshots after the first, and then the final state."""
    grid = grid_in(facts)
    end = facts["time"]
    times = whole(file["snapshot_time"]) if "snapshot_time" in file else np.empty(0)
    wanted = np.linspace(0, end, MOST_STATES + 1)[1:-1]
    earlier = times[times < end]
    picks = sorted({int(np.abs(earlier - time).argmin()) for time in wanted if earlier.size})
    return [*(read_state(file["snapshots"], (i,), float(times[i]), grid) for i in picks),
            read_state(file["x"], (), end, grid)]


def read_evolution(file: h5py.File, result: Result) -> None:
    result.states = read_states(file, result.facts)
    if "y" not in file or file["y"].size == 0:
        return
    result.times = whole(file["time"])
    outputs = file["y"]
    result.output_count = outputs.size // len(result.times)
    names = outputs.attrs.get("columns", "").split(",")
    result.output_names = names if names[0] else [f"y{i + 1}" for i in range(result.output_count)]
    values = whole(outputs) if result.output_count <= MOST_OUTPUTS else outputs[:, :MOST_OUTPUTS]
    result.outputs = values.reshape(len(result.times), -1)
    if result.output_count <= MOST_OUTPUTS:
        return
    even = np.linspace(0, result.times[-1], min(len(result.times), GATHER_SIDES[0]))
    rows = np.searchsorted(result.times, even * (1 - 1e-12))
    stride = math.ceil(result.output_count / GATHER_SIDES[1])
    result.gather = np.array([outputs[row, ::stride] for row in rows])


def read_contents(name: str, file: h5py.File) -> Result:
    if "format_version" not in file.attrs:
        raise BadInput(f"{name} is an HDF5 file, but not one that diasolve wrote; name a result")
    if (version := file.attrs["format_version"]) != FORMAT_VERSION:
        raise BadInput(f"{name} has format version {version}, and this diasolve reads up to "
                       f"{FORMAT_VERSION}; use a newer one")
    facts = record_of(file)
    if "command" not in facts:
        if "restart/record" not in file:
            raise BadInput(f"{name} is only a part of a run; name its result or its checkpoint")
        record = json.loads(file["restart/record"][...].tobytes())
        facts.update(command=record["command"], devices=record["devices"])
    result = Result(printable(name), facts, datasets_in(file, "log"), datasets_in(file, "matrix"))
    if result.command == "evolve" and not result.unfinished:
        read_evolution(file, result)
    return result


def read_result(name: str) -> Result:
    try:
        with open(name, "rb"):
            pass
    except OSError as error:
        raise BadInput(f"cannot read {name}: {error.strerror}") from error
    if not h5py.is_hdf5(name):
        raise BadInput(f"{name} is not an HDF5 file; name a result, such as diasolve.h5")
    try:
        # A published file is never modified, and many cluster file systems have no locks.
        with h5py.File(name, "r", locking=False) as file:
            return read_contents(name, file)
    except (OSError, KeyError, ValueError, RuntimeError) as error:
        raise BadInput(f"{name} is damaged ({error}); run the job again") from error
