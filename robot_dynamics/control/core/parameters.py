"""A parameter is declared once, with its unit and bounds, and checked here whoever gives it."""

from __future__ import annotations

import math
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from robot_dynamics.errors import InputError, did_you_mean

FLOATS = "list of numbers"
STRINGS = "list of names"
PER_JOINT = "number, or one per joint"
PER_AXIS = "number, or one per axis"

_KIND_NAMES = {bool: "true or false", int: "whole number", float: "number", str: "text"}
_KINDS: dict[str, type | str] = {kind.__name__: kind for kind in _KIND_NAMES}
_KINDS |= {"PerJoint": PER_JOINT, "PerAxis": PER_AXIS}
_KINDS |= {"Sequence[float]": FLOATS, "Sequence[str]": STRINGS}
_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_ROS_OWN = ("use_sim_time", "start_type_description_service", "qos_overrides.")

ParameterValues = dict[str, Any]
PerJoint = float | Sequence[float]
"""One number for all commanded joints, or one for each."""
PerAxis = float | Sequence[float]
"""One number for x, y and z, or one for each."""


@dataclass(frozen=True)
class Parameter:
    """What is accepted under one name. A `default` of None means unset."""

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
    """Whether it may change while the controller or the node runs."""
    functions: str = ""
    """The parameter that lists further choices, as `module:function`. A function will do too."""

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
        lowest = "above 0" if self.positive and self.low <= 0 else f"at least {self.low:g}"
        limits = [lowest] if self.positive or self.low > -math.inf else []
        limits += [f"at most {self.high:g}"] if self.high < math.inf else []
        return " and ".join(limits)

    def parsed(self, text: str) -> Any:
        """Return the value, not yet checked, of a flag or a launch argument: `a,b` is a list."""
        if self.kind is str:
            return text
        words = [word.strip("'\"") for word in text.strip("[] ").replace(",", " ").split()]
        if self.kind == STRINGS:
            return words
        values = [_number_or_word(word) for word in words]
        return values if self.kind == FLOATS or len(values) != 1 else values[0]

    def checked(self, value: Any, more_choices: Sequence[str] = ()) -> Any:
        """Return `value` as this parameter's kind, or say what is wrong with it."""
        value = value.tolist() if hasattr(value, "tolist") else value
        if isinstance(self.kind, str) and isinstance(value, list | tuple):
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
        if self.functions and callable(value):
            return value
        if type(value) is not self.kind:
            raise self._wrong_kind(value)
        if self.choices and value not in (choices := [*self.choices, *more_choices]):
            hint = did_you_mean(str(value), choices)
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
        if len(values) != (length := 3 if self.kind == PER_AXIS else self.length or len(values)):
            raise InputError(
                f"parameter '{self.name}' takes {length} numbers, not {len(values)}: {values}"
            )
        return [self._checked_number(value) for value in values]

    def _checked_number(self, value: Any) -> float:
        value = value.item() if isinstance(value, np.generic) else value
        if isinstance(value, bool) or not isinstance(value, int | float):
            raise self._wrong_kind(value)
        if not abs(value) <= sys.float_info.max:
            raise InputError(f"parameter '{self.name}' must be finite, not {value!s:.40}")
        if not self.low <= value <= self.high or (self.positive and value <= 0):
            allowed = f"{self.bounds} {self.unit}".strip()
            raise InputError(f"parameter '{self.name}' must be {allowed}, not {value:g}")
        return float(value)

    def _wrong_kind(self, value: Any) -> InputError:
        wanted = self.kind_name if self.kind in (bool, str) else f"a {self.kind_name}"
        return InputError(f"parameter '{self.name}' takes {wanted}, not {value!r:.200}")


def _number_or_word(word: str) -> Any:
    for kind in (int, float):
        try:
            return kind(word)
        except ValueError:
            continue
    return _WORDS.get(word.lower(), word)


def declared(default: Any, description: str, unit: str = "", **rules: Any) -> Any:
    """Return a dataclass's field that is a parameter too. The rules are `Parameter`'s fields."""
    return field(default=default, metadata={"description": description, "unit": unit, **rules})


def parameters_of(owner: type) -> tuple[Parameter, ...]:
    """Return the parameters that a dataclass declares. Each annotation gives the kind."""
    return tuple(
        Parameter(own.name, _KINDS[str(own.type).split()[0]], own.default, **own.metadata)
        for own in fields(owner)
        if own.metadata
    )


def function_name(entry: str) -> str:
    """Return the name by which `module:function` is chosen."""
    return entry.rpartition(":")[2]


def is_ros_own(name: str) -> bool:
    """Return whether every ROS node has this parameter."""
    return name.startswith(_ROS_OWN)


def checked_settings(parameters: Sequence[Parameter], given: Mapping[str, Any]) -> ParameterValues:
    """Return every parameter's value: the given one, checked, or else its default."""
    known = {parameter.name: parameter for parameter in parameters}
    for name in given:
        if name not in known and not is_ros_own(name):
            raise InputError(f"there is no parameter '{name}'. {did_you_mean(name, known)}")

    def checked(p: Parameter) -> Any:
        functions = checked(known[p.functions]) if p.functions else ()
        return p.checked(given.get(p.name), [function_name(entry) for entry in functions])

    return {p.name: checked(p) for p in parameters}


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
        "A bundled robot's name, a URDF, xacro or MJCF path, or XML text. When empty, the "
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
        "Coulomb friction, in place of the description's `friction`.",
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
    Parameter(
        "payload",
        float,
        None,
        "The mass of a load that the description lacks. The `payload` topic replaces it.",
        unit="kg",
        low=0,
    ),
    Parameter("payload_frame", str, "", "The link that carries the load. Empty: the arm's end."),
    Parameter(
        "payload_com",
        FLOATS,
        (0.0, 0.0, 0.0),
        "The centre of mass of `payload`, in the frame of its link.",
        unit="m",
        length=3,
    ),
    Parameter(
        "payload_inertia",
        FLOATS,
        None,
        "An estimated load, in place of `payload`: its `Inertia.parameters` in `payload_frame`.",
        length=10,
    ),
)
