"""The controller: states in, commands out, with no ROS and no clock of its own."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.checked_dynamics import CheckedDynamics, Disagreement
from robot_dynamics.control.core.hardware import Command
from robot_dynamics.control.core.robot import Tick
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.drive import Drive
from robot_dynamics.control.laws.ilc.learning import Learning
from robot_dynamics.control.reference.goal import (
    INVALID_GOAL,
    PATH_TOLERANCE_VIOLATED,
    Goal,
    Outcome,
    Refusal,
    Tolerances,
)
from robot_dynamics.control.reference.motion import Motion, braking, holding
from robot_dynamics.control.reference.plan import Plan, join, make_plan
from robot_dynamics.control.reference.stream import Stream, Target
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.control.safety.output_stage import Output
from robot_dynamics.control.safety.stability import check_stability
from robot_dynamics.control.safety.supervisor import ACTIVE, FAULT, IDLE, Status
from robot_dynamics.control.safety.windup import WindUp
from robot_dynamics.control.sensing.joint_states import RobotState
from robot_dynamics.control.sensing.state_timeout import StateMonitor
from robot_dynamics.control.setup import Setup
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.spline import Sample

_LONGEST_RELEASE = 1.0
_LONGEST_SKIP = 0.02


class Controller:
    """One arm under cross-checked torque control.

    It is for one thread at a time, but for `plan` and `setup.changed`, which only read.
    """

    def __init__(self, model: Model, settings: Settings | None = None) -> None:
        settings = settings or Settings()
        self.state_monitor = StateMonitor(model, settings)
        self.setup = Setup(model, settings, CheckedDynamics(model, settings.backend))
        self.joints = self.setup.robot.joints.names
        self.status = Status()
        self.tick: Tick | None = None
        """The last good state, with the reference at its stamp."""
        self.command: Command | None = None
        self.learning = Learning(len(self.joints))
        self._drive = Drive(self.setup, self.learning)
        self._motion: Motion = holding(np.zeros(len(self.joints)))
        self._goal: Goal | None = None
        self._brake_from_state = True
        self._autostart = settings.autostart
        self._unready = ""
        self._sent = 0.0
        self._unanswered: RobotState | None = None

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
    def unready(self) -> str:
        """Why the arm cannot be taken or reset now; empty if it can."""
        return self._unready or ("" if self.tick else self.state_monitor.why_silent())

    @property
    def reference(self) -> Sample:
        """The reference at the last state's stamp."""
        return self._last_tick().reference

    @property
    def moving(self) -> bool:
        """Whether the reference has not come to rest yet."""
        return self.tick is not None and self.state != IDLE and self.tick.time <= self._motion.end

    @property
    def effort(self) -> Array:
        """The whole motor effort of the last command, with what the firmware adds."""
        return self._drive.output.total if self._drive.output else np.zeros(len(self.joints))

    @property
    def published(self) -> dict[str, Array]:
        """What the law and learning offer to watch."""
        return self._drive.published | self.learning.published

    @property
    def warning(self) -> str:
        """How the law departs from its settings; empty if it does not."""
        return self._drive.warning if self.state == ACTIVE else ""

    @property
    def max_backend_difference(self) -> float:
        """The largest difference between Pinocchio and Featherstone so far."""
        return self.setup.robot.dynamics.largest_difference

    def start(self) -> None:
        """Take the arm where it is, at the next state."""
        status = self.status.started()
        if self.unready:
            raise RobotDynamicsError(self.unready)
        if self.state == IDLE:
            self.status, self._autostart = status, False
            self._drive = Drive(self.setup, self.learning)
            self._brake_from_state = True
            self.setup.monitors.reset()

    def stop(self) -> list[Command]:
        """Let go. Return the last commands, a period apart, which end at the gravity torque."""
        commands: list[Command] = []
        period = self.setup.robot.period
        while self.state != IDLE and len(commands) * period < _LONGEST_RELEASE:
            command = self._coast(period)
            if commands and np.array_equal(command.effort, commands[-1].effort):
                break
            commands.append(command)
        self._end_goal(INVALID_GOAL, "the controller was stopped")
        self.status, self.command, self._autostart = self.status.stopped(), None, False
        return commands

    def reset(self) -> None:
        """Clear a fault and keep holding."""
        if self.state == FAULT:
            if self.unready:
                raise RobotDynamicsError(self.unready)
            self._drive.change(self.setup, restart_law=True)
            self._drive.wind_up = WindUp()
            self.setup.monitors.reset()
        self.status = self.status.reset()

    def trip(self, cause: str, compliant: bool = False) -> None:
        """Latch a fault: abort the goal, brake and hold."""
        if self.state == ACTIVE:
            self.status, self._brake_from_state = self.status.tripped(cause, compliant), True
            self._end_goal(INVALID_GOAL, f"fault: {cause}")
            self._drive.drop_blend()

    def adopt(self, setup: Setup) -> None:
        """Take up `setup.changed(...)` with no step in the effort, if it can hold the arm."""
        if self.state != IDLE:
            check_stability(setup.robot, self._last_tick().q, self.setup.robot)
        new_law = type(setup.law) is not type(self.setup.law)
        if not setup.law.follows_reference:
            self._end_goal(INVALID_GOAL, f"the mode changed to {setup.robot.settings.mode}")
        setup.monitors.continue_from(self.setup.monitors)
        self.setup = setup
        self._drive.change(setup, restart_law=new_law)

    def plan(
        self, waypoints: Waypoints, start: float | None = None, may_end_moving: bool = False
    ) -> Plan:
        """Check waypoints, which takes a while. `start` is a stamp, or None for at once."""
        return make_plan(self.setup.robot, self._steerable(), waypoints, start, may_end_moving)

    def follow(self, plan: Plan, tolerances: Tolerances | None = None) -> Goal | None:
        """Take up a plan in place of the current motion. With tolerances it is a judged goal."""
        motion, start = join(self.setup.robot, self._steerable(), plan)
        self.steer(motion, "another trajectory took over")
        self.learning.begin(self.setup.robot, plan.path, motion, start)
        if tolerances:
            self._goal = Goal(self.setup.robot, plan.named, plan.path, start, tolerances)
        return self._goal

    def aim(self, target: Target) -> None:
        """Move smoothly towards a streamed `JointTarget` or `PoseTarget`."""
        self.steer(Stream(target, self._steerable(), self._motion), "a streamed target took over")

    def steer(self, motion: Motion, why: str) -> None:
        """Follow any motion that continues the current reference. `why` ends a running goal."""
        self._steerable()
        self._end_goal(INVALID_GOAL, why)
        self._motion, self._brake_from_state = motion, False

    def cancel(self, why: str = "the goal was cancelled") -> None:
        """End the goal and brake along the reference."""
        self._end_goal(INVALID_GOAL, why)
        if self.tick and self.state == ACTIVE and self.moving:
            self._motion = braking(self.setup.robot.joints, self.tick, *self.tick.reference[:2])

    def step(self, time: float, q: ArrayLike, v: ArrayLike) -> Command | None:
        """Return the command for a state of the whole model; None while idle."""
        state = RobotState(float(time), np.array(q, dtype=float), np.array(v, dtype=float))
        if not state.q.shape == state.v.shape == (nv := self.setup.robot.model.nv,):
            raise InputError(f"q and v have shape ({nv},), not {state.q.shape}, {state.v.shape}")
        if math.isfinite(state.time + state.q.dot(state.q) + state.v.dot(state.v)):
            return self._step(state)
        return self._without_state("a joint state is not finite", self.setup.robot.period)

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
            recent = self.tick is None or state.time - self.tick.time < _LONGEST_SKIP
            return None if behind and recent and not state.upset else self.catch_up()
        if behind or not self.state_monitor.merger.repeated:
            return None
        # A lock-step simulator repeats a state whose answer it has not had.
        if self.tick and self.state != IDLE and not self.command:
            return self._step(RobotState(self.tick.time, self.tick.q, self.tick.v))
        return self.command

    def catch_up(self) -> Command | None:
        """Answer the newest state, unless it has been answered."""
        state, self._unanswered = self._unanswered, None
        return self._step(state) if state else None

    def check_silence(self, now: float) -> Command | None:
        """Call this on a steady timer. Once states have stopped, it returns what to send."""
        if not self.state_monitor.silent(now):
            return None
        dt, self._sent = now - self._sent, now
        return self._without_state(self.state_monitor.why_silent(), dt)

    def _without_state(self, cause: str, dt: float) -> Command | None:
        self.trip(cause)
        self._unready, self._brake_from_state = cause, True
        return None if self.state == IDLE else self._coast(dt)

    def _step(self, state: RobotState) -> Command | None:
        if not (tick := self._sense(state)):
            return None
        if self._autostart and not self._unready:
            self.tick = tick
            self.start()
        drive = self._drive
        if self.status.state == ACTIVE and drive.output:
            alarm = self.setup.monitors.check(tick, drive.output)
            if alarm:
                self.trip(*alarm)
            elif drive.wind_up.cause:
                self.trip(drive.wind_up.cause)
        self._refer(tick)
        if self._goal and (outcome := self._goal.judge(tick)):
            self._end_goal(*outcome)
            # An arm that has left its path may be blocked: stop pulling it there.
            self._brake_from_state = outcome.code == PATH_TOLERANCE_VIOLATED
            self._refer(tick)
        output = self._output(tick)
        self.tick = tick
        if self.status.state == IDLE:
            return None
        return self._commanded(output, tick.reference) if output else self._coast(tick.dt)

    def _output(self, tick: Tick) -> Output | None:
        """Return the law's output, or else a fault's hold, or else none that can be trusted."""
        if self.status.state == ACTIVE:
            try:
                return self._drive.control(tick)
            except RobotDynamicsError as error:
                self.trip(str(error))
                self._refer(tick)
        if self.status.state == FAULT:
            if (gravity := self._checked_gravity(tick.q)) is not None:
                tick.gravity = gravity
            with suppress(RobotDynamicsError):
                return self._drive.hold(tick, self.status.compliant)
        return None

    def _sense(self, state: RobotState) -> Tick | None:
        """Return the tick of a state, still with the last reference, and trip on what is wrong."""
        robot, last, (time, q, v, upset) = self.setup.robot, self.tick, state
        dt = time - last.time if last else 0.0
        if dt < 0:
            upset = upset or f"time ran backwards by {-dt:.3g} s"
        elif dt > 2 * robot.period and dt > self.state_monitor.timeout:
            upset = f"the joint states' stamps jumped ahead by {dt:.3g} s"
        if upset:
            self.trip(upset)
            self._brake_from_state = True
        if upset or not dt or self._unready:
            dt = robot.period
        pick = robot.joints.pick
        if self.status.state == ACTIVE and self.setup.law.checks_gravity:
            gravity = pick(robot.unchecked_gravity(q))
        elif (checked := self._checked_gravity(q)) is not None:
            gravity = checked
        else:
            return None
        mass_matrix, output = robot.mass_matrix(q), self._drive.output
        apparent, shared = robot.inertias(mass_matrix.ravel())
        saturated = output is not None and any(output.excess.tolist())
        reference = last.reference if last else Sample.at_rest(pick(q))
        model = (gravity, mass_matrix, apparent, shared)
        before = (saturated, self._motion, reference, output.total if output else None)
        return Tick(time, dt, q, v, pick(q), pick(v), *model, *before)

    def _checked_gravity(self, q: Array) -> Array | None:
        """Return the gravity torque, or the last one on which the back ends agreed."""
        robot = self.setup.robot
        try:
            gravity, self._unready = robot.joints.pick(robot.gravity_torque(q)), ""
        except Disagreement as error:
            self.trip(str(error))
            self._unready = str(error)
            return self.tick.gravity if self.tick else None
        return gravity

    def _refer(self, tick: Tick) -> None:
        """Give a tick its reference."""
        status = self.status
        floats = status.state == ACTIVE and not self.setup.law.follows_reference
        if floats or status.compliant or status.state == IDLE:
            # With no speed in the reference, a compliant fault's hold is a pure damper.
            rest = np.zeros(len(self.joints))
            tick.reference = Sample(tick.position, tick.velocity if floats else rest, rest)
            self._brake_from_state = True
            return
        if self._brake_from_state:
            self._motion = braking(self.setup.robot.joints, tick, tick.position, tick.velocity)
            self._brake_from_state = False
        tick.motion, tick.reference = self._motion, self._motion.sample(tick.time)

    def _coast(self, dt: float) -> Command:
        tick = self._last_tick()
        return self._commanded(self._drive.coast(tick, dt), Sample.at_rest(tick.position))

    def _commanded(self, output: Output, target: Sample) -> Command:
        robot = self.setup.robot
        if robot.profile.motor_pd:
            position = target.q - robot.joints.pick(self.state_monitor.merger.turns)
            self.command = Command(output.command, position, target.v.copy())
        else:
            self.command = Command(output.command)
        return self.command

    def _end_goal(self, code: int, message: str) -> None:
        if self._goal:
            self._goal.outcome, self._goal = Outcome(code, message), None

    def _last_tick(self) -> Tick:
        if not self.tick:
            raise RobotDynamicsError(self.unready)
        return self.tick

    def _steerable(self) -> Tick:
        """Return the last tick, or raise why the arm takes no trajectory now."""
        if self.state == FAULT:
            raise Refusal(f"the controller is in a fault, so call ~/reset first: {self.cause}")
        if self.state == IDLE:
            raise Refusal(f"the controller is idle: {self.unready or 'call ~/start first'}")
        if not self.setup.law.follows_reference:
            raise Refusal(f"mode {self.settings.mode} follows no trajectory: change 'mode' first")
        return self._last_tick()
