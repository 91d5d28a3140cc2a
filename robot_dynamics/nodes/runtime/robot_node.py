"""A node that needs a robot, which may only arrive later on a topic."""

from __future__ import annotations

import gc
from collections.abc import Callable, Sequence

from geometry_msgs.msg import InertiaStamped
from std_msgs.msg import String

from robot_dynamics.control.core.configuration import (
    chosen_joints,
    described_robot,
    with_joint_settings,
)
from robot_dynamics.control.core.parameters import Parameter, ParameterValues, spread_over_joints
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.model.model import Model
from robot_dynamics.nodes.runtime.node import Node
from robot_dynamics.nodes.runtime.payload import with_payload_message
from robot_dynamics.nodes.runtime.qos import LATCHED
from robot_dynamics.simulation.scene_file import scene_of


class RobotNode(Node):
    """Finds the robot, then calls `setup`. Its parameters include ROBOT_PARAMETERS."""

    model: Model
    joints: list[str]

    def __init__(self, name: str, parameters: Sequence[Parameter]) -> None:
        super().__init__(name, parameters)
        self.description_changed = False
        self.refusals, self.last_refusal = 0, ""
        self._description: str | None = None

    def setup(self) -> None:
        """Make the publishers and subscriptions. Runs once, with `model` and `joints` set."""
        raise NotImplementedError

    def load(self, description: str) -> Model:
        """Return the robot of a description."""
        model = described_robot(description, self.settings)
        scene_of(model).require_tree(model)
        return model

    def prepare(self) -> None:
        if description := self.settings["robot"] or self.settings["robot_description"]:
            self._adopt(description)
            return
        subscription = self.create_subscription(
            String, "robot_description", self._on_description, LATCHED
        )
        self.get_logger().info(
            f"waiting for the robot on {subscription.topic_name}; "
            "or start again with the parameter 'robot' set"
        )

    def note_refusal(self, reason: str) -> None:
        """Count a message that was refused: its sender can learn of that only from /diagnostics."""
        self.last_refusal = reason
        self.refusals += 1

    def on_payload(self, callback: Callable[[Model], None]) -> None:
        """Call back, on the worker, with the robot carrying each new payload."""

        def receive(message: InertiaStamped) -> None:
            try:
                callback(with_payload_message(self.model, message))
            except RobotDynamicsError as error:
                self.note_refusal(f"payload ignored: {error}")
                self.get_logger().error(self.last_refusal)
            self.report_now()

        self.create_subscription(
            InertiaStamped, "payload", lambda m: self.worker.submit(lambda: receive(m)), LATCHED
        )

    def _on_description(self, message: String) -> None:
        if self._description is None:
            self.hot_loop.call(self._adopt, message.data)
        elif message.data != self._description:
            self.description_changed = True
            self.get_logger().warning(
                f"a second, different robot description is ignored: still using the first "
                f"'{self.model.name}'. Restart the node to take the new one."
            )
            self.report_now()

    def _adopt(self, description: str) -> None:
        model = self.load(description)
        joints = chosen_joints(model, self.settings["joints"])
        self.model, self.joints = with_joint_settings(model, joints, self.settings), joints
        self.hardware_id = model.name
        self.settings = spread_over_joints(self.declarations, self.settings, joints)
        self.setup()
        self._description = description
        # What start-up built lives for good: the collector need not walk it during a tick.
        gc.freeze()

    def _completed(self, settings: ParameterValues) -> ParameterValues:
        if self._description is None:
            raise InputError("the node has no robot yet, so its parameters cannot change")
        return spread_over_joints(self.declarations, settings, self.joints)
