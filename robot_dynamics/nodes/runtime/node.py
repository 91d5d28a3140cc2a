"""What every node here has: checked parameters, a hot loop, diagnostics and a last word."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import Any

import rclpy.node
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.clock import Clock, ClockType
from rclpy.qos import QoSProfile

from robot_dynamics.control.core.parameters import Parameter, ParameterValues, checked_settings
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.nodes.runtime.health import Health
from robot_dynamics.nodes.runtime.hot_loop import HotLoop
from robot_dynamics.nodes.runtime.qos import RELIABLE


def _descriptor(parameter: Parameter) -> ParameterDescriptor:
    unit = f" Unit: {parameter.unit}." if parameter.unit else ""
    return ParameterDescriptor(
        description=parameter.description + unit,
        additional_constraints=f"{parameter.kind_name}; {parameter.bounds}".strip("; "),
        read_only=not parameter.live,
        # The declaration checks the type, so that 100 works where 100.0 does.
        dynamic_typing=True,
    )


class Node(rclpy.node.Node):
    """A node on two threads.

    Hot callbacks run on the main thread and hold `lock`. All others run on an executor's thread,
    and take `lock` briefly to touch what they share, so that slow work there delays no command.
    """

    hardware_id = ""

    def __init__(self, name: str, parameters: Sequence[Parameter]) -> None:
        super().__init__(name)
        self.lock = threading.RLock()
        self.hot_loop = HotLoop(self.context, self.lock)
        self.quitting = False
        self.error: BaseException | None = None
        self.declarations = tuple(parameters)
        given = {key: override.value for key, override in self._parameter_overrides.items()}
        self.settings: ParameterValues = checked_settings(parameters, given)
        for p in parameters:
            value = self.settings[p.name]
            self.declare_parameter(p.name, value, _descriptor(p), ignore_override=True)
        self.add_on_set_parameters_callback(self._on_set_parameters)
        self._report_trigger: Any = None
        # So far the only subscription is rclpy's own to /clock, which comes with every state.
        for clock in self.subscriptions:
            clock.callback_group = self.hot_loop.group
            for event in clock.event_handlers:
                event.callback_group = self.hot_loop.group
            self.hot_loop.listen(clock, clock.callback, None)

    def prepare(self) -> None:
        """Finish starting up. Runs once, after the constructor and before any callback."""

    def reconfigure(self, settings: ParameterValues) -> None:
        """Take up changed live parameters, or raise a RobotDynamicsError to refuse them."""

    def last_output(self) -> None:
        """Leave the robot safe. Runs when the node is told to end, while callbacks still run."""

    def final_output(self) -> None:
        """Publish the very last message. Runs when no callback does any more."""

    def quit(self, error: BaseException | None = None) -> None:
        """End the process. With an error, it is logged and the exit status is not 0."""
        self.error = self.error or error
        self.quitting = True

    def hot_subscription(
        self,
        message_type: type,
        topic: str,
        callback: Callable[[Any], None],
        qos: QoSProfile,
        raw: bool = False,
        drained: Callable[[], None] | None = None,
    ) -> Any:
        """Subscribe on the hot loop. `drained` runs after the last message that was waiting."""
        subscription = self.create_subscription(
            message_type, topic, lambda _: None, qos, callback_group=self.hot_loop.group, raw=raw
        )
        self.hot_loop.listen(subscription, callback, drained)
        return subscription

    def hot_timer(self, period: float, callback: Callable[[], None]) -> None:
        """Call back on the hot loop by the steady clock, which simulated time cannot stop."""
        self.hot_loop.every(period, callback)

    def report(self, health: Callable[[], Health], period: float = 1.0) -> None:
        """Publish `health()`, which runs under the lock, to /diagnostics."""
        publisher = self.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)

        def publish() -> None:
            with self.lock:
                now = health()
            status = now.status(self.get_fully_qualified_name(), self.hardware_id)
            message = DiagnosticArray(status=[status])
            message.header.stamp = self.get_clock().now().to_msg()
            publisher.publish(message)

        self.create_timer(period, publish, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._report_trigger = self.create_guard_condition(publish)

    def report_now(self) -> None:
        """Have the health published at once, by the executor's thread."""
        if self._report_trigger:
            self._report_trigger.trigger()

    def _completed(self, settings: ParameterValues) -> ParameterValues:
        """Return checked settings in the form that this node keeps them."""
        return settings

    def _on_set_parameters(self, changes: Sequence[Any]) -> SetParametersResult:
        try:
            if any(c.name == "use_sim_time" for c in changes):
                raise InputError("parameter 'use_sim_time' can only be set when the node starts")
            if changed := {c.name: c.value for c in changes if c.name in self.settings}:
                checked = checked_settings(self.declarations, self.settings | changed)
                settings = self._completed(checked)
                self.reconfigure(settings)
                self.settings = settings
        except RobotDynamicsError as error:
            self.get_logger().warning(f"refused: {error}")
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)
