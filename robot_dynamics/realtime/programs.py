"""The tick and its events as straight-line programs, and the fingerprints that identify them."""

from __future__ import annotations

import hashlib
import inspect
from collections.abc import Callable, Hashable
from importlib.resources import files
from typing import Any

from robot_dynamics.compiler.program import Program
from robot_dynamics.compiler.records import Layout
from robot_dynamics.compiler.stages import Trace
from robot_dynamics.compiler.vectorize import largest, where
from robot_dynamics.control.core.checked_dynamics import TracedDynamics
from robot_dynamics.control.core.findings import Finding
from robot_dynamics.control.core.robot import ControlledRobot, Now, Snapshot
from robot_dynamics.control.laws.fault_hold import FaultHold
from robot_dynamics.control.laws.law import Law, Nothing
from robot_dynamics.control.laws.own.law import OwnLaw
from robot_dynamics.control.reference.braking import Braking
from robot_dynamics.control.safety.supervisor import Memory
from robot_dynamics.control.setup import Setup
from robot_dynamics.control.tick import Orders, Parameters, coast
from robot_dynamics.errors import InputError
from robot_dynamics.realtime import protocol

TEMPLATE = files("robot_dynamics.realtime") / "template"

EVENTS: dict[Callable[..., Memory], list[Any]] = {
    method: [p.annotation for p in inspect.signature(method).parameters.values()][1:]
    for name, method in vars(Memory).items()
    if inspect.isfunction(method) and not name.startswith("_")
}
"""Each method of `Memory` that changes it, with the types of its arguments."""

_STILL = 0.05
_known: dict[Hashable, float] = {}


class Standby(Law[Nothing]):
    """The hold of a fault, with its parameters, as an ordinary law: so the monitors go on."""

    def __init__(self, robot: ControlledRobot) -> None:
        self._hold = FaultHold(robot)

    def begin(self) -> Nothing:
        return Nothing()

    def step(self, robot: ControlledRobot, dyn: TracedDynamics, now: Now, memory: Nothing) -> Any:
        return self._hold.step(robot, dyn, now, memory)


def tick_program(setup: Setup, law: Law[Any]) -> Program:
    """Return a law's tick with Featherstone alone. It gives the two memories."""
    try:
        traced = (law.traced() or law) if isinstance(law, OwnLaw) else law
        trace, outputs = setup.trace(traced, cross_checked=False)
    except Exception as error:
        if not isinstance(law, OwnLaw):
            raise
        name = setup.robot.settings.mode_name
        raise InputError(f"law '{name}' cannot become C: {error}") from None
    return trace.program(outputs[:2])


def event_programs(setup: Setup) -> dict[str, Program]:
    """Return `EVENTS` in order, and then the plugin's own: (parameters, memory, x) -> memory."""
    given, _, memory, *_ = setup.layouts(setup.fault_hold)

    def program(change: Callable[..., Memory], size: int = 0) -> Program:
        trace = Trace({"parameters": given.end, "memory": memory.end, "x": size})
        p, before, x = trace.inputs
        return trace.program([memory.write(change(given.read(p), memory.read(before), x), object)])

    def event(method: Callable[..., Memory], kinds: list[Any]) -> Program:
        def change(_: Parameters, before: Memory, x: Any) -> Memory:
            rest, arguments = iter(x), []
            for kind in kinds:
                found = kind == "Finding"
                arguments.append(Finding(*map(next, [rest] * 4)) if found else next(rest))
            return method(before, *arguments)

        return program(change, sum(4 if kind == "Finding" else 1 for kind in kinds))

    def abandoned(p: Parameters, before: Memory, _: Any) -> Memory:
        """Give up the goal, and brake along the reference."""
        seen, joints = before.seen, p.robot.joints
        dyn = TracedDynamics(setup.robot.dynamics, p.robot.inertias, 1.0, None)
        M = joints.block(dyn.unchecked("mass_matrix", seen.q))
        own = (joints.pick(seen.q), joints.pick(seen.v), seen.gravity, M)
        now = Snapshot(seen.time, seen.q, seen.v, *own, seen.reference)
        braking = where(before.brakes, before.braking, Braking.of(joints, now, *now.reference[:2]))
        return before.unjudged().with_other_effort()._replace(braking=braking, brakes=1.0)

    def let_go(p: Parameters, before: Memory, _: Any) -> Memory:
        """Leave an arm at rest the effort that holds it, and a moving one none that drives it."""
        moves = largest(abs(p.robot.joints.pick(before.seen.v))) - _STILL
        return where(moves, coast(p, before, p.robot.period), before)

    programs = {method.__name__: event(method, kinds) for method, kinds in EVENTS.items()}
    return programs | {change.__name__: program(change) for change in (abandoned, let_go)}


def blank_orders(setup: Setup) -> tuple[Layout[Orders], Any]:
    """Return the orders' layout, and the orders to begin with as a vector."""
    layout = Layout(orders := Orders.none(setup.robot.joints.count))
    return layout, layout.write(orders)


def law_fingerprint(setup: Setup) -> float:
    """Return a number for all that is compiled into the tick of the setup's law."""
    law = (setup.law.traced() if isinstance(setup.law, OwnLaw) else None) or setup.law
    if (key := setup.key(law)) not in _known:
        _known[key] = fingerprint(tick_program(setup, law))
    return _known[key]


def plugin_fingerprint(setup: Setup) -> float:
    """Return a number for the robot's kinematics, its joints, and all the C but the laws."""
    if (key := ("plugin", setup.key(setup.fault_hold))) not in _known:
        layouts = setup.layouts(setup.fault_hold)
        names = (setup.robot.joints.names, [[name for name, _ in x.places()] for x in layouts])
        wire = (protocol.Heading._fields, protocol.Status._fields, protocol.Cycle._fields)
        text = repr((names, wire)) + (TEMPLATE / "controller.c").read_text(encoding="utf-8")
        programs = (tick_program(setup, setup.fault_hold), *event_programs(setup).values())
        _known[key] = fingerprint(*programs, text=text)
    return _known[key]


def fingerprint(*programs: Program, text: str = "") -> float:
    """Return 48 bits of a hash. Constants count to 9 decimals, on which all machines agree."""
    digest = hashlib.sha256(text.encode())
    for program in programs:
        nodes = [round(n[1], 9) if n[0] == "constant" else n for n in program.nodes]
        digest.update(repr((program.signature.input_sizes, nodes, program.results)).encode())
    return float(int.from_bytes(digest.digest()[:6], "big"))
