"""Poses and twists, as messages."""

from __future__ import annotations

from collections.abc import Sequence

from geometry_msgs.msg import PoseStamped, TwistStamped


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
