"""What the arm could carry: the largest payload for a motion, and the worst poses to hold one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from robot_dynamics.analysis.budget.loads import Demand, peak, tightest
from robot_dynamics.analysis.budget.maps import joint_ranges
from robot_dynamics.analysis.budget.sizing import Duty
from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model, carrying
from robot_dynamics.model.parts import units_of
from robot_dynamics.trajectory.cycles.cycle import phases
from robot_dynamics.trajectory.sampled import SampledTrajectory

_MAX_PAYLOAD_KG = 1e6
_RANDOM_POSES = 20_000
_STARTS = 6
_STEP = 1e-7


@dataclass(frozen=True)
class LargestPayload:
    """A mass in kg, and the demand that reaches its limit there.

    The mass is infinite if no known limit bounds it, and NaN if a demand is over with no payload.
    """

    mass: float
    bound: Demand | None


@dataclass(frozen=True, eq=False)
class WorstPose:
    """The configuration at which gravity asks the most of one joint."""

    joint: str
    q: Array
    demands: tuple[Demand, ...]
    """The joint's effort, and then its drive's torques against their continuous ratings."""


def _efforts_per_kg(model: Model, motion: SampledTrajectory) -> tuple[float, Array, Array]:
    """Return the payload's mass, and the efforts that each kg of it adds: moving, then at rest."""
    if motion.payloads:
        bare = model
        mass = per = max(load.inertia.mass for _, load in motion.payloads if load)
        loaded = [(rows, carrying(model, load)) for rows, load in phases(motion)]
    else:
        assert model.payload
        frame, given = model.payload.frame, model.payload.inertia
        bare, mass, per = replace(model, payload=None), given.mass, given.mass or 1.0
        loaded = [(slice(None), model.with_payload(Inertia(per, given.com, given.tensor), frame))]
    without, moving = Dynamics(bare, tunable=True), np.empty_like(motion.position)
    for rows, carrier in loaded:
        state = (motion.position[rows], motion.velocity[rows], motion.acceleration[rows])
        dynamics = without.with_model(carrier)
        moving[rows] = dynamics.inverse_dynamics(*state) - without.inverse_dynamics(*state)
    end = motion.position[-1]
    return mass, moving / per, (dynamics.gravity_torque(end) - without.gravity_torque(end)) / per


def largest_payload(
    model: Model, motion: SampledTrajectory, total: Array, duties: Sequence[Duty]
) -> LargestPayload:
    """Return the mass at which the first effort limit or torque rating is reached.

    Efforts are affine in the payload's mass, tau(m) = tau(m₀) + (m - m₀) u, with its shape kept.
    That payload is what a cycle picks, all in proportion to the heaviest, or else the model's.
    """
    from scipy.optimize import brentq

    present, moving, resting = _efforts_per_kg(model, motion)

    def bound(mass: float) -> Demand | None:
        efforts, demands = total + (mass - present) * moving, []
        for k, joint in enumerate(map(model.joint, model.joint_names)):
            most, when = peak(efforts[:, k], motion.time)
            unit = units_of(joint.kind)[1]
            demands.append(Demand(joint.name, "effort", unit, most, joint.effort_limit, when))
        for duty in duties:
            k = model.v_index(duty.joint.name)
            holding = duty.holding + (mass - present) * resting[k]
            loaded = replace(duty, effort=efforts[:, k], holding=holding)
            demands += [demand for demand in loaded.demands() if demand.unit != "rpm"]
        return next(iter(tightest(demands)), None)

    def margin(mass: float) -> float:
        return max(demand.margin, -1e9) if (demand := bound(mass)) else 1.0

    if margin(present) >= 0:
        low, high = present, 4 * present + 1
        while margin(high) >= 0:
            if high > _MAX_PAYLOAD_KG:
                return LargestPayload(math.inf, None)
            low, high = high, 4 * high
    elif margin(0.0) >= 0:
        low, high = 0.0, present
    else:
        return LargestPayload(math.nan, bound(0.0))
    mass = brentq(margin, low, high, xtol=1e-9)
    return LargestPayload(mass, bound(mass))


def _worst_for(dynamics: Dynamics, k: int, starts: Array) -> tuple[float, Array]:
    """Return the largest |gₖ(q)| that a climb from these poses finds, and its q."""
    from scipy.optimize import minimize

    model = dynamics.model
    nudges = _STEP * np.eye(model.nv + 1, model.nv, -1)

    def cost(q: Array) -> tuple[float, Array]:
        values = -np.abs(dynamics.gravity_torque(q + nudges)[:, k])
        return values[0], (values[1:] - values[0]) / _STEP

    bounds = np.transpose(joint_ranges(model))
    climbs = (minimize(cost, q, jac=True, method="L-BFGS-B", bounds=bounds) for q in starts)
    q = min(climbs, key=lambda climb: climb.fun).x
    for j, neutral in enumerate(model.neutral()):  # A joint that makes no difference stays home.
        simpler = np.where(np.arange(model.nv) == j, neutral, q)
        q = simpler if cost(simpler)[0] <= cost(q)[0] + 1e-9 else q
    return float(-cost(q)[0]), q


def worst_poses(
    model: Model, motion: SampledTrajectory, duties: Sequence[Duty]
) -> tuple[WorstPose, ...]:
    """Return each joint's max |gᵢ(q)| over the joint ranges, and over the motion's payloads.

    The search climbs from the worst of seeded random poses. It takes no account of collisions.
    """
    poses = np.random.default_rng(0).uniform(*joint_ranges(model), (_RANDOM_POSES, model.nv))
    bare, found = Dynamics(model, tunable=True), []
    for payload in dict.fromkeys(payload for _, payload in phases(motion)):
        dynamics = bare.with_model(carrying(model, payload))
        ranks = np.argsort(-np.abs(dynamics.gravity_torque(poses)), axis=0)[:_STARTS]
        found.append([_worst_for(dynamics, k, poses[ranks[:, k]]) for k in range(model.nv)])
    drives, worst = {duty.joint.name: duty.drive for duty in duties}, []
    for name, candidates in zip(model.joint_names, zip(*found, strict=True), strict=True):
        (effort, q), joint = max(candidates, key=lambda pair: pair[0]), model.joint(name)
        unit = units_of(joint.kind)[1]
        demands = [Demand(name, "effort", unit, effort, joint.effort_limit)]
        if drive := drives.get(name):
            torque = effort / drive.ratio / drive.efficiency
            limit = float(drive.motor.continuous_torque.at(0))
            demands.append(Demand(name, "motor continuous torque", "N m", torque, limit))
            if (limit := float(drive.gearbox.continuous_torque.at(0))) < math.inf:
                demands.append(Demand(name, "gearbox continuous torque", unit, effort, limit))
        worst.append(WorstPose(name, q, tuple(demands)))
    return tuple(worst)
