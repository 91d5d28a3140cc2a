"""How far the reference trails a stream."""

import numpy as np
import pytest
from closed_loop import UR_POSE
from tool_loop import ToolLoop

from robot_dynamics.control.reference.joint_target import JointTarget


def lag_of(loop, path, wanted):
    """Return the delay at which a path is nearest to the function that it trails, and how near."""
    times = np.arange(len(loop.references))[1000:] / 1000 - 0.001
    gaps = {x: np.abs(path[1000:] - wanted(times - x)).max() for x in np.arange(-20, 250) / 1000}
    return min(gaps.items(), key=lambda pair: pair[1])


@pytest.mark.parametrize(
    ("smoothing", "given", "least", "most"),
    [(None, False, 0.15, 0.2), (0.02, False, 0.0, 0.06), (None, True, -0.02, 0.02)],
)
@pytest.mark.parametrize("size", [0.1, 0.5])
def test_the_lag_behind_a_jittery_30_hz_stream_of_joints(smoothing, given, least, most, size):
    loop = ToolLoop(stream_smoothing=smoothing)

    def target(t):
        q, v = UR_POSE + size * (1 - np.cos(2 * t)), np.full(6, 2 * size * np.sin(2 * t))
        return JointTarget(loop.robot, loop.names, q, v if given else ())

    loop.stream(target, np.pi, rates=(24.0, 40.0))
    q, v, a = np.transpose(loop.references, (1, 0, 2))
    lag, gap = lag_of(loop, q[:, 0] - UR_POSE[0], lambda t: size * (1 - np.cos(2 * t)))
    assert least <= lag <= most and gap < 0.12 * size
    assert np.abs(v).max() <= 2.0 and np.abs(a).max() <= 10.0
    loop.controller.aim(JointTarget(loop.robot, loop.names, UR_POSE, [1.0] * 6 if given else ()))
    loop.run(0.99)
    assert loop.controller.reference.q == pytest.approx(UR_POSE, abs=1e-3)


def test_the_least_smoothing_trails_a_stream_of_poses_as_little():
    loop = ToolLoop(stream_smoothing=0.02)
    start, rotation = loop.place(), loop.pose()[:3, :3]

    def height(t):
        return 0.05 * (1 - np.cos(2 * t))

    loop.stream(lambda t: loop.target(start + np.eye(3)[2] * height(t), rotation), 3, (24.0, 40.0))
    places = loop.place([reference.q for reference in loop.references])
    lag, gap = lag_of(loop, places[:, 2] - start[2], height)
    assert lag <= 0.06 and gap < 0.003
