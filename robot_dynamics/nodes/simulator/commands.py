"""The simulator's command topics, in each form that a hardware profile has."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.errors import InputError
from robot_dynamics.nodes.runtime.qos import STATES_IN
from robot_dynamics.nodes.runtime.robot_node import RobotNode
from robot_dynamics.nodes.runtime.stamps import nanoseconds

Parts = dict[str, Sequence[float]]
"""A command's `effort`, and for motors with a PD loop its `position` and `velocity`."""


class CommandTopics:
    """Calls back with each sound command, and with the stamp that it answers if it names one."""

    def __init__(self, node: RobotNode, callback: Callable[[Parts, int | None], None]) -> None:
        self._node, self._callback = node, callback
        profile = PROFILES[node.settings["hardware"]]
        self._fields = profile.interfaces
        self._parts: Parts = {}
        self._answered: int | None = None
        self.ignored = 0
        if profile.named_commands or node.settings["command_type"] == "joint_state":
            node.hot_subscription(JointState, _topic("effort"), self._on_named, STATES_IN)
            return
        for field in self._fields:
            on_array = partial(self._on_array, field)
            node.hot_subscription(Float64MultiArray, _topic(field), on_array, STATES_IN)

    def _on_array(self, field: str, message: Float64MultiArray) -> None:
        try:
            self._parts[field] = self._sound(field, message.data)
        except InputError as error:
            self._ignore(error)
            return
        if field == "effort":
            label = message.layout.dim[0].label if message.layout.dim else ""
            self._answered = int(label) if label.isdecimal() else None
        # Topics do not keep each other's order, so a step in lock-step waits for all its parts.
        if not self._node.settings["lockstep"]:
            if field == "effort":
                self._callback(self._parts, self._answered)
        elif len(self._parts) == len(self._fields):
            parts, self._parts = self._parts, {}
            self._callback(parts, self._answered)

    def _on_named(self, message: JointState) -> None:
        try:
            given = [
                field for field in self._fields if field == "effort" or getattr(message, field)
            ]
            parts = {field: self._by_name(message, field) for field in given}
        except InputError as error:
            self._ignore(error)
            return
        self._callback(parts, nanoseconds(message.header.stamp) or None)

    def _by_name(self, message: JointState, field: str) -> Sequence[float]:
        names, values, joints = message.name, getattr(message, field), self._node.joints
        if len(values) != len(names):
            raise InputError(f"it has {len(names)} names but {len(values)} numbers in '{field}'")
        if names != joints:
            if unclear := [joint for joint in joints if names.count(joint) != 1]:
                raise InputError(f"it must name joint '{unclear[0]}' once")
            values = [values[names.index(joint)] for joint in joints]
        return self._sound(field, values)

    def _sound(self, field: str, values: Sequence[float]) -> Sequence[float]:
        joints = self._node.joints
        if len(values) != len(joints):
            raise InputError(
                f"its {field} has {len(values)} numbers, but 'joints' lists {len(joints)}: "
                + ", ".join(joints)
            )
        if not math.isfinite(sum(values)):
            raise InputError(f"its {field} is not finite: {list(values)}")
        return values

    def _ignore(self, error: InputError) -> None:
        self.ignored += 1
        self._node.get_logger().error(f"command ignored: {error}", throttle_duration_sec=2.0)


def _topic(field: str) -> str:
    return f"{field}_controller/commands"
