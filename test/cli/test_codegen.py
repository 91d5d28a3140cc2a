"""The generated C compiles cleanly and agrees with Pinocchio."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest
import robots
from agreement import assert_agree

import robot_dynamics as rd
from robot_dynamics.dynamics.c_library import OUTPUTS
from robot_dynamics.dynamics.operations import OPERATIONS

needs_compiler = pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler")


def build(folder, prefix):
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["cc", *flags, f"{prefix}.c", "-o", "lib.so", "-lm"], cwd=folder, check=True)
    return ctypes.CDLL(str(folder / "lib.so"))


def assert_matches_pinocchio(function, model, name, *frame):
    q, v, a = (x[0] for x in robots.random_states(model, 1))
    inputs = [q, v, a, -2 * v][: len(OPERATIONS[name].arguments)]
    expected = np.array(getattr(rd.Dynamics(model, "pinocchio"), name)(*inputs, *frame))
    actual = np.full_like(expected, np.nan)
    outputs = actual if name.endswith("derivatives") else [actual]
    function(*(ctypes.c_void_p(x.ctypes.data) for x in (*inputs, *outputs)))
    assert_agree(actual, expected)


@needs_compiler
def test_every_function_agrees_with_pinocchio(cli, tmp_path):
    options = [
        "--functions",
        ",".join(OUTPUTS),
        "--frame",
        "tool0",
        "--payload",
        2,
        "--prefix",
        "arm",
    ]
    assert cli("codegen", "ur5e", "-o", tmp_path, *options).code == 0
    library, model = build(tmp_path, "arm"), rd.load_model("ur5e").with_payload(2, "tool0")
    for name in OUTPUTS:
        assert_matches_pinocchio(library[f"arm_{name}"], model, name)
    for name in ("frame_pose", "frame_jacobian", "frame_bias_acceleration"):
        assert_matches_pinocchio(library[f"arm_{name}_tool0"], model, name, "tool0")


@needs_compiler
def test_every_joint_type_works_and_names_stay_text(cli, tmp_path):
    hostile = 'x"; */ é ??/ \\'
    text = robots.random_tree(0).replace('"tree0"', '"3 */ tree"')
    text = text.replace(robots.load(text).joint_names[0], hostile.replace('"', "&quot;"))
    (tmp_path / "tree.urdf").write_text(text, encoding="utf-8")
    assert cli("codegen", tmp_path / "tree.urdf", "-o", tmp_path).code == 0
    library, model = build(tmp_path, "robot_3_tree"), robots.load(text)
    for name in ("inverse_dynamics", "forward_dynamics", "mass_matrix", "gravity_torque"):
        assert_matches_pinocchio(library[f"robot_3_tree_{name}"], model, name)
    names = (ctypes.c_char_p * model.nv).in_dll(library, "robot_3_tree_velocity_names")
    assert names[model.v_index(hostile)].decode() == hostile


def test_two_link_takes_fewer_operations_than_the_published_40(cli, tmp_path):
    report = cli("codegen", "two_link", "-o", tmp_path, "--json").json
    assert report["operations"]["two_link_inverse_dynamics"] < 40


def test_an_existing_file_is_kept_unless_forced(cli, tmp_path):
    (tmp_path / "pendulum.c").write_text("mine")
    outcome = cli("codegen", "pendulum", "-o", tmp_path)
    assert (outcome.code, "--force" in outcome.err) == (2, True)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
    assert cli("codegen", "pendulum", "-o", tmp_path, "--force").code == 0
    assert "pendulum_mass_matrix" in (tmp_path / "pendulum.c").read_text()


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--functions", "mass_matix", "Did you mean 'mass_matrix'"),
        ("--frame", "tipp", "Did you mean 'tip'"),
        ("--prefix", "../x", "must be a letter"),
    ],
)
def test_bad_options_are_named(cli, tmp_path, option, value, message):
    outcome = cli("codegen", "pendulum", "-o", tmp_path, option, value)
    assert (outcome.code, message in outcome.err) == (2, True)
    assert not list(tmp_path.iterdir())
