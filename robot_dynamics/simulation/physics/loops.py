"""The dynamics of a mechanism with closed loops."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.simulation.physics.constraints import Constraints, pseudo_inverse
from robot_dynamics.simulation.scene import Scene
from robot_dynamics.simulation.scene_file import SceneSource, scene_of
from robot_dynamics.simulation.vectors import finite_vector

_ASSEMBLY_TOLERANCE = 1e-12
_MAX_GAP = 1e-6
_MAX_DISPLACEMENT = 0.3
# Relative size of a singular value that only says that a row is redundant.
_RANK_TOLERANCE = 1e-7


class ClosedLoops:
    """M(q) a + C(q, v) v + g(q) = tau + Jᵀ λ, subject to J a + J' v = 0.

    As in `Dynamics`, friction is left out. Redundant rows, as a planar loop has, do no harm.
    """

    def __init__(self, model: Model, scene: SceneSource = None) -> None:
        scene = scene_of(model, scene)
        if not scene.loops:
            raise InputError(f"robot '{model.name}' has no loops: declare them in its scene")
        self.model = model
        self.actuated = scene.actuated(model)
        """The joints with a motor, in the order of the efforts."""
        self._scene = scene
        self._dynamics = Dynamics(model, tunable=True)
        self._constraints = Constraints(model, Scene(loops=scene.loops))
        self._driven = [model.v_index(name) for name in self.actuated]
        self._passive = [i for i in range(model.nv) if i not in self._driven]

    def gap(self, q: ArrayLike) -> float:
        """Return how far the most open loop is from closed, in m."""
        return float(np.linalg.norm(self._at(q)[0].reshape(-1, 3), axis=1).max())

    def assemble(self, q: ArrayLike) -> Array:
        """Return q with the passive joints moved so that the loops close, by Newton's method.

        A linkage can close in several ways, and q's passive joints are the guess that picks one.
        Where no joint is passive, all may move.
        """
        model, q = self.model, finite_vector(q, self.model.nq, "q")
        movable = self._passive if self._scene.passive else slice(None)
        limited = [model.q_index(name) for name in model.joint_names]
        for _ in range(100):
            gaps, J = self._constraints.at(q)
            if np.abs(gaps).max() < _ASSEMBLY_TOLERANCE:
                break
            step = np.zeros(model.nv)
            step[movable] = np.linalg.lstsq(J[:, movable], -gaps, rcond=_RANK_TOLERANCE)[0]
            q = self._dynamics.integrate(q, step / max(1, np.abs(step).max() / _MAX_DISPLACEMENT))
            q[limited] = np.clip(q[limited], model.lower_limits, model.upper_limits)
        self._closed_jacobian(q, "check its anchors, or start from a pose nearer to a closed one")
        return q

    def motion(self, q: ArrayLike, v: ArrayLike, a: ArrayLike) -> tuple[Array, Array]:
        """Return every joint's velocity and acceleration, given those of the `actuated` joints."""
        J = self._closed_jacobian(q)
        velocity = self._completed(J, finite_vector(v, len(self._driven), "v"), np.zeros(len(J)))
        given = finite_vector(a, len(self._driven), "a")
        return velocity, self._completed(J, given, self._bias(q, velocity))

    def forward_dynamics(self, q: ArrayLike, v: ArrayLike, effort: ArrayLike) -> Array:
        """Return every joint's acceleration under the efforts of the `actuated` joints."""
        tau = np.zeros(self.model.nv)
        tau[self._driven] = finite_vector(effort, len(self._driven), "effort")
        J = self._closed_jacobian(q)
        free = self._dynamics.forward_dynamics(q, v, tau)
        response = J @ self._dynamics.inverse_mass_matrix(q)
        force = -pseudo_inverse(response @ J.T) @ (J @ free + self._bias(q, v))
        return np.asarray(free + force @ response)

    def inverse_dynamics(self, q: ArrayLike, v: ArrayLike, a: ArrayLike) -> Array:
        """Return the efforts of the `actuated` joints for a motion of all joints.

        With G a basis of the motions that the loops allow, Gᵀ tau = Gᵀ (M a + C v + g). Where
        there are more motors than freedoms, these are the efforts of least norm.
        """
        J, tree = self._closed_jacobian(q), self._dynamics.inverse_dynamics(q, v, a)
        v, a = finite_vector(v, self.model.nv, "v"), finite_vector(a, self.model.nv, "a")
        for name, x, bias in (("v", v, 0.0), ("a", a, self._bias(q, v))):
            if np.abs(J @ x + bias).max() > _MAX_GAP * (1 + np.abs(x).max()):
                raise InputError(f"{name} would pull a loop open: take it from motion(q, v, a)")
        _, values, directions = np.linalg.svd(J)
        G = directions[np.sum(values > _RANK_TOLERANCE * values[0]) :].T
        efforts = np.linalg.lstsq(G[self._driven].T, G.T @ tree, rcond=_RANK_TOLERANCE)[0]
        lacking = efforts @ G[self._driven] - tree @ G
        if np.linalg.norm(lacking) > _MAX_GAP * (1 + np.linalg.norm(tree)):
            raise self._cannot_drive()
        return np.asarray(efforts)

    def _at(self, q: ArrayLike) -> tuple[Array, Array]:
        gaps, J = self._constraints.at(finite_vector(q, self.model.nq, "q"))
        return gaps, J

    def _closed_jacobian(self, q: ArrayLike, remedy: str = "close it with assemble(q)") -> Array:
        gaps, J = self._at(q)
        if (widest := np.abs(gaps)).max() > _MAX_GAP:
            loop = self._constraints.loop_of(int(widest.argmax()))
            raise InputError(
                f"the loop between '{loop.first.link}' and '{loop.second.link}' is open by "
                f"{self.gap(q):.3g} m: {remedy}"
            )
        return J

    def _completed(self, J: Array, given: Array, bias: Array) -> Array:
        """Return the x with J x + bias = 0 whose actuated entries are `given`."""
        x = np.zeros(self.model.nv)
        x[self._driven] = given
        x[self._passive] = np.linalg.lstsq(
            J[:, self._passive], -bias - J @ x, rcond=_RANK_TOLERANCE
        )[0]
        if np.abs(J @ x + bias).max() > _MAX_GAP * (1 + np.abs(x).max()):
            raise self._cannot_drive()
        return x

    def _cannot_drive(self) -> InputError:
        return InputError(
            f"the actuated joints ({', '.join(self.actuated) or 'none'}) cannot make that motion: "
            "the linkage is at a dead point, or its freedoms and its motors differ in number"
        )

    def _bias(self, q: ArrayLike, v: ArrayLike) -> Array:
        state = finite_vector(q, self.model.nq, "q"), finite_vector(v, self.model.nv, "v")
        return np.asarray(self._constraints.loop_bias(*state))
