"""List a robot's URDF faults, and compare our Featherstone with Pinocchio on it."""

from __future__ import annotations

import argparse
import warnings
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from robot_dynamics.cli.arguments import add_json, add_robot, load_robot
from robot_dynamics.cli.terminal import console, print_json, table
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.model.model import tree_of

if TYPE_CHECKING:
    from robot_dynamics.dynamics.cross_check import CrossCheck
    from robot_dynamics.model.defect import Defect
    from robot_dynamics.model.model import Model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add_robot(parser, floating=True)
    parser.add_argument(
        "--samples", type=int, default=100, metavar="N", help="random states (default: 100)"
    )
    parser.add_argument("--seed", type=int, default=0, help="of those states (default: 0)")
    parser.add_argument("--strict", action="store_true", help="fail on warnings too")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Return 1 if the file has a serious fault, or the back ends differ or cannot be compared."""
    from robot_dynamics.dynamics.cross_check import cross_check
    from robot_dynamics.model.lint import DefectWarning, find_defects

    if not 1 <= args.samples <= 100_000 or args.seed < 0:
        raise InputError("--samples must be from 1 to 100000, and --seed 0 or more")
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", DefectWarning)
        model = load_robot(args)
    defects = find_defects(model)
    comparison, obstacle = None, None
    try:
        comparison = cross_check(model, args.samples, args.seed)
        defects = comparison.misread + defects
    except RobotDynamicsError as error:
        obstacle = str(error)

    reasons = []
    if failing := sum(defect.serious or args.strict for defect in defects):
        reasons.append(f"{failing} fault{'s' if failing > 1 else ''} to mend")
    if not (comparison and comparison.agrees):
        reasons.append("the back ends " + ("differ" if comparison else "could not be compared"))
    if comparison and "forward_dynamics" in comparison.skipped:
        reasons.append("the mass matrix is singular")
    if args.json:
        print_json(_report(model, defects, comparison, obstacle) | {"passed": not reasons})
    else:
        _show(model, defects, comparison, obstacle, args.samples)
        verdict = f"FAILED: {'; '.join(reasons)}." if reasons else "PASSED: the back ends agree."
        console().print(f"\n{verdict}", style="bold red" if reasons else "bold green")
    return 1 if reasons else 0


def _mass(model: Model) -> float:
    return sum(body.inertia.mass for body in tree_of(model).bodies)


def _report(
    model: Model, defects: list[Defect], comparison: CrossCheck | None, obstacle: str | None
) -> dict[str, Any]:
    return {
        "robot": model.name,
        "joints": model.joint_names,
        "nq": model.nq,
        "nv": model.nv,
        "moving_mass": _mass(model),
        "faults": [
            {
                "severity": "error" if defect.serious else "warning",
                "element": defect.element,
                "name": defect.name,
                "file": defect.place.file if defect.place else model.origin,
                "line": defect.place.line if defect.place else None,
                "problem": defect.problem,
                "detail": defect.detail,
            }
            for defect in defects
        ],
        "cross_check": {
            "agrees": comparison.agrees if comparison else None,
            "differences": list(map(asdict, comparison.differences)) if comparison else [],
            "skipped": comparison.skipped if comparison else {"dynamics": obstacle},
        },
    }


def _show(
    model: Model,
    defects: list[Defect],
    comparison: CrossCheck | None,
    obstacle: str | None,
    samples: int,
) -> None:
    say = console().print
    say(f"Robot '{model.name}', from {model.origin}", style="bold")
    say(f"{len(model.links)} links, {_mass(model):.4g} kg moving, nq = {model.nq}, nv = {model.nv}")
    say(f"Joints, in the order of q: {', '.join(model.joint_names) or 'none'}\n")
    for defect in defects:
        label, style = ("error", "red") if defect.serious else ("warning", "yellow")
        say(f"{label}: {defect}", style=style)
    say("" if defects else "The file has no faults.\n")
    if comparison is None:
        say(f"Not compared: {obstacle}")
        return
    if comparison.differences:
        table(
            ["operation", "relative difference", "at joint", "Featherstone", "Pinocchio", ""],
            [
                (d.operation, f"{d.relative:.1e}", d.joint, f"{d.featherstone:.10g}")
                + (f"{d.pinocchio:.10g}", "ok" if d.agrees else "DIFFER")
                for d in comparison.differences
            ],
            f"The largest differences over {samples} random states",
        )
    for operation, reason in comparison.skipped.items():
        say(f"Not compared, {operation}: {reason}")
    if comparison.misread:
        say(
            "\nPinocchio's parser drops a value that it cannot read, such as a number with a space "
            "or a line break after it. Mend the lines named above."
        )
