"""The supervisor: a pure state machine of idle, active and fault. See docs/safety.md."""

from __future__ import annotations

from dataclasses import dataclass

from robot_dynamics.errors import RobotDynamicsError

IDLE, ACTIVE, FAULT = "idle", "active", "fault"


@dataclass(frozen=True)
class Status:
    """A state, with one method for each event that gives the state after it."""

    state: str = IDLE
    cause: str = ""
    """What tripped the fault. It latches, also through a stop, until a reset."""
    compliant: bool = False
    """Whether the fault gives way instead of holding its position."""

    def started(self) -> Status:
        """Take the arm, unless a fault is latched."""
        if self.cause:
            raise RobotDynamicsError(f"a fault is latched, so reset first: {self.cause}")
        return Status(ACTIVE)

    def stopped(self) -> Status:
        """Let go of the arm."""
        return Status(IDLE, self.cause)

    def tripped(self, cause: str, compliant: bool = False) -> Status:
        """Latch the first fault of an active arm."""
        return Status(FAULT, cause, compliant) if self.state == ACTIVE else self

    def reset(self) -> Status:
        """Clear the fault. An arm that is held stays held, and an idle one idle."""
        return Status(IDLE if self.state == IDLE else ACTIVE)
