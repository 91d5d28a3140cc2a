"""What every back end computes: each operation's arguments, and its Featherstone source."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.featherstone import centroidal, energy, frames
from robot_dynamics.featherstone.configuration import integrate
from robot_dynamics.featherstone.coriolis import coriolis_matrix
from robot_dynamics.featherstone.crba import crba
from robot_dynamics.featherstone.derivatives import forward_dynamics_derivatives, rnea_derivatives
from robot_dynamics.featherstone.forward_dynamics import forward_dynamics, inverse_mass_matrix
from robot_dynamics.featherstone.regressor import regressor
from robot_dynamics.featherstone.rnea import gravity_torque, rnea
from robot_dynamics.model.model import Model

Arrays = Sequence[NDArray[Any]]


@dataclass(frozen=True)
class Operation:
    """A function of a mechanism, then these vectors, then perhaps a frame."""

    arguments: tuple[str, ...]
    source: Callable[..., Any] | None = None
    """None for `difference`, whose arctangent cannot be traced."""
    regroups: bool = False
    """Whether it depends on the inertias only through M, C and g."""

    def inputs(self, model: Model) -> tuple[tuple[str, int], ...]:
        """Return each argument's name and length."""
        return tuple((x, model.nq if x.startswith("q") else model.nv) for x in self.arguments)


OPERATIONS = {
    "inverse_dynamics": Operation(("q", "v", "a"), rnea, regroups=True),
    "forward_dynamics": Operation(("q", "v", "tau"), forward_dynamics, regroups=True),
    "mass_matrix": Operation(("q",), crba, regroups=True),
    "inverse_mass_matrix": Operation(("q",), inverse_mass_matrix, regroups=True),
    "gravity_torque": Operation(("q",), gravity_torque, regroups=True),
    "coriolis_matrix": Operation(("q", "v"), coriolis_matrix, regroups=True),
    "inverse_dynamics_derivatives": Operation(("q", "v", "a"), rnea_derivatives, regroups=True),
    "forward_dynamics_derivatives": Operation(
        ("q", "v", "tau"), forward_dynamics_derivatives, regroups=True
    ),
    "frame_pose": Operation(("q",), frames.frame_pose),
    "frame_jacobian": Operation(("q",), frames.frame_jacobian),
    "frame_bias_acceleration": Operation(("q", "v"), frames.frame_bias_acceleration),
    "center_of_mass": Operation(("q",), centroidal.center_of_mass),
    "centroidal_momentum": Operation(("q", "v"), centroidal.centroidal_momentum),
    "kinetic_energy": Operation(("q", "v"), energy.kinetic_energy),
    "potential_energy": Operation(("q",), energy.potential_energy),
    "regressor": Operation(("q", "v", "a", "v_ref"), regressor),
    "integrate": Operation(("q", "v"), integrate),
    "difference": Operation(("q0", "q1")),
}


class Backend(Protocol):
    """One way of computing the operations for one model."""

    def evaluate(self, name: str, frame: str | None, arrays: Arrays, rows: int | None) -> Any:
        """Return the result for checked arrays: one state, or a batch of `rows`."""

    def shortcut(
        self, name: str, frame: str | None, otherwise: Callable[..., Any]
    ) -> Callable[..., Any]:
        """Return a quicker way in for one state that leaves other calls to `otherwise`, or that."""

    def with_model(self, model: Model) -> Backend:
        """Return this back end for a model with the same kinematics."""


class Kinematics(Protocol):
    """The part of `Dynamics` that wrenches and inverse kinematics are built on."""

    @property
    def model(self) -> Model:
        """The robot."""

    def frame_pose(self, q: ArrayLike, frame: str) -> Array:
        """Return the frame's pose in the world, 4 by 4."""

    def frame_jacobian(self, q: ArrayLike, frame: str) -> Array:
        """Return J(q), 6 by nv."""

    def integrate(self, q: ArrayLike, v: ArrayLike) -> Array:
        """Return where a velocity v, held for one second, takes q."""


def row_by_row(function: Callable[..., Any], arrays: Arrays, rows: int | None) -> Any:
    """Return a function of one state applied to one state, or stacked over a batch."""
    if rows is None:
        return function(*arrays)

    def result(row: int) -> Any:
        picked = (a if a.ndim == 1 else a[row] if rows else np.ones(a.shape[1]) for a in arrays)
        return function(*(np.ascontiguousarray(a, dtype=np.float64) for a in picked))

    first = result(0)  # for an empty batch, only to learn the shapes
    several = isinstance(first, tuple)
    stacks = [np.empty((rows, *np.shape(part))) for part in (first if several else [first])]
    for row in range(rows):
        parts = result(row) if row else first
        for stack, part in zip(stacks, parts if several else [parts], strict=True):
            stack[row] = part
    return tuple(stacks) if several else stacks[0]
