"""`demo --preset geared`: a move that fails, the tuning, and the same move again."""

from __future__ import annotations

import argparse
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from robot_dynamics.analysis.tracking import Tracking, plot_tracking
from robot_dynamics.arm import motions
from robot_dynamics.arm.arm import Arm
from robot_dynamics.cli.terminal import console, print_json, progress
from robot_dynamics.cli.tune import tune_with_progress
from robot_dynamics.cli.view_option import view
from robot_dynamics.control.reference.goal import Goal
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.nodes.clients.demo import PATIENCE, START_TIME, check_alive, simulated_nodes
from robot_dynamics.trajectory.sampled import SampledTrajectory
from robot_dynamics.trajectory.spline import Spline


@contextmanager
def arm_over_dds(robot: Mapping[str, Any], q0: Any, lockstep: bool, preset: str) -> Iterator[Arm]:
    """Yield a started arm of the two nodes, in a ROS domain of their own."""
    with simulated_nodes(robot, q0, lockstep, {"preset": preset}, {}) as nodes:
        try:
            with Arm.connect(timeout=PATIENCE / 3) as arm:
                deadline = time.monotonic() + START_TIME
                while arm.state == "idle":
                    try:
                        arm.start()
                    except RobotDynamicsError:
                        if time.monotonic() > deadline:
                            raise
                yield arm
        except RobotDynamicsError:
            check_alive(nodes)
            raise


def show_tuning(args: argparse.Namespace, robot: Mapping[str, Any], move: Spline) -> int:
    """Run it, and return 1 unless the tuned arm reaches its goal within the tolerance."""
    screen = console(stderr=True)
    screen.print("Starting the simulator, with gears and a tool that the URDF lacks")
    with arm_over_dds(robot, move.positions[0], args.lockstep, args.preset) as arm:
        screen.print("\n1. The move, with nothing but the URDF", style="bold")
        failed, before = _play(arm, move)
        screen.print(f"\n2. {arm.tuning_plan()}", style="bold")
        report = tune_with_progress(arm)
        screen.print("\n3. The same move again", style="bold")
        goal, after = _play(arm, move)
    if not after:
        raise RobotDynamicsError(f"the move failed: {goal.message}")
    rival = ("before tuning", before) if before else None
    plot_tracking(after, args.plot, f"{after.model.name}, geared: tuned", [args.robot], rival)
    tracked = goal.succeeded and after.largest_error <= args.tolerance
    if args.json:
        figures = {"robot": after.model.name, "tracked": tracked, "tolerance": args.tolerance}
        figures |= {"largest_error": after.largest_error, "joints": after.summary()}
        untuned = {"goal": failed.message, "largest_error": before and before.largest_error}
        print_json(figures | {"before": untuned, "found": report.found, "plot": args.plot})
    else:
        print(f"\n{report}\nplot:   {args.plot}\n")
        if tracked:
            console().print("The tuned arm tracked the move.", style="bold green")
        else:
            busy = "" if args.lockstep else " On a busy machine, try --lockstep."
            console().print(f"The tuned arm did not track the move.{busy}", style="bold red")
    if args.view:
        view(after)
    return 0 if tracked else 1


def _play(arm: Arm, move: Spline) -> tuple[Goal, Tracking | None]:
    times = np.linspace(move.start, move.end, 31)
    trajectory = SampledTrajectory(tuple(arm.joints), times, *move.sample(times))
    joints, motion, _ = motions.prepared(arm._link, trajectory)
    with progress("", motion.times[-1]) as advance:
        ran = motions.play(arm._link, joints, motion, lambda t: advance(to=t))
    tracking = None
    if samples := ran.between(motion.file_start, motion.times[-1]):
        q = samples.q[:, [arm.model.v_index(name) for name in joints]]
        tracking = Tracking(arm.model, joints, samples.time, samples.reference, q, samples.command)
        error = f"{1e3 * tracking.largest_error:.1f} {tracking.unit('mrad', 'mm')}"
        console(stderr=True).print(f"Largest error: {error}")
    outcome = "The goal was reached." if ran.goal.succeeded else f"Aborted, {ran.goal.message}."
    console(stderr=True).print(outcome)
    return ran.goal, tracking
