"""What real drives add to a log is identified, and a log that is wrong fails the checks."""

from dataclasses import replace

import numpy as np
import pytest
import robots
from motions import wave_trajectory

import robot_dynamics as rd

ARM = robots.load("ur5e")
NAMES = ARM.joint_names
LOAD = rd.Inertia.box(3.0, (0.1, 0.1, 0.1)).translated((0.05, 0.02, 0.1))
LOADED = ARM.with_payload(LOAD, "tool0")
COULOMB = np.array([8.0, 8, 6, 2, 2, 2])
MOTION = wave_trajectory(ARM, np.arange(400) / 50)
Q, V, A = MOTION.position, MOTION.velocity, MOTION.acceleration


def sliding(v):
    return np.sign(v) * (np.abs(v) > 0.01)


def rigid(model, motion=MOTION):
    states = (motion.position, motion.velocity, motion.acceleration)
    return rd.Dynamics(model, backend="pinocchio").inverse_dynamics(*states)


def logged(model=ARM, extra=0.0, scale=1.0, motion=MOTION):
    noise = np.random.default_rng(0).normal(0, 0.03, motion.position.shape)
    effort = rigid(model, motion) + COULOMB * sliding(motion.velocity) + motion.velocity + extra
    return replace(motion, effort=(effort + noise) * scale)


def values(result, parameter):
    return {e.name: e.value for e in result.estimates if e.parameter == parameter}


def test_offsets_and_load_friction_are_found_where_they_are_and_nowhere_else():
    offset, mu = np.array([1, -2, 0, 0.8, 0, 0.4]), np.array([0, 0.05, 0.1, 0, 0, 0])
    result = rd.identify(ARM, logged(LOADED, offset + mu * np.abs(rigid(LOADED)) * sliding(V)))
    for name, true in (("effort_offset", offset), ("load_friction", mu)):
        expected = {joint: x for joint, x in zip(NAMES, true, strict=True) if x}
        assert result.parameters[name] == pytest.approx(expected, rel=0.05)
        assert any("will use" in note and name in note for note in result.notes)
    assert result.model.payload.inertia.mass == pytest.approx(3.0, rel=0.005)
    assert not result.problems and max(error.after for error in result.errors) < 0.1
    assert [error.controller < 0.1 for error in result.errors] == list(mu == 0)


def test_a_cable_is_fitted_and_the_controller_gets_its_mean():
    result = rd.identify(ARM, logged(extra=Q * [3, 0, 0, 0, 0, 0]), "friction")
    assert values(result, "cable_stiffness") == pytest.approx({NAMES[0]: 3}, rel=0.01)
    assert result.parameters == {
        "effort_offset": pytest.approx({NAMES[0]: 3 * Q[:, 0].mean()}, rel=0.01)
    }
    assert result.errors[0].after < 0.05 and result.errors[0].controller > 1


def test_a_coupled_wrist_is_fitted_once_it_is_declared():
    ratios = np.array([0, 0, 0, 0, -0.5, 1])
    log = logged(extra=np.outer(3 * sliding(V @ ratios) + 0.02 * A @ ratios, ratios))
    result = rd.identify(ARM, log, couplings=[{NAMES[4]: -0.5, NAMES[5]: 1}])
    motor = {e.parameter: e.value for e in result.estimates if e.part == "motor"}
    assert motor == pytest.approx({"coulomb_friction": 3, "rotor_inertia": 0.02}, rel=0.1)
    assert result.model.friction[4:] == pytest.approx([2, 5], rel=0.02)
    assert result.errors[5].after < 0.3 < 1 < result.errors[5].controller
    wrong = rd.identify(ARM, logged(), "friction", couplings=[dict.fromkeys(NAMES[4:], 1)])
    assert "no sign of a motor that turns with wrist_2_joint + wrist_3_joint" in wrong.notes[-1]


@pytest.mark.parametrize(("unit", "heavier"), [(1, 1.0), (11, 1.2)])
def test_a_known_payload_gives_the_gains(unit, heavier):
    gains = unit * np.array([1.1, 0.8, 1.3, 1, 0.7, 1.2])
    real = ARM.with_link_inertias(
        {x.name: rd.Inertia.from_parameters(heavier * x.inertia.parameters) for x in ARM.links}
    )
    log = logged(real.with_payload(LOAD, "tool0"), scale=1 / gains)
    unloaded = logged(real, scale=1 / gains) if heavier != 1 else None
    weighed = ARM.with_payload(rd.Inertia.point(3.0, (0.04, 0.03, 0.09)), "tool0")
    result = rd.identify(weighed, log, "gain", unloaded=unloaded)
    assert list(values(result, "gain").values()) == pytest.approx(gains, rel=0.02)
    assert result.model.friction == pytest.approx(COULOMB, rel=0.03) and not result.problems


def test_a_gain_that_the_payload_does_not_load_is_left_out():
    centred = ARM.with_payload(3.0, "tool0")
    result = rd.identify(centred, logged(centred), "gain")
    assert list(values(result, "gain")) == NAMES[:5]
    assert any("does not determine the gain of wrist_3_joint" in note for note in result.notes)
    with pytest.raises(rd.RobotDynamicsError, match="--payload KG"):
        rd.identify(ARM, logged(), "gain")


@pytest.mark.parametrize(
    ("joint", "factor", "scope", "said"),
    [
        (2, 1.4, "all", "'elbow_joint' are 1.4 times"),
        (4, 0.7, "payload", "'wrist_2_joint' are 0.7"),
        (5, -1, "all", "'wrist_3_joint' oppose its motion"),
        (slice(None), 1.4, "payload", "All efforts are 1.4 times"),
    ],
)
def test_a_wrong_sign_or_scale_is_laid_to_its_joint(joint, factor, scope, said):
    scale = np.ones(6)
    scale[joint] = factor
    assert said in rd.identify(ARM, logged(LOADED, scale=scale), scope).problems[0]


@pytest.mark.parametrize("scope", ["payload", "friction"])
def test_an_arm_lighter_than_described_is_said_to_be(scope):
    described = ARM.with_link_inertias({"tool0": rd.Inertia.point(0.8, (0, 0, 0.05))})
    assert "0.8 kg lighter" in rd.identify(described, logged(), scope).problems[0]


def test_one_pose_fails_and_one_still_joint_is_named():
    def holding(still):
        q, v, a = np.where(still, Q[0], Q), V * ~still, A * ~still
        return logged(motion=replace(MOTION, position=q, velocity=v, acceleration=a))

    assert "did not move" in rd.identify(ARM, holding(np.ones(6, bool)), "all").problems[0]
    result = rd.identify(ARM, holding(np.arange(6) == 5), "friction")
    assert not result.problems and "did not move: wrist_3_joint" in result.notes[0]
    assert list(values(result, "coulomb_friction")) == NAMES[:5]


def test_one_joint_that_gets_worse_fails_though_the_whole_gets_better():
    other = logged(extra=sliding(V) * [0, 0, 0, 0, -1.5, 0] - V * [0, 0, 0, 0, 1, 0])
    result = rd.identify(ARM, logged(), "friction", validation=other)
    assert any("joint 'wrist_2_joint' worse" in problem for problem in result.problems)
    assert all(error.after < error.before / 10 for error in result.errors[:4])


def test_the_exciting_motion_names_the_joints_that_may_stay_still():
    with pytest.warns(rd.RobotDynamicsWarning, match="'elbow_joint' at a limit"):
        motion = rd.exciting_trajectory(ARM, 3.0, around=[0, -1, np.pi, -1, -1, 0])
    assert (np.delete(np.ptp(motion.position, axis=0), 2) > 0.2).all()
    assert "too soft to move wrist_3_joint against" in motion.notes[1]
