"""Streams as MoveIt Servo 2.14 sends them. A message is (arrival, stamp, times, q, v)."""

import numpy as np

from robot_dynamics.control.reference.waypoints import Waypoints

PERIOD, LATENCY = 0.01, 0.1


def servo_points(start, command, seconds, acceleration=None, seed=0):
    """Return the times and positions of a jog at the joint speeds `command(t)`.

    Positions assume an even period, while each point is stamped as it is made. With no
    `acceleration` a speed is reached in two points, as under the Butterworth filter.
    """
    rng, count = np.random.default_rng(seed), round(seconds / PERIOD)
    late = rng.uniform(0, 0.0008, count) + (rng.random(count) < 0.1) * rng.uniform(0, 0.006, count)
    speed, positions = np.zeros(len(start)), [np.array(start, dtype=float)]
    for k in range(1, count):
        change = (command(k * PERIOD - 2 * LATENCY) if k * PERIOD > 2 * LATENCY else 0) - speed
        hardest = np.abs(change).max() / PERIOD
        speed = speed + change * (min(1, acceleration / (hardest + 1e-9)) if acceleration else 0.7)
        positions.append(positions[-1] + speed * PERIOD)
    return np.arange(count) * PERIOD + late, np.array(positions)


def windows(times, q):
    """Return the messages of Jazzy and later: from 0.1 s ago to just under 0.1 s ahead."""
    slopes = np.diff(q, axis=0) / np.diff(times)[:, None]
    slower = np.where(np.abs(slopes[1:]) < np.abs(slopes[:-1]), slopes[1:], slopes[:-1])
    v = np.vstack([0 * q[0], slower * (slopes[1:] * slopes[:-1] > 0)])
    return [
        (times[k] - LATENCY + 0.002, times[k - 20], times[own] - times[k - 20], q[own], v[own])
        for k in range(20, len(times))
        for own in [slice(k - 20, k)]
    ]


def single_points(times, q):
    """Return Humble's messages: one point, one period ahead, with no stamp."""
    v = np.diff(q, axis=0) / PERIOD
    return [(times[k], None, [PERIOD], q[k + 1 : k + 2], v[k : k + 1]) for k in range(len(v))]


def play(loop, messages, times, q):
    """Feed a closed loop. Return the arm's distance from the stream at each tick, and warnings."""
    controller, zero = loop.controller, loop.controller.time - messages[0][0]
    distances, warnings = [], set()
    for arrival, stamp, own, positions, velocities in messages:
        while (now := controller.time - zero) < arrival:
            asked = [np.interp(now, times, column) for column in q.T]
            distances.append(np.abs(loop.q - asked).max())
            loop.tick()
        start = None if stamp is None else zero + stamp
        waypoints = Waypoints(loop.names, own, positions, velocities)
        if motion := controller.chase(waypoints, start):
            warnings |= {motion.warning} - {""}
        else:
            controller.follow(controller.plan(waypoints, start, may_end_moving=True))
    return np.array(distances), warnings
