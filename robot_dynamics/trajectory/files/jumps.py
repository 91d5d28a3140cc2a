"""Motion that no arm makes, and that is left in a recording once it has been repaired."""

from __future__ import annotations

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.model.model import Model
from robot_dynamics.trajectory.files.log import Log

MAX_SPEED = 30.0
"""rad/s: faster than any arm's joint, for joints that state no limit."""
_MIN_PULSE_S = 0.04
"""Seconds. No drive builds up an acceleration, and lets it go again, in much less."""
_MIN_SPIKE = 3.0
_MAX_ACCELERATION = 2000.0
"""rad/s²: more than any arm's joint reaches, however briefly."""


def warn_of_jumps(log: Log, model: Model) -> bool:
    """Point out the first step of a recording that no arm can make. Return whether it has one."""
    for name, q in log.positions.items() if log.is_recording else ():
        steps = np.abs(np.diff(q))
        speeds = np.pad(steps / np.diff(log.time), 1)
        fastest = min(2 * model.joint(name).velocity_limit, MAX_SPEED)
        jumps = speeds[1:-1] > np.maximum(fastest, 5 * np.minimum(speeds[:-2], speeds[2:]))
        if (jumps := jumps & (steps > 0.005)).any():
            log.warn(
                f"Joint '{name}' jumps at {log.named(np.append(False, jumps))}, at up to "
                f"{speeds.max():.3g} a second. The positions or the stamps are wrong there, and so "
                "is any effort computed from them."
            )
            return True
    return False


def warn_of_spikes(log: Log, accelerations: dict[str, Array]) -> None:
    """Point out the first joint whose estimated acceleration has brief, high spikes."""
    from scipy.ndimage import uniform_filter1d

    width = max(5, round(_MIN_PULSE_S * len(log.time) / np.ptp(log.time)))
    for name, a in accelerations.items() if len(log.time) > 5 * width else ():
        sustained = np.abs(uniform_filter1d(a, width)).max()
        if (spikes := np.abs(a) > min(1.5 * sustained + _MIN_SPIKE, _MAX_ACCELERATION)).any():
            log.warn(
                f"The estimated acceleration of joint '{name}' has spikes at {log.named(spikes)}, "
                f"of up to {np.abs(a).max():.3g} where it keeps up {sustained:.3g}. Unless it "
                "really jolted there, the stamps or samples are wrong, and so are the peaks."
            )
            return
