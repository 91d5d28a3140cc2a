"""What a file says, before its units are settled and its gaps are filled."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError, RobotDynamicsWarning

_MIN_RECORDING_SAMPLES = 20
_MAX_RECORDING_STEP_S = 0.11
"""Seconds between the samples of a recording."""
_MAX_RECORDING_TRAVEL = 0.01
"""rad or m between the rows of a path that was recorded."""


@dataclass
class Channel:
    """One quantity of one joint. NaN stands for a sample that the file does not have."""

    values: Array
    label: str
    """How to find it in the file, as "column 'elbow (deg)'"."""
    unit: str | None = None


@dataclass
class Log:
    """The channels of a file, by joint and quantity, over its stamps in seconds."""

    source: str
    time: Array
    places: NDArray[np.int64]
    """The number of each sample's row, message or point."""
    place_name: str
    channels: dict[tuple[str, str], Channel]
    other_names: list[str]
    """The columns or joints that were not recognised, to suggest in place of a missing one."""
    interleaved: bool = False
    """Whether joints may come from several publishers, each with stamps of its own."""
    senders: NDArray[np.int64] | None = None
    """For each message, a number that those of one publisher share."""
    timed: bool = True
    """False for a path, whose `time` only counts its rows."""
    stale: dict[str, NDArray[np.bool_]] = field(default_factory=dict)
    """Where a joint repeats its last position while the others go on."""
    notes: list[str] = field(default_factory=list)
    contradictions: list[str] = field(default_factory=list)

    @property
    def positions(self) -> dict[str, Array]:
        """The position of each joint."""
        return {key[0]: c.values for key, c in self.channels.items() if key[1] == "position"}

    @property
    def is_recording(self) -> bool:
        """Whether the samples lie close enough to vouch for one another. A plan's never do."""
        if self.place_name == "point" or len(self.time) < _MIN_RECORDING_SAMPLES:
            return False
        if not self.timed:
            return all(
                np.median(np.abs(np.diff(q))) < _MAX_RECORDING_TRAVEL
                for q in self.positions.values()
            )
        stride = min(len(self.time) // 3, 60)
        return bool(
            np.median(np.abs(np.diff(self.time[::stride]))) <= _MAX_RECORDING_STEP_S * stride
        )

    def place(self, sample: int | np.integer[Any]) -> str:
        """Return where a sample is in the file, as 'row 7'."""
        return f"{self.place_name} {self.places[sample]}"

    def named(self, samples: NDArray[np.bool_]) -> str:
        """Return where some samples are, as 'rows 7, 8, 20 and 31 more'."""
        places = self.places[samples]
        more = f" and {len(places) - 3:,} more" * (len(places) > 3)
        return f"{self.place_name}{'s' * (len(places) > 1)} {', '.join(map(str, places[:3]))}{more}"

    def error(self, sample: int, label: str, cause: str) -> InputError:
        """Return an error that points at one value."""
        return InputError(f"{self.source}, {self.place(sample)}, {label}: {cause}")

    def warn(self, text: str) -> None:
        """Note something that may make a result wrong, and say so at once."""
        self.notes.append(text)
        warnings.warn(f"{self.source}: {text}", RobotDynamicsWarning, stacklevel=2)

    def keep(self, samples: NDArray[np.bool_] | NDArray[np.intp]) -> None:
        """Keep only these samples."""
        self.time, self.places = self.time[samples], self.places[samples]
        for channel in self.channels.values():
            channel.values = channel.values[samples]
