import numpy as np
import pinocchio as pin
import pytest
from closed_loop import UR_POSE, Loop, load, swap_in

from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError, ModelError

PIN = pin.buildModelFromXML(load("ur5e").source)


def first_effort(model, q, v, **settings):
    return ControlLoop(model, Settings(autostart=True, **settings)).step(1.0, q, v).effort


@pytest.mark.parametrize("robot", ["ur5e", "example:ur5", "shared:ur5", "shared:ur5e"])
def test_a_quintic_of_0_8_rad_in_1_5_s_is_tracked_within_1e_4(robot):
    loop = Loop(robot, UR_POSE)
    goal = loop.move(0.8, 1.5)
    assert loop.run(1.55) < 1e-4
    assert loop.q == pytest.approx(UR_POSE + 0.8, abs=1e-4) and goal.outcome.code == 0


@pytest.mark.parametrize("backend", ["pinocchio", "featherstone"])
@pytest.mark.parametrize("mode", ["gravity_compensation", "computed_torque", "pd_feedforward"])
def test_at_rest_every_mode_sends_the_gravity_torque(mode, backend):
    effort = first_effort(load("ur5e"), UR_POSE, np.zeros(6), mode=mode, backend=backend)
    assert effort == pytest.approx(pin.computeGeneralizedGravity(PIN, PIN.createData(), UR_POSE))


def test_computed_torque_asks_for_the_acceleration_of_its_gains():
    controller = ControlLoop(load("ur5e"), Settings(autostart=True, bandwidth=[10, 8] * 3))
    controller.step(1.0, UR_POSE, np.zeros(6))
    q, wanted = UR_POSE + 0.01, -0.01 * np.array([100, 64] * 3)
    expected = pin.rnea(PIN, PIN.createData(), q, np.zeros(6), wanted)
    assert controller.step(1.001, q, np.zeros(6)).effort == pytest.approx(expected)


def test_given_gains_are_the_stiffness_and_damping_of_pd_feedforward():
    model = load("pendulum").with_gravity((0, 0, 0))
    controller = ControlLoop(model, Settings(autostart=True, mode="pd_feedforward", kp=50, kd=3))
    controller.step(1.0, [0.0], [0.0])
    assert controller.step(1.001, [0.02], [0.1]).effort == pytest.approx([-50 * 0.02 - 3 * 0.1])


def test_gravity_compensation_damps_and_cancels_its_share_of_friction():
    model = load("pendulum").with_gravity((0, 0, 0)).with_friction({"joint1": 2}, {"joint1": 0.4})
    inertia = Dynamics(model, "pinocchio").mass_matrix([0.0])[0, 0]
    options = {"mode": "gravity_compensation", "float_damping": 3, "friction_compensation": 0.5}
    expected = 3 * inertia * 0.5 - 0.5 * (2 + 0.4 * 0.5)
    assert first_effort(model, [0.0], [-0.5], **options) == pytest.approx([expected])


def test_friction_and_rotors_of_the_model_are_fed_forward():
    names = load("two_link").joint_names
    model = load("two_link").with_friction(dict.fromkeys(names, 2.0), dict.fromkeys(names, 1.0))
    loop = Loop(model.with_rotor_inertia(dict.fromkeys(names, 0.5)))
    loop.move(0.4, 0.7)
    assert loop.run(0.7) < 3e-4


def test_integral_action_removes_the_sag_of_an_unknown_load():
    sags = []
    for rate in (0, 5):
        loop = Loop("two_link", integral_rate=rate, rate=250, bandwidth=20)
        loop.plant.set_payload(0.1, "tip")
        loop.run(1.5)
        sags.append(loop.run(0.05))
    assert sags[1] < sags[0] / 100
    assert np.abs(loop.controller.published["integral_effort"]).max() > 0.1


def test_joints_that_are_not_commanded_still_count_and_commands_follow_joints():
    names = load("ur5e").joint_names
    effort = first_effort(load("ur5e"), UR_POSE, np.zeros(6), joints=[names[2], names[1]])
    gravity = pin.computeGeneralizedGravity(PIN, PIN.createData(), UR_POSE)
    assert effort == pytest.approx(gravity[[2, 1]])


def test_a_change_of_mode_or_gains_gives_no_torque_step():
    loop = Loop()
    loop.plant.set_payload(0.5, "tool0")
    loop.move(0.3, 1.0)
    loop.run(0.3)
    for change in (
        {"mode": "pd_feedforward"},
        {"bandwidth": 12},
        {"mode": "gravity_compensation"},
        {"mode": "computed_torque"},
    ):
        loop.configure(**change)
        loop.run(0.1)
        around = np.array(loop.commands[-101:])
        assert around[1] == pytest.approx(around[0], abs=1e-9)
        assert np.abs(np.diff(around, axis=0)).max() < 0.5


def test_a_new_payload_gives_no_step_and_compiles_nothing(monkeypatch):
    loop = Loop(hardware="firmware_gravity")
    monkeypatch.setattr("robot_dynamics.compiler.kernel.NativeEngine.__init__", None)
    loaded = loop.model.with_payload(2.0, "tool0")
    swap_in(loop.controller, model=loaded)
    monkeypatch.undo()
    loop.plant.set_payload(2.0, "tool0")
    loop.run(1.0)
    assert loop.commands[1] == pytest.approx(loop.commands[0], abs=1e-9)
    assert np.abs(np.diff(loop.commands, axis=0)).max() < np.abs(loop.commands[-1]).max() / 10
    assert loop.q == pytest.approx(UR_POSE, abs=1e-3)


def test_a_joint_that_moves_no_inertia_is_refused_by_name():
    with pytest.raises(ModelError, match="joint 'j.*' of robot .* moves no inertia"):
        ControlLoop(load("shared:puma560"))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"mode": "gravity"}, "Did you mean 'gravity_compensation'"),
        ({"bandwidth": [1.0, 2.0]}, "'bandwidth' has 2 values for 6 joints"),
        ({"kp": np.nan}, "'kp' must be finite"),
        ({"effort_limits": 0}, "above 0"),
        ({"effort_scale": 0}, "cannot be 0"),
        ({"joints": ["elbow"]}, "Did you mean 'elbow_joint'"),
        ({"joints": ["elbow_joint"] * 2}, "twice"),
        ({"hardware": "motor_pd", "collision_threshold": 5}, "only the motors know"),
    ],
)
def test_a_bad_setting_is_refused_by_name(settings, words):
    with pytest.raises(InputError, match=words):
        ControlLoop(load("ur5e"), Settings(**settings))
