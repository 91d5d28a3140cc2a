"""The kinematic tree that the algorithms walk: moving bodies, with fixed links merged in."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.parts import Joint
from robot_dynamics.model.pose import Pose, Triple, axes_around, triple

WORLD = -1
FLOATING_BASE = "floating_base"
_FLOATING_SPEEDS = ("vx", "vy", "vz", "wx", "wy", "wz")


@dataclass(frozen=True)
class Body:
    """A moving link with all that is welded to it. Its frame is that link's.

    A planar joint is three bodies, of which the first two are massless.
    """

    joint: str
    link: str
    parent: int
    kind: str
    """'revolute', 'prismatic' or 'floating'."""
    X_PJ: Pose
    """The joint's frame in the parent body's frame."""
    axis: Triple
    q_index: int
    v_index: int
    multiplier: float = 1.0
    offset: float = 0.0
    rotor_inertia: float = 0.0
    inertia: Inertia = Inertia()


@dataclass(frozen=True)
class Frame:
    """Where a link is: the body that carries it, or WORLD, and its pose on that body."""

    body: int
    X_BF: Pose


@dataclass(frozen=True)
class Tree:
    """Bodies with parents before children, each link's frame, and the coordinates' layout."""

    bodies: tuple[Body, ...]
    frames: Mapping[str, Frame]
    nq: int
    velocity_names: tuple[str, ...]


def depth_first(root: str, joints: Sequence[Joint]) -> Iterator[Joint]:
    """Yield the joints depth first, siblings sorted bytewise by name, as Pinocchio orders them."""
    children: dict[str, list[Joint]] = defaultdict(list)
    for joint in sorted(joints, key=lambda j: j.name.encode(), reverse=True):
        children[joint.parent].append(joint)
    stack = list(children[root])
    while stack:
        joint = stack.pop()
        yield joint
        stack += children[joint.child]


def _motions(joint: Joint) -> list[tuple[str, Triple]]:
    """Return the kind and axis of each body that a joint stands for."""
    if joint.kind == "fixed":
        return []
    if joint.kind == "planar":
        x, y, z = (triple(column) for column in zip(*axes_around(joint.axis), strict=True))
        return [("prismatic", x), ("prismatic", y), ("revolute", z)]
    return [("revolute" if joint.kind == "continuous" else joint.kind, joint.axis)]


def _velocity_names(joint: Joint) -> list[str]:
    if joint.kind == "fixed" or joint.mimic:
        return []
    suffixes = {"floating": _FLOATING_SPEEDS, "planar": ("x", "y", "angle")}.get(joint.kind)
    return [f"{joint.name}.{suffix}" for suffix in suffixes] if suffixes else [joint.name]


def build_tree(
    root: str, joints: Sequence[Joint], inertias: Mapping[str, Inertia], floating_base: bool
) -> Tree:
    """Return the tree of a checked description; `inertias` holds each link's own."""
    ordered = list(depth_first(root, joints))
    frames = {root: Frame(WORLD, Pose())}
    if floating_base:
        ordered.insert(0, Joint(FLOATING_BASE, "floating", root, root))

    starts: dict[str, tuple[int, int]] = {}
    names: list[str] = []
    nq = 0
    for joint in ordered:
        starts[joint.name] = (nq, len(names))
        names += (own := _velocity_names(joint))
        nq += len(own) + (joint.kind == "floating")

    bodies: list[Body] = []
    for joint in ordered:
        parent = frames[joint.parent]
        at = Frame(parent.body, parent.X_BF @ joint.origin)
        mimic = joint.mimic
        q_index, v_index = starts[mimic.joint if mimic else joint.name]
        coupling = (mimic.multiplier, mimic.offset) if mimic else (1.0, 0.0)
        for k, (kind, axis) in enumerate(_motions(joint)):
            place = (at.body, kind, at.X_BF, axis, q_index + k, v_index + k)
            bodies.append(Body(joint.name, joint.child, *place, *coupling, joint.rotor_inertia))
            at = Frame(len(bodies) - 1, Pose())
        frames[joint.child] = at

    for link, frame in frames.items():
        if frame.body != WORLD and inertias[link] != Body.inertia:
            body = bodies[frame.body]
            own_inertia = inertias[link].transformed(frame.X_BF)
            total = own_inertia if body.inertia == Body.inertia else body.inertia + own_inertia
            bodies[frame.body] = replace(body, inertia=total)
    return Tree(tuple(bodies), frames, nq, tuple(names))
