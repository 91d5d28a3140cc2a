"""Rollouts keep what physics keeps, and agree with MuJoCo."""

import numpy as np
import pytest
import robots
from agreement import assert_agree

import robot_dynamics as rd

Q0, V0 = np.random.default_rng(0).uniform(-1, 1, (2, 7, 2))
TAUS = np.random.default_rng(1).uniform(-50, 50, (7, 20, 2))


@pytest.fixture(scope="module")
def arm():
    return rd.load_model("two_link")


def test_a_passive_double_pendulum_keeps_its_energy_for_ten_seconds(arm):
    dyn, start = rd.Dynamics(arm, "pinocchio"), [0.5, 0.5]
    qs, vs = rd.rollout(arm, start, [0, 0], np.zeros((10_000, 2)))
    energy = dyn.kinetic_energy(qs[99::100], vs[99::100]) + dyn.potential_energy(qs[99::100])
    assert np.abs(vs).max() > 5
    assert np.abs(energy / dyn.potential_energy(start) - 1).max() < 1e-6


@pytest.mark.parametrize(("integrator", "order"), [("rk4", 4), ("euler", 1)])
def test_integrators_converge_at_their_order(arm, integrator, order):
    ends = [
        rd.rollout(arm, [0.5, 0.5], [0, 0], np.zeros((n, 2)), 0.5 / n, integrator=integrator)[0][-1]
        for n in (200, 400, 800)
    ]
    coarse, fine = np.linalg.norm(np.diff(ends, axis=0), axis=1)
    assert np.log2(coarse / fine) == pytest.approx(order, abs=0.15)


def test_a_second_of_ur5_agrees_with_mujoco():
    mujoco = pytest.importorskip("mujoco")
    from mujoco_peer import mujoco_model

    path, random = robots.example("ur5"), np.random.default_rng(0)
    damping = np.array([1, 2, 0.5, 0.1, 0.2, 0.05])
    model, engine = robots.load(path), mujoco_model(path)
    model = model.with_friction(viscous=dict(zip(model.joint_names, damping, strict=True)))
    engine.dof_damping = damping
    (q0, v0), taus = random.uniform(-1, 1, (2, 6)), random.uniform(-2, 2, (1000, 6))
    state, expected = mujoco.MjData(engine), []
    state.qpos, state.qvel = q0, v0
    for state.ctrl in taus:
        mujoco.mj_step(engine, state)
        expected.append(state.qpos.copy())
    assert np.abs(rd.rollout(model, q0, v0, taus)[0] - expected).max() < 1e-6


def test_a_free_floating_robot_keeps_its_momentum_for_ten_seconds():
    text = robots.random_tree(2, joints=2, kinds=("revolute",))
    model = robots.load(text, floating_base=True, gravity=(0, 0, 0))
    dyn = rd.Dynamics(model, "pinocchio")
    q0, v0, _ = (x[0] for x in robots.random_states(model, 1))
    taus = np.zeros((10_000, model.nv))
    taus[:, 6] = 0.1 * np.sin(np.arange(10_000) / 200)
    qs, vs = rd.rollout(model, q0, v0 / 2, taus)
    drift = dyn.centroidal_momentum(qs[-1], vs[-1]) - dyn.centroidal_momentum(q0, v0 / 2)
    assert np.abs(drift).max() < 1e-8
    assert_agree(np.linalg.norm(qs[:, 3:7], axis=1), np.ones(10_000), 1e-15)


def test_a_batch_row_equals_its_single_run(arm):
    batch = rd.rollout(arm, Q0, V0, TAUS)
    for row in range(len(Q0)):
        assert_agree(rd.rollout(arm, Q0[row], V0[row], TAUS[row]), tuple(x[row] for x in batch), 0)
    assert_agree(rd.rollout(arm, Q0[3], V0[3], TAUS)[0][3], batch[0][3], 0)
    assert_agree(rd.rollout(arm, Q0, V0, TAUS[3].tolist())[0][3], batch[0][3], 0)


def test_each_robot_has_its_own_masses():
    model = rd.load_model("pendulum", gravity=(0, 0, 0))
    masses = np.array([[1.0], [2.0], [4.0]])
    own = masses * model.inertial_parameters
    qs, vs = rd.rollout(model, [0], [0], np.ones((100, 1)), 0.01, inertial_parameters=own)
    assert_agree((qs[:, -1], vs[:, -1]), (0.5 / masses, 1 / masses))


@pytest.mark.parametrize("rows", [0, slice(None)])
def test_a_policy_acts_on_each_state_in_turn(arm, rows):
    seen = []

    def replay(t, q, v):
        seen.append(q.copy())
        q[:] = np.nan
        return TAUS[rows][..., round(t / 1e-3), :]

    expected = rd.rollout(arm, Q0[rows], V0[rows], TAUS[rows])
    assert_agree(rd.rollout(arm, Q0[rows], V0[rows], replay, steps=20), expected, 0)
    assert_agree((seen[0], seen[5]), (Q0[rows], expected[0][..., 4, :]), 0)


def test_stiff_damping_warns_under_rk4_and_is_stable_under_euler():
    model = rd.load_model("pendulum", gravity=(0, 0, 0)).with_friction(viscous={"joint1": 1e5})
    with pytest.warns(rd.RobotDynamicsWarning, match="1 of 1 rollouts.*dt is too long"):
        rd.rollout(model, [0], [1], np.zeros((100, 1)))
    _, vs = rd.rollout(model, [0], [1], np.full((100, 1), 2.0), integrator="euler")
    assert_agree(vs[-1], [2 / 1e5])


def test_no_steps_give_empty_results(arm):
    assert rd.rollout(arm, Q0, V0, TAUS[:, :0])[0].shape == (7, 0, 2)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"taus": TAUS[:3]}, r"shape \(3, 20, 2\), but must be \(T, 2\) or \(7, T, 2\)"),
        ({"taus": TAUS[0, 0]}, r"taus has shape \(2,\)"),
        ({"dt": 0}, "dt must be"),
        ({"integrator": "rk45"}, "Did you mean 'rk4'"),
        ({"taus": lambda t, q, v: v}, "number of steps"),
        ({"taus": lambda t, q, v: v.T, "steps": 1}, r"policy's effort has shape \(2, 7\)"),
        ({"inertial_parameters": -np.ones(20)}, "negative mass"),
    ],
)
def test_bad_arguments_are_named(arm, options, message):
    with pytest.raises(rd.RobotDynamicsError, match=message):
        rd.rollout(arm, Q0, V0, **{"taus": TAUS} | options)
