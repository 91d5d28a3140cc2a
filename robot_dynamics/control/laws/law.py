"""What every control law is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Constants
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot, Now, Snapshot

Memory = TypeVar("Memory")
"""A named tuple of floats, float arrays and other such tuples."""


class Nothing(NamedTuple):
    """The memory of a law that needs none."""


class Law(Constants, ABC, Generic[Memory]):
    """A pure step from the arm's state and a memory to an effort and the next memory.

    `step` is traced into the tick, so it chooses with `where`, not with `if`. A law is built anew
    whenever a setting or the payload changes. The floats and arrays that `__init__` stores are
    inputs of the tick, so that compiles nothing. Its memory carries over until the mode changes.

    Limits, the hardware profile, faults and the smoothing of changes are not a law's business.
    """

    follows_reference: ClassVar[bool] = True
    """Whether it takes trajectories. If not, the reference is wherever the arm is."""
    update_period: ClassVar[float] = 0.0
    """How often `update` is called, in s; 0 for never."""

    def __init__(self, robot: ControlledRobot) -> None:  # noqa: B027
        """Derive the constants, and refuse settings that do not suit the law."""

    @abstractmethod
    def begin(self) -> Memory:
        """Return the memory with which to take over the arm."""

    @abstractmethod
    def step(
        self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Memory
    ) -> tuple[Array, Memory]:
        """Return the whole motor effort of the commanded joints, gravity included."""

    def update(self, now: Snapshot, memory: Memory, notes: dict[str, Any]) -> Memory:
        """Do slow work in Python, between ticks. `notes` last as long as the memory does."""
        return memory

    def blame(self, bad_effort: str) -> str:
        """Return the cause of a fault, from the sentence that says which effort was no number."""
        return bad_effort

    def published(self, memory: Memory) -> dict[str, Array]:
        """Return values for the user to watch, by name."""
        return {}

    def warning(self, memory: Memory) -> str:
        """Say how the law departs from its settings, if it does."""
        return ""
