"""The control loop: what surrounds the tick, for `Controller` and for the node."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.control.core import findings
from robot_dynamics.control.core.checked_dynamics import CheckedDynamics
from robot_dynamics.control.core.findings import Finding
from robot_dynamics.control.core.hardware import Command
from robot_dynamics.control.core.robot import Snapshot
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.laws.ilc.learning import Learning
from robot_dynamics.control.reference.braking import Braking
from robot_dynamics.control.reference.goal import (
    INVALID_GOAL,
    Goal,
    Judge,
    Outcome,
    Refusal,
    Tolerances,
)
from robot_dynamics.control.reference.motion import Motion, Splines
from robot_dynamics.control.reference.plan import Plan, join, make_plan
from robot_dynamics.control.reference.servo import Chase, chase
from robot_dynamics.control.reference.stream import Stream, Target
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.control.reference.wrench import checked_wrench
from robot_dynamics.control.runner import Runner, Task
from robot_dynamics.control.safety.stability import Pace, check_payload, check_stability
from robot_dynamics.control.safety.supervisor import ACTIVE, FAULT, IDLE, Memory
from robot_dynamics.control.sensing.joint_states import RobotState
from robot_dynamics.control.sensing.state_timeout import StateMonitor
from robot_dynamics.control.setup import Setup
from robot_dynamics.control.tick import coast
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.spline import Sample

_LONGEST_RELEASE = 1.0
_LONGEST_SKIP = 0.02
# Seconds in which the added effort passes to that of a known trajectory, whose friction may have
# turned round, and to that of any other motion.
_TO_KNOWN, _TO_UNKNOWN = 0.02, 0.25
_TUNING = "the arm is being tuned: wait for that to end, or cancel it"
_TOLD = Finding(findings.TOLD)


class Status(NamedTuple):
    """The supervisor's state, and what tripped the fault that is latched, if one is."""

    state: str = IDLE
    cause: str = ""


class ControlLoop:
    """One arm under cross-checked torque control.

    It is for one thread at a time, but for `snapshot`, `plan`, `published` and `setup.changed`,
    which only read. Those are the slow ones.
    """

    runner_type: ClassVar[type[Runner]] = Runner

    def __init__(
        self, model: Model, settings: Settings | None = None, setup: Setup | None = None
    ) -> None:
        """`setup` is an earlier loop's on this thread, for the same model and settings."""
        settings = settings or Settings()
        self.state_monitor = StateMonitor(model, settings)
        self.runner = self.runner_type(
            setup or Setup(model, settings, CheckedDynamics(model, settings.backend))
        )
        self.runner.order("state_timeout", self.state_monitor.timeout)
        self.joints = self.setup.robot.joints.names
        self.status = Status()
        self.command: Command | None = None
        self.learning = Learning()
        self.starting = settings.autostart
        """Whether it takes the arm at the next good state."""
        self.tuning: Callable[[str], None] | None = None
        """While tuning has the arm, what ends that, with a reason."""
        self._active, self._motor_pd = False, self.setup.robot.profile.motor_pd
        self._motion: Motion | None = None
        self._end = -math.inf
        self._goal: tuple[Goal, Judge] | None = None
        self._updates: Task | None = None
        self._wrench = np.zeros(6)
        self._doubt = ""
        self._sent = 0.0
        self._unanswered: RobotState | None = None

    @property
    def setup(self) -> Setup:
        """The model, the settings and the law in force."""
        return self.runner.setup

    @property
    def settings(self) -> Settings:
        """The settings in force."""
        return self.setup.robot.settings

    @property
    def state(self) -> str:
        """'idle', 'active' or 'fault'."""
        return self.status.state

    @property
    def cause(self) -> str:
        """What tripped the latched fault; empty if there is none."""
        return self.status.cause

    @property
    def time(self) -> float | None:
        """The stamp of the last good state."""
        return float(self.runner.flat[0]) if self.runner.read("seen.exists") else None

    @property
    def snapshot(self) -> Snapshot | None:
        """The last good state, with the reference at its stamp."""
        return self.runner.snapshot()

    @property
    def reference(self) -> Sample:
        """The reference at the last state's stamp."""
        return self.runner.reference()

    @property
    def unready(self) -> str:
        """Why the arm cannot be taken or reset now; empty if it can."""
        return self._doubt or (self.state_monitor.why_silent() if self.time is None else "")

    @property
    def moving(self) -> bool:
        """Whether the reference has not come to rest yet."""
        read, end = (
            self.runner.read,
            max(self._end, self._motion.end if self._motion else -math.inf),
        )
        floats = self._active and not self.setup.law.follows_reference
        # A joint in doubt is not held, so nothing is gained by waiting for the others to brake.
        if floats or read("fault.code") == findings.COLLISION or read("watch.doubted").any():
            return False
        if read("brakes") and read("braking.v").any():
            end = read("braking.start") + read("braking.duration")
        return self.state != IDLE and bool(read("seen.time") <= end)

    @property
    def has_goal(self) -> bool:
        """Whether a goal is under way."""
        return self._goal is not None

    @property
    def effort(self) -> Array:
        """The whole motor effort of the last command, with what the firmware adds."""
        return np.array(self.runner.read("output.total"))

    @property
    def saturated(self) -> bool:
        """Whether an effort limit cut the last command."""
        return bool(self.runner.read("output.excess").any())

    @property
    def published(self) -> dict[str, Array]:
        """What the law and learning offer to watch."""
        law, memory = self.runner.law()
        return (law.published(memory) if self.state != IDLE else {}) | self.learning.published

    @property
    def warning(self) -> str:
        """How the law departs from its settings; empty if it does not."""
        law, memory = self.runner.law()
        return law.warning(memory) if self._active else ""

    @property
    def max_backend_difference(self) -> float:
        """The largest difference between Pinocchio and Featherstone so far."""
        return float(self.runner.read("largest_difference"))

    def start(self) -> None:
        """Take the arm where it is, at the next state."""
        if self.cause:
            raise RobotDynamicsError(f"a fault is latched, so reset first: {self.cause}")
        if self.unready:
            raise RobotDynamicsError(self.unready)
        if self.state == IDLE:
            self.starting = False
            self._check(self.setup)
            self._restart_law()
            self._event(Memory.started)

    def stop(self) -> list[Command]:
        """Let go. Return the last commands, a period apart, which end at the gravity torque."""
        if self.tuning:
            self.tuning("tuning stopped: the controller was stopped")
        commands: list[Command] = []
        period = self.setup.robot.period
        while self.state != IDLE and len(commands) * period < _LONGEST_RELEASE:
            command = self._coast(period)
            if commands and np.array_equal(command.effort, commands[-1].effort):
                break
            commands.append(command)
        self._end_goal("the controller was stopped")
        self.command, self.starting = None, False
        self._event(Memory.stopped)
        return commands

    def reset(self) -> None:
        """Clear a fault and keep holding."""
        if self.state == FAULT:
            if self.unready:
                raise RobotDynamicsError(self.unready)
            self._check(self.setup)
            self._restart_law()
        self._event(Memory.reset)

    def trip(self, cause: str) -> None:
        """Latch a fault: abort the goal, brake and hold."""
        self._event(Memory.tripped, _TOLD, told=cause)

    def adopt(self, setup: Setup, blend: bool = True) -> None:
        """Take up `setup.changed(...)`, if it can hold the arm, and `blend` the step away."""
        if self.tuning:
            raise Refusal(_TUNING)
        check_payload(setup.robot)
        if self.state != IDLE:
            self._check(setup, self.setup)
        self.take_up(setup, blend=blend)

    def take_up(self, setup: Setup, anew: bool = False, blend: bool = True) -> None:
        """Adopt a setup unchecked. With `anew` its law begins anew, even if it is the same."""
        before = self.setup
        new_law = anew or setup.robot.settings.mode != self.settings.mode
        new_law |= type(setup.law) is not type(before.law)
        if not setup.law.follows_reference:
            self._end_goal(f"the mode changed to {setup.robot.settings.mode_name}")
            self._follow(None)
        elif new_law:
            self._stop_pressing("the law changed")
        self.runner.adopt(setup, new_law or setup.law_layout.key != before.law_layout.key)
        if new_law:
            self._restart_law()
        elif self.learning.running and not self.learning.fits(setup.robot):
            self.add_effort(None)
        if blend or new_law:
            self.runner.apply(Memory.retuned, float(new_law))

    def plan(
        self, waypoints: Waypoints, start: float | None = None, may_end_moving: bool = False
    ) -> Plan:
        """Check waypoints, which takes a while. `start` is a stamp, or None for at once."""
        robot = self.setup.robot
        turns = robot.joints.pick(self.state_monitor.merger.turns)
        plan = make_plan(robot, self._steerable(), waypoints, start, may_end_moving, turns)
        return replace(
            plan, learned=(self.learning.last, self.learning.learned_for(robot, plan.path))
        )

    def follow(
        self, plan: Plan, tolerances: Tolerances | None = None, goal: Goal | None = None
    ) -> Goal | None:
        """Take up a plan in place of the current motion. With tolerances it is a judged goal."""
        robot, learning = self.setup.robot, self.learning
        motion, fade, zero = join(robot, self._steerable(), plan)
        self.steer(motion, "another trajectory took over", fade, judged=tolerances is not None)
        known, learned = plan.learned
        if known is not learning.last or not learned:
            learned = learning.learned_for(robot, plan.path)
        if learned:
            # A command lasts a whole tick, so it takes the effort of that tick's middle.
            efforts = Splines((zero - robot.period / 2, learned.efforts))
            self.add_effort(efforts, _TO_KNOWN if learned.table.errors else _TO_UNKNOWN)
            self.runner.schedule(learning.repeat(robot, learned, self.runner.log(), zero))
        if not tolerances:
            return None
        end = zero + plan.path.end
        judge = Judge.of(robot, plan.named, tolerances, plan.path.positions[-1])
        judge = judge._replace(end=end, at_rest=max(end, motion.end, self._end))
        self.runner.order("judge", judge)
        goal = goal or Goal()
        goal.start, self._goal = zero, (goal, judge)
        return goal

    def chase(self, waypoints: Waypoints, start: float | None = None) -> Chase | None:
        """Follow one window of a stream at once. Return None for what `plan` must check."""
        if motion := chase(self.setup.robot, self._steerable(), self._motion, waypoints, start):
            self.steer(motion, "another trajectory took over")
        return motion

    def aim(self, target: Target) -> None:
        """Move smoothly towards a streamed `JointTarget` or `PoseTarget`."""
        self.steer(Stream(target, self._steerable(), self._motion), "a streamed target took over")

    def steer(
        self, motion: Motion, why: str, fade: Motion | None = None, judged: bool = False
    ) -> None:
        """Follow any motion that continues the current reference. `why` ends a running goal."""
        self._require_steerable()
        self._end_goal(why)
        self._follow(motion, fade)
        # An event costs milliseconds, and for a stream's next message this one changes nothing.
        if judged or any(
            map(self.runner.read, ("brakes", "brake_next", "judging", "verdict.code"))
        ):
            self.runner.apply(Memory.steered, float(judged))

    def lead(self, motion: Motion, judge: Judge) -> None:
        """Follow a motion of tuning's, until the tick finds the arm off its path."""
        self._follow(motion)
        self.runner.order("judge", judge)
        self.runner.apply(Memory.steered, 1.0)

    def brake_here(self) -> None:
        """Brake from the next state, wherever the reference is."""
        self._follow(None)
        self.runner.apply(Memory.braked)

    def press(self, wrench: ArrayLike) -> None:
        """Exert a wrench along the axes where it is not 0, until the next, or another law."""
        self._require_steerable()
        self._exert(checked_wrench(self.setup.robot, wrench))

    def add_effort(self, effort: Motion | None, fade_time: float = _TO_UNKNOWN) -> None:
        """Add a curve of efforts to the law's, until the next motion. The step to it fades."""
        self.learning.interrupt()
        self.runner.feed("effort", effort)
        self.runner.order("effort_fade_time", fade_time)
        self.runner.apply(Memory.with_other_effort)

    def clear_learning(self) -> None:
        """Forget all that was learned, and let its effort fade."""
        self.add_effort(None)
        self.learning.clear()

    def cancel(self, why: str = "the goal was cancelled") -> None:
        """End the goal and brake along the reference, and exert no more wrench."""
        self._end_goal(why)
        if self.tuning:
            self.tuning("tuning was cancelled")
        elif self._wrench.any():
            self._stop_pressing(why)
        elif self._active and self.setup.law.follows_reference and self.moving:
            now = self._steerable()
            braking = Braking.of(self.setup.robot.joints, now, *now.reference[:2])
            self.steer(Splines((now.time, braking.spline())), why)

    def step(self, time: float, q: ArrayLike, v: ArrayLike) -> Command | None:
        """Return the command for a state of the whole model; None while idle."""
        self.runner.q[:], self.runner.v[:] = q, v
        return self.advance(time)

    def advance(self, time: float) -> Command | None:
        """Return the command for the state that is in the runner's `q` and `v`."""
        if not self._active:
            return self._hold(time)
        effort, news = self.runner.control(time)
        if news > 0:
            self._read_news()
            if not self._active:
                return self._hold(time)
        # A named tuple's own constructor costs twice as much.
        self.command = command = (
            self._aimed(effort) if self._motor_pd else tuple.__new__(Command, (effort, None, None))
        )
        if news:
            self.runner.run_tasks(time)
        return command

    def receive(
        self,
        names: Sequence[str],
        position: Sequence[float],
        velocity: Sequence[float],
        stamp: float,
        now: float,
        behind: bool = False,
    ) -> Command | None:
        """Take a joint state message at the steady time `now`, and return its answer, if any.

        A caller that is `behind` with its messages gets the newest answered, by `catch_up`, and of
        the others only enough that a long backlog neither starves the arm nor looks like a jump.
        """
        if state := self.state_monitor.update(names, position, velocity, stamp, now):
            self._sent, self._unanswered = now, state
            if (
                behind
                and not state.upset
                and state.time - (self.time or state.time) < _LONGEST_SKIP
            ):
                return None
            return self.catch_up()
        if behind or not self.state_monitor.merger.repeated:
            return None
        # A lock-step simulator repeats a state whose answer it has not had.
        if self.state != IDLE and not self.command and (last := self.snapshot):
            return self.step(last.time, last.q, last.v)
        return self.command

    def catch_up(self) -> Command | None:
        """Answer the newest state, unless it has been answered."""
        state, self._unanswered = self._unanswered, None
        if not state:
            return None
        if state.upset:
            self._event(Memory.interrupted, _TOLD, 0.0, told=state.upset)
        self.runner.order("state_timeout", self.state_monitor.timeout)
        return self.step(state.time, state.q, state.v)

    def check_silence(self, now: float) -> Command | None:
        """Call this on a steady timer. Once states have stopped, it returns what to send."""
        if not self.state_monitor.silent(now):
            return None
        dt, self._sent = now - self._sent, now
        self._event(Memory.interrupted, _TOLD, 1.0, told=self.state_monitor.why_silent())
        return None if self.state == IDLE else self._coast(dt)

    def _hold(self, time: float) -> Command | None:
        effort = self.runner.hold(time)
        self._read_news()
        if self.starting and not self.unready:
            try:
                self.start()
                return self.advance(time)
            except InputError as error:
                self._event(Memory.refused, _TOLD, told=f"the arm was not taken: {error}")
        if self.state != IDLE:
            self.command = self._aimed(effort) if self._motor_pd else Command(effort)
        self.runner.run_tasks(time)
        return None if self.state == IDLE else self.command

    def _check(self, setup: Setup, before: Setup | None = None) -> None:
        read = self.runner.read
        pace = Pace(read("pace.interval"), read("pace.slow_for"))
        check_stability(setup.robot, read("seen.q"), pace, before.robot if before else None)

    def _coast(self, dt: float) -> Command:
        parameters = self.setup.parameters
        self.runner.apply(lambda memory: coast(parameters, memory, dt))
        effort = self.runner.read("output.sent") / parameters.output.scale
        self.command = self._aimed(effort) if self._motor_pd else Command(effort)
        return self.command

    def _aimed(self, effort: Array) -> Command:
        position, merger = self.runner.read("aim.q").copy(), self.state_monitor.merger
        if merger.time > -math.inf:
            position -= self.setup.robot.joints.pick(merger.turns)
        return Command(effort, position, self.runner.read("aim.v").copy())

    def _event(self, event: Any, *arguments: Any, told: str = "") -> None:
        self.runner.apply(event, *arguments)
        self._read_news(told)

    def _read_news(self, told: str = "") -> None:
        """Put the memory's findings into words. `told` is the sentence of a new `TOLD`."""
        runner, joints = self.runner, self.setup.robot.joints
        fault, doubt = runner.finding("fault"), runner.finding("doubt")
        self._doubt = (self._say(doubt) or told or self._doubt) if doubt.code else ""
        cause = (self.cause or self._say(fault) or told) if fault.code else ""
        state = IDLE if not runner.read("running") else FAULT if cause else ACTIVE
        if (state, cause) != self.status:
            self.status, self._active = Status(state, cause), state == ACTIVE
            runner.wake()
            if not self._active:
                self._end_goal(f"fault: {cause}")
                self._follow(None)
                if self.tuning:
                    self.tuning(f"tuning stopped at a fault: {cause}")
        if self._goal and (verdict := runner.finding("verdict")).code:
            (goal, judge), self._goal = self._goal, None
            code, message = judge.outcome(verdict, joints)
            goal.outcome = Outcome(code, message + (self._remedy() if code else ""))
            runner.wake()
            if runner.read("brakes"):
                self._follow(None)

    def _remedy(self) -> str:
        """Return what to add to the reason why a goal was aborted."""
        if self.settings.command_lag or self.settings.mode_name.endswith("impedance"):
            return ""
        return ". Unless something is in its way, the arm needs tuning: run `robot-dynamics tune`"

    def _say(self, finding: Finding) -> str:
        if finding.code >= findings.DISAGREEMENT:
            return self.setup.robot.dynamics.sentence(finding)
        said = finding.sentence(self.setup.robot.joints)
        return self.setup.law.blame(said) if finding.code == findings.BAD_EFFORT else said

    def _follow(self, motion: Motion | None, fade: Motion | None = None) -> None:
        self._motion, self._end = motion, fade.end if fade else -math.inf
        self.runner.feed("path", motion)
        self.runner.feed("fade", fade)
        if self.runner.feeds("effort"):
            self.add_effort(None)

    def _exert(self, wrench: Array) -> None:
        before, self._wrench = self._wrench, wrench
        if not np.array_equal(before, wrench):
            self.runner.order("wrench", wrench)
        if not np.array_equal(before != 0, wrench != 0):
            self.runner.apply(Memory.retuned, 0.0)

    def _stop_pressing(self, why: str) -> None:
        """End any wrench and brake where the tool is, or it would spring back to its reference."""
        if self._wrench.any() and self._active:
            self._end_goal(why)
            self.brake_here()
        self._exert(np.zeros(6))

    def _restart_law(self) -> None:
        self.runner.restart_law()
        self.add_effort(None)
        self._exert(np.zeros(6))
        self._updates = self._update_law() if self.setup.law.update_period else None
        if self._updates:
            self.runner.schedule(self._updates)

    def _update_law(self) -> Task:
        runner, own, notes = self.runner, self._updates, dict[str, Any]()
        while self._updates is own and self._active and (now := self.snapshot):
            law, memory = runner.law()
            try:
                runner.remember(law.update(now, memory, notes))
            except RobotDynamicsError as error:
                self.trip(str(error))
            yield now.time + law.update_period - 1e-6

    def _end_goal(self, message: str) -> None:
        if self._goal:
            self._goal[0].outcome, self._goal = Outcome(INVALID_GOAL, message), None
            self.runner.apply(Memory.unjudged)

    def require_free(self) -> None:
        """Raise unless the controller is active, and tuning does not have the arm."""
        if self.tuning:
            raise Refusal(_TUNING)
        if self.state == FAULT:
            raise Refusal(f"the controller is in a fault, so call ~/reset first: {self.cause}")
        if self.state == IDLE:
            raise Refusal(
                f"the controller is idle: {self.cause or self.unready or 'call ~/start first'}"
            )

    def _require_steerable(self) -> None:
        self.require_free()
        if not self.setup.law.follows_reference:
            mode = self.settings.mode_name
            raise Refusal(f"mode {mode} follows no trajectory: change 'mode' first")

    def _steerable(self) -> Snapshot:
        """Return the last state, or raise why the arm takes no trajectory now."""
        self._require_steerable()
        if not (now := self.snapshot):
            raise Refusal(self.unready)
        return now
