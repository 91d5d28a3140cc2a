import math

import numpy as np
import pytest
import robots
from numpy.testing import assert_allclose

from robot_dynamics.errors import InputError
from robot_dynamics.trajectory.playback import playback
from robot_dynamics.trajectory.sampled import SampledTrajectory
from robot_dynamics.trajectory.spline import Spline

ARM, PENDULUM = robots.load("two_link"), robots.load("pendulum")


def swing(model, duration=2 * math.pi):
    """q = 1 - cos t on each joint, logged at 1 kHz from the file's own time 50."""
    t = np.linspace(0, duration, round(1000 * duration))[:, None] * np.ones(model.nv)
    return SampledTrajectory(model.joint_names, 50 + t[:, 0], 1 - np.cos(t), np.sin(t), np.cos(t))


def test_the_approach_keeps_to_its_speed():
    now = np.array([1.0, -0.2])
    goal = playback(ARM, swing(ARM), now, approach_speed=0.3, slower=1)
    approach = Spline.rest_to_rest(now, goal.q[0], goal.times[0])
    assert abs(approach.sample(goal.times[0] / 2).v).max() == pytest.approx(0.3)


def test_the_thinned_and_slowed_goal_still_follows_the_file():
    goal = playback(ARM, swing(ARM), np.zeros(2), 0.3, slower=2)
    t = np.linspace(0, 4 * math.pi, 999)
    q = Spline(*goal[:4]).sample(goal.file_start + t).q
    assert_allclose(q[:, 0], 1 - np.cos(t / 2), atol=1e-9)
    assert np.diff(goal.times).min() > 0.009
    assert not goal.v[[0, -1]].any()


def test_a_continuous_joint_is_not_unwound_on_the_way():
    assert playback(PENDULUM, swing(PENDULUM), np.array([4 * math.pi]), 0.3, 1).times[0] == 1.0


def test_a_file_that_ends_at_speed_is_refused():
    with pytest.raises(InputError, match="ends with joint 'joint1' moving at 1 per second"):
        playback(ARM, swing(ARM, math.pi / 2), np.zeros(2), 0.3, 1)
