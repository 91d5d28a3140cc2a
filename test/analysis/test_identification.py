from dataclasses import replace

import experiments
import numpy as np
import pytest
import robots
from motions import wave_trajectory

import robot_dynamics as rd
from robot_dynamics.analysis.identification.excitation import exciting_trajectory
from robot_dynamics.analysis.identification.identify import identify
from robot_dynamics.model.model import edited_links_of, tree_of
from robot_dynamics.model.urdf.writer import to_urdf
from robot_dynamics.trajectory.files.read import read_trajectory
from robot_dynamics.trajectory.moves import joint_move
from robot_dynamics.trajectory.sampled import SampledTrajectory

UR5 = robots.load("example:ur5")
TWO_LINK = robots.load("two_link")
PAYLOAD = rd.Inertia.box(2.0, (0.1, 0.08, 0.06)).translated((0.02, -0.03, 0.08))
LOADED = UR5.with_payload(PAYLOAD, "tool0")
HOME = np.array([0, -1.2, 1.2, -1.5, -1.5, 0])
DETERMINABLE = 36 + 4 + 12  # The UR5's base parameters, its last four rotors, and friction.
TIME = np.arange(400) / 50


@pytest.fixture(scope="module")
def excitation():
    return exciting_trajectory(UR5, 5.0, around=HOME)


def efforts(model, motion):
    q, v, a = motion.position, motion.velocity, motion.acceleration
    rigid = rd.Dynamics(model, backend="pinocchio").inverse_dynamics(q, v, a)
    return rigid + model.damping * v + model.friction * np.sign(v)


def logged(model, motion=None, noise=0.01):
    motion = motion or wave_trajectory(model, TIME)
    errors = np.random.default_rng(0).normal(0, noise, motion.position.shape)
    return replace(motion, effort=efforts(model, motion) + errors)


def test_two_kilograms_are_found_to_2_percent_and_5_mm_under_noise_and_friction(
    excitation, tmp_path
):
    experiments.run(LOADED, experiments.preset_parts(UR5), 0, UR5, excitation, tmp_path / "log.csv")
    for estimate in (False, True):
        result = identify(UR5, read_trajectory(tmp_path / "log.csv", UR5, estimate=estimate))
        found = result.model.payload.inertia
        assert found.mass == pytest.approx(2.0, rel=0.02)
        assert np.linalg.norm(np.subtract(found.com, PAYLOAD.com)) < 0.005
        assert found.is_physical and not result.problems and not edited_links_of(result.model)


def test_the_identified_model_tracks_a_new_move_five_times_closer(excitation, tmp_path):
    plant = (LOADED, experiments.preset_parts(UR5, "mass_error"), 1)
    experiments.run(*plant, UR5, excitation, tmp_path / "log.csv")
    result = identify(UR5, tmp_path / "log.csv", "all")
    move = joint_move(UR5, HOME - 0.3, HOME + 0.5, 1.0)
    assert experiments.run(*plant, result.model, move) < experiments.run(*plant, UR5, move) / 5


def test_a_rough_guess_of_the_payload_is_replaced_and_not_added_to():
    guessed = TWO_LINK.with_payload(1.0, "tip")
    found = identify(guessed, logged(TWO_LINK.with_payload(3.0, "tip"))).model.payload.inertia
    assert found.mass == pytest.approx(3.0, rel=0.01)


def test_friction_is_found_despite_a_bump_and_is_never_negative():
    real = TWO_LINK.with_friction({"joint1": 4.0}, {"joint1": 1.5, "joint2": 0.7})
    log = logged(real)
    log.effort[20:30] += 30
    found = identify(TWO_LINK, log, "friction").model
    assert found.friction == pytest.approx([4.0, 0.0], abs=0.01)
    assert found.damping == pytest.approx([1.5, 0.7], abs=0.01)
    assert found.friction.min() >= 0 and tree_of(found) == tree_of(TWO_LINK)


def test_what_the_log_cannot_show_stays_as_described_and_is_reported():
    result = identify(UR5, logged(LOADED), "all")
    first = {e.parameter: e for e in result.estimates if e.name == "shoulder_link"}
    assert not first["m"].determined
    assert first["m"].value == pytest.approx(first["m"].before, rel=0.02)
    assert result.determined <= DETERMINABLE
    assert all(error.after < 0.02 for error in result.errors)


@pytest.mark.filterwarnings("ignore:URDF cannot hold rotor")
@pytest.mark.parametrize("seed", range(2))
def test_any_tree_comes_out_physical_and_its_urdf_predicts_a_new_motion(seed):
    model = robots.load(robots.random_tree(seed, 6, robots.ONE_AXIS))
    random = np.random.default_rng(seed)
    lighter = {
        link.name: rd.Inertia.point(link.inertia.mass * random.uniform(0.7, 1.2), link.inertia.com)
        for link in model.links
    }
    real = model.with_link_inertias(lighter)
    found = identify(model, logged(real), "all").model
    written = robots.load(to_urdf(found))
    assert all(link.inertia.is_physical for link in written.links)
    written = written.with_rotor_inertia(
        {j.name: j.rotor_inertia for j in found.joints if j.rotor_inertia}
    )
    other = wave_trajectory(model, TIME[:100] + 20)
    assert efforts(written, other) == pytest.approx(efforts(real, other), abs=0.05)


def test_still_poses_weigh_a_payload_but_do_not_show_its_inertia():
    q = np.random.default_rng(0).uniform(-2, 2, (40, 6))
    log = logged(LOADED, SampledTrajectory(UR5.joint_names, np.arange(40), q, 0 * q, 0 * q))
    result = identify(UR5, log)
    assert result.model.payload.inertia.com == pytest.approx(PAYLOAD.com, abs=1e-3)
    determined = [estimate.parameter for estimate in result.estimates if estimate.determined]
    assert determined == ["m", "m cx", "m cy", "m cz"]


def test_uncertainties_match_the_spread_of_the_errors():
    motion, scores = logged(TWO_LINK.with_friction({"joint1": 4.0}), noise=0), []
    for seed in range(12):
        noise = np.random.default_rng(seed).normal(0, 0.5, motion.effort.shape)
        log = replace(motion, effort=motion.effort + noise)
        estimate = identify(TWO_LINK, log, "friction").estimates[0]
        scores.append((estimate.value - 4.0) / estimate.uncertainty)
    assert 0.4 < np.sqrt(np.mean(np.square(scores))) < 2


def test_held_out_data_does_not_reach_the_fit():
    log = logged(TWO_LINK)
    other = replace(log, effort=log.effort + 100)
    result = identify(TWO_LINK, log, "all", validation=other)
    assert result.errors[0].after == pytest.approx(100, abs=0.1)
    assert "misses" in result.problems[0]


@pytest.mark.parametrize(("factor", "said"), [(-1, "-1 times"), (0.1, "0.1 times")])
def test_efforts_of_the_wrong_sign_or_unit_fail_the_check(factor, said):
    log = logged(TWO_LINK)
    assert said in identify(TWO_LINK, replace(log, effort=factor * log.effort), "all").problems[0]


def test_a_log_with_no_efforts_or_too_few_is_refused():
    with pytest.raises(rd.RobotDynamicsError, match="no efforts.*'joint1.effort'"):
        identify(TWO_LINK, wave_trajectory(TWO_LINK, TIME))
    with pytest.raises(rd.RobotDynamicsError, match="too short"):
        identify(TWO_LINK, logged(TWO_LINK, wave_trajectory(TWO_LINK, TIME[:10])))


def test_the_exciting_motion_is_smooth_within_its_limits_and_warns_of_collisions(excitation):
    q, v, a = excitation.position, excitation.velocity, excitation.acceleration
    assert q[[0, -1]] == pytest.approx(np.array([HOME, HOME]))
    assert not v[[0, -1]].any() and not a[[0, -1]].any()
    assert np.abs(q - HOME).max() <= 1 + 1e-12
    assert (np.abs(v) <= 0.5 * UR5.velocity_limits + 1e-12).all()
    assert (np.abs(efforts(UR5, excitation)) < 0.7 * UR5.effort_limits).all()
    for values, rate in ((q, v), (v, a)):
        assert np.gradient(values, 0.01, axis=0) == pytest.approx(
            rate, abs=0.01 * np.abs(rate).max()
        )
    assert "Collisions are NOT checked" in excitation.notes[0]


def test_the_exciting_motion_shows_all_that_can_be_known_and_a_plain_move_does_not(excitation):
    plain = joint_move(UR5, HOME - 1, HOME + 1, 5.0)
    plain = SampledTrajectory(
        plain.joint_names,
        *(x[::10] for x in (plain.time, plain.position, plain.velocity, plain.acceleration)),
    )
    rich, poor = (identify(UR5, logged(UR5, m), "all").determined for m in (excitation, plain))
    assert poor < rich == DETERMINABLE


def test_weak_motors_get_a_smaller_motion_and_too_weak_ones_a_reason():
    heavy = TWO_LINK.with_payload(15.0, "tip")
    assert (np.abs(efforts(heavy, exciting_trajectory(heavy, 3.0))) <= heavy.effort_limits).all()
    with pytest.raises(rd.RobotDynamicsError, match="no motion fits.*'joint2'"):
        exciting_trajectory(TWO_LINK.with_payload(35.0, "tip"), 3.0)
