"""`identify --run` and `--simulate`: design the motion, play it and record it."""

from __future__ import annotations

import argparse
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from robot_dynamics.arm import motions
from robot_dynamics.arm.arm import Arm
from robot_dynamics.arm.recording import check_recording
from robot_dynamics.arrays import Array
from robot_dynamics.cli.arguments import load_joints
from robot_dynamics.cli.terminal import ask_whether_space_is_free, console, progress
from robot_dynamics.cli.tune import tune_with_progress
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.reference.goal import Tolerances
from robot_dynamics.control.tuning.plan import DEFAULT_REACH, LEAST_REACH, TuningPlan
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.files.read import read_trajectory
from robot_dynamics.trajectory.sampled import QUANTITIES, SampledTrajectory

Design = Callable[[list[str], Array | None], SampledTrajectory]
"""Gives the motion of some joints, about a pose of the whole model if one is known."""


def logged_motion(
    args: argparse.Namespace, model: Model, design: Design
) -> tuple[SampledTrajectory, list[str]]:
    """Return the log of a designed motion, and the controller's joints."""
    if args.log:
        check_recording(args.log)
    with tempfile.TemporaryDirectory() as folder:
        path = args.log or Path(folder, "the recording.csv")
        if args.simulate:
            motion = design(joints := load_joints(args, model), None)
            start = motion.select(joints).position[0]
            files = args.params_file
            arm = Arm.simulate(model, args.simulate, q0=start, params_file=files, joints=joints)
            arm.start()
        else:
            arm = Arm.connect(args.controller, robot=model, timeout=args.timeout)
        with arm:
            link = arm._link
            motions.require_running(link)
            if not args.simulate:
                here = np.clip(motions.recent(link).q[-1], model.lower_limits, model.upper_limits)
                motion = design(arm.joints, here)
            motion = motion.select(arm.joints)
            tuning = _tuning(args, link, motion)
            _announce(args, motion, arm.tuning_plan(*tuning) if tuning else None)
            if tuning:
                tune_with_progress(arm, *tuning)
            # The design knew nothing of the drives and the tool, so it is slowed to fit them.
            joints, goal, _ = motions.prepared(link, motion, taught=True)
            # Only where the arm went counts, and not whether it ended just where it should.
            anywhere = Tolerances(goal=dict.fromkeys(joints, (-1.0, -1.0)))
            with arm.record(path) as recording, progress("Playing", goal.times[-1]) as advance:
                ran = motions.play(link, joints, goal, lambda t: advance(to=t), anywhere)
            if not ran.goal.succeeded:
                kept = f" Recorded {recording}." if args.log else ""
                raise RobotDynamicsError(f"the motion failed: {ran.goal.message}.{kept}")
            reported = np.nan_to_num(ran.samples.effort).any()  # type: ignore[union-attr]
        screen = console(stderr=True)
        screen.print(f"Recorded {recording.rows:,} states, and missed {recording.missed:,}.")
        columns = {} if reported else {f"{name}.effort": f"{name}.command" for name in joints}
        if columns:
            screen.print("note: The driver reports no efforts, so the commands stand for them.")
        log = read_trajectory(path, model, columns=columns)
    # At rest, friction holds any effort at all, which would pass for an offset or a load.
    time = log.time - log.time[0] + recording.began - ran.goal.start
    moving = (time >= goal.file_start) & (time <= goal.file_end)
    rows = {name: getattr(log, name)[moving] for name in ("time", *QUANTITIES)}
    return replace(log, **rows), joints


def _tuning(
    args: argparse.Namespace, link: motions.Link, motion: SampledTrajectory
) -> tuple[Array, list[str]] | None:
    """Return the reach and the joints to tune first: an untuned geared arm cannot follow."""
    if args.no_tune or args.simulate == "ideal" or link.settings.tracking_bandwidth is not None:
        return None
    own, sweep = Joints(link.model, link.settings), np.ptp(motion.position, axis=0) / 2
    reach = np.clip(sweep, LEAST_REACH * own.unit, DEFAULT_REACH * own.unit)
    return reach, [name for name, way in zip(own.names, sweep, strict=True) if way > 0]


def _announce(args: argparse.Namespace, motion: SampledTrajectory, plan: TuningPlan | None) -> None:
    """Say how far each joint will go. A real arm waits for a yes."""
    screen = console(stderr=True)
    if plan:
        screen.print(f"The controller is not tuned, so that comes first. {plan}")
    screen.print(f"The arm will {'then ' * bool(plan)}move for {motion.duration:g} s, in rad or m:")
    for name, q in zip(motion.joint_names, motion.position.T, strict=True):
        screen.print(f"  {name}: from {q.min():.2f} to {q.max():.2f}")
    if args.simulate:
        return
    screen.print(*motion.notes, sep="\n", style="bold yellow")
    if not args.yes:
        ask_whether_space_is_free()
