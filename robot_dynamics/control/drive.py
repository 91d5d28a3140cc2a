"""From a tick to a command: a law, the soft limits, the smoothing of changes, the output stage."""

from __future__ import annotations

import math
from typing import Any

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import Tick
from robot_dynamics.control.fade import Fade
from robot_dynamics.control.laws.ilc.learning import Learning
from robot_dynamics.control.safety.output_stage import Output
from robot_dynamics.control.safety.windup import WindUp
from robot_dynamics.control.setup import Setup
from robot_dynamics.errors import RobotDynamicsError

_BLEND_TIME = 0.25
_FRESH: Any = object()


class Drive:
    """What is remembered between the commands of one run, from a start to a stop."""

    def __init__(self, setup: Setup, learning: Learning) -> None:
        self.setup, self._learning = setup, learning
        learning.interrupt()
        self.output: Output | None = None
        self.wind_up = WindUp()
        self._memory = _FRESH
        self._walls = setup.soft_limits.open
        self._usual_dt = setup.robot.period
        self._blend_next, self._blend = False, Fade()

    @property
    def published(self) -> dict[str, Array]:
        """What the law offers to watch."""
        return {} if self._memory is _FRESH else self.setup.law.published(self._memory)

    @property
    def warning(self) -> str:
        """How the law departs from its settings, if it does."""
        return "" if self._memory is _FRESH else self.setup.law.warning(self._memory)

    def change(self, setup: Setup, restart_law: bool) -> None:
        """Go on with another setup, or with the law begun anew, with no step in the effort."""
        self.setup, self._blend_next = setup, True
        self._learning.adopt(setup.robot)
        if restart_law:
            self._learning.interrupt()
            self._memory, self._walls = _FRESH, setup.soft_limits.open

    def drop_blend(self) -> None:
        """Forget what is left of earlier efforts: a fault acts at once."""
        self._blend_next, self._blend = False, Fade()

    def control(self, tick: Tick) -> Output:
        """Return the output of the mode's law. Raises if that cannot be trusted."""
        law = self.setup.law
        memory = law.begin(tick) if self._memory is _FRESH else self._memory
        effort, self._memory = law.step(tick, memory)
        if self._learning.busy:
            effort = effort + self._learning.effort(self.setup.robot, tick)
        return self._send(tick, effort, law.follows_reference)

    def hold(self, tick: Tick, compliant: bool) -> Output:
        """Return a fault's output."""
        return self._send(tick, self.setup.hold.effort(tick), not compliant)

    def coast(self, tick: Tick, dt: float) -> Output:
        """Return the output that brings the effort to a tick's gravity torque, with no feedback."""
        firmware = self.setup.output.firmware_effort(tick.q, tick.gravity)
        return self._shape(tick.gravity, firmware, dt)

    def _send(self, tick: Tick, effort: Array, follows: bool) -> Output:
        setup = self.setup
        effort, walls = setup.soft_limits.step(tick, effort, self._walls, follows)
        if not math.isfinite(sum(effort.tolist())):
            i = [math.isfinite(x) for x in effort.tolist()].index(False)
            name = setup.robot.joints.names[i]
            raise RobotDynamicsError(f"the effort of joint '{name}' came out as {effort[i]}")
        self._walls = walls
        firmware = setup.output.firmware_effort(tick.q, tick.gravity)
        if self._blend_next and self.output:
            self._blend.begin(self.output.sent + firmware - effort)
        self._blend_next = False
        effort = self._blend.added_to(effort, tick.dt / _BLEND_TIME)
        joints = setup.robot.joints
        if self.wind_up.cause:
            effort = self.wind_up.calmed(joints, effort, tick.gravity)
        output = self._shape(effort, firmware, tick.dt)
        if joints.rate_limited:
            self.wind_up.watch(joints, output, tick.dt)
        return output

    def _shape(self, effort: Array, firmware: Array, dt: float) -> Output:
        # One long gap must not let a large step past the rate limit, though a slow rate may.
        dt, self._usual_dt = min(dt, self._usual_dt), max(dt, self.setup.robot.period)
        self.output = self.setup.output.step(effort, firmware, self.output, dt)
        return self.output
