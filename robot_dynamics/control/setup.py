"""All that the controller builds from a model and settings, ready to be swapped in at once."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from contextlib import suppress
from typing import Any

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.records import Layout
from robot_dynamics.compiler.stages import Stages, Trace
from robot_dynamics.control.core.checked_dynamics import CheckedDynamics, TracedDynamics
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.laws import MODES
from robot_dynamics.control.laws.dual_rate import DualRate
from robot_dynamics.control.laws.fault_hold import FaultHold
from robot_dynamics.control.laws.law import Law
from robot_dynamics.control.laws.own.law import OwnLaw
from robot_dynamics.control.laws.servo import TunedTracking
from robot_dynamics.control.safety.monitors import Monitors
from robot_dynamics.control.safety.output_stage import OutputStage
from robot_dynamics.control.safety.soft_limits import SoftLimits
from robot_dynamics.control.safety.stability import Stability
from robot_dynamics.control.safety.supervisor import Memory
from robot_dynamics.control.tick import Measured, Orders, Parameters, tick
from robot_dynamics.featherstone.mechanism import skeleton_of
from robot_dynamics.model.model import Model, tree_of

_MOST_PROGRAMS = 64
_compiled: dict[Hashable, Stages] = {}


class Setup:
    """Building one may compile, so it happens off the control loop.

    `control` and `hold` are the two ticks, as functions of flat vectors:

        (parameters, the law's, memory, the law's, orders, measured)
            -> (memory, the law's, command, news)

    The command is in the driver's units. `news` is above 0 unless all goes on as it was.
    """

    def __init__(self, model: Model, settings: Settings, dynamics: CheckedDynamics) -> None:
        self.robot = robot = ControlledRobot(model, settings, dynamics)
        self.law, self.fault_hold = _law_of(robot), FaultHold(robot)
        self.parameters = Parameters(
            robot, Monitors(robot), SoftLimits(robot), OutputStage(robot), Stability(robot)
        )
        self.flat, self.law_flat, self.hold_flat = map(
            _flat, (self.parameters, self.law, self.fault_hold)
        )
        self.law_layout = Layout(self.law.begin())
        self.control, self.hold = self._function(self.law), self._function(self.fault_hold)
        if isinstance(law := self.law, OwnLaw) and (traced := law.traced()):
            # Whatever keeps it from being traced shows when it is called.
            with suppress(Exception):
                quick, called = self._function(traced), self.control
                self.control = lambda *x: quick(*x) if traced.unchanged() else called(*x)

    def changed(self, model: Model | None = None, settings: Settings | None = None) -> Setup:
        """Return the setup for the same robot with other inertias or other settings."""
        robot = self.robot
        dynamics = robot.dynamics.with_model(model) if model else robot.dynamics
        return type(self)(model or robot.model, settings or robot.settings, dynamics)

    def layouts(self, law: Law[Any]) -> list[Layout[Any]]:
        """Return the layout of each input of a law's tick."""
        robot, q = self.robot, self.robot.model.neutral()
        varying = (Memory.blank(robot), law.begin(), Orders.none(robot.joints.count))
        return [Layout(each) for each in (self.parameters, law, *varying, Measured(0.0, q, q))]

    def trace(self, law: Law[Any], cross_checked: bool = True) -> tuple[Trace, list[Any]]:
        """Return the trace of a law's tick, and its outputs."""
        layouts = self.layouts(law)
        names = ("parameters", "law_parameters", "memory", "law_memory", "orders", "measured")
        trace = Trace({name: each.end for name, each in zip(names, layouts, strict=True)})
        given, law, before, remembered, *rest = map(Layout.read, layouts, trace.inputs)
        numbers = (given.robot.inertias, given.robot.uses_featherstone)
        dyn = TracedDynamics(self.robot.dynamics, *numbers, trace if cross_checked else None)
        memory, remembered = tick(given, dyn, law, remembered, before, *rest)
        news = 1 - memory.active + before.judging - memory.judging
        flat = [layouts[2].write(memory, object), layouts[3].write(remembered, object)]
        return trace, [*flat, memory.output.sent / given.output.scale, news]

    def key(self, law: Law[Any]) -> Hashable:
        """Return what is equal for the ticks that one program can serve."""
        model = self.robot.model
        kinematics = repr((skeleton_of(model), tree_of(model).frames))
        return (kinematics, *(layout.key for layout in self.layouts(law)))

    def _function(self, law: Law[Any]) -> Callable[..., Any]:
        if not (stages := _compiled.get(key := self.key(law))):
            trace, outputs = self.trace(law)
            if len(_compiled) >= _MOST_PROGRAMS:
                _compiled.clear()
            stages = _compiled[key] = trace.compile(outputs, seldom=law is self.fault_hold)

        def outside(name: Any) -> Callable[..., Array]:
            if isinstance(name, tuple):
                return self.robot.dynamics.answer(*name)
            return name if callable(name) else getattr(law, name)  # type: ignore[no-any-return]

        return stages.function(outside)


def _flat(record: Any) -> Array:
    return Layout(record).write(record)


def _law_of(robot: ControlledRobot) -> Law[Any]:
    mode = robot.settings.mode
    if not isinstance(mode, str):
        return OwnLaw(robot)
    tuned = robot.settings.tracking_bandwidth is not None and robot.feeds_back
    if tuned and mode in ("computed_torque", "pd_feedforward"):
        return TunedTracking(robot)
    dual_rate = mode == "computed_torque" and robot.settings.model_rate
    return DualRate(robot) if dual_rate else MODES[mode](robot)
