"""Keeping the momentum of a robot that touches nothing.

Projecting a joint onto its stop, or zeroing its speed as it sticks, is internal. It must neither
shift the centre of mass nor push the robot as a whole.
"""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.model.model import Model, tree_of
from robot_dynamics.model.tree import WORLD

_ROUNDING = 1e-13


def has_one_free_base(model: Model) -> bool:
    """Tell whether one floating joint carries every body."""
    return [body.kind for body in tree_of(model).bodies if body.parent == WORLD] == ["floating"]


def restore_momentum(
    dynamics: Dynamics, start: tuple[Array, Array], h: float, q: Array, v: Array
) -> None:
    """Move the base in q and v, so that gravity alone has acted in the time h since `start`.

    c⁺ = c + h p/m + h² g/2 and p⁺ = p + h m g, and the angular momentum about c stays.
    """
    model, momentum = dynamics.model, dynamics.centroidal_momentum(*start)
    mass, gained = (
        sum(body.inertia.mass for body in tree_of(model).bodies),
        h * np.array(model.gravity),
    )
    center = dynamics.center_of_mass(start[0]) + h * (momentum[:3] / mass + gained / 2)
    q[:3] += (center - dynamics.center_of_mass(q)) @ tree_of(model).bodies[0].X_PJ.rotation
    momentum[:3] += mass * gained
    lacking = momentum - dynamics.centroidal_momentum(q, v)
    if lacking @ lacking > _ROUNDING**2:
        of_base = [dynamics.centroidal_momentum(q, twist) for twist in np.eye(6, len(v))]
        v[:6] += np.linalg.solve(np.transpose(of_base), lacking)
