"""Our Featherstone against Pinocchio, each on its own reading of the file."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.dynamics.sampling import random_states
from robot_dynamics.errors import InputError, ModelError
from robot_dynamics.model.defect import Defect
from robot_dynamics.model.model import Model, tree_of

TOLERANCE = 1e-9
# Near a singular pose, such as gimbal lock, solving with M magnifies rounding in any library.
_WELL_CONDITIONED = 1e5


@dataclass(frozen=True)
class Difference:
    """The entry of an operation's results on which the back ends differ most."""

    operation: str
    relative: float
    """The difference over the size of the result, and over more where M is ill-conditioned."""
    joint: str
    featherstone: float
    pinocchio: float

    @property
    def agrees(self) -> bool:
        """Whether rounding can explain it."""
        return self.relative <= TOLERANCE


@dataclass(frozen=True)
class CrossCheck:
    """The largest differences, the parts that were read differently, and what was left out."""

    differences: list[Difference]
    misread: list[Defect]
    skipped: dict[str, str]
    """The reason for each operation that this robot does not have."""

    @property
    def agrees(self) -> bool:
        """Whether both read the file alike and compute alike."""
        return not self.misread and all(difference.agrees for difference in self.differences)


def cross_check(model: Model, samples: int = 100, seed: int = 0) -> CrossCheck:
    """Compare the back ends over seeded random states. Raise if Pinocchio cannot take the robot."""
    from robot_dynamics.dynamics.misreading import misread_parts

    if samples < 1 or seed < 0:
        raise InputError(f"samples must be 1 or more and seed 0 or more, not {samples} and {seed}")
    misread = misread_parts(model)
    if not model.nv:
        return CrossCheck([], misread, {"dynamics": "the robot has no moving joint"})
    backends = Dynamics(model, "featherstone"), Dynamics(model, "pinocchio")
    q, v, a = random_states(model, samples, seed)
    inputs = {
        "inverse_dynamics": (q, v, a),
        "mass_matrix": (q,),
        "forward_dynamics": (q, v, a),
    }
    differences, skipped = [], {}
    for operation, arrays in inputs.items():
        try:
            # One state at a time, since those are the kernels that the nodes run.
            results = [
                np.array(
                    [getattr(dynamics, operation)(*state) for state in zip(*arrays, strict=True)]
                )
                for dynamics in backends
            ]
        except ModelError as error:
            skipped[operation] = str(error)
            continue
        conditioning = np.ones(samples)
        if operation == "forward_dynamics":
            conditioning = np.maximum(1, _condition(backends[1].mass_matrix(q)) / _WELL_CONDITIONED)
        differences.append(_largest(model, operation, results[0], results[1], conditioning))
    return CrossCheck(differences, misread, skipped)


def _condition(M: Array) -> Array:
    """Return each matrix's condition number, once its diagonal is scaled to ones."""
    scale = np.sqrt(np.abs(np.einsum("nii->ni", M)))
    scale[scale == 0] = 1
    return np.asarray(np.linalg.cond(np.nan_to_num(M / scale[:, :, None] / scale[:, None, :])))


def _largest(
    model: Model, operation: str, ours: Array, theirs: Array, conditioning: Array
) -> Difference:
    ours, theirs = (x.reshape(len(x), model.nv, -1) for x in (ours, theirs))
    size = np.abs(theirs).max(axis=(1, 2))
    # A result that passes near zero has the rounding of a typical one.
    size = (np.maximum(size, np.median(size)) * np.minimum(conditioning, 1e6))[:, None, None]
    with np.errstate(all="ignore"):
        relative = np.where(ours == theirs, 0.0, np.abs(ours - theirs) / size)
    relative[np.isnan(relative)] = np.inf
    at = np.unravel_index(relative.argmax(), relative.shape)
    joint = tree_of(model).velocity_names[at[1]]
    return Difference(operation, float(relative[at]), joint, float(ours[at]), float(theirs[at]))
