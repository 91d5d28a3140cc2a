"""Listen to a live robot, command nothing, and report what would go wrong.

Have the arm stand still, held by its motors, in a pose that gravity loads: reaching out sideways.
"""

from __future__ import annotations

import argparse
from dataclasses import asdict
from typing import TYPE_CHECKING

from robot_dynamics.cli.arguments import (
    add_amount,
    add_joints,
    add_json,
    add_robot,
    load_joints,
    load_robot,
    numbers,
)
from robot_dynamics.cli.terminal import console, print_json, progress
from robot_dynamics.errors import InputError

if TYPE_CHECKING:
    from robot_dynamics.analysis.finding import Finding
    from robot_dynamics.analysis.preflight import Heard

_STYLES = {"ok": "green", "warning": "yellow", "problem": "bold red"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot(parser)
    add_joints(parser)
    parser.add_argument("--topic", default="joint_states", help="(default: joint_states)")
    add_amount(parser, "--duration", 3.0, "S", "how long to listen")
    add_amount(parser, "--timeout", 10.0, "S", "how long to wait for the first state")
    add_amount(parser, "--rate", 1000.0, "HZ", "the controller's parameter of that name")
    parser.add_argument(
        "--effort-scale",
        "--reported-effort-scale",
        type=numbers,
        default=[1.0],
        metavar="A,B,C",
        help="N m for each reported unit: one number, or one for each joint (default: 1)",
    )
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    import numpy as np

    from robot_dynamics.analysis.finding import PROBLEM, Finding
    from robot_dynamics.analysis.preflight import preflight

    model = load_robot(args)
    joints = load_joints(args, model)
    if len(args.effort_scale) not in (1, len(joints)):
        raise InputError(
            f"--reported-effort-scale has {len(args.effort_scale)} numbers for {len(joints)} joints"
        )
    messages, silence = _listen(args)
    if messages:
        findings = preflight(model, joints, messages, args.rate, np.array(args.effort_scale))
    else:
        findings = [Finding("states", PROBLEM, silence)]
    ready = all(finding.level != PROBLEM for finding in findings)
    if args.json:
        report = {"robot": model.name, "joints": joints, "states": len(messages), "ready": ready}
        print_json(report | {"findings": [asdict(finding) for finding in findings]})
    else:
        _print(findings, ready)
    return 0 if ready else 1


def _listen(args: argparse.Namespace) -> tuple[list[Heard], str]:
    """Return what came, and what to say if nothing did."""
    from robot_dynamics.analysis.preflight import Heard
    from robot_dynamics.nodes.clients.client import connect
    from robot_dynamics.nodes.runtime.stamps import seconds

    with connect("preflight") as client, progress(f"Listening to {args.topic}"):
        arrivals = client.record(args.topic)
        if client.wait(lambda: arrivals, args.timeout):
            client.wait(lambda: False, args.duration)
        others = client.topics_of("sensor_msgs/msg/JointState")
    states = [(arrival.received / 1e9, arrival.message) for arrival in arrivals]
    hint = f"Published: {', '.join(others)}" if others else "Check the driver and ROS_DOMAIN_ID"
    return (
        [
            Heard(received, seconds(m.header.stamp), m.name, m.position, m.velocity, m.effort)
            for received, m in states
        ],
        f"nothing came on {args.topic} in {args.timeout:g} s. {hint}",
    )


def _print(findings: list[Finding], ready: bool) -> None:
    screen = console()
    for finding in findings:
        screen.print(f"{finding.level:<9}", style=_STYLES[finding.level], end="")
        screen.print(f"{finding.check:<12}{finding.text}")
    verdict = "Nothing found that would stop a start." if ready else "Do not start this arm yet."
    screen.print(f"\n{verdict} A preflight cannot tell which hardware profile is right.")
