"""What every control law is."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar, Generic, TypeVar

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import ControlledRobot, Tick

Memory = TypeVar("Memory")


class Law(ABC, Generic[Memory]):
    """A pure step from a tick and a memory to an effort and the next memory.

    A law is built anew, off the control loop, whenever a setting or the payload changes: compile
    and derive constants in `__init__`. Its memory carries over until the mode changes.

    Limits, the hardware profile, faults and the smoothing of changes are not a law's business.
    """

    follows_reference: ClassVar[bool] = True
    """Whether it takes trajectories. If not, the reference is wherever the arm is."""
    checks_gravity: ClassVar[bool] = False
    """Whether every step calls `robot.inverse_dynamics`, which spares checking gravity alone."""

    def __init__(self, robot: ControlledRobot) -> None:
        self.robot = robot

    @abstractmethod
    def begin(self, tick: Tick) -> Memory:
        """Return the memory with which to take over the arm."""

    @abstractmethod
    def step(self, tick: Tick, memory: Memory) -> tuple[Array, Memory]:
        """Return the whole motor effort of the commanded joints, gravity included."""

    def published(self, memory: Memory) -> dict[str, Array]:
        """Return values for the user to watch, by name."""
        return {}

    def warning(self, memory: Memory) -> str:
        """Say how the law departs from its settings, if it does."""
        return ""
