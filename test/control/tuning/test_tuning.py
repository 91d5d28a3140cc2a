from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from closed_loop import load

import robot_dynamics as rd
from robot_dynamics.control.controller import loop_of
from robot_dynamics.control.core.parameter_file import parameter_file
from robot_dynamics.simulation.hardware.motors import Hardware

RATE, START = 250.0, np.array([0.2, 0.5])
ROTOR, COULOMB, VISCOUS, TOOL = [4.0, 1.5], [30.0, 10.0], [25.0, 8.0], 3.0
PLAIN = rd.Imperfections(
    delay=2 / RATE,
    position_resolution=2 * np.pi / 2**17,
    velocity_lag=0.002,
    rotor_inertia=ROTOR,
    friction=COULOMB,
    damping=VISCOUS,
    payload=TOOL,
)
GEARS = replace(PLAIN, stiction=0.4, load_friction=0.04, velocity_noise=0.005, motor_lag=0.001)


class Rig:
    """A controller that knows only the description, on a plant, one tick after its start."""

    def __init__(self, flaws=GEARS, robot="two_link", start=START, driver=None, **parameters):
        model, parameters = (
            load(robot) if isinstance(robot, str) else robot,
            {"rate": RATE} | parameters,
        )
        options = {"hardware": driver} if driver else {}
        self.plant = rd.Plant(
            model, start, imperfections=flaws, dt=1 / parameters["rate"], **options
        )
        self.controller, self.start = rd.Controller(model, **parameters), np.array(start)
        self.controller.start()
        self.positions, self.errors, self.stalled = [], [], lambda time: False
        self.tick()

    def tick(self):
        reading = self.plant.read()
        if not self.stalled(reading.time):
            command = self.controller.step(reading.time, reading.position, reading.velocity)
            if command:
                self.plant.command(*command)
            self.errors.append(np.abs(loop_of(self.controller).reference.q - self.plant.q).max())
        self.positions.append(self.plant.q)
        self.plant.step()

    def wait(self, seconds):
        for _ in range(round(seconds / self.plant.dt)):
            self.tick()

    def finish(self, task):
        while not task.done:
            assert self.plant.time < 60
            self.tick()
        return task

    def tune(self, **options):
        return self.finish(self.controller.tune(**options))

    def move(self, by=0.8):
        """Return the largest error of a move, whose goal must succeed."""
        first = len(self.errors)
        goal = self.finish(self.controller.move_to(loop_of(self.controller).reference.q + by, 1.5))
        assert goal.succeeded, goal.message
        return max(self.errors[first:])

    @property
    def travel(self):
        return np.abs(np.array(self.positions) - self.start).max(axis=0)


@cache
def tuned(flaws=GEARS):
    rig = Rig(flaws)
    run = rig.tune()
    assert run.succeeded, run.message
    return rig, run


def test_rotors_friction_the_load_and_the_lag_are_found():
    found = tuned(PLAIN)[1].parameters
    assert found["rotor_inertia"] == pytest.approx(ROTOR, rel=0.1)
    assert found["coulomb_friction"] == pytest.approx(COULOMB, rel=0.05)
    assert found["viscous_friction"] == pytest.approx(VISCOUS, rel=0.05)
    assert found["payload_inertia"][0] == pytest.approx(TOOL, rel=0.03)
    # Two ticks of delay, and a command lasts a tick.
    assert found["command_lag"] == pytest.approx(2.5 / RATE, abs=5e-4)


def test_a_geared_arm_aborts_its_goal_and_says_to_tune_and_then_reaches_it():
    untuned = Rig()
    goal = untuned.finish(untuned.controller.move_to(START + 0.8, 1.5))
    assert not goal.succeeded and "robot-dynamics tune" in goal.message
    rig, run = tuned()
    assert len(rig.positions) / RATE < 45 and rig.travel.max() < 0.25
    assert run.progress == 1 and run.report.gain_margin >= 6
    assert run.parameters["load_friction"][0] == pytest.approx(0.04, abs=0.015)
    assert all(name in str(run.report) and name in str(run.plan) for name in rig.controller.joints)
    assert rig.move() < max(untuned.errors) / 10


def test_the_parameters_serve_a_new_controller_through_a_file_and_ride_out_stalls(tmp_path):
    path = tmp_path / "tuned.yaml"
    path.write_text(parameter_file("/**", tuned()[1].parameters))
    rig = Rig(params_file=path)
    rig.stalled = lambda time: 0.4 < time < 0.64 and round(time * RATE) % 10 > 0
    assert rig.move() < 0.01


def test_stalls_while_tuning_spoil_neither_the_drives_nor_the_lag():
    rig = Rig(PLAIN)
    rig.stalled = lambda time: time % 0.7 > 0.66
    run = rig.tune()
    assert run.succeeded, run.message
    assert run.parameters["coulomb_friction"] == pytest.approx(COULOMB, rel=0.05)
    assert run.parameters["command_lag"] == pytest.approx(2.5 / RATE, abs=2e-3)
    assert rig.move() < 0.01


def test_the_margin_is_6_db():
    found = tuned()[1].parameters
    doubled = Hardware(effort_scale=2.0)
    # In the plane there is no gravity to double along with the feedback.
    flat = load("two_link").with_gravity((0, 0, 0))
    rig = Rig(replace(GEARS, friction=0, load_friction=0), flat, driver=doubled, **found)
    rig.plant.push("tip", [50, 50, 50, 0, 0, 0])
    rig.wait(3.0)
    assert np.abs(rig.plant.v).max() < 0.01 and not loop_of(rig.controller).warning


def test_a_held_arm_does_not_hunt():
    rig = Rig(**tuned()[1].parameters)
    rig.move(0.3)
    rig.wait(4.0)
    assert np.ptp(rig.positions[-round(3 * RATE) :], axis=0).max() < 2e-4


def test_a_light_joint_breaks_away_from_static_friction_before_its_spring_could():
    rotors = [0.5, 0.2]
    flaws = replace(GEARS, delay=0.002, rotor_inertia=rotors, friction=[300, 100], payload=0.0)
    known = {"rotor_inertia": rotors, "coulomb_friction": [300, 100], "viscous_friction": VISCOUS}
    flat = load("two_link").with_gravity((0, 0, 0))
    rig = Rig(flaws, flat, rate=1000.0, tracking_bandwidth=45, command_lag=0.0035, **known)
    stiffness = 45**2 * loop_of(rig.controller).snapshot.mass_matrix[1, 1]
    assert rig.move(np.array([0, 0.8])) < 0.4 * 100 / stiffness / 3


def test_learning_does_not_add_what_the_tuned_law_feeds_forward_already():
    rig = Rig(replace(GEARS, stiction=0), **tuned()[1].parameters)
    loop = loop_of(rig.controller)
    rig.wait(0.5)
    loop.learning.arm(loop.setup.robot)
    errors = [max(rig.move(0.5), rig.move(-0.5)) for _ in range(4)]
    assert errors[-1] < 2 * errors[0]


def test_the_tuned_model_floats_the_load_and_holds_it_in_a_fault():
    slippery = replace(GEARS, friction=0, load_friction=0)
    drift = {}
    for name, parameters in (("tuned", tuned()[1].parameters), ("untuned", {})):
        rig = Rig(slippery, **parameters | {"mode": "gravity_compensation"})
        rig.wait(0.3)
        loop_of(rig.controller).trip("a test")
        rig.wait(1.0)
        drift[name] = rig.travel.max()
    assert drift["tuned"] < drift["untuned"] / 10


def test_direct_drives_with_an_unknown_load_tune_within_their_reach():
    rig = Rig(replace(GEARS, rotor_inertia=0, friction=0, damping=0, load_friction=0))
    assert rig.tune().succeeded and rig.travel.max() < 0.25
    assert rig.move() < 0.005


def test_coarse_encoders_on_direct_drives_pass_for_neither_frozen_nor_reversed():
    coarse = {"position_resolution": 2 * np.pi / 2**12, "velocity_lag": 0.008}
    rig = Rig(replace(GEARS, rotor_inertia=0, friction=0, damping=0, load_friction=0, **coarse))
    run = rig.tune()
    assert run.succeeded and rig.travel.max() < 0.25, run.message


def test_a_load_far_along_a_last_link_with_no_tip_frame_is_weighed():
    rig = Rig(replace(PLAIN, payload_frame="tip"), tool_frame="link2")
    run = rig.tune()
    assert run.parameters["payload_inertia"][:2] == pytest.approx([TOOL, TOOL * 0.75], rel=0.03)


def test_flexible_gears_get_gains_that_do_not_ring():
    flaws = replace(GEARS, delay=0.002, rotor_inertia=[0.5, 0.2], gear_stiffness=[1e5, 3e4])
    rig = Rig(flaws, rate=500.0)
    run = rig.tune()
    assert run.succeeded and min(run.parameters["rigidity"]) < 0.5
    assert rig.move() < 0.015 and not loop_of(rig.controller).warning

    rigid = Rig(replace(flaws, damping=0), **run.parameters | {"rigidity": 1.0})
    rigid.controller.move_to(START + 0.8, 1.5)
    rigid.wait(2.9)
    assert "rang" in loop_of(rigid.controller).warning and np.abs(rigid.plant.v).max() < 0.2


def test_adaptive_with_nothing_tuned_gets_a_geared_arm_to_its_goals():
    rig = Rig(replace(GEARS, delay=0.002), mode="adaptive", rate=1000.0)
    rig.wait(0.5)
    assert rig.move() < 0.05 and rig.move(-0.8) < 0.008


def test_a_prismatic_joint_against_its_stop_is_tuned_alone_within_a_small_reach():
    model = load("scara")
    flaws, start = replace(rd.geared(model), delay=2 / RATE), [0.3, 0.8, 0.0, 0.0]
    rig = Rig(flaws, model, start)
    run = rig.tune(reach=0.04, joints=["joint3"])
    assert run.succeeded, run.message
    assert rig.travel[2] < 0.04 and np.delete(rig.travel, 2).max() < 0.005
    assert run.parameters["coulomb_friction"][2] > 0 == run.parameters["coulomb_friction"][0]
    assert rig.move(np.array([0, 0, 0.1, 0])) < 0.002


def test_firmware_that_adds_gravity_and_cancels_friction_leaves_only_the_rest_to_be_found():
    told = {"hardware": "firmware_gravity", "coulomb_friction": [30.0, 10.0]}
    rig = Rig(replace(PLAIN, friction=[20.0, 3.0]), driver=Hardware("firmware_gravity"), **told)
    run = rig.tune()
    assert run.parameters["coulomb_friction"] == pytest.approx([20, 3], rel=0.05), run.message
    # Its rate limit leaves only a faint hum, and the noise in the response is no resonance.
    assert min(run.parameters["bandwidth"]) > 5 and rig.move() < 0.005


def test_motors_with_their_own_loop_get_only_the_feed_forward_tuned():
    motors = Hardware("motor_pd", motor_kp=[4000.0, 1500.0], motor_kd=[300.0, 80.0])
    rig = Rig(PLAIN, driver=motors, hardware="motor_pd")
    run = rig.tune()
    assert run.succeeded and "tracking_bandwidth" not in run.parameters, run.message
    assert run.parameters["coulomb_friction"] == pytest.approx(COULOMB, rel=0.1)
    assert run.parameters["payload_inertia"][0] == pytest.approx(TOOL, rel=0.1)
    before, after = map(run.report.largest_errors, (run.report.before, run.report.after))
    assert (after < before / 3).all()
    untuned = Rig(PLAIN, driver=motors, hardware="motor_pd", goal_tolerance=1.0)
    assert rig.move() < untuned.move() / 5


@pytest.mark.parametrize(
    ("fault", "words"), [("reversed_motor", "reversed"), ("frozen_state", "does not answer")]
)
def test_a_joint_that_answers_backwards_or_not_at_all_is_named(fault, words):
    rig = Rig(robot=load("two_link").with_gravity((0, 0, 0)))
    rig.plant.inject(fault, "joint2")
    run = rig.tune()
    assert not run.succeeded and "joint2" in run.message and words in run.message
    assert rig.travel.max() < 0.05 and run.parameters == {"rate": RATE}


@pytest.mark.parametrize("how", ["cancel", "fault", "stop"])
def test_an_interruption_brings_the_old_parameters_back(how):
    rig = Rig()
    loop, old = loop_of(rig.controller), loop_of(rig.controller).setup
    run = rig.controller.tune()
    rig.wait(7.0)
    assert "being tuned" in rig.controller.move_to(START).message
    with pytest.raises(rd.RobotDynamicsError, match="being tuned"):
        rig.controller.set(bandwidth=5.0)
    {"cancel": run.cancel, "fault": lambda: loop.trip("a test"), "stop": rig.controller.stop}[how]()
    assert run.done and not run.succeeded and loop.setup is old
    if how != "stop":
        rig.wait(1.0)
        assert np.abs(rig.plant.v).max() < 0.05 and rig.travel.max() < 0.25


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"reach": 0.029}, "'reach' must be from 0.03"),
        ({"reach": float("nan")}, "'reach' must be"),
        ({"reach": [0.1] * 3}, "3 values for 2"),
        ({"joints": ["joint_1"]}, "Did you mean 'joint1'"),
    ],
)
def test_a_bad_request_is_refused_before_anything_moves(options, words):
    run = Rig().controller.tune(**options)
    assert run.done and not run.succeeded and words in run.message


def test_a_moving_or_idle_arm_is_not_tuned():
    controller = Rig().controller
    controller.move_to(START + 0.1)
    assert "moving" in controller.tune().message
    controller.stop()
    assert "idle" in controller.tune().message
