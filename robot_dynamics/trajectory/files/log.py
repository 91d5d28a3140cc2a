"""What a file says, before its units are settled and its gaps are filled."""

from __future__ import annotations

import warnings
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError, RobotDynamicsWarning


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
    notes: list[str] = field(default_factory=list)

    def error(self, sample: int, label: str, cause: str) -> InputError:
        """Return an error that points at one value."""
        place = f"{self.place_name} {self.places[sample]}"
        return InputError(f"{self.source}, {place}, {label}: {cause}")

    def warn(self, text: str) -> None:
        """Note something that may make a result wrong, and say so at once."""
        self.notes.append(text)
        warnings.warn(f"{self.source}: {text}", RobotDynamicsWarning, stacklevel=2)

    def keep(self, samples: NDArray[np.bool_] | NDArray[np.intp]) -> None:
        """Keep only these samples."""
        self.time, self.places = self.time[samples], self.places[samples]
        for channel in self.channels.values():
            channel.values = channel.values[samples]
