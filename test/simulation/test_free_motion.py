"""Robots left to themselves: falling limp, and floating in space."""

import numpy as np
import pytest
import robots
from rigs import block, run

import robot_dynamics as rd
from robot_dynamics.simulation.plant import Plant


@pytest.mark.filterwarnings("ignore:.*gimbal lock")
@pytest.mark.parametrize("name", [name for name in robots.SHARED if name not in robots.SINGULAR])
def test_a_limp_robot_stays_finite_and_inside_its_limits_and_gains_no_energy(name):
    model = robots.load(f"shared:{name}")
    plant = Plant(model, robots.random_states(model, 1, seed=1)[0][0], brakes=False)
    q, v = np.empty((10_001, model.nq)), np.empty((10_001, model.nv))
    for step in range(len(q)):
        q[step], v[step] = plant.q, plant.v
        plant.step()
    assert np.isfinite(q).all()
    assert np.isfinite(v).all()
    joints = q[:, [model.q_index(joint) for joint in model.joint_names]]
    assert (joints >= model.lower_limits).all()
    assert (joints <= model.upper_limits).all()
    dynamics = rd.Dynamics(model, "pinocchio" if name in robots.PINOCCHIO_READS else "reference")
    height = dynamics.potential_energy(q[::200])
    energy = dynamics.kinetic_energy(q[::200], v[::200]) + height
    assert energy.max() - energy[0] <= 1e-4 * np.ptp(height) + 1e-9


def momenta(plant, seconds):
    """Return the linear momentum and the angular about the origin, by Pinocchio, each 0.1 s."""
    dynamics, rows = rd.Dynamics(plant.model, "pinocchio"), []
    for _ in range(round(10 * seconds) + 1):
        linear, spin = dynamics.centroidal_momentum(plant.q, plant.v).reshape(2, 3)
        rows.append([*linear, *(spin + np.cross(dynamics.center_of_mass(plant.q), linear))])
        run(plant, 0.1)
    return np.array(rows)


def test_a_tumbling_body_keeps_its_momentum():
    plant = Plant(block(gravity=(0, 0, 0)), v0=[0.3, -0.2, 0.1, 0.05, 3.0, 0.05])
    history = momenta(plant, 10)
    assert np.abs(history - history[0]).max() < 1e-8
    assert np.linalg.norm(plant.q[3:]) == pytest.approx(1, abs=1e-15)


@pytest.mark.parametrize("rough", [False, True], ids=["smooth", "friction and stops"])
def test_a_free_floating_arm_keeps_its_momentum(rough):
    model = robots.load("example:ur5", gravity=(0, 0, 0), floating_base=True)
    if rough:
        model = model.with_friction(dict.fromkeys(model.joint_names, 0.005), {"elbow_joint": 0.01})
    pose = {"shoulder_lift_joint": -1.0, "elbow_joint": 2.9 if rough else 1.0}
    v0 = [0.1, 0.2, -0.1, 0.3, -0.2, 0.1, 0.2, -0.1, 1.5 if rough else 0.1, 0.2, -0.3, 0.1]
    plant = Plant(model, pose, v0, brakes=False)
    history = momenta(plant, 10)
    assert np.abs(history[0]).max() > 1
    assert np.abs(history - history[0]).max() < 1e-8
