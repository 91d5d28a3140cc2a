"""Dynamics computed by one back end and checked by the other, call by call."""

from __future__ import annotations

import copy
from collections.abc import Callable, Hashable
from functools import partial
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.stages import Trace
from robot_dynamics.compiler.vectorize import UNBOUNDED, finite, largest, maximum, where
from robot_dynamics.control.core.findings import DISAGREEMENT, Finding, found
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.dynamics.operations import OPERATIONS
from robot_dynamics.dynamics.pinocchio_backend import UNFOLDED, PinocchioBackend
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.featherstone.frames import frame_of
from robot_dynamics.featherstone.mechanism import skeleton_of
from robot_dynamics.model.model import Model, tree_of

# Rounding alone gives about 1e-13, and no motor can tell 1e-6.
_ABSOLUTE = _RELATIVE = 1e-6
EFFORTS = ("inverse_dynamics", "gravity_torque")


class Disagreement(RobotDynamicsError):
    """Pinocchio and Featherstone give different results, so neither can be trusted."""


class CheckedDynamics:
    """Both back ends for one model, called from Python. Its inertias change with no recompile."""

    def __init__(self, model: Model, backend: str) -> None:
        self.backend = backend
        self.featherstone = Dynamics(model, "featherstone", tunable=True)
        self.pinocchio = PinocchioBackend(model)

    def with_model(self, model: Model) -> CheckedDynamics:
        """Return the same for the model with other inertias."""
        edited = copy.copy(self)
        edited.featherstone = self.featherstone.with_model(model)
        edited.pinocchio = self.pinocchio.with_model(model)
        return edited

    def checked(self, operation: str, *arguments: Any) -> Array:
        """Return an operation of one state, or raise `Disagreement`. No argument is left out."""
        ours = np.asarray(getattr(self.featherstone, operation)(*arguments))
        theirs = np.asarray(getattr(self.pinocchio, operation)(*arguments))
        gaps = np.abs(ours - theirs)
        gap = gaps.flat[worst := gaps.argmax()]
        if not (gap <= _ABSOLUTE or gap <= _RELATIVE * np.abs(theirs).max() < np.inf):
            details = (worst, theirs.flat[worst], ours.flat[worst])
            raise Disagreement(self.sentence(Finding(_code(operation), *details)))
        return ours if self.backend == "featherstone" else theirs

    def sentence(self, finding: Finding) -> str:
        """Say a disagreement in words."""
        operation, k = list(OPERATIONS)[int(finding.code - DISAGREEMENT)], int(finding.joint)
        names = tree_of(self.featherstone.model).velocity_names
        entry = f"joint '{names[k]}'" if operation in EFFORTS else f"entry {k}"
        return (
            f"the back ends disagree on the {operation.replace('_', ' ')} of {entry}: Pinocchio "
            f"gives {finding.value:.9g} and Featherstone {finding.other:.9g}. "
            "Run `robot-dynamics check` on the robot"
        )

    def answer(self, operation: str, frame: str | None) -> Callable[..., Array]:
        """Return the function that answers a call which `TracedDynamics` left in a trace."""
        if operation in UNFOLDED:
            return self.pinocchio.unfolded(operation, frame)
        method = getattr(self.pinocchio, operation)
        return lambda *vectors: np.ravel(method(*vectors, *[frame] * bool(frame)))


def _code(operation: str) -> float:
    return DISAGREEMENT + list(OPERATIONS).index(operation)


class TracedDynamics:
    """The whole model's dynamics inside the tick, over traced values.

    Featherstone is part of the trace, and Pinocchio is a call out of it. Each comparison adds to
    `findings`. With no `trace`, as in C, the results are Featherstone's alone.
    """

    def __init__(
        self, both: CheckedDynamics, inertias: Array, use_ours: Scalar, trace: Trace | None
    ) -> None:
        self._model, self._coupling = both.featherstone.model, both.pinocchio.coupling
        self.mechanism = skeleton_of(self._model).with_parameters(inertias.tolist())
        self._use_ours, self.trace = use_ours, trace
        self.findings: list[Finding] = []
        self.operations: list[str] = []
        self.largest_difference: Scalar = 0.0

    def with_inertias(self, inertias: Array) -> TracedDynamics:
        """Return the same kinematics with other `tunable_values`, for `unchecked` to use."""
        other = copy.copy(self)
        other.mechanism = self.mechanism.with_parameters(inertias.tolist())
        return other

    def unchecked(self, operation: str, *arguments: Any) -> Array:
        """Return Featherstone's result. The arguments are vectors, and then perhaps a link."""
        source = OPERATIONS[operation].source
        assert source is not None
        given = (frame_of(self._model, x) if isinstance(x, str) else list(x) for x in arguments)
        return np.array(source(self.mechanism, *given), dtype=object)

    def checked(self, operation: str, *arguments: Any) -> Array:
        """Return the result, and note whether both back ends agree on it.

        An effort is the chosen back end's. Any other term is Featherstone's, so that an effort
        which is computed from it need not wait for a call, and one kernel can precede them all.
        """
        ours = self.unchecked(operation, *arguments)
        self.operations.append(operation)
        if not self.trace:
            return ours
        theirs = self._pinocchio(self.trace, operation, arguments, ours.shape)
        gaps = abs(ours - theirs).ravel()
        gaps = where(finite(gaps), gaps, UNBOUNDED)
        gap = largest(gaps)
        allowed = maximum(_ABSOLUTE, _RELATIVE * largest(abs(ours).ravel()))
        # The last entry whose gap is the largest.
        details = Finding()
        for k, entry in enumerate(zip(gaps, theirs.ravel(), ours.ravel(), strict=True)):
            details = where(gap - entry[0], details, Finding(0.0, float(k), *entry[1:]))
        excess = where(UNBOUNDED - gap, gap - allowed, 1.0)
        self.findings.append(found(excess, _code(operation), *details[1:]))
        self.largest_difference = maximum(self.largest_difference, gap)
        return np.asarray(where(self._use_ours, ours, theirs)) if operation in EFFORTS else ours

    def _pinocchio(
        self, trace: Trace, operation: str, arguments: tuple[Any, ...], shape: tuple[int, ...]
    ) -> Array:
        frame = arguments[-1] if isinstance(arguments[-1], str) else None
        name: Hashable = (operation, frame)
        q, *rates = (np.asarray(x) for x in arguments[: -1 if frame else None])
        if operation not in UNFOLDED:
            return trace.call(name, (q, *rates), int(np.prod(shape))).reshape(shape)
        # Mimic joints are folded here, where it costs nothing: v' = G v, and tau = Gᵀ tau'.
        G, nv = self._coupling.G, len(self._coupling.G)
        unfolded = (self._coupling.G_q @ q + self._coupling.offset, *(G @ x for x in rates))
        call = partial(trace.call, name, unfolded)
        if operation in EFFORTS:
            return call(nv) @ G
        if operation == "mass_matrix":
            return np.asarray(G.T @ call(nv * nv).reshape(nv, nv) @ G)
        if operation == "frame_jacobian":
            return call(6 * nv).reshape(6, nv) @ G
        return call(int(np.prod(shape))).reshape(shape)
