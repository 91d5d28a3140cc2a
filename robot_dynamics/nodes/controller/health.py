"""What the controller tells /diagnostics."""

from __future__ import annotations

from collections.abc import Iterator

from robot_dynamics.control.laws.impedance import ImpedanceLaw
from robot_dynamics.control.safety.supervisor import IDLE
from robot_dynamics.nodes.controller.owner import Owner
from robot_dynamics.nodes.controller.targets import Targets
from robot_dynamics.nodes.controller.trajectories import Trajectories
from robot_dynamics.nodes.controller.tuning import TuningServices
from robot_dynamics.nodes.runtime.health import ERROR, OK, WARN, Health

_SLOW = 0.7
_UNHEARD_FOR = 2.0


class HealthReport:
    """Called for each report. It also logs each kind of warning, once."""

    def __init__(
        self, owner: Owner, trajectories: Trajectories, targets: Targets, tuning: TuningServices
    ) -> None:
        self._node, self._loop, self._timing = owner.node, owner.loop, owner.timing
        self._trajectories, self._targets = trajectories, targets
        self._tuning = tuning
        self._logged: set[str] = set()
        self._dropped = 0

    def __call__(self) -> Health:
        node, loop = self._node, self._loop
        merger, warnings = loop.state_monitor.merger, dict(self._warnings())
        self._dropped = merger.dropped
        for kind in sorted(warnings.keys() - self._logged - {"description"}):
            node.get_logger().warning(warnings[kind])
        self._logged |= warnings.keys()
        load, tuning = loop.setup.robot.model.payload, self._tuning.run
        values = {
            "state": loop.state,
            "mode": loop.settings.mode_name,
            "cause": loop.cause,
            "goal": self._trajectories.last_word,
            "target": self._targets.refusal,
            "refusals": node.refusals,
            "last_refusal": node.last_refusal,
            "payload_frame": load.frame if load else "",
            "payload_inertia": " ".join(map(str, load.inertia.parameters)) if load else "",
            "tuning": f"{tuning.progress:.2f} {tuning.message}" if tuning else "",
            "learning": loop.learning.status,
            "max_backend_difference": f"{loop.max_backend_difference:.3g}",
            "dropped_states": merger.dropped,
            "estimated_velocities": ", ".join(merger.estimated),
            "unheard_joints": ", ".join(merger.unheard(_UNHEARD_FOR)),
            **self._timing.figures(),
        }
        if loop.cause:
            return Health(ERROR, f"fault: {loop.cause}", values)
        if warnings:
            return Health(WARN, f"{loop.state}: {'; '.join(warnings.values())}", values)
        doing = "call ~/start" if loop.state == IDLE else loop.settings.mode_name
        return Health(OK, f"{loop.state}: {doing}", values)

    def _warnings(self) -> Iterator[tuple[str, str]]:
        node, loop, timing = self._node, self._loop, self._timing
        merger, expected = loop.state_monitor.merger, loop.settings.rate
        if loop.unready and not loop.cause:
            yield "unready", loop.unready
        if merger.dropped > self._dropped:
            yield "dropped", f"joint states were dropped: {merger.problem}"
        if (rate := timing.state_rate) and rate < _SLOW * expected:
            text = f"joint states come at {rate:.0f} Hz, but 'rate' is {expected:g}"
            yield "rate", f"{text}: use the driver's fast topic, or set 'rate' for softer gains"
        if rate and (unheard := merger.unheard(_UNHEARD_FOR)):
            yield "unheard", f"no state of {', '.join(unheard)}, whose position counts for gravity"
        now = loop.snapshot
        if now and timing.wants_simulated_time and not timing.simulated:
            yield "clock", "use_sim_time is set, but nothing publishes /clock"
        # The first few states may merely have waited while the node came up.
        if rate and (skew := timing.skew):
            text = f"the robot's clock is {abs(skew):.3g} s {'behind' if skew > 0 else 'ahead of'}"
            yield "skew", f"{text} ours: check use_sim_time on both sides, or synchronise them"
        if loop.warning:
            yield "law", loop.warning
        # Giving way is what an impedance is for.
        if now and not isinstance(loop.setup.law, ImpedanceLaw):
            joints = loop.setup.robot.joints
            errors = abs(now.reference.q - now.position)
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
