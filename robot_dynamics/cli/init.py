"""Write the configuration for this package, ros2_control and MoveIt.

The three commented files share one list of joints. Nothing is ever overwritten.
"""

from __future__ import annotations

import argparse
import os
import shlex
from dataclasses import replace
from pathlib import Path

from robot_dynamics.cli.arguments import (
    add_joints,
    add_json,
    add_robot,
    load_joints,
    load_robot,
    positive,
)
from robot_dynamics.cli.terminal import print_json
from robot_dynamics.errors import InputError
from robot_dynamics.outputs import write_texts


def add_arguments(parser: argparse.ArgumentParser) -> None:
    from robot_dynamics.control.core.hardware import PROFILES
    from robot_dynamics.nodes.bringup.known_arms import DRIVERS

    add_robot(parser)
    add_joints(parser)
    driver = parser.add_mutually_exclusive_group()
    driver.add_argument(
        "--arm", type=str.lower, choices=tuple(DRIVERS), help="fill in what its driver needs"
    )
    driver.add_argument("--hardware", choices=tuple(PROFILES), help="what the driver expects")
    parser.add_argument(
        "--rate", type=positive, metavar="HZ", help="of the driver (default: the arm's, or 1000)"
    )
    parser.add_argument(
        "-o", "--output", default=".", metavar="FOLDER", help="where to write (default: here)"
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from robot_dynamics.model.model import Model
    from robot_dynamics.model.urdf.writer import to_urdf
    from robot_dynamics.nodes.bringup.known_arms import DRIVERS, Driver
    from robot_dynamics.nodes.bringup.starter_files import Arm, starter_files

    driver = DRIVERS[args.arm] if args.arm else Driver(args.hardware)
    if args.arm and not driver.hardware:
        raise InputError(f"--arm {args.arm} cannot be torque-controlled: {driver.note}")
    if args.rate and args.rate != int(args.rate):
        raise InputError(f"--rate must be a whole number, as ros2_control's is, not {args.rate:g}")
    driver = replace(driver, rate=int(args.rate or driver.rate))
    model, folder = load_robot(args), Path(args.output)
    joints = load_joints(args, model)
    if driver.hold_gains and len(driver.hold_gains) != len(joints):
        raise InputError(
            f"--arm {args.arm} has {len(driver.hold_gains)} joints, but {len(joints)} would be "
            f"commanded ({', '.join(joints)}): name the arm's with --joints"
        )
    robot = os.path.abspath(args.robot) if os.path.isfile(args.robot) else args.robot
    files, xacro_args = {}, args.xacro_arg
    # URDF would lose the rotors of an MJCF file, so there the payload goes in as parameters.
    if model.payload and not any(joint.rotor_inertia for joint in model.joints):
        files = {"robot_with_payload.urdf": to_urdf(replace(model, gravity=Model.gravity))}
        model = replace(model, payload=None)
        robot, xacro_args = os.path.abspath(folder / "robot_with_payload.urdf"), []
    arm = Arm(model, robot, xacro_args, joints, driver)
    paths = {folder / name: text for name, text in (starter_files(arm) | files).items()}

    folder.mkdir(parents=True, exist_ok=True)
    write_texts(paths, overwrite=False)

    left_out = [name for name in model.joint_names if name not in joints]
    to_do = [] if driver.hardware else ["choose 'hardware'"]
    to_do += [f"give 'effort_limits' for {', '.join(arm.unlimited)}"] if arm.unlimited else []
    to_do += ["name a 'fallback_controller', or waive it"] if args.hardware == "topic_based" else []
    if args.json:
        print_json({"files": list(paths), "joints": joints, "left_out": left_out, "to_do": to_do})
        return 0
    print(*(f"wrote {path}" for path in paths), f"Joints: {', '.join(joints)}", sep="\n")
    if left_out:
        print(f"Not commanded, but still in the dynamics: {', '.join(left_out)}")
    if to_do:
        print(f"Before a real arm, in dynamics.yaml: {'; '.join(to_do)}")
    if driver.note:
        print(f"{driver.note}.")
    file = shlex.quote(str(folder / "dynamics.yaml"))
    print(f"Try it: ros2 launch robot_dynamics sim.launch.py params_file:={file}")
    if args.arm:
        states = f"joint_states:={driver.joint_states}"
        print(
            f"The real arm: ros2 launch robot_dynamics robot.launch.py params_file:={file} {states}"
        )
    return 0
