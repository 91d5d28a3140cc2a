import pickle

import numpy as np
import pytest
from urdf_snippets import AXIS, LIMIT, arm, follower

import robot_dynamics as rd
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import tree_of


def test_an_edit_leaves_the_original_alone_and_a_new_payload_replaces_the_old():
    model = rd.load_model("pendulum")
    loaded = model.with_payload(5, "tip").with_payload(2, "tip")
    assert (tree_of(model).bodies[0].inertia.mass, tree_of(loaded).bodies[0].inertia.mass) == (1, 3)
    assert pickle.loads(pickle.dumps(loaded)) == loaded != model


def test_a_mimics_friction_folds_into_its_leader_by_virtual_work():
    model = rd.load_model(arm(more=[follower("a", "hinge", 'multiplier="-2"')]))
    model = model.with_friction(coulomb={"hinge": 1, "a": 1}, viscous={"hinge": 1, "a": 1})
    assert (model.friction, model.damping) == ([3], [5])


def test_the_neutral_pose_is_inside_the_limits():
    text = arm(inside=AXIS + LIMIT.replace('"-1"', '"0.5"'))
    assert rd.load_model(text, floating_base=True).neutral().tolist() == [0] * 6 + [1, 0.5]


@pytest.mark.parametrize(
    ("edit", "match"),
    [
        (lambda m: m.with_payload(1, "tool"), "Did you mean 'tool0'"),
        (lambda m: m.with_payload(-1, "tool0"), "cannot be negative"),
        (lambda m: m.with_payload(rd.Inertia(1, tensor=-np.eye(3)), "tool0"), "negative principal"),
        (lambda m: m.with_link_inertias({"flange": rd.Inertia(-1)}), "cannot be negative"),
        (lambda m: m.with_link_inertias({"flange": 2.0}), "must be an Inertia"),
        (lambda m: m.with_rotor_inertia({"wrist3": 1}), "Did you mean 'wrist_3_joint'"),
        (lambda m: m.with_rotor_inertia({"elbow_joint": -1}), "must be 0 or more"),
        (lambda m: m.with_rotor_inertia({"elbow_joint": "big"}), "must be 0 or more"),
        (lambda m: m.with_rotor_inertia([1] * 6), "by joint name"),
        (lambda m: m.with_friction(viscous=np.ones(6)), "by joint name"),
        (lambda m: m.with_friction({"flange-tool0": 1}), "is fixed"),
    ],
)
def test_a_bad_edit_names_its_cause(edit, match):
    with pytest.raises(InputError, match=match):
        edit(rd.load_model("ur5e"))
