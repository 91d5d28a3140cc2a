"""Derive M, C and g in closed form, with the energies, as text, LaTeX or Python."""

from __future__ import annotations

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from robot_dynamics.cli.arguments import add_json, add_robot, joint_position, load_robot, number
from robot_dynamics.cli.terminal import print_json, progress
from robot_dynamics.errors import InputError
from robot_dynamics.outputs import check_output, write_text

if TYPE_CHECKING:
    from robot_dynamics.analysis.equations.result import Equations


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _joints(text: str) -> int | list[str]:
    try:
        return int(text)
    except ValueError:
        return _names(text)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the command's arguments."""
    add_robot(parser)
    parser.add_argument(
        "--symbolic",
        nargs="?",
        type=_names,
        const=True,
        default=False,
        metavar="GROUPS",
        help="use symbols for everything, or for some of masses,lengths,payload,gravity",
    )
    parser.add_argument(
        "--joints",
        type=_joints,
        metavar="N|NAMES",
        help="keep the first N joints, or those named between commas, and lock the rest",
    )
    parser.add_argument(
        "--lock",
        type=joint_position,
        action="append",
        default=[],
        metavar="JOINT=POSITION",
        help="lock a joint there, in rad or m; may be repeated",
    )
    parser.add_argument("--method", choices=("newton_euler", "lagrange"), default="newton_euler")
    parser.add_argument(
        "--format", choices=("text", "latex", "python"), help="(default: by FILE's suffix, or text)"
    )
    parser.add_argument(
        "--digits", type=int, default=6, metavar="N", help="in text and LaTeX (default: 6)"
    )
    parser.add_argument(
        "--budget",
        type=number,
        default=1.0,
        help="work to spend on closed forms before giving shared subexpressions (default: 1, "
        "a few seconds' worth)",
    )
    parser.add_argument("-o", "--output", type=Path, metavar="FILE", help="write them to a file")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Print the equations, or write them."""
    from robot_dynamics.analysis.equations.derivation import equations

    if not 1 <= args.digits <= 17:
        raise InputError(f"--digits must be from 1 to 17, not {args.digits}")
    if args.output:
        check_output(args.output, [args.robot])
    model = load_robot(args)
    with progress("Deriving"):
        derived = equations(
            model,
            symbolic=args.symbolic,
            joints=args.joints,
            locked=dict(args.lock),
            method=args.method,
            budget=args.budget,
        )
    if args.output:
        form = args.format or {".tex": "latex", ".py": "python"}.get(args.output.suffix.lower())
        write_text(args.output, _written(derived, form, args.digits), [args.robot])
        print(f"Wrote {args.output}", file=sys.stderr)
    if args.json:
        print_json(_report(derived))
    elif not args.output:
        sys.stdout.write(_written(derived, args.format, args.digits))
    return 0


def _written(derived: Equations, form: str | None, digits: int) -> str:
    if form == "python":
        return derived.python()
    return derived.latex(digits) if form == "latex" else derived.text(digits)


def _report(derived: Equations) -> dict[str, Any]:
    from robot_dynamics.analysis.equations.printing import TextPrinter

    show = TextPrinter(derived, 15).doprint
    return {
        "robot": derived.robot,
        "joints": derived.joints,
        "locked": derived.locked,
        "q": [symbol.name for symbol in derived.q],
        "v": [symbol.name for symbol in derived.v],
        "parameters": {
            p.symbol.name: {"value": p.value, "unit": p.unit, "meaning": p.meaning}
            for p in derived.parameters
        },
        "shared": [[name.name, show(value)] for name, value in derived.shared],
        "M": [list(map(show, row)) for row in derived.M.tolist()],
        "C": [list(map(show, row)) for row in derived.C.tolist()],
        "g": list(map(show, derived.g)),
        "T": show(derived.T),
        "U": show(derived.U),
    }
