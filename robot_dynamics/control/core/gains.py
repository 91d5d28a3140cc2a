"""Feedback gains from the model and the rate.

Feedback asks for the acceleration ω² e + 2 ζ ω ė. A command held for h seconds is stable while
2 ζ ω h < 2, so the default ω is set by the longest hold to be ridden out, not by the rate alone.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.vectorize import sqrt
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.featherstone.factorisation import factorise, unit_vectors

LONGEST_HOLD = 0.040
TICKS_OF_DELAY = 3


def default_bandwidth(rate: float) -> float:
    """Return ω in rad/s: 20 at 1000 Hz."""
    return 0.92 / (LONGEST_HOLD + 2 * TICKS_OF_DELAY / rate)


def cautious_bandwidth(rate: float) -> float:
    """Return ω in rad/s for feedback that backs off by itself, on a loop of unknown delay."""
    return 0.25 / (3.5 / rate + 0.004)


class Gains(NamedTuple):
    """Gains per unit of inertia: ω² and 2 ζ ω of each commanded joint."""

    stiffness: Array
    damping: Array

    @staticmethod
    def of(joints: Joints, rate: float) -> Gains:
        """Return the gains that the settings give, or else the defaults."""
        omega = joints.setting("bandwidth", default_bandwidth(rate))
        return Gains(omega**2, 2 * joints.setting("damping_ratio") * omega)


def joint_inertias(M: Array) -> tuple[Array, Array, Array]:
    """From the commanded joints' M, return M⁻¹, and each joint's apparent and shared inertia.

    The apparent inertia, 1/(M⁻¹)ᵢᵢ, is what a joint feels while the others are free. Mᵢᵢ can be
    hundreds of times more, and gains scaled by it make light wrists ring.

    Joints that act together, as two aligned axes do, share one light link between them, so their
    gains add up. The shared inertia d divides the apparent one by the row sum of the normalised
    |M⁻¹|. By Gershgorin's theorem no eigenvalue of M⁻¹ diag(d) then exceeds 1: no mode of the arm
    is faster than the bandwidth.
    """
    factors = factorise(M.tolist())
    inverse = np.array([factors.solve(unit) for unit in unit_vectors(len(M))])
    apparent = 1 / inverse.diagonal()
    roots = sqrt(apparent)
    return inverse, apparent, roots / (abs(inverse) @ roots)
