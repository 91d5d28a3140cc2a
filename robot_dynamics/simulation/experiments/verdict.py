"""What a FollowJointTrajectory goal would have made of a run, which itself goes on regardless."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.model.parts import Joint, units_of


def goal_abort(
    settings: Settings, joints: Sequence[Joint], time: Array, error: Array, velocity: Array
) -> str:
    """Return why a goal on default tolerances would have aborted, or "" if it had succeeded.

    `time` counts from the end of the move. The errors and velocities are as measured.
    """

    def miss(values: Array, tolerance: object, per: str = "") -> str:
        tolerances = np.full(len(joints), tolerance, dtype=float)
        worst = int(np.argmax(np.abs(values) - tolerances))
        unit = units_of(joints[worst].kind)[0] + per
        return (
            f"joint '{joints[worst].name}' is off by {abs(values[worst]):.3g} {unit}, "
            f"and its tolerance is {tolerances[worst]:g} {unit}"
        )

    off_path = (time < 0) & (np.abs(error) > settings.path_tolerance).any(axis=1)
    if off_path.any():
        return f"off the path: {miss(error[off_path.argmax()], settings.path_tolerance)}"
    near = (np.abs(error) <= settings.goal_tolerance).all(axis=1)
    still = (np.abs(velocity) <= settings.stopped_velocity_tolerance).all(axis=1)
    last = min(int(np.searchsorted(time, settings.goal_time_tolerance)), len(time) - 1)
    if np.any(near & still & (time >= 0) & (time <= time[last])):
        return ""
    why = miss(error[last], settings.goal_tolerance)
    if (np.abs(error[last]) <= settings.goal_tolerance).all():
        why = miss(velocity[last], settings.stopped_velocity_tolerance, "/s")
    return f"not at the goal {time[last]:.2g} s after its end: {why}"
