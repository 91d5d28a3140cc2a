"""What adaptive control learns, and the bounds that keep it physically possible."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.control.core.tool import reach, tool_name
from robot_dynamics.errors import InputError
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import link_frame, tree_of
from robot_dynamics.model.pose import Pose
from robot_dynamics.model.pseudo_inertia import homogeneous, parameters_of, pseudo_inertia
from robot_dynamics.model.tool import overhang
from robot_dynamics.model.tree import WORLD, Frame

# What is plausible: a payload's mass as a share of the arm's, a link's error as a share of its own
# mass, and their size as a share of the reach.
_PAYLOAD, _LINK, _SIZE, _LINK_SIZE = 0.2, 0.2, 0.1, 0.4
_HEAVIEST = 4.0
_STRONGEST = 30.0
"""The most that a joint is thought able to accelerate the whole arm, in m/s²."""
_MOST_FRICTION = 0.3
_DRIVE_DOUBTS = np.array([[0.1], [0.1], [0.03]])
"""Of friction at 1 rad/s, and of the rotor at 1 rad/s², as shares of a joint's strength."""


def _moved(X_AB: Pose) -> Array:
    """Return the matrix that takes ten inertial parameters from frame B to frame A."""
    T = homogeneous(X_AB)
    return np.array([parameters_of(T @ pseudo_inertia(unit) @ T.T) for unit in np.eye(10)]).T


def _payload_links(robot: ControlledRobot) -> list[str]:
    """Return the tool's link, or every end of a robot that has several."""
    bodies = tree_of(robot.model).bodies
    try:
        name = tool_name(robot)
    except InputError:
        carriers = {body.parent for body in bodies}
        return [body.link for i, body in enumerate(bodies) if i not in carriers]
    if link_frame(robot.model, name).body == WORLD:
        raise InputError(f"frame '{name}' cannot move: set 'tool_frame' to one that does")
    return [name]


class Unknowns:
    """One vector: ten parameters for each payload and perhaps each link, then some for each joint.

    Those are the Coulomb friction, the viscous friction and the rotor inertia.
    """

    def __init__(self, robot: ControlledRobot) -> None:
        model, joints, bodies = robot.model, robot.joints, tree_of(robot.model).bodies
        masses = model.inertial_parameters[::10]
        self.payload_links, n = _payload_links(robot), joints.count
        frames = [link_frame(model, link) for link in self.payload_links]
        known = [Inertia().parameters for _ in frames]
        bare = model.inertial_parameters
        for k, frame in enumerate(frames):
            if model.payload and link_frame(model, model.payload.frame).body == frame.body:
                bare = replace(model, payload=None).inertial_parameters
                carried = (model.inertial_parameters - bare).reshape(-1, 10)[frame.body]
                known[k] = np.linalg.solve(_moved(frame.X_BF), carried)
        spreads = [_PAYLOAD * masses.sum()] * len(frames)
        length = max(reach(robot, frame.body) for frame in frames)
        weight = _STRONGEST * masses.sum() * np.where(joints.prismatic, 1.0, length)
        self.strength = np.minimum(joints.effort_limit, weight)
        """Each joint's effort limit, unless that is beyond belief."""
        per_joint = np.array([joints.coulomb, joints.viscous, joints.rotor])
        scales = self.strength / np.array([np.ones(n), joints.unit, joints.unit])
        most, doubts = per_joint + _MOST_FRICTION * scales, _DRIVE_DOUBTS * scales
        if robot.settings.tracking_bandwidth is not None:  # The drives have been measured.
            doubts = np.minimum(doubts, 0.2 * per_joint + 0.02 * doubts)
        if robot.settings.adapt_links:
            frames += [Frame(i, Pose()) for i in range(len(bodies))]
            known += list(bare.reshape(-1, 10))
            spreads += list(_LINK * (masses + 0.01 * masses.sum()))

        self.inertial = 10 * len(frames)
        self.nominal = np.concatenate([*known, *per_joint])
        """What the model says."""
        self.in_rigid_model = self.nominal.copy()
        """The same without the friction: what inverse dynamics includes already."""
        self.in_rigid_model[self.inertial : self.inertial + 2 * n] = 0.0
        self.to_bodies = np.zeros((10 * len(bodies), self.inertial))
        """From the inertial part to the layout of `Model.inertial_parameters`."""
        for k, frame in enumerate(frames):
            rows = slice(10 * frame.body, 10 * frame.body + 10)
            self.to_bodies[rows, 10 * k : 10 * k + 10] = _moved(frame.X_BF)
        size = max(_SIZE * length, overhang(model, self.payload_links[0]))
        sizes = np.where(
            np.arange(len(frames)) < len(self.payload_links), size, _LINK_SIZE * length
        )
        powers = sizes[:, None] ** np.array([0] + [1] * 3 + [2] * 6)
        self.spread = np.append(np.array(spreads)[:, None] * powers, doubts)
        """The plausible error of each parameter."""
        self.identity = self.nominal.tobytes() + self.to_bodies.tobytes()
        """Equal for unknowns that can share an estimate."""

        scale = np.diag([1 / size] * 3 + [1.0])
        self._to_pseudo = np.array(
            [(scale @ pseudo_inertia(u) @ scale).ravel() for u in np.eye(10)]
        )
        self._from_pseudo = np.linalg.pinv(self._to_pseudo)
        largest = np.linalg.eigvalsh(self._pseudo(self.nominal))[:, -1] + _HEAVIEST * masses.sum()
        self._most = np.concatenate([np.repeat(largest, 4), *most])
        self._normals = np.zeros((len(self._most), len(self.nominal)))
        self._normals[4 * len(frames) :, self.inertial :] = np.eye(3 * n)
        levels = np.repeat(np.arange(4 * len(frames)), 10)
        self._slots = (levels, levels // 4 * 10 + np.arange(len(levels)) % 10)

    def bounded(self, estimate: Array, gain: Array) -> tuple[Array, Array]:
        """Return the nearest possible estimate, and the one from which to go on learning.

        A body is possible while no eigenvalue of its pseudo-inertia is negative. Learning goes on
        from a projection in the metric of its own gain, as any other could make it diverge.
        """
        values, vectors = np.linalg.eigh(self._pseudo(estimate))
        levels = np.concatenate([values.ravel(), estimate[self.inertial :]])
        allowed = np.minimum(np.maximum(levels, 0.0), self._most)
        gaps = allowed - levels
        if not (broken := gaps.nonzero()[0]).size:
            return estimate, estimate
        columns = vectors.transpose(0, 2, 1).reshape(-1, 4)
        squares = (columns[:, :, None] * columns[:, None, :]).reshape(-1, 16)
        normals = self._normals.copy()
        normals[self._slots] = squares.dot(self._to_pseudo.T).ravel()
        normals = normals[broken]
        pushes = gain.dot(normals.T)
        projected = estimate + pushes.dot(np.linalg.solve(normals.dot(pushes), gaps[broken]))
        parts = squares.dot(self._from_pseudo) * allowed[: len(squares), None]
        nearest = parts.reshape(-1, 4, 10).sum(axis=1).ravel()
        return np.concatenate([nearest, allowed[len(squares) :]]), projected

    def significant(self, estimate: Array, variance: Array) -> Array:
        """Return the estimate, drawn towards the model where noise could explain the difference.

        A load goes by its mass. Between two possible bodies, every body is possible.
        """
        difference = estimate - self.nominal
        share = difference**2 / (difference**2 + variance + 1e-30)
        loads = 10 * len(self.payload_links)
        share[:loads], share[loads : self.inertial] = np.repeat(share[:loads:10], 10), 1.0
        return np.asarray(self.nominal + share * difference)

    def _pseudo(self, estimate: Array) -> Array:
        flat: Array = estimate[: self.inertial].reshape(-1, 10).dot(self._to_pseudo)
        return flat.reshape(-1, 4, 4)
