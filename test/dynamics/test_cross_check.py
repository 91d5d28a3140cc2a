from dataclasses import replace

import pytest
import robots

import robot_dynamics as rd
from robot_dynamics.dynamics.cross_check import cross_check
from robot_dynamics.dynamics.misreading import misread_parts
from robot_dynamics.model.parts import Link
from robot_dynamics.model.pose import Pose


@pytest.mark.parametrize(
    "name",
    [f"shared:{n}" for n in robots.PINOCCHIO_READS] + [f"example:{n}" for n in robots.EXAMPLES],
)
def test_both_parsers_read_a_real_file_alike(name):
    assert misread_parts(robots.load(name)) == []


def test_the_fingertips_of_dex2_hand_are_named():
    faults = misread_parts(robots.load("shared:dex2_hand"))
    assert [fault.name for fault in faults] == [f"left_{n}2_link" for n in (2, 3, 4, 5)]
    assert all("inertia tensor" in fault.problem for fault in faults)


def test_every_joint_type_agrees_and_the_same_seed_gives_the_same_report():
    model = robots.load(robots.random_tree(0))
    report = cross_check(model, samples=10)
    assert report.agrees and len(report.differences) == 3
    assert report == cross_check(model, samples=10) != cross_check(model, samples=10, seed=1)


@pytest.mark.parametrize(
    ("change", "what"),
    [
        ({"origin": Pose(translation=(0.75, 0, 1e-6))}, "position"),
        ({"origin": Pose.from_xyz_rpy((0.75, 0, 0), (0, 1e-6, 0))}, "rotation"),
        ({"axis": (0, 1, 0)}, "axis"),
    ],
)
def test_a_slip_of_our_reader_in_a_joint_is_caught_and_named(change, what):
    model = rd.load_model("two_link")
    joints = tuple(replace(j, **change) if j.name == "joint2" else j for j in model.joints)
    report = cross_check(replace(model, joints=joints), samples=5)
    assert [(fault.name, what in fault.problem) for fault in report.misread] == [("joint2", True)]
    assert not any(difference.agrees for difference in report.differences)


def test_a_misread_welded_link_is_named_and_not_the_body_it_is_welded_to():
    model = rd.load_model("two_link")
    links = tuple(Link("tip", rd.Inertia(0.001)) if x.name == "tip" else x for x in model.links)
    (fault,) = misread_parts(replace(model, links=links))
    assert (fault.name, fault.detail) == ("tip", "ours 0.001, Pinocchio's 0 kg")
