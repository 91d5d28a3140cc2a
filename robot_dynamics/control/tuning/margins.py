"""The stiffest gains that the measured response allows, with a margin of 6 dB.

A motor and its encoder sit together, so the arm is passive, and only feedback that lags can make it
ring. At every frequency where the feedback does lag, each eigenvalue of the loop is kept to the
right of -1/2: twice the gains would still be stable. Nothing has to ring to find this.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.control.tuning.arm import Steps, TuningStopped
from robot_dynamics.control.tuning.response import Response

BANDWIDTH_BY_LAG = 0.25
"""ω times the loop's whole lag. On a rigid arm it leaves a phase margin of about 45°."""
_NOISE_BOUND = 3.2
"""Standard errors that complex noise exceeds once in 28,000 entries. Seven joints have 6,000."""
_NEIGHBOURS = 5.0
_MOST_STEPS = 300
_FREQUENCIES_AT_ONCE = 12


class Design(NamedTuple):
    """The gains of the tuned joints, as `laws/servo.py` takes them."""

    bandwidth: Array
    rigidity: Array
    margin: float
    """The factor by which the gains could grow."""


class Loop:
    """The tuned joints' loop. `rigid` is the model's response, and `inertia` has the rotors."""

    def __init__(
        self,
        response: Response,
        rigid: Array,
        inertia: Array,
        rotor: Array,
        lag: float,
        velocity_lag: Array,
        speed_noise: Array,
        most_noise: Array,
    ) -> None:
        s = 1j * response.frequency[:, None, None]
        # Over that of a unit inertia, a response changes slowly with the frequency.
        unit, expected = np.exp(-s * lag) / s**2, rigid * s**2
        position = _denoised(response.position, response.position_error, unit, expected)
        unit = unit * s / (1 + s * velocity_lag[:, None])
        velocity = _denoised(response.velocity, response.velocity_error, unit, expected)
        lagging = response.frequency >= min(1 / (lag + velocity_lag.mean()), response.frequency[-1])
        self._position, self._velocity = position[lagging], velocity[lagging]
        self._links, self._rotor = inertia - np.diag(rotor), rotor
        self._speed_noise, self._most_noise = speed_noise, most_noise

    def design(self, bandwidth: Array, flexible: bool) -> Steps[Design]:
        """Cut the bandwidth, and before it the rigidity if `flexible`, until there is a margin."""
        rigidity = np.ones(len(bandwidth))
        for _ in range(_MOST_STEPS):
            inertia = self._links * np.sqrt(np.outer(rigidity, rigidity)) + np.diag(self._rotor)
            rates = np.outer(bandwidth, bandwidth)
            kp, kd = rates * inertia, 2 * np.sqrt(rates) * inertia
            worst, guilty = yield from _worst_mode(kp @ self._position + kd @ self._velocity)
            cut = np.clip(0.5 / worst, 0.7, 0.93)
            if worst <= 0.5:
                guilty = np.sqrt(kd**2 @ self._speed_noise**2) > self._most_noise
                if not guilty.any():
                    return Design(bandwidth, rigidity, 1 / worst)
                cut = 0.85
            softens = flexible & (rigidity * self._links.diagonal() > 0.3 * self._rotor)
            softens &= rigidity > 0.01
            rigidity = np.where(guilty & softens, rigidity * cut, rigidity)
            bandwidth = np.where(guilty & ~softens, bandwidth * np.sqrt(cut), bandwidth)
        raise TuningStopped("no gains are stable on the response that was measured")


def _worst_mode(loop: Array) -> Steps[tuple[float, NDArray[np.bool_]]]:
    """Return how far left the loop's eigenvalues reach, and the joints that take part in that."""
    lowest = []
    for first in range(0, len(loop), _FREQUENCIES_AT_ONCE):
        yield
        lowest += np.linalg.eigvals(loop[first : first + _FREQUENCIES_AT_ONCE]).real.min(1).tolist()
    values, vectors = np.linalg.eig(loop[np.argmin(lowest)])
    mode = values.real.argmin()
    part = np.abs(vectors[:, mode] * np.linalg.inv(vectors)[mode])
    return max(-min(lowest), 0.1), part > 0.6 * part.max()


def _denoised(measured: Array, error: Array, unit: Array, expected: Array) -> Array:
    """Return `unit` times `expected`, but for what noise cannot explain.

    A resonance shows on one line. Above it the motor is lighter on all of them, which may show only
    in their mean.
    """
    measured, error, lines = measured / unit, error / np.abs(unit), np.arange(len(measured))
    near = np.exp(-(((lines[:, None] - lines) / _NEIGHBOURS) ** 2))
    near /= near.sum(axis=1, keepdims=True)
    mean = expected + np.tensordot(near, measured - expected, 1)
    broad = _beyond_noise(mean, expected, np.sqrt(np.tensordot(near**2, error**2, 1)))
    return np.asarray(unit * _beyond_noise(measured, broad, error))


def _beyond_noise(measured: Array, expected: Array, error: Array) -> Array:
    """Return the expected response, with as much of the difference as noise cannot explain."""
    difference = measured - expected
    real = np.maximum(1 - (_NOISE_BOUND * error / (np.abs(difference) + 1e-100)) ** 2, 0)
    return np.asarray(expected + real * difference)
