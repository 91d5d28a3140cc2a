"""Node parameters: declared once, with units and bounds, and checked with no ROS."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from robot_dynamics.control.core.bounds import Bounds
from robot_dynamics.errors import InputError, did_you_mean

FLOATS = "list of numbers"
STRINGS = "list of names"
PER_JOINT = "number, or one per joint"
PER_AXIS = "number, or one per axis"

_KIND_NAMES = {bool: "true or false", int: "whole number", float: "number", str: "text"}
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")

ParameterValues = dict[str, Any]


@dataclass(frozen=True)
class Parameter:
    """What a node accepts under one name. A `default` of None means unset."""

    name: str
    kind: type | str
    default: Any
    description: str
    unit: str = ""
    low: float = -math.inf
    high: float = math.inf
    positive: bool = False
    choices: Sequence[str] = ()
    length: int | None = None
    live: bool = False
    """Whether it may change while the node runs."""

    @property
    def kind_name(self) -> str:
        """The kind, in words."""
        if self.length:
            return f"list of {self.length} numbers"
        return self.kind if isinstance(self.kind, str) else _KIND_NAMES[self.kind]

    @property
    def bounds(self) -> str:
        """The allowed values, in words; empty where any will do."""
        if self.choices:
            return "one of " + ", ".join(self.choices)
        return str(Bounds(self.low, self.high, self.positive))

    def checked(self, value: Any) -> Any:
        """Return `value` as this parameter's kind, or say what is wrong with it."""
        if isinstance(self.kind, str) and not isinstance(value, str) and np.ndim(value):
            return self._checked_list(list(value))
        # `ros2 param dump` writes an unset parameter as null, which ROS reads back as text.
        if value is None or (self.default is None and value == "null"):
            return None if self.default is None else self.checked(self.default)
        if self.kind in (float, PER_JOINT, PER_AXIS):
            return self._checked_number(value)
        if self.kind is int and type(value) in (int, float):
            if not self._checked_number(value).is_integer():
                raise self._wrong_kind(value)
            return int(value)
        if type(value) is not self.kind:
            raise self._wrong_kind(value)
        if self.choices and value not in self.choices:
            hint = did_you_mean(str(value), self.choices)
            raise InputError(f"parameter '{self.name}' cannot be '{value}'. {hint}")
        return value

    def _checked_list(self, values: list[Any]) -> Any:
        if self.kind == STRINGS:
            if not all(isinstance(value, str) for value in values):
                raise self._wrong_kind(values)
            # ROS cannot pass an empty list, so [""] stands for one.
            return [value for value in values if value]
        if not values:
            return self.checked(None) if np.size(self.default) else []
        if self.length and len(values) != self.length:
            raise InputError(
                f"parameter '{self.name}' takes {self.length} numbers, not {len(values)}: {values}"
            )
        return [self._checked_number(value) for value in values]

    def _checked_number(self, value: Any) -> float:
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise self._wrong_kind(value)
        if not math.isfinite(value):
            raise InputError(f"parameter '{self.name}' must be finite, not {value}")
        if not Bounds(self.low, self.high, self.positive).allow(value):
            allowed = f"{self.bounds} {self.unit}".strip()
            raise InputError(f"parameter '{self.name}' must be {allowed}, not {value:g}")
        return float(value)

    def _wrong_kind(self, value: Any) -> InputError:
        wanted = self.kind_name if self.kind in (bool, str) else f"a {self.kind_name}"
        return InputError(f"parameter '{self.name}' takes {wanted}, not {value!r}")


def checked_settings(parameters: Sequence[Parameter], given: Mapping[str, Any]) -> ParameterValues:
    """Return every parameter's value: the given one, checked, or else its default."""
    known = [parameter.name for parameter in parameters]
    for name in given:
        if name not in known and not name.startswith(_ROS_OWN):
            raise InputError(f"there is no parameter '{name}'. {did_you_mean(name, known)}")
    return {p.name: p.checked(given.get(p.name)) for p in parameters}


def spread_over_joints(
    parameters: Sequence[Parameter], settings: ParameterValues, joints: Sequence[str]
) -> ParameterValues:
    """Return `settings` with each per-joint value that is set as an array, one entry a joint."""
    spread = dict(settings)
    for name in (p.name for p in parameters if p.kind == PER_JOINT):
        if (value := settings[name]) is None:
            continue
        if np.ndim(value) and len(value) != len(joints):
            raise InputError(
                f"parameter '{name}' has {len(value)} values for {len(joints)} joints. Give one "
                f"number for all, or one each for: {', '.join(joints)}"
            )
        spread[name] = np.full(len(joints), value, dtype=float)
    return spread


ROBOT_PARAMETERS = (
    Parameter(
        "robot",
        str,
        "",
        "A bundled robot's name, a .urdf or .xacro path, or XML text. When empty, the "
        "`robot_description` parameter is used, and failing that the topic of that name.",
    ),
    Parameter("robot_description", str, "", "The robot as URDF text."),
    Parameter("xacro_args", STRINGS, (), "Arguments of a xacro file, each as `name:=value`."),
    Parameter(
        "gravity",
        FLOATS,
        (0.0, 0.0, -9.81),
        "Gravity in the root link's frame. On a ceiling it is [0, 0, 9.81], unless the "
        "description itself already turns the robot over.",
        unit="m/s²",
        length=3,
    ),
    Parameter(
        "joints",
        STRINGS,
        (),
        "The joints, in the order of commands and of every per-joint list. "
        "When empty, all of the robot's.",
    ),
    Parameter(
        "rotor_inertia",
        PER_JOINT,
        None,
        "Each motor's inertia times its gear ratio squared. URDF has no place for it.",
        unit="kg m²",
        low=0,
    ),
    Parameter(
        "coulomb_friction",
        PER_JOINT,
        None,
        "Dry joint friction, in place of the description's `friction`.",
        unit="N m",
        low=0,
    ),
    Parameter(
        "viscous_friction",
        PER_JOINT,
        None,
        "Viscous joint friction, in place of the description's `damping`.",
        unit="N m s/rad",
        low=0,
    ),
)
