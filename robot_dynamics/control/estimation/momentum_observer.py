"""External joint torque from the change of momentum, with no need for accelerations."""

from __future__ import annotations

import math

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics

# Below this speed a joint may be sticking, and the direction of its friction is unknown.
_SLIDING_SPEED = 1e-3


class MomentumObserver:
    """De Luca's observer. With the momentum p = M(q) v,

        dp/dt = tau + tau_ext + C(q, v)ᵀ v - g(q) - friction(v).

    What the known terms leave of each step's change in p is the external torque. It passes
    through a first-order filter of `bandwidth` rad/s, discretised exactly, so that no step is too
    long to be stable. Errors of the model show up as external torque.
    """

    def __init__(self, dynamics: Dynamics, bandwidth: float = 50.0) -> None:
        self.bandwidth = bandwidth
        self.reset()
        self._residual: Array = np.zeros(dynamics.model.nv)
        self.dynamics = dynamics

    def reset(self) -> None:
        """Forget the past, as after a gap or a jump in the states."""
        self._state: tuple[Array, Array] | None = None

    @property
    def dynamics(self) -> Dynamics:
        """The robot. It can be replaced between steps, as for a new payload."""
        return self._dynamics

    @dynamics.setter
    def dynamics(self, dynamics: Dynamics) -> None:
        model = dynamics.model
        self._dynamics, self._coulomb, self._viscous = dynamics, model.friction, model.damping
        # The last momentum is taken anew, or the change of model would pass for an impact.
        self._terms = self._evaluate(*(self._state or (model.neutral(), np.zeros(model.nv))))

    def update(self, q: Array, v: Array, tau: Array, dt: float) -> Array:
        """Return the external torque on the robot. The motors gave `tau` over the last `dt`."""
        last_momentum, last_drift = self._terms
        self._terms = momentum, drift = self._evaluate(q, v)
        if self._state is None:
            self._residual = np.zeros_like(v)
        elif dt > 0:
            unexplained = (momentum - last_momentum) / dt - 0.5 * (drift + last_drift) - tau
            gain = -math.expm1(-self.bandwidth * dt)
            self._residual = self._residual + gain * (unexplained - self._residual)
        self._state = (q.copy(), v.copy())
        return self._residual.copy()

    def _evaluate(self, q: Array, v: Array) -> tuple[Array, Array]:
        """Return p, and the part of dp/dt that depends on the state alone."""
        dynamics = self._dynamics
        sliding = v / np.maximum(np.abs(v), _SLIDING_SPEED)
        friction = self._coulomb * sliding + self._viscous * v
        drift = v.dot(dynamics.coriolis_matrix(q, v)) - dynamics.gravity_torque(q) - friction
        return dynamics.mass_matrix(q).dot(v), drift
