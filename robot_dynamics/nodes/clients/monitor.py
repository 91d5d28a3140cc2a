"""The newest of all that is published about a running controller. It commands nothing."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from geometry_msgs.msg import InertiaStamped, WrenchStamped
from rcl_interfaces.msg import Parameter as ParameterMessage
from rcl_interfaces.msg import ParameterEvent
from rcl_interfaces.srv import GetParameters
from rclpy.parameter import Parameter
from sensor_msgs.msg import JointState, MultiDOFJointState

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.configuration import configure
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.model.pose import Triple
from robot_dynamics.nodes.clients.client import Client
from robot_dynamics.nodes.clients.controller_link import ControllerLink
from robot_dynamics.nodes.runtime.hot_loop import HiddenFromExecutor
from robot_dynamics.nodes.runtime.payload import with_payload_message
from robot_dynamics.nodes.runtime.qos import LATCHED, RELIABLE, STATES_IN
from robot_dynamics.simulation.scene import Scene
from robot_dynamics.simulation.scene_file import scene_of

_PAYLOAD = ("payload", "payload_frame", "payload_com", "payload_inertia")
# A controller reports its health every second, so after this many it is taken for silent.
_SILENCE_S = 3.0


class Monitor(ControllerLink):
    """Call `update`, then read `q`, `model.payload` and the other attributes."""

    def __init__(self, client: Client, name: str, timeout: float, robot: str | None = None) -> None:
        super().__init__(client, name, timeout)
        self.require_presence()
        values = zip(_PAYLOAD, self._parameters(*_PAYLOAD), strict=True)
        self.model = configure(self.robot(robot), None, {n: _plain(v) for n, v in values})[0]
        self.q, self._dynamics = self.model.neutral(), Dynamics(self.model, "reference")
        self.positions: dict[str, float] = {}
        """Those of the reference, while there is one."""
        self.efforts: dict[str, float] = {}
        self.limits: dict[str, float] = {}
        self.forces: list[tuple[str, Triple, Array]] = []
        """Each one's link, its point in that link's frame, and the force in world axes."""
        self._felt = self._reported = time.monotonic()

        namespace, _, node = self._name.rpartition("/")
        simulator = f"{namespace}/dynamics_simulator"
        client.node.create_subscription(
            InertiaStamped, f"{namespace}/payload", self._on_payload, LATCHED
        )
        client.node.create_subscription(
            ParameterEvent, "/parameter_events", lambda _: self.limits.clear(), RELIABLE
        )
        # The controller's own topic, however it was remapped.
        heard = client.node.get_subscriber_names_and_types_by_node(node, namespace or "/")
        topics = [
            topic
            for topic, types in heard
            if "sensor_msgs/msg/JointState" in types and not topic.startswith(f"{self._name}/")
        ]
        self._joint_states = self._tap(JointState, [*topics, f"{namespace}/joint_states"][0])
        self._contacts = self._tap(MultiDOFJointState, f"{simulator}/contact_forces")
        self._wrenches = self._tap(WrenchStamped, f"{namespace}/dynamics_observer/external_wrench")
        self.scene = self._scene_of(simulator)
        client.wait(lambda: self._states, 0.5)
        self.update()

    def update(self) -> None:
        """Take up what has come since the last call."""
        now = time.monotonic()
        for state in _taken(self._joint_states):
            self._place(state.name, state.position)
        if self._health.get("state") == "idle":
            self.positions, self.efforts = {}, {}
        elif self._states:
            state, names = self._states[-1], self._states[-1].joint_names
            self.positions = dict(zip(names, state.reference.positions, strict=True))
            self.efforts = dict(zip(names, state.output.effort, strict=False))
            self._feedback = (names, state.feedback.positions)
        if self.positions:
            # These are of the reference's own moment, so the error between them is the true one.
            self._place(*self._feedback)
        self._states.clear()
        if message := self._health.pop("message", ""):
            self._message, self._reported = message, now
        if self.positions and not self.limits:
            described = {name: self.model.joint(name).effort_limit for name in self.positions}
            self.limits = described | self.effort_limits(list(self.positions))
        if forces := self._newest_forces():
            self.forces, self._felt = forces, now
        elif now - self._felt > _SILENCE_S:
            self.forces = []

    def status(self) -> tuple[str, bool]:
        """Return what the controller says of itself, and whether that is cause for alarm."""
        if time.monotonic() - self._reported > _SILENCE_S:
            return f"{self._silence}. This is the last that it said: {self._message}", True
        return self._message, self._health["state"] == "fault"

    def _newest_forces(self) -> list[tuple[str, Triple, Array]]:
        """Return the simulator's true contact forces, or else the observer's estimate."""
        contacts, wrenches = list(_taken(self._contacts)), list(_taken(self._wrenches))
        if self.scene.spheres:
            touches = zip(self.scene.spheres, contacts[-1].wrench if contacts else (), strict=False)
            return [(sphere.link, sphere.center, _force(wrench)) for sphere, wrench in touches]
        if not wrenches:
            return []
        link = wrenches[-1].header.frame_id
        R_WL = self._dynamics.frame_pose(self.q, link)[:3, :3]
        return [(link, (0.0, 0.0, 0.0), R_WL @ _force(wrenches[-1].wrench))]

    def _scene_of(self, simulator: str) -> Scene:
        """Return the simulator's planes and spheres, if one runs and its file can be read here."""
        if self._client.node.count_publishers(f"{simulator}/contact_forces"):
            service, request = f"{simulator}/get_parameters", GetParameters.Request(names=["scene"])
            with suppress(RobotDynamicsError):
                (file,) = self._client.call(GetParameters, service, request, self._timeout).values
                return scene_of(self.model, file.string_value)
        return Scene()

    def _tap(self, message_type: type, topic: str) -> Any:
        """Subscribe with no callback: at 1 kHz, most messages are dropped unread."""
        return self._client.node.create_subscription(
            message_type, topic, lambda _: None, STATES_IN, callback_group=HiddenFromExecutor()
        )

    def _place(self, names: list[str], positions: list[float]) -> None:
        known = self.model.joint_names
        for name, position in zip(names, positions, strict=False):
            if name in known and np.isfinite(position):
                self.q[self.model.q_index(name)] = position

    def _on_payload(self, message: InertiaStamped) -> None:
        with suppress(InputError):  # The controller ignores it too, and logs why.
            self.model = with_payload_message(self.model, message)


def _taken(subscription: Any) -> Iterator[Any]:
    for _ in range(STATES_IN.depth):
        if not (taken := subscription.handle.take_message(subscription.msg_type, False)):
            return
        yield taken[0]


def _plain(value: Any) -> Any:
    plain = Parameter.from_parameter_msg(ParameterMessage(value=value)).value
    return plain.tolist() if hasattr(plain, "tolist") else plain


def _force(wrench: Any) -> Array:
    return np.array([wrench.force.x, wrench.force.y, wrench.force.z])
