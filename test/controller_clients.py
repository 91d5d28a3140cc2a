"""The neighbours of the controller node, played over DDS: MoveIt's side and ros2_control's."""

import numpy as np
from closed_loop import UR_POSE, load
from control_msgs.action import FollowJointTrajectory
from controller_manager_msgs.msg import ControllerState
from controller_manager_msgs.srv import ListControllers, SwitchController
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import SetParametersResult
from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from std_srvs.srv import Trigger
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.stamps import duration_message

UR_JOINTS = load("ur5e").joint_names
# A coarse tick, as most tests are about the wiring and each tick costs a round trip.
RATE = 250
LOCKSTEP = {
    "robot": "ur5e",
    "time_step": 1 / RATE,
    "lockstep": True,
    "discovery_time": 0,
    "initial_positions": UR_POSE.tolist(),
}
PATIENT = {"robot": "ur5e", "rate": RATE, "bandwidth": 20, "state_timeout": 120.0}


def trajectory(names, times, positions, velocities=None, accelerations=None):
    points = [JointTrajectoryPoint(time_from_start=duration_message(float(t))) for t in times]
    fields = {"positions": positions, "velocities": velocities, "accelerations": accelerations}
    for field, rows in fields.items():
        for point, row in zip(points, [] if rows is None else rows, strict=False):
            setattr(point, field, [float(x) for x in row])
    return JointTrajectory(joint_names=list(names), points=points)


def move_to(target, duration, names=UR_JOINTS):
    """One quintic from wherever the reference is."""
    rest = [[0.0] * len(names)]
    return trajectory(names, [duration], [target], rest, rest)


class Client:
    """What a user of one controller node has."""

    def __init__(self, ros, namespace="", hears_states=True):
        self.ros, self.name = ros, f"{namespace}/dynamics_controller"
        self.states = ros.listen(JointState, f"{namespace}/joint_states") if hears_states else []
        self._reports = ros.listen(DiagnosticArray, "/diagnostics")
        action = f"{self.name}/follow_joint_trajectory"
        self.action = self._on_executor(ActionClient, ros.node, FollowJointTrajectory, action)

    def _on_executor(self, function, *arguments):
        """rclpy's ActionClient loses answers if it is used from beside the spinning thread."""
        return self.ros.result(self.ros.executor.create_task(function, *arguments))

    @property
    def q(self):
        return np.array(self.ros.until(lambda: self.states, "a joint state")[-1].position)

    def health(self, wanted=lambda message, values: True):
        """Wait for a new report that is as wanted; return its message and values."""
        first = len(self._reports)

        def find():
            for status in (s for report in self._reports[first:] for s in report.status):
                values = {pair.key: pair.value for pair in status.values}
                if status.name == self.name and wanted(status.message, values):
                    return status.message, values
            return None

        return self.ros.until(find, f"a report of {self.name}")

    def wait_until(self, state):
        return self.health(lambda _, values: values["state"] == state)

    def call(self, service):
        return self.ros.call(Trigger, f"{self.name}/{service}")

    def send(self, message, feedback=None, **fields):
        self.ros.until(self.action.server_is_ready, "the action server")
        goal = FollowJointTrajectory.Goal(trajectory=message, **fields)
        answer = self._on_executor(self.action.send_goal_async, goal, feedback)
        return self.ros.result(answer, "the goal's answer")

    def cancel(self, handle):
        self.ros.result(self._on_executor(handle.cancel_goal_async), "the cancel's answer")

    def ask_result(self, handle):
        return self._on_executor(handle.get_result_async)

    def set_moving(self):
        """Send a goal that takes half a minute, and return it once the arm moves."""
        feedback = []
        handle = self.send(trajectory(UR_JOINTS, [30.0], [self.q + 1.2]), feedback.append)
        self.ros.until(
            lambda: feedback and np.abs(feedback[-1].feedback.actual.velocities).max() > 0.02,
            "the arm to move",
        )
        return handle

    def outcome(self, handle):
        """Return the goal's status, its error code and its error string."""
        answer = self.ros.result(self.ask_result(handle), "the goal's result")
        return answer.status, answer.result.error_code, answer.result.error_string


class Ros2Control:
    """A controller manager with a forward controller and a trajectory controller, `hold`.

    It stands between the controller node and a lock-step simulator that listens on `motors`.
    It has the habits of ros2_control 5.16, on a driver that never resets its commands.
    """

    HOLDS_OLD_POSE = "set_last_command_interface_value_as_state_on_activation"

    def __init__(self, ros):
        self.states = {"effort_controller": "inactive", "hold": "active"}
        self.joints, self.held_joints = list(UR_JOINTS), list(UR_JOINTS)
        self.interface_name = "effort"
        self.hold_type = "joint_trajectory_controller/JointTrajectoryController"
        self.parameters = {self.HOLDS_OLD_POSE: True, "enforce_command_limits": False}
        self.read_only = False
        self.refuses = False
        self.fails = ""
        """A controller that is switched on, and then fails in its first update."""
        self.commands = []
        self.listed_as = {}
        self.requests = []
        self._dynamics, self._target, self._owed = Dynamics(load("ur5e")), None, False
        self._old_target, self._stale_cycles = None, 0
        node = ros.node
        self._motors = node.create_publisher(Float64MultiArray, "motors", RELIABLE)
        node.create_subscription(JointState, "joint_states", self._on_state, RELIABLE)
        node.create_subscription(
            Float64MultiArray, "effort_controller/commands", self._on_command, RELIABLE
        )
        node.create_service(ListControllers, "controller_manager/list_controllers", self._list)
        node.create_service(SwitchController, "controller_manager/switch_controller", self._switch)
        node.create_service(SetParameters, "hold/set_parameters", self._set)
        for name in ("controller_manager", "effort_controller", "hold"):
            node.create_service(GetParameters, f"{name}/get_parameters", self._get)

    @property
    def active(self):
        return [name for name, state in self.states.items() if state == "active"]

    def give_to(self, names):
        if "hold" in names:
            self._old_target = self._target
            self._target = self._target if self.parameters[self.HOLDS_OLD_POSE] else None
        self.states = {name: "active" if name in names else "inactive" for name in self.states}

    def _on_state(self, message):
        if message.velocity:
            self._answer(np.array(message.position), np.array(message.velocity))

    def _answer(self, q, v):
        stale, self._stale_cycles = self._stale_cycles > 0, self._stale_cycles - 1
        self._owed = self.active == ["effort_controller"] and not stale
        if self._owed:
            return
        effort = np.zeros_like(q)
        if self.active == ["hold"]:
            self._target = q if self._target is None else self._target
            target = self._old_target if stale and self._old_target is not None else self._target
            pull = np.clip(900 * (target - q) - 60 * v, -30, 30)
            effort = self._dynamics.inverse_dynamics(q, v, pull)
        elif self._stale_cycles < -80:
            # A fall that lasted for as long as the wall clock says would end anywhere.
            effort = self._dynamics.inverse_dynamics(q, v, -60 * v)
        self._motors.publish(Float64MultiArray(data=effort.tolist()))

    def _on_command(self, message):
        self.commands.append(np.array(message.data))
        if self.states["effort_controller"] == "active" and self._owed:
            self._owed = False
            self._motors.publish(message)

    def _list(self, _, response):
        self.requests.append("list")
        forward, hold = (
            ControllerState(name=self.listed_as.get(name, name), state=state)
            for name, state in self.states.items()
        )
        hold.type = self.hold_type
        hold.required_command_interfaces = [f"{joint}/position" for joint in self.held_joints]
        response.controller = [forward, hold]
        if self.fails in self.active:
            self.give_to([])
        return response

    def _switch(self, request, response):
        self.requests.append("switch")
        on, off = request.activate_controllers, request.deactivate_controllers
        response.ok = (
            not self.refuses
            and request.strictness == request.STRICT
            and all(self.states.get(name) == "inactive" for name in on)
            and sorted(off) == self.active  # Two controllers cannot claim one joint.
        )
        if response.ok:
            self.give_to(on)
            # The driver changes its mode before the new controller has written a command.
            self._stale_cycles = 1 if request.activate_asap else 14
            if self._owed:
                self._owed = False
                self._motors.publish(Float64MultiArray(data=self.commands[-1].tolist()))
        return response

    def _get(self, request, response):
        values = {"joints": self.joints, "interface_name": self.interface_name, **self.parameters}
        response.values = [
            Parameter(n, value=values[n]).get_parameter_value() for n in request.names
        ]
        return response

    def _set(self, request, response):
        for parameter in request.parameters:
            if not self.read_only:
                self.parameters[parameter.name] = parameter.value.bool_value
            response.results.append(SetParametersResult(successful=not self.read_only))
        return response
