"""What a motion and a dwell ask of each motor and gearbox."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from robot_dynamics.analysis.budget.loads import Demand, peak, rms, time_shares
from robot_dynamics.analysis.budget.motor_file import Drive
from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.model.parts import units_of
from robot_dynamics.trajectory.sampled import SampledTrajectory

_RPM = 30 / math.pi
_POSES = 1000


@dataclass(frozen=True)
class MotorSizing:
    """One drive's figures. Inertias are as the joint feels them."""

    joint: str
    demands: tuple[Demand, ...]
    """The peak torque, continuous torque and speed of the motor, then of the gearbox."""
    reflected_inertia: float
    load_inertia: float
    """The largest Mᵢᵢ along the motion, without this drive."""

    @property
    def inertia_ratio(self) -> float:
        """The load's inertia over the drive's. Servo makers advise at most about 5 to 10."""
        return self.load_inertia / self.reflected_inertia if self.reflected_inertia else math.inf


def _motor_torque(drive: Drive, load: Array, v: Array, a: Array) -> Array:
    """Return J N a + load / (N η). Where the load drives the motor, η multiplies instead."""
    losses = np.where(load * v >= 0, 1 / drive.efficiency, drive.efficiency)
    return np.asarray(drive.inertia * drive.ratio * a + load * losses / drive.ratio)


def size_motors(
    dynamics: Dynamics,
    trajectory: SampledTrajectory,
    total: Array,
    drives: Mapping[str, Drive],
    dwell: float,
) -> tuple[MotorSizing, ...]:
    """Return each drive's figures. The model of `dynamics`, and so `total`, has their rotors."""
    model, time = dynamics.model, trajectory.time
    poses = trajectory.position[:: len(time) // _POSES + 1]
    inertias = np.einsum("nii->ni", dynamics.mass_matrix(poses)).max(axis=0)
    holding = dynamics.gravity_torque(trajectory.position[-1])
    resting = dwell / (trajectory.duration + dwell) if dwell else 0.0
    shares = time_shares(time) * (1 - resting)
    sizings = []
    for name, drive in drives.items():
        k = model.v_index(name)
        v, a = trajectory.velocity[:, k], trajectory.acceleration[:, k]
        load = total[:, k] - drive.reflected_inertia * a
        held = 0.0 if drive.brake or not dwell else abs(float(holding[k]))
        fastest, then = peak(v * drive.ratio * _RPM, time)
        demands = []
        for part, ratings, unit, torque, still in (
            (
                "motor",
                drive.motor,
                "N m",
                _motor_torque(drive, load, v, a),
                held / drive.ratio / drive.efficiency,
            ),
            ("gearbox", drive.gearbox, units_of(model.joint(name).kind)[1], load, held),
        ):
            most, when = max(peak(torque, time), (still, float(time[-1])))
            continuous = math.hypot(rms(torque, shares), still * math.sqrt(resting))
            demands += [
                Demand(name, f"{part} peak torque", unit, most, ratings.peak_torque, when),
                Demand(name, f"{part} RMS torque", unit, continuous, ratings.continuous_torque),
                Demand(name, f"{part} speed", "rpm", fastest, ratings.max_speed * _RPM, then),
            ]
        load_inertia = float(inertias[k]) - drive.reflected_inertia
        sizings.append(MotorSizing(name, tuple(demands), drive.reflected_inertia, load_inertia))
    return tuple(sizings)
