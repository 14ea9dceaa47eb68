"""Small systems on which a careless time stepper is wrong without knowing it."""

import numpy as np
import pytest

from harness import run, save_matrix, save_vector, succeed
from models import M, SIZE


def scalar(folder, **coefficients):
    options = ["evolve", "-probe", 0]
    for name, value in coefficients.items():
        options += [f"-{name}", save_matrix(folder / f"{name}.mtx", [[value]])]
    return options


@pytest.mark.parametrize("method", ["cn", "bdf", "rk"])
def test_adaptive_steps_do_not_jump_over_a_pulse(tmp_path, method):
    pulse = [[0, 0], [5, 0], [5, 1], [5.5, 1], [5.5, 0], [10, 0]]
    options = scalar(tmp_path, stiffness=1.0, input_matrix=1.0)
    options += ["-signal", save_vector(tmp_path / "u.txt", pulse), "-ts_type", method]
    done = succeed(tmp_path, *options, "-ts_max_time", 10, "-ts_rtol", 1e-6)
    assert done.dataset("x") == pytest.approx(np.exp(-4.5) - np.exp(-5), rel=1e-2)


def test_a_relative_tolerance_controls_a_small_state(tmp_path):
    options = scalar(tmp_path, stiffness=1.0, input_matrix=1e-9)
    done = succeed(tmp_path, *options, "-signal", "sine:1", "-ts_max_time", 3, "-ts_rtol", 1e-6)
    omega = 2 * np.pi
    exact = 1e-9 * omega * (np.exp(-3) - 1) / (1 + omega**2)
    assert done.dataset("x") == pytest.approx(exact, rel=1e-3, abs=0)


def test_the_first_adaptive_step_is_not_trusted(tmp_path):
    options = [*scalar(tmp_path, stiffness=1.0), "-initial", "ones", "-ts_dt", 5]
    done = succeed(tmp_path, *options, "-ts_max_time", 5, "-ts_rtol", 1e-6)
    assert done.dataset("x") == pytest.approx(np.exp(-5), rel=1e-2)


def test_leapfrog_starts_right_under_strong_damping(tmp_path):
    options = [*scalar(tmp_path, stiffness=1e-9, damping=1e3), "-order", 2, "-ts_type", "leapfrog"]
    done = succeed(
        tmp_path, *options, "-initial_velocity", "ones", "-ts_dt", 0.01, "-ts_max_time", 2
    )
    assert done.dataset("x") == pytest.approx(1e-3)


def test_theta_follows_a_constraint_across_a_jump(tmp_path):
    jump = save_vector(tmp_path / "u.txt", [[0, 0], [0.52, 0], [0.52, 1], [2, 1]])
    options = [*scalar(tmp_path, stiffness=2.0, mass=0.0, input_matrix=1.0), "-signal", jump]
    done = succeed(tmp_path, *options, "-ts_type", "theta", "-ts_dt", 0.1, "-ts_max_time", 1)
    assert done.dataset("y")[:, 0] == pytest.approx([0] * 6 + [0.5] * 5)


def test_a_resume_checks_the_step_against_its_own_method(tmp_path):
    options = ["evolve", "-problem", "heat2d:16", "-ts_type", "rk", "-ts_dt", 0.0011]
    succeed(tmp_path, *options, "-ts_rk_type", 4, "-ts_max_steps", 5)
    run(tmp_path, *options, "-ts_rk_type", "2a", "-resume").assert_failed(3, "stability limit")


def test_a_step_longer_than_the_run_is_cut_to_it(tmp_path):
    options = [*scalar(tmp_path, stiffness=1.0), "-initial", "ones", "-ts_type", "rk"]
    done = succeed(tmp_path, *options, "-ts_dt", 1e10, "-ts_max_time", 0.01)
    assert done.summary["steps"] == 1 and done.dataset("x") == pytest.approx(np.exp(-0.01))


def test_what_cannot_be_done_is_refused(tmp_path):
    options = ["evolve", "-stiffness", save_matrix(tmp_path / "K.mtx", np.eye(2))]
    options += ["-ts_dt", 0.01, "-ts_max_time", 1]
    singular = save_matrix(tmp_path / "M.mtx", np.ones((2, 2)))
    run(tmp_path, *options, "-mass", singular, "-ts_type", "rk").assert_failed(2, "singular")
    run(tmp_path, *options, "-ts_init_time", 0.5).assert_failed(2, "time 0")
    run(tmp_path, *options, "-ts_rtol", 0).assert_failed(2, "above 0")


def test_leapfrog_is_the_same_with_its_multiplies_verified(tmp_path):
    options = ["evolve", "-problem", "wave2d:16", "-ts_type", "leapfrog", "-ts_max_steps", 9]
    fused = succeed(tmp_path, *options, ranks=2).dataset("x")
    assert succeed(tmp_path, *options, "-dia_verify", ranks=2).dataset("x") == pytest.approx(fused)


def test_flops_per_watt_count_each_matrix_at_its_own_size(tmp_path):
    options = ["evolve", "-stiffness", save_matrix(tmp_path / "K.mtx", np.eye(SIZE))]
    options += ["-mass", save_matrix(tmp_path / "M.mtx", M), "-initial", "ones", "-ts_type", "rk"]
    done = succeed(tmp_path, *options, "-ts_dt", 0.1, "-ts_max_steps", 5, "-dia_device", "mlu270")
    (rank,) = done.summary["devices"]
    entries = rank["gflops_per_watt"] * rank["joules"] / 2e-9 / rank["multiplies"]
    assert SIZE + 0.5 < entries < np.count_nonzero(M) - 0.5


@pytest.mark.parametrize("option", ["-snes_mf", "-snes_lag_jacobian -2", "-ts_problem_type linear"])
def test_no_option_may_change_the_equation(tmp_path, option):
    done = run(tmp_path, "evolve", "-problem", "heat2d:6", "-ts_type", "cn", *option.split())
    done.assert_failed(2, option.split()[0])


def test_a_step_that_collapses_ends_the_run_with_its_cause(tmp_path):
    options = [*scalar(tmp_path, stiffness=1.0), "-initial", "ones", "-ts_type", "beuler"]
    done = run(tmp_path, *options, "-ts_max_time", 100, "-ts_atol", 1e-15)
    done.assert_failed(3, "collapsed", "-ts_atol")
