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
from robot_dynamics.cli.trajectory_arguments import add_trajectory_file, load_trajectory
from robot_dynamics.errors import InputError

if TYPE_CHECKING:
    from robot_dynamics.analysis.tracking import Tracking
    from robot_dynamics.model.model import Model
    from robot_dynamics.nodes.clients.controller_link import Run
    from robot_dynamics.trajectory.playback import Playback


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_trajectory_file(parser)
    add_controller(parser)
    add_amount(parser, "--slower", 1.0, "FACTOR", "play the file this many times slower")
    add_amount(parser, "--approach-speed", 0.3, "RAD/S", "the top speed on the way to its start")
    parser.add_argument("--plot", metavar="OUT", help="save a plot of the tracking")
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    import numpy as np

    from robot_dynamics.analysis.tracking import check_plot, plot_tracking
    from robot_dynamics.nodes.clients.client import connect, trajectory_message
    from robot_dynamics.nodes.clients.controller_link import ControllerLink
    from robot_dynamics.trajectory.playback import playback

    inputs, screen = [args.file, args.robot], console(stderr=True)
    if args.plot:
        check_plot(args.plot, inputs)
    with (
        connect("play") as client,
        closing(ControllerLink(client, args.controller, args.timeout)) as link,
    ):
        link.require_active()
        model = link.robot(args.robot)
        trajectory = load_trajectory(args, model, partial=True)
        now = link.reference()
        limits = link.effort_limits(list(now))
        if not (joints := [name for name in trajectory.joint_names if name in now]):
            raise InputError(f"{args.file} has none of the controller's joints: {', '.join(now)}")
        notes = list(trajectory.notes)
        if others := [name for name in trajectory.joint_names if name not in now]:
            notes.append(f"Left out, as the controller does not command them: {', '.join(others)}")
        here = np.array([now[name] for name in joints])
        goal = playback(model, trajectory.select(joints), here, args.approach_speed, args.slower)
        for note in notes:
            screen.print(f"note: {note}")
        screen.print(
            f"Moving to the start, then playing from {goal.file_start:.2f} to {goal.file_end:.2f} s"
        )
        with progress("Playing", goal.times[-1]) as advance:
            ran = link.follow(trajectory_message(joints, *goal[:4]), lambda t: advance(to=t))

    tracking = _tracking(model, joints, goal, ran, limits)
    if tracking and args.plot:
        plot_tracking(tracking, args.plot, f"{model.name}: {args.file}", inputs)
    if args.json:
        report = {"succeeded": ran.succeeded, "message": ran.message, "notes": notes}
        largest, rows = (tracking.largest_error, tracking.summary()) if tracking else (None, [])
        print_json(
            report | {"file_start": goal.file_start, "largest_error": largest, "joints": rows}
        )
    else:
        if tracking:
            print_tracking(tracking)
        print("The goal was reached." if ran.succeeded else f"The goal failed: {ran.message}")
    return 0 if ran.succeeded else 1


def _tracking(
    model: Model, joints: list[str], goal: Playback, ran: Run, limits: dict[str, float]
) -> Tracking | None:
    """Return the controller's own record of the file's stretch, if the arm got that far."""
    import numpy as np

    from robot_dynamics.analysis.tracking import Tracking
    from robot_dynamics.nodes.runtime.stamps import seconds

    if ran.began is None:
        return None
    times = np.array([seconds(state.header.stamp) for state in ran.states]) - ran.began
    if not len(rows := np.flatnonzero((times >= goal.file_start) & (times <= goal.times[-1]))):
        return None
    columns = [ran.states[0].joint_names.index(name) for name in joints]
    states = [ran.states[row] for row in rows]
    records = [(s.reference.positions, s.feedback.positions, s.output.effort) for s in states]
    reference, position, effort = np.array(records)[:, :, columns].swapaxes(0, 1)
    return Tracking(model, joints, times[rows], reference, position, effort, limits)
