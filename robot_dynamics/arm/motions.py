"""Waiting for an arm, and playing a trajectory on it: what `Arm` and the commands share."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.control.reference.goal import Goal, Outcome, Refusal, Tolerances
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.control.samples import Samples
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.trajectory.playback import Playback, playback
from robot_dynamics.trajectory.sampled import SampledTrajectory

if TYPE_CHECKING:
    from robot_dynamics.arm.simulated_link import SimulatedLink
    from robot_dynamics.nodes.clients.controller_link import ControllerLink

Link: TypeAlias = "SimulatedLink | ControllerLink"

# A replay leaves the controller's own margins, and a little for the spline between its points.
_REPLAY_SHARE, _REPLAY_RATE = 0.97, 100.0


def recent(link: Link) -> Samples:
    """Return the newest samples."""
    return Samples.of(link.recent(), len(link.settings.joints))


def require_active(link: Link, start: str = "call start()", reset: str = "call reset()") -> None:
    """Raise an error that says what to do, unless the controller has the arm and no fault."""
    state, cause, _ = link.status
    if cause:
        raise RobotDynamicsError(f"the controller has a fault, {cause}: {reset}")
    if state != "active":
        raise RobotDynamicsError(f"the controller is idle: {start}")


def require_running(link: Link) -> None:
    """Do as `require_active` does, for a command that leaves starting the arm to its user."""
    require_active(link, f"call {link.name}/start", f"call {link.name}/reset")


@contextmanager
def braking_if_interrupted(link: Link) -> Iterator[None]:
    """Brake on Ctrl-C, even where the script catches it and goes on."""
    try:
        yield
    except KeyboardInterrupt:
        link.hold()
        raise


def see_out(link: Link, goal: Goal, show: Callable[[float], None] = lambda _: None) -> Goal:
    """Wait for a goal to end, and `show` the time that it has run."""
    while not goal.done:
        link.advance()
        show(link.time - goal.start)
    return goal


class Run(NamedTuple):
    """How a goal ended, and every tick of it, with times from its start."""

    goal: Goal
    samples: Samples | None

    def between(self, start: float, end: float) -> Samples | None:
        """Return the samples of a stretch, if there are any."""
        if not (samples := self.samples):
            return None
        within = (samples.time >= start) & (samples.time <= end)
        return Samples(*(part[within] for part in samples)) if within.any() else None


def play(
    link: Link,
    joints: list[str],
    motion: Playback,
    show: Callable[[float], None],
    tolerances: Tolerances | None = None,
) -> Run:
    """See a motion out, and keep its samples. A refusal is a goal that has failed."""
    goal, batches = Goal(), list[Array]()
    link.sinks.append(keep := batches.append)
    try:
        with braking_if_interrupted(link):
            goal = link.follow(Waypoints(joints, *motion[:4]), tolerances or Tolerances())
            see_out(link, goal, show)
    except Refusal as refusal:
        goal.outcome, batches = Outcome(refusal.code, str(refusal)), []
    finally:
        link.sinks.remove(keep)
    if not batches:
        return Run(goal, None)
    samples = Samples.of(np.concatenate(batches), len(link.settings.joints))
    return Run(goal, samples._replace(time=samples.time - goal.start))


def prepared(
    link: Link,
    trajectory: SampledTrajectory,
    taught: bool = False,
    slower: float = 1.0,
    approach_speed: float = 0.3,
) -> tuple[list[str], Playback, list[str]]:
    """Return the commanded joints of a trajectory, its goal from where the arm is, and notes."""
    model, own, now = link.model, Joints(link.model, link.settings), recent(link)
    if not 0 < slower < math.inf:
        raise InputError(f"`slower` is a factor above 0, not {slower}")
    for name in trajectory.joint_names:
        model.v_index(name)
    if not (joints := [name for name in trajectory.joint_names if name in own.names]):
        raise InputError(
            f"{trajectory.source} has none of the controller's joints: {', '.join(own.names)}"
        )
    notes = list(trajectory.notes)
    if others := [name for name in trajectory.joint_names if name not in own.names]:
        notes.append(f"Left out, as the controller does not command them: {', '.join(others)}")
    trajectory = trajectory.select(joints)
    if taught:
        trajectory = _replay(link, own, trajectory, now.q[-1], slower)
        notes, slower = [*notes, *trajectory.notes], 1.0
    here = now.reference[-1, [own.names.index(name) for name in joints]]
    return joints, playback(model, trajectory, here, approach_speed, slower), notes


def _replay(
    link: Link, own: Joints, shown: SampledTrajectory, q: Array, slower: float
) -> SampledTrajectory:
    from robot_dynamics.trajectory.retiming.taught import as_taught

    model = link.model
    positions = np.tile(np.clip(q, model.lower_limits, model.upper_limits), (len(shown.time), 1))
    positions[:, [model.v_index(name) for name in shown.joint_names]] = shown.position
    rest = np.zeros_like(positions)
    names = tuple(model.joint_names)
    whole = SampledTrajectory(names, shown.time, positions, rest, rest, source=shown.source)
    share = _REPLAY_SHARE * (1 - link.settings.feedback_margin)
    efforts, speeds, rates = (
        own.spread(limit, np.full(model.nv, math.inf))
        for limit in (share * own.effort_limit, own.velocity_limit, share * own.rate_limit)
    )
    motion = as_taught(model, whole, efforts, speeds, _REPLAY_RATE, rates, slower)
    return motion.select(shown.joint_names)
