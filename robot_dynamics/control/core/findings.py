"""What the tick finds wrong, as four numbers, and the sentence that Python makes of them."""

from __future__ import annotations

from typing import NamedTuple

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.compiler.vectorize import flag, where
from robot_dynamics.control.core.joints import Joints

_SENTENCES = [""]


def _kind(sentence: str) -> float:
    """Return the code of a new kind of finding.

    The sentence may hold {value} and {other}, and a commanded {joint}, the {unit} of its position
    and the unit of its {effort}.
    """
    _SENTENCES.append(sentence)
    return float(len(_SENTENCES) - 1)


NOT_FINITE = _kind("a joint state is not finite")
TIME_BACKWARDS = _kind("time ran backwards by {value:.3g} s")
TIME_JUMP = _kind("the joint states' stamps jumped ahead by {value:.3g} s")
SATURATED = _kind(
    "joint '{joint}' has been saturated for {other:g} s: it needs {value:.4g} {effort} and its "
    "limit is {effort_limit:g} {effort}"
)
TOO_FAST = _kind(
    "joint '{joint}' moves at {value:.3g} {unit}/s, and its speed limit is {other:g} {unit}/s"
)
COLLISION = _kind(
    "collision: joint '{joint}' feels {value:.3g} {effort} from outside, and its threshold is "
    "{other:g} {effort}"
)
WIND_UP = _kind(
    "the effort of joint '{joint}' cannot keep up under its rate limit of {other:g} {effort}/s: "
    "lower 'bandwidth'"
)
BAD_EFFORT = _kind("the effort of joint '{joint}' came out as {value}")
FROZEN = _kind(
    "the position of joint '{joint}' has not changed for {value:.2g} s, though it was moving or is "
    "driven to: its encoder or driver has probably frozen, or its motor is off or its brake on. "
    "If it only sticks, run `robot-dynamics tune`"
)
WRONG_VELOCITY = _kind(
    "the velocity of joint '{joint}' contradicts its position, by {value:.2g} {unit}: check the "
    "sign and the unit of its velocity in the driver"
)
RUNS_AWAY = _kind(
    "joint '{joint}' runs away from its reference against {value:.3g} {effort}: its motor is "
    "probably reversed or gets another joint's command, or else a load overpowers it or commands "
    "have stopped reaching the driver. Check the order of 'joints', the signs in 'effort_scale', "
    "and that the driver keeps Fast DDS off shared memory"
)
RINGS = _kind(
    "joint '{joint}' rings, so its gains are too high for its real inertia: a declared payload is "
    "probably missing, or the URDF's inertia is far too high, or its velocity has the wrong unit"
)
LIGHTER = _kind(
    "joint '{joint}' speeds up {value:.0f} times as fast as its model could, so its gains are "
    "unstable: the URDF's inertia is probably far too high, or a declared payload is missing"
)
TOO_SLOW = _kind(
    "joint states come at {value:.3g} Hz, and the gains of joint '{joint}' are unstable below "
    "{other:.3g} Hz: use the driver's fast topic, or set 'rate' for softer gains"
)

_MISS = "joint '{joint}' is off by {value:.3g} {unit}, and its tolerance is {other:g} {unit}"
REACHED = _kind("the goal was reached")
OFF_PATH, OFF_GOAL = _kind(_MISS), _kind(_MISS)
OFF_PATH_SPEED, OFF_GOAL_SPEED = (_kind(_MISS.replace("{unit}", "{unit}/s")) for _ in range(2))

JUMPED = _kind("the position of joint '{joint}' jumped by {value:.3g} in {other:.3g} s")

TOLD = _kind("")
"""Python has the sentence already."""
DISAGREEMENT = 100.0
"""This plus an operation's place in `OPERATIONS`. The index is an entry of its result."""


class Finding(NamedTuple):
    """Nothing, while its code is 0."""

    code: Scalar = 0.0
    joint: Scalar = 0.0
    value: Scalar = 0.0
    other: Scalar = 0.0

    def of_kind(self, code: float) -> Scalar:
        """Return the flag of having this code."""
        return 1 - flag(abs(self.code - code))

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
