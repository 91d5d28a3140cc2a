"""From a command to the effort at a joint: the driver's profile, then the motor's imperfections."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.scalar import clamp
from robot_dynamics.control.core.hardware import PROFILES
from robot_dynamics.errors import InputError, did_you_mean
from robot_dynamics.model.model import Model
from robot_dynamics.simulation.hardware.imperfections import Imperfections, PerJoint, joint_amounts
from robot_dynamics.simulation.physics.gauss_seidel import chunks
from robot_dynamics.simulation.vectors import finite_vector


@dataclass(frozen=True)
class Hardware:
    """The driver that the plant plays. A `PerJoint` here is one number for each commanded joint."""

    profile: str = "effort"
    effort_scale: PerJoint = 1.0
    """N m for each unit that is commanded or reported."""
    torque_rate_limit: PerJoint | None = None
    """In N m/s; the profile's own by default."""
    firmware_knows_payload: bool = False
    motor_kp: PerJoint | None = None
    motor_kd: PerJoint | None = None

    def __post_init__(self) -> None:
        if self.profile not in PROFILES:
            hint = did_you_mean(self.profile, PROFILES)
            raise InputError(f"there is no hardware profile '{self.profile}'. {hint}")

    def per_joint(self, name: str, count: int, default: Array | float) -> Array:
        """Return a setting for each commanded joint."""
        if (given := getattr(self, name)) is None:
            return np.full(count, default, dtype=float)
        values = finite_vector(given if np.ndim(given) else [given] * count, count, name)
        if name == "effort_scale" and not values.all():
            raise InputError(f"{name} cannot be zero")
        if name != "effort_scale" and (values < 0).any():
            raise InputError(f"{name} cannot be negative: {values.tolist()}")
        return values


def respond(
    rows: Sequence[int], commands: Any, gravity: Any, state: Any, constants: Any
) -> tuple[list[Any], list[Any]]:
    """Return the mean effort on each coordinate over a step, and the next state, over any scalar.

        ramp⁺ = scale command, but within rate_limit h of ramp
        wanted = gain (ramp⁺ + gravity), but within ±limit
        motor_lag effort' = wanted - effort,   solved exactly over the step

    `rows` are the motors' coordinates, and `gravity` is what the firmware adds on each coordinate.
    """
    efforts, after = [0.0] * len(gravity), []
    for row, command, (ramp, effort), (scale, max_change, at_end, on_average, gain, limit) in zip(
        rows, commands, chunks(state, 2), chunks(constants, 6), strict=True
    ):
        ramp = clamp(scale * command, ramp - max_change, ramp + max_change)
        wanted = clamp(gain * (ramp + gravity[row]), -limit, limit)
        efforts[row] = wanted + on_average * (effort - wanted)
        after += [ramp, wanted + at_end * (effort - wanted)]
    return efforts, after


@lru_cache(maxsize=32)
def _kernel(rows: tuple[int, ...], nv: int) -> Any:
    n = len(rows)
    sizes = {"commands": n, "gravity": nv, "state": 2 * n, "constants": 6 * n}
    return compile_kernel(partial(respond, rows), sizes)


class Motors:
    """The commanded joints' motors. In order: scale, rate limit, gravity, gain, saturation, lag."""

    def __init__(
        self,
        model: Model,
        commanded: Sequence[str],
        geared: Model,
        hardware: Hardware,
        imperfections: Imperfections,
        dt: float,
        rng: np.random.Generator,
    ) -> None:
        n, own = len(commanded), [model.joint_names.index(name) for name in commanded]
        self.rows = tuple(geared.v_index(name) for name in commanded)
        self.scale = hardware.per_joint("effort_scale", n, 1.0)
        saturation = joint_amounts(imperfections, "saturation", model)[own]
        self.limits = model.effort_limits[own] * saturation.clip(1e-12)
        rate = hardware.per_joint("torque_rate_limit", n, PROFILES[hardware.profile].rate_limit)
        gain = 1 + joint_amounts(imperfections, "gain_error", model)[own] * rng.uniform(-1, 1, n)
        # What is left of a first-order lag's error at the end of a step, and on average over it.
        lag = joint_amounts(imperfections, "motor_lag", model)[own] / dt
        at_end = np.exp(-1 / np.maximum(lag, 1e-3))
        columns = [self.scale, rate * dt, at_end, lag * (1 - at_end), gain, self.limits]
        self.constants = np.column_stack(columns).reshape(-1)
        instant = [self.scale, np.full(n, math.inf), np.zeros(n), np.zeros(n), gain, self.limits]
        self._instant = np.column_stack(instant).reshape(-1)
        self._respond, self.state = _kernel(self.rows, geared.nv), np.zeros(2 * n)
        self.efforts = np.zeros(geared.nv)
        """The mean over the last step, on each coordinate of the geared model."""

    def preload(self, command: Array, gravity: Array) -> None:
        """Build up the effort at once, as a drive does before it opens its brake."""
        self.state = self._respond(command, gravity, self.state, self._instant)[1]

    def step(self, command: Array, gravity: Array) -> None:
        """Set `efforts` for the next step. `gravity` is what the firmware adds."""
        self.efforts, self.state = self._respond(command, gravity, self.state, self.constants)
