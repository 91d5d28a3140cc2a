"""What the controller saw, wanted and sent, as one row of numbers for each tick."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.loop import ControlLoop

_FROM_MEMORY = (
    *("seen.time", "seen.q", "seen.v"),
    *("seen.reference.q", "seen.reference.v", "output.total", "running"),
)


class Samples(NamedTuple):
    """A row a tick. q, v and `effort` are the whole model's, the rest the commanded joints'."""

    time: Array
    q: Array
    v: Array
    reference: Array
    reference_velocity: Array
    command: Array
    """The whole motor effort in N m, with what the firmware adds; 0 while idle."""
    effort: Array
    """As the driver reports it, times `effort_scale`; NaN where it reports none."""

    @classmethod
    def of(cls, rows: Array, commanded: int) -> Samples:
        """Return the parts of rows that have the columns of `titles`."""
        nv = (rows.shape[1] - 1) // 3 - commanded
        time, *parts = np.split(rows, np.cumsum([1, nv, nv, *[commanded] * 3]), axis=1)
        return cls(time[:, 0], *parts)


def titles(joints: Sequence[str], commanded: Sequence[str]) -> list[str]:
    """Return the name of each column, as the reader of trajectories knows them."""
    own = [f"{name}.{part}" for part in Samples._fields[3:6] for name in commanded]
    velocities, efforts = ([f"{name}.{x}" for name in joints] for x in ("velocity", "effort"))
    return ["time", *joints, *velocities, *own, *efforts]


class Sampler:
    """A tick never changes the memory that it has left, so keeping that costs next to nothing."""

    def __init__(self, loop: ControlLoop) -> None:
        robot, runner = loop.setup.robot, loop.runner
        places, every = dict(runner.layout.places()), np.arange(len(runner.flat))
        self._columns = np.hstack([every[places[name]] for name in _FROM_MEMORY])
        self._scale = robot.joints.spread(
            robot.joints.setting("effort_scale"), np.ones(robot.model.nv)
        )
        self._count = robot.joints.count
        self.titles = titles(robot.model.joint_names, loop.joints)

    def rows(self, kept: Sequence[tuple[Array, Sequence[float] | Array]]) -> Array:
        """Return the rows of pairs of a `runner.flat` and the efforts reported with its state."""
        memories, efforts = zip(*kept, strict=True)
        own = np.array(memories)[:, self._columns]
        own[:, -1 - self._count : -1] *= own[:, -1:]
        return np.hstack([own[:, :-1], np.array(efforts) * self._scale])
