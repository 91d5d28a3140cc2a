"""The rival of a model-based law: a PID on each joint, with gravity compensation."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.model.model import carrying
from robot_dynamics.simulation.experiments.experiment import HOLD, Experiment
from robot_dynamics.simulation.hardware.imperfections import joint_amounts
from robot_dynamics.simulation.hardware.motors import Hardware
from robot_dynamics.simulation.plant import Plant
from robot_dynamics.trajectory.spline import Spline


def pid_gains(experiment: Experiment, plant: Plant) -> tuple[Array, Array, Array]:
    """Return kp, ki and kd with a gain margin of 6 dB, from the plant's true inertias and lags.

        kp = D ω²,   kd = 2 D ω,   ki = D ω³ min(¼, λ),   ω = 1 / (3 lag)

    D is each joint's apparent inertia, scaled so that no eigenvalue of M⁻¹ D on the path is above
    1, and λ is the least of them. Behind a flexible gear, D is at most the rotor's.
    """
    true, imperfections = plant.true_model, experiment.imperfections
    own = [true.v_index(name) for name in plant.joints]
    poses = np.tile(plant.q, (9, 1))
    path = Spline(*experiment.move.tables())
    columns = [true.v_index(name) for name in experiment.move.names]
    poses[:, columns] = path.sample(np.linspace(path.start, path.end, len(poses))).q
    picks = dict.fromkeys([None, *(pick for _, pick in experiment.payloads)])
    loaded = [Dynamics(carrying(true, pick), tunable=True) for pick in picks]
    W = np.linalg.inv([each.mass_matrix(q)[np.ix_(own, own)] for each in loaded for q in poses])
    D = 1 / np.diagonal(W, axis1=1, axis2=2).mean(axis=0)
    D /= np.linalg.eigvals(W * D).real.max()
    rotors = [true.joint(name).rotor_inertia for name in plant.joints]
    D = np.where(
        joint_amounts(imperfections, "gear_stiffness", true)[own], np.minimum(D, rotors), D
    )
    lags = joint_amounts(imperfections, "motor_lag", true) + joint_amounts(
        imperfections, "velocity_lag", true
    )
    omega = 1 / (3 * (plant.dt + imperfections.delay + imperfections.jitter / 2 + lags[own].max()))
    return (
        D * omega**2,
        D * omega**3 * min(0.25, np.linalg.eigvals(W * D).real.min()),
        2 * D * omega,
    )


def run_pid(experiment: Experiment, seed: int = 0) -> tuple[Array, Array]:
    """Return the reference and the true positions of the commanded joints, a row for each step.

    The PID sends plain efforts and has no supervisor, so it meets none of the injected faults.
    """
    plant = replace(experiment, faults=()).plant(seed, Hardware())
    kp, ki, kd = pid_gains(experiment, plant)
    model, path = experiment.model, Spline(*experiment.move.tables())
    own, gravity = [model.v_index(name) for name in plant.joints], Dynamics(model).gravity_torque
    q, v = np.tile(plant.q, (experiment.steps, 1)), np.zeros((experiment.steps, model.nv))
    named = [model.v_index(name) for name in experiment.move.names]
    q[:, named], v[:, named], _ = path.sample(np.arange(len(q)) * plant.dt - HOLD)
    limits, integral, positions = model.effort_limits[own], np.zeros(len(own)), []
    changes = experiment.payload_changes()
    for step, (q_ref, v_ref) in enumerate(zip(q, v, strict=True)):
        if step in changes:
            told, load = changes[step]
            plant.set_payload(load.inertia, load.frame)
            gravity = Dynamics(told, tunable=True).gravity_torque
        _, position, velocity, _ = plant.read()
        positions.append(plant.q[own])
        error = (q_ref - position)[own]
        integral = np.clip(integral + ki * error * plant.dt, -limits, limits)
        plant.command(gravity(position)[own] + kp * error + kd * (v_ref - velocity)[own] + integral)
        try:
            plant.step()
        except RobotDynamicsError:
            break
    return q[: len(positions), own], np.array(positions)
