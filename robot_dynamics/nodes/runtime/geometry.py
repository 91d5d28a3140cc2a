"""Poses, twists and wrenches, as messages."""

from __future__ import annotations

from collections.abc import Sequence

from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped


def pose_message(position: Sequence[float], quaternion: Sequence[float]) -> PoseStamped:
    """Return the message of a position and an xyzw quaternion."""
    message = PoseStamped()
    point, turn = message.pose.position, message.pose.orientation
    point.x, point.y, point.z = position
    turn.x, turn.y, turn.z, turn.w = quaternion
    return message


def twist_message(twist: Sequence[float]) -> TwistStamped:
    """Return the message of a linear and then an angular velocity."""
    message = TwistStamped()
    linear, angular = message.twist.linear, message.twist.angular
    linear.x, linear.y, linear.z, angular.x, angular.y, angular.z = twist
    return message


def wrench_message(wrench: Sequence[float]) -> WrenchStamped:
    """Return the message of a force and then a moment."""
    message = WrenchStamped()
    force, torque = message.wrench.force, message.wrench.torque
    force.x, force.y, force.z, torque.x, torque.y, torque.z = wrench
    return message
