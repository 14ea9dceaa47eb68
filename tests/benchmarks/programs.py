"""Runs the built programs for the benchmarks, and the command line that they share."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tables import Table, markdown

ROOT = Path(__file__).resolve().parents[2]
DATA = Path(os.environ["DIASOLVE_TEST_DATA"]) if os.environ.get("DIASOLVE_TEST_DATA") else None

# A rank has one thread. Iterations are also counted on more ranks than there are cores.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1",
                  OMPI_MCA_rmaps_base_oversubscribe="1", OMPI_MCA_odls_base_sigkill_timeout="0",
                  PRTE_MCA_rmaps_default_mapping_policy=":oversubscribe")


class Skipped(Exception):
    """A section lacks what it needs."""


@dataclass
class Finished:
    code: int
    out: str
    err: str
    peak_bytes: int  # of the largest process

    @property
    def summary(self) -> Any:
        return json.loads(self.out or "{}")


@dataclass
class Bench:
    options: argparse.Namespace
    folder: Path  # where the programs run and write

    def sized(self, problem: str) -> str:
        """A built-in problem, with its side multiplied by --scale."""
        name, side = problem.split(":")
        return f"{name}:{max(12, round(int(side) * self.options.scale))}"

    def run(self, program: str, *arguments: object, ranks: int = 1, limit: float = 600) -> Finished:
        path = self.options.build / "bin" / program
        if not path.exists():
            raise Skipped(f"{path} is not built")
        launcher = [os.environ.get("DIASOLVE_MPIEXEC", "mpirun"), "-n", ranks] if ranks > 1 else []
        words = ["timeout", "--foreground", "-k", 5, limit, *launcher, path, *arguments]
        with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
            child = subprocess.Popen(list(map(str, words)), cwd=self.folder, stdout=out, stderr=err,
                                     stdin=subprocess.DEVNULL)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            out.seek(0)
            err.seek(0)
            return Finished(child.returncode, out.read(), err.read(), 1024 * usage.ru_maxrss)

    def lines(self, program: str, *arguments: object, ranks: int = 1) -> list[Any]:
        """The lines of JSON from a run that must succeed."""
        done = self.run(program, *arguments, ranks=ranks)
        if done.code != 0:
            sys.exit(f"{program} {' '.join(map(str, arguments))} failed:\n{done.err}")
        return [json.loads(line) for line in done.out.splitlines()]

    def diasolve(self, *arguments: object, ranks: int = 1) -> Any:
        """The summary of a run that must succeed. Its result is run.h5."""
        return self.lines("diasolve", *arguments, "-json", "-output", "run.h5", ranks=ranks)[0]


def working_seconds(summary: Any) -> float:
    """Set-up and solve, without reading and writing."""
    return float(summary["seconds"]["plan"] + summary["seconds"]["solve"])


def progress(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{model[1] if model else os.uname().machine}, {os.cpu_count()} cores"


Section = Callable[[Bench], Table]


def print_sections(parser: argparse.ArgumentParser, sections: dict[str, Section]) -> None:
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "\n".join(f"  {name:10} {each.__doc__}" for name, each in sections.items())
    parser.add_argument("sections", nargs="*", metavar="SECTION", help="by default, all")
    parser.add_argument("--runs", type=int, default=1, help="more than one gives ranges")
    parser.add_argument("--ranks", type=int, nargs="+", default=[1, 2],
                        help="for the sections that have a column of ranks")
    parser.add_argument("--scale", type=float, default=1, help="of the built-in problems' sides")
    parser.add_argument("--build", type=lambda text: Path(text).resolve(), default=ROOT / "build")
    options = parser.parse_args()
    if unknown := set(options.sections) - set(sections):
        parser.error(f"no such section: {', '.join(unknown)}")
    print(f"{machine()}; runs: {options.runs}")
    for name in options.sections or sections:
        start = time.monotonic()
        with tempfile.TemporaryDirectory(dir=options.build) as folder:
            bench = Bench(options, Path(folder))
            try:
                text = markdown([sections[name](bench) for _ in range(options.runs)])
            except Skipped as reason:
                text = f"Skipped: {reason}."
        print(f"\n## {name}\n\n{sections[name].__doc__}\n\n{text}", flush=True)
        progress(f"{name} took {time.monotonic() - start:.0f} s")
