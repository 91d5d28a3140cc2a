"""What a URDF cannot say: closed loops, joints with no motor, and things to touch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.model.model import Model, link_frame
from robot_dynamics.model.pose import Triple

LOOP_KINDS = ("ball", "hinge", "weld")
_ORIGIN: Triple = (0.0, 0.0, 0.0)


def _check_numbers(owner: object, **shapes: tuple[int, ...]) -> None:
    """Store each named field as floats: an amount of 0 or more for the shape (), else a tuple."""
    for name, shape in shapes.items():
        given = getattr(owner, name)
        try:
            value = np.array(given, dtype=float)
            valid = value.shape == shape and np.isfinite(value).all() and (shape or value >= 0)
        except (TypeError, ValueError):
            valid = False
        if not valid:
            wanted = "3 finite numbers" if shape else "a number, 0 or more"
            kind = type(owner).__name__.lower()
            raise InputError(f"the {kind}'s '{name}' must be {wanted}, not {given!r}")
        object.__setattr__(owner, name, tuple(value.tolist()) if shape else float(value))


@dataclass(frozen=True)
class Plane:
    """A rigid half-space through `point`, in the world frame. `normal` points out of it."""

    normal: Triple = (0.0, 0.0, 1.0)
    point: Triple = _ORIGIN
    friction: float = 0.8

    def __post_init__(self) -> None:
        _check_numbers(self, normal=(3,), point=(3,), friction=())
        if not any(self.normal):
            raise InputError("the plane's 'normal' cannot be zero")


@dataclass(frozen=True)
class Sphere:
    """What touches the planes: a ball fixed to a link, or with no radius a point."""

    link: str
    center: Triple = _ORIGIN
    radius: float = 0.0

    def __post_init__(self) -> None:
        _check_numbers(self, center=(3,), radius=())


@dataclass(frozen=True)
class Anchor:
    """A frame fixed to a link, placed as a URDF origin is."""

    link: str
    xyz: Triple = _ORIGIN
    rpy: Triple = _ORIGIN

    def __post_init__(self) -> None:
        _check_numbers(self, xyz=(3,), rpy=(3,))


@dataclass(frozen=True)
class Loop:
    """The joint that was cut to make a tree. It keeps two anchors at one place.

    A `hinge` also keeps their `axis` in line, and a `weld` all their axes.
    """

    first: Anchor
    second: Anchor
    kind: str = "ball"
    axis: Triple = (0.0, 0.0, 1.0)

    def __post_init__(self) -> None:
        _check_numbers(self, axis=(3,))
        if self.kind not in LOOP_KINDS:
            raise InputError(f"no loop is a '{self.kind}'. {did_you_mean(self.kind, LOOP_KINDS)}")
        if not any(self.axis):
            raise InputError("the loop's 'axis' cannot be zero")


@dataclass(frozen=True)
class Scene:
    """Every sphere can touch every plane. `passive` joints have neither motor nor brake."""

    planes: tuple[Plane, ...] = ()
    spheres: tuple[Sphere, ...] = ()
    loops: tuple[Loop, ...] = ()
    passive: tuple[str, ...] = ()

    def check(self, model: Model) -> None:
        """Refuse a scene that does not fit this robot."""
        for sphere in self.spheres:
            link_frame(model, sphere.link)
        for name in self.passive:
            model.v_index(name)
        for loop in self.loops:
            if link_frame(model, loop.first.link).body == link_frame(model, loop.second.link).body:
                raise InputError(
                    f"the loop between '{loop.first.link}' and '{loop.second.link}' holds "
                    "nothing: no joint moves between those links"
                )
        if self.planes and not self.spheres:
            raise InputError("nothing can touch the planes: add spheres, as meshes do not collide")

    def require_tree(self, model: Model) -> None:
        """Refuse a closed loop, for whatever would give it the efforts of a tree."""
        if self.loops:
            raise InputError(
                f"robot '{model.name}' has a closed loop, and the controller and the observer know "
                "only trees. Drive its Plant from Python, with the inverse dynamics of ClosedLoops."
            )

    def actuated(self, model: Model) -> list[str]:
        """Return the joints that have a motor, in the model's order."""
        return [name for name in model.joint_names if name not in self.passive]
