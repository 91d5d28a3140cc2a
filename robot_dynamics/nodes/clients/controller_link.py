"""A client's view of the running controller: its robot, its state, and goals sent to it."""

from __future__ import annotations

import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from action_msgs.msg import GoalStatus
from control_msgs.action import FollowJointTrajectory
from control_msgs.msg import JointTrajectoryControllerState
from rcl_interfaces.srv import GetParameters
from rclpy.action import ActionClient
from std_msgs.msg import String
from trajectory_msgs.msg import JointTrajectory

from robot_dynamics.control.core.configuration import xacro_arguments
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.model.loading import load_model
from robot_dynamics.model.model import Model
from robot_dynamics.nodes.clients.client import Client
from robot_dynamics.nodes.runtime.qos import LATCHED, RELIABLE
from robot_dynamics.nodes.runtime.stamps import seconds

# The controller takes this long, at the worst, to read and check one point of a goal.
_TIME_PER_POINT = 1e-3


@dataclass
class Run:
    """How a goal went: `states` are the controller's, and `began` is their stamp at its start."""

    states: list[Any] = field(default_factory=list)
    began: float | None = None
    succeeded: bool = False
    message: str = ""


class ControllerLink:
    """Talks to the controller of that name, and gives up after `timeout` seconds of silence."""

    def __init__(self, client: Client, name: str, timeout: float) -> None:
        self._client, self._timeout = client, timeout
        self._name = name = client.node.resolve_topic_name(name)
        self._health = client.health_of(name)
        self._states: list[Any] = []
        self._heard = time.monotonic()
        client.node.create_subscription(
            JointTrajectoryControllerState, f"{name}/controller_state", self._on_state, RELIABLE
        )
        self._action = ActionClient(
            client.node, FollowJointTrajectory, f"{name}/follow_joint_trajectory"
        )

    def close(self) -> None:
        """Leave the action, which must not outlive the node."""
        self._action.destroy()

    def require_presence(self) -> None:
        """Raise an error that says what to do, unless the controller answers."""
        self._client.require(
            lambda: self._health and self._action.server_is_ready(),
            self._timeout,
            f"no controller {self._name} answers: start one, or name it with --controller",
        )

    def require_active(self) -> None:
        """Raise an error that says what to do, unless the controller takes goals."""
        self.require_presence()
        if self._health["state"] == "fault":
            cause = self._health["cause"]
            raise RobotDynamicsError(
                f"the controller has a fault, {cause}: call {self._name}/reset"
            )
        if self._health["state"] != "active":
            raise RobotDynamicsError(f"the controller is idle: call {self._name}/start")

    def robot(self, own_copy: str | None = None) -> Model:
        """Return the controller's robot as it is described, or else as `own_copy` describes it."""
        if own_copy:
            return load_model(own_copy)
        robot, xacro_args = self.description()
        try:
            return load_model(robot, xacro_args=xacro_arguments(xacro_args))
        except RobotDynamicsError as error:
            raise InputError(
                f"give --robot, as the controller's cannot be read here: {error}"
            ) from None

    def description(self) -> tuple[str, list[str]]:
        """Return the controller's robot, as `load_model` takes it, and its xacro arguments."""
        robot, text, xacro_args = self._parameters("robot", "robot_description", "xacro_args")
        if given := robot.string_value or text.string_value:
            return given, list(xacro_args.string_array_value)
        topic, heard = f"{self._name.rpartition('/')[0]}/robot_description", list[str]()
        self._client.node.create_subscription(
            String, topic, lambda m: heard.append(m.data), LATCHED
        )
        self._client.require(lambda: heard, self._timeout, f"nothing on {topic}: give --robot")
        return heard[0], []

    def effort_limits(self, joints: list[str]) -> dict[str, float]:
        """Return the limits that replace the description's, given the controller's joints."""
        (limits,) = self._parameters("effort_limits")
        if limits.double_value:
            return dict.fromkeys(joints, limits.double_value)
        return dict(zip(joints, limits.double_array_value, strict=False))

    def reference(self) -> dict[str, float]:
        """Return where the controller now holds each of its joints."""
        self._states.clear()
        self._client.require(lambda: self._states, self._timeout, self._silence)
        state = self._states[-1]
        return dict(zip(state.joint_names, state.reference.positions, strict=True))

    def follow(self, trajectory: JointTrajectory, show: Callable[[float], None]) -> Run:
        """Send a goal and see it out, showing its elapsed time. An interruption cancels it."""
        run = Run(self._states)

        def on_feedback(message: Any) -> None:
            elapsed = seconds(message.feedback.desired.time_from_start)
            if elapsed > 0:
                run.began = seconds(message.feedback.header.stamp) - elapsed
                show(elapsed)

        patience = self._timeout + _TIME_PER_POINT * len(trajectory.points)
        goal = FollowJointTrajectory.Goal(trajectory=trajectory)
        self._client.heed_signals()
        sent = self._action.send_goal_async(goal, feedback_callback=on_feedback)
        try:
            self._await(sent, patience)
            if not sent.result().accepted:
                run.message = "the goal was rejected: the controller's log says why"
                return run
            ended = self._await(sent.result().get_result_async(), patience)
        except KeyboardInterrupt:
            self._await(self._await(sent, patience).cancel_goal_async(), patience)
            raise
        run.succeeded = ended.status == GoalStatus.STATUS_SUCCEEDED
        run.message = ended.result.error_string
        return run

    def _parameters(self, *names: str) -> Any:
        service, request = f"{self._name}/get_parameters", GetParameters.Request(names=list(names))
        return self._client.call(GetParameters, service, request, self._timeout).values

    @property
    def _silence(self) -> str:
        return f"the controller {self._name} has gone silent: look at the arm and at its log"

    def _await(self, future: Any, patience: float) -> Any:
        """Return a future's result, however long it takes, as long as the controller lives."""
        self._heard = time.monotonic()
        while not self._client.wait(future.done, 0.1):
            if time.monotonic() - self._heard > patience:
                raise RobotDynamicsError(self._silence)
        return future.result()

    def _on_state(self, message: Any) -> None:
        self._states.append(message)
        self._heard = time.monotonic()
