import numpy as np
import pytest
import robots

import robot_dynamics as rd
from robot_dynamics.trajectory.moves import joint_move, line_move

TWO_LINK = robots.load("two_link")


@pytest.mark.parametrize(
    ("profile", "speed", "acceleration", "at_ends"),
    [("cubic", 1.5, 6, 6), ("quintic", 15 / 8, 10 / 3**0.5, 0), ("seventh", 35 / 16, 7.5132, 0)],
)
def test_each_profile_has_its_textbook_peaks(profile, speed, acceleration, at_ends):
    move = joint_move(TWO_LINK, [0, 1], [1, 1], 2.0, profile)
    assert move.position[[0, -1]] == pytest.approx(np.array([[0, 1], [1, 1]]))
    assert move.velocity.max() == pytest.approx(speed / 2)
    assert move.acceleration.max() == pytest.approx(acceleration / 4, rel=1e-4)
    assert move.acceleration[0, 0] == pytest.approx(at_ends / 4)


@pytest.mark.parametrize(
    ("robot", "frame", "start", "shift", "turns"),
    [
        ("ur5e", "tool0", [0, -1.2, 1.5, -1.9, -1.57, 0], [-0.2, 0.3, 0.1], False),
        ("example:panda", "panda_hand", [0, -0.5, 0, -2, 0, 1.6, 0.8], [0.1, 0.3, -0.2], False),
        ("two_link", "tip", [0.5, -1.0], [-0.4, 0, 0.3], True),
    ],
)
def test_the_tool_moves_and_accelerates_along_its_line(robot, frame, start, shift, turns):
    model = robots.load(robot)
    peer, start = rd.Dynamics(model, backend="pinocchio"), (start + [0.01] * 2)[: model.nv]
    pose = peer.frame_pose(start, frame)
    move = line_move(model, start, pose[:3, 3] + shift, 2.0, "cubic", frame)
    for k in range(3, 2000, 97):
        s, q, v, a = k / 2000, move.position[k], move.velocity[k], move.acceleration[k]
        now = peer.frame_pose(q, frame)
        assert now[:3, 3] - pose[:3, 3] == pytest.approx(
            np.multiply(shift, 3 * s**2 - 2 * s**3), abs=1e-8
        )
        assert turns or now[:3, :3] == pytest.approx(pose[:3, :3], abs=1e-8)
        tool = peer.frame_jacobian(q, frame) @ a + peer.frame_bias_acceleration(q, v, frame)
        assert tool[:3] == pytest.approx(np.multiply(shift, (6 - 12 * s) / 4), abs=1e-4)


def test_a_line_out_of_reach_says_how_far_it_got():
    with pytest.raises(rd.RobotDynamicsError, match=r"cannot follow .* after \d+% of it"):
        line_move(TWO_LINK, [0.5, -1.0], [3, 0, 0], 1.0)


def test_a_robot_with_a_free_joint_is_refused_by_name():
    with pytest.raises(rd.RobotDynamicsError, match="'floating_base'.*fixed base"):
        joint_move(robots.load("two_link", floating_base=True), [0, 0], [1, 1], 1.0)
