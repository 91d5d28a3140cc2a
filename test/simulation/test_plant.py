"""The ideal plant: smooth motion, damping, friction, stops, brakes, pushes and payloads."""

import math

import numpy as np
import pinocchio as pin
import pytest
import robots
from rigs import G, run, slider
from scipy.integrate import solve_ivp

import robot_dynamics as rd
from robot_dynamics.errors import InputError
from robot_dynamics.simulation.plant import Plant
from robot_dynamics.simulation.scene import Plane, Scene, Sphere

UR_POSE = [0.3, -1.1, 1.2, -0.4, 0.7, 0.2]


def test_a_command_is_held_over_the_step_that_follows_its_reading():
    plant = Plant(slider(mass=2.0))
    assert plant.read().time == 0
    plant.command([6.0])
    plant.step()
    time, position, velocity, effort = plant.read()
    assert (time, effort[0]) == (0.001, 6.0)
    assert (position[0], velocity[0]) == pytest.approx((1.5e-6, 0.003), rel=1e-12)


@pytest.mark.parametrize(("damping", "tolerance"), [(0.0, 1e-9), (0.05, 2e-5)])
def test_an_arm_moves_as_pinocchio_and_an_adaptive_integrator_say(damping, tolerance):
    model = rd.load_model("ur5e")
    model = model.with_friction(viscous=dict.fromkeys(model.joint_names, damping))
    reference = pin.buildModelFromXML(model.source)
    data, tau = reference.createData(), np.array([2.0, -20.0, -8.0, -1.0, 0.1, 0.0])

    def rate(_, x):
        return np.r_[x[6:], pin.aba(reference, data, x[:6], x[6:], tau - damping * x[6:])]

    exact = solve_ivp(rate, (0, 0.3), [*UR_POSE, *[0] * 6], "DOP853", rtol=1e-12, atol=1e-12)
    plant = run(Plant(model, UR_POSE), 0.3, tau)
    assert np.abs(plant.q - UR_POSE).max() > 0.3
    assert plant.q == pytest.approx(exact.y[:6, -1], abs=tolerance)


@pytest.mark.parametrize("damping", [1.0, 1e3, 1e6])
def test_damping_of_any_stiffness_gives_the_terminal_speed_without_ringing(damping):
    plant = Plant(slider(mass=1e-3, damping=damping))
    speeds = [run(plant, 0.001, [0.5]).v[0] for _ in range(40)]
    assert speeds[-1] == pytest.approx(0.5 / damping, rel=1e-9)
    assert np.diff(speeds).min() > -1e-12


def test_friction_holds_a_joint_exactly_still_below_its_threshold():
    plant = run(Plant(slider(friction=3.0), [0.2]), 0.3, [2.99])
    assert (plant.q[0], plant.v[0]) == (0.2, 0.0)
    assert run(plant, 0.1, [4.0]).v[0] == pytest.approx(0.1)


def test_a_sliding_joint_stops_where_friction_has_taken_its_energy():
    plant = run(Plant(slider(mass=2.0, friction=4.0), v0=[1.0], brakes=False), 0.7)
    assert plant.q[0] == pytest.approx(2.0 * 1.0**2 / 2 / 4.0, abs=1e-6)
    assert plant.v[0] == 0


def test_a_stuck_joint_stays_put_while_the_next_one_swings():
    model = rd.load_model("two_link").with_friction({"joint1": 2000.0})
    plant = run(Plant(model, [0.4, 0.0], brakes=False), 0.3)
    assert plant.q[0] == 0.4
    # The forearm is then a pendulum of 0.375 m, which keeps its energy.
    drop = 0.375 * (math.sin(0.4) - math.sin(plant.q.sum()))
    assert (0.375 * plant.v[1]) ** 2 / 2 == pytest.approx(G * drop, rel=1e-5)


def test_a_joint_hits_its_stop_without_passing_or_bouncing_and_can_leave_it():
    plant = Plant(slider(limit=0.1))
    path = [run(plant, 0.001, [80.0]).q[0] for _ in range(80)]
    assert max(path) == path[-1] == 0.1
    assert np.diff(path).min() >= 0
    assert plant.v[0] == 0
    assert run(plant, 0.05, [-8.0]).q[0] == pytest.approx(0.1 - 8.0 * 0.05**2 / 2)


def test_brakes_bear_the_weight_until_the_first_command():
    model = rd.load_model("two_link")
    plant = run(Plant(model), 0.05)
    assert not plant.q.any()
    assert plant.read().effort == pytest.approx([G * (40 * 0.375 + 20 * 1.125), G * 20 * 0.375])
    assert run(plant, 0.05, [0, 0]).q[0] < -0.01
    assert run(Plant(model, brakes=False), 0.05).q == pytest.approx(plant.q, abs=1e-12)


def test_commands_follow_the_order_of_joints_and_other_joints_stay_braked():
    plant = Plant(rd.load_model("ur5e"), UR_POSE, joints=["wrist_3_joint", "shoulder_pan_joint"])
    reading = run(plant, 0.02, [0.01, -50.0]).read()
    assert reading.effort[[5, 0]].tolist() == [0.01, -50.0]
    assert reading.position[1:5].tolist() == UR_POSE[1:5]
    assert reading.velocity[0] < -0.1


def test_a_motor_gives_no_more_than_its_limit():
    assert run(Plant(slider(effort=5.0)), 0.1, [-1e9]).v[0] == pytest.approx(-0.5)


def test_a_push_acts_until_it_is_taken_away():
    plant = Plant(rd.load_model("pendulum"))
    plant.push("tip", [0, 0, G - 2.0, 0, -2.0, 0])
    assert run(plant, 0.1, [0.0]).v[0] == pytest.approx(0, abs=1e-12)
    plant.push("tip", None)
    assert run(plant, 0.01).v[0] == pytest.approx(-G * 0.01, rel=1e-5)


def test_a_new_payload_weighs_at_once():
    plant = Plant(rd.load_model("pendulum"))
    plant.set_payload(0.5, "tip")
    assert run(plant, 0.01).read().effort[0] == pytest.approx(1.5 * G)


def test_a_servo_keeps_to_its_speed_and_its_effort():
    plant = Plant(slider(friction=3.0), joints=[])
    plant.servo("slide", 0.05, max_effort=2.0)
    assert run(plant, 0.05).q[0] == 0
    assert plant.read().effort[0] == pytest.approx(2.0)
    plant.servo("slide", 0.05, max_effort=50.0, speed=0.2)
    assert run(plant, 0.1).v[0] == pytest.approx(0.2, abs=1e-4)
    assert run(plant, 0.5).q[0] == pytest.approx(0.05, abs=1e-6)


def test_the_default_start_is_inside_the_limits():
    assert Plant(rd.load_model("polar")).q.tolist() == [0.0, 0.2]


def test_a_reset_with_a_seed_and_a_pose_is_a_new_plant_with_those():
    model, pose = rd.load_model("polar"), {"joint2": 0.5}
    used = run(Plant(model, imperfections=rd.realistic(model)), 0.02, [1.0, 2.0])
    used.reset(seed=7, q0=pose)
    with pytest.raises(InputError, match="cannot start at 9"):
        used.reset(seed=8, q0={"joint2": 9.0})
    used.reset()
    new = Plant(model, pose, imperfections=rd.realistic(model), seed=7)
    first, second = (run(plant, 0.02, [30.0, 20.0]).read()[1:] for plant in (used, new))
    assert np.array_equal(first, second)


def test_the_compiled_step_agrees_with_the_step_in_parts_through_sticking_and_sliding():
    model = rd.load_model("ur5e")
    # A plane that is out of reach changes nothing, but has the step taken in parts.
    far = Scene((Plane(point=(0, 0, -9)),), (Sphere("tool0"),))
    plants = [Plant(model, UR_POSE, imperfections=rd.geared(model), scene=s) for s in (None, far)]
    weight = rd.Dynamics(plants[0].true_model, "pinocchio").gravity_torque(UR_POSE)
    stuck = 0
    for step in range(300):
        effort = weight + 0.06 * model.effort_limits * np.sin(step / 20 + np.arange(6))
        whole, parts = (run(plant, 0.001, effort) for plant in plants)
        assert whole.q == pytest.approx(parts.q, abs=1e-6)
        stuck += np.mean(whole.v == 0) / 300
    assert 0.1 < stuck < 0.9


def test_a_runaway_is_reported_by_joint_and_leaves_the_state_finite():
    plant = Plant(rd.load_model("two_link"), [0.0, 1.0], brakes=False)
    plant.push("link2", [0, 0, 0, 0, 1e30, 0])
    with pytest.raises(rd.RobotDynamicsError, match="ran away at joint 'joint2'"):
        plant.step()
    assert np.isfinite(plant.q).all()


def test_a_violent_step_is_divided_until_it_is_accurate():
    model = robots.load(rd.load_model("two_link").source.replace("revolute", "continuous"))
    model = model.with_gravity([0, 0, 0])
    plant = run(Plant(model, [0.0, 1.0], [300.0, -900.0], dt=0.005, brakes=False), 0.02)
    energy = rd.Dynamics(model, "pinocchio").kinetic_energy
    assert energy(plant.q, plant.v) == pytest.approx(energy([0, 1], [300, -900]), rel=1e-3)


def test_a_gimbal_lock_is_passed_with_a_warning_but_refused_as_a_start():
    arm = rd.load_model("two_link").with_link_inertias({"link1": rd.Inertia()})
    with pytest.raises(InputError, match="singular in its start pose.*'joint2'"):
        Plant(arm)
    plant = Plant(arm.with_friction(viscous={"joint2": 1.0}), [-1.0, 0.3], brakes=False)
    with pytest.warns(rd.RobotDynamicsWarning, match="gimbal lock.*rotor inertia.*'joint2'"):
        run(plant, 0.5)
    assert np.abs(plant.v).max() < 200


def test_a_singular_robot_is_refused_by_joint():
    with pytest.raises(rd.RobotDynamicsError, match="singular.*'j6'"):
        Plant(robots.load("shared:puma560"))


@pytest.mark.parametrize(
    ("misuse", "message"),
    [
        (lambda m: Plant(m, {"joint2": 2.0}), "'joint2' cannot start at 2: its limits are 0.2"),
        (lambda m: Plant(m, {"joint3": 0.0}), "joint 'joint3' is not in robot"),
        (lambda m: Plant(m, [0.0]), r"q0 must have shape \(2,\), not \(1,\)"),
        (lambda m: Plant("polar"), "use load_model"),
        (lambda m: Plant(m, imperfections="realistic"), r"such as realistic\(model\)"),
        (lambda m: Plant(m, dt=0), "time step"),
        (lambda m: Plant(m, seed=-1), "seed"),
        (lambda m: Plant(m, joints=["joint1", "joint1"]), "listed twice"),
        (lambda m: Plant(m, hardware="efort"), "Did you mean 'effort'"),
        (lambda m: Plant(m).command([0.0, math.nan]), "effort must be finite"),
        (lambda m: Plant(m).push("tpi", [0] * 6), "Did you mean 'tip'"),
        (lambda m: Plant(m).servo("joint1", 0.0), "takes commands"),
    ],
)
def test_bad_input_is_named(misuse, message):
    with pytest.raises(InputError, match=message):
        misuse(rd.load_model("polar"))
