"""One time step of smooth motion under a held effort, over any scalar."""

from __future__ import annotations

from dataclasses import replace

from robot_dynamics.compiler.scalar import Scalar
from robot_dynamics.featherstone.configuration import configuration_rate, normalised
from robot_dynamics.featherstone.forward_dynamics import forward_dynamics
from robot_dynamics.featherstone.mechanism import Mechanism, Vector
from robot_dynamics.simulation.physics.runge_kutta import runge_kutta

State = tuple[Vector, Vector]


def _ahead(x: Vector, h: Scalar, rate: Vector) -> list[Scalar]:
    return [value + h * change for value, change in zip(x, rate, strict=True)]


def _damped(tau: Vector, damping: Vector, v: Vector) -> list[Scalar]:
    return [effort - d * speed for effort, d, speed in zip(tau, damping, v, strict=True)]


def rk4(
    mechanism: Mechanism, q: Vector, v: Vector, tau: Vector, dt: Vector, damping: Vector
) -> State:
    """Return the state after a Runge-Kutta step of M a + C v + g = tau - D v."""

    def acceleration(q: Vector, v: Vector) -> Vector:
        return forward_dynamics(mechanism, q, v, _damped(tau, damping, v))

    return runge_kutta(mechanism, q, v, acceleration(q, v), acceleration, dt[0])


def semi_implicit_euler(
    mechanism: Mechanism, q: Vector, v: Vector, tau: Vector, dt: Vector, damping: Vector
) -> State:
    """Return the state after a step of v, then of q with the new v.

        v⁺ = v + h (M + h D)⁻¹ (tau - D v - C v - g),   q⁺ = q + h v⁺

    The damping D acts on the new v, and so is stable however stiff.
    """
    h = dt[0]
    heavier = replace(mechanism, rotor_inertia=tuple(_ahead(mechanism.rotor_inertia, h, damping)))
    v_next = _ahead(v, h, forward_dynamics(heavier, q, v, _damped(tau, damping, v)))
    return normalised(mechanism, _ahead(q, h, configuration_rate(mechanism, q, v_next))), v_next
