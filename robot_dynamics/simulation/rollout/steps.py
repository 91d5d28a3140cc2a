"""One time step of smooth motion under a held effort, over any scalar."""

from __future__ import annotations

from dataclasses import replace

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.configuration import configuration_rate, normalised
from robot_dynamics.featherstone.forward_dynamics import forward_dynamics
from robot_dynamics.featherstone.mechanism import Mechanism, Vector

State = tuple[list[Scalar], list[Scalar]]


def _ahead(x: Vector, h: Scalar, rate: Vector) -> list[Scalar]:
    return [value + h * change for value, change in zip(x, rate, strict=True)]


def _damped(tau: Vector, damping: Vector, v: Vector) -> list[Scalar]:
    return [effort - d * speed for effort, d, speed in zip(tau, damping, v, strict=True)]


def rk4(
    mechanism: Mechanism, q: Vector, v: Vector, tau: Vector, dt: Vector, damping: Vector
) -> State:
    """Return the state after the classical fourth-order Runge-Kutta step."""
    h, nq, start = dt[0], mechanism.nq, [*q, *v]

    def rate(x: Vector) -> list[Scalar]:
        q, v = x[:nq], x[nq:]
        a = forward_dynamics(mechanism, q, v, _damped(tau, damping, v))
        return [*configuration_rate(mechanism, q, v), *a]

    k1 = rate(start)
    k2 = rate(_ahead(start, h / 2, k1))
    k3 = rate(_ahead(start, h / 2, k2))
    k4 = rate(_ahead(start, h, k3))
    slope = [a + 2 * (b + c) + d for a, b, c, d in zip(k1, k2, k3, k4, strict=True)]
    end = _ahead(start, h / 6, slope)
    return normalised(mechanism, end[:nq]), end[nq:]


def semi_implicit_euler(
    mechanism: Mechanism, q: Vector, v: Vector, tau: Vector, dt: Vector, damping: Vector
) -> State:
    """Return the state after a step of v, then of q with the new v.

    Damping acts on the new v, which adds h D to the mass matrix and is stable however stiff.
    """
    h = dt[0]
    heavier = replace(mechanism, rotor_inertia=tuple(_ahead(mechanism.rotor_inertia, h, damping)))
    v_next = _ahead(v, h, forward_dynamics(heavier, q, v, _damped(tau, damping, v)))
    return normalised(mechanism, _ahead(q, h, configuration_rate(mechanism, q, v_next))), v_next
