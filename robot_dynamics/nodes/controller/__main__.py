"""`dynamics_controller`: joint states in, efforts out."""

from __future__ import annotations

import sys
import time
from typing import TYPE_CHECKING, Any

from builtin_interfaces.msg import Time
from rclpy.clock import Clock, ClockType
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray

from robot_dynamics.control.controller import Controller
from robot_dynamics.control.core.hardware import Command
from robot_dynamics.control.core.parameters import ParameterValues
from robot_dynamics.control.core.robot import Tick
from robot_dynamics.dynamics.misreading import misread_parts
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.model.model import Model
from robot_dynamics.nodes.controller.commands import CommandPublisher
from robot_dynamics.nodes.controller.hand_over import HandOver
from robot_dynamics.nodes.controller.health import HealthReport
from robot_dynamics.nodes.controller.learning import serve_learning
from robot_dynamics.nodes.controller.targets import Targets
from robot_dynamics.nodes.controller.timing import Timing
from robot_dynamics.nodes.controller.trajectories import Trajectories
from robot_dynamics.nodes.parameters.controller import (
    PARAMETERS,
    check_real_robot,
    control_settings,
)
from robot_dynamics.nodes.runtime.qos import RELIABLE, STATES_IN
from robot_dynamics.nodes.runtime.robot_node import RobotNode
from robot_dynamics.nodes.runtime.spin import run

if TYPE_CHECKING:
    from robot_dynamics.nodes.controller.action import TrajectoryAction

_SILENCE_PERIOD = 0.01
_PUBLISH_PERIOD = 0.02
# Each wake of the executor delays a command, so with nobody to publish for, it mostly sleeps.
_IDLE_PUBLISH_PERIOD = 0.25
# Answering every state of a longer queue would turn an overload into a lasting delay.
_LONGEST_BACKLOG = 4


class ControllerNode(RobotNode):
    """A shell around `Controller`: the hot loop steps it, and all else takes the lock."""

    def __init__(self) -> None:
        super().__init__("dynamics_controller", PARAMETERS)
        self._ready = False

    def setup(self) -> None:
        self.controller = Controller(self.model, control_settings(self.settings, self.joints))
        if self.settings["real_robot"]:
            joints = self.controller.setup.robot.joints
            check_real_robot(self.settings, self._parameter_overrides, joints)
        for part in misread_parts(self.model):
            self.get_logger().warning(f"the back ends will disagree: {part}")
        self.timing = Timing(self)
        self._commands = CommandPublisher(self)
        self._stamp, self._status = Time(), self.controller.status
        self._backlog = 0
        self._law_publishers: dict[str, Any] = {}
        self.hand_over = HandOver(self)
        self.trajectories = Trajectories(self)
        self.targets = Targets(self)
        serve_learning(self)
        self._action = self._make_action()
        self.on_payload(self._on_payload)
        self.report(HealthReport(self))
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._publishing = self.create_timer(_PUBLISH_PERIOD, self._publish_state, clock=steady)
        self.hot_timer(_SILENCE_PERIOD, self._check_silence)
        self.hot_subscription(
            JointState, "joint_states", self._on_state, STATES_IN, drained=self._on_drained
        )
        self._ready = True
        self.get_logger().info(
            f"ready for '{self.model.name}' in mode {self.settings['mode']} with hardware "
            f"'{self.settings['hardware']}', commanding {', '.join(self.joints)}"
        )

    def reconfigure(self, settings: ParameterValues) -> None:
        setup = self.controller.setup.changed(settings=control_settings(settings, self.joints))
        with self.lock:
            self.controller.adopt(setup)
        self.report_now()

    def release(self) -> None:
        """Go idle, leaving the gravity torque as the last command."""
        with self.lock:
            commands = self.controller.stop()
        for command in commands:
            self._commands.publish(command, self._stamp)
            time.sleep(self.controller.setup.robot.period)

    def publish_often(self, often: bool) -> None:
        """Set the pace of the state's and the feedback's timer."""
        period = round((_PUBLISH_PERIOD if often else _IDLE_PUBLISH_PERIOD) * 1e9)
        if self._publishing.timer_period_ns != period:
            self._publishing.timer_period_ns = period
            self._publishing.reset()

    def last_output(self) -> None:
        if not self._ready:
            return
        try:
            self.get_logger().info(f"shutting down, {self.hand_over.shut_down()}")
        except RobotDynamicsError as error:
            self.get_logger().error(f"the arm can fall, as it was not handed back: {error}")
        deadline = time.monotonic() + 0.5
        while self._action and self._action.busy and time.monotonic() < deadline:
            time.sleep(_PUBLISH_PERIOD)

    def final_output(self) -> None:
        if self._ready:
            self.release()
            self.hand_over.worker.close()
            self.trajectories.worker.close()

    def _on_state(self, message: JointState) -> None:
        controller, began, header = self.controller, time.monotonic(), message.header.stamp
        # Some drivers do not stamp their states.
        stamp = header.sec + header.nanosec / 1e9 or self.timing.now()
        behind, last = self._backlog >= _LONGEST_BACKLOG, controller.tick
        command = controller.receive(
            message.name, message.position, message.velocity, stamp, began, behind
        )
        if command or controller.state_monitor.merger.time == stamp:
            self._stamp = header
            self._backlog += 1
        self._answer(command, began, last, again=controller.state_monitor.merger.repeated)

    def _on_drained(self) -> None:
        if self._backlog > _LONGEST_BACKLOG:
            began, last = time.monotonic(), self.controller.tick
            self._answer(self.controller.catch_up(), began, last, again=False)
        self._backlog = 0

    def _answer(
        self, command: Command | None, began: float, last: Tick | None, again: bool
    ) -> None:
        step_time, controller = time.monotonic() - began, self.controller
        if command:
            self._commands.publish(command, self._stamp, again)
        if controller.tick and controller.tick is not last:
            self.timing.record(controller.tick.time, step_time)
        if controller.status is not self._status:
            self._announce()

    def _check_silence(self) -> None:
        state_monitor = self.controller.state_monitor
        state_monitor.simulated_time = self.timing.waits_at(state_monitor.merger.time)
        state_monitor.awake(now := time.monotonic())
        if command := self.controller.check_silence(now):
            self._commands.publish(command, self._stamp)
        if self.controller.status is not self._status:
            self._announce()

    def _announce(self) -> None:
        before, self._status = self._status, self.controller.status
        if self._status.cause and self._status.cause != before.cause:
            self.hand_over.on_fault()
            self.get_logger().error(f"fault: {self._status.cause}")
        elif self._status.state != before.state:
            self.get_logger().info(f"now {self._status.state}")
        self.report_now()

    def _on_payload(self, model: Model) -> None:
        if model.payload == self.controller.setup.robot.model.payload:
            return
        setup = self.controller.setup.changed(model=model)
        with self.lock:
            self.controller.adopt(setup)

    def _publish_state(self) -> None:
        wanted = self._action is not None and self._action.update()
        wanted |= self.targets.publish()
        with self.lock:
            published = self.controller.published
        self.publish_often(wanted or bool(published))
        for name, values in published.items():
            if name not in self._law_publishers:
                publisher = self.create_publisher(Float64MultiArray, f"~/{name}", RELIABLE)
                self._law_publishers[name] = publisher
            self._law_publishers[name].publish(Float64MultiArray(data=values.ravel().tolist()))

    def _make_action(self) -> TrajectoryAction | None:
        try:
            from robot_dynamics.nodes.controller.action import TrajectoryAction
        except ImportError as error:
            self.get_logger().warning(
                f"~/follow_joint_trajectory and ~/controller_state need control_msgs ({error}): "
                "apt install ros-$ROS_DISTRO-control-msgs. ~/joint_trajectory works without it"
            )
            return None
        return TrajectoryAction(self)


def main() -> None:
    """Run the node."""
    sys.exit(run(ControllerNode))


if __name__ == "__main__":
    main()
