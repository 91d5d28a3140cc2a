"""What holds the arm in a fault."""

from __future__ import annotations

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.checked_dynamics import Disagreement
from robot_dynamics.control.core.robot import Tick
from robot_dynamics.control.laws.pd_feedforward import PdFeedforward


class FaultHold(PdFeedforward):
    """Joint PD, which still works when the model is what failed."""

    def effort(self, tick: Tick) -> Array:
        """Return the effort that follows the reference to rest and stays there."""
        v = self.robot.joints.spread(tick.reference.v, tick.v)
        try:
            feedforward = self.feedforward(tick, v, tick.reference.a)
        except Disagreement:
            feedforward = tick.gravity
        return self.with_feedback(tick, feedforward)[0]
