"""Feedback gains from the model and the rate.

Feedback asks for the acceleration ω² e + 2 ζ ω ė. A command held for h seconds is stable while
2 ζ ω h < 2, so the default ω is set by the longest hold to be ridden out, not by the rate alone.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.scalar import Scalar, sqrt
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.featherstone.factorisation import factorise, unit_vectors

LONGEST_HOLD = 0.040
TICKS_OF_DELAY = 3


def default_bandwidth(rate: float) -> float:
    """Return ω in rad/s: 20 at 1000 Hz."""
    return 0.92 / (LONGEST_HOLD + 2 * TICKS_OF_DELAY / rate)


@dataclass(frozen=True)
class Gains:
    """Gains per unit of inertia: ω² and 2 ζ ω of each commanded joint."""

    stiffness: Array
    damping: Array

    @staticmethod
    def of(joints: Joints, rate: float) -> Gains:
        """Return the gains that the settings give, or else the defaults."""
        omega = joints.setting("bandwidth", default_bandwidth(rate))
        return Gains(omega**2, 2 * joints.setting("damping_ratio") * omega)


@cache
def joint_inertias(nv: int, index: tuple[int, ...]) -> Callable[..., Any]:
    """Return a kernel from the flattened mass matrix to two inertias of each commanded joint.

    The apparent inertia, 1/(M⁻¹)ᵢᵢ, is what a joint feels while the others are free. Mᵢᵢ can be
    hundreds of times more, and gains scaled by it make light wrists ring.

    Joints that act together, as two aligned axes do, share one light link between them, so their
    gains add up. The shared inertia d divides the apparent one by the row sum of the normalised
    |M⁻¹|. By Gershgorin's theorem no eigenvalue of M⁻¹ diag(d) then exceeds 1: no mode of the arm
    is faster than the bandwidth.
    """

    def inertias(flat: list[Scalar]) -> tuple[list[Scalar], list[Scalar]]:
        factors = factorise([[flat[i * nv + j] for j in index] for i in index])
        inverse = [factors.solve(unit) for unit in unit_vectors(len(index))]
        apparent = [1 / row[i] for i, row in enumerate(inverse)]
        roots = [sqrt(inertia) for inertia in apparent]
        sums = [sum(abs(x) * root for x, root in zip(row, roots, strict=True)) for row in inverse]
        return apparent, [root / total for root, total in zip(roots, sums, strict=True)]

    return compile_kernel(inertias, {"mass_matrix": nv * nv})
