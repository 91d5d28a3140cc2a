"""Damping, friction, stops and servos, as laws for the solver. None of them can blow up."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.linalg import dot
from robot_dynamics.compiler.scalar import clamp, maximum, select
from robot_dynamics.simulation.physics.gauss_seidel import JointLaw, chunks


class JointSetting(NamedTuple):
    """What acts on one joint besides its held effort. A brake is `lower` equal to `upper`.

    The servo gives kp (position - q) + kd (velocity - v), and with the motor's held effort stays
    within its two bounds. A spring gives -stiffness q. Coulomb friction is

        (friction + load_friction |load|) (1 + stiction exp(-(v / stiction_speed)²)).
    """

    lower: Any
    upper: Any
    damping: Any
    friction: Any
    load_friction: Any
    stiction: Any
    stiction_speed: Any
    stiffness: Any
    kp: Any
    kd: Any
    position: Any
    velocity: Any
    least_effort: Any
    most_effort: Any


def joint_law(s: JointSetting, q: Any, v: Any, w: Any, load: Any, held: Any, h: Any) -> JointLaw:
    """Return the law for a step h of a joint at (q, v), whose inverse inertia is w.

    Viscous terms act on (1 - θ) v + θ v⁺. With z the step over their time constant and
    θ = (1 + z) / (2 + z), speed decays by 1 / (1 + z + z²/2) in a step: right to second order
    for gentle damping, and without ringing however stiff it is.
    """
    z = h * w * (s.damping + s.kd)
    theta = (1 + z) / (2 + z)
    before = (1 - theta) * v
    # exp(-x) is the limit of (1 + x/n)⁻ⁿ, and n = 64 is within 0.005 of it.
    creep = v / s.stiction_speed
    at_rest = 1 / (1 + creep * creep / 64)
    for _ in range(6):
        at_rest *= at_rest
    coulomb = (s.friction + s.load_friction * abs(load)) * (1 + s.stiction * at_rest)
    return JointLaw(
        slowest=(s.lower - q) / h,
        fastest=(s.upper - q) / h,
        friction=h * coulomb,
        drag=h * (s.damping * theta + s.stiffness * h / 2),
        drag_bias=-h * (s.damping * before + s.stiffness * q),
        servo_gain=h * (s.kd * theta + s.kp * h / 2),
        servo_bias=h * (s.kp * (s.position - q) + s.kd * (s.velocity - before)),
        servo_low=h * (s.least_effort - held),
        servo_high=h * (s.most_effort - held),
    )


class JointKernels(NamedTuple):
    """The per-joint arithmetic of a step."""

    begin: Any
    """(q, v, a, W, impulses, load, held, settings, [h]) -> the laws, and v after an Euler step."""
    hold: Any
    """(v0, v, impulses, tau, [h]) -> the acceleration, and tau with the impulses spread over h."""
    project: Any
    """(q0, v0, speeds, q, settings) -> q inside the limits, and at q0 where a joint stuck."""
    stick: Any
    """(v, speeds) -> v, exactly zero where a joint sticks."""
    violations: Any
    """(q, v, other, settings) -> how far the joints are past their limits, and Σ|v - other|."""


def joint_functions(nv: int, joints: Sequence[tuple[int, int]]) -> JointKernels:
    """Return the arithmetic over any scalar, for joints given by their indices in q and in v."""
    size = len(JointSetting._fields)

    def each(settings: Sequence[Any]) -> list[tuple[int, int, JointSetting]]:
        rows = chunks(settings, size)
        return [(i, j, JointSetting(*row)) for (i, j), row in zip(joints, rows, strict=True)]

    def begin(*arguments: Any) -> Any:
        q, v, a, W, impulses, load, held, settings, (h,) = arguments
        rows = chunks(W, nv)
        laws = [
            x
            for i, j, s in each(settings)
            for x in joint_law(s, q[i], v[j], rows[j][j], load[j], held[j], h)
        ]
        kicks = [dot([row[j] for _, j in joints], impulses) for row in rows]
        return laws, [v[j] + h * a[j] + kicks[j] for j in range(nv)]

    def hold(v0: Any, v: Any, impulses: Any, tau: Any, step: Any) -> Any:
        total, h = list(tau), step[0]
        for (_, j), impulse in zip(joints, impulses, strict=True):
            total[j] += impulse / h
        return [(after - before) / h for before, after in zip(v0, v, strict=True)], total

    def project(q0: Any, v0: Any, speeds: Any, q: Any, settings: Any) -> Any:
        projected = list(q)
        for (i, j, s), speed in zip(each(settings), speeds, strict=True):
            projected[i] = clamp(select(abs(v0[j]) + abs(speed), q[i], q0[i]), s.lower, s.upper)
        return projected

    def stick(v: Any, speeds: Any) -> Any:
        stuck = list(v)
        for (_, j), speed in zip(joints, speeds, strict=True):
            stuck[j] = select(abs(speed), v[j], 0.0)
        return stuck

    def violations(q: Any, v: Any, other: Any, settings: Any) -> Any:
        past = [maximum(maximum(s.lower - q[i], q[i] - s.upper), 0.0) for i, _, s in each(settings)]
        return [sum(past, 0.0), sum((abs(x - y) for x, y in zip(v, other, strict=True)), 0.0)]

    return JointKernels(begin, hold, project, stick, violations)


@lru_cache(maxsize=32)
def joint_kernels(nq: int, nv: int, joints: tuple[tuple[int, int], ...]) -> JointKernels:
    """Return `joint_functions`, compiled."""
    begin, hold, project, stick, violations = joint_functions(nv, joints)
    n = len(joints)
    state, settings = {"q": nq, "v": nv}, {"settings": len(JointSetting._fields) * n}
    forces = {"a": nv, "W": nv * nv, "impulses": n, "load": nv, "held": nv}
    return JointKernels(
        compile_kernel(begin, {**state, **forces, **settings, "h": 1}),
        compile_kernel(hold, {"v0": nv, "v": nv, "impulses": n, "tau": nv, "h": 1}),
        compile_kernel(project, {"q0": nq, "v0": nv, "speeds": n, "q": nq, **settings}),
        compile_kernel(stick, {"v": nv, "speeds": n}),
        compile_kernel(violations, {**state, "other": nv, **settings}),
    )
