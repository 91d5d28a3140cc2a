"""Streamed targets in, and the tool's pose and twist out."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped
from sensor_msgs.msg import JointState

from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.control.core.tool import tool_name
from robot_dynamics.control.reference.joint_target import JointTarget
from robot_dynamics.control.reference.pose_target import PoseTarget
from robot_dynamics.control.reference.requests import place
from robot_dynamics.control.reference.stream import Target
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.nodes.controller.owner import Owner
from robot_dynamics.nodes.controller.trajectories import Trajectories
from robot_dynamics.nodes.runtime.geometry import pose_message, twist_message
from robot_dynamics.nodes.runtime.qos import RELIABLE, STATES_IN
from robot_dynamics.nodes.runtime.stamps import time_message


class Targets:
    """Serves `~/target_joint` and `~/target_pose`, in one queue with the trajectories."""

    def __init__(self, owner: Owner, trajectories: Trajectories) -> None:
        self._node = node = owner.node
        self._loop, self._trajectories = owner.loop, trajectories
        self.refusal = ""
        """Why the last target was refused; empty if it was taken."""
        self._newest: deque[Callable[[ControlledRobot], Target]] = deque(maxlen=1)
        self._kind = ""
        node.create_subscription(JointState, "~/target_joint", self._on_joints, STATES_IN)
        node.create_subscription(PoseStamped, "~/target_pose", self._on_pose, STATES_IN)
        self._publishers = [
            node.create_publisher(PoseStamped, "~/tool_pose", RELIABLE),
            node.create_publisher(TwistStamped, "~/tool_twist", RELIABLE),
            node.create_publisher(PoseStamped, "~/reference_pose", RELIABLE),
        ]

    def publish(self) -> bool:
        """Publish the tool's state, if anybody listens. Return whether somebody does."""
        if not any(publisher.get_subscription_count() for publisher in self._publishers):
            return False
        robot, tick = self._loop.setup.robot, self._loop.snapshot
        if not tick:
            return True
        try:
            name = tool_name(robot)
        except RobotDynamicsError as error:
            self._node.get_logger().warning(f"the tool's pose is not published: {error}", once=True)
            return False
        kinematics = robot.dynamics.pinocchio
        reference = robot.joints.spread(tick.reference.q, tick.q)
        messages: list[Any] = [
            pose_message(*place(kinematics.frame_pose(tick.q, name))),
            twist_message(kinematics.frame_jacobian(tick.q, name).dot(tick.v).tolist()),
            pose_message(*place(kinematics.frame_pose(reference, name))),
        ]
        for publisher, message in zip(self._publishers, messages, strict=True):
            message.header.stamp = time_message(round(tick.time * 1e9))
            message.header.frame_id = robot.model.root
            publisher.publish(message)
        return True

    def _on_joints(self, message: JointState) -> None:
        self._queue(lambda robot: JointTarget(robot, message.name, message.position))

    def _on_pose(self, message: PoseStamped) -> None:
        p, r, frame = message.pose.position, message.pose.orientation, message.header.frame_id
        self._queue(lambda robot: PoseTarget(robot, (p.x, p.y, p.z), (r.x, r.y, r.z, r.w), frame))

    def _queue(self, make: Callable[[ControlledRobot], Target]) -> None:
        self._newest.append(make)
        self._trajectories.worker.submit(self._aim)

    def _aim(self) -> None:
        node = self._node
        if not self._newest:
            return
        try:
            target = self._newest.popleft()(self._loop.setup.robot)
            self._trajectories.hand_over.steer(lambda: self._loop.aim(target))
            self.refusal = ""
        except RobotDynamicsError as error:
            self.refusal = f"target refused: {error}"
            node.note_refusal(self.refusal)
        # A stream makes the same mistake thirty times a second, each time with other numbers.
        kind = "".join(filter(str.isalpha, self.refusal))
        if kind != self._kind:
            self._kind = kind
            if self.refusal:
                node.get_logger().error(self.refusal)
            node.report_now()
