from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import robots
from closed_loop import Loop, load

from robot_dynamics.control.core.gains import joint_inertias
from robot_dynamics.control.core.robot import Now
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.simulation.hardware.imperfections import Imperfections
from robot_dynamics.trajectory.spline import Sample

ARMS = "panda ur5e iiwa14 abb_irb120 kinova_jaco2 kinova_gen3_2f85 so101 scara baxter"


def feedback_of(controller):
    """Return [Kp Kd] of the law at its last tick, found by nudging the reference."""
    setup, seen, n = controller.setup, controller.snapshot, len(controller.joints)
    robot, law = setup.robot, setup.law
    dyn = SimpleNamespace(checked=robot.dynamics.checked)
    now = Now(*seen, *joint_inertias(seen.mass_matrix), 0.0, np.zeros(n), 0.0, 0.0, np.zeros(6))

    def effort(nudge):
        reference = Sample(seen.position + nudge[:n], nudge[n:], np.zeros(n))
        return law.step(robot, dyn, replace(now, reference=reference), law.begin())[0]

    return np.column_stack([(effort(x) - effort(-x)) / 2e-6 for x in 1e-6 * np.eye(2 * n)])


def growth_per_command(gain, hold, delay):
    """The spectral radius of x'' = -gain (x, x'), sampled every `hold` and applied late."""
    one = np.eye(len(gain))

    def flow(t):
        return np.kron([[1, t], [0, 1]], one), np.kron([[t * t / 2], [t]], one)

    (A1, B1), (A2, B2) = flow(delay), flow(hold - delay)
    step = np.block([[A2 @ A1 - B2 @ gain, A2 @ B1], [-gain, 0 * one]])
    return np.abs(np.linalg.eigvals(step)).max()


@pytest.mark.parametrize(
    ("robot", "rate"),
    [(f"shared:{arm}", 1000) for arm in ARMS.split()] + [("ur5e", 100), ("ur5e", 4000)],
)
def test_default_gains_are_stable_with_every_command_three_ticks_late_and_held_40_ms(robot, rate):
    model, none = load(robot), dict.fromkeys(load(robot).joint_names, 0.0)
    exact = Dynamics(model, "pinocchio")
    for mode in ("computed_torque", "pd_feedforward"):
        settings = Settings(mode=mode, rate=rate)
        controller = ControlLoop(model.with_friction(none, none), settings)
        for q in [model.neutral(), *robots.random_states(model, 5)[0]]:
            controller.step(1.0, q, np.zeros(model.nv))
            gain = np.linalg.solve(exact.mass_matrix(q), feedback_of(controller))
            for hold in (4 / rate, 0.040):
                assert growth_per_command(gain, hold, 3 / rate) < 1


@pytest.mark.parametrize("robot", ["ur5e", "example:panda"])
def test_joint_gains_scale_by_the_inverse_mass_matrix_and_no_mode_outruns_them(robot):
    model = load(robot)
    for M in Dynamics(model, "pinocchio").mass_matrix(robots.random_states(model, 50)[0]):
        _, apparent, shared = joint_inertias(M)
        assert apparent == pytest.approx(1 / np.diag(np.linalg.inv(M)))
        assert 0.7 < np.linalg.eigvals(np.linalg.solve(M, np.diag(shared))).real.max() <= 1 + 1e-9


@pytest.mark.parametrize("mode", ["computed_torque", "pd_feedforward"])
def test_the_lightest_arm_settles_with_every_command_held_40_ms(mode):
    loop = Loop("shared:so101", mode=mode, plant={"imperfections": Imperfections(delay=0.003)})
    loop.move(0.04, 0.4)
    for k in range(2000):
        loop.tick(deliver=k % 40 == 0)
    errors = np.abs(loop.errors)
    assert errors[-200:].max() < errors.max() / 10 and errors.max() < 0.03
