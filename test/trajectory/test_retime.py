import math

import numpy as np
import pytest
import robots
from motions import waves

import robot_dynamics as rd
from robot_dynamics.errors import InfeasiblePath
from robot_dynamics.trajectory.retiming.retime import retime

pytest.importorskip("toppra")

WEIGHTLESS = robots.load("pendulum", gravity=(0, 0, 0))  # 1 kg m², 50 N m, 20 rad/s
UR5 = robots.load("example:ur5").with_payload(4.0, "tool0")
RUBBING = UR5.with_friction(*(dict.fromkeys(UR5.joint_names, size) for size in (3.0, 4.0)))
CURVE = waves(np.linspace(0, 2, 400), 6)[0]
CORNERS = np.random.default_rng(0).uniform(-1, 1, (5, 6))
PATHS = {
    "curve": CURVE,
    "corners": CORNERS,
    "out and back": CORNERS[[0, 1, 1, 0]],
    "noisy": CURVE + np.random.default_rng(1).normal(0, 5e-5, CURVE.shape),
}


@pytest.mark.parametrize(
    ("angle", "seconds"), [(2, 2 * math.sqrt(2 / 50)), (20, 20 / 20 + 20 / 50)]
)
def test_one_inertia_gets_the_bang_bang_time(angle, seconds):
    assert retime(WEIGHTLESS, [[0], [angle]]).trajectory.duration == pytest.approx(
        seconds, rel=1e-3
    )


def test_viscous_friction_gives_the_time_of_its_closed_form():
    # Full effort for t1, then full braking for t2: the distance is top * (t1 - t2).
    damping, t1 = 5.0, 0.5
    top = 50 / damping
    t2 = math.log(2 - math.exp(-damping * t1)) / damping
    model = WEIGHTLESS.with_friction(viscous={"joint1": damping})
    timing = retime(model, [[0], [top * (t1 - t2)]])
    assert timing.trajectory.duration == pytest.approx(t1 + t2, rel=5e-3)


@pytest.mark.parametrize(
    ("path", "model"),
    [*((name, UR5) for name in PATHS), ("curve", RUBBING), ("corners", RUBBING)],
    ids=lambda value: value if isinstance(value, str) else "friction" * (value is RUBBING),
)
def test_a_retimed_path_keeps_to_its_limits_and_reaches_one_nearly_everywhere(path, model):
    waypoints = PATHS[path]
    motion = retime(model, waypoints, effort_share=0.8).trajectory
    q, v, a = motion.position, motion.velocity, motion.acceleration
    tau = rd.Dynamics(model, backend="pinocchio").inverse_dynamics(q, v, a)
    tau += model.damping * v + model.friction * np.sign(v.round(9))
    use = np.maximum(np.abs(tau) / (0.8 * model.effort_limits), np.abs(v) / model.velocity_limits)
    assert use.max() <= 1
    assert np.mean(use.max(axis=1) > 0.97) > 0.95

    assert q[[0, -1]] == pytest.approx(waypoints[[0, -1]], abs=1e-12)
    assert not v[[0, -1]].any()
    step = motion.time[1]
    assert np.abs(np.diff(q, axis=0) / step - (v[1:] + v[:-1]) / 2).max() < np.abs(a).max() * step
    lines = np.diff(waypoints, axis=0) + 1e-15
    offsets = q[::5, None] - waypoints[:-1]
    shares = np.clip((offsets * lines).sum(axis=2) / (lines**2).sum(axis=1), 0, 1)
    assert np.abs(offsets - shares[..., None] * lines).max(axis=2).min(axis=1).max() <= 1e-3


def test_a_load_that_cannot_be_held_is_refused_with_the_joint():
    with pytest.raises(InfeasiblePath, match="joint 'joint1' needs 9.81 .* limit is 5"):
        retime(robots.load("pendulum"), [[-1], [1]], effort_limits=5)


@pytest.mark.parametrize(
    ("waypoints", "options", "message"),
    [
        ([[0, 0], [0, 0]], {}, "does not move"),
        ([[0, 0]], {}, "2 or more rows"),
        ([[0, 0], [0, 4]], {}, "waypoint 2 puts joint 'joint2' at 4"),
        ([[0, 0], [0, 1]], {"effort_limits": np.inf}, "nothing bounds the acceleration"),
        ([[0, 0], [0, 1]], {"speed_limits": [1, 2, 3]}, "one for each of joint1, joint2"),
        ([[0, 0], [0, 1]], {"effort_share": 80}, "at most 1"),
    ],
)
def test_what_has_no_timing_says_why(waypoints, options, message):
    with pytest.raises(rd.RobotDynamicsError, match=message):
        retime(robots.load("two_link"), waypoints, **options)
