"""The controller node's wiring: states in, commands out, clocks, descriptions and namespaces."""

import time
from signal import SIGKILL, SIGTERM

import numpy as np
import pytest

pytest.importorskip("control_msgs")

import robots
from closed_loop import UR_POSE, load
from controller_clients import LOCKSTEP, PATIENT, UR_JOINTS, Client, move_to
from rclpy.qos import QoSProfile
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, String
from trajectory_msgs.msg import JointTrajectory

from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.nodes.runtime.qos import LATCHED
from robot_dynamics.nodes.runtime.stamps import seconds, time_message

GRAVITY = Dynamics(load("ur5e"), "pinocchio").gravity_torque
ACTIVE = {**PATIENT, "autostart": True}


def state(stamp, q=UR_POSE):
    message = JointState(name=UR_JOINTS, position=q.tolist(), velocity=[0.0] * 6)
    message.header.stamp = time_message(round(stamp * 1e9))
    return message


def stamped(message, stamp):
    message.header.stamp = time_message(round(stamp * 1e9))
    return message


@pytest.mark.parametrize("robot", ["ur5e", "ur5"])
def test_on_default_settings_in_lock_step_a_quintic_is_tracked_within_1e_4(ros, robot):
    robot = robots.example(robot) if robot == "ur5" else robot
    arm = Client(ros, hears_states=False)
    # Lock-step outruns this listener, so its queue must hold all that it has yet to read.
    heard = ros.listen(JointState, "joint_states", QoSProfile(depth=100_000))
    ros.start("simulator", {**LOCKSTEP, "robot": robot, "time_step": 0.001})
    settings = {"robot": robot, "autostart": True, "use_sim_time": True, "state_timeout": 120}
    ros.start("controller", settings)
    ros.until(lambda: heard and seconds(heard[-1].header.stamp) > 1.01, "the loop")
    feedback = []
    assert arm.outcome(arm.send(move_to(UR_POSE + 0.8, 1.5), feedback.append))[1] == 0
    last = feedback[-1].feedback
    began = seconds(last.header.stamp) - seconds(last.desired.time_from_start)
    ros.until(lambda: seconds(heard[-1].header.stamp) > began + 1.5, "the move's last state")
    states = heard[:]
    s = np.clip([(seconds(each.header.stamp) - began) / 1.5 for each in states], 0, 1)
    wanted = UR_POSE + 0.8 * (10 * s**3 - 15 * s**4 + 6 * s**5)[:, None]
    assert ((s > 0) & (s < 1)).sum() > 300
    assert np.abs([each.position for each in states] - wanted).max() < 1e-4


def test_two_arms_in_two_namespaces_do_not_hear_each_other(ros):
    drivers = {"/left": {"hardware": "topic_based"}, "/right": {"hardware": "motor_pd"}}
    left, right = (Client(ros, namespace) for namespace in drivers)
    for namespace, driver in drivers.items():
        ros.start("simulator", {**LOCKSTEP, **driver}, namespace)
        ros.start("controller", {**ACTIVE, **driver}, namespace)
    left.wait_until("active")
    right.wait_until("active")
    assert left.outcome(left.send(move_to(UR_POSE + 0.1, 0.4)))[1] == 0
    assert right.q == pytest.approx(UR_POSE, abs=1e-6)
    assert right.outcome(right.send(move_to(UR_POSE - 0.1, 0.4)))[1] == 0
    assert left.q == pytest.approx(UR_POSE + 0.1, abs=1e-3)
    assert right.q == pytest.approx(UR_POSE - 0.1, abs=1e-2)


def test_a_slow_skewed_robot_with_a_second_description_is_controlled_with_warnings(ros):
    arm, order = Client(ros), UR_JOINTS[::-1]
    commands = ros.listen(JointState, "effort_controller/commands")
    description = ros.publisher(String, "robot_description", LATCHED, matched=False)
    description.publish(String(data=load("ur5e").source))
    settings = {"joints": order, "command_type": "joint_state", "use_sim_time": True}
    settings["saturation_timeout"] = 120
    node = ros.start("controller", {**settings, "autostart": True, "state_timeout": 120})
    states = ros.publisher(JointState, "joint_states")
    ros.until(lambda: states.publish(state(time.time() - 300)) or len(commands) > 30, "commands")
    description.publish(String(data=load("two_link").source))
    message, values = arm.health(lambda message, _: "second, different" in message)
    assert "nothing publishes /clock" in message and "but 'rate' is 1000" in message
    assert "s behind ours" in message and float(values["clock_offset"]) == pytest.approx(300, abs=9)
    assert commands[-1].name == order and not commands[-1].position
    assert commands[-1].effort == pytest.approx(GRAVITY(UR_POSE)[::-1])

    # Stamped by our clock, it would start 300 s late if the skew were not taken off.
    topic = ros.publisher(JointTrajectory, f"{arm.name}/joint_trajectory")
    topic.publish(stamped(move_to([1.3], 30.0, UR_JOINTS[:1]), time.time()))
    ros.until(
        lambda: states.publish(state(time.time() - 300)) or commands[-1].effort[-1] > 1e-3,
        "the trajectory to begin",
    )
    topic.publish(move_to([1.3], 0.7, UR_JOINTS[:1]))

    def blocked():  # its encoders still flicker, or they would count as frozen
        states.publish(state(time.time() - 300, UR_POSE + 1e-6 * (len(commands) % 7)))
        return "off its reference" in node.output

    ros.until(blocked, "a warning of the arm that does not follow")


def test_silence_is_noticed_by_a_steady_timer_and_sigterm_leaves_the_gravity_torque(ros):
    arm, moved = Client(ros), UR_POSE + 0.05
    commands = ros.listen(Float64MultiArray, "effort_controller/commands")
    settings = {"robot": "ur5e", "autostart": True, "use_sim_time": True}
    controller = ros.start("controller", settings)
    states = ros.publisher(JointState, "joint_states")
    ros.until(lambda: states.publish(state(5.0)) or commands, "a first command")
    arm.health(lambda message, _: message.startswith("fault: no good joint state for 0.2 s"))
    controller.wait_for("fault: no good joint state")
    count = len(commands)
    ros.until(lambda: len(commands) > count + 5, "commands with no states")
    assert commands[-1].data == pytest.approx(GRAVITY(UR_POSE))
    assert "no good joint state" in arm.call("reset").message

    states.publish(state(5.001, moved))
    ros.until(lambda: commands[-1].data == pytest.approx(GRAVITY(moved)), "the new gravity")
    assert controller.stop(SIGTERM) == 0 and "the arm can fall" in controller.output
    assert commands[-1].data == pytest.approx(GRAVITY(moved))


def test_a_state_that_only_repeats_is_stale_once_simulated_time_runs_on(ros):
    controller = ros.start("controller", {"robot": "ur5e", "autostart": True, "use_sim_time": True})
    states, clock = ros.publisher(JointState, "joint_states"), ros.publisher(Clock, "/clock")

    def publish_until(now, text):
        def step():
            clock.publish(Clock(clock=time_message(round(now * 1e9))))
            states.publish(state(5.0))
            return text in controller.output

        ros.until(step, text)

    publish_until(5.0, "now active")
    publish_until(6.0, "stale, with a stamp that does not advance")


def test_a_simulator_killed_mid_move_and_restarted_ends_in_a_hold(ros):
    arm = Client(ros)
    simulator = ros.start("simulator", LOCKSTEP)
    ros.start("controller", ACTIVE)
    arm.wait_until("active")
    handle = arm.set_moving()
    simulator.stop(SIGKILL)
    ros.start("simulator", LOCKSTEP)
    assert "fault: time ran backwards" in arm.outcome(handle)[2]
    assert arm.call("reset").success
    assert arm.outcome(arm.send(move_to(UR_POSE - 0.05, 0.4)))[1] == 0


def test_without_control_msgs_the_topic_works_and_the_node_says_what_is_missing(
    ros, tmp_path, monkeypatch
):
    arm = Client(ros)
    ros.start("simulator", LOCKSTEP)
    (tmp_path / "control_msgs.py").write_text("raise ImportError('not installed')")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=":")
    ros.start("controller", ACTIVE).wait_for("need control_msgs")
    topic = ros.publisher(JointTrajectory, f"{arm.name}/joint_trajectory")
    arm.wait_until("active")
    topic.publish(move_to(UR_POSE + 0.1, 0.3))
    ros.until(lambda: np.abs(arm.q - UR_POSE - 0.1).max() < 1e-3, "the target")


def test_a_real_robot_is_refused_with_all_that_it_lacks(ros):
    controller = ros.start("controller", {"robot": "pendulum", "real_robot": True})
    assert controller.wait() == 2 and "Traceback" not in controller.output
    for lack in ("'joints'", "'hardware'", "'fallback_controller'", "can fall"):
        assert lack in controller.output


@pytest.mark.parametrize("node", ["controller", "observer"])
def test_a_closed_loop_is_refused_and_not_taken_for_a_tree(ros, node):
    process = ros.start(node, {"robot": "four_bar"})
    assert process.wait() == 2 and "'four_bar' has a closed loop" in process.output
