"""Shows the report's code a result that lies in memory, as the file that it would be."""

import base64
import io
import os
from pathlib import Path

import h5py

from ._files import Attributes, Datasets, fill
from .report import main, result

Run = tuple[str, Attributes, Datasets]


def as_read(run: Run) -> result.Result:
    name, attributes, datasets = run
    with h5py.File(io.BytesIO(), "w") as file:
        fill(file, attributes, datasets)
        return result.read_contents(name, file)


def write_report(runs: list[Run], path: str | os.PathLike[str]) -> None:
    output = os.fspath(path)
    if main.names_a_result(output):
        raise ValueError(f"{output} names a result, not a page; try report.html")
    main.publish(Path(output), main.content_for(output, [as_read(run) for run in runs]))


def picture(run: Run) -> str:
    encoded = base64.b64encode(main.content_for(".png", [as_read(run)])).decode()
    return (f'<img alt="The main charts of the report" style="max-width: 100%" '
            f'src="data:image/png;base64,{encoded}">')
