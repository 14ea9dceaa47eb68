"""With no method and no step named, against matrix exponentials and closed forms."""

import numpy as np
import pytest
import scipy.linalg

from harness import poisson, run, save_matrix, save_vector, succeed
from models import exact_state, small_system

POINTS = 40
ROD = poisson(POINTS).toarray() * (POINTS + 1) ** 2
ROUGH = (np.arange(POINTS) < 15) * 1.0
PULSE = [[0, 0], [0.213, 0], [0.213, 1], [0.247, 1], [0.247, 0], [0.61, 0], [0.633, 0.7], [1, 0.7]]


def system(folder, order=1, **parts):
    """Its options, with every unknown probed."""
    size = len(parts["stiffness"])
    options = ["evolve", "-order", order, "-probe", f"0-{size - 1}", "-symmetric", "false"]
    for name, part in parts.items():
        save = save_vector if name.startswith(("initial", "signal")) else save_matrix
        options += [f"-{name}", save(folder / f"{name}.mtx", np.asarray(part, dtype=float))]
    return options


def response(rates, start, times, push=None, table=((0, 1), (1e9, 1))):
    """Of y' = rates y + push u, by exponentials that carry u and its slope along."""
    size = len(start)
    joined = np.zeros((size + 2, size + 2))
    joined[:size, :size], joined[size, size + 1] = rates, 1
    joined[:size, size] = 0 if push is None else push
    states = []
    for time in times:
        state = np.asarray(start, dtype=float)
        for (early, low), (late, high) in zip(table, table[1:]):
            if early < min(late, time):
                carried = [*state, low, (high - low) / (late - early)]
                state = (scipy.linalg.expm(joined * (min(late, time) - early)) @ carried)[:size]
        states.append(state)
    return np.array(states)


def largest_error(found, exact):
    return np.linalg.norm(found - exact, axis=1).max() / np.linalg.norm(exact, axis=1).max()


def assert_second_order(folder, options, exact_at, steps=25, end=1, swing=0.02):
    """At the final time; and no step on the way is far out, but for the start."""
    errors = []
    for count in steps, 4 * steps:
        done = succeed(folder, *options, "-ts_dt", end / count, "-ts_max_time", end)
        found, exact = done.dataset("y")[1:], exact_at(done.dataset("time")[1:])
        assert largest_error(found, exact) < swing
        errors.append(np.linalg.norm(found[-1] - exact[-1]))
    assert errors[0] / errors[1] > 12
    return done


def test_a_rough_start_on_a_rod_neither_rings_nor_undershoots(tmp_path):
    options = system(tmp_path, stiffness=ROD, initial=ROUGH)
    done = assert_second_order(tmp_path, options, lambda t: response(-ROD, ROUGH, t), 10, 0.1)
    assert done.summary["method"] == "sdirk" and done.dataset("y").min() > -1e-3


def test_a_step_input_to_a_stiff_system_is_followed_at_once(tmp_path):
    stiffness = np.array([[1e7, -1e7], [-1, 3]])
    options = system(tmp_path, stiffness=stiffness, input_matrix=[[1e7], [0]])
    assert_second_order(tmp_path, options, lambda t: response(-stiffness, [0, 0], t, [1e7, 0]))


def test_a_swing_far_quicker_than_the_run_is_not_damped_away(tmp_path):
    # The massless node halves the spring, so x = 1 - exp(-20 t) (cos w t + 20 / w sin w t).
    options = system(tmp_path, 2, mass=[[1, 0], [0, 0]], damping=[[40, 0], [0, 0]],
                     stiffness=[[2e5, -2e5], [-2e5, 4e5]], input_matrix=[[1e5], [0]])
    done = succeed(tmp_path, *options, "-ts_max_time", 3, "-ts_rtol", 1e-2)
    times, rate = done.dataset("time"), np.sqrt(1e5 - 400)
    exact = 1 - np.exp(-20 * times) * (np.cos(rate * times) + 20 / rate * np.sin(rate * times))
    assert np.abs(done.dataset("y")[:, 0] - exact).max() < 2e-2 * exact.max() and exact.max() > 1.8
    coarse = succeed(tmp_path, *options, "-ts_max_time", 3, "-ts_dt", 0.05)
    assert 0.1 < coarse.summary["time_error"] < 1


def test_a_ringing_circuit_has_its_error_told(tmp_path):
    options = system(tmp_path, stiffness=[[0, 1e3], [-1e3, 20]], initial=[1, 0])
    coarse = succeed(tmp_path, *options, "-ts_max_time", 3, "-ts_dt", 0.03)
    assert coarse.summary["time_error"] > 0.3
    done = succeed(tmp_path, *system(tmp_path, stiffness=[[0, 1], [-1, 0]], initial=[1, 0]),
                   "-ts_max_time", 30, "-ts_rtol", 1e-2)
    assert np.abs(done.dataset("y")[:, 0] - np.cos(done.dataset("time"))).max() < 1.5e-2


def test_a_decay_may_run_past_the_range_of_doubles(tmp_path):
    options = system(tmp_path, stiffness=2e6 * np.eye(2), initial=[1, -1])
    done = succeed(tmp_path, *options, "-ts_dt", 0.01, "-ts_max_time", 2)
    assert np.abs(done.dataset("y")[1:]).max() < 1e-9 and not done.err


def test_a_floating_capacitor_starts_from_an_inconsistent_state(tmp_path):
    # The sum of the two follows u at once, and their difference d obeys 6 d' + d = u.
    def exact(times):
        difference = 1 - 3 * np.exp(-times / 6)
        return np.column_stack([1 + difference, 1 - difference]) / 2

    options = system(tmp_path, stiffness=np.eye(2), mass=[[3, -3], [-3, 3]],
                     input_matrix=[[1], [0]], initial=[3, 5])
    assert_second_order(tmp_path, options, exact, swing=1e-4)


@pytest.mark.parametrize("mixed", [False, True])
def test_second_order_rows_may_lack_mass_or_damping_too(tmp_path, mixed):
    # x0 has mass, x1 only damping, and x2 = (x1 + u)/2 neither. Mixing hides the empty rows.
    mix = np.array([[1, 0.3, 0.2], [-0.4, 1, 0.5], [0.1, -0.6, 1]]) if mixed else np.eye(3)
    stiffness = np.array([[2, -1, 0], [-1, 2, -1], [0, -1, 2]])
    parts = dict(stiffness=stiffness, mass=np.diag([1, 0, 0]), damping=np.diag([0, 0.5, 0]))
    options = system(
        tmp_path, 2, **{name: mix.T @ part @ mix for name, part in parts.items()},
        input_matrix=mix.T @ [[0], [0], [1]], initial=np.linalg.solve(mix, [1, 0, 7]),
        initial_velocity=np.linalg.solve(mix, [0.5, 9, 9]))

    def exact(times):
        rates = [[0, 1, 0], [-2, 0, 1], [2, 0, -3]]
        x0, _, x1 = response(rates, [1, 0.5, 0], times, [0, 0, 1]).T
        return np.linalg.solve(mix, [x0, x1, (x1 + 1) / 2]).T

    assert_second_order(tmp_path, options, exact, swing=1e-3)


def test_an_overdamped_unknown_does_not_swing(tmp_path):
    options = system(tmp_path, 2, stiffness=[[1e4]], mass=[[1e-7]], damping=[[1]], initial=[1])
    done = succeed(tmp_path, *options, "-ts_dt", 0.1, "-ts_max_time", 1)
    assert np.abs(done.dataset("y")[1:]).max() < 1e-3


@pytest.mark.parametrize("order, method", [(1, []), (2, []), (2, ["-ts_type", "leapfrog"])])
def test_jumps_and_kinks_between_steps_keep_second_order(tmp_path, order, method):
    options = system(tmp_path, order, stiffness=[[4]], input_matrix=[[1]], signal=PULSE)
    rates, push = ([[-4]], [1]) if order == 1 else ([[0, 1], [-4, 0]], [0, 1])
    exact = response(rates, [0] * order, [1], push, PULSE)[0, 0]
    # The constant depends on where in a step each row falls, so it is bounded and not measured.
    for step in 0.1, 0.025, 0.00625:
        done = succeed(tmp_path, *options, *method, "-ts_dt", step)
        assert done.dataset("x")[0] == pytest.approx(exact, rel=(order - 0.5) * step**2)


def test_a_constraint_follows_a_jump_within_a_step(tmp_path):
    options = system(tmp_path, stiffness=[[2]], mass=[[0]], input_matrix=[[1]], signal=PULSE)
    done = succeed(tmp_path, *options, "-ts_dt", 0.02, "-ts_max_time", 0.3)
    assert done.dataset("y")[:, 0] == pytest.approx([0] * 11 + [0.5] * 2 + [0] * 3)


@pytest.mark.parametrize("tolerance", [None, 1e-6])
def test_steps_are_chosen_to_meet_the_tolerance(tmp_path, tolerance):
    rates, push = -ROD[:8, :8], 100 * np.ones(8)
    options = system(tmp_path, stiffness=-rates, initial=np.arange(8) % 2,
                     input_matrix=push[:, None], signal=PULSE)
    done = succeed(tmp_path, *options, *(["-ts_rtol", tolerance] if tolerance else []))
    times = done.dataset("time")
    some = slice(None, None, 1 + len(times) // 100)
    exact = response(rates, np.arange(8) % 2, times[some], push, PULSE)
    assert 0.02 < largest_error(done.dataset("y")[some], exact) / (tolerance or 1e-4) < 1.5
    assert times[-1] == 1 and "time_error" not in done.summary


@pytest.mark.parametrize("method, ranks", [("newmark", 2), ("sdirk", 1), ("leapfrog", 1)])
def test_a_second_order_run_meets_the_tolerance(tmp_path, method, ranks):
    options, mass, damping = small_system(tmp_path, 2, lumped=True)
    options += ["-ts_type", method, "-ts_max_time", 10, "-ts_rtol", 3e-4, "-snapshot_every", 20]
    done = succeed(tmp_path, *options, ranks=ranks)
    exact = np.array([exact_state(t, 2, mass, damping) for t in done.dataset("snapshot_time")])
    assert 2e-5 < largest_error(done.dataset("snapshots"), exact) < 3e-4


@pytest.mark.parametrize("method, order, limit", [("leapfrog", 2, 2), ("rk", 1, 2.5127)])
def test_an_explicit_step_comes_from_the_stability_limit(tmp_path, method, order, limit):
    options = system(tmp_path, order, stiffness=ROD, initial=ROUGH)
    done = succeed(tmp_path, *options, "-ts_type", method, "-ts_max_steps", 300)
    limit /= np.linalg.eigvalsh(ROD)[-1] ** (1 / order)
    assert 0.9 * limit < done.summary["step_size"] < limit


@pytest.mark.parametrize(
    "method, order, step, most_over",
    [("sdirk", 1, 0.05, 1.3), ("beuler", 1, 0.05, 1.3), ("cn", 1, 0.05, 1.5), ("rk", 1, 0.05, 20),
     ("newmark", 2, 0.05, 1.3), ("newmark", 2, 0.25, 1.3), ("leapfrog", 2, 0.05, 5)])
def test_time_error_estimates_the_error(tmp_path, method, order, step, most_over):
    options, mass, damping = small_system(tmp_path, order)
    options += ["-ts_type", method, "-ts_dt", step, "-ts_max_time", 8, "-snapshot_every", 1]
    done = succeed(tmp_path, *options)
    exact = np.array([exact_state(t, order, mass, damping) for t in done.dataset("time")])
    error = largest_error(done.dataset("snapshots"), exact)
    assert 0.7 < done.summary["time_error"] / error < most_over
    assert ("the step size causes an error" in done.err) == (error > 0.01)


def test_time_error_shows_what_a_named_method_misses(tmp_path):
    options = system(tmp_path, stiffness=[[1]], input_matrix=[[1]], signal=PULSE[:5] + [[1, 0]])
    assert succeed(tmp_path, *options, "-ts_type", "cn", "-ts_dt", 0.1).summary["time_error"] > 0.5
    options = system(tmp_path, 2, stiffness=[[1]], input_matrix=[[1]], initial=[1])
    aliased = succeed(tmp_path, *options, "-signal", "sine:100", "-ts_dt", 0.01, "-ts_max_time", 1)
    assert aliased.summary["time_error"] > 0.5


def test_a_float32_run_says_how_far_it_is_from_one_in_double(tmp_path):
    stiffness = ROD * (1 + np.sin(np.arange(POINTS)) / 3)[:, None] + 0.1 * np.eye(POINTS)
    options = system(tmp_path, 2, stiffness=stiffness, initial=np.ones(POINTS))
    options += ["-ts_type", "leapfrog", "-ts_dt", 1e-3, "-ts_max_steps", 500]
    in_double = succeed(tmp_path, *options).dataset("y")
    done = succeed(tmp_path, *options, "-dia_device", "mlu270")
    error = largest_error(done.dataset("y"), in_double)
    assert error > 1e-8 and done.summary["rounding_error"] == pytest.approx(error, rel=1e-6)


UPWIND = np.eye(60) - np.eye(60, k=-1)
TURNING = scipy.linalg.block_diag([[0, 1], [-1, 0]], [[1.5]])
SLOWLY_TURNING = scipy.linalg.block_diag([[0, 0.03], [-0.03, 0]], [[1.5]])


@pytest.mark.parametrize(
    "stiffness, steps, unstable, stable",
    [(UPWIND, 30, 1.3, 0.9), (TURNING, 40, 0.5, 0.002), (SLOWLY_TURNING, 3000, 1, 0.01)],
    ids=["all eigenvalues inside", "outermost inside", "slow"])
def test_an_unstable_step_on_a_nonsymmetric_system_fails(tmp_path, stiffness, steps, unstable,
                                                         stable):
    options = system(tmp_path, stiffness=stiffness, initial=np.cos(np.arange(len(stiffness)) ** 2))
    options += ["-ts_type", "rk", "-ts_rk_type", "1fe", "-ts_max_steps", steps]
    run(tmp_path, *options, "-ts_dt", unstable).assert_failed(3, "stability limit")
    assert np.abs(succeed(tmp_path, *options, "-ts_dt", stable).dataset("x")).max() < 1.2
