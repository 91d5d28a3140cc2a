"""Spheres and points on planes, with Coulomb friction."""

import math

import numpy as np
import pytest
from rigs import G, block, quadruped, run

import robot_dynamics as rd
from robot_dynamics.errors import InputError
from robot_dynamics.simulation.plant import Plant
from robot_dynamics.simulation.scene import Plane, Scene, Sphere

FRICTION = 0.5
CORNERS = tuple(Sphere("block", (x, y, -0.05)) for x in (-0.2, 0.2) for y in (-0.1, 0.1))
BALL = (Sphere("block", radius=0.1),)


def on_a_slope(angle, heading, spheres=CORNERS, **body):
    """Return a plant at rest on a slope, and the unit vector straight down it."""
    axis = np.array([-math.sin(heading), math.cos(heading), 0])
    level = np.array([math.cos(heading), math.sin(heading), 0])
    normal = math.sin(angle) * level + [0, 0, math.cos(angle)]
    height = spheres[0].radius - spheres[0].center[2]
    q0 = [*(height * normal), *(math.sin(angle / 2) * axis), math.cos(angle / 2)]
    scene = Scene((Plane(normal, friction=FRICTION),), spheres)
    return Plant(block(**body), q0, scene=scene), np.cross(axis, normal)


@pytest.mark.parametrize("heading", [0.0, 0.6])
def test_a_block_sticks_just_below_the_friction_angle(heading):
    plant, _ = on_a_slope(math.atan(FRICTION) - 0.005, heading)
    start = plant.q
    assert run(plant, 0.5).q == pytest.approx(start, abs=1e-8)
    assert plant.contact_forces.sum(axis=0) == pytest.approx([0, 0, 2.0 * G], abs=1e-5)


@pytest.mark.parametrize(("excess", "heading"), [(0.005, 0.0), (0.005, 0.6), (0.3, 2.0)])
def test_above_it_a_block_slides_straight_down_at_the_textbook_rate(excess, heading):
    angle = math.atan(FRICTION) + excess
    plant, downhill = on_a_slope(angle, heading)
    start, rate = plant.q[:3], G * (math.sin(angle) - FRICTION * math.cos(angle))
    moved = run(plant, 0.5).q[:3] - start
    assert moved == pytest.approx(rate * 0.5**2 / 2 * downhill, abs=1e-4 * rate)


def test_a_solid_ball_rolls_down_at_five_sevenths_of_the_frictionless_rate():
    plant, downhill = on_a_slope(0.3, 0.6, BALL, moments=[0.4 * 2.0 * 0.1**2] * 3)
    start = plant.q[:3]
    expected = 5 / 7 * G * math.sin(0.3) * 0.5**2 / 2 * downhill
    assert run(plant, 0.5).q[:3] - start == pytest.approx(expected, abs=1e-5)


def test_a_dropped_ball_falls_freely_then_lands_without_sinking_or_bouncing():
    plant = Plant(block(), [0, 0, 0.6, 0, 0, 0, 1], scene=Scene((Plane(),), BALL))
    heights = np.array([run(plant, 0.001).q[2] for _ in range(400)])
    assert heights[299] == pytest.approx(0.6 - G * 0.3**2 / 2, abs=1e-12)
    assert heights.min() > 0.1 - 1e-7
    assert heights[322:] == pytest.approx(0.1, abs=1e-7)


def test_a_tumbling_box_never_gains_energy_and_comes_to_rest_on_a_face():
    corners = tuple(
        Sphere("block", (x, y, z))
        for x in (-0.1, 0.1)
        for y in (-0.08, 0.08)
        for z in (-0.05, 0.05)
    )
    q0, v0 = [0, 0, 0.3, 0.3, 0.2, 0.1, 0.9], [1, 0, 0, 3, -5, 2]
    plant = Plant(block(), q0, v0, scene=Scene((Plane(),), corners))
    states = [(run(plant, 0.01).q, plant.v) for _ in range(150)]
    q, v = map(np.array, zip(*states, strict=True))
    dynamics = rd.Dynamics(block(), "pinocchio")
    assert np.diff(dynamics.kinetic_energy(q, v) + dynamics.potential_energy(q)).max() < 1e-5
    assert np.abs(plant.v).max() < 1e-6
    assert min(abs(plant.q[2] - half) for half in (0.1, 0.08, 0.05)) < 1e-6


def test_a_ball_in_a_groove_is_carried_by_both_planes():
    sides = tuple(Plane((x, 0, 1), friction=0) for x in (-1, 1))
    plant = run(Plant(block(), [0, 0, 0.15, 0, 0, 0, 1], scene=Scene(sides, BALL)), 0.1)
    assert plant.q[:3] == pytest.approx([0, 0, 0.1 * math.sqrt(2)], abs=1e-6)
    assert plant.contact_forces[0] == pytest.approx([0, 0, 2.0 * G], abs=1e-5)


def test_an_arm_presses_with_its_torque_over_its_reach():
    scene = Scene((Plane(),), (Sphere("tip"),))
    plant = run(Plant(rd.load_model("pendulum"), scene=scene), 0.05, [-3.0])
    assert plant.q[0] == pytest.approx(0, abs=1e-9)
    assert plant.contact_forces[0] == pytest.approx([0, 0, G + 3.0], abs=1e-6)


def test_a_quadruped_stands_under_joint_pd_on_forces_that_add_up_to_its_weight():
    plant, step = quadruped()
    height = plant.q[2]
    for _ in range(3000):
        step()
    weight = G * sum(link.inertia.mass for link in plant.model.links)
    assert plant.contact_forces.sum(axis=0) == pytest.approx([0, 0, weight], abs=1e-3 * weight)
    assert plant.contact_forces[:, 2].min() > 0.2 * weight
    assert height - 0.05 < plant.q[2] < height
    assert np.abs(plant.v).max() < 0.01


def test_a_start_inside_a_plane_is_refused():
    with pytest.raises(InputError, match="link 'block' starts 0.06 m inside a plane"):
        Plant(block(), [0, 0, 0.04, 0, 0, 0, 1], scene=Scene((Plane(),), BALL))
