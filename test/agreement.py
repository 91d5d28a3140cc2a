"""Comparing results of any shape, relative to their own size."""

import numpy as np

BACKENDS = ("featherstone", "pinocchio", "reference")


def assert_agree(actual, expected, tolerance=1e-9):
    """Require the largest difference to be within `tolerance` of the largest expected value."""
    if isinstance(expected, tuple):
        # Parts are measured against the whole, since one of them may be zero but for rounding.
        assert [np.shape(part) for part in actual] == [np.shape(part) for part in expected]
    assert np.shape(actual) == np.shape(expected)
    scale = max(np.abs(expected).max(initial=0), 1e-5)
    assert np.abs(np.subtract(actual, expected)).max(initial=0) <= tolerance * scale


def rate_along(function, step=1e-4):
    """Return the derivative of function(t) at 0, by fourth-order central differences."""
    near, far = (function(k * step) - function(-k * step) for k in (1, 2))
    return (8 * near - far) / (12 * step)
