"""Many robots stepped through time together, one in each SIMD lane."""

from __future__ import annotations

import math
import numbers
import warnings
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.arguments import checked, real_array
from robot_dynamics.compiler.graph import OverBudget
from robot_dynamics.compiler.kernel import Kernel
from robot_dynamics.dynamics.kernels import BUDGET, Kernels
from robot_dynamics.dynamics.singularity import require_invertible_mass_matrix
from robot_dynamics.errors import InputError, ModelError, RobotDynamicsWarning, did_you_mean
from robot_dynamics.featherstone.mechanism import skeleton_of, tunable_values
from robot_dynamics.model.model import Model, require_model, tree_of
from robot_dynamics.simulation.physics.smooth_steps import rk4, semi_implicit_euler

Policy = Callable[[float, Array, Array], ArrayLike]

_INTEGRATORS = {"rk4": rk4, "euler": semi_implicit_euler}


def rollout(
    model: Model,
    q0: ArrayLike,
    v0: ArrayLike,
    taus: ArrayLike | Policy,
    dt: float = 1e-3,
    *,
    integrator: str = "rk4",
    inertial_parameters: ArrayLike | None = None,
    steps: int | None = None,
) -> tuple[Array, Array]:
    """Return q and v after each step: shape (T, n) for one robot, or (N, T, n) for N.

    `taus` has shape (T, n) or (N, T, n), and each effort is held for one step of `dt` seconds. It
    may instead be a policy, `policy(t, q, v) -> tau`, which acts before each of `steps` steps.
    `integrator` is "rk4" or "euler" (semi-implicit). `inertial_parameters`, one row for each robot,
    takes the place of the model's own.

    The motion is smooth: damping acts, but there are no stops, no sticking and no contact.
    """
    require_model(model, "rollout")
    if integrator not in _INTEGRATORS:
        hint = did_you_mean(integrator, _INTEGRATORS)
        raise InputError(f"there is no integrator '{integrator}'. {hint}")
    if not (isinstance(dt, numbers.Real) and 0 < dt < math.inf):
        raise InputError(f"dt must be a number of seconds above 0, not {dt!r}")

    inputs, values = [("q0", model.nq), ("v0", model.nv)], [q0, v0]
    if inertial_parameters is not None:
        inputs.append(("inertial_parameters", 10 * len(tree_of(model).bodies)))
        values.append(inertial_parameters)
    (q, v, *inertias), rows = checked(inputs, values)
    constants = [np.array([dt], dtype=np.float64), *(_parameters(model, x) for x in inertias)]
    kernel = _kernel(model, integrator, tunable=bool(inertias))
    try:
        if callable(taus):
            qs, vs = _closed_loop(kernel, q, v, taus, constants, rows, steps)
        else:
            qs, vs = _open_loop(
                kernel, q, v, _efforts(taus, model.nv, rows, steps), constants, rows
            )
    except OverBudget:
        raise ModelError(
            f"robot '{model.name}' has mimic joints and is too large to roll out in one kernel: "
            "step it with Dynamics.forward_dynamics, or remove the mimics"
        ) from None
    _warn_of_divergence(model, vs)
    return qs, vs


@lru_cache(maxsize=16)
def _kernel(model: Model, integrator: str, tunable: bool) -> Kernel:
    require_invertible_mass_matrix(model)
    damping = np.zeros(model.nv)
    damping[[model.v_index(name) for name in model.joint_names]] = model.damping
    inputs = {"q": model.nq, "v": model.nv, "tau": model.nv, "dt": 1}
    budget = 4 * BUDGET if skeleton_of(model).is_coupled else math.inf
    step = _INTEGRATORS[integrator]
    return Kernels(model, tunable).of(
        step, inputs, tuple(damping.tolist()), regroups=True, budget=budget
    )


def _parameters(model: Model, inertias: NDArray[Any]) -> Array:
    """Return a tunable kernel's last input: these inertias, then the model's gravity and rotors."""
    if (inertias[..., ::10] < 0).any():
        raise InputError("inertial_parameters holds a negative mass: every tenth number is a mass")
    rest = np.array(tunable_values(model)[inertias.shape[-1] :])
    rest = np.broadcast_to(rest, (*inertias.shape[:-1], len(rest)))
    return np.concatenate([inertias, rest], axis=-1, dtype=np.float64)


def _efforts(taus: ArrayLike, nv: int, rows: int | None, steps: int | None) -> NDArray[Any]:
    efforts = real_array("taus", taus)
    fits = efforts.ndim == 2 or (efforts.ndim == 3 and rows in (None, len(efforts)))
    if not fits or efforts.shape[-1] != nv:
        robots = "N" if rows is None else rows
        raise InputError(
            f"taus has shape {efforts.shape}, but must be (T, {nv}) or ({robots}, T, {nv})"
        )
    if steps not in (None, efforts.shape[-2]):
        raise InputError(f"steps is {steps}, but taus holds {efforts.shape[-2]}: leave steps out")
    return efforts


def _open_loop(
    kernel: Kernel, q: Array, v: Array, taus: NDArray[Any], constants: list[Array], rows: int | None
) -> tuple[Array, Array]:
    robots = len(taus) if taus.ndim == 3 else 1 if rows is None else rows
    per_robot = np.broadcast_to(taus, (robots, *taus.shape[-2:]))
    qs, vs = kernel.run([q, v, per_robot, *constants], robots, steps=taus.shape[-2])
    return (qs[0], vs[0]) if rows is None and taus.ndim == 2 else (qs, vs)


def _closed_loop(
    kernel: Kernel,
    q: Array,
    v: Array,
    policy: Policy,
    constants: list[Array],
    rows: int | None,
    steps: int | None,
) -> tuple[Array, Array]:
    if not isinstance(steps, numbers.Integral) or steps < 0:
        raise InputError(f"a policy needs the number of steps, as steps=1000, not {steps!r}")
    robots = () if rows is None else (rows,)
    q, v = (
        np.array(np.broadcast_to(x, (*robots, x.shape[-1])), np.float64, order="C") for x in (q, v)
    )
    qs, vs = (np.empty((*robots, steps, x.shape[-1])) for x in (q, v))
    for step in range(steps):
        # The policy gets copies, so that one which writes to its arguments cannot move the robot.
        tau = real_array("the policy's effort", policy(step * constants[0][0], q.copy(), v.copy()))
        if tau.shape not in (v.shape, v.shape[-1:]):
            raise InputError(f"the policy's effort has shape {tau.shape}, but must be {v.shape}")
        q, v = kernel(q, v, tau, *constants)
        qs[..., step, :], vs[..., step, :] = q, v
    return qs, vs


def _warn_of_divergence(model: Model, vs: Array) -> None:
    lost = ~np.isfinite(vs[..., -1:, :]).all(axis=(-2, -1))
    if lost.any():
        warnings.warn(
            f"{np.sum(lost)} of {lost.size} rollouts of robot '{model.name}' ended in NaN or "
            "infinity. Unless the inputs hold such values, dt is too long for these efforts or for "
            'the damping: shorten it, or use integrator="euler", whose damping is implicit.',
            RobotDynamicsWarning,
            stacklevel=3,
        )
