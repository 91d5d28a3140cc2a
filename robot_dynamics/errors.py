"""The errors and the warning that the package raises on purpose."""

from __future__ import annotations

import difflib
from collections.abc import Iterable


class RobotDynamicsError(Exception):
    """Base of every error here. Its message names the cause and is shown without a traceback."""


class ModelError(RobotDynamicsError):
    """A robot description cannot be read, or describes something impossible."""


class InputError(RobotDynamicsError, ValueError):
    """An argument, parameter or file has the wrong name, shape or value."""


class InfeasiblePath(RobotDynamicsError):
    """No timing keeps a path within the limits."""


class RobotDynamicsWarning(UserWarning):
    """Something works, but not as well as the user may expect."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence that offers the closest known name, or else lists the known names."""
    names = list(known)
    close = difflib.get_close_matches(str(name), names, n=1, cutoff=0.5)
    if close:
        return f"Did you mean '{close[0]}'?"
    shown = ", ".join(names[:12]) + (", ..." if len(names) > 12 else "")
    return f"Choose from: {shown}." if names else "There are none to choose from."
