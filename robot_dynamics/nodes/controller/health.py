"""What the controller tells /diagnostics."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from robot_dynamics.control.laws.impedance import ImpedanceLaw
from robot_dynamics.control.safety.supervisor import IDLE
from robot_dynamics.nodes.runtime.health import ERROR, OK, WARN, Health

if TYPE_CHECKING:
    from robot_dynamics.nodes.controller.__main__ import ControllerNode

_SLOW = 0.7
_UNHEARD_FOR = 2.0


class HealthReport:
    """Called for each report. It also logs each kind of warning, once."""

    def __init__(self, node: ControllerNode) -> None:
        self._node = node
        self._logged: set[str] = set()
        self._dropped = 0

    def __call__(self) -> Health:
        node, controller = self._node, self._node.controller
        merger, warnings = controller.state_monitor.merger, dict(self._warnings())
        self._dropped = merger.dropped
        for kind in sorted(warnings.keys() - self._logged - {"description"}):
            node.get_logger().warning(warnings[kind])
        self._logged |= warnings.keys()
        values = {
            "state": controller.state,
            "mode": controller.settings.mode,
            "cause": controller.cause,
            "goal": node.trajectories.last_word,
            "target": node.targets.refusal,
            "learning": controller.learning.status,
            "max_backend_difference": f"{controller.max_backend_difference:.3g}",
            "dropped_states": merger.dropped,
            "estimated_velocities": ", ".join(merger.estimated),
            "unheard_joints": ", ".join(merger.unheard(_UNHEARD_FOR)),
            **node.timing.figures(),
        }
        if controller.cause:
            return Health(ERROR, f"fault: {controller.cause}", values)
        if warnings:
            return Health(WARN, f"{controller.state}: {'; '.join(warnings.values())}", values)
        doing = "call ~/start" if controller.state == IDLE else controller.settings.mode
        return Health(OK, f"{controller.state}: {doing}", values)

    def _warnings(self) -> Iterator[tuple[str, str]]:
        node, controller, timing = self._node, self._node.controller, self._node.timing
        merger, expected = controller.state_monitor.merger, controller.settings.rate
        if controller.unready and not controller.cause:
            yield "unready", controller.unready
        if merger.dropped > self._dropped:
            yield "dropped", f"joint states were dropped: {merger.problem}"
        if (rate := timing.state_rate) and rate < _SLOW * expected:
            text = f"joint states come at {rate:.0f} Hz, but 'rate' is {expected:g}"
            yield "rate", f"{text}: use the driver's fast topic, or set 'rate' for softer gains"
        if rate and (unheard := merger.unheard(_UNHEARD_FOR)):
            yield "unheard", f"no state of {', '.join(unheard)}, whose position counts for gravity"
        if controller.tick and timing.wants_simulated_time and not timing.simulated:
            yield "clock", "use_sim_time is set, but nothing publishes /clock"
        # The first few states may merely have waited while the node came up.
        if rate and (skew := timing.skew):
            text = f"the robot's clock is {abs(skew):.3g} s {'behind' if skew > 0 else 'ahead of'}"
            yield "skew", f"{text} ours: check use_sim_time on both sides, or synchronise them"
        if controller.warning:
            yield "law", controller.warning
        # Giving way is what an impedance is for.
        if controller.tick and not isinstance(controller.setup.law, ImpedanceLaw):
            joints = controller.setup.robot.joints
            errors = abs(controller.tick.reference.q - controller.tick.position)
            if (beyond := errors - joints.setting("path_tolerance")).max() > 0:
                i = int(beyond.argmax())
                text = (
                    f"'{joints.names[i]}' is {errors[i]:.2g} {joints.units(i)[0]} off its reference"
                )
                yield (
                    "astray",
                    f"joint {text}: it is blocked, or the model lacks a load or friction",
                )
        if node.description_changed:
            yield "description", "a second, different robot description was ignored"
