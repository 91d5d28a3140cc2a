"""`dynamics_controller`: joint states in, efforts out."""

from __future__ import annotations

import sys
import time
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

from rclpy.clock import Clock, ClockType
from std_msgs.msg import Float64MultiArray

from robot_dynamics.control.core.parameters import ParameterValues
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.dynamics.misreading import misread_parts
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.model.model import Model
from robot_dynamics.nodes.controller.hand_over import HandOver
from robot_dynamics.nodes.controller.health import HealthReport
from robot_dynamics.nodes.controller.owner import Owner
from robot_dynamics.nodes.controller.plugin import PluginOwner
from robot_dynamics.nodes.controller.targets import Targets
from robot_dynamics.nodes.controller.trajectories import Trajectories
from robot_dynamics.nodes.controller.tuning import TuningServices
from robot_dynamics.nodes.parameters.controller import (
    PARAMETERS,
    check_real_robot,
    control_settings,
)
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.robot_node import RobotNode
from robot_dynamics.nodes.runtime.spin import run
from robot_dynamics.realtime.loop import PluginLoop

if TYPE_CHECKING:
    from robot_dynamics.nodes.controller.action import TrajectoryAction

_PUBLISH_PERIOD = 0.02
# Each wake of the executor delays a command, so with nobody to publish for, it mostly sleeps.
_IDLE_PUBLISH_PERIOD = 0.25


class ControllerNode(RobotNode):
    """Makes the controller, gives it to its `Owner`, and wires the topics and services to that."""

    def __init__(self) -> None:
        super().__init__("dynamics_controller", PARAMETERS)
        self._ready = False

    def setup(self) -> None:
        settings, plugin = control_settings(self.settings, self.joints), self.settings["plugin"]
        self._loop = loop = (
            PluginLoop(self.model, settings, plugin, self.settings["look_ahead"])
            if plugin
            else ControlLoop(self.model, settings)
        )
        if self.settings["real_robot"]:
            check_real_robot(self.settings, self.given, loop.setup.robot.joints)
        for part in misread_parts(self.model):
            self.get_logger().warning(f"the back ends will disagree: {part}")
        self._law_publishers: dict[str, Any] = {}
        self._owner = owner = (
            PluginOwner(self, loop) if isinstance(loop, PluginLoop) else Owner(self, loop)
        )
        self._hand_over = HandOver(owner)
        trajectories = Trajectories(owner, self._hand_over)
        self._targets = Targets(owner, trajectories)
        self._action = self._make_action(trajectories)
        tuning = TuningServices(owner, trajectories)
        learning = loop.learning
        for verb, action in (
            ("arm", lambda: learning.arm(loop.setup.robot)),
            ("freeze", learning.freeze),
            ("clear", loop.clear_learning),
        ):
            self.serve(f"~/{verb}_learning", partial(self._steer_learning, action))
        self.on_payload(self._on_payload)
        self.report(HealthReport(owner, trajectories, self._targets, tuning))
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        self._publishing = self.create_timer(_PUBLISH_PERIOD, self._publish_state, clock=steady)
        self._ready = True
        self.get_logger().info(
            f"ready for '{self.model.name}' in mode {self.settings['mode']} with hardware "
            f"'{self.settings['hardware']}', commanding {', '.join(self.joints)}"
        )

    def reconfigure(self, settings: ParameterValues) -> None:
        setup = self._loop.setup.changed(settings=control_settings(settings, self.joints))
        self.hot_loop.call(self._loop.adopt, setup)
        self.report_now()

    def last_output(self) -> None:
        if not self._ready:
            return
        try:
            self.get_logger().info(f"shutting down, {self._hand_over.shut_down()}")
        except RobotDynamicsError as error:
            self.get_logger().error(f"the arm can fall, as it was not handed back: {error}")
        deadline = time.monotonic() + 0.5
        while self._action and self._action.busy and time.monotonic() < deadline:
            time.sleep(_PUBLISH_PERIOD)

    def final_output(self) -> None:
        if self._ready:
            self._owner.release()

    def _on_payload(self, model: Model) -> None:
        if model.payload != self._loop.setup.robot.model.payload:
            self.hot_loop.call(self._loop.adopt, self._loop.setup.changed(model=model))

    def _steer_learning(self, action: Callable[[], None]) -> str:
        action()
        return f"learning is {self._loop.learning.status}"

    def _publish_often(self, often: bool = True) -> None:
        """Set the pace of the state's and the feedback's timer."""
        period = round((_PUBLISH_PERIOD if often else _IDLE_PUBLISH_PERIOD) * 1e9)
        if self._publishing.timer_period_ns != period:
            self._publishing.timer_period_ns = period
            self._publishing.reset()

    def _publish_state(self) -> None:
        wanted = self._action is not None and self._action.update()
        wanted |= self._targets.publish()
        published = self._loop.published
        self._publish_often(wanted or bool(published))
        for name, values in published.items():
            if name not in self._law_publishers:
                publisher = self.create_publisher(Float64MultiArray, f"~/{name}", RELIABLE)
                self._law_publishers[name] = publisher
            self._law_publishers[name].publish(Float64MultiArray(data=values.ravel().tolist()))

    def _make_action(self, trajectories: Trajectories) -> TrajectoryAction | None:
        try:
            from robot_dynamics.nodes.controller.action import TrajectoryAction
        except ImportError as error:
            self.get_logger().warning(
                f"~/follow_joint_trajectory and ~/controller_state need control_msgs ({error}): "
                "apt install ros-$ROS_DISTRO-control-msgs. ~/joint_trajectory works without it"
            )
            return None
        return TrajectoryAction(self._owner, trajectories, self._publish_often)


def main() -> None:
    """Run the node."""
    sys.exit(run(ControllerNode))


if __name__ == "__main__":
    main()
