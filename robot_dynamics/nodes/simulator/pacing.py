"""When the simulator steps: by the wall clock, or once for each command. Times are in ns."""

from __future__ import annotations

from collections import deque

# A stamp of zero means "not stamped" throughout ROS.
_FIRST_STAMP = 1_000_000_000
_TIMEOUT_NS = 50_000_000
_MOST_STEPS_AT_ONCE = 10


class RealTime:
    """Keeps the stamps on the wall clock, by taking more steps at a time after a stall.

    It catches up gradually, so that the controller answers in between, as it could not during one
    long leap under a held command.
    """

    def __init__(self, step: int, wall: int, steady: int) -> None:
        self._step = step
        self.stamp = wall
        self._reached = steady

    def lag(self, steady: int) -> int:
        """Return how far the stamps are behind."""
        return steady - self._reached

    def steps_due(self, steady: int) -> int:
        """Return how many steps to take before the next state, and count them as taken."""
        behind = self.lag(steady) // self._step
        steps = min(behind, 1 + (behind + 22) // 25, _MOST_STEPS_AT_ONCE)
        self.stamp += steps * self._step
        self._reached += steps * self._step
        return steps

    def skip_to(self, steady: int) -> None:
        """Let the time of a pause go by unsimulated."""
        self.stamp += self.lag(steady)
        self._reached = steady


class LockStep:
    """One command, one step. A state that gets no answer is repeated, with the same stamp.

    A repeat may be answered as well as the original, and the second answer must not pass for the
    next state's. An answer that names its state's stamp settles that. After one that does not,
    the next state waits a while, and answers that come meanwhile are dropped.
    """

    def __init__(self, step: int) -> None:
        self._step = step
        self.stamp = _FIRST_STAMP
        self._repeated: deque[int] = deque(maxlen=64)
        self._due = 0
        self._is_draining = False

    def accepts(self, answered: int | None, steady: int) -> bool:
        """Tell whether a command is for the present state; if so, count its step as taken."""
        if self._is_draining or (answered != self.stamp and answered in self._repeated):
            return False
        self._is_draining = answered is None and self.stamp in self._repeated
        self.stamp += self._step
        self._due = steady + _TIMEOUT_NS
        return True

    def skip(self) -> None:
        """Count a step that no command asked for."""
        self.stamp += self._step

    @property
    def may_publish(self) -> bool:
        """Whether the state after an accepted command may go out at once."""
        return not self._is_draining

    def is_overdue(self, steady: int) -> bool:
        """Tell whether the present state should go out now; if so, count it as sent."""
        if steady < self._due:
            return False
        if not self._is_draining and self.stamp not in self._repeated:
            self._repeated.append(self.stamp)
        self._is_draining, self._due = False, steady + _TIMEOUT_NS
        return True
