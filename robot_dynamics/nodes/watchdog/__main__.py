"""`dynamics_watchdog`: gives the arm to the fallback when the controller dies or hangs."""

from __future__ import annotations

import math
import sys
import time
from typing import Any

from std_msgs.msg import Bool

from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.nodes.clients.controller_manager import ControllerManager
from robot_dynamics.nodes.parameters.watchdog import PARAMETERS
from robot_dynamics.nodes.runtime.health import ERROR, OK, WARN, Health
from robot_dynamics.nodes.runtime.node import Node
from robot_dynamics.nodes.runtime.presence import is_present
from robot_dynamics.nodes.runtime.qos import STATES_IN
from robot_dynamics.nodes.runtime.spin import run
from robot_dynamics.nodes.runtime.worker import Worker

_CHECK_PERIOD = 0.01
# A longer gap between two checks is a stall of this machine, which held up the heartbeat too.
_LONGEST_GAP = 0.03
_LONGEST_FAREWELL = 3.0


class Watchdog(Node):
    """Listens to the controller's heartbeat, which is true while the controller has the arm."""

    def __init__(self) -> None:
        super().__init__("dynamics_watchdog", PARAMETERS)
        if not self.settings["fallback_controller"]:
            raise InputError("the watchdog needs 'fallback_controller' to switch to")
        self._manager = ControllerManager(self)
        self._worker = Worker(self)
        self._topic = f"{self.settings['controller']}/heartbeat"
        self._armed, self._heard, self._alarm = False, -math.inf, ""
        self._silence, self._checked = 0.0, time.monotonic()
        self._switching: Any = None
        self._is_near = False
        """Whether the controller runs on this machine, where its end shows at once."""
        self.hot_subscription(Bool, self._topic, self._on_heartbeat, STATES_IN)
        self.hot_timer(_CHECK_PERIOD, self._check)
        self.report(self._health)

    def last_output(self) -> None:
        # Ctrl-C on a launch ends both nodes: stay until the controller has handed the arm back.
        deadline = time.monotonic() + _LONGEST_FAREWELL
        while self._armed and time.monotonic() < deadline:
            time.sleep(_CHECK_PERIOD)

    def _on_heartbeat(self, message: Bool) -> None:
        if self._heard == -math.inf:
            self.get_logger().info(f"hearing {self._topic}")
        if message.data and not self._armed:
            self.get_logger().info("the controller has the arm")
            self._alarm, self._is_near = "", is_present(self, self._topic)
        self._armed, self._silence = message.data, 0.0
        self._heard = self._checked = time.monotonic()

    def _check(self) -> None:
        before, self._checked = self._checked, time.monotonic()
        self._silence += min(self._checked - before, _LONGEST_GAP)
        if not self._armed or not (self._switching is None or self._switching.done()):
            return
        if self._is_near and not is_present(self, self._topic):
            cause = f"{self.settings['controller']} has ended"
        elif self._silence > self.settings["timeout"]:
            cause = f"no heartbeat on {self._topic} for {self.settings['timeout']:g} s"
        else:
            return
        self._switching = self._worker.submit(lambda: self._switch(cause))

    def _switch(self, cause: str) -> None:
        try:
            self._manager.to_fallback()
        except RobotDynamicsError as error:
            alarm = f"{cause}, and the arm can fall: {error}"
        else:
            self._armed, alarm = False, f"{cause}: '{self._manager.fallback}' now holds the arm"
        if alarm != self._alarm:
            self._alarm = alarm
            self.get_logger().error(alarm)
            self.report_now()

    def _health(self) -> Health:
        if self._alarm:
            return Health(ERROR, self._alarm)
        if time.monotonic() - self._heard > self.settings["timeout"]:
            return Health(WARN, f"no heartbeat on {self._topic}")
        return Health(OK, "the controller has the arm" if self._armed else "the fallback has it")


def main() -> None:
    """Run the node."""
    sys.exit(run(Watchdog))


if __name__ == "__main__":
    main()
