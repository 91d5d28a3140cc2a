"""One moment of a robot under control: all that the viewer shows of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from robot_dynamics.arrays import Array
from robot_dynamics.model.parts import Payload
from robot_dynamics.model.pose import Triple


class Force(NamedTuple):
    """A force on the robot, in N and world axes, at a point that is given in a link's frame."""

    link: str
    point: Triple
    vector: Array


@dataclass(frozen=True, eq=False)
class Snapshot:
    """The mappings are by joint name, and leave out the joints that are not commanded."""

    q: Array
    reference: Mapping[str, float] = field(default_factory=dict)
    efforts: Mapping[str, float] = field(default_factory=dict)
    effort_limits: Mapping[str, float] = field(default_factory=dict)
    payloads: Sequence[Payload] = ()
    forces: Sequence[Force] = ()
    status: str = ""
    is_alarm: bool = False
    """Whether `status` tells of a fault, or of a controller that has gone silent."""
