"""Times KSPSolve in the example programs, with the plugin's flags and without.

    python3 tests/benchmarks/plugin_benchmark.py [-n 128] [--ranks 1] [--steps 2] [PROGRAM ...]

The time is PETSc's own, from -log_view, and includes planning and refreshing.
"""

import argparse
import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ["poisson.c", "heat.c", "poisson.py", "heat.py"]
WAYS = {"stock": [], "aijdia": ["-dm_mat_type", "aijdia"], "diacg": ["-ksp_type", "diacg"]}
TARGET = 2.5  # for diacg


def seconds_in(log: str, event: str) -> float:
    row = re.search(rf"^{event} +\d+ +\S+ +(\S+)", log, re.MULTILINE)
    return float(row[1]) if row else 0.0


def run(program: str, way: str, options: argparse.Namespace) -> tuple[float, float, int, float]:
    name, language = program.split(".")
    command = ([sys.executable, ROOT / "examples" / program] if language == "py"
               else [options.build / "bin" / f"{name}_example"])
    if options.ranks > 1:
        command = ["mpirun", "-n", str(options.ranks), *command]
    if name == "heat":
        command += ["-ts_max_steps", str(options.steps)]
    if WAYS[way]:
        command += ["-dll_append", options.build / "lib" / "libdiasolve.so", *WAYS[way]]
    log = subprocess.run([*command, "-n", str(options.n), "-log_view"], check=True, text=True,
                         stdout=subprocess.PIPE, env={**os.environ, "OMP_NUM_THREADS": "1"}).stdout
    iterations, norm = re.search(r"iterations (\d+), norm ([^,]+)", log).groups()
    packing = seconds_in(log, "DiaPlan") + seconds_in(log, "DiaRefresh")
    return seconds_in(log, "KSPSolve"), packing, int(iterations), float(norm)


def race(program: str, options: argparse.Namespace) -> dict[str, tuple[float, float, int, float]]:
    results = {way: run(program, way, options) for way in WAYS}
    stock_norm = results["stock"][3]
    for way, (_, _, _, norm) in results.items():
        if abs(norm / stock_norm - 1) > 1e-6:
            sys.exit(f"{program} with {way} gave a norm of {norm}, not {stock_norm}")
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("programs", nargs="*", default=PROGRAMS, metavar="PROGRAM")
    parser.add_argument("-n", type=int, default=128, help="points a side")
    parser.add_argument("--ranks", type=int, default=1)
    parser.add_argument("--steps", type=int, default=2, help="of the heat runs")
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    options = parser.parse_args()
    options.build = options.build.resolve()
    met = True
    print(f"{'program':12}{'flags':8}{'iterations':>11}{'KSPSolve':>10}{'packing':>9}{'gain':>7}")
    for program in options.programs:
        results = race(program, options)
        stock_seconds = results["stock"][0]
        for way, (seconds, packing, iterations, _) in results.items():
            print(f"{program:12}{way:8}{iterations:11}{seconds:8.2f} s{packing:7.2f} s"
                  f"{stock_seconds / seconds:7.2f}", flush=True)
        met = met and stock_seconds / results["diacg"][0] >= TARGET
    print(f"diacg at least {TARGET} times as fast: {'met' if met else 'NOT met'}")
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
