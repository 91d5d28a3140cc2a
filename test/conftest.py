"""Fixtures for every test: a kernel cache of their own, the command line, a browser and a ROS."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from browser import headless_browser

ROOT = Path(__file__).resolve().parent.parent

os.environ.setdefault("ROBOT_DYNAMICS_CACHE", str(ROOT / ".pytest_cache" / "kernels"))
# Or each node that a test starts would compile all its Python again.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
os.environ["MPLBACKEND"] = "Agg"
# Child processes must run this checkout, and can run the tests' own nodes.
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(ROOT), str(ROOT / "test"), os.environ.get("PYTHONPATH")])
)


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys):
    """Run a command line in this process."""
    from robot_dynamics.cli.main import main

    def run(*words):
        capsys.readouterr()
        try:
            code = main([str(word) for word in words])
        except SystemExit as stop:
            code = stop.code
        return Outcome(code, *capsys.readouterr())

    return run


def _private_ros():
    pytest.importorskip("rclpy")
    from ros_harness import Ros

    with Ros() as ros:
        yield ros


browser = pytest.fixture(headless_browser, name="browser")
ros = pytest.fixture(_private_ros, name="ros")
module_ros = pytest.fixture(_private_ros, name="module_ros", scope="module")
