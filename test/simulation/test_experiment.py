"""The controller on its default gains, against the plant."""

from dataclasses import replace

import numpy as np
import pytest
import robots

import robot_dynamics as rd
from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.simulation.experiments.experiment import Experiment
from robot_dynamics.simulation.experiments.joint_pid import pid_gains, run_pid
from robot_dynamics.simulation.hardware.imperfections import realistic
from robot_dynamics.simulation.hardware.motors import Hardware

ARMS = "panda ur5e iiwa14 abb_irb120 kinova_jaco2 kinova_gen3_2f85 so101 scara baxter"


def short_move(model):
    """Return a quintic of 0.6 s from a bent pose, at a third of the speed limit at most."""
    lower, upper = model.lower_limits, model.upper_limits
    margin = np.minimum(upper - lower, 2) / 4
    start = np.clip(-1.2, lower + margin, upper - margin)
    end = start + np.minimum(margin / 4, model.velocity_limits / 12)
    rest = np.zeros((2, model.nv))
    return Waypoints(model.joint_names, [0, 0.6], [start, end], rest, rest)


def ringing(run):
    """Return how far a joint travels to and fro at the end, beyond the way that it makes good."""
    last = run.q[-300:]
    return (np.abs(np.diff(last, axis=0)).sum(axis=0) - np.abs(last[-1] - last[0])).max()


@pytest.mark.parametrize("mode", ["computed_torque", "pd_feedforward"])
@pytest.mark.parametrize("arm", ARMS.split())
def test_default_gains_are_stable_on_the_realistic_plant(arm, mode):
    model = robots.load(f"shared:{arm}")
    run = Experiment(model, short_move(model), Settings(mode=mode), realistic(model)).run()
    assert not run.fault
    assert np.abs(run.error).max() < Settings().path_tolerance
    assert ringing(run) < 2e-3


def test_the_realistic_plant_shows_up_gains_that_the_ideal_one_forgives():
    model = rd.load_model("two_link")
    ideal = Experiment(model, short_move(model), Settings(bandwidth=250.0))
    assert ringing(ideal.run()) < 1e-6
    assert "rings" in replace(ideal, imperfections=realistic(model)).run().fault


def test_the_rival_pid_removes_a_steady_error_and_has_a_gain_margin_of_6_to_12_db():
    model = rd.load_model("two_link")
    flaws = rd.Imperfections(delay=0.002, motor_lag=0.001, payload=2.0)
    experiment = Experiment(model, short_move(model), imperfections=flaws)
    reference, position = run_pid(experiment)
    plant = experiment.plant(0, Hardware())
    unknown = 2.0 * 9.81 * rd.Dynamics(model).frame_jacobian(position[-1], "tip")[2]
    sag_under_pd = np.abs(unknown / pid_gains(experiment, plant)[0]).max()
    assert np.abs(reference - position)[-1].max() < sag_under_pd / 5

    def last_speed(factor):
        plant = experiment.plant(0, Hardware())
        gains, start, total = pid_gains(experiment, plant), plant.q, 0
        weight = rd.Dynamics(plant.true_model, tunable=True).gravity_torque(start)
        speeds = []
        for _ in range(1500):
            total += (start - plant.q) * plant.dt
            terms = np.multiply(gains, [start - plant.q, total, -plant.v])
            plant.command(weight + 1.0 + factor * terms.sum(axis=0))
            plant.step()
            speeds.append(np.abs(plant.v).max())
        return max(speeds[-50:])

    assert last_speed(2) < 1e-5 < 1e-2 < last_speed(4)


def test_a_move_too_long_to_keep_is_refused_at_once():
    model = rd.load_model("two_link")
    with pytest.raises(rd.RobotDynamicsError, match="lasts 20000 s.*times are in seconds"):
        Experiment(model, replace(short_move(model), times=[0, 2e4]))


@pytest.mark.parametrize("profile", PROFILES)
def test_the_plant_plays_each_profile_as_the_controller_expects_it(profile):
    model = rd.load_model("polar").with_payload(2.0, "tip")
    settings = Settings(hardware=profile, effort_scale=(2.0, -0.5))
    run = Experiment(model, short_move(model), settings).run()
    assert not run.fault
    assert np.abs(run.error).max() < 5e-4
