"""The frozen description of a robot."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.model.defect import Defect
from robot_dynamics.model.inertia import Inertia, is_amount
from robot_dynamics.model.parts import ONE_AXIS_KINDS, Joint, Link, Payload
from robot_dynamics.model.pose import Triple, triple
from robot_dynamics.model.tree import Frame, Tree, build_tree, depth_first


@dataclass(frozen=True, repr=False)
class Model:
    """A robot's links and joints. It never changes: each `with_` method returns a new one.

    `links` and `source` stay as the file has them. Edits are kept beside them, so that each back
    end can read the file and apply the edits by itself.
    """

    name: str
    links: tuple[Link, ...]
    joints: tuple[Joint, ...]
    source: str
    """The URDF text: after xacro, or translated from MJCF."""
    origin: str = field(default="URDF text", compare=False)
    """Where the text came from, for messages."""
    gravity: Triple = (0.0, 0.0, -9.81)
    floating_base: bool = False
    payload: Payload | None = None
    _edited_links: tuple[Link, ...] = ()
    _reading_defects: tuple[Defect, ...] = field(default=(), compare=False)

    def __repr__(self) -> str:
        return f"<Model '{self.name}': nq={self.nq}, nv={self.nv}, {len(self.links)} links>"

    @cached_property
    def root(self) -> str:
        """The link that has no parent."""
        children = {joint.child for joint in self.joints}
        return next(link.name for link in self.links if link.name not in children)

    @cached_property
    def _link_inertias(self) -> dict[str, Inertia]:
        return {link.name: link.inertia for link in self.links + self._edited_links}

    def link_inertia(self, name: str) -> Inertia:
        """Return a link's own inertia in its own frame: as edited, and without the payload."""
        link_frame(self, name)
        return self._link_inertias[name]

    @cached_property
    def _tree(self) -> Tree:
        inertias = dict(self._link_inertias)
        if self.payload:
            inertias[self.payload.frame] += self.payload.inertia
        return build_tree(self.root, self.joints, inertias, self.floating_base)

    @property
    def nq(self) -> int:
        """The length of a configuration q."""
        return self._tree.nq

    @property
    def nv(self) -> int:
        """The length of a velocity, an acceleration or an effort."""
        return len(self._tree.velocity_names)

    @cached_property
    def _independent(self) -> tuple[Joint, ...]:
        joints = depth_first(self.root, self.joints)
        return tuple(j for j in joints if j.kind in ONE_AXIS_KINDS and not j.mimic)

    @property
    def joint_names(self) -> list[str]:
        """The one-axis joints that are no mimics, in the order of q and v.

        Floating and planar joints have coordinates too, but no motor, and are not listed.
        """
        return [joint.name for joint in self._independent]

    def joint(self, name: str) -> Joint:
        """Return the joint of that name, of any kind."""
        if name not in self._joints_by_name:
            hint = did_you_mean(name, [j.name for j in self.joints if j.kind != "fixed"])
            raise InputError(f"joint '{name}' is not in robot '{self.name}'. {hint}")
        return self._joints_by_name[name]

    @cached_property
    def _joints_by_name(self) -> dict[str, Joint]:
        return {joint.name: joint for joint in self.joints}

    def q_index(self, name: str) -> int:
        """Return where a joint's position starts in q."""
        v_index = self.v_index(name)
        return next(body.q_index for body in self._tree.bodies if body.v_index == v_index)

    def v_index(self, name: str) -> int:
        """Return where a joint's velocity starts in v."""
        joint = self.joint(name)
        if joint.kind == "fixed" or joint.mimic:
            why = f"mimics '{joint.mimic.joint}'" if joint.mimic else "is fixed"
            raise InputError(f"joint '{name}' of robot '{self.name}' {why}: it has no coordinate")
        return next(body.v_index for body in self._tree.bodies if body.joint == name)

    def _per_joint(self, attribute: str) -> Array:
        return np.array([getattr(joint, attribute) for joint in self._independent], dtype=float)

    @property
    def lower_limits(self) -> Array:
        """The lowest position of each of `joint_names`; -inf where there is none."""
        return self._per_joint("lower")

    @property
    def upper_limits(self) -> Array:
        """The highest position of each of `joint_names`; inf where there is none."""
        return self._per_joint("upper")

    @property
    def velocity_limits(self) -> Array:
        """The top speed of each of `joint_names`; inf where there is none."""
        return self._per_joint("velocity_limit")

    @property
    def effort_limits(self) -> Array:
        """The largest effort of each of `joint_names`; inf where there is none."""
        return self._per_joint("effort_limit")

    def _folded(self, attribute: str, power: int) -> Array:
        """Return a joint property with each mimic's added to its leader's, by virtual work."""
        totals = dict(zip(self.joint_names, self._per_joint(attribute), strict=True))
        for joint in self.joints:
            if joint.mimic:
                ratio = abs(joint.mimic.multiplier) ** power
                totals[joint.mimic.joint] += ratio * getattr(joint, attribute)
        return np.array(list(totals.values()), dtype=float)

    @property
    def damping(self) -> Array:
        """The viscous friction of each of `joint_names`, that of its mimics included."""
        return self._folded("damping", 2)

    @property
    def friction(self) -> Array:
        """The Coulomb friction of each of `joint_names`, that of its mimics included."""
        return self._folded("friction", 1)

    @property
    def body_names(self) -> list[str]:
        """The moving bodies, each named by its joint's child link. Fixed links are merged in."""
        return [body.link for body in self._tree.bodies]

    @property
    def inertial_parameters(self) -> Array:
        """The ten `Inertia.parameters` of each of `body_names`, one body after another."""
        return np.array([body.inertia.parameters for body in self._tree.bodies]).reshape(-1)

    def neutral(self) -> Array:
        """Return the configuration nearest to zero that is inside the limits."""
        q = np.zeros(self.nq)
        for body in self._tree.bodies:
            if body.kind == "floating":
                q[body.q_index + 6] = 1.0
            elif not (joint := self.joint(body.joint)).mimic:
                q[body.q_index] = min(max(0.0, joint.lower), joint.upper)
        return q

    def with_gravity(self, gravity: ArrayLike) -> Model:
        """Return this robot under another gravity, in m/s² in the world frame."""
        try:
            vector = triple(gravity)
            valid = all(math.isfinite(x) for x in vector)
        except (TypeError, ValueError):
            valid = False
        if not valid:
            raise InputError(f"gravity must be 3 finite numbers, as (0, 0, -9.81), not {gravity!r}")
        return replace(self, gravity=vector)

    def with_payload(self, inertia: Inertia | float, frame: str) -> Model:
        """Return this robot carrying `inertia` at a link, in place of any earlier payload.

        A plain number is a point mass, in kg, at the link's origin.
        """
        link_frame(self, frame)
        load = inertia if isinstance(inertia, Inertia) else Inertia(inertia)
        if load.mass < 0:
            raise InputError(f"a payload's mass cannot be negative: {load.mass} kg at '{frame}'")
        moments = load.principal_axes()[0]
        if moments[0] < -1e-4 * moments[2] - 1e-12:
            raise InputError(f"the payload at '{frame}' has a negative principal moment: {moments}")
        return replace(self, payload=Payload(frame, load))

    def with_link_inertias(self, inertias: Mapping[str, Inertia]) -> Model:
        """Return this robot with the named links' own inertias replaced."""
        edited = {link.name: link for link in self._edited_links}
        for name, inertia in inertias.items():
            link_frame(self, name)
            if not isinstance(inertia, Inertia):
                raise InputError(f"link '{name}': its inertia must be an Inertia, not {inertia!r}")
            if inertia.mass < 0:
                raise InputError(f"link '{name}': its mass cannot be negative: {inertia.mass} kg")
            edited[name] = Link(name, inertia)
        return replace(self, _edited_links=tuple(edited.values()))

    def with_rotor_inertia(self, inertia: Mapping[str, float]) -> Model:
        """Return this robot with rotors on the named joints: kg m² times the gear ratio squared."""
        return self._with_joint_values("rotor_inertia", inertia)

    def with_friction(
        self, coulomb: Mapping[str, float] | None = None, viscous: Mapping[str, float] | None = None
    ) -> Model:
        """Return this robot with the named joints' Coulomb and viscous friction replaced."""
        edited = self._with_joint_values("friction", {} if coulomb is None else coulomb)
        return edited._with_joint_values("damping", {} if viscous is None else viscous)

    def _with_joint_values(self, attribute: str, values: Mapping[str, float]) -> Model:
        if not isinstance(values, Mapping):
            raise InputError(f"give {attribute} by joint name, as a dict, not as {values!r}")
        joints = dict(self._joints_by_name)
        for name, value in values.items():
            joint = self.joint(name)
            if joint.kind not in ONE_AXIS_KINDS:
                raise InputError(f"joint '{name}' is {joint.kind}, so it takes no {attribute}")
            if not is_amount(value):
                raise InputError(f"{attribute} of joint '{name}' must be 0 or more, not {value}")
            joints[name] = replace(joint, **{attribute: float(value)})  # type: ignore[arg-type]
        return replace(self, joints=tuple(joints.values()))


# What follows is for the package alone, and so is no member of the public class.


def tree_of(model: Model) -> Tree:
    """Return the moving bodies, with fixed links, edits and the payload merged in."""
    return model._tree


def link_frame(model: Model, name: str) -> Frame:
    """Return where the link of that name sits in the tree. Every link is a frame."""
    frames = model._tree.frames
    if name not in frames:
        hint = did_you_mean(name, frames)
        raise InputError(f"frame '{name}' is not a link of robot '{model.name}'. {hint}")
    return frames[name]


def carrying(model: Model, load: Payload | None) -> Model:
    """Return the robot with this load too. Its own payload, such as a gripper, stays."""
    if load is None:
        return model
    return model.with_link_inertias({load.frame: model.link_inertia(load.frame) + load.inertia})


def edited_links_of(model: Model) -> tuple[Link, ...]:
    """Return the links whose inertias are no longer the file's."""
    return model._edited_links


def reading_defects_of(model: Model) -> tuple[Defect, ...]:
    """Return what the reader had to make good, such as a limit of zero."""
    return model._reading_defects


def require_model(given: object, taker: str) -> None:
    """Refuse anything but a model, as a robot's name is easily passed in its place."""
    if not isinstance(given, Model):
        raise InputError(f"{taker} takes a Model, not a {type(given).__name__}: use load_model")
