"""What `diasolve report` runs, with the program's exit codes."""

import os
import sys
from contextlib import suppress
from pathlib import Path

import h5py

from .drawing import as_png
from .outline import main_charts, page_for
from .result import BadInput, Result, read_result
from .wording import printable

FAULT, BAD_INPUT, WRITE_FAILED = 1, 2, 4


def publish(path: Path, content: bytes) -> None:
    """Writes beside `path` and renames, so an earlier page outlives a failure."""
    if path.exists() and not path.is_file():
        path.write_bytes(content)  # a device or a pipe, which a rename would replace
        return
    path = path.resolve()
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(content)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def names_a_result(output: str) -> bool:
    return output.endswith((".h5", ".hdf5")) or (os.path.isfile(output) and h5py.is_hdf5(output))


def content_for(output: str, results: list[Result]) -> bytes:
    if output.lower().endswith(".png"):
        return as_png(main_charts(results))
    return page_for(results).encode()


def draw(output: str, inputs: list[str]) -> bytes:
    if names_a_result(output):
        raise BadInput(f"-output {output} names a result, not a page; try -output report.html")
    return content_for(output, [read_result(name) for name in inputs])


def fail(code: int, message: str) -> int:
    print(f"diasolve: error: {printable(message)}", file=sys.stderr)
    return code


def main(output: str, inputs: list[str]) -> int:
    try:
        content = draw(output, inputs)
    except BadInput as error:
        return fail(BAD_INPUT, str(error))
    except Exception as error:
        return fail(FAULT, f"{error!r}. This is a fault in diasolve; please report it")
    try:
        publish(Path(output), content)
    except OSError as error:
        return fail(WRITE_FAILED,
                    f"could not write {output}: {error.strerror}; choose another -output")
    print(f"diasolve: wrote {printable(output)}", file=sys.stderr)
    return 0
