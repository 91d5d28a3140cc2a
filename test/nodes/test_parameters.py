import math
from pathlib import Path

import pytest
import robots

from robot_dynamics.control.core.configuration import chosen_joints, xacro_arguments
from robot_dynamics.control.core.parameters import (
    FLOATS,
    PER_JOINT,
    STRINGS,
    Parameter,
    checked_settings,
    spread_over_joints,
)
from robot_dynamics.errors import InputError
from robot_dynamics.nodes.parameters.reference import declarations, reference

DECLARED = (
    Parameter("rate", float, 1000.0, "", "Hz", positive=True, high=5000),
    Parameter("seed", int, 0, "", low=0),
    Parameter("brakes", bool, True, ""),
    Parameter("mode", str, "hold", "", choices=("hold", "float")),
    Parameter("gravity", FLOATS, (0.0, 0.0, -9.81), "", length=3),
    Parameter("joints", STRINGS, (), ""),
    Parameter("kp", PER_JOINT, None, "", low=0),
    Parameter("scale", PER_JOINT, 1.0, ""),
)


@pytest.mark.parametrize(
    ("name", "given", "value"),
    [
        ("rate", 100, 100.0),
        ("seed", 3.0, 3),
        ("gravity", [0, 0, 10], [0.0, 0.0, 10.0]),
        ("joints", [""], []),
        ("kp", [], None),
        ("kp", "null", None),
        ("scale", [], 1.0),
    ],
)
def test_a_value_is_taken_in_any_spelling(name, given, value):
    assert repr(checked_settings(DECLARED, {name: given})[name]) == repr(value)


@pytest.mark.parametrize(
    ("name", "given", "complaint"),
    [
        ("rtae", 1, "no parameter 'rtae'. Did you mean 'rate'"),
        ("rate", 0, "'rate' must be above 0 and at most 5000 Hz, not 0"),
        ("rate", math.nan, "'rate' must be finite"),
        ("rate", True, "'rate' takes a number"),
        ("rate", [1.0], "'rate' takes a number"),
        ("seed", 0.5, "'seed' takes a whole number"),
        ("brakes", 1, "'brakes' takes true or false"),
        ("mode", "flaot", "Did you mean 'float'"),
        ("gravity", [0, -9.81], "'gravity' takes 3 numbers, not 2"),
        ("gravity", 9.81, "'gravity' takes a list of 3 numbers"),
        ("joints", "elbow", "'joints' takes a list of names"),
        ("kp", [1, -1], "'kp' must be at least 0, not -1"),
    ],
)
def test_a_bad_value_is_refused_by_name(name, given, complaint):
    with pytest.raises(InputError, match=complaint):
        checked_settings(DECLARED, {name: given})


def test_a_per_joint_value_is_one_number_or_one_for_each_joint():
    def kp(value):
        return spread_over_joints(DECLARED, checked_settings(DECLARED, {"kp": value}), "ab")["kp"]

    assert (kp(3).tolist(), kp([1, 2]).tolist(), kp(None)) == ([3, 3], [1, 2], None)
    for wrong in ([1], [1, 2, 3]):
        with pytest.raises(InputError, match=f"'kp' has {len(wrong)} values for 2 joints"):
            kp(wrong)


@pytest.mark.parametrize(
    ("joints", "complaint"),
    [
        (["wrist3"], "Did you mean 'wrist_3_joint'"),
        (["elbow_joint"] * 2, "listed twice"),
        (["flange-tool0"], "is fixed"),
    ],
)
def test_a_joint_that_cannot_be_commanded_is_refused(joints, complaint):
    with pytest.raises(InputError, match=complaint):
        chosen_joints(robots.load("ur5e"), joints)


def test_xacro_arguments_are_pairs():
    assert xacro_arguments(["a:=1", "b:=", "c:=x:=y"]) == {"a": "1", "b": "", "c": "x:=y"}
    with pytest.raises(InputError, match="name:=value, not 'a=1'"):
        xacro_arguments(["a=1"])


def test_every_node_declares_each_parameter_once_with_a_valid_default():
    assert len(declarations()) == 4
    for parameters in declarations().values():
        assert len(checked_settings(parameters, {})) == len(parameters)
        assert all(parameter.description for parameter in parameters)


def test_the_manual_has_todays_parameters():
    page = Path(__file__).resolve().parents[2] / "docs" / "parameters.md"
    assert page.read_text(encoding="utf-8") == reference(), "run scripts/parameter-docs"
