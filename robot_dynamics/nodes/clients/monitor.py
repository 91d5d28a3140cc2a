"""The newest of all that is published about a running controller. It commands nothing."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
from geometry_msgs.msg import WrenchStamped
from rcl_interfaces.srv import GetParameters
from sensor_msgs.msg import MultiDOFJointState

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.vectorize import UNBOUNDED
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.samples import Samples
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.model.pose import Triple
from robot_dynamics.nodes.clients.controller_link import ControllerLink
from robot_dynamics.nodes.runtime.hot_loop import HiddenFromExecutor
from robot_dynamics.nodes.runtime.qos import STATES_IN
from robot_dynamics.simulation.scene import Scene
from robot_dynamics.simulation.scene_file import scene_of

# A controller reports its health every second, so after this many it is taken for silent.
_SILENCE_S = 3.0
_DISCOVERY_S = 1.0


class Monitor:
    """Call `update`, then read `q`, `model.payload` and the other attributes."""

    def __init__(self, link: ControllerLink) -> None:
        self._link, self.model = link, link.model
        self._dynamics, joints = (
            Dynamics(link.model, "reference"),
            Joints(link.model, link.settings),
        )
        limits = np.where(joints.effort_limit < UNBOUNDED, joints.effort_limit, np.inf)
        self.limits = dict(zip(joints.names, limits.tolist(), strict=True))
        self.forces: list[tuple[str, Triple, Array]] = []
        """Each one's link, its point in that link's frame, and the force in world axes."""
        self._felt = self._reported = time.monotonic()
        namespace = link.name.rpartition("/")[0]
        simulator = f"{namespace}/dynamics_simulator"
        self._contacts = self._tap(MultiDOFJointState, f"{simulator}/contact_forces")
        self._wrenches = self._tap(WrenchStamped, f"{namespace}/dynamics_observer/external_wrench")
        self.scene = link.on_thread(lambda: self._scene_of(simulator))
        self.update()

    def update(self) -> None:
        """Take up what has come since the last call."""
        now, link = time.monotonic(), self._link
        last = Samples.of(link.recent()[-1:], len(self.limits))
        self.model, self.q = link.model, last.q[0]
        names = [] if link.status[0] == "idle" else self.limits
        self.positions = dict(zip(names, last.reference[0].tolist(), strict=False))
        """Those of the reference, while there is one."""
        self.efforts = dict(zip(names, last.command[0].tolist(), strict=False))
        if message := link.health.pop("message", ""):
            self._message, self._reported = message, now
        if forces := self._newest_forces():
            self.forces, self._felt = forces, now
        elif now - self._felt > _SILENCE_S:
            self.forces = []

    def status(self) -> tuple[str, bool]:
        """Return what the controller says of itself, and whether that is cause for alarm."""
        if time.monotonic() - self._reported > _SILENCE_S:
            silence = f"the controller {self._link.name} has gone silent: look at the arm"
            return f"{silence}. This is the last that it said: {self._message}", True
        return self._message, self._link.status[0] == "fault"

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
        client, topic = self._link.client, f"{simulator}/contact_forces"
        if client.wait(lambda: client.node.count_publishers(topic), _DISCOVERY_S):
            service, request = f"{simulator}/get_parameters", GetParameters.Request(names=["scene"])
            with suppress(RobotDynamicsError):
                (file,) = client.call(GetParameters, service, request, self._link.timeout).values
                return scene_of(self.model, file.string_value)
        return Scene()

    def _tap(self, message_type: type, topic: str) -> Any:
        """Subscribe with no callback: at 1 kHz, most messages are dropped unread."""
        subscribe, group = self._link.client.node.create_subscription, HiddenFromExecutor()
        return self._link.on_thread(
            lambda: subscribe(message_type, topic, lambda _: None, STATES_IN, callback_group=group)
        )


def _taken(subscription: Any) -> Iterator[Any]:
    for _ in range(STATES_IN.depth):
        if not (taken := subscription.handle.take_message(subscription.msg_type, False)):
            return
        yield taken[0]


def _force(wrench: Any) -> Array:
    return np.array([wrench.force.x, wrench.force.y, wrench.force.z])
