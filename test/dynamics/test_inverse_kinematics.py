"""Inverse kinematics reaches what can be reached, inside the limits, and says when it cannot."""

import numpy as np
import pytest
import robots
from agreement import BACKENDS, assert_agree

import robot_dynamics as rd


@pytest.mark.parametrize("backend", BACKENDS)
def test_two_links_reach_the_law_of_cosines_solution(backend):
    dyn = rd.Dynamics(rd.load_model("two_link"), backend)
    result = dyn.inverse_kinematics("tip", [0.75, 0, 0.75], q0=[0.3, 1.0])
    assert result.converged
    assert_agree(result.q, [0, np.pi / 2], 1e-7)


@pytest.mark.parametrize(
    ("robot", "frame"),
    [("example:panda", "panda_leftfinger"), ("ur5e", "tool0"), (robots.random_tree(4), "link8")],
    ids=["panda", "ur5e", "tree"],
)
def test_nearby_poses_are_reached_inside_the_limits(robot, frame):
    model = robots.load(robot)
    dyn, judge = rd.Dynamics(model), rd.Dynamics(model, "pinocchio")
    joints = [model.q_index(name) for name in model.joint_names]
    for q, nudge, _ in zip(*robots.random_states(model, 10), strict=True):
        target = judge.frame_pose(q, frame)
        result = dyn.inverse_kinematics(frame, target, dyn.integrate(q, 0.1 * nudge))
        assert result
        assert_agree(judge.frame_pose(result.q, frame), target, 1e-7)
        assert np.all(model.lower_limits <= result.q[joints])
        assert np.all(result.q[joints] <= model.upper_limits)


def test_a_half_turn_is_found():
    dyn = rd.Dynamics(rd.load_model("pendulum", floating_base=True))
    target = np.diag([-1.0, -1.0, 1.0, 1.0])
    assert_agree(dyn.frame_pose(dyn.inverse_kinematics("base", target).q, "base"), target, 1e-7)


def test_a_target_past_a_limit_is_reported_with_the_distance_left():
    model = rd.load_model("polar")
    result = rd.Dynamics(model).inverse_kinematics("tip", [0, 0, 2.0])
    assert not result.converged
    assert result.q[1] == model.upper_limits[1]
    assert result.position_error == pytest.approx(2.0 - model.upper_limits[1])


@pytest.mark.parametrize(
    ("target", "message"),
    [([1, 2], r"shape \(2,\)"), ([np.nan, 0, 0], "finite"), (2 * np.eye(4), "not a rotation")],
)
def test_a_bad_target_is_refused(target, message):
    with pytest.raises(rd.RobotDynamicsError, match=message):
        rd.Dynamics(rd.load_model("polar")).inverse_kinematics("tip", target)
