"""Failures of wiring, drivers and the loop, which can be switched on to rehearse them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.model.model import Model
from robot_dynamics.simulation.hardware.command_link import Command
from robot_dynamics.simulation.hardware.sensors import Reading


class _Kind(NamedTuple):
    joints: int | None = None
    """How many it takes; None for any number, where none means all."""
    value: float | None = None
    """The default, if it takes one."""
    is_on_commands: bool = False


KINDS = {
    "frozen_position": _Kind(),
    "frozen_state": _Kind(),
    "scaled_velocity": _Kind(value=-1.0),
    "reversed_motor": _Kind(is_on_commands=True),
    "swapped_commands": _Kind(joints=2, is_on_commands=True),
    "dropped_payload": _Kind(joints=0),
    "stall": _Kind(joints=0, value=0.04),
}
_MAX_STALL_S = 60.0
_TEXT = re.compile(r"(?P<kind>[^:=@]+)(:(?P<joints>[^=@]+))?(=(?P<value>[^@]+))?(@(?P<after>.+))?")


class Fault(NamedTuple):
    """The arguments of `Plant.inject`."""

    kind: str
    joints: str | Sequence[str] = ()
    value: float | None = None
    after: float = 0.0


def parsed_fault(text: str) -> Fault:
    """Return the fault that is written KIND[:JOINT,...][=VALUE][@SECONDS]."""
    try:
        if not (parts := _TEXT.fullmatch(text.strip())):
            raise ValueError
        value = None if parts["value"] is None else float(parts["value"])
        joints = tuple((parts["joints"] or "").replace(",", " ").split())
        return Fault(parts["kind"].strip(), joints, value, float(parts["after"] or 0))
    except ValueError:
        raise InputError(
            f"'{text}' is no fault: write KIND[:JOINT,...][=VALUE][@SECONDS], "
            "as reversed_motor:elbow_joint@1.5"
        ) from None


class Faults:
    """Those that are waiting for their step, and what the others do to commands and readings."""

    def __init__(self, model: Model, commanded: Sequence[str], dt: float) -> None:
        self._model, self._commanded, self._dt = model, list(commanded), dt
        self.waiting: list[tuple[int, str, list[int], float]] = []
        self._sources, self._signs = np.arange(len(commanded)), np.ones(len(commanded))
        self._is_miswired = False
        self._scales: dict[int, float] = {}
        self._frozen: dict[tuple[int, int], float] = {}
        self._stalled_until = 0
        self._last: Reading | None = None

    def add(self, fault: Fault, step: int) -> None:
        """Check a fault, and have it wait from this step on."""
        if fault.kind not in KINDS:
            raise InputError(f"there is no fault '{fault.kind}'. {did_you_mean(fault.kind, KINDS)}")
        kind = KINDS[fault.kind]
        value = kind.value if fault.value is None else fault.value
        if kind.value is None and value is not None:
            raise InputError(f"the fault '{fault.kind}' takes no value")
        if fault.kind == "stall" and not _is_between(value, 0, _MAX_STALL_S):
            raise InputError(f"a stall lasts 0 to {_MAX_STALL_S:g} s, not {value!r}")
        if not _is_between(value or 0, -1e9, 1e9):
            raise InputError(f"the value of '{fault.kind}' is a finite factor, not {value!r}")
        if not _is_between(fault.after, 0, 1e9):
            raise InputError(f"a fault comes after 0 s or more, not after {fault.after!r}")
        due = step + round(fault.after / self._dt)
        self.waiting.append((due, fault.kind, self._indices(fault), value or 0.0))
        self.waiting.sort(key=lambda entry: entry[0])

    def _indices(self, fault: Fault) -> list[int]:
        kind = KINDS[fault.kind]
        names = [fault.joints] if isinstance(fault.joints, str) else list(fault.joints)
        names = list(dict.fromkeys(names))
        if kind.joints not in (None, len(names)):
            wanted = "two different joints" if kind.joints else "no joint"
            raise InputError(f"the fault '{fault.kind}' takes {wanted}, not {names}")
        among = self._commanded if kind.is_on_commands else self._model.joint_names
        for name in names:
            self._model.v_index(name)
            if name not in among:
                raise InputError(f"'{fault.kind}' takes one of {', '.join(among)}, not '{name}'")
        return [among.index(name) for name in names or among]

    def begin(self, step: int, reading: Reading) -> str:
        """Switch on the first that is waiting, and return its kind. `reading` is the sensors'."""
        _, kind, joints, value = self.waiting.pop(0)
        reading = self.misread(reading, step)
        if kind in ("frozen_position", "frozen_state"):
            for field in (1,) if kind == "frozen_position" else (1, 2, 3):
                self._frozen |= {(field, j): np.asarray(reading[field])[j] for j in joints}
        elif kind == "scaled_velocity":
            self._scales |= dict.fromkeys(joints, value)
        elif kind == "reversed_motor":
            self._signs[joints], self._is_miswired = -1, True
        elif kind == "swapped_commands":
            self._sources[joints], self._is_miswired = self._sources[joints[::-1]], True
        elif kind == "stall":
            # The state at this step is still answered, and the next one is `value` later.
            self._stalled_until = max(self._stalled_until, step + round(value / self._dt))
            self._last = reading
        return kind

    def is_stalled(self, step: int) -> bool:
        """Tell whether the loop misses the state at this step."""
        last = self._last
        return step < self._stalled_until and last is not None and last.time < step * self._dt

    def misread(self, reading: Reading, step: int) -> Reading:
        """Return what the driver makes of a reading, whose arrays it changes."""
        if self._last and self.is_stalled(step):
            time, *arrays = self._last
            return Reading(time, *map(np.copy, arrays))
        for joint, scale in self._scales.items():
            reading.velocity[joint] *= scale
        for (field, joint), value in self._frozen.items():
            np.asarray(reading[field])[joint] = value
        return reading

    def miswired(self, command: Command) -> Command:
        """Return what the motors get of a command."""
        if not self._is_miswired:
            return command
        effort, position, velocity = command
        return (
            effort[self._sources] * self._signs,
            None if position is None else position[self._sources],
            None if velocity is None else velocity[self._sources],
        )


def _is_between(value: object, low: float, high: float) -> bool:
    return isinstance(value, Real) and low <= float(value) <= high
