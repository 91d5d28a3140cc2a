"""A motion as a table of samples, which is what files hold and what the analyses take."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.model.parts import Payload

QUANTITIES = ("position", "velocity", "acceleration", "effort")


@dataclass(frozen=True, eq=False, repr=False)
class SampledTrajectory:
    """Joint states in SI units: one row for each of `time`, one column for each joint."""

    joint_names: tuple[str, ...]
    time: Array
    position: Array
    velocity: Array
    acceleration: Array
    effort: Array | None = None
    """NaN in the column of a joint that has none."""
    notes: tuple[str, ...] = ()
    """What was estimated, converted or left out on the way here, for reports to repeat."""
    source: str = "trajectory"
    """Where it came from, for messages."""
    contradictions: tuple[str, ...] = ()
    """Where the file's own columns disagree, so that no verdict on the motion can be trusted."""
    payloads: tuple[tuple[float, Payload | None], ...] = ()
    """Each time at which a cycle picks or places, and what it carries from then on."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "joint_names", tuple(self.joint_names))
        rows = np.size(self.time)
        for name in ("time", *QUANTITIES):
            if name == "effort" and self.effort is None:
                continue
            values = np.asarray(getattr(self, name), dtype=float)
            shape = (rows,) if name == "time" else (rows, len(self.joint_names))
            if values.shape != shape:
                raise InputError(f"{self.source}: {name} has shape {values.shape}, not {shape}")
            if name != "effort" and not np.isfinite(values).all():
                row = np.argwhere(~np.isfinite(values))[0][0]
                raise InputError(f"{self.source}: {name} is not finite at index {row}")
            object.__setattr__(self, name, values)
        if not rows or (self.time[1:] <= self.time[:-1]).any():
            raise InputError(f"{self.source}: time must have samples, and strictly increase")

    def __repr__(self) -> str:
        size = f"{len(self.time)} samples of {len(self.joint_names)} joints"
        return f"<SampledTrajectory: {size} over {self.duration:g} s>"

    @property
    def duration(self) -> float:
        """Seconds from the first sample to the last."""
        return float(self.time[-1] - self.time[0])

    def select(self, joint_names: Sequence[str]) -> SampledTrajectory:
        """Return the motion of these joints, in this order."""
        if tuple(joint_names) == self.joint_names:
            return self
        for name in joint_names:
            if name not in self.joint_names:
                hint = did_you_mean(name, self.joint_names)
                raise InputError(f"{self.source} does not have joint '{name}'. {hint}")
        columns = [self.joint_names.index(name) for name in joint_names]
        return replace(
            self,
            joint_names=tuple(joint_names),
            position=self.position[:, columns],
            velocity=self.velocity[:, columns],
            acceleration=self.acceleration[:, columns],
            effort=None if self.effort is None else self.effort[:, columns],
        )
