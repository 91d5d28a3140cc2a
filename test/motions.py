"""A smooth motion in closed form, and the means to save it as people do."""

import numpy as np

from robot_dynamics.trajectory.sampled import SampledTrajectory


def waves(time, joints):
    """Return q, v and a of a sum of two sines for each joint."""
    t = np.asarray(time, dtype=float)[:, None]
    k = np.arange(joints)
    q = v = a = 0.0
    for size, rate, phase in ((0.6, 1.5 + 0.3 * k, k), (0.08, 6.0 - 0.4 * k, 2.0 * k)):
        angle = rate * t + phase
        q = q + size * np.sin(angle)
        v = v + size * rate * np.cos(angle)
        a = a - size * rate**2 * np.sin(angle)
    return q - 0.3, v, a


def wave_trajectory(model, time):
    return SampledTrajectory(model.joint_names, time, *waves(time, model.nv))


def table_text(header, columns, separator=",", form="{!r}"):
    """Return a table's text. A column is a list of texts or an array of numbers."""
    cells = [c if isinstance(c, list) else [form.format(x) for x in c.tolist()] for c in columns]
    return "".join(separator.join(row) + "\n" for row in [header, *zip(*cells, strict=True)])
