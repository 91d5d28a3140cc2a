"""What the impedance laws share: stiffness that ramps, and damping that suits every mode.

With the stiffness K = S Sᵀ and the mobility A, the inverse of the inertia, Sᵀ A S has the squared
natural frequencies ω² as its eigenvalues. Each mode gets the damping 2 ζ ω of its own frequency.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler import linalg as m
from robot_dynamics.compiler.scalar import Scalar, maximum, minimum, sqrt
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.control.laws.law import Memory
from robot_dynamics.control.laws.tracking import FeedforwardLaw
from robot_dynamics.featherstone.mechanism import Vector

# In radians a tick. A critically damped mode this fast survives nine ticks of delay.
_FASTEST = 0.07
# In (rad/s)². Near a singularity a mode's inertia, and so its damping, would grow without bound.
_SLOWEST_SQUARED = 0.25


class Ramp(NamedTuple):
    """Values on their way from `start` to `goal`."""

    value: Array
    start: Array
    goal: Array
    progress: float

    @staticmethod
    def at(value: Array) -> Ramp:
        """Return the ramp that has arrived."""
        return Ramp(value, value, value, 1.0)

    def towards(self, goal: Array, share: float) -> Ramp:
        """Return the ramp a share of its duration later. Another goal begins it anew."""
        if goal is not self.goal and not np.array_equal(goal, self.goal):
            return Ramp(self.value, self.value, goal, 0.0)
        if self.progress >= 1:
            return self if goal is self.goal else Ramp.at(goal)
        s = min(self.progress + share, 1.0)
        return Ramp(self.start + (goal - self.start) * s, self.start, goal, s)


def _kept(squares: Vector, fastest: Scalar) -> list[Scalar]:
    return [fastest * fastest / maximum(fastest * fastest, x) for x in squares]


def stiffness_along(squares: Vector, shapes: Vector, direction: Vector, fastest: Scalar) -> Scalar:
    """From Sᵀ u, return the stiffness in force along the unit vector u."""
    modal = m.times(m.transposed(m.square(shapes, len(squares))), direction)
    return m.dot(_kept(squares, fastest), m.entrywise(modal, modal))


def spring_and_damper(
    squares: Vector, shapes: Vector, error: Vector, rate: Vector, fastest: Scalar, ratio: Scalar
) -> tuple[list[Scalar], list[Scalar]]:
    """From Sᵀ e and Sᵀ ė, return what S turns into the two forces.

    A mode above `fastest`, which the loop's delay would make ring, is softened down to it.
    """
    U = m.square(shapes, len(squares))
    omegas = [minimum(sqrt(maximum(x, 0.0)), fastest) for x in squares]
    pairs = zip(omegas, squares, strict=True)
    damping = [2 * ratio * omega / maximum(x, _SLOWEST_SQUARED) for omega, x in pairs]
    spring = m.entrywise(_kept(squares, fastest), m.times(m.transposed(U), error))
    damper = m.entrywise(damping, m.times(m.transposed(U), rate))
    return m.times(U, spring), m.times(U, damper)


class ImpedanceLaw(FeedforwardLaw[Memory]):
    """A spring and a damper about the reference, with no integral action."""

    checks_gravity = True

    def __init__(self, robot: ControlledRobot) -> None:
        super().__init__(robot)
        robot.require_own_feedback(f"mode {robot.settings.mode}")
        self.mass_matrix = robot.dynamics.checked("mass_matrix", robot.model.neutral())
        self.bandwidth = float(np.sqrt(robot.gains.stiffness.min()))
        self.fastest = max(_FASTEST * robot.settings.rate, self.bandwidth)
        self.ratio = float(robot.joints.setting("damping_ratio").min())

    def softening(self, highest_square: float, names: str) -> str:
        """Return the warning that a stiffness is not what was asked for, if it is not."""
        if highest_square <= 1.02 * self.fastest**2:
            return ""
        return (
            f"{names} is too high for a light part of the arm at {self.robot.settings.rate:g} Hz, "
            f"which gets {self.fastest**2 / highest_square:.1%} of it so that it does not ring. "
            "Lower it, or set 'rotor_inertia'"
        )
