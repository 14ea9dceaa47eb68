"""solve, Solver, operator and preconditioner, against SciPy's LU and its products."""

import copy
import pickle

import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse.linalg import aslinearoperator, bicg, cg, spsolve

import diasolve
from harness import poisson, relative_residual

A = poisson(9, 8)
B = np.cos(np.arange(72.0))
X = spsolve(A.tocsc(), B)


def convection(side):
    line = sp.diags([-1.6, 2.2, -0.6], [-1, 0, 1], shape=(side, side))
    return sp.kronsum(line, line, "csr")


def assert_close(found, expected, tolerance=1e-6):
    assert found.shape == expected.shape
    assert np.linalg.norm(found - expected) <= tolerance * np.linalg.norm(expected)


def shuffled_with_repeats():
    """Each entry as two parts, in no order within its row."""
    rng = np.random.default_rng(1)
    entries = A.tocoo()
    rows, columns = np.tile(entries.row, 2), np.tile(entries.col, 2)
    values = np.concatenate([entries.data + 3, np.full(A.nnz, -3.0)])
    order = np.lexsort([rng.random(len(rows)), rows])
    return sp.csr_matrix((values[order], columns[order], 2 * A.indptr), shape=A.shape)


def with_wide_indices():
    wide = A.copy()
    wide.indptr, wide.indices = wide.indptr.astype(np.int64), wide.indices.astype(np.int64)
    return wide


def repeats_that_overflow_a_byte():
    entries = A.tocoo()
    return sp.coo_matrix((np.tile(25 * entries.data, 2).astype(np.int8),
                          (np.tile(entries.row, 2), np.tile(entries.col, 2))))


FORMS = {**{name: A.asformat(name) for name in ("csr", "csc", "coo", "bsr", "dia", "lil", "dok")},
         **{str(kind): A.astype(kind) for kind in ("f4", "i1", "i8", "g")},
         "array": sp.csr_array(A), "dense": A.toarray(), "halves": A.toarray().astype("f2"),
         "swapped bytes": np.asfortranarray(A.toarray().astype(">f8")),
         "lists": A.toarray().tolist(), "repeats": shuffled_with_repeats(),
         "wide": with_wide_indices()}


def contents(matrix):
    parts = [getattr(matrix, name, None) for name in ("indptr", "indices", "row", "col")]
    return pickle.dumps([*parts, getattr(matrix, "data", None)] if sp.issparse(matrix) else matrix)


@pytest.mark.parametrize("form", FORMS)
def test_any_form_of_a_matrix_is_solved_and_left_as_it_was(form):
    before, b = contents(FORMS[form]), B.copy()
    result = diasolve.solve(FORMS[form], b)
    assert result.converged
    assert_close(result.x, X)
    assert contents(FORMS[form]) == before and np.array_equal(b, B)


def test_repeats_are_added_in_double():
    matrix = repeats_that_overflow_a_byte()
    assert_close(diasolve.solve(matrix, B).x, X / 50)
    assert matrix.nnz == 2 * A.nnz


def test_any_form_of_b_gives_x_in_its_shape():
    frozen = B.copy()
    frozen.flags.writeable = False
    for b in (np.repeat(B, 2)[::2], B[::-1].copy()[::-1], B.tolist(), frozen):
        assert_close(diasolve.solve(A, b).x, X)
    for b in (B[:, None], sp.csc_matrix(B[:, None])):
        assert_close(diasolve.solve(A, b).x, X[:, None])
    several = np.column_stack([B, np.zeros(72), 2 * B])
    for b in (several, np.asfortranarray(several)):
        assert_close(diasolve.solve(A, b).x, np.column_stack([X, 0 * X, 2 * X]))


def test_a_result_tells_the_truth():
    matrix, seen = poisson(20, 20), []
    result = diasolve.solve(matrix, np.ones(400), rtol=1e-5, options="-pc_type jacobi",
                            callback=lambda *told: seen.append(told))
    assert result.residual == pytest.approx(relative_residual(matrix, result.x))
    assert 1e-7 < result.residual <= 1e-5
    assert seen == list(zip(range(result.iterations + 1), result.log["residual"]))
    assert result.summary["tolerance"] == 1e-5 and result.summary["nonzeros"] == matrix.nnz
    assert f"converged in {result.iterations} iterations of diacg with jacobi" in repr(result)
    assert np.array_equal(pickle.loads(pickle.dumps(result)).x, result.x)
    assert diasolve.solve(matrix, np.ones(400), result.x, rtol=1e-5).iterations == 0


def test_options_apply_to_one_call():
    def names(**how):
        summary = diasolve.solve(A, B, **how).summary
        return summary["solver"], summary["preconditioner"], summary["devices"][0]["device"]

    usual = names()
    kept = diasolve.Solver(A, options="-ksp_type gmres -pc_type ilu -pc_factor_levels 72")
    assert names(options={"ksp_type": "bcgs", "-pc_type": "sor"}) == ("bcgs", "sor", "host")
    assert names(device="mlu270")[2] == "mlu270"
    assert names() == usual
    # The levels make it a whole factorisation, and are read again after an update.
    kept.update(2 * A)
    assert kept.solve(B).iterations == 1


def with_entry(value):
    matrix = A.copy()
    matrix[10, 11] = value
    return matrix


def with_stray_index():
    matrix = A.copy()
    matrix.indices[-1] = 72
    return matrix


@pytest.mark.parametrize("change, message", [
    (dict(A=A[:70]), "A is 70 x 72"),
    (dict(A=np.zeros((0, 0)), b=[]), "is empty"),
    (dict(A=B), "needs a matrix"),
    (dict(A=1j * A), "A: holds complex"),
    (dict(A=aslinearoperator(A)), "not a MatrixLinearOperator"),
    (dict(A=with_entry(np.nan)), r"row 11, column 12 \(counting from 1\) is NaN"),
    (dict(A=with_stray_index()), "row 72 .* outside the 72 columns"),
    (dict(b=B[:5]), "b has 5 rows, but the system has 72"),
    (dict(b=np.append(B[1:], np.inf)), "b: the value in row 72 .* is infinite"),
    (dict(b=np.ones((72, 0))), "b: needs a vector"),
    (dict(b=np.ma.masked_less(B, 0)), "masked"),
    (dict(x0=np.ones((72, 2))), "2 vectors, for 1 right-hand"),
    (dict(rtol=-1), "-ksp_rtol takes a number from 0 to 1"),
    (dict(device="mlu27"), "mlu270"),
    (dict(options="-pc_typ ilu"), "did you mean -pc_type"),
    (dict(options="-pc_type jacobi -pc_factor_levels 2"), "not used by diacg with jacobi"),
    (dict(options="-pc_type sor -pc_sor_omega x"), "PETSc refused"),
    (dict(options="ilu"), "follows no option"),
    (dict(options="-output x.h5"), "for the diasolve program"),
    (dict(coordinates=np.ones((5, 2))), "-coordinates is 5 x 2"),
    (dict(comm="world"), "comm is one of"),
])
def test_bad_input_is_a_value_error_and_nothing_else(change, message, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(ValueError, match=message):
        diasolve.solve(**{"A": A, "b": B, **change})
    assert capfd.readouterr() == ("", "") and not list(tmp_path.iterdir())


def test_not_converging_raises_with_the_result():
    with pytest.raises(diasolve.NotConverged, match="the iteration limit of 3") as caught:
        diasolve.solve(A, B, max_iterations=3, options="-pc_type jacobi")
    result = copy.deepcopy(caught.value).result
    assert not result.converged and result.iterations == 3
    assert result.residual == pytest.approx(relative_residual(A, result.x, B))


def test_what_the_program_would_say_is_kept_and_not_printed(capfd):
    floating = A - sp.diags(A @ np.ones(72))
    result = diasolve.solve(floating, B - B.mean())
    assert_close(result.x, np.linalg.pinv(floating.toarray(), 1e-10) @ B)
    assert "singular" in result.notices[0] and capfd.readouterr() == ("", "")


@pytest.mark.parametrize("options", ["", "-reorder rcm", "-pc_type diamg", "-dia_device mlu270",
                                     "-ksp_type gmres -pc_type ilu"])
def test_a_kept_solver_follows_its_matrix(options):
    units = sp.diags(10.0 ** (np.arange(72) % 7 * 2))
    corners = sp.coo_matrix(([-1.0, -1.0], ([0, 71], [71, 0])))
    changes = [(A, False), (A + sp.diags(B ** 2), False), (sp.diags(2 + B), False), (-A, False)]
    if "diamg" not in options:
        changes += [(units @ A, False), (A + corners, True)]
    with diasolve.Solver(A, options=options, rtol=1e-10) as solver:
        for matrix, planned_anew in changes:
            solver.update(matrix)
            result = solver.solve(matrix @ X)
            assert_close(result.x, X)
            assert any("planned anew" in notice for notice in result.notices) == planned_anew
    with pytest.raises(ValueError, match="closed"):
        solver.solve(B)


def test_each_solve_has_its_own_counts_and_tolerance():
    solver = diasolve.Solver(A, device="mlu270")
    first, rough, again = solver.solve(B), solver.solve(B, rtol=1e-2), solver.solve(B)
    assert np.array_equal(again.x, first.x) and rough.iterations < first.iterations / 2
    for key in ("multiplies", "cycles"):
        assert again.summary["devices"][0][key] == first.summary["devices"][0][key] > 0
    assert first.summary["seconds"]["plan"] > again.summary["seconds"]["plan"] == 0


def test_a_solver_outlives_its_failures():
    solver = diasolve.Solver(A, options="-pc_type diamg")

    def stop(iteration, _):
        raise KeyError(iteration)

    with pytest.raises(KeyError, match="0"):
        solver.solve(B, callback=stop)
    for inner in (lambda *_: solver.solve(B), lambda *_: solver.close()):
        with pytest.raises(ValueError, match="its own callback"):
            solver.solve(B, callback=inner)
    with pytest.raises(ValueError, match="70 rows"):
        solver.update(A[:70, :70])
    assert_close(solver.solve(B, callback=lambda *_: diasolve.solve(2 * A, B)).x, X)
    with pytest.raises(ValueError, match="needs a matrix that lies on a grid"):
        solver.update(A + np.ones((72, 72)))
    with pytest.raises(ValueError, match="last update failed"):
        solver.solve(B)
    solver.update(A)
    assert_close(solver.solve(B).x, X)


@pytest.mark.parametrize("device, tolerance", [("host", 1e-14), ("mlu270", 1e-6)])
def test_the_operator_multiplies_any_shape_both_ways(device, tolerance):
    matrix = convection(8)[:50]
    operator = diasolve.operator(matrix, device=device)
    x = np.random.default_rng(2).normal(size=(64, 3))
    assert_close(operator @ x[:, 0], matrix @ x[:, 0], tolerance)
    assert_close(operator @ x, matrix @ x, tolerance)
    assert_close(operator.T @ x[:50], matrix.T @ x[:50], tolerance)


def iterations_of(method, matrix, b, preconditioner):
    seen = []
    x, failed = method(matrix, b, M=preconditioner, atol=0, callback=seen.append)
    assert not failed and relative_residual(matrix, x, b) < 2e-5
    return len(seen)


def test_the_preconditioner_serves_scipys_methods():
    grid = poisson(24, 24, 24)
    floating = grid - sp.diags(grid @ np.ones(grid.shape[0]))
    beam = poisson(300) @ poisson(300)
    for method, matrix, options in [
            (cg, grid, "-pc_type diamg"), (cg, floating, "-pc_type diamg"), (cg, beam, ""),
            (cg, poisson(120, 120), ""), (bicg, convection(30), "-pc_type ilu -reorder rcm")]:
        b = matrix @ np.random.default_rng(3).random(matrix.shape[0])
        preconditioner = diasolve.preconditioner(matrix, options=options)
        plain = iterations_of(method, matrix, b, None)
        assert iterations_of(method, matrix, b, preconditioner) < plain / 3


def test_a_factorisation_is_the_inverse_in_the_callers_units():
    units = sp.diags(10.0 ** (np.arange(64) % 5 * 3))
    for matrix, options in (units @ convection(8), "-pc_type lu"), (-poisson(64), ""):
        inverse = diasolve.preconditioner(matrix, options=options)
        expected = np.linalg.inv(matrix.toarray())
        assert_close(inverse @ (matrix @ B[:64]), B[:64])
        assert_close(inverse.T @ B[:64], expected.T @ B[:64])
    with pytest.raises(ValueError, match="ilu preconditioner failed"):
        diasolve.preconditioner([[0, 1], [1, 0]], options="-pc_type ilu")


def test_inactive_cells_keep_multigrid_and_a_load_on_one_has_no_solution():
    active = np.ones(30**3)
    active[5000:5040] = 0
    matrix = sp.csr_matrix(sp.diags(active) @ poisson(30, 30, 30) @ sp.diags(active))
    solver = diasolve.Solver(matrix)
    result = solver.solve(active)
    assert result.summary["preconditioner"] == "diamg"
    assert relative_residual(matrix, result.x, active) <= 1e-8
    with pytest.raises(diasolve.NotConverged, match="where the matrix is empty"):
        solver.solve(np.ones(30**3))
