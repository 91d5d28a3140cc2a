"""What every node here has: checked parameters, a hot loop, diagnostics and a last word."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import numpy as np
import rclpy.node
from diagnostic_msgs.msg import DiagnosticArray
from rcl_interfaces.msg import ParameterDescriptor, SetParametersResult
from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.clock import Clock, ClockType
from rclpy.qos import QoSProfile
from rclpy.task import Future
from std_srvs.srv import Trigger

from robot_dynamics.control.core.parameter_file import merged, read_parameter_file
from robot_dynamics.control.core.parameters import Parameter, ParameterValues, checked_settings
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.nodes.runtime.health import Health
from robot_dynamics.nodes.runtime.hot_loop import HotLoop
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.worker import Worker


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
    """A node whose state belongs to one thread, the hot loop's.

    Other callbacks run on an executor's thread, and reach that state by `hot_loop.call`. They pass
    slow work to a `Worker`, so that it delays neither a command nor another service.
    """

    hardware_id = ""

    def __init__(self, name: str, parameters: Sequence[Parameter]) -> None:
        super().__init__(name)
        self.hot_loop = HotLoop(self.context)
        self.worker = Worker(self)
        """For changes of parameters and of the payload, which may compile."""
        self.quitting = False
        self.error: BaseException | None = None
        self.declarations = tuple(parameters)
        self.given = self._given_values()
        self.settings: ParameterValues = checked_settings(parameters, self.given)
        for p in parameters:
            value = self.settings[p.name]
            self.declare_parameter(p.name, value, _descriptor(p), ignore_override=True)
        self.add_on_set_parameters_callback(self._on_set_parameters)
        self._report_trigger: Any = None
        self._reentrant = ReentrantCallbackGroup()
        for service in self.services:
            if service.srv_name.endswith(("/set_parameters", "/set_parameters_atomically")):
                service.callback = self._on_worker(service.callback)
                service.callback_group = self._reentrant
        # So far the only subscription is rclpy's own to /clock, which comes with every state.
        for clock in self.subscriptions:
            clock.callback_group = self.hot_loop.group
            for event in clock.event_handlers:
                event.callback_group = self.hot_loop.group
            self.hot_loop.listen(clock, clock.callback, None)

    def prepare(self) -> None:
        """Finish starting up. Runs once, after the constructor and before any callback."""

    def reconfigure(self, settings: ParameterValues) -> None:
        """Take up changed live parameters, on the worker, or refuse by a RobotDynamicsError."""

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

    def serve(self, name: str, job: Callable[[], Any]) -> None:
        """Offer a Trigger service. `job` runs on the hot loop, and refuses by raising.

        It returns the answer's message, or a `Worker`'s future of it.
        """

        async def answer(_: Any, response: Any) -> Any:
            try:
                result = self.hot_loop.call(job)
            except RobotDynamicsError as error:
                result = error
            if isinstance(result, Future):
                result = await result
            response.success, response.message = isinstance(result, str), str(result)
            if response.success:
                self.get_logger().info(f"{name}: {result}")
            else:
                self.get_logger().error(f"{name} failed: {result}")
            self.report_now()
            return response

        self.create_service(Trigger, name, answer, callback_group=self._reentrant)

    def report(self, health: Callable[[], Health], period: float = 1.0) -> None:
        """Publish `health()`, which runs on the hot loop, to /diagnostics."""
        publisher = self.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)

        def publish() -> None:
            now = self.hot_loop.call(health)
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

    def overrule(self, values: Mapping[str, Any]) -> None:
        """Show values that the node itself has taken up as its parameters, read-only or not."""
        checked = checked_settings(self.declarations, self.settings | dict(values))
        self.settings = self._completed(checked)
        self._parameters.update(
            {name: rclpy.Parameter(name, value=checked[name]) for name in values}
        )

    def _given_values(self) -> ParameterValues:
        """Return what ROS passes, with the files read as they are everywhere else."""
        passed = {key: override.value for key, override in self._parameter_overrides.items()}
        node, known = (self.get_namespace(), self.get_name()), [p.name for p in self.declarations]
        layers = []
        filed: ParameterValues = {}
        for file in (word for flag, word in pairwise(sys.argv) if flag == "--params-file"):
            # ROS has taken the file, so it stands even if we cannot read it.
            with suppress(InputError):
                own = read_parameter_file(file, *node, known)
                layers.append({name: value for name, value in own.items() if name in passed})
                filed |= read_parameter_file(file, *node)
        flags = {
            name: value
            for name, value in passed.items()
            if name not in filed or (name in known and not np.array_equal(value, filed[name]))
        }
        return merged([*layers, flags], self.declarations)

    def _on_worker(self, callback: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        async def answer(request: Any, response: Any) -> Any:
            await self.worker.submit(lambda: callback(request, response))
            return response

        return answer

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
