"""A closed loop that also knows where the tool is, and streams targets at a jittery rate."""

from functools import cache

import numpy as np
from closed_loop import Loop, load
from scipy.spatial.transform import Rotation

from robot_dynamics.control.core.tool import tool_name
from robot_dynamics.control.reference.pose_target import PoseTarget
from robot_dynamics.dynamics.interface import Dynamics

PANDA_POSE = np.array([0.0, -0.3, 0.0, -2.2, 0.0, 2.0, 0.8, 0.02])


@cache
def _kinematics(model):
    return Dynamics(model, "pinocchio")


def panda(**options):
    model = load("example:panda")
    q0 = np.append(PANDA_POSE, [0.02] * (model.nq - len(PANDA_POSE)))
    return ToolLoop(model, q0, joints=model.joint_names[:7], **options)


class ToolLoop(Loop):
    """`references` has the reference of each tick."""

    def __init__(self, *arguments, **options):
        self.references = []
        super().__init__(*arguments, **options)
        self.kinematics, self.tool = _kinematics(self.model), tool_name(self.robot)

    def tick(self, *arguments, **options):
        super().tick(*arguments, **options)
        self.references.append(self.controller.reference)

    def pose(self, q=None):
        """The tool's true pose, or its poses at rows of the commanded joints' positions."""
        q = self.q if q is None else np.asarray(q)
        whole = np.tile(self.plant.q, (*q.shape[:-1], 1))
        whole[..., self.index] = q
        return self.kinematics.frame_pose(whole, self.tool)

    def place(self, q=None):
        return self.pose(q)[..., :3, 3]

    def target(self, position, rotation=None):
        rotation = self.pose(self.controller.reference.q)[:3, :3] if rotation is None else rotation
        return PoseTarget(self.robot, position, Rotation.from_matrix(rotation).as_quat())

    def stream(self, target_at, seconds, rates=(10.0, 30.0)):
        """Aim at `target_at(t)`, at intervals drawn between those of two rates."""
        rng, start = np.random.default_rng(0), self.plant.time
        while (t := self.plant.time - start) < seconds:
            self.controller.aim(target_at(t))
            self.run(rng.uniform(1 / rates[1], 1 / rates[0]))

    def push(self, wrench, seconds):
        """Push on the tool, and return how far it has moved after that time."""
        before = self.place()
        self.plant.push(self.tool, wrench)
        self.run(seconds)
        return self.place() - before
