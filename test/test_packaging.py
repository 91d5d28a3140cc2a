import ast
import importlib.metadata
import importlib.util
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path
from xml.etree import ElementTree

import pytest
from packaging.requirements import Requirement

import robot_dynamics

ROOT = Path(__file__).resolve().parent.parent
MANIFEST = ElementTree.parse(ROOT / "package.xml")


def names_in(file):
    lines = (ROOT / "requirements" / file).read_text().splitlines()
    return {re.match(r"[\w-]+", x)[0].lower().replace("_", "-") for x in lines if x[:1].isalpha()}


def test_the_manifest_and_the_package_agree_on_the_version():
    assert MANIFEST.findtext("version") == robot_dynamics.__version__


def test_every_requirement_is_pinned():
    wanted = set().union(*(names_in(file.name) for file in ROOT.glob("requirements/*.txt")))
    assert wanted == names_in("pinned.txt"), "run scripts/lock"


@pytest.mark.parametrize(
    ("python", "system", "machine", "expected"),
    [
        ("3.10", "linux", "x86_64", {"pin", "toppra", "ros"}),
        ("3.14", "linux", "x86_64", {"pin", "ros"}),
        ("3.15", "linux", "x86_64", set()),
        ("3.15", "darwin", "arm64", set()),
        ("3.12", "linux", "aarch64", {"pin", "toppra"}),
    ],
)
def test_a_package_with_no_wheel_does_not_stop_the_install(python, system, machine, expected):
    here = {"python_version": python, "sys_platform": system, "platform_machine": machine}
    text = "".join((ROOT / "requirements" / x).read_text() for x in ("library.txt", "ros.txt"))
    listed = [Requirement(line) for line in text.splitlines() if line[:1].isalpha()]
    chosen = {x.name.partition("-")[0] for x in listed if not x.marker or x.marker.evaluate(here)}
    assert chosen & {"pin", "toppra", "ros"} == expected


def test_the_manifest_names_every_interface_package_that_is_imported():
    imported = {
        node.module.partition(".")[0]
        for file in ROOT.glob("robot_dynamics/**/*.py")
        for node in ast.walk(ast.parse(file.read_text(encoding="utf-8")))
        if isinstance(node, ast.ImportFrom) and re.search(r"\.(msg|srv|action)$", node.module or "")
    }
    assert "sensor_msgs" in imported
    assert imported - {"robot_dynamics"} <= {depend.text for depend in MANIFEST.iter("exec_depend")}


def test_the_manifest_has_only_keys_that_rosdep_resolves_on_every_ubuntu():
    # Each is in ros/rosdistro's rosdep/python.yaml, and in Ubuntu 22.04 and 24.04.
    known = "bs4 hypothesis matplotlib numpy pandas pytest rich scipy sympy yaml"
    keys = {e.text for e in MANIFEST.iter() if e.tag.endswith("depend") and "-" in e.text}
    assert keys <= {f"python3-{name}" for name in known.split()}


@pytest.fixture
def source(tmp_path):
    copy = tmp_path / "source"
    for folder in ("robot_dynamics", "config", "launch", "requirements", "resource", "urdf"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("*.pyc"))
    for file in ("package.xml", "setup.py", "setup.cfg", "pyproject.toml", "MANIFEST.in"):
        shutil.copy(ROOT / file, copy)
    shutil.copy(ROOT / "colcon.pkg", copy)
    return copy


def test_colcon_builds_programs_that_run_and_demand_nothing_from_pypi(source, tmp_path):
    pytest.importorskip("colcon_ros")
    others = [x for x in os.environ["PYTHONPATH"].split(os.pathsep) if x != str(ROOT)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(others)}

    def run(*words):
        done = subprocess.run(words, cwd=tmp_path, env=environment, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    code, output = run(sys.executable, "-m", "colcon", "build")
    assert code == 0, output
    prefix = tmp_path / "install" / "robot_dynamics"
    # On Humble, llvmlite imports pkg_resources, which ends a program that lacks one of these.
    metadata = importlib.metadata.PathDistribution(next(prefix.rglob("*.egg-info")))
    assert all("extra ==" in requirement for requirement in metadata.requires)
    programs = {path.name for path in (prefix / "lib" / "robot_dynamics").iterdir()}
    assert programs == {point.name for point in metadata.entry_points} >= {"dynamics_controller"}

    sourced = ("bash", "-c", 'source install/setup.bash && "$@"', "bash")
    code, output = run(*sourced, "bash", "-c", "command -v robot-dynamics")
    assert Path(output.strip()).parent == prefix / "lib" / "robot_dynamics"
    move = ["--from", "0", "--to", "1", "--duration", "1", "--json"]
    code, output = run(*sourced, "robot-dynamics", "torques", "pendulum", *move)
    assert code == 0 and "joint1" in output, output
    if importlib.util.find_spec("rclpy"):
        for node in sorted(programs - {"robot-dynamics"}):
            # A file that is not there ends it once all is imported, and before it joins a network.
            code, output = run(*sourced, node, "--ros-args", "--params-file", "absent.yaml")
            assert code == 2 and "cannot start" in output, output


def test_a_wheel_finds_its_robots_and_holds_the_launch_files(source, tmp_path):
    pytest.importorskip("setuptools", minversion="70.1")
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")

    show = "import robot_dynamics as rd; print(rd.__file__, rd.load_model('ur5e').nv)"
    shown = subprocess.check_output([sys.executable, "-c", show], cwd=site, text=True)
    assert shown.split() == [str(site / "robot_dynamics" / "__init__.py"), "6"]
    assert "Requires-Dist: llvmlite" in next(site.glob("*.dist-info/METADATA")).read_text()
    assert list(site.glob("*.data/data/share/robot_dynamics/launch/sim.launch.py"))
