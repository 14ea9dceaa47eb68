"""evolve, against the matrix exponential."""

import numpy as np
import pytest

import diasolve
import models

SYSTEM = dict(stiffness=models.K, mass=models.M, input_matrix=models.B[:, 0], initial=models.X0)
TIMES = np.linspace(0, 1, 201)


def sine(time):
    return np.sin(2 * np.pi * models.HERTZ * time)


def exact(time, order=1):
    return models.exact_state(time, order, models.M, models.D)


@pytest.mark.parametrize("signal", [f"sine:{models.HERTZ}", sine, sine(TIMES),
                                    (TIMES ** 2, sine(TIMES ** 2))])
def test_any_form_of_a_signal_drives_the_system(signal):
    run = diasolve.evolve(**SYSTEM, signal=signal, output_matrix=models.V0, dt=0.005, max_time=1)
    assert run.time == pytest.approx(TIMES)
    assert run.x == pytest.approx(exact(1), abs=1e-4)
    assert run.y[::50, 0] == pytest.approx([models.V0 @ exact(t) for t in TIMES[::50]], abs=1e-4)


def test_a_second_order_run_records_what_it_is_asked_to():
    seen = []
    run = diasolve.evolve(**SYSTEM, damping=models.D, initial_velocity=models.V0, signal=sine,
                          probe=[5, 0], dt=0.005, max_time=1, snapshot_every=100,
                          options="-record peak -reorder rcm",
                          callback=lambda *told: seen.append(told))
    states = np.array([exact(time, 2) for time in TIMES])
    assert run.y == pytest.approx(states[:, [5, 0]], abs=1e-4)
    assert run.snapshots == pytest.approx(states[::100], abs=1e-4)
    assert run.snapshot_time == pytest.approx([0, 0.5, 1])
    assert run.peak == pytest.approx(abs(states).max(axis=0), abs=1e-4)
    assert seen == list(enumerate(run.time)) and run.summary["method"] == "newmark"


def test_steps_are_chosen_for_a_state_space_model():
    run = diasolve.evolve(**{**SYSTEM, "stiffness": None}, matrix=-models.K,
                          signal=f"sine:{models.HERTZ}", max_time=1)
    assert run.x == pytest.approx(exact(1), abs=1e-3) and run.y.shape == (len(run.time), 0)


@pytest.mark.parametrize("change, message", [
    (dict(stiffness=None), "give one of -stiffness"),
    (dict(mass=np.eye(6)), "mass has 6 rows, but the system has 7"),
    (dict(initial=np.ones(3)), "initial has 3 rows"),
    (dict(output_matrix=np.ones(3)), "needs 7 columns"),
    (dict(probe=[7]), "from 0 to 6"),
    (dict(signal=[0, 1, 2]), "the signal ends at time 0.2"),
    (dict(signal=np.ones((11, 2))), "B's 1 input"),
    (dict(signal=lambda time: np.nan), "is NaN"),
    (dict(signal=sine, dt=None), "need a signal_dt or dt"),
    (dict(max_time=None), "say how far to go"),
    (dict(method="euler"), "beuler"),
])
def test_bad_input_is_a_value_error(change, message):
    with pytest.raises(ValueError, match=message):
        diasolve.evolve(**{**SYSTEM, "dt": 0.1, "max_time": 1, **change})


def test_an_unstable_step_raises_with_the_run_so_far():
    with pytest.raises(diasolve.NotConverged, match="past the stability limit") as caught:
        diasolve.evolve(stiffness=models.K, initial=models.X0, order=2, method="leapfrog", dt=2,
                        max_time=200)
    assert caught.value.result.x == pytest.approx(models.X0)
