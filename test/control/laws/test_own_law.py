"""A law given as a plain function."""

import numpy as np
import pytest
from closed_loop import UR_POSE, Loop, load
from tool_loop import PANDA_POSE

import robot_dynamics as rd
from robot_dynamics.control.laws.own.law import OwnLaw

REST, GAINS = np.zeros(6), np.full(6, 3.0)
gain = 3.0


def computed_torque(dyn, now):
    a = now.a_ref + 400 * (now.q_ref - now.q) + 40 * (now.v_ref - now.v)
    return dyn.inverse_dynamics(now.q, now.v, a)


def branching(dyn, now):
    return computed_torque(dyn, now) if now.q[0] > -9 else REST


def damper(dyn, now):
    return dyn.gravity_torque(now.q) - (gain + GAINS) * now.v


@pytest.mark.parametrize(("law", "called"), [(computed_torque, False), (branching, True)])
def test_a_law_tracks_whether_it_is_traced_or_called(law, called, monkeypatch):
    calls, call = [], OwnLaw._call
    monkeypatch.setattr(OwnLaw, "_call", lambda *x: calls.append(1) or call(*x))
    loop = Loop(mode=law)
    assert loop.finish(loop.move(0.3, 0.6)).code == 0 and np.abs(loop.errors).max() < 1e-3
    assert bool(calls) == called


def test_a_traced_law_sees_a_change_of_the_values_that_it_reads(monkeypatch):
    controller = rd.Controller(load("ur5e"), mode=damper, autostart=True)
    gravity, v = rd.Dynamics(load("ur5e"), "pinocchio").gravity_torque(UR_POSE), REST + 0.1
    assert controller.step(0.0, UR_POSE, v).effort == pytest.approx(gravity - 0.6)
    GAINS[:] = 5.0
    assert controller.step(0.001, UR_POSE, v).effort == pytest.approx(gravity - 0.8)
    GAINS[:] = 3.0
    monkeypatch.setitem(globals(), "gain", 1.0)
    assert controller.step(0.002, UR_POSE, v).effort == pytest.approx(gravity - 0.4)


def test_a_law_with_a_memory_of_its_own_is_called_once_a_tick():
    listed, counted = [], np.zeros(1)

    def lists(dyn, now):
        listed.append(now.time)
        return REST + len(listed)

    def counts(dyn, now):
        counted[0] += 1
        return REST + counted[0]

    for law in (lists, counts):
        controller = rd.Controller(load("ur5e"), mode=law, autostart=True)
        assert [controller.step(k / 1e3, UR_POSE, REST).effort[0] for k in range(3)] == [1, 2, 3]


def test_dyn_is_of_the_commanded_joints():
    model, own = load("example:panda"), [3, 1]
    q, exact = PANDA_POSE[: model.nq], rd.Dynamics(model, "pinocchio")

    def pushes(dyn, now):
        J = dyn.frame_jacobian(now.q, "panda_hand")
        return J[2] + dyn.mass_matrix(now.q) @ dyn.forward_dynamics(now.q, now.v, now.v) / 10

    names = [model.joint_names[i] for i in own]
    controller = rd.Controller(model, joints=names, mode=pushes, autostart=True)
    expected = exact.frame_jacobian(q, "panda_hand")[2] - exact.gravity_torque(q) / 10
    assert controller.step(0.0, q, 0 * q).effort == pytest.approx(expected[own])


@pytest.mark.parametrize(
    ("failure", "said"),
    [
        (lambda tau: 1 / 0, "raised ZeroDivisionError"),
        (lambda tau: tau * np.nan, "came out as nan"),
        (lambda tau: tau[:3], "shape (3,)"),
        (lambda tau: tau[:, None], "shape (6, 1)"),
        (lambda tau: 0.0, "shape ()"),
        (lambda tau: None, "returned None"),
        (lambda tau: tau * 1j, "complex"),
    ],
)
def test_a_law_that_fails_is_a_fault_that_names_it_and_the_arm_is_held(failure, said):
    def fragile(dyn, now):
        tau = computed_torque(dyn, now)
        return failure(tau) if now.time > 100.2 else tau

    loop = Loop(mode=fragile)
    goal = loop.move(0.3, 1.0)
    loop.run(1.5)
    cause = loop.controller.cause
    assert loop.controller.state == "fault" and "law 'fragile'" in cause and said in cause
    assert cause in goal.message and np.abs(loop.errors).max() < 1e-3
    assert np.abs(loop.plant.v).max() < 1e-3


def test_a_traced_law_that_gives_no_number_is_named_too():
    def roots(dyn, now):
        return np.sqrt(now.q)

    controller = rd.Controller(load("ur5e"), mode=roots, autostart=True)
    assert np.isfinite(controller.step(0.0, UR_POSE, REST).effort).all()
    assert "law 'roots'" in controller.cause and "came out as nan" in controller.cause
