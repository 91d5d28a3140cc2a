"""A URDF as Pinocchio's own parser reads it, link by link."""

from __future__ import annotations

import os
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import IO, Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.errors import ModelError, RobotDynamicsError
from robot_dynamics.model.model import Model

__all__ = ["Reading", "inertia_of", "pin", "read_with_pinocchio"]

_REMEDY = "run `pip install pin`, or with ROS install ros-$ROS_DISTRO-pinocchio"
try:
    import pinocchio as pin
except ImportError as error:
    raise RobotDynamicsError(f"Pinocchio cannot be imported ({error}): {_REMEDY}") from None
if not hasattr(getattr(pin, "Model", None), "armature"):
    raise RobotDynamicsError(
        f"the installed 'pinocchio' is not Pinocchio 3 or later: remove it, then {_REMEDY}"
    )

_REDIRECTING = threading.Lock()
_COMPLAINT = re.compile(r"^Error:\s*(.*?)\s*at line \d+ in ", re.MULTILINE | re.DOTALL)


@dataclass(frozen=True)
class LinkReading:
    """The joint that carries a link, the link's pose on it, and its ten inertial parameters."""

    joint: int
    X_JL: Any
    parameters: Array


@dataclass(frozen=True)
class Reading:
    """Pinocchio's model of a file, with mimics uncoupled."""

    parsed: Any
    joints: dict[str, int]
    links: dict[str, LinkReading]

    def motion(self, joint: int) -> tuple[str, Array | None]:
        """Return a joint's kind, with continuous as revolute, and its axis if it has one."""
        model = self.parsed.joints[joint]
        name = model.shortname().removeprefix("JointModel")
        if name in ("FreeFlyer", "Planar"):
            return ("floating" if name == "FreeFlyer" else "planar"), None
        S = np.array(model.createData().S).reshape(6)
        return ("revolute", S[3:]) if name[0] == "R" else ("prismatic", S[:3])


def inertia_of(parameters: Array) -> Any:
    """Return Pinocchio's inertia with these ten parameters, which may be massless."""
    if parameters[0] > 0:
        return pin.Inertia.FromDynamicParameters(parameters)
    xx, xy, yy, xz, yz, zz = parameters[4:]
    return pin.Inertia(0.0, np.zeros(3), np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]]))


def read_with_pinocchio(model: Model) -> Reading:
    """Return Pinocchio's reading of `model.source`, if it finds the same links and joints."""
    try:
        reading = _read(model.source)
    except ValueError as error:
        raise ModelError(
            f"Pinocchio refuses {model.origin}: {error}. Mend the file (`robot-dynamics check` "
            "lists its faults), or use the featherstone back end alone."
        ) from None
    ours = {("link", link.name) for link in model.links}
    ours |= {
        (f"{'revolute' if joint.kind == 'continuous' else joint.kind} joint", joint.name)
        for joint in model.joints
        if joint.kind != "fixed"
    }
    theirs = {("link", name) for name in reading.links}
    theirs |= {(f"{reading.motion(i)[0]} joint", name) for name, i in reading.joints.items()}
    if ours != theirs:
        kind, name = min(ours - theirs or theirs - ours)
        raise ModelError(f"{model.origin}: only one of the two URDF parsers finds {kind} {name!r}")
    return reading


@contextmanager
def _stderr_into(log: IO[bytes]) -> Iterator[None]:
    """Divert the process's standard error, where urdfdom writes with no way to silence it."""
    with _REDIRECTING, ExitStack() as undo:
        with suppress(OSError):  # a daemon may have no standard error
            saved = os.dup(2)
            undo.callback(os.close, saved)
            undo.callback(os.dup2, saved, 2)
            os.dup2(log.fileno(), 2)
        yield


@lru_cache(maxsize=4)
def _read(source: str) -> Reading:
    refusal = None
    with tempfile.TemporaryFile() as log:
        with _stderr_into(log):
            try:
                parsed = pin.buildModelFromXML(source)
            except (ValueError, RuntimeError) as error:
                refusal = str(error)
        log.seek(0)
        logged = _COMPLAINT.findall(log.read().decode(errors="replace"))
    complaints = tuple(" ".join(complaint.split()) for complaint in logged)
    if refusal is not None:
        if "min_effort" in refusal or "min_velocity" in refusal:
            refusal = "a joint's effort or velocity limit is negative"
        causes = complaints[-2:] if "valid URDF" in refusal else ()
        raise ValueError("; ".join(cause.rstrip(".") for cause in causes or [refusal]))
    joints = {name: index for index, name in enumerate(parsed.names) if index}
    return Reading(parsed, joints, _links(parsed))


def _links(parsed: Any) -> dict[str, LinkReading]:
    """Take Pinocchio's merged bodies apart: it keeps a welded link's inertia on the fixed joint."""
    frames = list(parsed.frames)
    remainder = [inertia.toDynamicParameters() for inertia in parsed.inertias]
    own: dict[str, Array] = {}
    bodies = [frame for frame in frames if frame.type == pin.FrameType.BODY]
    for frame in bodies:
        weld = frames[frame.parentFrame]
        if frame.parentFrame and weld.type == pin.FrameType.FIXED_JOINT:
            own[frame.name] = weld.inertia.toDynamicParameters()
            remainder[frame.parentJoint] -= frame.placement.act(weld.inertia).toDynamicParameters()
    return {
        frame.name: LinkReading(
            frame.parentJoint,
            frame.placement.copy(),
            own.get(frame.name, remainder[frame.parentJoint]),
        )
        for frame in bodies
    }
