import argparse
import json
import math
import subprocess
import sys

import numpy as np
import pytest

from robot_dynamics.cli.arguments import add_robot, load_robot
from robot_dynamics.cli.main import commands
from robot_dynamics.cli.missing import what_to_install
from robot_dynamics.cli.terminal import print_json, table


def python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)


def test_help_lists_the_commands_and_imports_nothing_heavy():
    ran = python(
        "import atexit, sys; from robot_dynamics.cli.main import main\n"
        "atexit.register(lambda: print({'numpy', 'rich', 'rclpy'} & set(sys.modules)))\n"
        "main(['--help'])"
    )
    assert ran.stdout.endswith("set()\n")
    assert all(name in ran.stdout for name in ("demo", "check", "init", "preflight", "play"))


@pytest.mark.parametrize("command", commands())
def test_each_command_explains_itself(cli, command):
    outcome = cli(command, "--help")
    assert outcome.code == 0 and commands()[command] in outcome.out


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["dmeo"], "Did you mean 'demo'?"),
        (["init", "ur5"], "ur5e"),
        (["init", "ur5e", "--payload-frame", "tool0"], "need the mass too"),
        (["init", "ur5e", "--payload", "-1e-3"], "cannot be negative"),
        (["init", "ur5e", "--output", __file__], "File exists"),
    ],
)
def test_bad_input_is_one_line_and_exit_status_2(cli, words, complaint):
    outcome = cli(*words)
    [line] = outcome.err.splitlines()
    assert (outcome.code, outcome.out) == (2, "")
    assert line.startswith("error: ") and complaint in line


@pytest.mark.parametrize("words", [["demo"], ["preflight", "ur5e"], ["play", "x.csv"]])
def test_without_ros_a_ros_command_says_what_to_install(words):
    ran = python(
        "import sys; from robot_dynamics.cli.main import main\n"
        f"sys.modules.update(rclpy=None, rcl_interfaces=None); sys.exit(main({words}))"
    )
    assert ran.returncode == 2 and ran.stderr.startswith("error: this command needs ROS 2")


def test_a_python_with_no_ros_wheels_is_not_told_to_install_them(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 15, 0))
        remedy = what_to_install(ModuleNotFoundError(name="rclpy"))
    assert "Python 3.10 to 3.14" in remedy and "[ros]" not in remedy


def test_the_robots_options_reach_the_model():
    add_robot(parser := argparse.ArgumentParser())
    words = "ur5e --gravity 0 9.81 0 --payload 2 --payload-com 0 0 0.1"
    model = load_robot(parser.parse_args(words.split()))
    load = model.payload.inertia
    assert (model.gravity, model.payload.frame) == ((0, 9.81, 0), "tool0")
    assert (load.mass, load.com) == (2, (0, 0, 0.1))


def test_json_is_strict_and_has_a_version(capsys):
    print_json({"limits": np.array([1.5, math.inf]), "fine": np.bool_(True)})
    shown = json.loads(capsys.readouterr().out)
    assert shown == {"version": 1, "limits": [1.5, None], "fine": True}


def test_a_table_keeps_names_whole_and_as_they_are(capsys):
    name = "[bold]:smile:" + "x" * 200
    table(["joint", "effort"], [[name, 1 / 3]])
    assert capsys.readouterr().out.splitlines()[-1].split() == [name, "0.3333"]
