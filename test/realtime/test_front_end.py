"""The front end leading the plugin's C, in simulated time."""

from dataclasses import replace

import numpy as np
import pytest
from c_plugin import Cell, Plugin

from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.control.reference.joint_target import JointTarget
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.realtime.protocol import Cycle, Item, Rejection, Status


def largest_step(cell, first=0):
    return np.abs(np.diff(cell.commands[first:], axis=0)).max()


def set_moving(cell):
    goal = cell.move(0.9, 1.2)
    cell.run(0.5)
    assert np.abs(cell.plant.v).min() > 1.0
    return goal


@pytest.mark.parametrize("hardware", PROFILES)
def test_each_hardware_is_taken_with_no_step_and_follows_a_goal(hardware):
    cell = Cell(hardware=hardware, mode="pd_feedforward")
    gravity = Dynamics(cell.model).gravity_torque(cell.positions[0])
    holding = 0 * gravity if PROFILES[hardware].adds_gravity else gravity
    assert np.abs(np.array(cell.commands) - holding).max() < 1e-6
    assert cell.finish(cell.move(0.1, 0.7)).code == 0
    assert np.abs(cell.errors).max() < 0.005
    assert 0 < cell.controller.max_backend_difference < 1e-9 and not cell.controller.notices
    cell.run(0.2)
    assert np.array_equal(cell.plugin.deactivate()[:2], cell.commands[-1])


def test_a_dense_trajectory_is_fed_ahead_and_another_takes_over_smoothly():
    cell = Cell()
    t = np.linspace(0, 1.5, 1501)
    angle = np.outer(4 * t * np.pi / 3, [1, 1])
    wave = (cell.q + 0.1 * (1 - np.cos(angle)), 0.4 * np.pi / 3 * np.sin(angle))
    first = cell.send(Waypoints(cell.names, t, *wave))
    assert cell.run(1.0) < 0.002
    second = cell.send(Waypoints(cell.names, [0.8], [end := cell.q - 0.2], [[0, 0]], [[0, 0]]))
    assert cell.finish(second).code == 0 and "took over" in first.message
    assert np.abs(cell.errors).max() < 0.002 and np.abs(cell.q - end).max() < 0.002


def test_a_stream_runs_ahead_of_the_plugin_and_ends_at_its_target():
    cell = Cell()
    start = cell.q
    for k in range(1, 16):
        cell.controller.aim(JointTarget(cell.robot, cell.names, start + 0.02 * k))
        cell.run(0.034)
    for _ in range(20):
        cell.controller.aim(JointTarget(cell.robot, cell.names, start + 0.3))
        cell.run(0.05)
    assert np.abs(cell.q - start - 0.3).max() < 0.002 and np.abs(cell.errors).max() < 0.002
    assert cell.controller.runner.lapses == 0


def test_gains_payload_and_mode_change_with_no_rebuild_and_no_step():
    cell = Cell(mode="pd_feedforward")
    loop, tool = cell.controller, cell.model.joints[-1].child
    loop.adopt(loop.setup.changed(model=cell.model.with_payload(Inertia(1.0, (0.3, 0, 0)), tool)))
    assert cell.run(0.6) > 0.002, "the plugin must lift a load that the plant lacks"
    loop.adopt(loop.setup.changed(model=cell.model))
    tuned = {"tracking_bandwidth": 30}
    for changes in ({"bandwidth": 30}, tuned, {"mode": "adaptive"}, {"mode": "spring"}):
        cell.configure(**changes)
        cell.run(0.4)
    assert largest_step(cell) < 0.2 and loop.state == "active"


def test_the_estimator_in_python_finds_a_load_through_the_plugin():
    cell = Cell(mode="adaptive", delay=8)
    tool = cell.model.joints[-1].child
    cell.plant.set_payload(Inertia(5.0, (0.2, 0, 0)), tool)
    for way in (0.6, -0.6, 0.6):
        assert cell.finish(cell.move(way, 1.0)).code == 0
    assert cell.run(0.2) < 0.001


@pytest.mark.parametrize("mode", ["computed_torque", "spring", "gravity_compensation"])
def test_without_its_front_end_the_plugin_brakes_and_holds_and_another_picks_up(mode):
    cell = Cell(mode=mode)
    if mode == "gravity_compensation":
        cell.shove(300, 0.1)
    else:
        set_moving(cell)
    assert np.abs(cell.plant.v).max() > 0.2
    cell.alive, died = False, len(cell.commands)
    cell.run(0.9)
    stopped = cell.q
    cell.run(0.4)
    assert np.abs(cell.q - stopped).max() < 0.005 and np.abs(cell.plant.v).max() < 0.005
    assert (np.abs(cell.commands[died:]) < cell.model.effort_limits).all()

    back = len(cell.commands)
    cell.restart()
    cell.run(0.1)
    assert cell.controller.state == "active" and largest_step(cell, back - 1) < 0.01
    cell.configure(mode="computed_torque")
    cell.run(0.1)
    assert cell.finish(cell.move(-0.2, 0.5)).code == 0


def test_a_wrench_fades_when_the_front_end_dies():
    cell = Cell(mode="cartesian_impedance")
    start = cell.q
    cell.controller.press([0, 0, 5.0, 0, 0, 0])
    cell.run(0.3)
    assert np.abs(cell.q - start).max() > 0.005
    cell.alive, died = False, len(cell.commands)
    cell.run(1.5)
    assert np.abs(cell.q - start).max() < 0.002 and largest_step(cell, died) < 0.2


def test_the_monitors_go_on_while_nobody_leads():
    cell = Cell(mode="gravity_compensation", collision_threshold=20.0)
    cell.alive = False
    cell.run(0.4)
    cell.shove(300, 0.1)
    cell.restart()
    cell.run(0.2)
    assert cell.controller.state == "fault" and "collision" in cell.controller.cause


def test_a_front_end_with_other_parameters_leaves_the_arm_held_until_it_is_started():
    cell = Cell()
    cell.alive = False
    cell.run(0.3)
    cell.restart(mode="gravity_compensation")
    cell.shove(100, 0.1)
    cell.run(0.6)
    assert cell.controller.state == "idle" and "other parameters" in cell.controller.notices[0]
    assert np.abs(cell.plant.v).max() < 0.01
    cell.controller.start()
    cell.run(0.4)
    cell.shove(100, 0.1)
    cell.run(0.1)
    assert cell.controller.state == "active" and np.abs(cell.plant.v).max() > 0.05


def test_a_stall_ends_the_goal_and_a_path_that_comes_late_is_not_jumped_to():
    cell = Cell()
    goal, cell.alive = set_moving(cell), False
    cell.run(0.3)
    cell.alive = True
    cell.run(0.5)
    assert "the plugin braked" in goal.message and cell.controller.state == "active"

    cell.delay = 90
    goal, here = cell.move(-0.5, 0.6), cell.q
    cell.run(0.05)
    cell.delay = 3
    cell.run(0.4)
    assert "this node was late" in goal.message and np.abs(cell.q - here).max() < 0.001
    assert cell.finish(cell.move(-0.2, 0.5)).code == 0


def test_a_stopped_plugin_that_nobody_relieves_goes_on_holding():
    cell = Cell(mode="gravity_compensation")
    cell.controller.stop()
    cell.run(0.3)
    cell.shove(100, 0.1)
    cell.run(0.9)
    assert cell.controller.state == "idle" and np.abs(cell.plant.v).max() < 0.01


def test_an_effort_that_pinocchio_does_not_give_is_a_fault():
    cell = Cell()

    def spoil(by):
        def spoiled(report):
            report[len(Status._fields) + len(cell.controller.plugin.laws) + len(Cycle._fields)] += (
                by
            )
            return report

        cell.spoil_report = spoiled
        cell.run(0.02)

    spoil(0.9e-4)
    assert cell.controller.state == "active"
    spoil(1.1e-4)
    assert "the same tick with Pinocchio gives" in cell.controller.cause
    spoil(0.0)
    assert cell.controller.state == "fault", "the plugin itself must have latched it"
    cell.controller.reset()
    cell.run(0.02)
    assert cell.finish(cell.move(0.1, 0.4)).code == 0


def test_back_ends_that_disagree_on_the_plugins_states_are_a_fault():
    cell = Cell()
    loop = cell.controller
    dynamics = loop.setup.robot.dynamics
    dynamics.pinocchio = dynamics.pinocchio.with_model(cell.model.with_gravity((0, 0, -9.8)))
    loop.adopt(loop.setup.changed(settings=replace(loop.settings, bandwidth=21)))
    cell.run(0.05)
    assert "the back ends disagree" in loop.cause


@pytest.mark.parametrize(
    ("wrong", "cause"), [(0.5, "jumped by 0.5"), (np.nan, "not finite"), (1e9, "not finite")]
)
def test_two_glitches_are_skipped_and_a_third_is_a_fault(wrong, cause):
    cell = Cell()

    def glitch(state):
        state[1][0] += wrong

    cell.run(2 * cell.plant.dt, glitch)
    cell.run(0.02)
    assert cell.controller.state == "active" and largest_step(cell) < 1e-6
    cell.run(3 * cell.plant.dt, glitch)
    cell.run(0.02)
    assert cause in cell.controller.cause


def test_a_plugin_that_does_not_fit_is_never_started():
    cell = Cell(start=False)
    assert not cell.plugin.activate(cell.q, 0 * cell.q).size, "it has no parameters yet"
    for changes, why in (
        ({"joints": cell.names[::-1]}, "other 'joints'"),
        ({"hardware": "motor_pd"}, r"command_interfaces \[position, velocity, effort\]"),
        ({"mode": lambda dyn, now: -now.v}, "lacks mode <lambda>"),
    ):
        cell.restart(**changes)
        cell.run(0.02)
        with pytest.raises(RobotDynamicsError, match=why):
            cell.controller.start()


def test_bad_messages_are_rejected_whole():
    cell = Cell(start=False)
    cell.run(0.02)
    cell.controller.start()
    good, plugin = cell.controller.message(), Plugin()

    def edited(place, value):
        return np.where(np.arange(len(good)) == place, value, good)

    for message, why in (
        (edited(0, good[0] + 1), Rejection.FOR_ANOTHER_ROBOT_OR_TICK),
        (edited(1, 2), Rejection.OUT_OF_ORDER),
        (edited(40, np.nan), Rejection.MALFORMED),
        (edited(6, 99), Rejection.MALFORMED),
        (good[:-1], Rejection.MALFORMED),
        (good[:2], Rejection.MALFORMED),
        (np.append(good, np.tile([Item.LEAP, 0], 10**5)), Rejection.MALFORMED),
    ):
        assert plugin.receive(message) == why
    assert not plugin.activate(cell.q, 0 * cell.q).size
    assert plugin.receive(good) == 0 and plugin.receive(good) == Rejection.OUT_OF_ORDER

    # Whatever is accepted must stay inside its arrays, which the sanitizers watch.
    plugin.activate(cell.q, 0 * cell.q)
    random, sequence, taken = np.random.default_rng(0), 2, 0
    heads = [4]
    while (following := heads[-1] + 2 + int(good[heads[-1] + 1])) < len(good):
        heads.append(following)
    for k in range(600):
        value = random.choice([-1, 0, 0.5, 1, 2, 3, 7, 40, 1e3, 1e300])
        message = edited(random.choice(heads) + random.integers(3), value)
        message[1] = sequence
        if not plugin.receive(message)[0]:
            sequence, taken = sequence + 1, taken + 1
        plugin.step(k / 500, cell.q, 0 * cell.q)
    assert 20 < taken < 500


def test_a_lost_message_is_a_fault_from_which_a_reset_recovers():
    cell = Cell()
    cell.controller.runner.sequence += 1
    cell.run(1.0)
    assert "out of order" in cell.controller.notices[0]
    assert "has not taken this node's messages" in cell.controller.cause
    cell.controller.reset()
    cell.run(0.05)
    assert cell.finish(cell.move(0.1, 0.4)).code == 0
