"""What the impedance laws share: stiffness that ramps, and damping that suits every mode.

With the stiffness K = S Sᵀ and the mobility A, the inverse of the inertia, Sᵀ A S has the squared
natural frequencies ω² as its eigenvalues. Each mode gets the damping 2 ζ ω of its own frequency.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import largest, maximum, minimum, sqrt, where
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.control.laws.law import Law, Memory

# In radians a tick. A critically damped mode this fast survives nine ticks of delay.
_FASTEST = 0.07
# In (rad/s)². Near a singularity a mode's inertia, and so its damping, would grow without bound.
_SLOWEST_SQUARED = 0.25


class Ramp(NamedTuple):
    """Values on their way from `start` to `goal`."""

    value: Array
    start: Array
    goal: Array
    progress: Scalar

    @staticmethod
    def at(value: Array) -> Ramp:
        """Return the ramp that has arrived."""
        return Ramp(value, value, value, 1.0)

    def towards(self, goal: Array, share: Scalar) -> Ramp:
        """Return the ramp a share of its duration later. Another goal begins it anew."""
        s = minimum(self.progress + share, 1.0)
        later = Ramp(self.start + (goal - self.start) * s, self.start, goal, s)
        return where(largest(abs(goal - self.goal)), Ramp(self.value, self.value, goal, 0.0), later)


def _kept(squares: Array, fastest: Scalar) -> Array:
    return np.asarray(fastest * fastest / maximum(fastest * fastest, squares))


def stiffness_along(squares: Array, shapes: Array, directions: Array, fastest: Scalar) -> Array:
    """From rows Sᵀ u, return the stiffness in force along each unit vector u."""
    modal = directions @ shapes
    return (modal * modal) @ _kept(squares, fastest)


def modal_forces(
    squares: Array, shapes: Array, error: Array, rate: Array, fastest: Scalar, ratio: Scalar
) -> tuple[Array, Array]:
    """From Sᵀ e and Sᵀ ė, return what S turns into the spring's force and the damper's.

    A mode above `fastest`, which the loop's delay would make ring, is softened down to it.
    """
    omegas = minimum(sqrt(maximum(squares, 0.0)), fastest)
    damping = 2 * ratio * omegas / maximum(squares, _SLOWEST_SQUARED)
    spring, damper = _kept(squares, fastest) * (error @ shapes), damping * (rate @ shapes)
    return shapes @ spring, shapes @ damper


class ImpedanceLaw(Law[Memory]):
    """A spring and a damper about the reference, with no integral action."""

    def __init__(self, robot: ControlledRobot) -> None:
        robot.require_own_feedback(f"mode {robot.settings.mode}")
        self.rate, self.ramp_time = robot.settings.rate, robot.settings.stiffness_ramp_time
        self.bandwidth = float(np.sqrt(robot.gains.stiffness.min()))
        self.fastest = max(_FASTEST * robot.settings.rate, self.bandwidth)
        self.ratio = float(robot.joints.setting("damping_ratio").min())

    def softening(self, highest_square: float, names: str) -> str:
        """Return the warning that a stiffness is not what was asked for, if it is not."""
        if highest_square <= 1.02 * self.fastest**2:
            return ""
        return (
            f"{names} is too high for a light part of the arm at {self.rate:g} Hz, "
            f"which gets {self.fastest**2 / highest_square:.1%} of it so that it does not ring. "
            "Lower it, or set 'rotor_inertia'"
        )
