"""`dynamics_observer`: what the model says of any robot's joint states. It commands nothing."""

from __future__ import annotations

import math
import sys
import time
from array import array
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from geometry_msgs.msg import InertiaStamped, WrenchStamped
from sensor_msgs.msg import JointState

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.parameters import ParameterValues
from robot_dynamics.control.estimation.observer import Observer
from robot_dynamics.control.sensing.joint_states import JointStateMerger
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import link_frame
from robot_dynamics.model.tool import tool_frame
from robot_dynamics.nodes.parameters.observer import PARAMETERS
from robot_dynamics.nodes.runtime.health import OK, WARN, Health
from robot_dynamics.nodes.runtime.payload import payload_message
from robot_dynamics.nodes.runtime.qos import LATCHED, RELIABLE, STATES_IN
from robot_dynamics.nodes.runtime.robot_node import RobotNode
from robot_dynamics.nodes.runtime.spin import run
from robot_dynamics.nodes.runtime.stamps import nanoseconds, seconds

_SILENCE = 2.0


class ObserverNode(RobotNode):
    """A shell around an `Observer`. It computes only what somebody subscribes to."""

    def __init__(self) -> None:
        super().__init__("dynamics_observer", PARAMETERS)

    def setup(self) -> None:
        self._merger = JointStateMerger(self.model, self.joints)
        observer = Observer(self.model, self.joints, self._tool(), self.settings["bandwidth"])
        self._observer = observer
        self._torques: list[tuple[Any, Callable[[], Array | None]]] = [
            (self.create_publisher(JointState, f"~/{name}", RELIABLE), torque)
            for name, torque in (
                ("gravity_torque", observer.gravity_torque),
                ("inverse_dynamics", observer.inverse_dynamics),
                ("external_torque", lambda: observer.external_torque),
            )
        ]
        self._wrenches = self.create_publisher(WrenchStamped, "~/external_wrench", RELIABLE)
        self._weights = self.create_publisher(InertiaStamped, "~/payload_estimate", LATCHED)
        self._published, self._heard, self._dropped = -math.inf, time.monotonic(), 0
        self._states = self.hot_subscription(JointState, "joint_states", self._on_state, STATES_IN)
        self.on_payload(partial(self.hot_loop.call, observer.configure))
        self.serve("~/weigh", partial(self._weigh, again=False))
        self.serve("~/weigh_again", partial(self._weigh, again=True))
        self.report(self._health)
        self.get_logger().info(f"observing '{self.model.name}' on {self._states.topic_name}")

    def reconfigure(self, settings: ParameterValues) -> None:
        self.hot_loop.call(lambda: self._observer.configure(bandwidth=settings["bandwidth"]))

    def _tool(self) -> str:
        if frame := self.settings["tool_frame"]:
            link_frame(self.model, frame)
            return str(frame)
        try:
            return tool_frame(self.model, "the parameter 'tool_frame'")
        except InputError as error:
            self.get_logger().warning(f"no ~/external_wrench: {error}")
            return ""

    def _on_state(self, message: JointState) -> None:
        if not nanoseconds(message.header.stamp):
            message.header.stamp = self.get_clock().now().to_msg()
        stamp, merger, observer = message.header.stamp, self._merger, self._observer
        state = merger.update(
            message.name, message.position, message.velocity, seconds(stamp), message.effort
        )
        if state is None:
            return
        self._heard = time.monotonic()
        scale = self.settings["reported_effort_scale"] or self.settings["effort_scale"]
        efforts = np.take(merger.efforts, observer.index) * scale
        observer.update(state, efforts)
        periods = (state.time - self._published) * (self.settings["publish_rate"] or math.inf)
        if 0 <= periods < 0.999:
            return
        self._published = state.time
        for publisher, torque in self._torques:
            if publisher.get_subscription_count() and (effort := torque()) is not None:
                answer = JointState(name=self.joints)
                answer.header.stamp = stamp
                answer.position = array("d", (state.q - merger.turns)[observer.index].tobytes())
                answer.velocity = array("d", state.v[observer.index].tobytes())
                answer.effort = array("d", effort.tobytes())
                publisher.publish(answer)
        if self._wrenches.get_subscription_count():
            self._publish_wrench(message)

    def _publish_wrench(self, state: JointState) -> None:
        if (wrench := self._observer.external_wrench()) is None:
            return
        message = WrenchStamped()
        message.header.stamp, message.header.frame_id = state.header.stamp, self._observer.frame
        f, t = message.wrench.force, message.wrench.torque
        f.x, f.y, f.z, t.x, t.y, t.z = wrench.tolist()
        self._wrenches.publish(message)

    def _weigh(self, again: bool) -> str:
        if silence := self._silence():
            raise InputError(silence)
        inertia, uncertainty = self._observer.weigh(again)
        self._weights.publish(payload_message(inertia, self._observer.frame))
        centre = ", ".join(f"{round(x, 4) + 0.0:.4f}" for x in inertia.com)
        doubt = f" (± {uncertainty:.3f} for friction)" if uncertainty else ""
        return f"{inertia.mass:.3f} kg{doubt} at ({centre}) m in '{self._observer.frame}'"

    def _silence(self) -> str:
        """Return why no states come, if none do."""
        if time.monotonic() - self._heard < _SILENCE:
            return ""
        missing = self._merger.missing
        if len(missing) < len(self.joints):
            return f"no state for {', '.join(missing)}: publish them, or leave them out of 'joints'"
        return (
            f"no usable joint states on {self._states.topic_name}. {self._merger.problem}".strip()
        )

    def _health(self) -> Health:
        merger = self._merger
        values = {"dropped_states": merger.dropped, "estimated_velocities": len(merger.estimated)}
        problem = self._silence() or (merger.problem if merger.dropped > self._dropped else "")
        self._dropped = merger.dropped
        if problem:
            self.get_logger().warning(problem, throttle_duration_sec=10.0)
            return Health(WARN, problem, values)
        if self.description_changed:
            return Health(WARN, "a newer robot description is ignored: restart the node", values)
        if self._observer.external_torque is None:
            return Health(OK, "observing; with no measured efforts, no external torque", values)
        return Health(OK, "observing", values)


def main() -> None:
    """Run the node."""
    sys.exit(run(ObserverNode))


if __name__ == "__main__":
    main()
