import math

import numpy as np
import pytest
from closed_loop import UR_POSE, load
from scipy.spatial.transform import Rotation
from tool_loop import ToolLoop, panda

from robot_dynamics.control.core.task_space import quaternion_of, turn_between
from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.control.reference.joint_target import JointTarget
from robot_dynamics.control.reference.pose_target import PoseTarget
from robot_dynamics.featherstone.vectors import Mat3

# The reference is what most of these test, so the loop may be coarse.
COARSE = {"rate": 250.0}


def references(loop):
    return np.array(loop.references).transpose(1, 0, 2)


def test_under_operational_space_the_panda_follows_a_streamed_circle_within_half_a_millimetre():
    loop = panda(mode="operational_space")
    start, rotation = loop.place(), loop.pose()[:3, :3]

    def on_circle(t):
        offset = np.array([math.cos(math.pi * t) - 1, math.sin(math.pi * t), 0])
        return loop.target(start + 0.05 * offset, rotation)

    loop.stream(on_circle, 2.6)
    wanted, places = loop.place(references(loop)[0][::5]), loop.place(loop.positions[::5])
    assert np.linalg.norm(places - wanted, axis=1).max() < 0.5e-3
    radii = np.linalg.norm(wanted[120:] - start + [0.05, 0, 0], axis=1)
    assert radii == pytest.approx(np.full(len(radii), 0.05), rel=0.1)


def test_a_jittery_stream_at_a_steady_speed_gives_a_nearly_steady_reference():
    loop = ToolLoop(**COARSE)
    loop.stream(lambda t: JointTarget(loop.robot, loop.names, UR_POSE + 0.3 * t), 2.5)
    q, v, _ = references(loop)
    assert v[250:] == pytest.approx(np.full(v[250:].shape, 0.3), rel=0.3)
    lag = (UR_POSE + 0.3 * loop.plant.time - q[-1]) / 0.3
    assert (lag < 0.3).all()


def test_wild_targets_give_a_smooth_reference_within_every_limit():
    speed, acceleration, rng = 1.5, 6.0, np.random.default_rng(1)
    model = load("polar")
    loop = ToolLoop(model, [0, 1.3], stream_speed=speed, stream_acceleration=acceleration, **COARSE)
    ends = [model.lower_limits[1], model.upper_limits[1]]
    for goal in (1, 0, 1):
        loop.stream(
            lambda _, goal=goal: JointTarget(
                loop.robot, loop.names, [rng.normal(0, 0.3), ends[goal]]
            ),
            1.8,
        )
    q, v, a = references(loop)
    assert ends[0] <= q[:, 1].min() < ends[0] + 0.01 and ends[1] - 0.01 < q[:, 1].max() <= ends[1]
    assert 0.6 * speed < np.abs(v).max() <= speed + 1e-9
    assert 0.9 * acceleration < np.abs(a).max() <= acceleration + 1e-9
    assert np.diff(q, axis=0) == pytest.approx((v[1:] + v[:-1]) / 2 / 250, abs=1e-12)
    assert np.diff(v, axis=0) == pytest.approx(a[:-1] / 250, abs=1e-12)
    assert np.abs(np.diff(a, axis=0)).max() < acceleration


def test_a_stream_that_stops_far_from_its_target_brakes_and_holds():
    loop = ToolLoop(stream_timeout=0.3, stream_speed=1.0, **COARSE)
    loop.controller.aim(JointTarget(loop.robot, ["shoulder_pan_joint"], [3.0]))
    loop.run(1.2)
    assert not loop.controller.moving and not loop.controller.reference.v.any()
    assert loop.q - UR_POSE == pytest.approx([0.3, 0, 0, 0, 0, 0], abs=0.04)
    assert loop.controller.state == "active"


def test_a_stream_takes_over_from_a_goal_with_no_jump_and_a_cancel_stops_it():
    loop = ToolLoop(**COARSE)
    goal = loop.move(0.5, 1.0)
    loop.run(0.4)
    loop.stream(lambda _: JointTarget(loop.robot, loop.names, UR_POSE - 0.5), 0.4)
    assert "a streamed target took over" in goal.outcome.message
    assert np.abs(np.diff(references(loop)[1], axis=0)).max() <= 10.001 / 250
    loop.controller.cancel()
    loop.run(0.5)
    assert not loop.controller.moving and (loop.q > UR_POSE - 0.45).all()


def test_a_continuous_joint_takes_the_short_way_to_a_target():
    loop = ToolLoop("pendulum", [6.4], **COARSE)
    loop.controller.aim(JointTarget(loop.robot, ["joint1"], [0.317]))
    loop.run(1.0)
    assert loop.q[0] == pytest.approx(0.317 + math.tau, abs=2e-3)


def test_the_tool_goes_straight_to_a_far_pose_within_its_speed_and_acceleration():
    loop = panda(stream_tool_speed=0.25, stream_tool_acceleration=1.0, **COARSE)
    start, way = loop.place(), np.array([0.1, 0.25, -0.1])
    rotation = Rotation.from_rotvec([0.3, 0.2, -0.6]).as_matrix() @ loop.pose()[:3, :3]
    target = loop.target(start + way, rotation)
    loop.stream(lambda _: target, 2.4)
    path = loop.place(references(loop)[0])
    assert 0.22 < np.linalg.norm(np.diff(path, axis=0), axis=1).max() * 250 < 0.25 * 1.02
    assert np.linalg.norm(np.diff(path, 2, axis=0), axis=1).max() * 250**2 < 1.02
    aside = np.cross(path - start, way) / np.linalg.norm(way)
    assert np.linalg.norm(aside, axis=1).max() < 0.01
    assert loop.place() == pytest.approx(start + way, abs=1e-4)
    assert loop.pose()[:3, :3] == pytest.approx(rotation, abs=1e-3)


@pytest.mark.parametrize("arm", [ToolLoop, panda])
def test_an_arm_that_stretches_for_a_pose_out_of_reach_settles_and_can_come_back(arm):
    loop = arm(mode="operational_space", **COARSE)
    start, rotation = loop.place(), loop.pose()[:3, :3]
    far = loop.target(start + 1.5 * start * [1, 1, 0] / np.linalg.norm(start[:2]), rotation)
    loop.stream(lambda _: far, 4.0)
    assert np.abs(loop.controller.reference.v).max() < 0.05
    loop.stream(lambda _: loop.target(start, rotation), 4.0)
    q, v, _ = references(loop)
    joints = loop.robot.joints
    assert (joints.lower <= q).all() and (q <= joints.upper).all()
    assert (np.abs(v) <= joints.velocity_limit).all()
    assert loop.place() == pytest.approx(start, abs=1e-3)


def test_an_arm_with_too_few_joints_reaches_the_position_of_a_pose():
    loop = ToolLoop("two_link", [0.5, 1.2], **COARSE)
    place = loop.place() + np.array([-0.1, 0, 0.05])
    target = loop.target(place, Rotation.from_rotvec([0.5, 0.5, 0.5]).as_matrix())
    loop.stream(lambda _: target, 2.0)
    assert loop.place() == pytest.approx(place, abs=1e-3)


def test_a_pose_may_be_given_in_any_frame_fixed_to_the_base():
    loop = ToolLoop("example:ur5", **COARSE)
    X_WB, wanted = loop.kinematics.frame_pose(loop.q, "base"), loop.pose(UR_POSE + 0.05)
    assert np.abs(X_WB - np.eye(4)).max() > 1
    pose = np.linalg.inv(X_WB) @ wanted
    quaternion = Rotation.from_matrix(pose[:3, :3]).as_quat()
    loop.stream(lambda _: PoseTarget(loop.robot, pose[:3, 3], -quaternion, "base"), 1.0)
    assert loop.pose() == pytest.approx(wanted, abs=1e-3)


@pytest.mark.parametrize(
    ("kind", "arguments", "words"),
    [
        (PoseTarget, ([0, 0, 1], [0, 0, 0, 1], "map"), "frame 'map' is not a link"),
        (PoseTarget, ([0, 0, 1], [0, 0, 0, 1], "tool0"), "frame 'tool0' moves with"),
        (PoseTarget, ([0, 0, 1], [0, 0, 0, 0]), r"quaternion \(0, 0, 0, 0\) is not a rotation"),
        (PoseTarget, ([0, 0, 1], [1, 1, 0, 0]), "its length is 1.414"),
        (PoseTarget, ([0, 0, 1], [math.nan, 0, 0, 1]), "is not a rotation"),
        (PoseTarget, ([0, math.nan, 1], [0, 0, 0, 1]), r"position \(0, nan, 1\)"),
        (PoseTarget, ([300, 0, 400], [0, 0, 0, 1]), "give it in metres"),
        (JointTarget, (["elbow"], [0.0]), "Did you mean 'elbow_joint'"),
        (JointTarget, (["elbow_joint"], [90.0]), "'elbow_joint' cannot go to 90 rad"),
        (JointTarget, (["elbow_joint"], [math.nan]), "'elbow_joint' cannot go to nan"),
        (JointTarget, (["elbow_joint"], []), "one position for each name"),
        (JointTarget, (["elbow_joint"] * 2, [0.0, 1.0]), "each name once"),
        (JointTarget, ([], []), "names no commanded joint"),
    ],
)
def test_a_bad_target_is_refused_by_name(kind, arguments, words):
    with pytest.raises(Refusal, match=words):
        kind(ToolLoop().robot, *arguments)


def test_quaternions_and_turns_agree_with_scipy_for_every_angle():
    half_turns = Rotation.from_rotvec(np.pi * np.eye(3))
    for rotation in [*Rotation.random(50, 0), *half_turns]:
        R = Mat3.of(rotation.as_matrix())
        assert abs(np.dot(quaternion_of(R), rotation.as_quat())) == pytest.approx(1)
        turn = np.array(turn_between(Mat3.of(np.eye(3)), R))
        assert (Rotation.from_rotvec(turn).inv() * rotation).magnitude() <= (
            0.046 * rotation.magnitude() * (rotation.magnitude() / np.pi) ** 4 + 1e-12
        )
