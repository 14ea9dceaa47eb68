"""Acoustic waves in a layered earth, from the matrices to a picture.

    python3 layered_earth.py [FOLDER]

The pressure p obeys p''/c² + (2 s/c²) p' - ∇²p = u(t) at the source. The damping s rises in a
sponge along the sides and the bottom, so little comes back from them. The top is a free surface.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import scipy.sparse as sp

WIDTH, DEPTH, SPACING = 400, 220, 10.0  # points, points, metres
LAYERS = [(0, 1500.0), (500, 2200.0), (1100, 3200.0)]  # the top in metres, and c in m/s
DIP = 0.08  # of the layers' tops
SPONGE = 50  # points
HERTZ, SECONDS = 7, 2.4

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "layered_earth")
folder.mkdir(exist_ok=True)

# Rows run along x first, and then upwards, as pictures do.
up, across = np.indices((DEPTH, WIDTH))
down = DEPTH - 1 - up
speed = np.full((DEPTH, WIDTH), LAYERS[0][1])
for top, layer_speed in LAYERS[1:]:
    speed[SPACING * (down - DIP * (across - WIDTH / 2)) >= top] = layer_speed
to_edge = np.minimum.reduce([across, WIDTH - 1 - across, DEPTH - 1 - down])
sponge = 8 * speed / (SPONGE * SPACING) * np.clip(1 - to_edge / SPONGE, 0, 1) ** 2


def second_difference(points: int) -> sp.spmatrix:
    return sp.diags([-1.0, 2.0, -1.0], [-1, 0, 1], (points, points)) / SPACING**2


sp.save_npz(folder / "K.npz", sp.kronsum(second_difference(WIDTH), second_difference(DEPTH)))
sp.save_npz(folder / "M.npz", sp.diags(1 / speed.ravel() ** 2).tocsr())
sp.save_npz(folder / "D.npz", sp.diags((2 * sponge / speed**2).ravel()).tocsr())

line = (DEPTH - 5) * WIDTH  # the first row at the depth of the source and the receivers
for command in (
    f"diasolve evolve -order 2 -stiffness K.npz -mass M.npz -damping D.npz -ts_type leapfrog"
    f" -source {line + WIDTH // 2} -signal ricker:{HERTZ} -ts_dt 0.001 -ts_max_time {SECONDS}"
    f" -probe {line + SPONGE}-{line + WIDTH - SPONGE}:2 -snapshot_every 100 -output earth.h5",
    "diasolve report earth.h5 -output earth.html",
    "diasolve report earth.h5 -output earth.png",
):
    print(command, flush=True)
    subprocess.run(command.split(), cwd=folder, check=True)
print(f"See earth.png and earth.html in {folder}, or open earth.xdmf in ParaView.")
