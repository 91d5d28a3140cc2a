"""Efforts of the wrong sign or scale, which a fit would absorb unnoticed."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.fitting.regression import Regression
from robot_dynamics.fitting.unknowns import BODIES, DRIVE_TERMS, Unknown, slices

_SCALES = np.concatenate([-(2.0 ** np.arange(-2, 2.1, 0.5)), 2.0 ** np.arange(-5, 5.1, 0.5)])
_MAX_SCALE_ERROR = 1.2
"""A joint's efforts may be this much larger or smaller than the others make them."""
_EFFECTIVE_SAMPLES = (40, 500)
"""How many equations a joint's are worth: fewer, the longer its errors persist."""
_MODEL_ERROR = 0.003
"""The share of a joint's effort that no rigid-body model explains, however clean the log."""
_MIN_LOG_ODDS = 10.0
"""The logarithm of the odds at which a wrong scale is believed."""
_RIGID_SHARES = np.array([0.01, 0.05])
"""Shares of the heaviest joint's rigid-body effort: too little to judge a joint by, and enough."""
_SIGNS = {**dict.fromkeys(DRIVE_TERMS, (1,)), "stiffness": (1, -1)}
_ADVICE = "Check their sign and unit (--effort-scale)"


class _ScaledEfforts:
    """The evidence that some joints' efforts are s times what they should be:

        measured = s (rigid + A_bodies z) + friction + A_drives z

    Joints feel the same bodies, so each one's scale shows against the others'. With r the weighted
    residual at the best z and H its information, the cost of s is (|r|² + |z|² + log det H) / 2.
    """

    def __init__(self, equations: Regression, unknowns: Sequence[Unknown]) -> None:
        inertial = [[u.kind in BODIES] * len(u.prior) for u in unknowns]
        self._scaled = np.concatenate([*inertial, [True, False]])
        self._grams, self._counts = [], []
        for k, free in enumerate(equations.free.T):
            A, rigid, measured = (
                x[free, k] for x in (equations.A, equations.rigid, equations.measured)
            )
            rows = np.column_stack([A, rigid, equations.described[free, k] - rigid - measured])
            # What a fit with no prior leaves is noise, whatever the scale.
            left = rows[:, -1] - rows[:, :-1] @ np.linalg.lstsq(rows[:, :-1], rows[:, -1], 1e-6)[0]
            squares = left @ left + _MODEL_ERROR**2 * (measured @ measured) + 1e-12
            autocorrelation = max(left[1:] @ left[:-1] / squares, 0.0)
            count = min(
                len(rows),
                np.clip(
                    len(rows) * (1 - autocorrelation) / (1 + autocorrelation), *_EFFECTIVE_SAMPLES
                ),
            )
            self._grams.append(rows.T @ rows * count / squares)
            self._counts.append(count)

    def best(self, joints: Sequence[int], others: Sequence[int]) -> tuple[float, float]:
        """Return the likeliest scale of `joints`, and the evidence for it against a scale of 1."""
        from scipy.linalg import solve_triangular

        own, rest = (sum(self._grams[k] for k in group) for group in (joints, others))

        def cost(s: float) -> float:
            factors = np.where(self._scaled, s, 1.0)
            G: Array = rest + own * np.outer(factors, factors)
            root = np.linalg.cholesky(G[:-2, :-2] + np.eye(len(G) - 2))
            fitted = solve_triangular(root, G[:-2, -2:].sum(axis=1), lower=True)
            return float((G[-2:, -2:].sum() - fitted @ fitted) / 2 + np.log(np.diag(root)).sum())

        s = min(_SCALES, key=cost)
        for width in (0.5, 0.1):
            s = min(s * 2.0 ** np.linspace(-width, width, 11), key=cost)
        # Where even the best scale leaves more than noise, the noise was taken too small.
        excess = max(1.0, 2 * cost(s) / sum(self._counts[k] for k in (*joints, *others)))
        return float(s), (cost(1.0) - cost(s)) / excess


def _against_the_others(
    equations: Regression, unknowns: Sequence[Unknown], rigid: Array
) -> dict[str, float]:
    """Return the scale of each joint that does not fit the others. "" stands for all alike."""
    efforts, names, found = _ScaledEfforts(equations, unknowns), equations.joints, {}
    # The bodies say nothing of a joint that feels little but its own drive.
    felt = np.maximum(rigid.std(axis=0), equations.rigid.std(axis=0))
    judged = felt > np.clip(0.3 * equations.measured.std(axis=0), *felt.max() * _RIGID_SHARES)
    left = list(range(len(names)))
    while judged[left].any():
        suspects = {
            names[k]: efforts.best([k], [j for j in left if j != k]) for k in left if judged[k]
        }
        if len(left) == len(names) > 1:
            suspects[""] = efforts.best(left, [])
        name, (s, evidence) = max(suspects.items(), key=lambda item: item[1][1])
        if evidence < _MIN_LOG_ODDS or 1 / _MAX_SCALE_ERROR < s < _MAX_SCALE_ERROR:
            break
        found[name] = s
        left = [k for k in left if name not in ("", names[k])]
    return found


def _against_the_description(equations: Regression) -> dict[str, float]:
    """Return the scale of each heavy joint that is beyond what a payload or friction explains."""
    measured, described = equations.measured, equations.described
    sizes = equations.rms(described)
    slopes = {
        name: float(measured[:, k] @ described[:, k] / (described[:, k] @ described[:, k]))
        for k, name in enumerate(equations.joints)
        if sizes[k] > 0.2 * sizes.max()
    }
    return {name: slope for name, slope in slopes.items() if not 0.6 < slope < 5}


def _against_the_motion(equations: Regression, unknowns: Sequence[Unknown]) -> list[str]:
    """Return the joints that friction and a rotor explain far better with the sign reversed."""
    from scipy.optimize import nnls

    found = []
    for k, name in enumerate(equations.joints):
        columns = [
            sign * equations.A[:, k, at.start]
            for unknown, at in zip(unknowns, slices(unknowns), strict=True)
            for sign in _SIGNS.get(unknown.kind, ())
        ]
        terms, measured, rigid = (
            x - x.mean(axis=0)
            for x in (np.column_stack(columns), equations.measured[:, k], equations.rigid[:, k])
        )
        as_it_is, reversed_ = (nnls(terms, sign * measured - rigid)[1] for sign in (1, -1))
        if reversed_ < 0.5 * as_it_is:
            found.append(name)
    return found


def wrong_efforts(
    equations: Regression, unknowns: Sequence[Unknown], rigid: Array, scope: str
) -> list[str]:
    """Return a sentence for each joint whose efforts have the wrong sign or scale.

    `rigid` has the efforts of the fitted bodies, with a column for each of the equations' joints.
    """
    gross = _against_the_description(equations) if scope != "gain" else {}
    problems = [
        f"The efforts of joint '{name}' are {s:.2g} times those of the description. {_ADVICE}, "
        "that they include gravity, and the robot's mounting."
        for name, s in gross.items()
    ]
    backwards = [name for name in _against_the_motion(equations, unknowns) if name not in gross]
    problems += [
        f"The efforts of joint '{name}' oppose its motion. {_ADVICE}." for name in backwards
    ]
    if problems or scope == "gain":
        return problems
    for name, s in _against_the_others(equations, unknowns, rigid).items():
        if name:
            problems.append(
                f"The efforts of joint '{name}' are {s:.2g} times what the other joints and the "
                f"description make them. {_ADVICE}, or find its gain with --fit gain."
            )
        elif scope != "all":  # There, all links may well be heavier or lighter alike.
            problems.append(
                f"All efforts are {s:.2g} times those of the description. {_ADVICE}. If it is the "
                "masses that are off, use --fit all."
            )
    return problems
