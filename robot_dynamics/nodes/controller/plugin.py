"""The owner of a controller whose ticks run in a ros2_control plugin."""

from __future__ import annotations

import time
from array import array

import numpy as np
from rclpy.qos import QoSProfile
from std_msgs.msg import Float64MultiArray

from robot_dynamics.arrays import Array
from robot_dynamics.nodes.controller.owner import Owner
from robot_dynamics.nodes.runtime.robot_node import RobotNode
from robot_dynamics.realtime.loop import PluginLoop

_QOS = QoSProfile(depth=128)
_SEND_PERIOD = 0.01


class PluginOwner(Owner):
    """On the hot loop, it answers the plugin's reports with orders."""

    loop: PluginLoop

    def __init__(self, node: RobotNode, loop: PluginLoop) -> None:
        super().__init__(node, loop)
        name = loop.plugin.name
        self._reports: list[Array] = []
        self._orders = node.create_publisher(Float64MultiArray, f"{name}/orders", _QOS)
        node.hot_subscription(
            Float64MultiArray, f"{name}/reports", self._on_report, _QOS, drained=self._on_reports
        )
        node.hot_timer(_SEND_PERIOD, self._send)

    @property
    def commanding(self) -> bool:
        return self.loop.runner.mirrors

    def release(self) -> None:
        super().release()
        self.call(self._send)

    def _on_report(self, message: Float64MultiArray) -> None:
        self._reports.append(np.asarray(message.data))

    def _on_reports(self) -> None:
        reports, self._reports, began = self._reports, [], time.monotonic()
        commanded = self.commanding
        for _ in self.loop.hear(reports):
            if not commanded:
                commanded = True
                self.on_commanding()
            self._answer(None, began)
            began = time.monotonic()
        self._send()
        self._answer(None, began)
        while self.loop.notices:
            self.node.get_logger().warning(self.loop.notices.popleft(), throttle_duration_sec=1.0)

    def _send(self) -> None:
        # Until the plugin has been discovered, a message would be lost.
        if self._orders.get_subscription_count() and (data := self.loop.message()) is not None:
            self._orders.publish(Float64MultiArray(data=array("d", data.tobytes())))
