"""Whether good joint states are coming, and if not, why."""

from __future__ import annotations

import math
from collections.abc import Sequence

from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.sensing.joint_states import JointStateMerger, RobotState
from robot_dynamics.model.model import Model

_TIMEOUT, _SIMULATED_TIMEOUT = 0.2, 2.0
_STALL = 0.05


class StateMonitor:
    """A merger of joint states, timed by a steady clock that the caller reads."""

    def __init__(self, model: Model, settings: Settings) -> None:
        self._joints = settings.joints or model.joint_names
        self.merger = JointStateMerger(model, self._joints)
        self.simulated_time = False
        """Set while time is a simulator's, which stands still when states stop or repeat."""
        self._given, self._least = settings.state_timeout, 4 / settings.rate
        self._heard = math.inf
        self._dropped_when_heard = 0
        self._awake, self._excused = math.inf, False

    @property
    def timeout(self) -> float:
        """The longest gap between states that is no fault, in seconds."""
        default = _SIMULATED_TIMEOUT if self.simulated_time else _TIMEOUT
        return self._given or max(default, self._least)

    def update(
        self,
        names: Sequence[str],
        position: Sequence[float],
        velocity: Sequence[float],
        stamp: float,
        now: float,
    ) -> RobotState | None:
        """Take a message at the steady time `now`, and return the state that it completes."""
        state = self.merger.update(names, position, velocity, stamp)
        if state or (self.simulated_time and self.merger.repeated):
            self._heard, self._dropped_when_heard = now, self.merger.dropped
            self._excused = False
        return state

    def awake(self, now: float) -> None:
        """Call this every few milliseconds, so that a stall of this machine is not a silence.

        A publisher that stalled with us needs a moment to resume. It gets one for each silence.
        """
        before, self._awake = self._awake, now
        if now - before > _STALL and not (self._excused or self.silent(before)):
            self._heard, self._excused = max(self._heard, now + _STALL - self.timeout), True

    def silent(self, now: float) -> bool:
        """Return whether states did come, and have now stopped."""
        return now - self._heard > self.timeout

    def why_silent(self) -> str:
        """Return the most likely reason that there is no state."""
        merger, cause = self.merger, f"no good joint state for {self.timeout:g} s"
        if self._heard == math.inf:
            cause = "no complete joint state has come yet"
        if merger.dropped > self._dropped_when_heard:
            return f"{cause}: {merger.problem}"
        if merger.repeated:
            return f"{cause}: they are stale, with a stamp that does not advance"
        if len(merger.missing) < len(self._joints) or self._heard == math.inf:
            return f"{cause}: nothing of {', '.join(merger.missing)}"
        return cause
