"""An ament_python package that plain pip installs too."""

import sys
from glob import glob
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

NAME = "robot_dynamics"
ROOT = Path(__file__).resolve().parent
MANIFEST = ElementTree.parse(ROOT / "package.xml")
NODES = ("controller", "observer", "simulator", "watchdog")
# colcon and bloom run these commands, and pip never does. There rosdep gives the dependencies,
# under other names, and pkg_resources ends any program whose PyPI requirements it cannot find.
BUILT_FOR_ROS = not {"install", "develop"}.isdisjoint(sys.argv)


def requirements(name):
    lines = (ROOT / "requirements" / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("#")]


setup(
    name=NAME,
    version=MANIFEST.findtext("version"),
    description=MANIFEST.findtext("description"),
    maintainer=MANIFEST.findtext("maintainer"),
    license=MANIFEST.findtext("license"),
    python_requires=">=3.10",
    # The bundled robots go inside the package too, where they are found with no ROS.
    packages=[*find_packages(include=[NAME, f"{NAME}.*"]), f"{NAME}.urdf"],
    package_dir={f"{NAME}.urdf": "urdf"},
    package_data={NAME: ["py.typed", "realtime/template/*"], f"{NAME}.urdf": ["*.*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/hook", ["resource/command_path.dsv"]),
        *(
            (f"share/{NAME}/{folder}", glob(f"{folder}/*.*"))
            for folder in ("config", "launch", "urdf")
        ),
    ],
    install_requires=[] if BUILT_FOR_ROS else requirements("library"),
    extras_require={
        "ros": requirements("ros"),
        "dask": requirements("dask"),
        "mjcf": requirements("mjcf"),
        "gym": requirements("gym"),
        "view": requirements("view"),
        # colcon runs pytest only for a package that names it here.
        "test": ["pytest", "hypothesis"],
    },
    entry_points={
        "console_scripts": [
            f"robot-dynamics = {NAME}.cli.main:main",
            *(f"dynamics_{node} = {NAME}.nodes.{node}.__main__:main" for node in NODES),
        ]
    },
    zip_safe=False,
)
