"""Choose a back end by name."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from robot_dynamics.dynamics.featherstone_backend import FeatherstoneBackend
from robot_dynamics.dynamics.operations import Arrays, Backend, row_by_row
from robot_dynamics.dynamics.reference_backend import ReferenceBackend
from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.model.model import Model

if TYPE_CHECKING:
    from robot_dynamics.dynamics.pinocchio_backend import PinocchioBackend

BACKENDS = ("featherstone", "pinocchio", "reference")


class _BatchedPinocchio:
    """Pinocchio's one-state methods as a `Backend`."""

    def __init__(self, pinocchio: PinocchioBackend) -> None:
        self._pinocchio = pinocchio

    def with_model(self, model: Model) -> _BatchedPinocchio:
        return _BatchedPinocchio(self._pinocchio.with_model(model))

    def evaluate(self, name: str, frame: str | None, arrays: Arrays, rows: int | None) -> Any:
        method = getattr(self._pinocchio, name)
        return row_by_row(method if frame is None else lambda *x: method(*x, frame), arrays, rows)

    def shortcut(
        self, name: str, frame: str | None, otherwise: Callable[..., Any]
    ) -> Callable[..., Any]:
        return otherwise


def make_backend(name: str, model: Model, tunable: bool) -> Backend:
    """Return the back end of that name. Pinocchio is imported only if it is the one."""
    if name == "featherstone":
        return FeatherstoneBackend(model, tunable)
    if name == "reference":
        return ReferenceBackend(model)
    if name == "pinocchio":
        from robot_dynamics.dynamics.pinocchio_backend import PinocchioBackend

        return _BatchedPinocchio(PinocchioBackend(model))
    raise InputError(f"there is no back end '{name}'. {did_you_mean(name, BACKENDS)}")
