"""Gains and loads that would throw the arm about are refused, and it stays where it is."""

import re

import numpy as np
import pytest
from closed_loop import UR_POSE, Loop, load, swap_in

from robot_dynamics.control.safety.stability import Pace, check_stability
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError

EXACT = Dynamics(load("ur5e"), "pinocchio")


def number_after(words, refusal):
    return float(re.search(rf"{words} ([\d.e+]+)", str(refusal.value))[1])


@pytest.mark.parametrize(
    ("name", "gains"),
    [
        ("kd", {"kd": 1000.0}),
        ("kp", {"kp": 1e6}),
        ("kp", {"kp": 500.0, "kd": 0.01}),
        ("bandwidth", {"bandwidth": 1000.0}),
    ],
)
def test_an_unstable_gain_is_refused_by_name_and_the_move_goes_on(name, gains):
    loop = Loop(mode="pd_feedforward")
    goal = loop.move(0.05, 0.2)
    with pytest.raises(InputError, match=f"'{name}' of .* unstable"):
        loop.configure(**gains)
    assert loop.finish(goal).code == 0


def test_the_bound_on_damping_is_the_apparent_inertia_times_the_rate():
    loop = Loop(mode="pd_feedforward")
    bound = 1000 / np.diag(np.linalg.inv(EXACT.mass_matrix(UR_POSE))).max()
    with pytest.raises(InputError) as refusal:
        loop.configure(kd=1.01 * bound)
    assert number_after("below", refusal) == pytest.approx(bound, rel=5e-3)
    loop.configure(kd=0.99 * bound)


def test_a_payload_given_in_grams_is_refused_and_the_arm_stays():
    loop = Loop()
    with pytest.raises(InputError, match="payload is in kg"):
        swap_in(loop.controller, model=loop.model.with_payload(600.0, "tool0"))
    assert loop.run(0.1) < 1e-9


def test_an_arm_that_its_effort_limits_cannot_hold_is_found_with_its_true_effort():
    loop = Loop(effort_limits=10.0)
    with pytest.raises(InputError, match=r"'shoulder_lift_joint' .* limit is 10 N m") as refusal:
        check_stability(loop.robot, UR_POSE, Pace())
    needed = abs(EXACT.gravity_torque(UR_POSE)[1])
    assert number_after("need", refusal) == pytest.approx(needed, rel=1e-3)
