"""Targets, the tool's state, learning and the modes beyond computed torque, over DDS."""

import numpy as np
import pytest

pytest.importorskip("control_msgs")

from closed_loop import UR_POSE, load
from controller_clients import LOCKSTEP, PATIENT, UR_JOINTS, Client, move_to
from geometry_msgs.msg import InertiaStamped, PoseStamped, TwistStamped, WrenchStamped
from scipy.spatial.transform import Rotation
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.nodes.runtime.payload import payload_message

KINEMATICS = Dynamics(load("ur5e"), "pinocchio")
HOME = KINEMATICS.frame_pose(UR_POSE, "tool0")
NODE = "/dynamics_controller"


@pytest.fixture(scope="module")
def running(module_ros):
    client = Client(module_ros)
    module_ros.start("simulator", LOCKSTEP)
    box = [*(HOME[:3, 3] - 0.2).tolist(), *(HOME[:3, 3] + 0.2).tolist()]
    # Lock-step has no delay, so its coarse ticks bear the stiffness of 1000 Hz.
    settings = {"autostart": True, "rate": 1000, "stream_timeout": 600, "workspace": box}
    client.process = module_ros.start("controller", {**PATIENT, **settings})
    client.wait_until("active")
    return client


def set_parameters(arm, **values):
    for name, value in values.items():
        result = arm.ros.set_parameter(NODE, name, value)
        assert result.successful, result.reason


def pose_message(position, quaternion, frame=""):
    message = PoseStamped()
    point, turn = message.pose.position, message.pose.orientation
    message.header.frame_id = frame
    point.x, point.y, point.z = map(float, position)
    turn.x, turn.y, turn.z, turn.w = map(float, quaternion)
    return message


def place(message):
    return np.array([message.pose.position.x, message.pose.position.y, message.pose.position.z])


def send_until(arm, publisher, message, condition, what):
    """These topics are best effort, so the message is repeated as a stream's is."""
    return arm.ros.until(lambda: publisher.publish(message) or condition(), what)


def test_a_joint_target_is_reached_under_dual_rate_control(running):
    set_parameters(running, mode="computed_torque", model_rate=50)
    publisher, goal = running.ros.publisher(JointState, f"{NODE}/target_joint"), UR_POSE + 0.05
    message = JointState(name=UR_JOINTS[::-1], position=goal[::-1].tolist())
    send_until(running, publisher, message, lambda: np.abs(running.q - goal).max() < 1e-3, "it")


def test_a_pose_target_is_reached_and_the_tools_pose_and_twist_are_published(running):
    ros, goal = running.ros, HOME[:3, 3] + [0.0, 0.05, -0.5]
    set_parameters(running, mode="operational_space", stream_tool_speed=0.1)
    poses, wanted = (ros.listen(PoseStamped, f"{NODE}/{x}_pose") for x in ("tool", "reference"))
    twists = ros.listen(TwistStamped, f"{NODE}/tool_twist")
    ros.until(lambda: poses and wanted and twists, "the tool's state")
    quaternion = Rotation.from_matrix(HOME[:3, :3]).as_quat()
    publisher, inside = (
        ros.publisher(PoseStamped, f"{NODE}/target_pose"),
        goal + np.array([0, 0, 0.3]),
    )
    send_until(
        running,
        publisher,
        pose_message(goal, quaternion, load("ur5e").root),
        lambda: max(np.abs(place(each[-1]) - inside).max() for each in (poses, wanted)) < 2e-4,
        "the tool at the workspace's floor",
    )
    assert KINEMATICS.frame_pose(running.q, "tool0")[:3, 3] == pytest.approx(inside, abs=5e-4)
    turn = poses[-1].pose.orientation
    assert abs(quaternion @ [turn.x, turn.y, turn.z, turn.w]) == pytest.approx(1, abs=1e-5)
    assert poses[-1].header.frame_id == load("ur5e").root
    states = {(s.header.stamp.sec, s.header.stamp.nanosec): s for s in running.states[:]}
    pairs = [(t, states.get((t.header.stamp.sec, t.header.stamp.nanosec))) for t in twists[:]]
    twist, state = min((p for p in pairs if p[1]), key=lambda pair: pair[0].twist.linear.z)
    expected = KINEMATICS.frame_jacobian(state.position, "tool0") @ state.velocity
    assert -0.01 > twist.twist.linear.z == pytest.approx(expected[2])


def test_bad_targets_and_parameters_are_refused_by_name(running):
    publisher = running.ros.publisher(PoseStamped, f"{NODE}/target_pose")
    for message, words in (
        (pose_message(HOME[:3, 3], [0, 0, 0, 1], "camera"), "frame 'camera' is not a link"),
        (pose_message(HOME[:3, 3], [0, 0, 0, 0]), "quaternion (0, 0, 0, 0) is not a rotation"),
    ):
        send_until(running, publisher, message, lambda w=words: w in running.process.output, words)
    # A report from before the last refusal may still be on its way.
    _, values = running.health(lambda _, values: "is not a rotation" in values.get("target", ""))
    assert values["state"] == "active"
    for name, value in (("linear_stiffness", [1.0, 2.0]), ("tool_frame", "hand")):
        result = running.ros.set_parameter(NODE, name, value)
        assert not result.successful and ("'hand'" in result.reason or name in result.reason)


def test_a_push_on_a_stiffness_set_at_run_time_moves_the_tool_by_hookes_law(running):
    ros = running.ros
    set_parameters(running, mode="cartesian_impedance", linear_stiffness=[500.0, 500.0, 1000.0])
    stiffness = ros.listen(Float64MultiArray, f"{NODE}/stiffness")
    poses, wanted = (ros.listen(PoseStamped, f"{NODE}/{x}_pose") for x in ("tool", "reference"))
    push, publisher = WrenchStamped(), ros.publisher(WrenchStamped, "/dynamics_simulator/push")
    push.header.frame_id, push.wrench.force.y = "tool0", 10.0

    def settled(y):
        heard = poses and wanted and running.states
        still = heard and np.abs(running.states[-1].velocity).max() < 1e-3
        return still and np.abs(place(poses[-1]) - place(wanted[-1]) - [0, y, 0]).max() < 4e-4

    send_until(running, publisher, push, lambda: settled(0.02), "a deflection of 20 mm")
    assert ros.until(lambda: stiffness, "the stiffness")[-1].data[1] == pytest.approx(500, rel=0.02)
    push.wrench.force.y = 0.0
    send_until(running, publisher, push, lambda: settled(0.0), "the tool to spring back")
    refusal = running.call("arm_learning")
    assert not refusal.success and "cartesian_impedance does not learn" in refusal.message


def test_an_unknown_load_is_learned_by_repeats_and_weighed_by_adaptation(running):
    ros = running.ros
    set_parameters(running, mode="computed_torque", model_rate=0, goal_tolerance=0.2)
    weight = payload_message(Inertia.sphere(0.5, 0.03), "wrist_1_link")
    errors = ros.listen(Float64MultiArray, f"{NODE}/learning_errors")
    assert running.outcome(running.send(move_to(UR_POSE, 0.8)))[1] == 0
    publisher = ros.publisher(InertiaStamped, "/dynamics_simulator/payload")
    send_until(
        running, publisher, weight, lambda: np.abs(running.q - UR_POSE).max() > 4e-3, "a sag"
    )
    assert running.call("arm_learning").success
    for goal in (UR_POSE + 0.1, UR_POSE) * 3:
        assert running.outcome(running.send(move_to(goal, 0.5)))[1] == 0
    assert "frozen, trajectories learned: 2" in running.call("freeze_learning").message
    seen = len(errors)
    history = ros.until(lambda: errors[seen + 2 :], "the errors")[-1].data
    assert len(history) == 3 and history[2] < history[0] / 2
    assert "off, trajectories learned: 0" in running.call("clear_learning").message

    set_parameters(running, tool_frame="wrist_1_link", mode="adaptive")
    estimates = ros.listen(Float64MultiArray, f"{NODE}/payload_estimate")
    for goal in (UR_POSE + 0.4, UR_POSE):
        running.outcome(running.send(move_to(goal, 1.0)))
    ros.until(lambda: estimates and abs(estimates[-1].data[0] - 0.5) < 0.1, "the load's mass")
