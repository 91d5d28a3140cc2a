"""Streams of short windows, with the jitter and the jumps in speed that MoveIt Servo's have."""

import numpy as np
import pytest
from closed_loop import UR_POSE, Loop, load
from servo_streams import PERIOD, play, servo_points, single_points, windows

from robot_dynamics.control.reference.goal import OLD_HEADER_TIMESTAMP, Refusal
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.dynamics.interface import Dynamics

COARSE = {"rate": 250, "bandwidth": 20}
PAN = ["shoulder_pan_joint"]
UR = load("ur5e")


def there_and_back(speed):
    return lambda t: np.array([1, -1, 1, 0, 0.5, 1]) * speed * (1 if t < 0.4 else -1) * (t < 0.8)


@pytest.mark.parametrize(
    ("messages", "acceleration", "speed"),
    [
        (windows, None, 1.5),
        (windows, 4.0, 1.5),
        (single_points, None, 0.5),
        (single_points, 4.0, 1),
    ],
)
def test_the_arm_stays_within_0_05_rad_of_a_jog_and_ends_on_it(messages, acceleration, speed):
    loop, points = Loop(**COARSE), servo_points(UR_POSE, there_and_back(speed), 1.6, acceleration)
    distances, warnings = play(loop, messages(*points), *points)
    assert distances.max() < 0.05 and not warnings
    loop.run(1.0)
    assert loop.q == pytest.approx(points[1][-1], abs=1e-5) and not loop.controller.moving


@pytest.mark.parametrize("acceleration", [None, 4.0])
def test_the_arm_stays_within_0_05_rad_of_a_twist(acceleration):
    dynamics, q = Dynamics(UR), np.array(UR_POSE)

    def twist(t):
        asked = np.array([0.2, -0.1, 0.1, 0.3, 0, -0.5]) * (1 if t < 0.6 else -1) * (t < 1.0)
        speeds = np.linalg.solve(dynamics.frame_jacobian(q, "tool0"), asked)
        q[:] += PERIOD * speeds
        return speeds

    points = servo_points(UR_POSE, twist, 1.6, acceleration)
    distances, warnings = play(Loop(**COARSE), windows(*points), *points)
    assert np.ptp(points[1], axis=0).max() > 0.2 and distances.max() < 0.05 and not warnings


@pytest.mark.parametrize("hardware", ["effort", "firmware_gravity"])
def test_a_stream_that_asks_too_much_is_limited_and_reported_and_catches_up(hardware):
    loop, points = Loop(hardware=hardware, **COARSE), servo_points(UR_POSE, there_and_back(5), 2.4)
    distances, warnings = play(loop, windows(*points), *points)
    assert distances.max() > 0.3 and distances[-1] < 1e-3 and loop.controller.state == "active"
    assert any("asks more than the limits allow" in warning for warning in warnings)
    assert np.abs(np.diff(loop.positions, axis=0)).max() * 250 < 1.05 * UR.velocity_limits[0]
    assert (np.abs(loop.commands) < 0.95 * UR.effort_limits).all()


def test_a_stream_through_a_joint_limit_stops_at_it():
    loop = Loop(**COARSE)
    points = servo_points(UR_POSE, lambda _: np.array([0, 0, 3, 0, 0, 0]), 1.6)
    play(loop, windows(*points), *points)
    assert -0.01 < np.array(loop.positions)[:, 2].max() - UR.upper_limits[2] < 1e-3


def test_an_arm_that_lags_brakes_when_the_stream_ends_and_does_not_go_on_to_its_last_point():
    loop = Loop(**COARSE)
    points = servo_points(UR_POSE, lambda t: np.array([0, 0, 0, 0, 0, 6.0 * (t < 0.4)]), 0.7)
    play(loop, windows(*points), *points)
    last = loop.q[5]
    loop.run(0.6)
    assert not loop.controller.moving and loop.q[5] - last < 0.15 * UR.velocity_limits[5]
    assert points[1][-1, 5] - loop.q[5] > 0.5


def test_a_late_window_of_a_running_stream_is_reported_and_one_alone_is_refused():
    controller = Loop(**COARSE).controller
    window, now = Waypoints(PAN, [0.0, 0.1], [[0.3], [0.31]], [[0.1], [0.1]]), controller.time
    assert controller.chase(window, now - 0.15) is None
    with pytest.raises(Refusal) as refusal:
        controller.plan(window, now - 0.15, may_end_moving=True)
    assert refusal.value.code == OLD_HEADER_TIMESTAMP
    assert not controller.chase(window, now - 0.05).warning
    assert "came after its end" in controller.chase(window, now - 0.15).warning


def test_a_window_far_from_the_arm_is_refused_and_a_leap_or_a_whole_motion_is_no_window():
    controller = Loop(**COARSE).controller
    with pytest.raises(Refusal, match=r"more than 0\.1 away"):
        controller.chase(Waypoints(PAN, [0.01], [[0.42]], [[0.1]]))
    assert controller.chase(Waypoints(PAN, [0.0, 0.1], [[0.3], [1.3]], [[0.1], [0.1]])) is None
    assert controller.chase(Waypoints(PAN, [0.0, 0.3], [[0.3], [0.4]], [[0.0], [0.0]])) is None
    assert controller.chase(Waypoints(PAN, [0.01], [[0.39]], [[0.1]]))


def test_only_what_lies_ahead_of_a_longer_trajectory_is_judged():
    controller = Loop(**COARSE).controller
    spike = Waypoints(PAN, [0.0, 0.001, 0.002, 2.0], [[0.3], [0.35], [0.3], [0.3]])
    controller.plan(spike, controller.time - 0.1, may_end_moving=True)
    with pytest.raises(Refusal, match="would need"):
        controller.plan(spike, controller.time, may_end_moving=True)
