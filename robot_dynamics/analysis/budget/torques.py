"""The torque budget of a motion: tau = M(q) a + C(q, v) v + g(q) + friction(v), term by term."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from robot_dynamics.analysis.budget import capacity
from robot_dynamics.analysis.budget.loads import Demand, tightest
from robot_dynamics.analysis.budget.motor_file import Drive, load_motors, with_drives
from robot_dynamics.analysis.budget.sizing import MotorSizing, size_motors
from robot_dynamics.analysis.budget.sweep import Sweep, sweep
from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.model.parts import Joint, units_of
from robot_dynamics.trajectory.between_samples import with_samples_between
from robot_dynamics.trajectory.cycles.cycle import cycle_motion
from robot_dynamics.trajectory.cycles.file import is_cycle, read_cycle
from robot_dynamics.trajectory.efforts import TERMS, TOTAL, terms_along
from robot_dynamics.trajectory.files.read import motion_of
from robot_dynamics.trajectory.moves import require_fixed_base
from robot_dynamics.trajectory.sampled import SampledTrajectory

PARTS = TERMS[:TOTAL]
_POSITION_SLACK = 1e-4
"""rad or m: an encoder at a joint's stop reads a little past it."""


@dataclass(frozen=True)
class JointBudget:
    """One joint's figures, in SI units. `peaks` and `rms` have each of PARTS, and "total"."""

    name: str
    peaks: Mapping[str, float]
    rms: Mapping[str, float]
    effort: Demand
    speed: Demand
    peak_power: float
    peak_braking_power: float
    mean_power: float
    """The mean of the power that drives: none is counted as won back in braking."""


@dataclass(frozen=True, eq=False, repr=False)
class TorqueBudget:
    """The efforts at each sample of `trajectory`, one column for each joint, and their figures."""

    model: Model
    trajectory: SampledTrajectory
    total: Array
    joints: tuple[JointBudget, ...]
    motors: tuple[MotorSizing, ...]
    violations: tuple[str, ...]
    """A sentence for each limit that is exceeded, at the samples or between them, and for each
    contradiction in the file. It is empty if the motion fits."""
    notes: tuple[str, ...]
    _finer: TorqueBudget | None = field(default=None, kw_only=True)
    """Where the samples are far apart, the budget of a controller's spline through them."""

    @cached_property
    def parts(self) -> dict[str, Array]:
        """The "inertial", "coriolis" (with centrifugal), "gravity" and "friction" efforts."""
        terms = terms_along(self.model, self.trajectory)
        return {part: terms[:, k] for k, part in enumerate(PARTS)}

    @property
    def margins(self) -> list[Demand]:
        """Every demand of the motion that has a limit, from the smallest margin up."""
        if self._finer:
            return self._finer.margins
        of_joints = [demand for joint in self.joints for demand in (joint.effort, joint.speed)]
        return tightest([*of_joints, *(d for motor in self.motors for d in motor.demands)])

    @cached_property
    def largest_payload(self) -> capacity.LargestPayload | None:
        """How heavy the payload may be. None if there is none, and so no place for one."""
        if not (self.trajectory.payloads or self.model.payload):
            return None
        if self._finer:
            return self._finer.largest_payload
        duties = [motor.duty for motor in self.motors]
        return capacity.largest_payload(self.model, self.trajectory, self.total, duties)

    @cached_property
    def worst_poses(self) -> tuple[capacity.WorstPose, ...]:
        """For each joint, where in the joint ranges it is hardest to hold the payload."""
        return capacity.worst_poses(self.model, self.trajectory, [m.duty for m in self.motors])


def _joint_budget(joint: Joint, k: int, swept: Sweep) -> JointBudget:
    length, effort, _ = units_of(joint.kind)
    most = {name: float(values[k]) for name, values in swept.peaks.items()}
    when = {name: float(values[k]) for name, values in swept.peak_times.items()}
    return JointBudget(
        joint.name,
        {term: most[term] for term in TERMS},
        {term: float(values[k]) for term, values in swept.rms.items()},
        Demand(joint.name, "effort", effort, most["total"], joint.effort_limit, when["total"]),
        Demand(
            joint.name, "speed", f"{length}/s", most["speed"], joint.velocity_limit, when["speed"]
        ),
        peak_power=max(0.0, most["driving power"]),
        peak_braking_power=max(0.0, most["braking power"]),
        mean_power=float(swept.mean_power[k]),
    )


def _judge(
    model: Model, motion: SampledTrajectory, drives: Mapping[str, Drive], dwell: float
) -> tuple[TorqueBudget, dict[tuple[str, str], str]]:
    """Return the figures at the samples, and a sentence for each limit exceeded."""
    swept, joints = sweep(model, motion), [model.joint(name) for name in model.joint_names]
    budgets = tuple(_joint_budget(joint, k, swept) for k, joint in enumerate(joints))
    found = {(d.joint, d.what): str(d) for j in budgets for d in (j.effort, j.speed) if d.exceeded}
    for k, (joint, q) in enumerate(zip(joints, motion.position.T, strict=True)):
        above = swept.peaks["position"][k] - joint.upper
        below = swept.peaks["negated position"][k] + joint.lower
        if max(above, below) > _POSITION_SLACK:
            at = q.argmax() if above > below else q.argmin()
            found[joint.name, "position"] = (
                f"joint '{joint.name}': position is {q[at]:.5g} {units_of(joint.kind)[0]} at "
                f"{motion.time[at]:.4g} s, outside {joint.lower:.5g} to {joint.upper:.5g}"
            )
    sized = size_motors(model, motion, swept.total, drives, dwell) if drives else ()
    found |= {(d.joint, d.what): str(d) for motor in sized for d in motor.demands if d.exceeded}
    return TorqueBudget(model, motion, swept.total, budgets, sized, (), ()), found


def torque_budget(
    model: Model,
    trajectory: SampledTrajectory | str | os.PathLike[str],
    motors: str | os.PathLike[str] | None = None,
    dwell: float = 0.0,
) -> TorqueBudget:
    """Return what a motion asks of each joint, against the model's limits.

    `trajectory` may be the file of a motion or of a duty cycle. `motors` is a YAML file of motors
    and gearboxes to size. Their rotors and masses then count in the efforts. `dwell` is the
    seconds for which the last pose is held before the motion repeats.
    """
    require_fixed_base(model)
    if not 0 <= dwell < np.inf or (dwell and motors is None):
        raise InputError(f"a dwell must be 0 s or more, and needs motors to size; got {dwell}")
    if is_cycle(trajectory):
        trajectory = cycle_motion(model, read_cycle(trajectory, model))
    trajectory = motion_of(model, trajectory)
    drives: dict[str, Drive] = {} if motors is None else load_motors(motors, model)
    model = with_drives(model, drives)
    budget, found = _judge(model, trajectory, drives, dwell)
    notes = [x for x in trajectory.notes if x not in trajectory.contradictions]
    finer = None
    if (fine := with_samples_between(trajectory)) is not None:
        finer, hidden = _judge(model, fine, drives, dwell)
        found |= {key: f"between samples, {x}" for key, x in hidden.items() if key not in found}
        notes.append(
            f"Samples are up to {np.diff(trajectory.time).max():.3g} s apart, and the tables' "
            "figures are of those alone. The verdict is of the spline through them."
        )
    if unlimited := [joint.name for joint in budget.joints if np.isinf(joint.effort.limit)]:
        notes.append(f"The robot gives no effort limit to check for {', '.join(unlimited)}.")
    if mass := sum(drive.housing.inertia.mass for drive in drives.values() if drive.housing):
        notes.append(f"The drives add {mass:.4g} kg to the masses in the robot's description.")
    violations = (*found.values(), *trajectory.contradictions)
    return replace(budget, violations=violations, notes=tuple(notes), _finer=finer)
