"""Time-domain runs."""

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Doubles, MatrixLike, csr, doubles, table
from ._call import Callback, Communicator, Options, Ranks, words_for
from ._result import Result, if_converged, result_from

Signal = (str | os.PathLike[str] | Callable[[float], ArrayLike] | tuple[ArrayLike, ArrayLike]
          | ArrayLike)


def signal_table(signal: Any, spacing: float | None, max_time: float | None) -> Doubles:
    """The time, and then a column for each input."""
    if isinstance(signal, tuple) and len(signal) == 2 and np.ndim(signal[0]) == 1:
        times, values = doubles("signal", signal[0]), table("signal", signal[1])
        if len(times) != len(values):
            raise ValueError(f"signal: has {len(times)} times, for {len(values)} rows of values")
    elif spacing is None or not 0 < spacing < math.inf:
        raise ValueError("signal: samples and functions need a signal_dt or dt above 0, to space "
                         "them; or give a pair of the times and the values")
    elif callable(signal):
        if max_time is None or not 0 < max_time < math.inf:
            raise ValueError("signal: a function needs a max_time above 0")
        steps = math.ceil(max_time / spacing * (1 - 1e-12))
        times = np.minimum(spacing * np.arange(steps + 1.0), max_time)
        values = table("signal", [np.ravel(signal(time)) for time in times.tolist()])
    else:
        values = table("signal", signal)
        times = spacing * np.arange(len(values), dtype=np.float64)
    if len(times) == 0:
        raise ValueError("signal: is empty; give at least one row")
    return np.column_stack([times, values])


def listed(name: str, rows: ArrayLike | None) -> str | None:
    if rows is None or isinstance(rows, str):
        return rows
    numbers = np.ravel(rows)
    if numbers.dtype.kind not in "iu" or numbers.size == 0:
        raise ValueError(f"{name} takes one or more whole numbers, not {rows!r}")
    return ",".join(map(str, numbers))


def evolve(*, stiffness: MatrixLike | None = None, matrix: MatrixLike | None = None,
           mass: MatrixLike | None = None, damping: MatrixLike | None = None,
           order: int | None = None, input_matrix: MatrixLike | None = None,
           source: ArrayLike | None = None, signal: Signal | None = None,
           signal_dt: float | None = None, output_matrix: MatrixLike | None = None,
           probe: ArrayLike | None = None, initial: ArrayLike | None = None,
           initial_velocity: ArrayLike | None = None, coordinates: ArrayLike | None = None,
           dt: float | None = None, max_time: float | None = None, max_steps: int | None = None,
           method: str | None = None, snapshot_every: int | None = None, device: str | None = None,
           options: Options = None, callback: Callback = None, comm: Communicator = None) -> Result:
    """Steps M x' + K x = B u, or M x'' + D x' + K x = B u, from time 0, with outputs y = C x.

    Args:
        stiffness, mass, damping: K, M and D. M is by default the identity.
        matrix: in place of K, the A of M x' = A x + B u.
        order: 1 or 2. By default 2 if there is a damping or an initial velocity.
        input_matrix, source: B, or in its place the rows that each take one input.
        signal: u. It is "step" (the default), "sine:HZ", "ricker:HZ" or a file; a pair of the times
            and the values; or samples, or a function of time to take them from, `signal_dt` apart.
            Values have a column for each input, and are joined by straight lines.
        signal_dt: by default `dt`.
        output_matrix, probe: C, or in its place the rows of x to record.
        initial, initial_velocity: x and x' at time 0. By default zero.
        coordinates: of the nodes, a row of 2 or 3 each, for `-ground_motion`.
        dt: the step. By default it is chosen, to meet `-ts_rtol`.
        max_time, max_steps: how far to go.
        method: such as "sdirk", "newmark" or "leapfrog". By default it is chosen.
        snapshot_every: keeps all of x at the start and every so many steps.
        callback: gets each step's number and time. What it raises stops the run.
        device, options, comm: as for `Solver`. With `comm`, each matrix and initial state is this
            rank's rows, of which C may have any number.

    Returns:
        A result with `time`, `y` and the final state `x`.

    Raises:
        ValueError: for bad input.
        NotConverged: if a step fails or is unstable. Its result goes up to the last good step.
    """
    ranks = Ranks(comm)
    if order is None and (damping is not None or initial_velocity is not None):
        order = 2
    with ranks.together() as alike:
        vector_shapes = {"input_matrix": (-1, 1), "output_matrix": (1, -1)}
        matrices = {name: csr(name, given, vector_shapes.get(name)) for name, given in dict(
            stiffness=stiffness, matrix=matrix, mass=mass, damping=damping,
            input_matrix=input_matrix, output_matrix=output_matrix).items() if given is not None}
        tables = {name: table(name, given) for name, given in dict(
            initial=initial, initial_velocity=initial_velocity,
            coordinates=coordinates).items() if given is not None}
        inputs: dict[str, object] = {"signal": signal, "signal_dt": signal_dt}
        if signal is not None and not isinstance(signal, (str, os.PathLike)):
            tables["signal"] = signal_table(signal, dt if signal_dt is None else signal_dt,
                                            max_time)
            inputs.clear()
        # An array goes by its argument's name, where the program would have a file's.
        inputs.update({name: name for name in [*matrices, *tables]})
        words = words_for(options, **inputs, order=order, source=listed("source", source),
                          probe=listed("probe", probe), ts_dt=dt, ts_max_time=max_time,
                          ts_max_steps=max_steps, ts_type=method, snapshot_every=snapshot_every,
                          dia_device=device)
        alike.update({"the arguments and options": words,
                      "the signal": tables["signal"].tobytes() if "signal" in tables else None})
    with ranks.together():
        attributes, arrays, _, notices = _core.evolve(
            ranks.handle, words, {f"-{name}": parts for name, parts in matrices.items()},
            {f"-{name}": values for name, values in tables.items()}, callback)
    result = result_from(attributes, arrays, notices, ranks)
    for path, times in ("/y", "/time"), ("/snapshots", "/snapshot_time"):
        if path in result.datasets:
            values, count = result.datasets[path], len(result.datasets[times])
            result.datasets[path] = values.reshape(count, values.size // max(count, 1))
    return if_converged(result)
