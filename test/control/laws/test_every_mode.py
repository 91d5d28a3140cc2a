from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest
from closed_loop import Loop, inner_pose, load

from robot_dynamics.control.laws import MODES
from robot_dynamics.dynamics.pinocchio_backend import PinocchioBackend
from robot_dynamics.errors import InputError
from robot_dynamics.simulation.hardware.imperfections import Imperfections, realistic

BEYOND = ["adaptive", "operational_space", "joint_impedance", "cartesian_impedance"]


def test_no_switch_between_any_two_modes_steps_the_effort():
    laws = [{"mode": mode, "model_rate": 0.0} for mode in MODES]
    laws.append({"mode": "computed_torque", "model_rate": 100.0})
    loop, differences = Loop("two_link", plant={"imperfections": Imperfections(payload=3.0)}), []
    loop.run(0.3)
    setups = [
        loop.controller.setup.changed(settings=replace(loop.controller.settings, **law))
        for law in laws
    ]
    for first, second in permutations(setups, 2):
        for setup in (first, second):
            loop.controller.adopt(setup)
            loop.run(0.02)
            differences.append(np.abs(loop.commands[-20] - loop.commands[-21]).max())
    assert loop.controller.state == "active" and max(differences) < 1e-9
    assert np.abs(np.diff(loop.commands[300:], axis=0)).max() < 3.0


@pytest.mark.parametrize(
    ("settings", "operation"),
    [
        ({"mode": "adaptive"}, "regressor"),
        ({"mode": "operational_space"}, "frame_pose"),
        ({"mode": "operational_space"}, "frame_jacobian"),
        ({"mode": "operational_space"}, "frame_bias_acceleration"),
        ({"mode": "operational_space"}, "mass_matrix"),
        ({"mode": "cartesian_impedance"}, "frame_pose"),
        ({"mode": "cartesian_impedance"}, "frame_jacobian"),
        ({"mode": "cartesian_impedance"}, "mass_matrix"),
        ({"mode": "joint_impedance"}, "mass_matrix"),
        ({"model_rate": 100.0}, "mass_matrix"),
        *(({"mode": mode}, "inverse_dynamics") for mode in BEYOND),
    ],
)
def test_a_disagreement_on_any_term_that_a_law_uses_is_a_fault(monkeypatch, settings, operation):
    right, unfolded = getattr(PinocchioBackend, operation), PinocchioBackend.unfolded

    def spoilt(backend, name, frame):
        function = unfolded(backend, name, frame)
        return lambda *given: function(*given) + 1e-2 * (name == operation)

    monkeypatch.setattr(PinocchioBackend, operation, lambda *given: right(*given) + 1e-2)
    monkeypatch.setattr(PinocchioBackend, "unfolded", spoilt)
    loop = Loop("two_link", **settings)
    if operation == "regressor":  # only learning uses it
        loop.move(0.1, 1.0)
        loop.run(0.1)
    assert f"disagree on the {operation.replace('_', ' ')}" in loop.controller.cause


@pytest.mark.parametrize("mode", BEYOND)
def test_firmware_that_adds_gravity_gives_the_same_motion(mode):
    ends = []
    for hardware in ("effort", "firmware_gravity"):
        loop = Loop("ur5e", mode=mode, hardware=hardware)
        loop.move(0.02, 0.3)
        loop.run(0.15)
        ends.append(loop.q)
    assert ends[0] == pytest.approx(ends[1], abs=1e-4)


@pytest.mark.parametrize("mode", BEYOND)
def test_default_gains_carry_a_light_arm_of_five_joints_through_a_move_on_the_realistic_plant(mode):
    model = load("shared:so101")
    loop = Loop(model, inner_pose(model), {"imperfections": realistic(model)}, mode=mode)
    stroke = np.full(model.nv, 0.2)
    loop.move(stroke, 0.6)
    loop.run(1.0)
    assert loop.controller.state == "active" and np.abs(loop.plant.v).max() < 0.2
    assert np.linalg.norm(loop.errors[-1]) < np.linalg.norm(stroke) / 2


def test_dual_rate_evaluates_the_model_at_its_own_rate_and_still_tracks():
    loop = Loop(model_rate=50.0)
    loop.move(0.8, 1.5)
    biases = set()
    for _ in range(1500):
        loop.tick()
        biases.add(loop.controller.runner.law()[1].bias.tobytes())
    assert np.abs(loop.errors).max() < 1e-3
    assert len(biases) == 1 + 1.5 * 50
    assert np.abs(np.diff(loop.commands, axis=0)).max(axis=1).min() > 0


def test_a_model_rate_too_slow_to_carry_the_arm_is_refused():
    with pytest.raises(InputError, match="'model_rate' must be 0, or 20 Hz or more"):
        Loop(model_rate=2.0)
