"""`~/samples`: every tick, in batches, for whoever records or reads the arm."""

from __future__ import annotations

import math
from array import array

from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from robot_dynamics.arrays import Array
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.control.samples import Sampler
from robot_dynamics.nodes.runtime.node import Node
from robot_dynamics.nodes.runtime.qos import BATCHES

_PERIOD = 0.01
# Time stands still under a lock-step simulator while the controller is idle. The last tick is then
# repeated after this many periods, so that a newcomer learns of the arm.
_REPEAT_AFTER = 20


class SamplePublisher:
    """It runs on the hot loop, and does nothing unless it is `watched`."""

    def __init__(self, node: Node, loop: ControlLoop) -> None:
        self.watched, self._quiet = False, 0
        self._loop, self._sampler = loop, Sampler(loop)
        self._joints = loop.setup.robot.model.joint_names
        self._efforts: dict[str, float] = {}
        self._kept: list[tuple[Array, list[float]]] = []
        self._publisher = node.create_publisher(Float64MultiArray, "~/samples", BATCHES)
        self._message = Float64MultiArray()
        titles = self._sampler.titles
        self._message.layout.dim = [
            MultiArrayDimension(label="ticks"),
            MultiArrayDimension(label="\t".join(titles), size=len(titles), stride=len(titles)),
        ]
        node.hot_timer(_PERIOD, self._publish)

    def hear(self, state: JointState) -> None:
        """Note the efforts that a driver reports."""
        if len(state.effort) == len(state.name):
            self._efforts.update(zip(state.name, state.effort, strict=True))

    def keep(self) -> None:
        """Keep the tick that has just run."""
        efforts = [self._efforts.get(name, math.nan) for name in self._joints]
        self._kept.append((self._loop.runner.flat, efforts))

    def _publish(self) -> None:
        self.watched = bool(self._publisher.get_subscription_count())
        self._quiet = 0 if self._kept else (self._quiet + 1) % (_REPEAT_AFTER + 1)
        if self._quiet == _REPEAT_AFTER and self.watched and self._loop.time is not None:
            self.keep()
        if self._kept:
            rows, self._kept = self._sampler.rows(self._kept), []
            ticks = self._message.layout.dim[0]
            ticks.size, ticks.stride = len(rows), rows.size
            self._message.data = array("d", rows.tobytes())
            self._publisher.publish(self._message)
