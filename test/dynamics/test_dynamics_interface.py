"""How `Dynamics` takes arguments, returns results and refuses, on every back end."""

import copy
import gc
import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pinocchio as pin
import pytest
import robots
from agreement import BACKENDS, assert_agree

import robot_dynamics as rd
from robot_dynamics.compiler.llvm import backend as llvm_backend
from robot_dynamics.model.model import tree_of

Q, V, A = np.random.default_rng(0).integers(-3, 4, (3, 19, 6)).astype(float)


@pytest.fixture(scope="module")
def tau():
    model = pin.buildModelFromUrdf(robots.example("ur5"))
    return np.array([pin.rnea(model, model.createData(), *x) for x in zip(Q, V, A, strict=True)])


@pytest.fixture(scope="module", params=BACKENDS)
def dyn(request):
    dynamics = rd.Dynamics(robots.load("example:ur5"), request.param)
    dynamics.inverse_dynamics(Q[0], V[0], A[0])  # from here on, calls go through the shortcut
    return dynamics


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), offset=1).reshape(x.shape)


SPELLINGS = {
    "list": np.ndarray.tolist,
    "float32": lambda x: x.astype(np.float32),
    "int64": lambda x: x.astype(np.int64),
    "int8": lambda x: x.astype(np.int8),
    "long double": lambda x: x.astype(np.longdouble),
    "big-endian": lambda x: x.astype(">f8"),
    "column-major": np.asfortranarray,
    "every other": lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "part of a wider array": lambda x: np.concatenate([x, x], axis=-1)[..., :6],
    "unaligned and read-only": unaligned,
    "unpickled": lambda x: pickle.loads(pickle.dumps(x)),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_any_layout_and_real_dtype_gives_the_same_result(dyn, tau, spelling):
    spell = SPELLINGS[spelling]
    assert_agree(dyn.inverse_dynamics(spell(Q[1]), spell(V[1]), spell(A[1])), tau[1])
    assert_agree(dyn.inverse_dynamics(spell(Q), spell(V), spell(A)), tau)


def test_batches_of_any_length_work(dyn, tau):
    for rows in range(len(Q)):
        assert_agree(dyn.inverse_dynamics(Q[:rows], V[:rows], A[:rows]), tau[:rows])
    assert dyn.mass_matrix(Q[:0]).shape == (0, 6, 6)


def test_a_vector_serves_every_row_and_keywords_work(dyn, tau):
    assert_agree(dyn.inverse_dynamics(Q[2], a=A[2], v=V[[2, 2]]), tau[[2, 2]])
    assert_agree(dyn.inverse_dynamics(Q[2], V[2], a=A[2]), tau[2])


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_bad_number_stays_in_its_own_row(dyn, tau, bad):
    q = Q.copy()
    q[5, 2] = bad
    result = dyn.inverse_dynamics(q, V, A)
    assert np.isnan(result[5]).any()
    assert_agree(np.delete(result, 5, 0), np.delete(tau, 5, 0))
    assert np.isfinite(np.delete(dyn.operational_space_inertia(q, "tool0"), 5, 0)).all()


@pytest.mark.parametrize(
    ("v", "message"),
    [
        (np.zeros(5), r"v has shape \(5,\), but must be \(6,\) or \(N, 6\)"),
        (np.zeros(7), r"v has shape \(7,\)"),
        (np.zeros((6, 1)), r"v has shape \(6, 1\)"),
        (np.zeros((1, 19, 6)), r"v has shape \(1, 19, 6\)"),
        (0.0, r"v has shape \(\)"),
        (None, "v must hold real numbers, not None"),
        (np.zeros(6, complex), "v must hold real numbers, not complex128"),
        (["0"] * 6, "v must hold real numbers"),
        (np.ma.masked_all(6), "v has masked values"),
    ],
)
def test_a_wrong_argument_is_named(dyn, v, message):
    with pytest.raises(rd.RobotDynamicsError, match=message):
        dyn.inverse_dynamics(Q[0], v, A[0])


def test_batches_of_different_lengths_are_refused_with_both_shapes(dyn):
    with pytest.raises(rd.RobotDynamicsError, match=r"\(3, 6\), but q has shape \(19, 6\)"):
        dyn.inverse_dynamics(Q, V[:3], A)
    with pytest.raises(rd.RobotDynamicsError, match=r"wrench on 'tool0' has shape \(3,\)"):
        dyn.inverse_dynamics(Q, V, A, {"tool0": [0, 0, 1]})


def test_a_missing_argument_is_pythons_own_error(dyn):
    with pytest.raises(TypeError, match="missing 1 required"):
        dyn.inverse_dynamics(Q[0], V[0])


def test_unknown_names_get_a_suggestion(dyn):
    with pytest.raises(rd.RobotDynamicsError, match="Did you mean 'tool0'"):
        dyn.frame_pose(Q[0], "tool")
    with pytest.raises(rd.RobotDynamicsError, match="Did you mean 'pinocchio'"):
        rd.Dynamics(dyn.model, "pinochio")


def test_results_belong_to_the_caller(dyn, tau):
    first = dyn.inverse_dynamics(Q[0], V[0], A[0])
    dyn.inverse_dynamics(Q[1], V[1], A[1])[:] = 0
    assert_agree(first, tau[0])


def test_a_copy_works_after_the_original_is_gone(dyn, tau):
    for duplicate in (copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))):
        original = rd.Dynamics(dyn.model, dyn.backend)
        original.inverse_dynamics(Q[0], V[0], A[0])
        method, other = original.inverse_dynamics, duplicate(original)
        del original
        gc.collect()
        assert other.backend == dyn.backend
        assert_agree(other.inverse_dynamics(Q[3], V[3], A[3]), tau[3])
        assert_agree(method(Q[3], V[3], A[3]), tau[3])


def test_threads_share_one_dynamics_from_its_first_call(dyn, tau):
    fresh, interval = rd.Dynamics(dyn.model, dyn.backend), sys.getswitchinterval()
    rows = np.tile(np.arange(len(Q)), 10)
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            results = list(pool.map(fresh.inverse_dynamics, Q[rows], V[rows], A[rows]))
    finally:
        sys.setswitchinterval(interval)
    assert_agree(np.array(results), tau[rows])


@pytest.mark.parametrize("tunable", [False, True])
def test_with_model_changes_the_load_and_leaves_the_original(dyn, tunable):
    model = rd.load_model("pendulum")
    light = rd.Dynamics(model, dyn.backend, tunable=tunable)
    level = np.zeros(1)
    light.gravity_torque(level)
    heavy = light.with_model(model.with_payload(2.0, "tip").with_gravity((0, 0, -2)))
    for _ in range(2):
        assert_agree(heavy.gravity_torque(level), [3 * 2])
        assert_agree(light.gravity_torque(level), [9.81])
    with pytest.raises(rd.RobotDynamicsError, match="other links or joints"):
        light.with_model(dyn.model)


def test_a_tunable_dynamics_takes_a_new_payload_without_compiling(tmp_path, monkeypatch):
    model = rd.load_model("pendulum")
    dyn = rd.Dynamics(model, tunable=True)
    dyn.forward_dynamics([0], [0], [0])
    monkeypatch.setenv("ROBOT_DYNAMICS_CACHE", str(tmp_path))
    monkeypatch.delattr(llvm_backend, "compile_program")
    heavy = dyn.with_model(model.with_payload(1.0, "tip"))
    assert_agree(heavy.forward_dynamics([0], [0], [2]), [1 - 9.81])


def test_a_massless_link_refuses_forward_dynamics_by_name(dyn):
    model = rd.load_model("two_link").with_link_inertias({"link2": rd.Inertia()})
    massless = rd.Dynamics(model, dyn.backend)
    assert_agree(massless.gravity_torque([0, 0]), [40 * 9.81 * 0.375, 0])
    with pytest.raises(rd.RobotDynamicsError, match="joint 'joint2'. Give link 'link2' a mass"):
        massless.forward_dynamics([0, 0], [0, 0], [0, 0])
    geared = rd.Dynamics(model.with_rotor_inertia({"joint2": 0.5}), dyn.backend)
    assert_agree(geared.forward_dynamics([0, 0], [0, 0], [0, 1])[1], 2.0)


def test_a_point_mass_on_its_own_skew_axis_is_refused_despite_rounding():
    model = robots.load(robots.random_tree(1, joints=2, kinds=("revolute",), mimics=False))
    body = tree_of(model).bodies[-1]
    on_axis = model.with_link_inertias({body.link: rd.Inertia(2.0, 0.3 * np.array(body.axis))})
    with pytest.raises(rd.RobotDynamicsError, match=f"joint '{body.joint}'"):
        rd.Dynamics(on_axis).inverse_mass_matrix([0.1, 0.2])


def test_a_robot_with_no_moving_joint_is_refused():
    with pytest.raises(rd.RobotDynamicsError, match="'rock' has no moving joint"):
        rd.Dynamics(robots.load('<robot name="rock"><link name="rock"/></robot>'))


@pytest.mark.parametrize("tunable", [False, True])
def test_steps_on_a_fixed_base_are_sums_and_differences_on_every_call(tunable):
    fresh = rd.Dynamics(rd.load_model("ur5e"), tunable=tunable)
    for q, v in zip(Q, V, strict=True):
        assert (fresh.integrate(q, v) == q + v).all()
        assert (fresh.difference(q, v) == v - q).all()


@pytest.mark.parametrize(
    ("backend", "tunable"), [*((b, False) for b in BACKENDS), ("featherstone", True)]
)
def test_a_method_pickles_before_and_after_its_first_call(backend, tunable):
    weighted = rd.load_model("pendulum").with_payload(2, "tip")
    fresh = rd.Dynamics(weighted, backend, tunable=tunable)
    for _ in range(2):
        weight, step, pose = pickle.loads(
            pickle.dumps([fresh.gravity_torque, fresh.difference, fresh.frame_pose])
        )
        q = np.zeros(1)
        assert_agree(weight(q), [3 * 9.81])
        assert_agree(step(q, q + 1), fresh.difference(q, q + 1))
        assert_agree(pose(q, "tip"), fresh.frame_pose(q, "tip"))
        assert_agree(fresh.gravity_torque(q), [3 * 9.81])
