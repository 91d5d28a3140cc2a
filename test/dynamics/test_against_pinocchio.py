"""Our Featherstone against Pinocchio, on real robots and on random trees."""

import numpy as np
import pinocchio as pin
import pytest
import robots
from agreement import assert_agree

import robot_dynamics as rd
from robot_dynamics.dynamics.operations import OPERATIONS

CORE = ("inverse_dynamics", "forward_dynamics", "mass_matrix")
NEED_MASS = {"forward_dynamics", "inverse_mass_matrix", "forward_dynamics_derivatives"}
NEED_MASS |= {"center_of_mass", "centroidal_momentum"}


def compare(ours, names, rows=None):
    """Compare the named methods on one state, or on a batch."""
    model = ours.model
    theirs = rd.Dynamics(model, "pinocchio")
    (q, v, a), (q1, v_ref, _) = (robots.random_states(model, rows or 1, seed) for seed in (1, 2))
    tau = theirs.inverse_dynamics(q, v, a)
    values = {"q": q, "q0": q, "q1": q1, "v": v, "a": a, "tau": tau, "v_ref": v_ref}
    tip = model.body_names[-1]
    frame = next((j.child for j in model.joints if j.parent == tip), tip)
    for name in names:
        arguments = [values[x] if rows else values[x][0] for x in OPERATIONS[name].arguments]
        arguments += [frame] * name.startswith("frame_")
        assert_agree(getattr(ours, name)(*arguments), getattr(theirs, name)(*arguments))


def possible(robot, names):
    return [name for name in names if robot not in robots.SINGULAR or name not in NEED_MASS]


@pytest.mark.parametrize("robot", robots.PINOCCHIO_READS)
def test_shared_robots_agree(robot):
    model = robots.load(f"shared:{robot}")
    compare(rd.Dynamics(model), possible(robot, CORE))
    compare(rd.Dynamics(model, "reference"), possible(robot, OPERATIONS))


@pytest.mark.parametrize("robot", ["ur5", "panda", "kinova", "double_pendulum"])
def test_example_robots_agree_in_batches(robot):
    compare(rd.Dynamics(robots.load(f"example:{robot}")), CORE, rows=21)


@pytest.mark.parametrize("robot", ["solo12", "talos"])
def test_example_robots_agree_on_a_floating_base(robot):
    model = robots.load(f"example:{robot}", floating_base=True)
    compare(rd.Dynamics(model, "reference"), OPERATIONS)


def edited_tree(seed, **options):
    model = robots.load(robots.random_tree(seed, **options), gravity=(1, -2, -9))
    load = rd.Inertia(0.7, (0.1, 0, -0.2), np.diag([0.01, 0.02, 0.025]))
    rotors = {j.name: 0.05 for j in model.joints if j.kind in ("revolute", "prismatic")}
    return model.with_payload(load, "link4").with_rotor_inertia(rotors)


@pytest.mark.parametrize("backend", ["featherstone", "reference"])
def test_every_operation_agrees_on_a_tree_with_every_joint_type(backend):
    compare(rd.Dynamics(edited_tree(0), backend), OPERATIONS)


def test_every_operation_agrees_in_a_batch_with_run_time_inertias():
    model = edited_tree(1, joints=5, kinds=robots.ONE_AXIS)
    compare(rd.Dynamics(model, tunable=True), OPERATIONS, rows=5)


@pytest.mark.parametrize("seed", range(2, 10))
def test_random_trees_agree(seed):
    model = edited_tree(seed, mimics=seed % 2 == 0)
    compare(rd.Dynamics(model, "reference"), OPERATIONS)
    if seed < 6:
        compare(rd.Dynamics(model), CORE)


def test_a_floating_base_has_pinocchios_own_conventions_with_wrenches():
    path = robots.example("solo12")
    theirs = pin.buildModelFromUrdf(path, pin.JointModelFreeFlyer())
    data, dyn = theirs.createData(), rd.Dynamics(robots.load(path, floating_base=True))
    q, v, a = (x[0] for x in robots.random_states(dyn.model, 1))
    wrenches = {"FL_FOOT": np.arange(1.0, 7.0), "base_link": np.array([3.0, 0, -1, 2, 0, 1])}
    pin.framesForwardKinematics(theirs, data, q)
    forces = [pin.Force.Zero() for _ in range(theirs.njoints)]
    for link, wrench in wrenches.items():
        index = theirs.getFrameId(link)
        joint, at_link = theirs.frames[index].parentJoint, data.oMf[index].translation
        forces[joint] += data.oMi[joint].actInv(pin.SE3(np.eye(3), at_link).act(pin.Force(wrench)))
    tau = pin.rnea(theirs, data, q, v, a, forces).copy()
    assert_agree(dyn.inverse_dynamics(q, v, a, wrenches), tau)
    assert_agree(dyn.forward_dynamics(q, v, tau, wrenches), a)


@pytest.mark.parametrize("angle", [0, 1e-9, 1e-4, 0.0199, 0.0201, 1, 3.1])
def test_screw_motions_agree_at_every_angle(angle):
    model = robots.load("pendulum", floating_base=True)
    ours, theirs = rd.Dynamics(model), rd.Dynamics(model, "pinocchio")
    q = robots.random_states(model, 1)[0][0]
    v = np.array([1, -2, 0.5, *(angle * np.array([0.6, 0, -0.8])), 0.3])
    assert_agree(ours.integrate(q, v), theirs.integrate(q, v), 1e-10)
    assert_agree(ours.difference(q, theirs.integrate(q, v)), v, 1e-10)


@pytest.mark.parametrize("backend", ["featherstone", "reference"])
def test_a_floating_step_agrees_from_no_turn_to_several(backend):
    model = robots.load("pendulum", floating_base=True)
    ours, theirs = rd.Dynamics(model, backend), rd.Dynamics(model, "pinocchio")
    (q,), (v,), _ = robots.random_states(model, 1)
    for angle in (0, 1e-200, 1e-6, 0.0199, 0.0201, 1, 10):
        v[3:6] = (0.6 * angle, 0, 0.8 * angle)
        assert_agree(ours.integrate(q, v), theirs.integrate(q, v), 1e-11)
