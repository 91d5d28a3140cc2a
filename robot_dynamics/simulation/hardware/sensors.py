"""Encoders and effort sensors: noise, then quantisation."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.scalar import clamp, select
from robot_dynamics.model.model import Model
from robot_dynamics.simulation.hardware.imperfections import Imperfections, joint_amounts
from robot_dynamics.simulation.hardware.motors import Motors
from robot_dynamics.simulation.physics.gauss_seidel import chunks
from robot_dynamics.simulation.physics.mechanics import Mechanics

# Adding this to a double leaves no bit for a fraction, and so rounds to the nearest whole number.
_ROUNDER = 1.5 * 2.0**52
_READINGS_PER_DRAW = 64

Places = tuple[tuple[int, int, int], ...]
"""Each sensor's index in q, in v, and among the joints of the mechanics."""


class Reading(NamedTuple):
    """What the sensors say at one instant, for each of the model's `joint_names`."""

    time: float
    position: Array
    velocity: Array
    effort: Array
    """What the motor or the brake gave over the last step."""


class _Sensor(NamedTuple):
    position_noise: Any
    velocity_noise: Any
    effort_noise: Any
    position_resolution: Any
    velocity_lag: Any
    lower: Any
    upper: Any
    effort_unit: Any


def _sensors(constants: Any) -> list[_Sensor]:
    return [_Sensor(*row) for row in chunks(constants, len(_Sensor._fields))]


def _quantised(position: Any, count: Any) -> Any:
    return select(count, (position / (count + 1e-300) + _ROUNDER - _ROUNDER) * count, position)


def differenced(places: Places, q: Any, state: Any, constants: Any, step: Any) -> list[Any]:
    """Return each encoder's position and its lagged rate, a step after `state`, over any scalar.

    rate⁺ = (velocity_lag rate + position⁺ - position) / (velocity_lag + h), with whole counts.
    """
    after, h = [], step[0]
    for (i, _, _), (last, rate), s in zip(
        places, chunks(state, 2), _sensors(constants), strict=True
    ):
        position = _quantised(q[i], s.position_resolution)
        after += [position, rate + (position - last - rate * h) / (h + s.velocity_lag)]
    return after


def _measured(places: Places, *arguments: Any) -> tuple[Any, ...]:
    q, v, impulses, servos, motors, brakes, state, draws, constants, (h,) = arguments
    positions, velocities, efforts = [], [], []
    for k, ((i, j, joint), s) in enumerate(zip(places, _sensors(constants), strict=True)):
        noise = [x * draw for x, draw in zip(s[:3], draws[k :: len(places)], strict=True)]
        positions.append(
            clamp(_quantised(q[i] + noise[0], s.position_resolution), s.lower, s.upper)
        )
        velocities.append(select(s.velocity_lag, state[2 * k + 1], v[j]) + noise[1])
        effort = select(brakes[joint], impulses[joint], servos[joint]) / h + motors[j]
        efforts.append(effort / s.effort_unit + noise[2])
    return positions, velocities, efforts


@lru_cache(maxsize=32)
def _kernels(places: Places, nq: int, nv: int, joints: int, impulses: int) -> tuple[Any, Any]:
    n = len(places)
    truth = {"q": nq, "v": nv, "impulses": impulses, "servos": joints, "motors": nv}
    fixed = {"constants": len(_Sensor._fields) * n, "h": 1}
    sizes = {**truth, "brakes": joints, "state": 2 * n, "draws": 3 * n, **fixed}
    return (
        compile_kernel(partial(_measured, places), sizes),
        compile_kernel(partial(differenced, places), {"q": nq, "state": 2 * n, **fixed}),
    )


class Sensors:
    """A measured position is never outside the joint's limits, as planners refuse such a start.

    The encoders are on the motors' side of the gears.
    """

    def __init__(
        self,
        model: Model,
        commanded: Sequence[str],
        mechanics: Mechanics,
        motors: Motors,
        imperfections: Imperfections,
        dt: float,
        rng: np.random.Generator,
    ) -> None:
        names, geared = model.joint_names, mechanics.dynamics.model
        self._mechanics, self._motors, self._rng, self._h = mechanics, motors, rng, np.array([dt])
        self.places = tuple(
            (geared.q_index(name), geared.v_index(name), geared.joint_names.index(name))
            for name in names
        )
        units = np.ones(len(names))
        units[[names.index(name) for name in commanded]] = motors.scale
        amounts = [joint_amounts(imperfections, name, model) for name in _Sensor._fields[:5]]
        sensors = _Sensor._make([*amounts, model.lower_limits, model.upper_limits, units])
        self.constants = np.column_stack(sensors).reshape(-1)
        self._is_noisy, self._draws = bool(np.any(sensors[:3])), list[Array]()
        self._measure, self._difference = _kernels(
            self.places, geared.nq, geared.nv, len(geared.joint_names), len(mechanics.impulses)
        )
        self.state = np.zeros(2 * len(names))
        self.step()
        self.state[1::2] = [mechanics.v[j] for _, j, _ in self.places]

    def step(self) -> None:
        """Follow the step that the mechanics have taken."""
        self.state = self._difference(self._mechanics.q, self.state, self.constants, self._h)

    def measure(self, time: float, brakes: Array) -> Reading:
        """Return a reading of the present state. `brakes` is 1 for each joint that is braked."""
        if not self._draws:
            shape = (_READINGS_PER_DRAW, 3 * len(self.places))
            draws = self._rng.standard_normal(shape) if self._is_noisy else np.zeros(shape)
            self._draws = list(draws[::-1])
        truth = self._mechanics
        position, velocity, effort = self._measure(
            truth.q,
            truth.v,
            truth.impulses,
            truth.servo_impulses,
            self._motors.efforts,
            brakes,
            self.state,
            self._draws.pop(),
            self.constants,
            self._h,
        )
        return tuple.__new__(Reading, (time, position, velocity, effort))  # half the cost
