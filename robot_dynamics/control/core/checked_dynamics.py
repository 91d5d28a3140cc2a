"""Dynamics computed by one back end and checked by the other, call by call."""

from __future__ import annotations

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.dynamics.pinocchio_backend import PinocchioBackend
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.model.model import Model, tree_of

# Rounding alone gives about 1e-13, and no motor can tell 1e-6.
_ABSOLUTE = _RELATIVE = 1e-6
_FASTER_AS_LISTS = 32
_EFFORTS = ("inverse_dynamics", "gravity_torque")


class Disagreement(RobotDynamicsError):
    """Pinocchio and Featherstone give different results, so neither can be trusted."""


@dataclass
class _Record:
    largest: float = 0.0
    unremarkable: float = 0.0
    """A distance between the results up to this is neither a disagreement nor a new record."""


class CheckedDynamics:
    """Both back ends for one model. Its inertias can change with no recompile."""

    def __init__(self, model: Model, backend: str) -> None:
        self.backend = backend
        self.featherstone = Dynamics(model, "featherstone", tunable=True)
        # Not through `Dynamics`, whose checks of the arguments cost more than Pinocchio does.
        self.pinocchio = PinocchioBackend(model)
        self._record = _Record()

    @property
    def largest_difference(self) -> float:
        """The largest difference between the back ends so far."""
        return self._record.largest

    def with_model(self, model: Model) -> CheckedDynamics:
        """Return the same for the model with other inertias."""
        edited = copy.copy(self)
        edited.featherstone = self.featherstone.with_model(model)
        edited.pinocchio = self.pinocchio.with_model(model)
        return edited

    def checked(self, operation: str, *example: Any) -> Callable[..., Array]:
        """Return an operation that raises `Disagreement` instead of giving a doubtful result.

        It takes one state as float64 arrays, with no argument left out. It is called once on
        `example`, so that it compiles now and not in a tick.
        """
        for dynamics in (self.featherstone, self.pinocchio):
            size = getattr(dynamics, operation)(*example).size
        ours, theirs = getattr(self.featherstone, operation), getattr(self.pinocchio, operation)
        record, use_ours = self._record, self.backend == "featherstone"

        def call(*arguments: Any) -> Array:
            featherstone: Array = ours(*arguments)
            pinocchio: Array = theirs(*arguments)
            distance = math.dist(featherstone.ravel().tolist(), pinocchio.ravel().tolist())
            if not distance <= record.unremarkable:
                self._examine(operation, featherstone, pinocchio)
            return featherstone if use_ours else pinocchio

        def call_large(*arguments: Any) -> Array:
            featherstone: Array = ours(*arguments)
            pinocchio: Array = theirs(*arguments)
            gaps = (featherstone - pinocchio).ravel()
            bound = record.unremarkable
            if not -bound <= gaps[gaps.argmin()] <= gaps[gaps.argmax()] <= bound:
                self._examine(operation, featherstone, pinocchio)
            return featherstone if use_ours else pinocchio

        return call if size <= _FASTER_AS_LISTS else call_large

    def _examine(self, operation: str, featherstone: Array, pinocchio: Array) -> None:
        gaps = np.abs(featherstone - pinocchio).ravel()
        worst = int(gaps.argmax())
        gap, record = float(gaps[worst]), self._record
        if gap > record.largest:
            record.largest = gap
            record.unremarkable = min(gap, _ABSOLUTE)
        if gap <= _ABSOLUTE or gap <= _RELATIVE * np.abs(pinocchio).max() < np.inf:
            return
        names = tree_of(self.featherstone.model).velocity_names
        where = f"joint '{names[worst]}'" if operation in _EFFORTS else f"entry {worst}"
        raise Disagreement(
            f"the back ends disagree on the {operation.replace('_', ' ')} of {where}: Pinocchio "
            f"gives {pinocchio.flat[worst]:.9g} and Featherstone {featherstone.flat[worst]:.9g}. "
            "Run `robot-dynamics check` on the robot"
        )
