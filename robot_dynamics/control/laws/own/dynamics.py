"""The `dyn` that a law of one's own is given."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.dynamics.operations import OPERATIONS
from robot_dynamics.errors import InputError
from robot_dynamics.featherstone.factorisation import factorise, unit_vectors

CHECKED = {
    "inverse_dynamics": "rows",
    "gravity_torque": "rows",
    "regressor": "rows",
    "mass_matrix": "both",
    "coriolis_matrix": "both",
    "frame_jacobian": "columns",
    "frame_pose": "",
    "frame_bias_acceleration": "",
    "center_of_mass": "",
    "centroidal_momentum": "",
    "kinetic_energy": "",
    "potential_energy": "",
}
"""The operations that are cross-checked, and which axes of each result run over the joints."""


class CommandedDynamics:
    """The methods of `Dynamics` for one state of the commanded joints. The others stay as they are.

    `checked` gives an operation of the whole model, whose positions and velocities are now q and v.
    """

    def __init__(
        self, checked: Callable[..., Array], joints: Joints, q: Array, v: Array, others: Any = None
    ) -> None:
        self._checked, self._joints, self._whole, self._others = checked, joints, (q, v), others

    def __getattr__(self, name: str) -> Any:
        if name in CHECKED:
            return lambda *given, **named: self._operation(name, given, named)
        if name != "model" and self._joints.index.tolist() != list(range(len(self._whole[1]))):
            raise InputError(f"`dyn.{name}` needs 'joints' to be all of the robot's, in its order")
        return getattr(self._others, name)

    def inverse_mass_matrix(self, q: Array) -> Array:
        """Return M(q)⁻¹."""
        factors = factorise(self.mass_matrix(q).tolist())
        return np.array([factors.solve(unit) for unit in unit_vectors(len(q))])

    def forward_dynamics(self, q: Array, v: Array, tau: Array) -> Array:
        """Return a = M(q)⁻¹ (tau - C(q, v) v - g(q))."""
        bias = self.inverse_dynamics(q, v, np.zeros(len(v)))
        return np.asarray(self.inverse_mass_matrix(q) @ (tau - bias))

    def _operation(self, name: str, given: tuple[Any, ...], named: dict[str, Any]) -> Array:
        joints, vectors = self._joints, OPERATIONS[name].arguments
        names = vectors + ("frame",) * name.startswith("frame_")
        values = dict(zip(names, given, strict=False)) | named
        if "v_ref" in names and values.get("v_ref") is None:
            values["v_ref"] = values.get("v")
        if len(given) > len(names) or set(values) != set(names):
            raise InputError(f"in a law, `dyn.{name}` takes ({', '.join(names)})")
        q, v = self._whole
        for key in vectors:
            if (own := np.asarray(values[key], q.dtype)).shape != (joints.count,):
                raise InputError(
                    f"{key} has shape {own.shape} in `dyn.{name}`, not ({joints.count},)"
                )
            values[key] = joints.spread(own, {"q": q, "a": None}.get(key, v))
        result = self._checked(name, *(values[key] for key in names))
        if CHECKED[name] in ("rows", "both"):
            result = result[joints.index]
        return result[:, joints.index] if CHECKED[name] in ("columns", "both") else result[()]
