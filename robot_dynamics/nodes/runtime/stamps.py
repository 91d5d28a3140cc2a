"""ROS times and durations, to and from plain numbers."""

from __future__ import annotations

from builtin_interfaces.msg import Duration, Time

_BILLION = 1_000_000_000


def nanoseconds(time: Time | Duration) -> int:
    """Return a stamp exactly. As a float, an epoch stamp is only good to 0.2 µs."""
    return int(time.sec * _BILLION + time.nanosec)


def seconds(time: Time | Duration) -> float:
    """Return a duration in seconds."""
    return nanoseconds(time) / _BILLION


def time_message(ns: int) -> Time:
    """Return the stamp of a time in nanoseconds."""
    return Time(sec=ns // _BILLION, nanosec=ns % _BILLION)


def duration_message(duration: float) -> Duration:
    """Return the message for a duration in seconds."""
    sec, nanosec = divmod(round(duration * _BILLION), _BILLION)
    return Duration(sec=sec, nanosec=nanosec)
