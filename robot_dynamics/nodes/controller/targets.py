"""Streamed targets in, and the tool's pose and twist out."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from geometry_msgs.msg import PoseStamped, TwistStamped, WrenchStamped
from sensor_msgs.msg import JointState

from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.control.core.tool import tool_name
from robot_dynamics.control.reference.goal import Refusal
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
    """Serves the `~/target_*` topics, in one queue with the trajectories."""

    def __init__(self, owner: Owner, trajectories: Trajectories) -> None:
        self._node = node = owner.node
        self._loop, self._trajectories = owner.loop, trajectories
        self.refusal = ""
        """Why the last target was refused; empty if it was taken."""
        self._newest: dict[str, Callable[[], Callable[[], None]]] = {}
        self._kind = ""
        node.create_subscription(JointState, "~/target_joint", self._on_joints, STATES_IN)
        node.create_subscription(PoseStamped, "~/target_pose", self._on_pose, STATES_IN)
        node.create_subscription(WrenchStamped, "~/target_wrench", self._on_wrench, STATES_IN)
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
        speeds = message.velocity if self._loop.settings.stream_velocities else ()
        self._aim(lambda robot: JointTarget(robot, message.name, message.position, speeds))

    def _on_pose(self, message: PoseStamped) -> None:
        p, r, frame = message.pose.position, message.pose.orientation, message.header.frame_id
        self._aim(lambda robot: PoseTarget(robot, (p.x, p.y, p.z), (r.x, r.y, r.z, r.w), frame))

    def _on_wrench(self, message: WrenchStamped) -> None:
        f, m, frame = message.wrench.force, message.wrench.torque, message.header.frame_id

        def request() -> Callable[[], None]:
            robot = self._loop.setup.robot
            axes = robot.settings.stiffness_axes
            if frame not in ("", own := tool_name(robot) if axes == "tool" else robot.model.root):
                raise Refusal(
                    f"with 'stiffness_axes' {axes}, a wrench is in '{own}', not '{frame}'"
                )
            return partial(self._loop.press, (f.x, f.y, f.z, m.x, m.y, m.z))

        self._queue("wrench", request)

    def _aim(self, make: Callable[[ControlledRobot], Target]) -> None:
        self._queue("motion", lambda: partial(self._loop.aim, make(self._loop.setup.robot)))

    def _queue(self, kind: str, request: Callable[[], Callable[[], None]]) -> None:
        """Keep the newest request of a kind. The worker makes it, and the hot loop does it."""
        self._newest[kind] = request
        self._trajectories.worker.submit(partial(self._serve, kind))

    def _serve(self, which: str) -> None:
        node = self._node
        if not (request := self._newest.pop(which, None)):
            return
        try:
            self._trajectories.hand_over.steer(request())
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
