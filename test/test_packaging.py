import ast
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
    assert imported <= {depend.text for depend in MANIFEST.iter("exec_depend")}


def test_a_wheel_finds_its_robots_and_holds_the_launch_files(tmp_path):
    pytest.importorskip("setuptools", minversion="70.1")
    source = tmp_path / "source"
    for folder in ("robot_dynamics", "config", "launch", "requirements", "resource", "urdf"):
        shutil.copytree(ROOT / folder, source / folder, ignore=shutil.ignore_patterns("*.pyc"))
    for file in ("package.xml", "setup.py", "setup.cfg", "pyproject.toml", "MANIFEST.in"):
        shutil.copy(ROOT / file, source)
    build = "from setuptools.build_meta import build_wheel; build_wheel('..')"
    subprocess.run([sys.executable, "-c", build], cwd=source, check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(site := tmp_path / "site")

    show = "import robot_dynamics as rd; print(rd.__file__, rd.load_model('ur5e').nv)"
    shown = subprocess.check_output([sys.executable, "-c", show], cwd=site, text=True)
    assert shown.split() == [str(site / "robot_dynamics" / "__init__.py"), "6"]
    assert list(site.glob("*.data/data/share/robot_dynamics/launch/sim.launch.py"))
