"""The order of the experiments, and the parameters that follow from them. See docs/tuning.md."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.configuration import with_joint_settings
from robot_dynamics.control.core.gains import cautious_bandwidth, joint_inertias
from robot_dynamics.control.core.parameters import ROBOT_PARAMETERS, checked_settings
from robot_dynamics.control.laws.servo import ServoMemory
from robot_dynamics.control.setup import Setup
from robot_dynamics.control.tuning.arm import Arm, CannotHold, Steps, TuningStopped
from robot_dynamics.control.tuning.drives import Drives, fit_drives
from robot_dynamics.control.tuning.log import Log, resolution
from robot_dynamics.control.tuning.margins import BANDWIDTH_BY_LAG, Loop
from robot_dynamics.control.tuning.plan import SWING_TIME
from robot_dynamics.control.tuning.pulses import prove_signs
from robot_dynamics.control.tuning.report import TuningReport
from robot_dynamics.control.tuning.response import command_lag, measure_response, rigid_response
from robot_dynamics.trajectory.spline import Spline

_HOLD_TIME, _MOST_TRIALS = 1.0, 3
_MOST_HOLDS = 6
_FALLING_SPEED, _COARSE_COUNT = 0.8, 0.0005
_CAUTIOUS_RIGIDITY = 0.1
_HIGHEST_BANDWIDTH, _LEAST_TICKS_OF_LAG = 80.0, 4.5
"""A loop that was quicker than this while it was measured will not always be."""
_LEAST_AGREEMENT = 0.35
_TRACKING_MODES = ("computed_torque", "pd_feedforward", "adaptive", "operational_space")
_DRIVES = ("rotor_inertia", "coulomb_friction", "viscous_friction")
_MODEL = [parameter.name for parameter in ROBOT_PARAMETERS]
_ASTRAY = "Something may be in its way, its load may be too heavy, or its encoder may have stopped"
_REVERSED = (
    "It ran away although it was pushed back. Its motor or its encoder may be reversed: check its "
    "axis in the description, and the sign of 'effort_scale'"
)


class Setups:
    """The laws that tuning runs. Making them compiles, so it happens off the control loop."""

    def __init__(self, given: Setup, threaded: bool = False) -> None:
        self.threaded = threaded
        self.given, settings = given, given.robot.settings
        # With a wrong model, the torque that is missing would pass for a collision.
        common = {"collision_threshold": 0.0, "damping_ratio": 1.0, "adapt_links": False}
        self.tracking = common | {"mode": "pd_feedforward"}
        self.cautious = self.tracking | {
            "tracking_bandwidth": cautious_bandwidth(settings.rate),
            "rigidity": _CAUTIOUS_RIGIDITY,
            "command_lag": 2.5 / settings.rate if given.robot.feeds_back else None,
        }
        unknown = dict.fromkeys(("tracking_bandwidth", "bandwidth", "rigidity", "adaptation_rate"))
        adaptive = unknown | {"mode": "adaptive"} if given.robot.feeds_back else {}
        self.learning = self.cautious | adaptive
        self.catching = self.with_parameters(self.learning)
        mode = settings.mode if settings.mode in _TRACKING_MODES else "computed_torque"
        self.old = {"mode": mode, "collision_threshold": 0.0}
        for later in (self.cautious, self.old, {"tracking_bandwidth": 1.0}):
            self.with_parameters(later)
        dynamics, rows = given.robot.dynamics.featherstone, np.zeros((2, given.robot.model.nv))
        dynamics.regressor(rows, rows, rows)
        dynamics.inverse_dynamics(rows, rows, rows)
        dynamics.gravity_torque(rows)

    def with_parameters(self, parameters: Mapping[str, Any]) -> Setup:
        """Return the user's setup with other parameters, the model's among them."""
        robot = self.given.robot
        values = {name: value for name, value in parameters.items() if name in _MODEL}
        model = None
        if values:
            values = checked_settings(ROBOT_PARAMETERS, values)
            model = with_joint_settings(robot.model, robot.joints.names, values)
        others = {name: value for name, value in parameters.items() if name not in _MODEL}
        return self.given.changed(model, replace(robot.settings, **others))


class Routine:
    """`stage` says what `steps` is doing."""

    def __init__(self, arm: Arm, setups: Setups) -> None:
        self.arm, self._setups, self._plan = arm, setups, arm.plan
        self._robot, self._notes = setups.given.robot, list[str]()
        self.stage = "catching the load"
        self._shares, self._times = (0.0, 0.0), (0.0, 1.0)

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        share = (self.arm.time - self._times[0]) / (self._times[1] - self._times[0])
        return self._shares[0] + min(share, 1.0) * (self._shares[1] - self._shares[0])

    def steps(self) -> Steps[TuningReport]:
        """Run it all, and leave the controller with what was found."""
        arm, plan, setups, robot = self.arm, self._plan, self._setups, self._robot
        self._enter("catching the load", _HOLD_TIME, 0.03)
        arm.limit_errors(0.9 * plan.reach, _REVERSED + ". Or declare a heavy load as 'payload'")
        held = yield from self._catch()

        self._enter("proving each joint's sign", 0.7 * plan.tuned.sum(), 0.16)
        off = np.abs(held.q_ref[-1] - robot.joints.pick(held.q[-1]))
        arm.limit_errors(off + 0.06 * plan.unit, _REVERSED, CannotHold)
        pulses = yield from prove_signs(arm, arm.loop.setup.robot.mass_matrix(arm.q))

        self._enter("measuring friction, rotors and the load", SWING_TIME, 0.6)
        leash = np.maximum((0.4 if robot.feeds_back else 0.7) * plan.reach, 0.04 * plan.unit)
        arm.limit_errors(leash, _ASTRAY)
        # Known pushes show the gains of motors that close their own loop.
        pushes = None if robot.feeds_back else plan.pushes(pulses / 2, arm.period)
        swings = yield from arm.play(plan.swings(), pushes)
        drives = yield from arm.aside_steps(
            fit_drives(robot, plan, swings, 2.5 * arm.period, robot.dynamics.featherstone)
        )

        self._enter("measuring the delay and the flexibility", 2 + plan.tuned.sum(), 0.82)
        known = yield from self._setup(setups.cautious | drives.parameters | self._gentle(drives))
        arm.use(known, plan.start)
        yield from arm.settle()
        drives, gains, margin = yield from self._measure_loop(known, drives, swings)
        found = drives.parameters | gains

        self._enter("comparing the old gains with the new", 2 * plan.test_move().end + 1.4, 1.0)
        arm.limit_errors(0.45 * plan.reach, why="")
        carried = {k: v for k, v in found.items() if k.startswith("payload") or k == "bandwidth"}
        # Feeding forward more than the arm needs could throw it out of its reach.
        joints = robot.joints
        for name, old in zip(_DRIVES, (joints.rotor, joints.coulomb, joints.viscous), strict=True):
            carried[name] = np.minimum(old, found[name])
        before = yield from self._test_move(setups.old | carried)
        for _ in range(_MOST_TRIALS):
            after = yield from self._test_move(setups.tracking | found, leash)
            if not (calmer := self._calmer(found)):
                break
            found |= calmer
        else:
            raise TuningStopped(f"{self._notes[-1]}, and to no avail. Is something loose?")
        self._judge(after)
        arm.hand_back((yield from self._setup(found)))
        found = {"joints": list(plan.joints), "rate": robot.settings.rate} | found
        notes = [*drives.notes, *self._notes]
        return TuningReport(
            plan.joints, plan.names, found, drives.errors, margin, before, after, notes
        )

    def _enter(self, stage: str, seconds: float, share: float) -> None:
        self.stage, self._shares = stage, (self._shares[1], share)
        self._times = (self.arm.time, self.arm.time + seconds)

    def _setup(self, parameters: Mapping[str, Any]) -> Steps[Setup]:
        return self.arm.aside(self._setups.with_parameters, parameters)

    def _catch(self) -> Steps[Log]:
        """Hold until the arm is calm, and then choose the gains with which to learn."""
        arm, plan, index = self.arm, self._plan, self._robot.joints.index
        arm.use(self._setups.catching, plan.start)
        still = Spline.rest_to_rest(plan.start, plan.start, _HOLD_TIME / 2)
        held = yield from arm.play(still)
        counts = np.minimum(resolution(held.q[:, index]), 0.01 * plan.unit)
        learning = self._setups.learning | {"encoder_resolution": counts}
        # What falls this freely has no gears to flex, and needs all the damping that it can get.
        if (np.abs(held.v[:, index]) < _FALLING_SPEED * plan.unit).all():
            learning["rigidity"] = _CAUTIOUS_RIGIDITY
        elif (counts > _COARSE_COUNT * plan.unit).any():  # Its speeds are filtered, and so late.
            learning["bandwidth"] = 0.7 * cautious_bandwidth(1 / arm.period)
        arm.loop.take_up((yield from self._setup(learning)))
        for _ in range(_MOST_HOLDS):
            held = yield from arm.play(still)
            if (np.ptp(held.q[:, index], axis=0) < 0.01 * plan.unit).all():
                break
        return held

    def _gentle(self, drives: Drives) -> dict[str, Array]:
        """Return gains that need no knowledge of the gears, for when the drives are known."""
        whole_lag = 3.5 * self.arm.period + np.maximum(drives.parameters["velocity_lag"], 0.004)
        apparent = joint_inertias(self._robot.mass_matrix(self.arm.q))[1]
        # A direct drive has no gear to flex, and nothing but its links for the gains to count on.
        # A small rotor alone does not show one, as a heavy link can hide it. Gears also rub.
        direct = self._plan.tuned & (drives.at_least("rotor_inertia") < 0.02 * apparent)
        direct &= drives.at_least("coulomb_friction") < 0.005 * self._robot.joints.effort_limit
        rigidity = np.where(direct, 0.7, _CAUTIOUS_RIGIDITY)
        return {"tracking_bandwidth": BANDWIDTH_BY_LAG / whole_lag, "rigidity": rigidity}

    def _measure_loop(
        self, known: Setup, drives: Drives, swings: Log
    ) -> Steps[tuple[Drives, dict[str, Any], float | None]]:
        """Return the drives fitted again with the true lag, the gains, and their margin in dB."""
        arm, plan, robot, tuned = self.arm, self._plan, self._robot, self._plan.tuned
        q, own = robot.joints.spread(plan.centre, arm.q), np.ix_(tuned, tuned)
        velocity_lag = np.array(drives.parameters["velocity_lag"])[tuned]
        inertia = known.robot.mass_matrix(q)[own]
        response = yield from measure_response(arm, inertia, 2.5 * arm.period + velocity_lag.mean())
        rigid = rigid_response(response.frequency, inertia, *drives.springs(tuned))
        lag, agreement = yield from arm.aside(command_lag, response, rigid, arm.period)
        if agreement < _LEAST_AGREEMENT:
            lag = max(lag, 2.5 * arm.period)
            self._notes.append("the lag is uncertain: it varies, or the encoders are too coarse")
        drives = yield from arm.aside_steps(
            fit_drives(robot, plan, swings, lag, known.robot.dynamics.featherstone)
        )
        if not robot.feeds_back:
            self._notes.append(drives.motor_gains(tuned))
            return drives, {"command_lag": round(lag, 6)}, None

        fitted = (yield from self._setup(self._setups.cautious | drives.parameters)).robot
        inertia, joints = fitted.mass_matrix(q)[own], fitted.joints
        yield
        rigid = rigid_response(response.frequency, inertia, *drives.springs(tuned))
        # Noise in the speeds must neither heat the motors nor use up their rate limit.
        most = np.minimum(0.025 * joints.effort_limit, 0.4 * joints.rate_limit * arm.period)
        noise = (drives.speed_noise[tuned], most[tuned])
        loop = Loop(response, rigid, inertia, joints.rotor[tuned], lag, velocity_lag, *noise)
        whole_lag = np.maximum(lag + velocity_lag, _LEAST_TICKS_OF_LAG * arm.period)
        highest = np.minimum(BANDWIDTH_BY_LAG / whole_lag, _HIGHEST_BANDWIDTH)
        design = yield from arm.aside_steps(loop.design(highest, flexible=True))
        usual = np.sqrt(robot.gains.stiffness)
        others = yield from arm.aside_steps(loop.design(usual[tuned], flexible=False))

        def spread(values: Array, rest: Array) -> list[float]:
            whole = rest.copy()
            whole[tuned] = values
            return [float(f"{x:.3g}") for x in whole]

        setting = robot.joints.setting
        gains = {
            "command_lag": round(lag, 6),
            "tracking_bandwidth": spread(design.bandwidth, setting("tracking_bandwidth", usual)),
            "rigidity": spread(design.rigidity, setting("rigidity", 1.0)),
        }
        if (others.bandwidth < usual[tuned]).any():
            gains["bandwidth"] = spread(others.bandwidth, usual)
            self._notes.append(
                "'bandwidth' is lowered, or the other modes and a fault's hold could ring"
            )
        return drives, gains, float(20 * np.log10(design.margin))

    def _calmer(self, found: Mapping[str, Any]) -> dict[str, list[float]]:
        """Return lower gains if the law has had to cut its own, as where a gear has play."""
        memory = self.arm.loop.runner.law()[1]
        if not isinstance(memory, ServoMemory):
            return {}
        rigidity, bandwidth = 1 - memory.rigidity_cut, 1 - memory.bandwidth_cut
        if not (rang := rigidity * bandwidth**2 < 0.9).any():
            return {}
        names = ", ".join(f"'{self._plan.joints[i]}'" for i in np.flatnonzero(rang))
        self._notes.append(f"the gains of {names} were lowered after ringing in the test move")
        # What was left of the gains is just stable, so half of that has the margin.
        by_rigidity = rang & (bandwidth > 0.98)
        rigidity = found["rigidity"] * np.where(by_rigidity, 0.5, 1.0) * rigidity
        bandwidth = (
            found["tracking_bandwidth"] * np.where(rang & ~by_rigidity, 0.6, 1.0) * bandwidth
        )
        return {
            "rigidity": rigidity.round(4).tolist(),
            "tracking_bandwidth": bandwidth.round(2).tolist(),
        }

    def _test_move(
        self, parameters: Mapping[str, Any], leash: Array | None = None
    ) -> Steps[dict[str, Any]]:
        arm, plan, joints = self.arm, self._plan, self._robot.joints
        setup = yield from self._setup(parameters)
        here = joints.pick(arm.q) if self._robot.feeds_back else plan.start
        if leash is not None:
            arm.limit_errors(leash, _ASTRAY)
        arm.use(setup, here)
        yield from arm.play(plan.approach(here, plan.start))
        if not self._robot.feeds_back:  # Or friction would still hold the last trial's error.
            yield from arm.play(plan.test_move(0.3))
        log = yield from arm.play(plan.test_move())
        rows = slice(None, None, max(round(0.005 / arm.period), 1))
        columns = {
            "time": log.time,
            "q": log.q[:, joints.index],
            "q_ref": log.q_ref,
            "effort": log.effort,
        }
        return {name: values[rows].round(7).tolist() for name, values in columns.items()}

    def _judge(self, move: Mapping[str, Any]) -> None:
        joints = self._robot.joints
        left = np.abs(np.subtract(move["q"][-1], move["q_ref"][-1]))
        for i in np.flatnonzero(
            self._plan.tuned & (left > joints.setting("goal_tolerance"))
        ).tolist():
            remedy = (
                "raise 'goal_tolerance'" if self._robot.feeds_back else "raise its motor's gains"
            )
            self._notes.append(
                f"joint '{joints.names[i]}' still ends {left[i]:.3g} {joints.units(i)[0]} off, so "
                f"its goals may abort: {remedy}"
            )
