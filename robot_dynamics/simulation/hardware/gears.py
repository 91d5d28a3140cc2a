"""What lies between a motor and its link: friction, and perhaps a spring with backlash.

A flexible gear is one more joint, on the motor's axis, whose position is the gear's twist. So the
solver treats springs, friction, stops and contacts together, and no stiffness can blow up. At a
twist x, with a gap b, the gear gives -k (x - clamp(x, -b/2, b/2)) - d x'.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.model.parts import Joint, Link
from robot_dynamics.simulation.hardware.imperfections import Imperfections, joint_amounts
from robot_dynamics.simulation.physics.mechanics import Mechanics

_DAMPING_RATIO = 0.03
# The speed over which stiction fades, in rad/s and in m/s.
_STICTION_SPEED, _SLIDING_STICTION_SPEED = 0.02, 0.005


def _twist(name: str) -> str:
    return f"{name} (its gear)"


class Gears:
    """Maps a robot to its `geared` model, which is the robot itself while all gears are rigid."""

    def __init__(self, model: Model, actuated: Sequence[str], imperfections: Imperfections) -> None:
        self._model, self._imperfections, names = model, imperfections, model.joint_names
        stiffness, backlash, rotors = (
            dict(zip(names, joint_amounts(imperfections, amount, model), strict=True))
            for amount in ("gear_stiffness", "backlash", "rotor_inertia")
        )
        for name in actuated:
            if backlash[name] and not stiffness[name]:
                raise InputError(f"joint '{name}' has 'backlash', which needs a 'gear_stiffness'")
            if stiffness[name] and not rotors[name] + model.joint(name).rotor_inertia:
                raise InputError(
                    f"joint '{name}' has a 'gear_stiffness', but its motor has no inertia: give it "
                    "a 'rotor_inertia', or start from the geared preset"
                )
        self._springs = {j: (stiffness[j], backlash[j] / 2) for j in actuated if stiffness[j]}
        self.geared = geared = self.fitted_to(model)
        # Coordinates are in depth-first order, so each twist comes right after its motor.
        self._q_twists = np.array(sorted(geared.q_index(_twist(j)) for j in self._springs), int)
        self._v_twists = np.array(sorted(geared.v_index(_twist(j)) for j in self._springs), int)

    def fitted_to(self, model: Model) -> Model:
        """Return the geared model of this robot, with whatever inertias it has."""
        if not self._springs:
            return model
        joints = {joint.name: joint for joint in model.joints}
        for name in self._springs:
            motor, gear = joints[name], _twist(name)
            kind = "prismatic" if motor.kind == "prismatic" else "continuous"
            joints[name] = replace(motor, child=gear)
            joints[gear] = Joint(gear, kind, gear, motor.child, axis=motor.axis)
        shafts = tuple(Link(_twist(name)) for name in self._springs)
        return replace(model, links=model.links + shafts, joints=tuple(joints.values()))

    def link_side(self, x: Array, is_velocity: bool = False) -> Array:
        """Return a copy of the geared model's q or v as the robot's own: where its links are."""
        twists = self._v_twists if is_velocity else self._q_twists
        if not twists.size:
            return x.copy()
        total = x.copy()
        total[twists - 1] += x[twists]
        return np.delete(total, twists)

    def motor_side(self, q: Array) -> Array:
        """Return the geared model's q as the robot's own, as the encoders have it."""
        return np.delete(q, self._q_twists) if self._springs else q

    def untwisted(self, x: Array, is_velocity: bool = False) -> Array:
        """Return the robot's q, v or efforts as the geared model's, with zeros for the twists."""
        twists = self._v_twists if is_velocity else self._q_twists
        return np.insert(x, twists - np.arange(len(twists)), 0.0) if twists.size else x

    def install(self, mechanics: Mechanics, q0: Array, v0: Array) -> None:
        """Write friction and springs into the settings, and start with the links' weight borne."""
        geared, settings = mechanics.dynamics.model, mechanics.settings
        for column in settings:
            column[:] = 0
        settings.damping[:], settings.friction[:] = geared.damping, geared.friction
        slides = [geared.joint(name).kind == "prismatic" for name in geared.joint_names]
        settings.stiction_speed[:] = np.where(slides, _SLIDING_STICTION_SPEED, _STICTION_SPEED)
        own = [geared.joint_names.index(name) for name in self._model.joint_names]
        settings.stiction[own] = joint_amounts(self._imperfections, "stiction", self._model)
        settings.load_friction[own] = joint_amounts(
            self._imperfections, "load_friction", self._model
        )

        q, v = self.untwisted(q0), self.untwisted(v0, is_velocity=True)
        if self._springs:
            weight, M = mechanics.dynamics.gravity_torque(q), mechanics.dynamics.mass_matrix(q)
        for name, (stiffness, play) in self._springs.items():
            joint, j = geared.joint_names.index(_twist(name)), geared.v_index(_twist(name))
            settings.stiffness[joint] = stiffness
            settings.damping[joint] = 2 * _DAMPING_RATIO * np.sqrt(stiffness * M[j, j])
            # Inside the gap, a servo of the opposite stiffness cancels the spring.
            settings.kp[joint] = -stiffness
            settings.least_effort[joint] = -stiffness * play
            settings.most_effort[joint] = stiffness * play
            q[geared.q_index(_twist(name))] = -weight[j] / stiffness - np.sign(weight[j]) * play
        mechanics.place(q, v)
