"""How a configuration q moves with a velocity v. But for floating joints, q' = v."""

from __future__ import annotations

from robot_dynamics.compiler.scalar import Scalar, cos, maximum, select, sin, sqrt
from robot_dynamics.featherstone.mechanism import Mechanism, Vector
from robot_dynamics.featherstone.rotations import rotation_of_quaternion
from robot_dynamics.featherstone.spatial import Motion
from robot_dynamics.featherstone.vectors import Vec3

SMALL_ANGLE = 0.02
"""Below it, in rad, a short series beats a difference of nearly equal numbers."""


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


def integrate(mechanism: Mechanism, q: Vector, v: Vector) -> list[Scalar]:
    """Return where v, held for one second, takes q: q + v, or X exp(V) for a floating joint."""
    result = normalised(mechanism, q)
    for body in mechanism.bodies:
        at = body.q_index
        if body.kind == "floating":
            position, quaternion = Vec3(*q[at : at + 3]), result[at + 3 : at + 7]
            u, w = Vec3(*quaternion[:3]), quaternion[3]
            shift, du, dw = _exp(body.motion(v))
            position += rotation_of_quaternion(quaternion).times(shift)
            result[at : at + 7] = [*position, *(du * w + u * dw + u.cross(du)), w * dw - u.dot(du)]
        else:
            result[at] = q[at] + v[body.v_index]
    return result


def _exp(twist: Motion) -> tuple[Vec3, Vec3, Scalar]:
    """Return SE(3)'s exponential: the translation, and the quaternion's vector and real parts.

    With θ = |ω|, the translation is v + (1 - cos θ) / θ² ω × v + (θ - sin θ) / θ³ ω × (ω × v).
    """
    w, v = twist.angular, twist.linear
    square = w.dot(w)
    angle = sqrt(square)
    is_small, safe = SMALL_ANGLE - angle, maximum(angle, SMALL_ANGLE)
    half_sinc = select(is_small, 1 - square / 24 + square * square / 1920, 2 * sin(safe / 2) / safe)
    cubic = select(is_small, 1 / 6 - square / 120, (safe - sin(safe)) / (safe * safe * safe))
    shift = v + w.cross(v * (half_sinc * half_sinc / 2) + w.cross(v) * cubic)
    return shift, w * (half_sinc / 2), cos(angle / 2)
