"""The dynamics of one state, computed by Pinocchio.

Mimic joints are free in Pinocchio's model and are folded here: with v' = G v, efforts become
Gᵀ tau' and matrices Gᵀ M' G.
"""

from __future__ import annotations

import copy
import math
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.pinocchio_model import build_skeleton, coupling_of, with_masses
from robot_dynamics.dynamics.pinocchio_reading import pin
from robot_dynamics.errors import ModelError
from robot_dynamics.model.model import Model, tree_of

_WORLD_AXES = pin.ReferenceFrame.LOCAL_WORLD_ALIGNED
# Pinocchio's working memory holds tensors of second derivatives, which take 64 nv³ bytes.
_MAX_COORDINATES = 320

UNFOLDED = (
    "inverse_dynamics",
    "gravity_torque",
    "mass_matrix",
    "frame_jacobian",
    "frame_pose",
    "frame_bias_acceleration",
)


class _Scratch(threading.local):
    """Pinocchio's working memory, one for each thread."""

    def __init__(self, model: Any) -> None:
        self.data = model.createData()


def _inverse(M: Array) -> Array:
    try:
        return np.asarray(np.linalg.inv(M), dtype=float)
    except np.linalg.LinAlgError:
        return np.full_like(M, np.nan)


class PinocchioBackend:
    """Each operation of `Dynamics` for one state, given as float64 vectors of the right length."""

    def __init__(self, model: Model) -> None:
        self._source = (model.source, model.floating_base)
        self._skeleton = build_skeleton(model)
        self._model = with_masses(self._skeleton, model)
        if self._model.nv > _MAX_COORDINATES:
            raise ModelError(
                f"robot '{model.name}' has {self._model.nv} moving axes, for which Pinocchio would "
                f"take {64e-9 * self._model.nv**3:.0f} GB of memory. Above {_MAX_COORDINATES}, "
                "use the featherstone back end alone."
            )
        self._scratch = _Scratch(self._model)
        self.coupling = coupling_of(self._skeleton, model)
        self._G = self.coupling.G if self._model.nv > model.nv else None
        self._floating = [body for body in tree_of(model).bodies if body.kind == "floating"]

    def with_model(self, model: Model) -> PinocchioBackend:
        """Return the back end of an edited model, without reading the file again."""
        if (model.source, model.floating_base) != self._source:
            return PinocchioBackend(model)
        edited = copy.copy(self)
        edited._model = with_masses(self._skeleton, model)
        return edited

    def unfolded(self, name: str, frame: str | None) -> Callable[..., Array]:
        """Return one of `UNFOLDED` with the least Python around it, for one thread at a time.

        It takes and gives Pinocchio's own coordinates. A matrix comes row by row, and a
        result may be overwritten by the next call.
        """
        model, data = self._model, self._model.createData()
        index, rest = self._skeleton.frames[frame] if frame else 0, np.zeros(model.nv)

        def frame_pose(q: Array) -> Any:
            pin.forwardKinematics(model, data, q)
            return pin.updateFramePlacement(model, data, index).homogeneous.ravel()

        def frame_bias_acceleration(q: Array, v: Array) -> Any:
            pin.forwardKinematics(model, data, q, v, rest)
            return pin.getFrameClassicalAcceleration(model, data, index, _WORLD_AXES).vector.copy()

        functions: tuple[Callable[..., Array], ...] = (
            partial(pin.rnea, model, data),
            partial(pin.computeGeneralizedGravity, model, data),
            lambda q: pin.crba(model, data, q).ravel(),
            lambda q: pin.computeFrameJacobian(model, data, q, index, _WORLD_AXES).ravel(),
            frame_pose,
            frame_bias_acceleration,
        )
        return functions[UNFOLDED.index(name)]

    def _q(self, q: Array) -> Array:
        for body in self._floating:
            q = q.copy()
            quaternion = q[body.q_index + 3 : body.q_index + 7]
            quaternion /= math.hypot(*quaternion) or math.nan
        if self._G is not None:
            q = self.coupling.G_q.dot(q) + self.coupling.offset
        return q

    def _v(self, v: Array) -> Array:
        return v if self._G is None else self._G.dot(v)

    def _efforts(self, tau: Array) -> Array:
        return tau.copy() if self._G is None else tau.dot(self._G)

    def _matrix(self, M: Array) -> Array:
        square = M.reshape(self._model.nv, self._model.nv)
        return square.copy() if self._G is None else self._G.T.dot(square).dot(self._G)

    def _run(self, algorithm: Any, q: Array, *rates: Array) -> Any:
        return algorithm(self._model, self._scratch.data, self._q(q), *map(self._v, rates))

    def inverse_dynamics(self, q: Array, v: Array, a: Array) -> Array:
        """Return tau = M a + C v + g."""
        G, data = self._G, self._scratch.data
        if G is None:
            tau: Array = pin.rnea(self._model, data, self._q(q) if self._floating else q, v, a)
            return tau.copy()
        return self._efforts(pin.rnea(self._model, data, self._q(q), G.dot(v), G.dot(a)))

    def forward_dynamics(self, q: Array, v: Array, tau: Array) -> Array:
        """Return a = M⁻¹ (tau - C v - g)."""
        if self._G is None:
            return np.array(self._run(pin.aba, q, v, tau))
        return self.inverse_mass_matrix(q) @ (tau - self.inverse_dynamics(q, v, np.zeros_like(v)))

    def mass_matrix(self, q: Array) -> Array:
        """Return M(q)."""
        return self._matrix(self._run(pin.crba, q))

    def inverse_mass_matrix(self, q: Array) -> Array:
        """Return M(q)⁻¹."""
        if self._G is None:
            return self._matrix(self._run(pin.computeMinverse, q))
        return _inverse(self.mass_matrix(q))

    def gravity_torque(self, q: Array) -> Array:
        """Return g(q)."""
        return self._efforts(
            pin.computeGeneralizedGravity(self._model, self._scratch.data, self._q(q))
        )

    def coriolis_matrix(self, q: Array, v: Array) -> Array:
        """Return C(q, v) in Christoffel form."""
        return self._matrix(self._run(pin.computeCoriolisMatrix, q, v))

    def inverse_dynamics_derivatives(self, q: Array, v: Array, a: Array) -> tuple[Array, ...]:
        """Return dtau/dq, dtau/dv and dtau/da."""
        return tuple(map(self._matrix, self._run(pin.computeRNEADerivatives, q, v, a)))

    def forward_dynamics_derivatives(self, q: Array, v: Array, tau: Array) -> tuple[Array, ...]:
        """Return da/dq, da/dv and da/dtau."""
        if self._G is None:
            return tuple(map(self._matrix, self._run(pin.computeABADerivatives, q, v, tau)))
        by_q, by_v, M = self.inverse_dynamics_derivatives(q, v, self.forward_dynamics(q, v, tau))
        inverse = _inverse(M)
        return -inverse @ by_q, -inverse @ by_v, inverse

    def frame_pose(self, q: Array, frame: str) -> Array:
        """Return a link's pose in the world as a 4 by 4 matrix."""
        self._run(pin.forwardKinematics, q)
        index = self._skeleton.frames[frame]
        pose = pin.updateFramePlacement(self._model, self._scratch.data, index)
        return np.array(pose.homogeneous, order="C")

    def frame_jacobian(self, q: Array, frame: str) -> Array:
        """Return the Jacobian of a link's twist, at its origin and in the world's axes."""
        data, index = self._scratch.data, self._skeleton.frames[frame]
        J = pin.computeFrameJacobian(self._model, data, self._q(q), index, _WORLD_AXES)
        return self._efforts(J.reshape(6, self._model.nv))

    def frame_bias_acceleration(self, q: Array, v: Array, frame: str) -> Array:
        """Return (dJ/dt) v."""
        self._run(pin.forwardKinematics, q, v, np.zeros(len(v)))
        data, index = self._scratch.data, self._skeleton.frames[frame]
        acceleration = pin.getFrameClassicalAcceleration(self._model, data, index, _WORLD_AXES)
        return np.array(acceleration.vector)

    def center_of_mass(self, q: Array) -> Array:
        """Return the moving bodies' centre of mass."""
        return np.array(self._run(pin.centerOfMass, q))

    def centroidal_momentum(self, q: Array, v: Array) -> Array:
        """Return the linear momentum, then the angular one about the centre of mass."""
        return np.array(self._run(pin.computeCentroidalMomentum, q, v).vector)

    def kinetic_energy(self, q: Array, v: Array) -> float:
        """Return ½ vᵀ M v."""
        # computeKineticEnergy leaves out the rotor of a joint whose axis is not x, y or z.
        return float(v @ self.mass_matrix(q) @ v / 2)

    def potential_energy(self, q: Array) -> float:
        """Return the moving bodies' energy in gravity."""
        return float(self._run(pin.computePotentialEnergy, q))

    def regressor(self, q: Array, v: Array, a: Array, v_ref: Array) -> Array:
        """Return Y, with Y π = M a + C(q, v) v_ref + g.

        Pinocchio has it for v_ref = v. The part of C(v) w that is symmetric in v and w follows by
        polarisation. The rest is M times half the Lie bracket, which only floating joints have.
        """

        def classical(velocity: Array, acceleration: Array) -> Array:
            Y = self._run(pin.computeJointTorqueRegressor, q, velocity, acceleration)
            Y = Y.reshape(self._model.nv, 10 * (self._model.njoints - 1))
            return np.array(Y, order="C") if self._G is None else self._G.T.dot(Y)

        if v is v_ref or np.array_equal(v, v_ref):
            return classical(v, a)
        a, rest = a.copy(), np.zeros_like(v)
        for body in self._floating:
            at = slice(body.v_index, body.v_index + 6)
            a[at] += 0.5 * pin.Motion(v[at]).cross(pin.Motion(v_ref[at])).vector
        return (
            classical((v + v_ref) / 2, a) - classical((v - v_ref) / 2, rest) + classical(rest, rest)
        )

    def integrate(self, q: Array, v: Array) -> Array:
        """Return the configuration reached from q by moving at v for unit time."""
        return np.array(pin.integrate(self._model, self._q(q), self._v(v))[self.coupling.own_q])

    def difference(self, q0: Array, q1: Array) -> Array:
        """Return the velocity that `integrate` takes from q0 to q1."""
        return np.array(pin.difference(self._model, self._q(q0), self._q(q1))[self.coupling.own_v])
