"""The drives and the load, from the efforts that were commanded: no torque sensor is needed.

    effort = tau(q, v, a) + J a + (Fc + mu |g|) sign(v) + Fv v + offset - Kp e - Kd ė

The last two terms are those of motors that close their own loop. A joint's equation counts only
while it slides, as friction at rest can be anything.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.robot import ControlledRobot
from robot_dynamics.control.tuning.arm import Steps, TuningStopped
from robot_dynamics.control.tuning.log import Log, resolution
from robot_dynamics.control.tuning.plan import TuningPlan
from robot_dynamics.control.tuning.smoothing import Smoothed, smoothed
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.fitting.least_squares import normal_equations, reweighted, steps_to_minimum
from robot_dynamics.fitting.regression import Regression, regression_at
from robot_dynamics.fitting.unknowns import Unknown, drive_unknown, payload_unknown, slices

_TERMS = {
    "rotor_inertia": ("rotor_inertia", 0.03),
    "friction": ("coulomb_friction", 0.1),
    "damping": ("viscous_friction", 0.1),
    "offset": ("effort_offset", 0.003),
}
"""Each term's parameter, and what it may be at 1 rad/s² or 1 rad/s, as a share of the limit."""
_LOAD_FRICTION_DOUBT = 0.05
_MOTOR_DOUBTS = {"motor_kp": 50.0, "motor_kd": 2.0}
_LEAST_EQUATIONS = 30
_LARGEST_RESIDUAL = 0.08

Estimates = dict[tuple[str, str], tuple[Array, Array]]
"""Values and their standard errors, by kind and by the name of the joint or link."""


@dataclass(frozen=True, eq=False)
class Drives:
    """Lists and arrays are of all commanded joints."""

    parameters: dict[str, Any]
    errors: dict[str, Any]
    speed_noise: Array
    motor_kp: Array
    motor_kd: Array
    notes: list[str]

    def at_least(self, name: str) -> Array:
        """Return a parameter less three standard errors."""
        return np.asarray(self.parameters[name] - 3 * np.array(self.errors[name]))

    def springs(self, chosen: NDArray[np.bool_]) -> tuple[Array, Array]:
        """Return the damping and the stiffness that some joints have with no feedback of ours."""
        return (self.parameters["viscous_friction"] + self.motor_kd)[chosen], self.motor_kp[chosen]

    def motor_gains(self, chosen: NDArray[np.bool_]) -> str:
        """Say what the motors' own stiffness came out as."""
        gains = ", ".join(f"{x:.3g}" for x in self.motor_kp[chosen])
        return f"only the feed-forward is tuned. The motors keep their own stiffness: {gains}"


def fit_drives(
    robot: ControlledRobot, plan: TuningPlan, log: Log, lag: float, best: Dynamics
) -> Steps[Drives]:
    """Return the drives of the tuned joints. `best` is the best model so far, for their loads."""
    joints, notes = robot.joints, list[str]()
    data = yield from smoothed(log, joints, lag)
    velocity_lag = _velocity_lag(robot, plan, data)
    unknowns = [*_payload(robot), *_drive_unknowns(robot, plan)]
    yield
    equations = _equations(robot, plan, unknowns, data, best.gravity_torque(data.q))
    estimates, _ = yield from _estimates(equations, unknowns)

    def proven(unknown: Unknown) -> bool:
        value, error = (x[0] for x in estimates[unknown.kind, unknown.name])
        if unknown.kind == "payload" and error > 0.1 * value + 0.003 * unknown.spread[0].max():
            notes.append("these joints, in this pose, cannot weigh the load: it is left as it was")
            return False
        return bool(unknown.kind not in ("gravity_friction", "offset") or abs(value) > 3 * error)

    kept = [proven(unknown) for unknown in unknowns]
    columns = np.repeat(kept, [len(unknown.prior) for unknown in unknowns])
    unknowns = [unknown for unknown, keep in zip(unknowns, kept, strict=True) if keep]
    estimates, residual = yield from _estimates(
        replace(equations, A=equations.A[..., columns]), unknowns
    )
    for i, left in zip(np.flatnonzero(plan.tuned).tolist(), residual, strict=True):
        if left > _LARGEST_RESIDUAL * joints.effort_limit[i]:
            raise TuningStopped(
                f"no drive explains the effort of joint '{joints.names[i]}': {left:.3g} "
                f"{joints.units(i)[1]} is left over. Did it touch something? Else check the "
                "description, 'gravity' and 'effort_scale'"
            )

    def each(kind: str, part: int = 0) -> Array:
        return np.array([estimates.get((kind, n), ([0.0], [0.0]))[part][0] for n in joints.names])

    def merged(found: Array, old: Array) -> list[float]:
        return [float(f"{x:.5g}") for x in np.where(plan.tuned, found, old)]

    olds = (joints.rotor, joints.coulomb, joints.viscous, joints.offset, joints.load_friction)
    names = {kind: name for kind, (name, _) in _TERMS.items()} | {
        "gravity_friction": "load_friction"
    }
    parameters: dict[str, Any] = {}
    errors: dict[str, Any] = {}
    for (kind, name), old in zip(names.items(), olds, strict=True):
        parameters[name], errors[name] = merged(each(kind), old), each(kind, 1).tolist()
    parameters["velocity_lag"] = merged(velocity_lag, joints.setting("velocity_lag"))
    counts = resolution(log.q[:, joints.index])
    parameters["encoder_resolution"] = merged(counts, joints.resolution)
    if unknowns[0].kind == "payload":
        values, error = estimates["payload", unknowns[0].name]
        parameters |= {"payload_inertia": values.tolist(), "payload_frame": unknowns[0].name}
        errors["payload"] = float(error[0])
    # The median step of white noise is 0.95 of its standard deviation, and motion adds little.
    noise = np.median(np.abs(np.diff(log.v[:, joints.index] - log.v_ref, axis=0)), axis=0)
    return Drives(parameters, errors, noise, each("motor_kp"), each("motor_kd"), notes)


def _velocity_lag(robot: ControlledRobot, plan: TuningPlan, data: Smoothed) -> Array:
    v, a, reported = (x[:, robot.joints.index] for x in (data.v, data.a, data.reported_v))
    scale = (reported * v).sum(axis=0) / ((v * v).sum(axis=0) + 1e-12)
    for i in np.flatnonzero(plan.tuned & (np.abs(scale - 1) > 0.3)):
        raise TuningStopped(
            f"joint '{plan.joints[i]}' reports {scale[i]:.2f} times the speed that its positions "
            "show. Check the driver's velocities"
        )
    lag: Array = ((v - reported) * a).sum(axis=0) / ((a * a).sum(axis=0) + 1e-12)
    return np.clip(lag, 0.0, 0.2)


def _payload(robot: ControlledRobot) -> list[Unknown]:
    model = robot.model
    try:
        return [payload_unknown(model, None if model.payload else robot.settings.tool_frame)]
    except InputError:  # It has several ends.
        return []


def _drive_unknowns(robot: ControlledRobot, plan: TuningPlan) -> list[Unknown]:
    model, unknowns = robot.model, []
    for i in np.flatnonzero(plan.tuned):
        name, limit, unit = plan.joints[i], robot.joints.effort_limit[i], plan.unit[i]
        for term, (_, share) in _TERMS.items():
            doubt = share * limit / (unit if term in ("rotor_inertia", "damping") else 1.0)
            unknowns.append(drive_unknown(model, term, name, doubt))
        own = {"gravity_friction": _LOAD_FRICTION_DOUBT}
        if not robot.feeds_back:
            own |= {kind: share * limit / unit for kind, share in _MOTOR_DOUBTS.items()}
        for kind, doubt in own.items():
            unknowns.append(replace(drive_unknown(model, "load_friction", name, doubt), kind=kind))
    return unknowns


def _equations(
    robot: ControlledRobot,
    plan: TuningPlan,
    unknowns: Sequence[Unknown],
    data: Smoothed,
    gravity: Array,
) -> Regression:
    signals = {
        "gravity_friction": np.abs(gravity) * np.sign(data.v),
        "motor_kp": data.q - data.q_ref,
        "motor_kd": data.v - data.v_ref,
    }
    # An offset's column is constant, so times a signal it is that signal's column.
    shared = [replace(u, kind="offset") if u.kind in signals else u for u in unknowns]
    equations = regression_at(robot.dynamics.featherstone, shared, plan.names, *data[:4])
    for unknown, at in zip(unknowns, slices(unknowns), strict=True):
        if unknown.kind in signals:
            equations.A[:, :, at.start] *= signals[unknown.kind][:, [unknown.index]]
    columns = robot.joints.index[plan.tuned]
    slow = np.minimum(
        0.05 * plan.unit[plan.tuned], 0.25 * np.abs(data.v_ref[:, columns]).max(axis=0)
    )
    free = equations.free & (data.slowest[:, columns] > slow) & (equations.sticking == 0)
    if free.sum(axis=0).min() < _LEAST_EQUATIONS:
        raise TuningStopped(
            f"joint '{plan.names[free.sum(axis=0).argmin()]}' slid too seldom to be measured. Give "
            "it a larger reach, or if the joint states stall, a quieter computer"
        )
    return replace(equations, free=free)


def _estimates(
    equations: Regression, unknowns: Sequence[Unknown]
) -> Steps[tuple[Estimates, Array]]:
    """Return the most likely values that are possible, and each joint's RMS unexplained effort."""
    yield
    H, g = normal_equations(*reweighted(equations, unknowns))
    H += np.eye(len(g))
    z = yield from steps_to_minimum(H, g, unknowns)
    covariance, estimates = np.linalg.inv(H), Estimates()
    for unknown, at in zip(unknowns, slices(unknowns), strict=True):
        variance = (unknown.spread @ covariance[at, at] @ unknown.spread.T).diagonal()
        estimates[unknown.kind, unknown.name] = (unknown.at(z[at]), np.sqrt(variance))
    left = equations.residuals(unknowns, z) * equations.free
    return estimates, np.sqrt((left**2).sum(axis=0) / equations.free.sum(axis=0))
