"""The simulator as a process, with the test in the controller's place."""

import math
import threading
import time

import numpy as np
import pytest
import rigs

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import WrenchStamped
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState, MultiDOFJointState
from std_msgs.msg import Float64MultiArray, MultiArrayDimension, String
from std_srvs.srv import SetBool, Trigger

import robot_dynamics as rd
from robot_dynamics.nodes.runtime.payload import payload_message
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.stamps import nanoseconds
from robot_dynamics.simulation.hardware.imperfections import realistic
from robot_dynamics.simulation.plant import Plant

COMMANDS = "effort_controller/commands"
QUICK = {"discovery_time": 0}
LOCKSTEP = {**QUICK, "lockstep": True}


def stamp(message):
    return nanoseconds(message.header.stamp)


class Driver:
    """Answers states by the lock-step protocol, for as many steps as it is told to."""

    def __init__(self, ros, kind=Float64MultiArray, topic=COMMANDS):
        self.ros, self.states, self.law, self.last = ros, [], None, 0
        self._lock = threading.Lock()
        self._publisher = ros.publisher(kind, topic)
        ros.node.create_subscription(JointState, "joint_states", self._answer, RELIABLE)
        ros.until(lambda: self.states, "the first state")

    def _answer(self, state):
        with self._lock:
            if not self.states or stamp(state) > stamp(self.states[-1]):
                self.states.append(state)
            self.states[-1] = state
            if len(self.states) > self.last:
                return
            command = self.law(state)
            if isinstance(command, JointState):
                command.header.stamp = state.header.stamp
            else:
                command = Float64MultiArray(data=[float(x) for x in command])
                command.layout.dim = [MultiArrayDimension(label=str(stamp(state)))]
            self._publisher.publish(command)

    def drive(self, steps, law):
        with self._lock:
            self.law, self.last = law, len(self.states) + steps - 1
        self.ros.until(lambda: len(self.states) > self.last, f"{steps} steps")
        return self.states[-1]


def test_lock_step_repeats_the_plant_exactly_even_when_the_controller_stalls(ros):
    pose = [0.3, -0.2]
    settings = {"robot": "two_link", "initial_positions": pose, "preset": "realistic", "seed": 7}
    ros.start("simulator", {**LOCKSTEP, **settings})
    clocks, driver = ros.listen(Clock, "/clock"), Driver(ros)

    def law(position):
        return [300 - 900 * position[0], -200 * position[1]]

    def stalling(state):
        if len(driver.states) % 40 == 20 and stamp(state) not in stalled:
            stalled.add(stamp(state))
            time.sleep(0.15)
        return law(state.position)

    stalled = set()
    driver.drive(100, stalling)
    model = rd.load_model("two_link")
    plant = Plant(model, pose, imperfections=realistic(model), seed=7)
    for step, state in enumerate(driver.states):
        reading = plant.read()
        assert stamp(state) == 10**9 + step * 10**6
        assert list(state.position) == reading.position.tolist()
        assert list(state.effort) == reading.effort.tolist()
        rigs.run(plant, 0.001, law(reading.position))
    ros.until(lambda: clocks and clocks[-1].clock == driver.states[-1].header.stamp, "the clock")


def test_services_pushes_payloads_and_bad_commands(ros):
    sim = ros.start("simulator", {**LOCKSTEP, "robot": "pendulum", "wrap_continuous": True,
                                  "initial_positions": [2 * math.pi]})  # fmt: skip
    driver = Driver(ros)
    assert driver.states[0].position[0] == pytest.approx(0)
    assert driver.states[0].effort[0] == pytest.approx(rigs.G)

    commands = ros.publisher(Float64MultiArray, COMMANDS)
    ros.until(
        lambda: commands.publish(Float64MultiArray(data=[1.0, 2.0])) or "ignored" in sim.output
    )
    assert "its effort has 2 numbers, but 'joints' lists 1: joint1" in sim.output
    assert len(driver.states) == 1

    def acceleration():
        before = driver.states[-1]
        after = driver.drive(1, lambda _: [rigs.G])
        return (after.velocity[0] - before.velocity[0]) / 0.001

    push = WrenchStamped()
    push.header.frame_id, push.wrench.force.z = "tip", 2.0
    pushes = ros.publisher(WrenchStamped, "/dynamics_simulator/push")
    ros.until(lambda: pushes.publish(push) or acceleration() == pytest.approx(2.0, rel=0.01))
    load = payload_message(rd.Inertia(1.0), "tip")
    loads = ros.publisher(type(load), "/dynamics_simulator/payload")
    expected = pytest.approx((2.0 - rigs.G) / 2, rel=0.01)
    ros.until(lambda: loads.publish(load) or acceleration() == expected)

    before = stamp(driver.states[-1])
    assert ros.call(Trigger, "/dynamics_simulator/reset").success
    ros.until(lambda: driver.states[-1].velocity[0] == 0, "the state after the reset")
    assert stamp(driver.states[-1]) == before
    assert sim.stop() == 0
    assert "Traceback" not in sim.output


def test_the_geared_plant_takes_a_declared_load_but_none_of_a_controllers_drives(ros):
    tuned = {"rotor_inertia": 3.0, "coulomb_friction": 9.0, "viscous_friction": 9.0}
    settings = {"robot": "pendulum", "preset": "geared", "payload": 0.2, **tuned}
    ros.start("simulator", {**LOCKSTEP, **settings})
    model = rd.load_model("pendulum")
    plant = rd.Plant(model.with_payload(0.2, "tip"), imperfections=rd.geared(model))
    state = Driver(ros).drive(50, lambda _: [1.0])
    assert state.position[0] == rigs.run(plant, 0.05, [1.0]).read().position[0] < -0.001


def test_contact_forces_are_published_and_faults_are_injected(ros, tmp_path):
    scene = tmp_path / "floor.yaml"
    scene.write_text("{version: 1, planes: [{normal: [0, 0, 1]}], spheres: [{link: cart}]}")
    robot = rigs.slider(2.0, axis="0 0 1").source
    sim = ros.start("simulator", {**LOCKSTEP, "robot": robot, "scene": str(scene)})
    contacts = ros.listen(MultiDOFJointState, "/dynamics_simulator/contact_forces")
    driver, faults = Driver(ros), ros.publisher(String, "/dynamics_simulator/inject")

    def pressing():
        state = driver.drive(10, lambda _: [-5.0])
        ros.until(lambda: contacts and stamp(contacts[-1]) == stamp(state), "contact forces")
        return contacts[-1].wrench[0].force.z

    assert pressing() == pytest.approx(2 * rigs.G + 5)
    assert contacts[-1].joint_names == ["cart"]
    for text in ("stal", "reversed_motor:slide", "stall=0.02@0.003"):
        faults.publish(String(data=text))
    ros.until(lambda: "injected the fault stall" in sim.output)
    assert "fault ignored: there is no fault 'stal'" in sim.output
    assert pressing() == pytest.approx(2 * rigs.G - 5)
    gaps = np.diff([stamp(state) // 10**6 for state in driver.states[10:]])
    assert gaps.tolist() == [1, 1, 1, 20, 1, 1, 1, 1, 1, 1]


def test_real_time_stamps_are_integrated_time_and_a_pause_stops_it(ros):
    model = rigs.slider(axis="0 0 1", limit=1e9)
    ros.start("simulator", {**QUICK, "robot": model.source, "brakes": False})
    states = ros.listen(JointState, "joint_states")
    ros.until(lambda: len(states) > 100, "states")
    first, last = states[0], states[100]
    elapsed = stamp(last) - stamp(first)
    assert elapsed % 10**6 == 0
    assert last.velocity[0] - first.velocity[0] == pytest.approx(-rigs.G * elapsed / 1e9)
    assert abs(stamp(first) / 1e9 - time.time()) < 100

    ros.call(SetBool, "/dynamics_simulator/pause", SetBool.Request(data=True))
    ros.until(lambda: len({stamp(state) for state in states[-20:]}) == 1, "a repeated state")
    paused = states[-1]
    ros.call(SetBool, "/dynamics_simulator/pause", SetBool.Request(data=False))
    ros.until(lambda: states[-1].velocity[0] < paused.velocity[0], "motion")


def test_named_commands_are_matched_by_name_and_reach_the_motors_own_loop(ros):
    gains = {"motor_kp": [40.0, 10.0], "motor_kd": 0.0, "gravity": [0.0, 0.0, 0.0]}
    settings = {"robot": "two_link", "hardware": "motor_pd", "command_type": "joint_state"}
    ros.start("simulator", {**LOCKSTEP, **settings, **gains})
    command = JointState(
        name=["stranger", "joint2", "joint1"], position=[9.0, 1.0, 0.0], effort=[9.0, 2.0, 1.0]
    )
    state = Driver(ros, JointState).drive(1, lambda _: command)
    assert list(state.effort) == pytest.approx([1.0, 2.0 + 10 * 1.0], abs=1e-3)


def test_a_motors_own_loop_takes_three_arrays_and_a_wrapped_target(ros):
    motor = {"hardware": "motor_pd", "motor_kp": 10, "motor_kd": 2}
    turned = {"initial_positions": [2 * math.tau], "wrap_continuous": True}
    ros.start("simulator", {**LOCKSTEP, "robot": "pendulum", **motor, **turned})
    position, velocity = (
        ros.publisher(Float64MultiArray, f"{field}_controller/commands")
        for field in ("position", "velocity")
    )

    def law(_):
        position.publish(Float64MultiArray(data=[0.1]))
        velocity.publish(Float64MultiArray(data=[0.25]))
        return [rigs.G]

    effort = Driver(ros).drive(1, law).effort[0]
    assert effort == pytest.approx(rigs.G + 10 * 0.1 + 2 * 0.25, abs=0.01)


def test_a_floating_base_publishes_its_fall_as_odometry(ros):
    sideways = [math.sqrt(0.5), 0.0, 0.0, math.sqrt(0.5)]
    settings = {"floating_base": True, "initial_base_pose": [1.0, 2.0, 3.0, *sideways]}
    heavy = '<inertial><mass value="1"/><inertia ixx="1" iyy="1" izz="1" ixy="0" ixz="0" iyz="0"/>'
    text = rigs.slider().source.replace('"rail"/>', f'"rail">{heavy}</inertial></link>', 1)
    ros.start("simulator", {**LOCKSTEP, "robot": text, **settings})
    odometry = ros.listen(Odometry, "odom")
    state = Driver(ros).drive(100, lambda _: [0.0])
    ros.until(lambda: odometry and stamp(odometry[-1]) == stamp(state), "odometry")
    pose, linear = odometry[-1].pose.pose, odometry[-1].twist.twist.linear
    assert (odometry[-1].header.frame_id, odometry[-1].child_frame_id) == ("odom", "rail")
    assert (pose.position.y, pose.position.z) == pytest.approx((2.0, 3.0 - rigs.G * 0.1**2 / 2))
    assert pose.orientation.x == pytest.approx(sideways[0])
    assert np.array([linear.x, linear.y, linear.z]) == pytest.approx([0, -rigs.G * 0.1, 0])


def test_it_refuses_to_start_beside_another_publisher_of_joint_states(ros):
    ros.publisher(JointState, "joint_states", matched=False)
    states = ros.listen(JointState, "joint_states")
    sim = ros.start("simulator", {"robot": "pendulum", "discovery_time": 30})
    assert sim.wait() == 2
    assert "already publishes /joint_states" in sim.output
    assert not states


def test_a_publisher_that_comes_later_shows_in_the_diagnostics(ros):
    ros.start("simulator", {"robot": "pendulum", "lockstep": True, "discovery_time": 0.01})
    reports = ros.listen(DiagnosticArray, "/diagnostics")
    ros.until(lambda: reports, "diagnostics")
    assert reports[0].status[0].message == "running"
    ros.publisher(JointState, "joint_states", matched=False)
    ros.until(lambda: "another node publishes" in reports[-1].status[0].message, "the report")
