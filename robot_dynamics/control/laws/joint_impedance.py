"""Joint impedance: each joint is a spring about its reference."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler import linalg as m
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.scalar import clamp, sqrt
from robot_dynamics.control.core.robot import ControlledRobot, Tick
from robot_dynamics.control.laws.impedance import (
    ImpedanceLaw,
    Ramp,
    spring_and_damper,
    stiffness_along,
)
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.featherstone.factorisation import factorise, unit_vectors
from robot_dynamics.featherstone.mechanism import Matrix, Vector

_DEFAULT_SHARE = 0.5


class Springs(NamedTuple):
    """The law's memory."""

    ramp: Ramp
    """Of each joint's given stiffness, then of the stiffness per inertia, then of the top ω."""
    stiffness: Array
    highest_square: float


def _within(values: Vector, limits: Vector) -> Vector:
    return [clamp(x, -limit, limit) for x, limit in zip(values, limits, strict=True)]


@cache
def _kernels(nv: int, index: tuple[int, ...]) -> tuple[Callable[..., Any], Callable[..., Any]]:
    n = len(index)

    def frequencies(M: Vector, ramped: Vector) -> tuple[Matrix, Vector]:
        inertia = m.block(M, nv, index, index)
        stiffness = [ramped[i] + ramped[n] * inertia[i][i] for i in range(n)]
        S = [m.scaled(unit, sqrt(k)) for unit, k in zip(unit_vectors(n), stiffness, strict=True)]
        factors = factorise(inertia)
        return m.symmetric_product([factors.solve(row) for row in S], S), stiffness

    def effort(*inputs: Vector) -> tuple[Vector, Vector]:
        squares, shapes, stiffness, ramped, q, v, q_ref, v_ref, farthest, most, (ratio,) = inputs
        S = [sqrt(k) for k in stiffness]
        error = m.entrywise(S, _within(m.minus(q_ref, q), farthest))
        rate = m.entrywise(S, m.minus(v_ref, v))
        spring, damper = spring_and_damper(squares, shapes, error, rate, ramped[n + 1], ratio)
        # The spring is limited first, or one beyond the limit would drown the damper.
        total = m.plus(_within(m.entrywise(S, spring), most), m.entrywise(S, damper))
        units = (m.entrywise(S, unit) for unit in unit_vectors(n))
        in_force = [stiffness_along(squares, shapes, unit, ramped[n + 1]) for unit in units]
        return _within(total, most), in_force

    sizes = {"squares": n, "shapes": n * n, "stiffness": n, "ramped": n + 2}
    sizes |= dict.fromkeys(("q", "v", "q_ref", "v_ref", "farthest", "most"), n)
    return (
        compile_kernel(frequencies, {"M": nv * nv, "ramped": n + 2}),
        compile_kernel(effort, {**sizes, "ratio": 1}),
    )


class JointImpedance(ImpedanceLaw[Springs]):
    """tau = M a_ref + C(q, v_ref) v_ref + g + friction(v_ref) + K e + D(q) ė, with K diagonal."""

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        joints, settings = robot.joints, robot.settings
        self._given = settings.joint_stiffness is not None
        default = (_DEFAULT_SHARE * self.bandwidth**2, self.bandwidth)
        tail = (0.0, self.fastest) if self._given else default
        self._goal = np.append(joints.setting("joint_stiffness"), tail)
        self._limits = (
            np.where(joints.prismatic, settings.max_target_distance, settings.max_target_angle),
            joints.setting("max_joint_effort", joints.effort_limit / 2),
            np.array([self.ratio]),
        )
        self._frequencies, self._effort = _kernels(robot.model.nv, tuple(joints.index.tolist()))

    def begin(self, tick: Tick) -> Springs:
        return Springs(Ramp.at(self._goal), self._goal[:-2], 0.0)

    def step(self, tick: Tick, memory: Springs) -> tuple[Array, Springs]:
        ramp = memory.ramp.towards(self._goal, tick.dt / self.robot.settings.stiffness_ramp_time)
        q_ref, v_ref, a_ref = tick.reference
        matrix, stiffness = self._frequencies(self.mass_matrix(tick.q).ravel(), ramp.value)
        try:
            squares, vectors = np.linalg.eigh(matrix)
        except np.linalg.LinAlgError:
            raise RobotDynamicsError("the arm's inertia is singular at this pose") from None
        shapes = vectors.ravel()
        state = (tick.position, tick.velocity, q_ref, v_ref)
        feedback, stiffness = self._effort(
            squares, shapes, stiffness, ramp.value, *state, *self._limits
        )
        effort = self.feedforward(tick, self.robot.joints.spread(v_ref, tick.v), a_ref) + feedback
        return effort, Springs(ramp, stiffness, squares[-1])

    def published(self, memory: Springs) -> dict[str, Array]:
        return {"stiffness": memory.stiffness}

    def warning(self, memory: Springs) -> str:
        arrived = self._given and memory.ramp.progress >= 1
        return self.softening(memory.highest_square, "'joint_stiffness'") if arrived else ""
