"""Commands, as the messages that the driver listens for."""

from __future__ import annotations

from array import array

from builtin_interfaces.msg import Time
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray, MultiArrayDimension

from robot_dynamics.control.core.hardware import Command
from robot_dynamics.nodes.clients.controller_manager import forward_controllers, sends_names
from robot_dynamics.nodes.runtime.qos import RELIABLE
from robot_dynamics.nodes.runtime.robot_node import RobotNode
from robot_dynamics.nodes.runtime.stamps import nanoseconds


class CommandPublisher:
    """Publishes one named JointState, or one array for each field of a command."""

    def __init__(self, node: RobotNode) -> None:
        self._named = JointState(name=node.joints) if sends_names(node.settings) else None
        self._array = Float64MultiArray()
        kind = Float64MultiArray if self._named is None else JointState
        self._publishers = {
            field: node.create_publisher(kind, f"{name}/commands", RELIABLE)
            for field, name in forward_controllers(node.settings).items()
            if not node.settings["plugin"]
        }

    def publish(self, command: Command, stamp: Time, again: bool = False) -> None:
        """Send the answer to the state of a stamp; `again` if that state was a repeat."""
        if (named := self._named) is not None:
            named.header.stamp = stamp
            for field, values in zip(Command._fields, command, strict=True):
                if values is not None:
                    setattr(named, field, array("d", values.tobytes()))
            self._publishers["effort"].publish(named)
            return
        message = self._array
        if again:
            # The label lets a lock-step simulator tell a late copy from its next answer.
            size, message = len(command.effort), Float64MultiArray()
            label = str(nanoseconds(stamp))
            message.layout.dim = [MultiArrayDimension(label=label, size=size, stride=size)]
        for field, publisher in self._publishers.items():
            message.data = array("d", getattr(command, field).tobytes())
            publisher.publish(message)
