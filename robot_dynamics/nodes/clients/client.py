"""A short-lived node for commands that listen to a robot or talk to its controller."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import rclpy
from diagnostic_msgs.msg import DiagnosticArray
from rclpy.exceptions import NameValidationException
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from sensor_msgs.msg import JointState
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.nodes.runtime.hot_loop import HiddenFromExecutor
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.signals import noting_signals
from robot_dynamics.nodes.runtime.stamps import duration_message

T = TypeVar("T")

_POLL = 0.02
_ASK_AGAIN = 3.0
# States wait here between polls, so that listening takes little from the control loop's cores.
_BACKLOG = QoSProfile(depth=4096, reliability=ReliabilityPolicy.BEST_EFFORT)


@dataclass(frozen=True)
class Arrival:
    """A joint state, still serialised, and when it came by this machine's clock, in ns."""

    data: bytes
    received: int

    @property
    def message(self) -> JointState:
        """The state itself."""
        return deserialize_message(self.data, JointState)


class Client:
    """Callbacks run only inside `wait`, on the caller's thread."""

    def __init__(self, node: Any, executor: Any, signals: list[int]) -> None:
        self.node, self._executor, self._signals = node, executor, signals
        self._chores: list[Callable[[], None]] = []
        self._services: dict[str, Any] = {}

    def heed_signals(self) -> None:
        """Raise KeyboardInterrupt if a signal has come."""
        if self._signals:
            self._signals.clear()
            raise KeyboardInterrupt

    def also(self, chore: Callable[[], None]) -> None:
        """Run this at every turn of `wait`."""
        self._chores.append(chore)

    def wait(self, condition: Callable[[], T], timeout: float) -> T:
        """Spin until the condition is true or the time is up, and return its last value."""
        deadline = time.monotonic() + timeout
        while not (value := condition()) and time.monotonic() < deadline:
            self.heed_signals()
            self._executor.spin_once(_POLL)
            for chore in self._chores:
                chore()
        return value

    def require(self, condition: Callable[[], T], timeout: float, complaint: str) -> T:
        """Wait as `wait` does, but raise the complaint when the time is up."""
        if not (value := self.wait(condition, timeout)):
            raise RobotDynamicsError(complaint)
        return value

    def service(self, service_type: type, name: str) -> Any:
        """Return the one client of a service, which begins to look for its server at once."""
        if name not in self._services:
            self._services[name] = self.node.create_client(service_type, name)
        return self._services[name]

    def call(self, service_type: type, name: str, request: Any, timeout: float) -> Any:
        """Call a service that may harmlessly be called twice, and return its response."""
        client = self.service(service_type, name)
        self.require(client.service_is_ready, timeout, f"nothing serves {name}")
        # A server that has not yet discovered this client drops its answer.
        futures = []
        for _ in range(math.ceil(timeout / _ASK_AGAIN)):
            futures.append(client.call_async(request))
            if answered := self.wait(lambda: [f for f in futures if f.done()], _ASK_AGAIN):
                return answered[0].result()
        raise RobotDynamicsError(f"{name} did not answer in {timeout:g} s")

    def record(self, topic: str) -> list[Arrival]:
        """Return a list that grows by every joint state on a topic."""
        arrivals: list[Arrival] = []
        subscription = self.node.create_subscription(
            JointState, topic, lambda _: None, _BACKLOG, callback_group=HiddenFromExecutor()
        )

        def collect() -> None:
            while taken := subscription.handle.take_message(JointState, True):
                # Some middlewares leave the time of arrival at zero.
                arrivals.append(Arrival(taken[0], taken[1]["received_timestamp"] or time.time_ns()))

        self.also(collect)
        return arrivals

    def topics_of(self, type_name: str) -> list[str]:
        """Return the topics on which somebody publishes that type."""
        topics = self.node.get_topic_names_and_types()
        return [t for t, types in topics if type_name in types and self.node.count_publishers(t)]

    def health_of(self, name: str) -> dict[str, str]:
        """Return a mapping that follows a node's diagnostics: its values, and `message`."""
        latest: dict[str, str] = {}
        full_name = self.node.resolve_topic_name(name)

        def receive(message: DiagnosticArray) -> None:
            for status in message.status:
                if status.name == full_name:
                    latest.update({v.key: v.value for v in status.values}, message=status.message)

        self.node.create_subscription(DiagnosticArray, "/diagnostics", receive, RELIABLE)
        return latest


@contextmanager
def connect(name: str, signals: list[int] | None = None) -> Iterator[Client]:
    """Join the ROS graph. Meanwhile Ctrl-C and its like interrupt only between callbacks.

    Inside rclpy's C code a KeyboardInterrupt would turn into some other error. A caller that
    spins on another thread gives a list of `signals` instead, and adds to it to interrupt.
    """
    context = rclpy.Context()
    try:
        context.init(args=[])
    except RuntimeError as error:
        raise RobotDynamicsError(f"ROS cannot start: {error}") from None
    with ExitStack() as stack:
        stack.callback(context.shutdown)
        if signals is None:
            signals = stack.enter_context(noting_signals())
        node = rclpy.create_node(
            f"dynamics_{name}_{os.getpid()}",
            context=context,
            start_parameter_services=False,
        )
        stack.callback(node.destroy_node)
        executor = SingleThreadedExecutor(context=context)
        stack.callback(executor.shutdown)
        executor.add_node(node)
        try:
            yield Client(node, executor, signals)
        except NameValidationException as error:
            raise InputError(str(error)) from None


def trajectory_message(
    joints: Sequence[str], times: Any, q: Any, v: Any, a: Any
) -> JointTrajectory:
    """Return the message through these points. Each array has a row for each time."""
    points = [
        JointTrajectoryPoint(
            time_from_start=duration_message(t), positions=qk, velocities=vk, accelerations=ak
        )
        for t, qk, vk, ak in zip(times.tolist(), q.tolist(), v.tolist(), a.tolist(), strict=True)
    ]
    return JointTrajectory(joint_names=list(joints), points=points)
