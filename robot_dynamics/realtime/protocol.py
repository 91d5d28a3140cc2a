"""What the front end and the plugin tell each other. Both directions are arrays of doubles.

A message to the plugin is a `Heading`, and then items: an `Item`, a length, and that many numbers.
The plugin takes it whole between two ticks, or not at all. A report is a `Status`, the fingerprint
of each law, and then for each tick a `Cycle`, the command and the tick's inputs.
"""

from __future__ import annotations

from enum import IntEnum, auto
from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.hardware import Command

FEEDS = ("path", "fade", "effort")
"""The orders that are segments, each of which has a queue in the plugin."""
QUEUE_LENGTH = 512
MOST_SEGMENTS = 64
"""Of each feed, in one message."""


class Heading(NamedTuple):
    """How a message to the plugin begins."""

    fingerprint: float
    sequence: float
    """One more than that of the last message that was accepted."""
    lapses: float
    """As last reported. The plugin follows no path from a sender that has missed one."""
    leads: float
    """0 leaves the plugin to hold the arm by itself."""


class Item(IntEnum):
    """What follows each is in its comment."""

    SETUP = 1  # law's index, interfaces, checksum, plausible states, the three sets of parameters
    LAW_MEMORY = auto()  # 1 to add to it or 0 to replace it, and the numbers
    EVENT = auto()  # its index, and its arguments
    ORDERS = auto()  # the first place, and the numbers from there on
    SEGMENT = auto()  # feed's index, from when, until when, the segment. It replaces later ones.
    LEAP = auto()  # nothing: the path of this message need not continue the reference
    OTHERS = auto()  # the whole model's q and v, of which the plugin measures only its own joints'


class Status(NamedTuple):
    """How a report begins. One is sent even while no tick runs."""

    fingerprint: float
    interfaces: float
    """The sum of 2ᵏ over the fields of a `Command` that the plugin has claimed."""
    active: float
    accepted: float
    """The sequence number of the last good message."""
    rejected: float
    """How many were bad."""
    rejection: float
    """What was wrong with the last of those."""
    laws: float


class Rejection(IntEnum):
    """Why a message was not taken."""

    FOR_ANOTHER_ROBOT_OR_TICK = 1
    OUT_OF_ORDER = auto()
    MALFORMED = auto()
    TOO_EARLY = auto()


class Cycle(NamedTuple):
    """How the record of a tick begins."""

    size: float
    applied: float
    """The sequence number of the last message that the tick's inputs reflect."""
    lapses: float
    """How often the plugin has given up a motion and braked, for want of timely orders."""
    leader: float
    checksum: float
    """Of the setup in force."""


class Leader(IntEnum):
    """Where the front end is, as the plugin sees it."""

    RELEASED = 0
    PRESENT = auto()
    SILENT = auto()


def item(kind: Item, *parts: Any) -> Array:
    """Return an item of some sequences of numbers."""
    return np.concatenate([(float(kind), sum(map(len, parts))), *parts])


def interface_bits(interfaces: tuple[str, ...]) -> float:
    """Return a hardware profile's interfaces as in `Status`."""
    return float(sum(2 ** Command._fields.index(name) for name in interfaces))
