"""How a configuration q moves with a velocity v. But for floating joints, q' = v."""

from __future__ import annotations

from robot_dynamics.compiler.scalar import Scalar, sqrt
from robot_dynamics.featherstone.mechanism import Mechanism, Vector
from robot_dynamics.featherstone.rotations import rotation_of_quaternion
from robot_dynamics.featherstone.vectors import Vec3


def configuration_rate(mechanism: Mechanism, q: Vector, v: Vector) -> list[Scalar]:
    """Return dq/dt. A floating joint has p' = R v and, for its quaternion, Q' = ½ Q (ω, 0)."""
    rate: list[Scalar] = [0] * mechanism.nq
    for body in mechanism.bodies:
        at = body.q_index
        if body.kind == "floating":
            V, quaternion = body.motion(v), q[at + 3 : at + 7]
            u, w, half = Vec3(*quaternion[:3]), quaternion[3], V.angular * 0.5
            linear = rotation_of_quaternion(quaternion).times(V.linear)
            rate[at : at + 7] = [*linear, *(half * w + u.cross(half)), -u.dot(half)]
        else:
            rate[at] = v[body.v_index]
    return rate


def normalised(mechanism: Mechanism, q: Vector) -> list[Scalar]:
    """Return q with each quaternion scaled to unit length."""
    result = list(q)
    for body in mechanism.bodies:
        if body.kind == "floating":
            part = slice(body.q_index + 3, body.q_index + 7)
            scale = 1 / sqrt(sum(x * x for x in q[part]))
            result[part] = [x * scale for x in q[part]]
    return result
