"""Real mpirun runs on generated problems, against SciPy, the machines' descriptions, and stored
counts. DIASOLVE_UPDATE_COUNTS=1 rewrites the last, after a change that moves them on purpose.
"""

import json
import os
from pathlib import Path

import numpy as np
import pytest

from harness import relative_residual, succeed
from references import cycle_bounds, preconditioner, problem_matrix, scipy_iterations

COUNTS = Path(__file__).with_name("counts.json")
RUNS = json.loads(COUNTS.read_text())


@pytest.mark.parametrize("stored", RUNS, ids=lambda run: f"{run['problem']} {run['options']}")
def test_counts_agree_with_their_references_and_are_as_stored(tmp_path, stored):
    done = succeed(tmp_path, "solve", "-problem", stored["problem"], "-ksp_type", stored["ksp"],
                   "-pc_type", stored["pc"], *stored["options"].split(), ranks=stored["ranks"])
    matrix = problem_matrix(stored["problem"])
    assert relative_residual(matrix, done.dataset("x")) <= 1e-8

    devices, iterations = done.summary["devices"], done.summary["iterations"]
    ends = np.cumsum([0, *(device["rows"] for device in devices)])
    blocks = [matrix[first:last, first:last] for first, last in zip(ends, ends[1:])]
    cycles = []
    # A solve's own cycles take in its vector work.
    multiplied = succeed(tmp_path, "multiply", "-problem", stored["problem"], "-output", "y.h5",
                         *stored["options"].split(), ranks=stored["ranks"]
                         ).summary["devices"] if stored["options"] else []
    for device, block in zip(multiplied, blocks):
        if device["device"] != "host":
            assert device["rows"] == block.shape[0]
            cycles.append(device["cycles"])
            least, most = cycle_bounds(device["device"], block)
            assert least <= cycles[-1] <= most
    # In float32, each correction in double costs a few iterations.
    expected = scipy_iterations(matrix, stored["ksp"], preconditioner(stored["pc"], blocks))
    assert expected - 1 <= iterations <= (1.5 * expected if cycles else expected + 1)

    if os.environ.get("DIASOLVE_UPDATE_COUNTS"):
        stored.update(iterations=iterations, cycles_a_multiply=[round(count) for count in cycles])
        COUNTS.write_text("[\n" + ",\n".join("  " + json.dumps(run) for run in RUNS) + "\n]\n")
    # The order of a sum differs between instruction sets; a simulated cycle count does not.
    assert abs(iterations - stored["iterations"]) <= max(1, 0.03 * stored["iterations"])
    if "-dia_device" in stored["options"]:
        assert cycles == stored["cycles_a_multiply"]
