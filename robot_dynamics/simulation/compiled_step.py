"""The whole step of an arm as one kernel: motors, mechanics and encoders.

It saves some twenty crossings from Python. Any step that it cannot vouch for is taken in parts.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

from robot_dynamics import featherstone
from robot_dynamics.compiler.fingerprint import digest, source_digest
from robot_dynamics.compiler.kernel import Kernel
from robot_dynamics.compiler.linalg import plus
from robot_dynamics.featherstone.mechanism import Mechanism, skeleton_of
from robot_dynamics.simulation.hardware.motors import Motors, respond
from robot_dynamics.simulation.hardware.sensors import Places, Sensors, differenced
from robot_dynamics.simulation.physics.mechanics import Mechanics, arm_step

# The program grows with the cube of this, and beyond it the crossings no longer matter.
_MAX_COORDINATES = 14


def compiled_step(
    mechanics: Mechanics, motors: Motors, sensors: Sensors
) -> Callable[..., Any] | None:
    """Return the kernel, or None for a robot with loops, contacts, a free base or many joints."""
    model = mechanics.dynamics.model
    n = model.nv
    if not 0 < n == len(model.joint_names) == len(mechanics.impulses) <= _MAX_COORDINATES:
        return None
    sizes = dict.fromkeys(("q", "v", "impulses", "gravity", "pushes"), n) | {
        "commands": len(motors.rows),
        "motor_state": len(motors.state),
        "sensor_state": len(sensors.state),
        "motor_constants": len(motors.constants),
        "sensor_constants": len(sensors.constants),
        "settings": len(mechanics.table),
        "parameters": len(mechanics.parameters),
        "h": 1,
    }
    return _compiled(skeleton_of(model), motors.rows, sensors.places, tuple(sizes.items()))


@lru_cache(maxsize=32)
def _compiled(
    skeleton: Mechanism, rows: tuple[int, ...], places: Places, sizes: tuple[tuple[str, int], ...]
) -> Callable[..., Any]:
    def step(*arguments: Any) -> tuple[Any, ...]:
        q, v, impulses, gravity, pushes, commands, motor_state, sensor_state = arguments[:8]
        motor_constants, sensor_constants, settings, parameters, h = arguments[8:]
        efforts, motor_state = respond(rows, commands, gravity, motor_state, motor_constants)
        mechanism, tau = skeleton.with_parameters(parameters), plus(efforts, pushes)
        q, v, impulses, servos, margin = arm_step(
            mechanism, q, v, impulses, efforts, tau, settings, h
        )
        sensor_state = differenced(places, q, sensor_state, sensor_constants, h)
        return margin, q, v, impulses, servos, efforts, motor_state, sensor_state

    sources = map(source_digest, (Path(__file__).parent, Path(featherstone.__file__).parent))
    kernel = Kernel(step, dict(sizes), digest(skeleton, rows, places, *sources))
    return kernel.function(kernel.__call__)
