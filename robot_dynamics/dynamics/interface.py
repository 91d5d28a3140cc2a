"""`Dynamics`: the rigid-body dynamics of one model, whichever back end computes them."""

from __future__ import annotations

import copy
from collections.abc import Callable
from functools import partial
from typing import Any, cast

from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.arguments import Inputs, checked
from robot_dynamics.dynamics import inverse_kinematics
from robot_dynamics.dynamics.backends import make_backend
from robot_dynamics.dynamics.inverse_kinematics import IkResult
from robot_dynamics.dynamics.operational_space import operational_space_inertia
from robot_dynamics.dynamics.operations import OPERATIONS, Backend
from robot_dynamics.dynamics.singularity import REQUIREMENTS, require_motion
from robot_dynamics.dynamics.wrenches import Wrenches, with_wrench_efforts
from robot_dynamics.errors import InputError
from robot_dynamics.featherstone.mechanism import skeleton_of
from robot_dynamics.model.model import Model, link_frame, require_model, tree_of


class Dynamics:
    """Rigid-body dynamics, with rotor inertia and without joint friction, in SI units.

    Each vector has shape (n,), or (N, n) for a batch, and each result is a new array. A frame is a
    link's name. Twists and wrenches are linear first, at the frame's origin, in the world's axes.

    `backend` is "featherstone" (compiled), "pinocchio" or "reference" (uncompiled). A method
    compiles on its first call, so call it once before a control loop starts. With `tunable`, the
    inertias and gravity stay inputs of the kernels, and `with_model` compiles nothing.
    """

    def __init__(
        self, model: Model, backend: str = "featherstone", *, tunable: bool = False
    ) -> None:
        require_model(model, "Dynamics")
        require_motion(model)
        self._backend_name, self._tunable = backend, tunable
        self._adopt(model, make_backend(backend, model, tunable))

    def _adopt(self, model: Model, backend: Backend) -> None:
        self._model, self._backend = model, backend
        self._inputs: dict[tuple[str, str | None], Inputs] = {}
        self._shortcuts: dict[tuple[str, str | None], Callable[..., Any]] = {}
        for name in OPERATIONS:
            vars(self).pop(name, None)

    def __reduce__(self) -> tuple[Any, ...]:
        return partial(type(self), tunable=self._tunable), (self._model, self._backend_name)

    def __copy__(self) -> Dynamics:
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        other._adopt(self._model, self._backend)
        return other

    def __repr__(self) -> str:
        return f"<Dynamics of '{self._model.name}' on {self._backend_name}>"

    @property
    def model(self) -> Model:
        """The robot."""
        return self._model

    @property
    def backend(self) -> str:
        """The back end's name."""
        return self._backend_name

    def with_model(self, model: Model) -> Dynamics:
        """Return the dynamics of this robot with another payload, inertias, rotors or gravity."""
        ours, theirs = ((skeleton_of(m), tree_of(m).frames) for m in (self._model, model))
        if ours != theirs:
            raise InputError(
                f"robot '{model.name}' has other links or joints than '{self._model.name}': "
                "make a new Dynamics for it"
            )
        other = copy.copy(self)
        other._adopt(model, self._backend.with_model(model))
        return other

    def _call(self, name: str, *values: Any, frame: str | None = None) -> Array:
        shortcut = self._shortcuts.get((name, frame))
        return cast(Array, shortcut(*values) if shortcut else self._evaluate(name, frame, values))

    def _evaluate(self, name: str, frame: str | None, values: tuple[Any, ...]) -> Any:
        key = (name, frame)
        if key not in self._inputs:
            if name.startswith("frame_"):
                link_frame(self._model, cast(str, frame))
            if name in REQUIREMENTS:
                REQUIREMENTS[name](self._model)
            self._inputs[key] = OPERATIONS[name].inputs(self._model)
        arrays, rows = checked(self._inputs[key], values)
        result = self._backend.evaluate(name, frame, arrays, rows)
        if rows is None and key not in self._shortcuts:
            self._add_shortcuts(name, frame)
        return result

    def _add_shortcuts(self, name: str, frame: str | None) -> None:
        """Send later calls straight to machine code, which hands unusual ones back."""

        def otherwise(*values: Any) -> Any:
            return self._evaluate(name, frame, values)

        self._shortcuts[name, frame] = self._backend.shortcut(name, frame, otherwise)
        method = getattr(type(self), name)
        if frame is None and method is getattr(Dynamics, name):
            # The method's own Python frame would cost as much as the dynamics of an arm.
            vars(self)[name] = self._backend.shortcut(name, None, method.__get__(self))

    def inverse_dynamics(
        self, q: ArrayLike, v: ArrayLike, a: ArrayLike, wrenches: Wrenches | None = None
    ) -> Array:
        """Return tau = M(q) a + C(q, v) v + g(q) - Σ Jᵀ w, in N m or N.

        `wrenches` maps frames to the force and moment that the world applies there.
        """
        tau = self._call("inverse_dynamics", q, v, a)
        return tau if wrenches is None else with_wrench_efforts(self, q, tau, wrenches, -1.0)

    def forward_dynamics(
        self, q: ArrayLike, v: ArrayLike, tau: ArrayLike, wrenches: Wrenches | None = None
    ) -> Array:
        """Return a = M(q)⁻¹ (tau + Σ Jᵀ w - C(q, v) v - g(q))."""
        total = tau if wrenches is None else with_wrench_efforts(self, q, tau, wrenches, 1.0)
        return self._call("forward_dynamics", q, v, total)

    def mass_matrix(self, q: ArrayLike) -> Array:
        """Return M(q), nv by nv, with both triangles filled."""
        return self._call("mass_matrix", q)

    def inverse_mass_matrix(self, q: ArrayLike) -> Array:
        """Return M(q)⁻¹."""
        return self._call("inverse_mass_matrix", q)

    def gravity_torque(self, q: ArrayLike) -> Array:
        """Return g(q), the efforts that hold the robot still."""
        return self._call("gravity_torque", q)

    def coriolis_matrix(self, q: ArrayLike, v: ArrayLike) -> Array:
        """Return C(q, v) in Christoffel form, so that dM/dt - 2 C is skew-symmetric."""
        return self._call("coriolis_matrix", q, v)

    def inverse_dynamics_derivatives(
        self, q: ArrayLike, v: ArrayLike, a: ArrayLike
    ) -> tuple[Array, Array, Array]:
        """Return dtau/dq, dtau/dv and dtau/da, each nv by nv. q moves as in `integrate`."""
        by_q, by_v, by_a = self._call("inverse_dynamics_derivatives", q, v, a)
        return by_q, by_v, by_a

    def forward_dynamics_derivatives(
        self, q: ArrayLike, v: ArrayLike, tau: ArrayLike
    ) -> tuple[Array, Array, Array]:
        """Return da/dq, da/dv and da/dtau, each nv by nv. q moves as in `integrate`."""
        by_q, by_v, by_tau = self._call("forward_dynamics_derivatives", q, v, tau)
        return by_q, by_v, by_tau

    def frame_pose(self, q: ArrayLike, frame: str) -> Array:
        """Return the frame's pose in the world, as a 4 by 4 homogeneous matrix."""
        return self._call("frame_pose", q, frame=frame)

    def frame_jacobian(self, q: ArrayLike, frame: str) -> Array:
        """Return J(q), 6 by nv, for which J v is the frame's twist."""
        return self._call("frame_jacobian", q, frame=frame)

    def frame_bias_acceleration(self, q: ArrayLike, v: ArrayLike, frame: str) -> Array:
        """Return (dJ/dt) v. The frame's acceleration is J a plus this."""
        return self._call("frame_bias_acceleration", q, v, frame=frame)

    def operational_space_inertia(self, q: ArrayLike, frame: str) -> Array:
        """Return Λ = (J M⁻¹ Jᵀ)⁻¹, 6 by 6. It is zero along directions the frame cannot move in."""
        return operational_space_inertia(self.frame_jacobian(q, frame), self.inverse_mass_matrix(q))

    def center_of_mass(self, q: ArrayLike) -> Array:
        """Return the centre of mass of the moving links, in the world."""
        return self._call("center_of_mass", q)

    def centroidal_momentum(self, q: ArrayLike, v: ArrayLike) -> Array:
        """Return the linear momentum, then the angular momentum about the centre of mass."""
        return self._call("centroidal_momentum", q, v)

    def kinetic_energy(self, q: ArrayLike, v: ArrayLike) -> Any:
        """Return ½ vᵀ M(q) v in J: a float, or an array for a batch."""
        return self._call("kinetic_energy", q, v)

    def potential_energy(self, q: ArrayLike) -> Any:
        """Return -Σ m g · c over the moving links, in J: a float, or an array for a batch."""
        return self._call("potential_energy", q)

    def regressor(
        self, q: ArrayLike, v: ArrayLike, a: ArrayLike, v_ref: ArrayLike | None = None
    ) -> Array:
        """Return Y, with Y @ model.inertial_parameters = M a + C(q, v) v_ref + g, rotors aside.

        `v_ref` is Slotine and Li's reference velocity, and defaults to v.
        """
        return self._call("regressor", q, v, a, v if v_ref is None else v_ref)

    def integrate(self, q: ArrayLike, v: ArrayLike) -> Array:
        """Return where a velocity v, held for one second, takes q. Limits do not stop it."""
        return self._call("integrate", q, v)

    def difference(self, q0: ArrayLike, q1: ArrayLike) -> Array:
        """Return the v for which `integrate(q0, v)` is q1. Joint angles are not wrapped."""
        return self._call("difference", q0, q1)

    def inverse_kinematics(
        self,
        frame: str,
        target: ArrayLike,
        q0: ArrayLike | None = None,
        *,
        tolerance: float = 1e-8,
        max_iterations: int = 300,
    ) -> IkResult:
        """Search from q0, inside the limits, for a q that puts the frame on a point or 4 by 4 pose.

        Check `converged`: the search is local, so another q0 may reach what this one did not.
        """
        return inverse_kinematics.solve(self, frame, target, q0, tolerance, max_iterations)
