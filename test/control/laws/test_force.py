"""Wrench targets, and springs at their limits."""

import numpy as np
import pytest
from closed_loop import UR_POSE, Loop
from tool_loop import ToolLoop

import robot_dynamics as rd
from robot_dynamics.control.reference.goal import Refusal
from robot_dynamics.control.reference.motion import Splines
from robot_dynamics.simulation.hardware.imperfections import Imperfections
from robot_dynamics.simulation.scene import Plane, Scene, Sphere
from robot_dynamics.trajectory.spline import Spline

CARTESIAN = ["cartesian_impedance", "operational_space"]


@pytest.mark.parametrize("mode", CARTESIAN)
def test_pressing_with_10_n_while_sliding_10_cm_holds_the_force(mode):
    start = ToolLoop().place()
    scene = Scene(planes=(Plane(point=tuple(start - [0, 0, 0.01])),), spheres=(Sphere("tool0"),))
    loop, forces = ToolLoop(mode=mode, plant={"scene": scene}), []
    loop.controller.press([0, 0, -10, 0, 0, 0])
    loop.run(1.0)
    rotation = loop.pose()[:3, :3]
    for k in range(60):
        loop.controller.aim(loop.target(start + np.array([0.1 * min(k / 40, 1), 0, 0]), rotation))
        loop.run(0.05)
        forces.append(loop.plant.contact_forces[0, 2])
    assert forces == pytest.approx([10.0] * 60, rel=0.05)
    assert loop.place()[0] - start[0] == pytest.approx(0.1, abs=0.01)
    loop.controller.cancel()
    loop.run(1.0)
    assert not loop.plant.contact_forces.any()


@pytest.mark.parametrize(("mode", "force"), [(CARTESIAN[0], 90.0), (CARTESIAN[1], 40.0)])
def test_with_nothing_to_press_on_the_tool_stays_slow_and_near(mode, force):
    loop = ToolLoop(mode=mode)
    loop.controller.press([0, 0, -force, 0, 0, 0])
    loop.run(2.0)
    places = loop.place(loop.positions)
    assert 0.05 < np.linalg.norm(np.diff(places, axis=0), axis=1).max() / 0.001 < 0.25
    assert places[0] - places[-1] == pytest.approx([0, 0, 0.1], abs=0.005)


@pytest.mark.parametrize("mode", CARTESIAN)
def test_when_the_surface_ends_the_tool_stays_slow(mode):
    loop = ToolLoop(mode=mode)
    top = loop.place()[2]
    loop.controller.press([0, 0, -10, 0, 0, 0])
    for _ in range(500):
        loop.plant.push("tool0", [0, 0, support := 5e3 * (top - loop.place()[2]), 0, 0, 0])
        loop.run(0.001)
    assert support == pytest.approx(10, rel=0.5)
    assert loop.push(None, 0.5)[2] < -0.02
    speeds = np.linalg.norm(np.diff(loop.place(loop.positions), axis=0), axis=1) / 0.001
    assert speeds.max() < 0.25


@pytest.mark.parametrize("mode", CARTESIAN)
@pytest.mark.parametrize("changes_mode", [False, True])
def test_a_tool_that_stops_pressing_is_held_where_it_is(mode, changes_mode):
    arm = rd.Arm.simulate("ur5e", q0=UR_POSE, mode=mode)
    with arm:
        arm.start()
        arm.set_target(wrench=[0, 0, -10, 0, 0, 0])
        arm.wait(2.5)
        sunk = arm.read().q
        if changes_mode:
            arm.set(mode="computed_torque")
            arm.move_to(sunk)
    assert np.abs(sunk - UR_POSE).max() > 0.1
    assert arm.plant.q == pytest.approx(sunk, abs=0.005) and np.abs(arm.plant.v).max() < 0.01


@pytest.mark.parametrize(
    ("mode", "wrench", "reason"),
    [
        ("computed_torque", [1, 0, 0, 0, 0, 0], "use cartesian_impedance"),
        (CARTESIAN[0], [0, 0, 101, 0, 0, 0], "'max_force'"),
        (CARTESIAN[0], [0, 0, 0, 11, 0, 0], "'max_torque'"),
        (CARTESIAN[0], [0, 0, 1], "six numbers"),
        (CARTESIAN[0], [np.nan] * 6, "six numbers"),
    ],
)
def test_a_wrench_that_cannot_be_exerted_is_refused(mode, wrench, reason):
    with pytest.raises(Refusal, match=reason):
        Loop(mode=mode).controller.press(wrench)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    "settings",
    [
        {"mode": "cartesian_impedance", "linear_stiffness": 3000.0, "max_force": 10.0},
        {"mode": "cartesian_impedance", "angular_stiffness": 200.0, "max_torque": 0.2},
        {"mode": "joint_impedance", "joint_stiffness": 500.0, "max_joint_effort": 1.0},
    ],
)
def test_a_spring_at_its_limit_is_no_livelier_than_one_without(settings, seed):
    speeds, offset = [], np.random.default_rng(seed).uniform(-0.1, 0.1, 6)
    for own in (settings, {k: 1e5 if k.startswith("max_") else x for k, x in settings.items()}):
        loop = Loop(**own, velocity_limits=100.0)
        # The reference jumps, as no stream or goal would let it.
        loop.controller.steer(Splines((0.0, Spline([0.0], [UR_POSE + offset]))), "")
        loop.run(0.5)
        assert loop.controller.state == "active", loop.controller.cause
        speeds.append(np.abs(np.diff(loop.positions[2:], axis=0)).max() / 0.001)
    assert speeds[0] < 1.05 * speeds[1]


def test_a_wrench_target_does_not_throw_an_arm_whose_tool_is_turned_far():
    drives = Imperfections(rotor_inertia=0.1, damping=1.0)
    loop = Loop(mode="operational_space", plant={"imperfections": drives})
    for k in range(4000):
        loop.plant.push("tool0", [0, 0, 0, min(k / 1000, 2.0), 0, 0])
        loop.run(0.001)
        if k == 3000:
            assert np.abs(loop.errors[-1]).max() > 1
            loop.controller.press([0, 0, -0.001, 0, 0, 0])
    assert np.abs(np.diff(loop.positions[3000:], axis=0)).max() / 0.001 < 1
    assert loop.controller.state == "active"
