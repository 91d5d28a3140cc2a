"""A pendulum of 1 kg on 1 m, whose gravity torque is known in closed form."""

import itertools
import math

import pytest
import robots

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import InertiaStamped, WrenchStamped
from sensor_msgs.msg import JointState
from std_msgs.msg import String
from std_srvs.srv import Trigger

from robot_dynamics import Inertia
from robot_dynamics.nodes.runtime.payload import payload_message
from robot_dynamics.nodes.runtime.qos import LATCHED
from robot_dynamics.nodes.runtime.stamps import time_message

NODE = "/left/dynamics_observer"
ANGLE, G = 0.4, 1.62
HOLDING = G * math.cos(ANGLE)
MOTOR_CONSTANT = 4.0
SETTINGS = {"gravity": [0, 0, -G], "reported_effort_scale": MOTOR_CONSTANT}


class Bench:
    """An observer on the Moon, which gets its robot from the topic, and efforts as currents."""

    def __init__(self, ros):
        self.ros, self.ticks = ros, itertools.count(1)
        self.process = ros.start("observer", SETTINGS, namespace="left")
        self.descriptions = ros.publisher(String, "left/robot_description", LATCHED, False)
        self.descriptions.publish(String(data=robots.load("pendulum").source))
        self.heard = {
            name: ros.listen(JointState, f"{NODE}/{name}")
            for name in ("gravity_torque", "inverse_dynamics", "external_torque")
        }
        self.heard["wrench"] = ros.listen(WrenchStamped, f"{NODE}/external_wrench")
        self.states = ros.publisher(JointState, "left/joint_states")
        self.payloads = ros.publisher(InertiaStamped, "left/payload", LATCHED)

    def hold(self, effort, condition):
        """Report a still pendulum, among strangers, until `condition` holds of the answers."""
        for messages in self.heard.values():
            messages.clear()

        def turn():
            state = JointState(
                name=["wheel", "joint1"],
                position=[9.0, ANGLE],
                effort=[0.0, effort / MOTOR_CONSTANT],
            )
            state.header.stamp = time_message(next(self.ticks) * 100_000_000)
            self.states.publish(state)
            return all(self.heard.values()) and condition()

        return self.ros.until(turn)

    def shows(self, name, value):
        return self.heard[name][-1].effort[0] == pytest.approx(value, abs=1e-6)


@pytest.fixture(scope="module")
def bench(module_ros):
    return Bench(module_ros)


def test_it_publishes_the_torques_of_a_still_arm_and_commands_nothing(bench):
    bench.hold(HOLDING, lambda: bench.shows("external_torque", 0))
    assert bench.shows("gravity_torque", HOLDING) and bench.shows("inverse_dynamics", HOLDING)
    assert bench.heard["gravity_torque"][-1].name == ["joint1"]
    published = bench.ros.node.get_publisher_names_and_types_by_node("dynamics_observer", "/left")
    others = {name for name, _ in published if not name.startswith(NODE)}
    assert others <= {"/diagnostics", "/rosout", "/parameter_events"}


def test_an_unknown_load_is_felt_weighed_and_then_carried(bench):
    ros, loaded = bench.ros, 1.5 * HOLDING
    estimates = ros.listen(InertiaStamped, f"{NODE}/payload_estimate", LATCHED)
    bench.hold(loaded, lambda: len(bench.heard["wrench"]) > 15)
    assert bench.shows("external_torque", -0.5 * HOLDING)
    assert bench.heard["wrench"][-1].header.frame_id == "tip"
    assert bench.hold(loaded, lambda: ros.call(Trigger, f"{NODE}/weigh").success)
    estimate = ros.until(lambda: estimates)[-1]
    bench.payloads.publish(estimate)
    bench.hold(loaded, lambda: bench.heard["gravity_torque"][-1].effort[0] > 1.1 * HOLDING)
    assert bench.heard["gravity_torque"][-1].effort[0] == pytest.approx(loaded, rel=1e-3)

    bench.payloads.publish(payload_message(Inertia(1.0), "tpi"))
    bench.process.wait_for("payload ignored: frame 'tpi'")
    bench.payloads.publish(InertiaStamped())
    bench.hold(HOLDING, lambda: bench.shows("gravity_torque", HOLDING))


def test_a_second_description_is_reported_and_ignored(bench):
    reports = bench.ros.listen(DiagnosticArray, "/diagnostics")
    bench.descriptions.publish(String(data=robots.load("ur5e").source))
    bench.hold(HOLDING, lambda: reports and "description" in reports[-1].status[0].message)
    assert reports[-1].status[0].name == NODE
    assert bench.shows("gravity_torque", HOLDING)
