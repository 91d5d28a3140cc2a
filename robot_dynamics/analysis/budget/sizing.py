"""What a motion, and a rest after it, ask of each motor and gearbox."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

import numpy as np

from robot_dynamics.analysis.budget.loads import Demand, peak, rms, time_shares
from robot_dynamics.analysis.budget.motor_file import Drive
from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.model.model import Model, carrying
from robot_dynamics.model.parts import Joint, units_of
from robot_dynamics.trajectory.cycles.cycle import phases
from robot_dynamics.trajectory.efforts import AT_REST
from robot_dynamics.trajectory.sampled import SampledTrajectory

_POSES = 1000


@dataclass(frozen=True, eq=False)
class Duty:
    """What one drive does: its joint's motion and total effort, and then a rest."""

    joint: Joint
    drive: Drive
    time: Array
    v: Array
    a: Array
    effort: Array
    holding: float
    """The joint's effort at rest in the last pose."""
    rest: float
    """Seconds."""

    @property
    def rpm(self) -> Array:
        """The motor's speed."""
        return self.v * (self.drive.ratio * 30 / math.pi)

    @property
    def load(self) -> Array:
        """The effort at the gearbox's output: the joint's, less the drive's own J N² a."""
        return self.effort - self.drive.reflected_inertia * self.a

    @property
    def motor_torque(self) -> Array:
        """J N a + load / (N η). Where the load drives the motor, η multiplies instead."""
        drive, load = self.drive, self.load
        driven = (load * self.v < 0) & (np.abs(self.v) > AT_REST)
        losses = np.where(driven, drive.efficiency, 1 / drive.efficiency)
        return np.asarray(drive.inertia * drive.ratio * self.a + load * losses / drive.ratio)

    @property
    def _resting(self) -> float:
        return self.rest / float(self.time[-1] - self.time[0] + self.rest) if self.rest else 0.0

    def _rms(self, moving: Array, still: float) -> float:
        shares = time_shares(self.time) * (1 - self._resting)
        return math.hypot(rms(moving, shares), still * math.sqrt(self._resting))

    @property
    def rms_rpm(self) -> float:
        """The motor's RMS speed over the motion and the rest."""
        return self._rms(self.rpm, 0.0)

    def demands(self) -> Iterator[Demand]:
        """Yield what is needed of the motor, then of the gearbox.

        The RMS torque is held against the continuous rating at the RMS speed.
        """
        name, drive, time, rpm = self.joint.name, self.drive, self.time, self.rpm
        held = 0.0 if drive.brake or not self.rest else abs(self.holding)
        (fastest, then), usual = peak(rpm, time), self.rms_rpm
        for part, ratings, unit, torque, still in (
            ("motor", drive.motor, "N m", self.motor_torque, held / drive.ratio / drive.efficiency),
            ("gearbox", drive.gearbox, units_of(self.joint.kind)[1], self.load, held),
        ):
            curve = ratings.peak_torque
            most, when = max(peak(torque, time), (still, float(time[-1])))
            yield Demand(name, f"{part} peak torque", unit, most, max(curve.torque), when)
            needed = self._rms(torque, still)
            limit = float(ratings.continuous_torque.at(usual))
            read_at = usual if len(ratings.continuous_torque.rpm) > 1 else None
            yield Demand(name, f"{part} RMS torque", unit, needed, limit, rpm=read_at)
            yield Demand(name, f"{part} speed", "rpm", fastest, ratings.max_rpm, then)
            if len(curve.rpm) > 1:
                sizes, limits = np.abs(torque), curve.at(rpm)
                at = np.argmax(sizes / np.maximum(limits, 1e-100))
                figures = map(float, (sizes[at], limits[at], time[at], abs(rpm[at])))
                yield Demand(name, f"{part} torque at speed", unit, *figures)


@dataclass(frozen=True)
class MotorSizing:
    """One drive's figures. Inertias are as the joint feels them."""

    joint: str
    demands: tuple[Demand, ...]
    """The peak torque, continuous torque and speed of the motor, then of the gearbox. Where a
    peak rating is a curve, the torque that comes nearest to it follows the speed."""
    reflected_inertia: float
    load_inertia: float
    """The largest Mᵢᵢ along the motion, without this drive."""
    duty: Duty = field(compare=False, repr=False)

    @property
    def inertia_ratio(self) -> float:
        """The load's inertia over the drive's. Servo makers advise at most about 5 to 10."""
        return self.load_inertia / self.reflected_inertia if self.reflected_inertia else math.inf


def size_motors(
    model: Model,
    motion: SampledTrajectory,
    total: Array,
    drives: Mapping[str, Drive],
    rest: float,
) -> tuple[MotorSizing, ...]:
    """Return each drive's figures. The model, and so `total`, has their rotors and masses."""
    dynamics, inertias = Dynamics(model, tunable=True), np.zeros(model.nv)
    for rows, payload in phases(motion):
        dynamics = dynamics.with_model(carrying(model, payload))
        poses = motion.position[rows][:: len(motion.time) // _POSES + 1]
        inertias = np.maximum(inertias, np.einsum("nii->ni", dynamics.mass_matrix(poses)).max(0))
    holding = dynamics.gravity_torque(motion.position[-1]).tolist()
    sizings = []
    for name, drive in drives.items():
        k, reflected = model.v_index(name), drive.reflected_inertia
        v, a = motion.velocity[:, k], motion.acceleration[:, k]
        duty = Duty(model.joint(name), drive, motion.time, v, a, total[:, k], holding[k], rest)
        load_inertia = float(inertias[k]) - reflected
        sizings.append(MotorSizing(name, tuple(duty.demands()), reflected, load_inertia, duty))
    return tuple(sizings)
