"""The compiled kernels of one robot."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

from robot_dynamics import featherstone
from robot_dynamics.compiler.fingerprint import digest, source_digest
from robot_dynamics.compiler.kernel import Kernel
from robot_dynamics.dynamics.operations import OPERATIONS
from robot_dynamics.featherstone.frames import frame_of
from robot_dynamics.featherstone.mechanism import Vector, mechanism_of, skeleton_of, tunable_values
from robot_dynamics.featherstone.regrouping import regrouped
from robot_dynamics.model.model import Model

# Nodes of a program that grows faster than the robot does: some ten seconds of compiling.
BUDGET = 150_000

_QUADRATIC = (
    "mass_matrix",
    "inverse_mass_matrix",
    "coriolis_matrix",
    "inverse_dynamics_derivatives",
    "regressor",
)


class Kernels:
    """Makes each kernel once.

    Tunable kernels take `tunable_values(model)` as their last input, so they serve every model with
    these kinematics. The others have those numbers folded in, which about halves their work.
    """

    def __init__(self, model: Model, tunable: bool) -> None:
        self._model, self.tunable = model, tunable
        self._mechanism = skeleton_of(model) if tunable else mechanism_of(model)
        self._made: dict[object, Kernel] = {}

    @cached_property
    def _identity(self) -> str:
        folders = (Path(featherstone.__file__).parent, Path(__file__).parent)
        return digest(self._mechanism, self.tunable, *map(source_digest, folders))

    def of(
        self,
        source: Callable[..., Any],
        inputs: Mapping[str, int],
        *constants: object,
        regroups: bool = False,
        budget: float = math.inf,
    ) -> Kernel:
        """Return the kernel of `source(mechanism, *inputs, *constants)`.

        `source` is a module-level function, and the repr of a constant tells it from any other.
        """
        key = (source, constants)
        if key not in self._made:

            def function(*vectors: Vector) -> Any:
                if self.tunable:
                    mechanism = self._mechanism.with_parameters(vectors[-1])
                    return source(mechanism, *vectors[:-1], *constants)
                mechanism = regrouped(self._mechanism) if regroups else self._mechanism
                return source(mechanism, *vectors, *constants)

            if self.tunable:
                inputs = {**inputs, "parameters": len(tunable_values(self._model))}
            home = source_digest(Path(inspect.getfile(source)).parent)
            identity = digest(self._identity, home, source.__qualname__, inputs, constants)
            self._made[key] = Kernel(function, inputs, identity, budget)
        return self._made[key]

    def operation(self, name: str, frame: str | None = None) -> Kernel:
        """Return the kernel of one of `OPERATIONS`."""
        if (name, frame) not in self._made:
            operation = OPERATIONS[name]
            assert operation.source is not None
            factorises = name == "forward_dynamics_derivatives" or (
                name == "forward_dynamics" and self._mechanism.is_coupled
            )
            self._made[name, frame] = self.of(
                operation.source,
                dict(operation.inputs(self._model)),
                *([] if frame is None else [frame_of(self._model, frame)]),
                regroups=operation.regroups,
                budget=BUDGET if factorises or name in _QUADRATIC else math.inf,
            )
        return self._made[name, frame]
