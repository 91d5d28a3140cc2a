"""Send a trajectory file to the running controller, and report the tracking.

The arm first moves gently to the file's start, straight through joint space: nothing checks for
collisions. The controller checks the whole motion before any of it begins. Ctrl-C stops the arm.
"""

from __future__ import annotations

import argparse
from contextlib import closing
from typing import TYPE_CHECKING

from robot_dynamics.cli.arguments import add_amount, add_controller, add_json
from robot_dynamics.cli.terminal import console, print_json, progress
from robot_dynamics.cli.tracking_table import print_tracking
from robot_dynamics.cli.trajectory_arguments import add_taught, add_trajectory_file, load_trajectory

if TYPE_CHECKING:
    from robot_dynamics.analysis.tracking import Tracking
    from robot_dynamics.arm.motions import Link, Run
    from robot_dynamics.trajectory.playback import Playback


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the command's arguments."""
    add_trajectory_file(parser)
    add_taught(parser)
    add_controller(parser)
    add_amount(parser, "--slower", 1.0, "FACTOR", "play the file this many times slower")
    add_amount(parser, "--approach-speed", 0.3, "RAD/S", "the top speed on the way to its start")
    parser.add_argument("--plot", metavar="OUT", help="save a plot of the tracking")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    """Play the file. Return 1 if its goal is refused or fails."""
    from robot_dynamics.analysis.tracking import check_plot, plot_tracking
    from robot_dynamics.arm import motions
    from robot_dynamics.nodes.clients.controller_link import ControllerLink

    inputs, screen = [args.file, args.robot], console(stderr=True)
    if args.plot:
        check_plot(args.plot, inputs)
    with closing(ControllerLink(args.controller, args.timeout)) as link:
        motions.require_running(link)
        link.load(args.robot)
        trajectory = load_trajectory(args, link.model, partial=True)
        joints, goal, notes = motions.prepared(
            link, trajectory, args.taught, args.slower, args.approach_speed
        )
        for note in notes:
            screen.print(f"note: {note}")
        screen.print(
            f"Moving to the start, then playing from {goal.file_start:.2f} to {goal.file_end:.2f} s"
        )
        with progress("Playing", goal.times[-1]) as advance:
            ran = motions.play(link, joints, goal, lambda t: advance(to=t))

    tracking, outcome = _tracking(link, joints, goal, ran), ran.goal
    if tracking and args.plot:
        plot_tracking(tracking, args.plot, f"{link.model.name}: {args.file}", inputs)
    if args.json:
        report = {"succeeded": outcome.succeeded, "message": outcome.message, "notes": notes}
        largest, rows = (tracking.largest_error, tracking.summary()) if tracking else (None, [])
        print_json(
            report | {"file_start": goal.file_start, "largest_error": largest, "joints": rows}
        )
    else:
        if tracking:
            print_tracking(tracking)
        print(
            "The goal was reached." if outcome.succeeded else f"The goal failed: {outcome.message}"
        )
    return 0 if outcome.succeeded else 1


def _tracking(link: Link, joints: list[str], goal: Playback, ran: Run) -> Tracking | None:
    """Return the controller's own record of the file's stretch, if the arm got that far."""
    from robot_dynamics.analysis.tracking import Tracking
    from robot_dynamics.control.core.joints import Joints

    if not (samples := ran.between(goal.file_start, goal.times[-1])):
        return None
    model, commanded = link.model, link.settings.joints
    own, whole = [commanded.index(name) for name in joints], [model.v_index(n) for n in joints]
    limits = {}
    if link.settings.effort_limits is not None:
        limits = dict(zip(commanded, Joints(model, link.settings).effort_limit, strict=True))
    curves = (samples.reference[:, own], samples.q[:, whole], samples.command[:, own])
    return Tracking(model, joints, samples.time, *curves, limits)
