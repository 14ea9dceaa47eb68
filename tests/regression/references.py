"""What the regression runs should give, worked out with none of the product's code."""

import itertools

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, cg, gmres, splu

RELATIVE = "rtol" if "rtol" in cg.__doc__ else "tol"  # renamed in SciPy 1.12


def splitmix_noise(count):
    """The first numbers of SplitMix64 from a seed of 0, in [0, 1)."""
    word = np.arange(1, count + 1, dtype=np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1):
        word = (word ^ (word >> np.uint64(shift))) * np.uint64(factor)
    return (word >> np.uint64(11)) * 2.0**-53


def problem_matrix(problem):
    """A built-in problem. A step to a neighbour is a Kronecker product of shifts, x last."""
    name, side = problem.split(":")
    side, dimensions = int(side), 2 if name.endswith("2d") else 3
    conductivity = np.ones(side**dimensions)
    if name.startswith("diffusion"):
        position = np.arange(1, side + 1) / (side + 1)
        bump = np.prod(np.meshgrid(*[4 * position * (1 - position)] * dimensions), axis=0).ravel()
        conductivity += 0.75 * bump + 0.25 * splitmix_noise(bump.size)
    matrix = 0
    for step in itertools.product([-1, 0, 1], repeat=dimensions):
        if not 0 < np.count_nonzero(step) <= (3 if name.endswith("27") else 1):
            continue
        shift = sp.eye(1)
        for along in step:
            shift = sp.kron(shift, sp.eye(side, k=along), "csr")
        theirs = np.where(shift @ conductivity > 0, shift @ conductivity, conductivity)
        wind = {(0, -1): 0.5, (-1, 0): 0.25}.get(step, 0) if name == "convection2d" else 0
        coupling = sp.diags((conductivity + theirs) / 2 + wind)
        matrix = matrix + coupling - coupling @ shift
    matrix.eliminate_zeros()
    return matrix.tocsr()


def triangular_sweeps(block, pivots):
    """(P + L) P⁻¹ (P + U): symmetric Gauss-Seidel or, with its own pivots, a star's ILU(0)."""
    lower, upper = (sp.diags(pivots) + part for part in (sp.tril(block, -1), sp.triu(block, 1)))
    return lower @ sp.diags(1 / pivots) @ upper


def ilu_pivots(block):
    pivots = block.diagonal()
    pairs = sp.tril(block.multiply(block.T), -1).tocsr()
    for row in range(len(pivots)):
        pivots[row] -= (pairs[row] @ (1 / pivots))[0]
    return pivots


def preconditioner(kind, blocks):
    """The matrix that PETSc's preconditioner inverts, from each rank's diagonal block."""
    of_block = {"none": lambda block: sp.eye(block.shape[0]),
                "jacobi": lambda block: sp.diags(block.diagonal()),
                "sor": lambda block: triangular_sweeps(block, block.diagonal()),
                "bjacobi": lambda block: triangular_sweeps(block, ilu_pivots(block))}[kind]
    return sp.block_diag([of_block(block) for block in blocks], "csc")


def scipy_iterations(matrix, method, approximation):
    """To a relative 1e-8 from b = ones. GMRES restarts at 30 and is preconditioned on the right."""
    inverse, calls = splu(approximation).solve, []
    rules = {RELATIVE: 1e-8, "atol": 0, "callback": calls.append}
    b = np.ones(matrix.shape[0])
    if method == "gmres":
        product = LinearOperator(matrix.shape, lambda x: matrix @ inverse(x))
        _, failed = gmres(product, b, restart=30, callback_type="pr_norm", **rules)
    else:
        _, failed = cg(matrix, b, M=LinearOperator(matrix.shape, inverse), **rules)
    assert not failed
    return len(calls)


def cycle_bounds(device, block):
    """The least and most cycles for a multiply, by the constants that `diasolve devices` lists."""
    rows, entries = block.shape[0], block.nnz
    diagonals = len(sp.dia_matrix(block).offsets)
    if device == "zcu102":
        # 10 us at 150 MHz, x at 4 words a cycle, and 4 units that each take a cycle to start a row
        # and 4 for each group of 4 entries. Units may be a few rows out of balance.
        least = 1500 + rows / 4 + np.sum(1 + 4 * np.ceil(block.getnnz(axis=1) / 4)) / 4
        return least, least + 60
    if device == "asap3":
        # At best 12 lanes multiply once a cycle. At worst one takes x, every slot and y in turn.
        return entries / 12, (diagonals + 2) * rows
    bytes_a_cycle = {"mlu270": 102.4, "ascend910": 32 * min(32, rows // 32)}[device]
    start, copy_start = 10000 + 100, 300  # the launch and a task's start
    # At best values, x and y stream at full speed, behind the starts of two loads and a store. At
    # worst each diagonal is padded and loads x for itself, and no copy's start overlaps anything.
    windows = diagonals if device == "ascend910" else np.ceil(diagonals / 3)
    return (start + max(3 * copy_start, copy_start + 4 * (entries + 2 * rows) / bytes_a_cycle),
            start + (windows + 3) * copy_start + 4 * (2 * diagonals + 1) * rows / bytes_a_cycle)
