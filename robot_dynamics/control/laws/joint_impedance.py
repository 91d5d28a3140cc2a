"""Joint impedance: each joint is a spring about its reference."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.eigen import eigen
from robot_dynamics.compiler.linalg import TINY
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import clip, largest, maximum, minimum, sqrt
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.laws.impedance import ImpedanceLaw, Ramp, modal_forces, stiffness_along
from robot_dynamics.control.laws.tracking import feedforward

_DEFAULT_SHARE = 0.5
_MOST_FOR_JACOBI = 8


class Springs(NamedTuple):
    """The law's memory."""

    ramp: Ramp
    """Of each joint's given stiffness, then of the stiffness per inertia, then of the top ω."""
    stiffness: Array
    highest_square: Scalar


def _lapack_modes(flat: Array) -> Array:
    size = round(len(flat) ** 0.5)
    return np.vstack(np.linalg.eigh(np.nan_to_num(flat).reshape(size, size))).ravel()


def _modes(dyn: TracedDynamics, symmetric: Array) -> tuple[Array, Array]:
    """Return the eigenvalues and eigenvectors. A large matrix takes a call out of the tick."""
    n = len(symmetric)
    if n > _MOST_FOR_JACOBI and dyn.trace:
        rows = dyn.trace.call(_lapack_modes, [symmetric], n + n * n).reshape(n + 1, n)
        return rows[0], rows[1:]
    squares, shapes = eigen(symmetric.tolist(), sweeps=max(n, 6))
    return np.array(squares), np.array(shapes)


class JointImpedance(ImpedanceLaw[Springs]):
    """tau = M a_ref + C(q, v_ref) v_ref + g + friction(v_ref) + K e + D(q) ė, with K diagonal."""

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        joints, settings = robot.joints, robot.settings
        self._given = float(settings.joint_stiffness is not None)
        default = (_DEFAULT_SHARE * self.bandwidth**2, self.bandwidth)
        tail = (0.0, self.fastest) if self._given else default
        self._goal = np.append(joints.setting("joint_stiffness"), tail)
        self._farthest = np.where(
            joints.prismatic, settings.max_target_distance, settings.max_target_angle
        )
        self._most = joints.setting("max_joint_effort", joints.effort_limit / 2)

    def begin(self) -> Springs:
        return Springs(Ramp.at(self._goal), self._goal[:-2], 0.0)

    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Springs
    ) -> tuple[Array, Springs]:
        ramp = memory.ramp.towards(self._goal, now.dt / self.ramp_time)
        (q_ref, v_ref, a_ref), (per_inertia, fastest) = now.reference, ramp.value[-2:]
        dyn.checked("mass_matrix", now.q)
        S = sqrt(ramp.value[:-2] + per_inertia * now.mass_matrix.diagonal())
        squares, shapes = _modes(dyn, np.outer(S, S) * now.inverse_mass_matrix)
        in_force = stiffness_along(squares, shapes, np.diag(S), fastest)
        # Limiting the efforts one by one would undo the softening of a light mode, and whip it.
        # So it is the errors that are limited, then the spring as a whole, and the damper never.
        farthest = minimum(self._farthest, self._most / (in_force + TINY))
        error, rate = (
            S * clip(q_ref - now.position, -farthest, farthest),
            S * (v_ref - now.velocity),
        )
        spring, damper = modal_forces(squares, shapes, error, rate, fastest, self.ratio)
        feedback = S * spring / maximum(largest(abs(S * spring) / self._most), 1.0) + S * damper
        effort = feedforward(robot, dyn, now, v_ref, a_ref) + feedback
        return effort, Springs(ramp, in_force, largest(squares))

    def published(self, memory: Springs) -> dict[str, Array]:
        return {"stiffness": memory.stiffness}

    def warning(self, memory: Springs) -> str:
        arrived = self._given and memory.ramp.progress >= 1
        return self.softening(memory.highest_square, "'joint_stiffness'") if arrived else ""
