"""External joint torque from the change of momentum, with no need for accelerations.

This is De Luca's observer. With the momentum p = M(q) v,

    dp/dt = tau + tau_ext + drift,    drift = C(q, v)ᵀ v - g(q) - friction(v).

What the known terms leave of each step's change in p is the external torque, in N m. It passes
through a first-order filter, discretised exactly, so that no step is too long to be stable. Errors
of the model show up as external torque.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import maximum, where
from robot_dynamics.dynamics.interface import Dynamics

BANDWIDTH = 50.0
# Below this speed a joint may be sticking, and the direction of its friction is unknown.
_SLIDING_SPEED = 1e-3


def friction(v: Array, coulomb: Array, viscous: Array) -> Array:
    """Return the friction that the observer expects."""
    return np.asarray(coulomb * v / maximum(abs(v), _SLIDING_SPEED) + viscous * v)


class Momentum(NamedTuple):
    """The observer's memory, over any scalar."""

    p: Array
    drift: Array
    external: Array
    primed: Scalar = 0.0
    """The flag of p and drift being those of the state before."""

    @staticmethod
    def blank(count: int) -> Momentum:
        """Return the memory with no past."""
        return Momentum(*np.zeros((3, count)))

    def after(self, p: Array, drift: Array, tau: Array, dt: Scalar, gain: Scalar) -> Momentum:
        """Return it after the motors gave tau for dt. The gain is 1 - exp(-bandwidth · dt)."""
        unexplained = (p - self.p) / dt - 0.5 * (drift + self.drift) - tau
        external = self.external + gain * (unexplained - self.external)
        return Momentum(p, drift, where(self.primed, external, self.external), 1.0)


class MomentumObserver:
    """The observer of a whole robot, called from Python, with `bandwidth` in rad/s."""

    def __init__(self, dynamics: Dynamics, bandwidth: float = BANDWIDTH) -> None:
        self.bandwidth, self._dynamics = bandwidth, dynamics
        self._state = (dynamics.model.neutral(), np.zeros(dynamics.model.nv))
        self.reset()
        self.dynamics = dynamics

    def reset(self) -> None:
        """Forget the past, as after a gap or a jump in the states."""
        self._memory = Momentum.blank(self._dynamics.model.nv)

    @property
    def dynamics(self) -> Dynamics:
        """The robot. It can be replaced between steps, as for a new payload."""
        return self._dynamics

    @dynamics.setter
    def dynamics(self, dynamics: Dynamics) -> None:
        model = dynamics.model
        self._dynamics, self._friction = dynamics, (model.friction, model.damping)
        # The last momentum is taken anew, or the change of model would pass for an impact.
        self._memory = Momentum(*self._terms(*self._state), *self._memory[2:])

    def update(self, q: Array, v: Array, tau: Array, dt: float) -> Array:
        """Return the external torque on the robot. The motors gave `tau` over the last `dt`."""
        dt, gain = (dt, -math.expm1(-self.bandwidth * dt)) if dt > 0 else (1.0, 0.0)
        self._memory = self._memory.after(*self._terms(q, v), tau, dt, gain)
        self._state = (q.copy(), v.copy())
        return self._memory.external.copy()

    def _terms(self, q: Array, v: Array) -> tuple[Array, Array]:
        dynamics = self._dynamics
        drift = v.dot(dynamics.coriolis_matrix(q, v)) - dynamics.gravity_torque(q)
        return dynamics.mass_matrix(q).dot(v), drift - friction(v, *self._friction)
