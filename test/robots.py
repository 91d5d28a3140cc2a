"""The robots that tests run on: real files by others, and seeded random trees."""

import importlib.metadata
import os
import warnings
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import robot_dynamics as rd
from robot_dynamics.dynamics.sampling import random_states as random_states

SHARED_FOLDER = Path(__file__).resolve().parents[2] / "shared" / "robots"
SHARED = (
    "abb_irb120", "anymal_c", "baxter", "bullet_humanoid", "cartpole", "compass_gait", "dex2_hand",
    "double_pendulum", "eve_r3", "g1_29dof", "iiwa14", "inspire_hand", "kinova_gen3_2f85",
    "kinova_gen3_lite", "kinova_jaco2", "nao", "panda", "puma560", "robotiq_2f140", "scara",
    "so101", "stretch_se3", "unitree_b2", "ur5", "ur5e", "wheel",
)  # fmt: skip
PINOCCHIO_READS = tuple(name for name in SHARED if name not in ("dex2_hand", "eve_r3"))
SINGULAR = ("puma560",)
PINOCCHIO_4 = pytest.mark.skipif(
    "int(__import__('pinocchio').__version__[0]) < 4", reason="Pinocchio 3 reads this file"
)

_EXAMPLE_FILES = {
    "ur5": "ur_description/urdf/ur5_robot.urdf",
    "ur10": "ur_description/urdf/ur10_robot.urdf",
    "panda": "panda_description/urdf/panda.urdf",
    "kinova": "kinova_description/robots/kinova.urdf",
    "baxter": "baxter_description/urdf/baxter.urdf",
    "solo12": "solo_description/robots/solo12.urdf",
    "talos": "talos_data/robots/talos_reduced.urdf",
    "double_pendulum": "double_pendulum_description/urdf/double_pendulum.urdf",
}
EXAMPLES = tuple(_EXAMPLE_FILES)

ONE_AXIS = ("revolute", "continuous", "prismatic", "fixed")
ALL_KINDS = (*ONE_AXIS, "planar", "floating")


def shared(name):
    """Return the path of a robot in the folder beside the checkout, or skip the test."""
    path = SHARED_FOLDER / f"{name}.urdf"
    if not SHARED_FOLDER.is_dir():
        pytest.skip("there is no ../shared/robots folder")
    return str(path)


@cache
def _example_folder():
    inside = "share/example-robot-data/robots"
    folders = [Path(p, inside) for p in os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)]
    for wheel in importlib.metadata.distributions(name="example-robot-data"):
        folders.insert(0, Path(wheel.locate_file(f"cmeel.prefix/{inside}")))
    found = [folder for folder in folders if folder.is_dir()]
    if not found:  # It has no rosdep key.
        pytest.skip("example-robot-data is not installed", allow_module_level=True)
    return found[0]


def example(name):
    """Return the path of a robot of example-robot-data."""
    return str(_example_folder() / _EXAMPLE_FILES[name])


def load(robot, **options):
    """Return a model with no warnings. 'shared:NAME' and 'example:NAME' work too."""
    collection, _, name = str(robot).partition(":")
    finder = {"shared": shared, "example": example}.get(collection)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", rd.RobotDynamicsWarning)
        return rd.load_model(finder(name) if finder else robot, **options)


def _numbers(values):
    return " ".join(repr(float(value)) for value in values)


def _random_origin(random, reach):
    xyz, rpy = random.uniform(-reach, reach, 3), random.uniform(-3, 3, 3)
    return f'<origin xyz="{_numbers(xyz)}" rpy="{_numbers(rpy)}"/>'


def _random_link(random, name):
    spread = random.uniform(-0.2, 0.2, (3, 6))
    covariance = spread @ spread.T
    J = np.trace(covariance) * np.eye(3) - covariance
    entries = [f'i{"xyz"[i]}{"xyz"[j]}="{J[i, j]:.17g}"' for i in range(3) for j in range(i, 3)]
    return (
        f'<link name="{name}"><inertial>{_random_origin(random, 0.2)}'
        f'<mass value="{random.uniform(0.5, 3)}"/><inertia {" ".join(entries)}/></inertial></link>'
    )


def random_tree(seed, joints=8, kinds=ALL_KINDS, mimics=True, branching=True):
    """Return URDF text of a tree with links link0 to linkN, skew axes and a definite M.

    Every kind appears if there are joints enough. Up to two of the joints beyond those are mimics:
    the first follows any one-axis joint, and the second follows the first.
    """
    random = np.random.default_rng(seed)
    one_axis = [kind for kind in kinds if kind in ONE_AXIS[:3]]
    plan = [(kind, False) for kind in kinds[:joints]]
    for extra in range(joints - len(plan)):
        follows = mimics and extra < 2 and bool(one_axis)
        plan.append((str(random.choice(one_axis or kinds)), follows))
    plan = [plan[index] for index in random.permutation(joints)]
    names = [f"joint{index:02}" for index in random.permutation(joints)]
    leaders = [n for n, (kind, f) in zip(names, plan, strict=True) if kind in one_axis and not f]

    lines = [_random_link(random, f"link{index}") for index in range(joints + 1)]
    for index, (name, (kind, follows)) in enumerate(zip(names, plan, strict=True)):
        parent = random.integers(max(0, index - 2), index + 1) if branching else index
        axis = random.normal(size=3)
        if random.random() < 0.4:
            axis = np.eye(3)[random.integers(3)] * random.choice([-1, 1])
        inside = f'{_random_origin(random, 0.4)}<axis xyz="{_numbers(axis)}"/>'
        if kind in one_axis:
            reach = 0.5 if kind == "prismatic" else 3
            inside += f'<limit lower="-{reach}" upper="{reach}" effort="500" velocity="10"/>'
        if follows:
            multiplier = random.uniform(0.5, 1.5) * random.choice([-1, 1])
            inside += (
                f'<mimic joint="{random.choice(leaders)}" multiplier="{multiplier}" '
                f'offset="{random.uniform(-0.3, 0.3)}"/>'
            )
            leaders = [name]
        lines.append(
            f'<joint name="{name}" type="{kind}"><parent link="link{parent}"/>'
            f'<child link="link{index + 1}"/>{inside}</joint>'
        )
    return "\n".join([f'<robot name="tree{seed}">', *lines, "</robot>"])


def chain(joints):
    """Return URDF text of a serial arm of revolute joints, joint1 to jointN, about z, y and x."""
    lines = ['<link name="link0"/>']
    for n in range(1, joints + 1):
        lines += [
            f'<link name="link{n}"><inertial><origin xyz="0.01 0.02 0.05"/><mass value="1"/>'
            '<inertia ixx="0.01" ixy="0.001" ixz="0" iyy="0.012" iyz="0" izz="0.005"/>'
            "</inertial></link>",
            f'<joint name="joint{n}" type="revolute"><parent link="link{n - 1}"/>'
            f'<child link="link{n}"/><origin xyz="0.02 0 0.1"/>'
            f'<axis xyz="{("1 0 0", "0 0 1", "0 1 0")[n % 3]}"/>'
            '<limit lower="-3" upper="3" effort="1000" velocity="10"/></joint>',
        ]
    return "\n".join([f'<robot name="chain{joints}">', *lines, "</robot>"])
