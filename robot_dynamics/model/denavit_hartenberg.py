"""Models from Denavit-Hartenberg tables."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from numpy.typing import ArrayLike

from robot_dynamics.errors import InputError
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model
from robot_dynamics.model.parts import Joint, Link
from robot_dynamics.model.pose import Pose
from robot_dynamics.model.urdf.reader import read_urdf
from robot_dynamics.model.urdf.writer import urdf_of_parts

# Wider than a turn, an angle is almost surely in degrees.
_MAX_ANGLE = 2 * math.pi + 1e-3


@dataclass(frozen=True, kw_only=True)
class DHLink:
    """A row of a table, in m and rad. The joint's position adds to `theta`, or if prismatic to `d`.

    `inertia` is given in the row's own DH frame. In a modified table, `a` and `alpha` are those
    that the books number i-1.
    """

    a: float = 0.0
    alpha: float = 0.0
    d: float = 0.0
    theta: float = 0.0
    prismatic: bool = False
    inertia: Inertia = field(default_factory=Inertia)
    limits: tuple[float, float] | None = None
    velocity_limit: float = math.inf
    effort_limit: float = math.inf


def model_from_dh(
    table: Sequence[DHLink],
    modified: bool = False,
    name: str = "robot",
    gravity: ArrayLike = (0, 0, -9.81),
) -> Model:
    """Return the arm of a standard table, or of a modified (Craig's) one.

    A standard row is Rz(theta) Tz(d) Tx(a) Rx(alpha), and a modified one Rx(alpha) Tx(a) Rz(theta)
    Tz(d). The joints are joint1 to jointN. Links link0 to linkN are the DH frames, and tool0 is
    the last of them.
    """
    if not table:
        raise InputError("a DH table needs at least one row")
    links, joints = [Link("link0")], []
    for i, row in enumerate(table, 1):
        _check(row, f"row {i} of the DH table")
        along_x = Pose.from_xyz_rpy((row.a, 0, 0), (row.alpha, 0, 0))
        along_z = Pose.from_xyz_rpy((0, 0, row.d), (0, 0, row.theta))
        kind = "prismatic" if row.prismatic else "revolute" if row.limits else "continuous"
        # A standard frame lies at the far end of its link, and URDF moves the near end.
        moved, origin = (f"link{i}", along_x @ along_z) if modified else (f"link{i}_axis", along_z)
        lower, upper = row.limits or (-math.inf, math.inf)
        limits = (lower, upper, row.velocity_limit, row.effort_limit)
        joints.append(Joint(f"joint{i}", kind, f"link{i - 1}", moved, origin, (0, 0, 1), *limits))
        if not modified:
            links.append(Link(moved))
            joints.append(Joint(f"link{i}_joint", "fixed", moved, f"link{i}", along_x))
        links.append(Link(f"link{i}", row.inertia))
    links.append(Link("tool0"))
    joints.append(Joint("tool0_joint", "fixed", f"link{len(table)}", "tool0"))
    model = read_urdf(urdf_of_parts(name, links, joints), "the DH table's URDF")
    return model.with_gravity(gravity)


def _check(row: DHLink, where: str) -> None:
    if not isinstance(row, DHLink):
        raise InputError(f"{where} must be a DHLink(a=..., alpha=..., d=..., theta=...), not {row}")
    for key in ("a", "alpha", "d", "theta"):
        value = getattr(row, key)
        if not _is_finite(value):
            raise InputError(f"{where}: {key} must be a finite number, not {value!r}")
        if key in ("alpha", "theta") and abs(value) > _MAX_ANGLE:
            raise InputError(f"{where}: {key} = {value} looks like degrees. Give radians.")
    if not isinstance(row.inertia, Inertia) or row.inertia.mass < 0:
        raise InputError(f"{where}: inertia must be an Inertia with a mass of 0 or more")
    limits = row.limits
    if limits is not None and not (
        isinstance(limits, tuple | list)
        and len(limits) == 2
        and all(map(_is_finite, limits))
        and limits[0] < limits[1]
    ):
        raise InputError(f"{where}: limits must be a finite (lower, upper), not {limits}")
    for key in ("velocity_limit", "effort_limit"):
        if (value := getattr(row, key)) != math.inf and not (_is_finite(value) and value > 0):
            raise InputError(f"{where}: {key} must be above 0, not {value!r}")


def _is_finite(value: float) -> bool:
    try:
        return math.isfinite(value)
    except TypeError:
        return False
