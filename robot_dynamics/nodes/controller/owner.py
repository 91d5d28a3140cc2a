"""The owner of the controller: on the hot loop, it answers each joint state with a command."""

from __future__ import annotations

import time
from collections.abc import Callable

from builtin_interfaces.msg import Time
from sensor_msgs.msg import JointState

from robot_dynamics.control.core.hardware import Command
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.nodes.controller.commands import CommandPublisher
from robot_dynamics.nodes.controller.samples import SamplePublisher
from robot_dynamics.nodes.controller.timing import Timing
from robot_dynamics.nodes.runtime.qos import STATES_IN
from robot_dynamics.nodes.runtime.robot_node import RobotNode

_SILENCE_PERIOD = 0.01
# Answering every state of a longer queue would turn an overload into a lasting delay.
_LONGEST_BACKLOG = 4


class Owner:
    """Other threads change `loop` and `timing` only through `call`."""

    def __init__(self, node: RobotNode, loop: ControlLoop) -> None:
        self.node, self.loop, self.call = node, loop, node.hot_loop.call
        self.timing = Timing(node)
        self.on_fault: Callable[[], object] = lambda: None
        self.on_commanding: Callable[[], object] = lambda: None
        """Called when a plugin is found to have the arm."""
        self._commands = CommandPublisher(node)
        self._samples = SamplePublisher(node, loop)
        self._stamp, self._status = Time(), loop.status
        self._backlog, self._ticked = 0, loop.time
        node.hot_timer(_SILENCE_PERIOD, self._check_silence)
        node.hot_subscription(
            JointState, "joint_states", self._on_state, STATES_IN, drained=self._on_drained
        )

    @property
    def commanding(self) -> bool:
        """Whether, once the controllers are switched, there is nothing more to wait for."""
        return True

    def release(self) -> None:
        """Go idle, leaving the gravity torque as the last command. It takes up to a second."""
        for command in self.call(self.loop.stop):
            self.call(self._commands.publish, command, self._stamp)
            time.sleep(1 / self.node.settings["rate"])

    def _on_state(self, message: JointState) -> None:
        loop, began, header = self.loop, time.monotonic(), message.header.stamp
        # Some drivers do not stamp their states.
        stamp = header.sec + header.nanosec / 1e9 or self.timing.now()
        if self._samples.watched:
            self._samples.hear(message)
        behind = self._backlog >= _LONGEST_BACKLOG
        command = loop.receive(
            message.name, message.position, message.velocity, stamp, began, behind
        )
        if command or loop.state_monitor.merger.time == stamp:
            self._stamp = header
            self._backlog += 1
        self._answer(command, began, again=loop.state_monitor.merger.repeated)

    def _on_drained(self) -> None:
        if self._backlog > _LONGEST_BACKLOG:
            began = time.monotonic()
            self._answer(self.loop.catch_up(), began)
        self._backlog = 0

    def _check_silence(self) -> None:
        state_monitor = self.loop.state_monitor
        state_monitor.simulated_time = self.timing.waits_at(state_monitor.merger.time)
        state_monitor.awake(now := time.monotonic())
        self._answer(self.loop.check_silence(now), now)

    def _answer(self, command: Command | None, began: float, again: bool = False) -> None:
        step_time, loop = time.monotonic() - began, self.loop
        if command:
            self._commands.publish(command, self._stamp, again)
        if (stamp := loop.time) is not None and stamp != self._ticked:
            self._ticked = stamp
            self.timing.record(stamp, step_time)
            if self._samples.watched:
                self._samples.keep()
        if loop.status is not self._status:
            self._announce()

    def _announce(self) -> None:
        before, self._status = self._status, self.loop.status
        if self._status.cause and self._status.cause != before.cause:
            self.on_fault()
            self.node.get_logger().error(f"fault: {self._status.cause}")
        elif self._status.state != before.state:
            self.node.get_logger().info(f"now {self._status.state}")
        self.node.report_now()
