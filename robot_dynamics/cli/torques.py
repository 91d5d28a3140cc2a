"""The torque budget of a trajectory, a move or a duty cycle, and the motors that it needs."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from robot_dynamics.cli.arguments import add_json, add_robot, load_robot, number, positive
from robot_dynamics.cli.move_arguments import add_move, is_move, positions
from robot_dynamics.cli.terminal import console, print_json, table
from robot_dynamics.cli.trajectory_arguments import add_trajectory_file, load_cycle, load_trajectory
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import link_frame
from robot_dynamics.outputs import check_outputs, write_text

if TYPE_CHECKING:
    from robot_dynamics.analysis.budget.torques import TorqueBudget
    from robot_dynamics.model.model import Model
    from robot_dynamics.trajectory.sampled import SampledTrajectory


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_robot(parser)
    add_trajectory_file(parser, optional=True, cycles=True)
    move = add_move(parser)
    move.add_argument("--duration", type=positive, metavar="S", help="the move's time")
    move.add_argument("--profile", choices=("cubic", "quintic", "seventh"), help="default: quintic")
    parser.add_argument("--motors", metavar="YAML", help="motors and gearboxes to size")
    parser.add_argument(
        "--dwell", type=number, default=0.0, metavar="S", help="the rest before the motion repeats"
    )
    parser.add_argument("--csv", metavar="OUT", help="write time and each joint's total effort")
    parser.add_argument("--html", metavar="OUT", help="write a report with plots and maps")
    add_json(parser)


def _motion(args: argparse.Namespace, model: Model) -> SampledTrajectory:
    from robot_dynamics.trajectory.cycles.cycle import cycle_motion
    from robot_dynamics.trajectory.moves import joint_move, line_move

    if not is_move(args):
        if args.duration or args.profile:
            raise InputError("--duration and --profile are for a move; FILE has its own timing")
        cycle = load_cycle(args, model, args.frame)
        return cycle_motion(model, cycle) if cycle else load_trajectory(args, model)
    if args.duration is None:
        raise InputError("a move needs its time: --duration S")
    start = positions(args, model, "--from", args.start)
    timing = (args.duration, args.profile or "quintic")
    if args.line_to is not None:
        return line_move(model, start, args.line_to, *timing, frame=args.frame)
    return joint_move(model, start, positions(args, model, "--to", args.to), *timing)


def _show(budget: TorqueBudget) -> None:
    from robot_dynamics.analysis.budget.tables import findings, headline, tables

    screen = console()
    screen.print(headline(budget))
    for note in budget.notes:
        screen.print(note)
    for title, headers, rows in tables(budget):
        screen.print()
        table(headers, rows, title)
    screen.print()
    for finding in findings(budget):
        screen.print(finding)
    for violation in budget.violations:
        label = "in doubt" if violation in budget.trajectory.contradictions else "exceeded"
        screen.print(f"{label}: {violation}", style="red")
    if not budget.violations:
        screen.print("No limit is exceeded.", style="green")


def run(args: argparse.Namespace) -> int:
    """Report the budget. Return 1 if a limit is exceeded, or the file contradicts itself."""
    import numpy as np

    from robot_dynamics.analysis.budget.tables import as_data
    from robot_dynamics.analysis.budget.torques import torque_budget
    from robot_dynamics.trajectory.files.write import write_csv
    from robot_dynamics.trajectory.moves import require_fixed_base

    inputs = [args.robot, args.file, args.motors]
    check_outputs([args.csv, args.html], inputs)
    model = load_robot(args)
    require_fixed_base(model)
    if args.frame:
        link_frame(model, args.frame)
    budget = torque_budget(model, _motion(args, model), args.motors, args.dwell)
    if args.csv:
        rows = np.column_stack([budget.trajectory.time, budget.total])
        write_csv(args.csv, ["time", *model.joint_names], rows, inputs)
    if args.html:
        from robot_dynamics.analysis.budget.report import budget_report

        write_text(args.html, budget_report(budget, args.frame), inputs)
    if args.json:
        print_json(as_data(budget))
    else:
        _show(budget)
    return 1 if budget.violations else 0
