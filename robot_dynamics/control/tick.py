"""The control tick: one pure function from a state to a command. docs/architecture.md follows it.

It is written over any scalar, traced once and compiled. So it chooses with `where`, and an `if`
only chooses between its two programs: the one with the mode's law, and the one that holds.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import (
    at_largest,
    finite,
    flag,
    largest,
    maximum,
    up_to,
    where,
)
from robot_dynamics.control.core import findings
from robot_dynamics.control.core.checked_dynamics import EFFORTS, TracedDynamics
from robot_dynamics.control.core.findings import Finding, first, found
from robot_dynamics.control.core.gains import joint_inertias
from robot_dynamics.control.core.robot import ControlledRobot, Now
from robot_dynamics.control.laws.fault_hold import FaultHold
from robot_dynamics.control.laws.law import Law
from robot_dynamics.control.reference.braking import Braking
from robot_dynamics.control.reference.goal import Judge
from robot_dynamics.control.reference.motion import Segment
from robot_dynamics.control.safety.monitors import Monitors
from robot_dynamics.control.safety.output_stage import OutputStage
from robot_dynamics.control.safety.soft_limits import SoftLimits
from robot_dynamics.control.safety.stability import Stability
from robot_dynamics.control.safety.supervisor import Memory, Seen
from robot_dynamics.trajectory.spline import Sample

_BLEND_TIME = 0.25


class Parameters(NamedTuple):
    """What stays the same from tick to tick, whatever the law."""

    robot: ControlledRobot
    monitors: Monitors
    soft_limits: SoftLimits
    output: OutputStage
    stability: Stability


class Orders(NamedTuple):
    """What Python has worked out ahead for the present stretch of time."""

    path: Segment
    fade: Segment
    """The reference is their sum."""
    effort: Segment
    """It is added to the law's."""
    judge: Judge
    wrench: Array
    effort_fade_time: Scalar = _BLEND_TIME
    state_timeout: Scalar = 0.0

    @staticmethod
    def none(count: int) -> Orders:
        """Return the orders to begin with."""
        nothing = Segment.nothing(count)
        return Orders(nothing, nothing, nothing, Judge(*np.zeros((5, count))), np.zeros(6))


class Measured(NamedTuple):
    """A stamp in s, and the whole model's positions and velocities."""

    time: Scalar
    q: Array
    v: Array


def tick(
    given: Parameters,
    dyn: TracedDynamics,
    law: Law[Any],
    law_memory: Any,
    before: Memory,
    orders: Orders,
    measured: Measured,
) -> tuple[Memory, Any]:
    """Return the memory after a state, whose `output` is the command, and the law's memory.

    Where the mode's law trips, the result is the memory from before with the fault latched. The
    caller then gives the same state to the tick of `FaultHold`, which also serves while idle.
    """
    robot, holds = given.robot, isinstance(law, FaultHold)
    now, garbage, upset = _sense(robot, dyn, before, orders, measured, holds)
    doubt = first(*dyn.findings)
    before = before._replace(watch=before.watch.unless(before.broken + upset.code))
    raw = (robot.joints.pick(measured.q), robot.joints.pick(measured.v))
    alarm, share, memory = _monitor(given, dyn, now, raw, before, holds)

    # A joint in doubt is taken to be on its reference, and so gets no feedback.
    if holds:
        now.velocity = where(memory.watch.unheeded(raw[0]), now.reference.v, now.velocity)
    memory = _refer(robot, now, memory, orders, law, upset)
    if holds:
        now.position = where(memory.watch.unheeded(raw[0]), now.reference.q, now.position)

    effort, law_memory = law.step(robot, dyn, now, law_memory)
    if not set(EFFORTS) & set(dyn.operations):
        dyn.checked("gravity_torque", now.q)
    if not holds:
        effort, memory = _with_added(effort, now, memory, orders)
    follows = 1 - before.compliant if holds else float(law.follows_reference)
    push, walls = given.soft_limits.step(robot, now, before.walls, follows)
    effort = effort + push
    if holds:
        effort = now.gravity + share * memory.watch.response.gain * (effort - now.gravity)
    wrong, *details = at_largest(1 - finite(effort), effort)
    bad_effort = found(wrong, findings.BAD_EFFORT, *details)

    firmware = given.output.firmware_effort(robot, dyn, now.q, now.gravity)
    memory = memory._replace(seen=_seen(now, firmware, before, doubt), doubt=doubt)
    memory = memory._replace(broken=flag(doubt.code))
    sent = _send(given, now, memory._replace(walls=walls), effort)
    if holds:
        lost = before.interrupted(garbage, 1.0)
        coasting = where(garbage.code, lost, memory), where(garbage.code, robot.period, now.dt)
        after = where(garbage.code + bad_effort.code, coast(given, *coasting), sent)
        after = after._replace(output=where(before.running, after.output, before.output))
    else:
        fault = first(garbage, upset, alarm, *dyn.findings, bad_effort)
        after = where(fault.code, before.tripped(fault), sent)
    difference = where(garbage.code, 0.0, dyn.largest_difference)
    record = maximum(before.largest_difference, difference)
    return after._replace(largest_difference=record), law_memory


def coast(given: Parameters, memory: Memory, dt: Scalar) -> Memory:
    """Bring the effort towards the last known gravity torque, with no feedback."""
    seen = memory.seen
    output = given.output.step(given.robot, seen.gravity, seen.firmware, memory.output, dt)
    return memory._replace(output=output, aim=Sample.at_rest(given.robot.joints.pick(seen.q)))


def _sense(
    robot: ControlledRobot,
    dyn: TracedDynamics,
    before: Memory,
    orders: Orders,
    measured: Measured,
    holds: bool,
) -> tuple[Now, Finding, Finding]:
    """Return what a law knows, and whether the state is no number, or does not follow the last."""
    joints, seen, (time, q, v) = robot.joints, before.seen, measured
    garbage = found(1 - finite(time + q @ q + v @ v), findings.NOT_FINITE)
    dt = where(seen.exists, time - seen.time, 0.0)
    longest = maximum(2 * robot.period, orders.state_timeout)
    upset = first(
        found(-dt, findings.TIME_BACKWARDS, 0.0, -dt),
        found(dt - longest, findings.TIME_JUMP, 0.0, dt),
    )
    dt = where(upset.code + before.broken + 1 - flag(dt), robot.period, dt)
    # A position that only repeats, or that is in doubt, is taken to move on with the reference.
    q_ref, v_ref, a_ref = seen.reference
    expected = Sample(q_ref + (v_ref + a_ref * dt / 2) * dt, v_ref + a_ref * dt, a_ref)
    own, counts = joints.pick(q), before.watch.counts
    blind = counts.stale(own, dt) + before.watch.unheeded(own) if holds else counts.stale(own, dt)
    blind = blind * before.running
    carried = own + counts.unchanged(own) * (counts.carried + expected.v * dt)
    q = joints.spread(where(blind, carried, own), q)
    v = joints.spread(where(blind, expected.v, joints.pick(v)), v)
    # A law's own inverse dynamics checks gravity. A hold falls back on the last that was agreed.
    gravity = joints.pick((dyn.checked if holds else dyn.unchecked)("gravity_torque", q))
    gravity = where(first(*dyn.findings).code, seen.gravity, gravity)
    M = joints.block(dyn.unchecked("mass_matrix", q))
    state = (time, q, v, joints.pick(q), joints.pick(v), gravity, M, expected)
    last = (before.output.total, flag(largest(before.output.excess)), before.changed)
    return Now(*state, *joint_inertias(M), dt, *last, orders.wrench), garbage, upset


def _monitor(
    given: Parameters,
    dyn: TracedDynamics,
    now: Now,
    raw: tuple[Array, Array],
    before: Memory,
    holds: bool,
) -> tuple[Finding, Scalar, Memory]:
    """Return what is wrong, the share of a hold's gains that is stable, and the next memory."""
    robot, last, fault = given.robot, before.output, before.fault if holds else None
    alarm, watch = given.monitors.step(robot, dyn, now, raw, last, before.watch, fault)
    watch = where(last.exists * before.running, watch, before.watch)
    too_slow, share, pace = given.stability.step(robot, now, before.pace)
    alarm = where(last.exists, first(alarm, before.wind_up.finding, too_slow), Finding())
    return alarm, share, before._replace(watch=watch, pace=pace)


def _refer(
    robot: ControlledRobot, now: Now, before: Memory, orders: Orders, law: Law[Any], upset: Finding
) -> Memory:
    """Give `now` its reference, and judge the goal."""
    still, holds = Sample.at_rest(now.position), isinstance(law, FaultHold)
    if not law.follows_reference:
        now.reference = still._replace(v=now.velocity)
        return before._replace(brake_next=1.0)
    path = Sample(*np.add(orders.path.sample(now.time), orders.fade.sample(now.time)))
    nothing = Finding()
    strayed, arrived = (
        nothing if holds else where(before.judging, each, nothing)
        for each in orders.judge.verdict(now, path)
    )
    verdict = first(before.verdict, strayed, arrived)
    # An arm that has left its path may be blocked: stop pulling it there.
    begins = before.brake_next + upset.code + strayed.code
    # The speed of a swing is no motion to brake along.
    swings = before.fault.of_kind(findings.LIGHTER) if holds else 0.0
    # Nor is that of a joint which falls away from its path, and needs the damping that it has.
    speed = where(swings, still.v, where(strayed.code, up_to(now.velocity, path.v), now.velocity))
    fresh = Braking.of(robot.joints, now, now.position, speed)
    braking, brakes = where(begins, fresh, before.braking), flag(begins + before.brakes)
    # With no speed in the reference, a compliant fault's hold is a pure damper.
    gives_way = flag(before.compliant + 1 - before.running) if holds else 0.0
    moving = braking.sample(now.time)
    now.reference = where(gives_way, still, moving if holds else where(brakes, moving, path))
    judging = where(verdict.code, 0.0, before.judging)
    memory = before._replace(braking=braking, brakes=brakes, brake_next=gives_way)
    return memory._replace(verdict=verdict, judging=judging)


def _with_added(effort: Array, now: Now, memory: Memory, orders: Orders) -> tuple[Array, Memory]:
    """Add the effort that is ordered. Where that has switched, the step fades."""
    ordered = orders.effort.sample(now.time).q
    # After a change of parameters, the blend of the whole effort does that.
    jump = where(now.changed, 0 * ordered, memory.added - ordered)
    share = now.dt / orders.effort_fade_time
    rest, leftover = memory.leftover.step(memory.switched + now.changed, jump, share)
    memory = memory._replace(added=ordered + rest, leftover=leftover, switched=0.0)
    return effort + memory.added, memory


def _seen(now: Now, firmware: Array, before: Memory, doubt: Finding) -> Seen:
    seen = before.seen
    sums = (seen.impulse + now.effort * now.dt, seen.saturated_for + now.saturated * now.dt)
    exists = where(doubt.code, seen.exists, 1.0)
    return Seen(now.time, now.q, now.v, now.reference, now.gravity, firmware, *sums, exists)


def _send(given: Parameters, now: Now, memory: Memory, effort: Array) -> Memory:
    """Blend away the step that a change has made, and pass the effort through the output stage."""
    joints, last, firmware = given.robot.joints, memory.output, memory.seen.firmware
    jump = last.sent + firmware - effort
    rest, blend = memory.blend.step(now.changed * last.exists, jump, now.dt / _BLEND_TIME)
    effort = memory.wind_up.calmed(joints, effort + rest, now.gravity)
    output = given.output.step(given.robot, effort, firmware, last, now.dt)
    q, v, a = now.reference
    aim = Sample(q + given.robot.lookahead * v, v + given.robot.lookahead * a, a)
    memory = memory._replace(output=output, aim=aim, blend=blend, changed=0.0)
    return memory._replace(wind_up=memory.wind_up.watch(joints, output, now.dt))
