"""What the tick finds wrong, as four numbers, and the sentence that Python makes of them."""

from __future__ import annotations

from typing import NamedTuple

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import where
from robot_dynamics.control.core.joints import Joints

_SENTENCES = [""]


def kind(sentence: str) -> float:
    """Return the code of a new kind of finding.

    The sentence may hold {value} and {other}, and a commanded {joint}, the {unit} of its position
    and the unit of its {effort}.
    """
    _SENTENCES.append(sentence)
    return float(len(_SENTENCES) - 1)


NOT_FINITE = kind("a joint state is not finite")
TIME_BACKWARDS = kind("time ran backwards by {value:.3g} s")
TIME_JUMP = kind("the joint states' stamps jumped ahead by {value:.3g} s")
SATURATED = kind(
    "joint '{joint}' has been saturated for {other:g} s: it needs {value:.4g} {effort} and its "
    "limit is {effort_limit:g} {effort}"
)
TOO_FAST = kind(
    "joint '{joint}' moves at {value:.3g} {unit}/s, and its speed limit is {other:g} {unit}/s"
)
COLLISION = kind(
    "collision: joint '{joint}' feels {value:.3g} {effort} from outside, and its threshold is "
    "{other:g} {effort}"
)
WIND_UP = kind(
    "the effort of joint '{joint}' cannot keep up under its rate limit of {other:g} {effort}/s: "
    "lower 'bandwidth'"
)
BAD_EFFORT = kind("the effort of joint '{joint}' came out as {value}")

_MISS = "joint '{joint}' is off by {value:.3g} {unit}, and its tolerance is {other:g} {unit}"
REACHED = kind("the goal was reached")
OFF_PATH, OFF_GOAL = kind(_MISS), kind(_MISS)
OFF_PATH_SPEED, OFF_GOAL_SPEED = (kind(_MISS.replace("{unit}", "{unit}/s")) for _ in range(2))

JUMPED = kind("the position of joint '{joint}' jumped by {value:.3g} in {other:.3g} s")

TOLD = kind("")
"""Python has the sentence already."""
DISAGREEMENT = 100.0
"""This plus an operation's place in `OPERATIONS`. The index is an entry of its result."""


class Finding(NamedTuple):
    """Nothing, while its code is 0."""

    code: Scalar = 0.0
    joint: Scalar = 0.0
    value: Scalar = 0.0
    other: Scalar = 0.0

    def sentence(self, joints: Joints) -> str:
        """Say it in words."""
        i = int(self.joint)
        unit, effort = joints.units(i)
        named = {"joint": joints.names[i], "effort_limit": joints.effort_limit[i]}
        return _SENTENCES[int(self.code)].format(
            **named, value=self.value, other=self.other, unit=unit, effort=effort
        )


def found(condition: Scalar, code: float, *details: Scalar) -> Finding:
    """Return a finding where the condition is above 0, and nothing otherwise."""
    return Finding(where(condition, code, 0.0), *details)


def first(*findings: Finding) -> Finding:
    """Return the first that is something."""
    chosen = Finding()
    for finding in reversed(findings):
        chosen = where(finding.code, finding, chosen)
    return chosen
