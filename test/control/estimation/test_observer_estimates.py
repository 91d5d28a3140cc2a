"""The observer against efforts that Pinocchio computes for a known motion and a known push."""

import math

import numpy as np
import pytest
import robots
from numpy.testing import assert_allclose

from robot_dynamics import Dynamics, Inertia
from robot_dynamics.control.estimation.momentum_observer import MomentumObserver
from robot_dynamics.control.estimation.observer import Observer
from robot_dynamics.control.sensing.joint_states import RobotState
from robot_dynamics.errors import InputError

UR = robots.load("ur5e")
POSE = np.array([0.3, -1.0, 1.2, -0.8, 1.1, 0.4])
REST, DT = np.zeros(6), 1e-3


def motion(t):
    w = np.array([2.0, 1.5, 2.5, 3.0, 2.2, 1.8])
    return POSE + 0.4 * np.sin(w * t), 0.4 * w * np.cos(w * t), -0.4 * w**2 * np.sin(w * t)


@pytest.fixture
def observer():
    return Observer(UR, UR.joint_names, "tool0", 50.0)


def stand(observer, q, effort):
    began = max(observer.state.time, 0.0)
    for k in range(1, 40):
        observer.update(RobotState(began + 0.02 * k, q, REST), effort)


def test_a_fast_move_with_friction_shows_no_external_torque():
    names = UR.joint_names
    model = UR.with_friction(dict.fromkeys(names, 2.0), dict.fromkeys(names, 3.0))
    truth, observer = Dynamics(model, "pinocchio"), MomentumObserver(Dynamics(model))
    for t in np.arange(0, 0.5, DT):
        q, v, a = motion(t - DT / 2)
        effort = truth.inverse_dynamics(q, v, a) + 2 * np.sign(v) + 3 * v
        assert_allclose(observer.update(*motion(t)[:2], effort, DT), 0, atol=1e-4)


@pytest.mark.parametrize("dt", [1e-3, 0.1])
def test_a_push_is_followed_at_the_bandwidth_whatever_the_step(dt):
    observer, push = MomentumObserver(Dynamics(UR), bandwidth=20.0), np.arange(6.0)
    effort = Dynamics(UR, "pinocchio").gravity_torque(POSE) - push
    for k in range(20):
        expected = push * (1 - math.exp(-20 * k * dt))
        assert_allclose(observer.update(POSE, REST, effort, dt), expected, atol=1e-9)


def test_a_new_payload_mid_move_is_no_impact(observer):
    loaded = UR.with_payload(3.0, "tool0")
    truth = Dynamics(loaded, "pinocchio")
    observer.update(RobotState(0.0, *motion(0.0)[:2]), REST)
    observer.configure(loaded)
    observer.update(RobotState(DT, *motion(DT)[:2]), truth.inverse_dynamics(*motion(DT / 2)))
    assert_allclose(observer.external_torque, 0, atol=1e-4)


def test_inverse_dynamics_follows_from_velocities_alone(observer):
    observer.configure(bandwidth=2000.0)
    for t in np.arange(0.3, 0.35, DT):
        observer.update(RobotState(t, *motion(t)[:2]), [math.nan] * 6)
    exact = Dynamics(UR, "pinocchio").inverse_dynamics(*motion(t))
    assert_allclose(observer.inverse_dynamics(), exact, atol=0.02)
    assert observer.external_torque is None and observer.external_wrench() is None


def test_the_wrench_on_the_tool_comes_back_in_the_tools_axes(observer):
    truth, wrench = Dynamics(UR, "pinocchio"), np.array([10.0, -5.0, 20.0, 1.0, 2.0, -0.5])
    R_WT = truth.frame_pose(POSE, "tool0")[:3, :3]
    in_world = np.concatenate([R_WT @ wrench[:3], R_WT @ wrench[3:]])
    stand(observer, POSE, truth.inverse_dynamics(POSE, REST, REST, {"tool0": in_world}))
    assert_allclose(observer.external_wrench(), wrench, atol=0.01)


def test_the_wrench_stays_bounded_at_a_singularity(observer):
    stand(observer, REST, Dynamics(UR, "pinocchio").gravity_torque(REST) + 0.1)
    assert np.abs(observer.external_wrench()).max() < 10


def test_one_pose_gives_a_payloads_mass_and_two_its_centre(observer):
    centre, tilted = (0.03, -0.02, 0.1), POSE + [0, 0, 0, 1.2, 0, 1.0]
    truth = Dynamics(UR.with_payload(Inertia(2.0, centre), "tool0"), "pinocchio")
    stand(observer, POSE, truth.gravity_torque(POSE))
    assert observer.weigh().inertia.mass == pytest.approx(2.0, abs=1e-3)
    stand(observer, tilted, truth.gravity_torque(tilted))
    assert_allclose(observer.weigh(again=True).inertia.com, centre, atol=1e-4)


def test_weighing_refuses_to_guess(observer):
    gravity = Dynamics(UR, "pinocchio").gravity_torque(POSE)
    with pytest.raises(InputError, match="an effort for every joint"):
        observer.weigh()
    stand(observer, POSE, 0.5 * gravity)
    with pytest.raises(InputError, match="supported, or lighter than its model"):
        observer.weigh()
    observer.update(RobotState(0.8, POSE + 0.01, REST), gravity)
    with pytest.raises(InputError, match="stand still"):
        observer.weigh()


def test_a_weight_straight_above_its_joint_cannot_be_weighed():
    observer = Observer(robots.load("pendulum"), ["joint1"], "tip", 50.0)
    for k in range(40):
        observer.update(RobotState(0.02 * k, np.array([math.pi / 2]), np.zeros(1)), [0.0])
    with pytest.raises(InputError, match="loads no joint"):
        observer.weigh()
