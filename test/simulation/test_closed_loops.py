"""Closed loops, against Pinocchio's constrained dynamics."""

import numpy as np
import pinocchio as pin
import pytest
import robots
from rigs import run
from scipy.integrate import solve_ivp

import robot_dynamics as rd
from robot_dynamics.errors import InputError
from robot_dynamics.model.pose import Pose
from robot_dynamics.simulation.physics.loops import ClosedLoops
from robot_dynamics.simulation.plant import Plant
from robot_dynamics.simulation.scene import Anchor, Loop, Scene
from robot_dynamics.simulation.scene_file import scene_of

FOUR_BAR = rd.load_model("four_bar")


def pinocchio_accelerations(model, loop):
    """Return (q, v, tau) -> a by Pinocchio's own reading of the robot and its constraint."""
    tree = pin.buildModelFromXML(model.source)
    ends = []
    for anchor in (loop.first, loop.second):
        frame = tree.frames[tree.getFrameId(anchor.link, pin.BODY)]
        offset = pin.SE3(pin.rpy.rpyToMatrix(*anchor.rpy), np.array(anchor.xyz))
        ends += [frame.parentJoint, frame.placement * offset]
    kind = pin.ContactType.CONTACT_6D if loop.kind == "weld" else pin.ContactType.CONTACT_3D
    constraints = [pin.RigidConstraintModel(kind, tree, *ends, pin.ReferenceFrame.LOCAL)]
    data, datas = tree.createData(), [constraints[0].createData()]
    newer = [datas] if int(pin.__version__[0]) >= 4 else []
    pin.initConstraintDynamics(tree, data, constraints, *newer)

    def accelerations(q, v, tau):
        q = pin.integrate(tree, pin.neutral(tree), q)
        settings = pin.ProximalSettings(1e-13, 1e-6, 30)
        return pin.constraintDynamics(tree, data, q, v, tau, constraints, datas, settings).copy()

    return accelerations


def spatial_loop(kind):
    """Return a chain of eight joints whose end is tied to the ground where it lies at q."""
    model, q = robots.load(robots.chain(8)), np.linspace(-1, 1.1, 8)
    link = model.body_names[-1]
    X = rd.Dynamics(model, "pinocchio").frame_pose(q, link)
    ground = Anchor(model.root, X[:3, 3], Pose(X[:3, :3].tolist()).rpy)
    return model, Scene(loops=(Loop(Anchor(link), ground, kind, axis=(1, 2, 3)),)), q


@pytest.mark.parametrize("crank", [0.0, 1.0, 2.5, 4.0])
def test_four_bar_dynamics_agree_with_pinocchio_both_ways(crank):
    loops = ClosedLoops(FOUR_BAR)
    reference = pinocchio_accelerations(FOUR_BAR, scene_of(FOUR_BAR).loops[0])
    q = loops.assemble([crank, -crank, 0])
    v, a = loops.motion(q, [3.0], [-7.0])
    effort = loops.inverse_dynamics(q, v, a)
    assert (q[0], v[0], a[0]) == (crank, 3.0, -7.0)
    assert reference(q, v, np.array([effort[0], 0, 0])) == pytest.approx(a, abs=1e-9)
    expected = reference(q, v, np.array([0.5, 0, 0]))
    assert loops.forward_dynamics(q, v, [0.5]) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize("kind", ["ball", "weld"])
def test_a_spatial_loop_agrees_with_pinocchio(kind):
    model, scene, q = spatial_loop(kind)
    tau = np.linspace(1, -2, 8)
    plant = run(Plant(model, q, scene=scene), 0.1, tau)
    expected = pinocchio_accelerations(model, scene.loops[0])(plant.q, plant.v, tau)
    found = ClosedLoops(model, scene).forward_dynamics(plant.q, plant.v, tau)
    assert np.abs(plant.v).max() > 0.1
    assert found == pytest.approx(expected, abs=1e-7 * np.abs(expected).max())


def test_a_hinge_lets_a_link_turn_about_its_axis_only():
    model, scene, q = spatial_loop("hinge")
    plant = run(Plant(model, q, scene=scene), 0.2, np.linspace(1, -2, 8))
    poses = rd.Dynamics(model, "pinocchio").frame_pose([q, plant.q], scene.loops[0].first.link)
    motion = np.linalg.solve(*poses)
    assert motion @ [1, 2, 3, 1] == pytest.approx([1, 2, 3, 1], abs=1e-7)
    assert motion[:3, 3] == pytest.approx(0, abs=1e-9)
    assert np.trace(motion[:3, :3]) < 3 - 1e-4


def test_the_simulated_four_bar_follows_pinocchio_to_second_order():
    reference = pinocchio_accelerations(FOUR_BAR, scene_of(FOUR_BAR).loops[0])
    tau = np.array([0.3, 0, 0])

    def rate(_, x):
        return np.r_[x[3:], reference(x[:3], x[3:], tau)]

    exact = solve_ivp(rate, (0, 0.5), np.zeros(6), "DOP853", rtol=1e-11, atol=1e-11).y[:3, -1]
    coarse, fine = (
        np.abs(run(Plant(FOUR_BAR, dt=dt), 0.5, tau[:1]).q - exact).max() for dt in (2e-3, 1e-3)
    )
    assert np.abs(exact).max() > 0.5
    assert fine < 1e-4
    assert coarse / fine > 3.5


def test_the_four_bar_stays_closed_and_keeps_its_energy_through_ten_seconds_of_turning():
    q0 = ClosedLoops(FOUR_BAR).assemble([1.0, -1.0, 0.0])
    v0, _ = ClosedLoops(FOUR_BAR).motion(q0, [10.0], [0.0])
    plant = Plant(FOUR_BAR, q0, v0, brakes=False)
    states = [(run(plant, 0.01).q, plant.v) for _ in range(1000)]
    q, v = map(np.array, zip(*states, strict=True))
    dynamics = rd.Dynamics(FOUR_BAR, "pinocchio")
    coupler = dynamics.frame_pose(q, "coupler") @ [0.4, 0, 0, 1]
    assert np.abs(coupler - dynamics.frame_pose(q, "rocker") @ [0.3, 0, 0, 1]).max() < 2e-8
    assert q[-1, 0] > 60
    energy = dynamics.kinetic_energy(q, v) + dynamics.potential_energy(q)
    assert np.ptp(energy) < 2e-3 * energy[0]


def test_a_loop_stays_closed_when_one_of_its_joints_hits_a_stop():
    stop = '<axis xyz="0 -1 0"/><limit lower="-0.1" upper="0.3" effort="1" velocity="1"/>'
    head, _, tail = FOUR_BAR.source.rpartition('<axis xyz="0 -1 0"/>')
    text = head.replace('"rocker_joint" type="continuous"', '"rocker_joint" type="revolute"')
    model, scene = rd.load_model(text + stop + tail), scene_of(FOUR_BAR)
    plant, loops = Plant(model, scene=scene), ClosedLoops(model, scene)
    path = np.array([run(plant, 0.001, [-1.0]).q for _ in range(300)])
    assert path[:, 2].max() <= 0.3
    assert path[-1, 2] == pytest.approx(0.3, abs=1e-9)
    assert max(map(loops.gap, path)) < 1e-6
    assert plant.v == pytest.approx(0, abs=1e-6)


def test_only_the_crank_takes_commands_and_its_brake_holds_the_linkage():
    plant = Plant(FOUR_BAR, {"crank_joint": 1.0})
    start = plant.q
    assert plant.joints == ["crank_joint"]
    assert run(plant, 0.1).q == pytest.approx(start, abs=1e-7)
    holding = ClosedLoops(FOUR_BAR).inverse_dynamics(start, np.zeros(3), np.zeros(3))
    assert plant.read().effort == pytest.approx([holding[0], 0, 0], abs=1e-6)


def test_impossible_requests_are_named():
    loops, rest = ClosedLoops(FOUR_BAR), np.zeros(3)
    with pytest.raises(InputError, match="'coupler' and 'rocker' is open by .* assemble"):
        loops.forward_dynamics([0.5, 0, 0], rest, [0.0])
    with pytest.raises(InputError, match="v would pull a loop open"):
        loops.inverse_dynamics(rest, [1.0, 0, 0], rest)
    too_far = Scene(loops=(Loop(Anchor("coupler"), Anchor("ground", (5, 0, 0))),))
    with pytest.raises(InputError, match="check its anchors"):
        Plant(FOUR_BAR, scene=too_far)
    no_motor = Scene(loops=scene_of(FOUR_BAR).loops, passive=tuple(FOUR_BAR.joint_names))
    with pytest.raises(InputError, match="cannot make that motion"):
        ClosedLoops(FOUR_BAR, no_motor).inverse_dynamics(rest, rest, rest)
