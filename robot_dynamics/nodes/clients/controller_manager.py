"""A client of ros2_control's controller manager. Its methods block: call them off the executor."""

from __future__ import annotations

import threading
import time
from collections.abc import Sequence
from difflib import get_close_matches
from typing import Any

from rcl_interfaces.srv import GetParameters, SetParameters
from rclpy.parameter import Parameter

from robot_dynamics.control.core.hardware import PROFILES, Command
from robot_dynamics.control.core.parameters import ParameterValues
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.nodes.runtime.node import Node
from robot_dynamics.nodes.runtime.stamps import duration_message

_TIMEOUT_S = 3.0
_SWITCH_TIMEOUT = 1.0
# A controller that fails in its first cycles is deactivated after the switch has succeeded.
_READ_BACK_DELAYS = (0.01, 0.04)
_HOLDS_OLD_POSE = "set_last_command_interface_value_as_state_on_activation"


def sends_names(settings: ParameterValues) -> bool:
    """Return whether commands are JointState messages."""
    return (
        settings["command_type"] == "joint_state" or PROFILES[settings["hardware"]].named_commands
    )


def forward_controllers(settings: ParameterValues) -> dict[str, str]:
    """Return the controller that takes each field of a command. The effort's comes last."""
    if plugin := settings.get("plugin"):
        return {"effort": plugin}
    fields = () if sends_names(settings) else PROFILES[settings["hardware"]].interfaces
    return {x: f"{x}_controller" for x in fields} | {"effort": settings["forward_controller"]}


class ControllerManager:
    """Switches the arm between the forward controllers and the fallback."""

    def __init__(self, node: Node) -> None:
        try:
            from controller_manager_msgs.srv import ListControllers, SwitchController
        except ImportError:
            raise RobotDynamicsError(
                "the hand-over needs the package controller_manager_msgs: "
                "apt install ros-$ROS_DISTRO-controller-manager-msgs"
            ) from None
        settings, manager = node.settings, node.settings["controller_manager"]
        self._fields = {name: field for field, name in forward_controllers(settings).items()}
        self.forward = list(forward_controllers(settings).values())
        self.fallback: str = settings["fallback_controller"]
        if self.fallback in self.forward:
            raise InputError(
                f"'fallback_controller' cannot be '{self.fallback}', which repeats this "
                "controller's last command: name one that holds the arm by itself"
            )
        self._switch = node.create_client(SwitchController, f"{manager}/switch_controller")
        self._list = node.create_client(ListControllers, f"{manager}/list_controllers")
        unnamed = [] if sends_names(settings) or settings.get("plugin") else self.forward
        self._parameters = {
            name: node.create_client(GetParameters, f"{name}/get_parameters") for name in unnamed
        }
        self.enforces_limits = False
        """Whether the fallback would throw at a joint past its limit. See `prepare_fallback`."""
        if self.fallback:
            fallback = "".join(manager.rpartition("/")[:2]) + self.fallback
            self._get_own = node.create_client(GetParameters, f"{manager}/get_parameters")
            self._get = node.create_client(GetParameters, f"{fallback}/get_parameters")
            self._set = node.create_client(SetParameters, f"{fallback}/set_parameters")

    def is_absent(self) -> bool:
        """Return whether neither the manager nor a forward controller can be found."""
        found = self._list.wait_for_service(_TIMEOUT_S)
        return not (found or any(c.service_is_ready() for c in self._parameters.values()))

    def check_joints(self, joints: Sequence[str]) -> None:
        """Raise unless each forward controller reads its commands in the order of `joints`."""
        for name, client in self._parameters.items():
            values = _call(client, names=["joints"]).values
            theirs = list(values[0].string_array_value) if values else []
            if theirs != list(joints):
                raise InputError(
                    f"'joints' is [{', '.join(joints)}], but '{name}' has [{', '.join(theirs)}]. "
                    "Commands carry no names, so torques would go to the wrong joints"
                )

    def check_interfaces(self) -> None:
        """Raise if a forward controller would take its commands for another quantity."""
        for name, client in self._parameters.items():
            # Not every controller has this parameter, and a driver may call effort 'current'.
            values = _call(client, names=["interface_name"]).values
            theirs, ours = values[0].string_value if values else "", self._fields[name]
            if theirs in Command._fields and theirs != ours:
                raise InputError(
                    f"'{name}' has the interface_name '{theirs}', so each {ours} would be taken "
                    f"for a {theirs} command: set it to '{ours}', or correct 'forward_controller'"
                )

    def check_loaded(self) -> None:
        """Raise unless the manager could activate each of our controllers."""
        states = self._states()
        ours = [name for name in (*self.forward, self.fallback) if name]
        for name in ours:
            if name not in states:
                hint = _hint(name, [other for other in states if other not in ours])
                raise InputError(f"the controller manager has not loaded '{name}'. {hint}")
            if states[name] not in ("active", "inactive"):
                raise InputError(f"controller '{name}' is {states[name]}: configure it first")

    def prepare_fallback(self, joints: Sequence[str]) -> str:
        """Raise unless the fallback would hold every joint where it then is. Return a warning.

        It is left active, as nothing else proves that it can be activated.
        """
        listed = self._listed().get(self.fallback)
        kind, interfaces = (listed.type, listed.required_command_interfaces) if listed else ("", [])
        free = [j for j in joints if not any(f"/{j}/" in f"/{name}" for name in interfaces)]
        if interfaces and free:
            raise InputError(
                f"the fallback '{self.fallback}' does not command {', '.join(free)}, which would "
                "fall: add that to its 'joints'"
            )
        if "JointTrajectoryController" in kind and _is_set(self._get, _HOLDS_OLD_POSE):
            off = Parameter(_HOLDS_OLD_POSE, value=False).to_parameter_msg()
            if not _call(self._set, parameters=[off]).results[0].successful:
                raise InputError(
                    f"the fallback '{self.fallback}' would jump back to where it last held the "
                    f"arm: set its '{_HOLDS_OLD_POSE}' to false"
                )
        positions = any(name.endswith("/position") for name in interfaces)
        self.enforces_limits = positions and _is_set(self._get_own, "enforce_command_limits")
        self._switch_to([self.fallback], self.forward)
        if kind.endswith(("ForwardCommandController", "JointGroupPositionController")):
            return (
                f"the fallback '{self.fallback}' sends nothing when it is activated, so a driver "
                "that keeps its last command will jump to it: use a joint_trajectory_controller"
            )
        if self.enforces_limits:
            return (
                f"'{self.fallback}' cannot take the arm while a joint is past its limit, and may "
                "then end the controller manager: set that node's 'enforce_command_limits' to false"
            )
        return ""

    def inactive_forward(self) -> list[str]:
        """Return the forward controllers that do not pass commands on."""
        states = self._states()
        return [name for name in self.forward if states.get(name) != "active"]

    def to_forward(self) -> None:
        """Give the arm to the forward controllers."""
        self._switch_to(self.forward, [self.fallback])

    def to_fallback(self) -> bool:
        """Give the arm to the fallback. Return False if that had it already."""
        # The arm may be running on an old command, so the switch is not put off by a question.
        if not self._ask_switch([self.fallback], self.forward).ok:
            return self._switch_to([self.fallback], self.forward)
        self._read_back([self.fallback], self.forward)
        return True

    def _listed(self) -> dict[str, Any]:
        return {c.name: c for c in _call(self._list).controller}

    def _states(self) -> dict[str, str]:
        return {name: c.state for name, c in self._listed().items()}

    def _pending(self, on: Sequence[str], off: Sequence[str]) -> tuple[list[str], list[str]]:
        active = [name for name, state in self._states().items() if state == "active"]
        return [name for name in on if name not in active], [name for name in off if name in active]

    def _switch_to(self, on: Sequence[str], off: Sequence[str]) -> bool:
        """Switch those that need it. Return whether any did."""
        # A strict switch fails as a whole if a controller is already as asked.
        if not any(pending := self._pending(on, off)):
            return False
        response = self._ask_switch(*pending)
        self._read_back(on, off, "" if response.ok else _message(response))
        return True

    def _ask_switch(self, on: Sequence[str], off: Sequence[str]) -> Any:
        return _call(
            self._switch,
            activate_controllers=on,
            deactivate_controllers=off,
            strictness=self._switch.srv_type.Request.STRICT,
            # Or the switch takes many cycles, in which the driver follows an old command.
            activate_asap=True,
            timeout=duration_message(_SWITCH_TIMEOUT),
        )

    def _read_back(self, on: Sequence[str], off: Sequence[str], refusal: str = "") -> None:
        for delay in _READ_BACK_DELAYS:
            time.sleep(delay)
            if any(self._pending(on, off)):
                raise RobotDynamicsError(
                    f"the controller manager did not switch to '{', '.join(on)}': "
                    f"{refusal or 'it failed once it was active'}"
                )


def _message(response: Any) -> str:
    return " ".join(getattr(response, "message", "").split()) or "see its log"


def _hint(name: str, others: Sequence[str]) -> str:
    """Offer a loaded controller. Nearly all names end in `_controller`, so that does not count."""
    stems = {other.rpartition("_")[0] or other: other for other in others}
    if near := get_close_matches(name.rpartition("_")[0] or name, stems, n=1, cutoff=0.7):
        return f"Did you mean '{stems[near[0]]}'?"
    return f"It also has {', '.join(others)}" if others else "Load it with the spawner"


def _is_set(client: Any, name: str) -> bool:
    """Return whether another node has a parameter, and has it true."""
    return any(value.bool_value for value in _call(client, names=[name]).values)


def _call(client: Any, **fields: Any) -> Any:
    if not client.wait_for_service(_TIMEOUT_S):
        raise RobotDynamicsError(f"there is no service {client.srv_name}: is ros2_control running?")
    answered = threading.Event()
    future = client.call_async(client.srv_type.Request(**fields))
    future.add_done_callback(lambda _: answered.set())
    if not answered.wait(_TIMEOUT_S):
        client.remove_pending_request(future)
        raise RobotDynamicsError(f"{client.srv_name} did not answer in {_TIMEOUT_S:g} s")
    return future.result()
