"""The ways in which a real robot differs from its model."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.model import Model, link_frame, require_model, tree_of
from robot_dynamics.model.parts import Payload
from robot_dynamics.model.tool import tool_frame
from robot_dynamics.model.tree import WORLD

PerJoint = float | Sequence[float]
_SIZING_ACCELERATION = 5.0  # rad/s² or m/s²


def _amount(
    text: str, unit: str = "", *, off: float = 0.0, high: float = math.inf, per_joint: bool = True
) -> Any:
    about = {"text": text, "unit": unit, "high": high, "per_joint": per_joint}
    return field(default=off, metadata=about)


@dataclass(frozen=True)
class Imperfections:
    """Each is off by default. A `PerJoint` is one number, or one for each of `joint_names`."""

    delay: float = _amount("How late each command takes effect.", "s", high=1, per_joint=False)
    jitter: float = _amount("The most that is added to the delay.", "s", high=1, per_joint=False)
    drop_rate: float = _amount("The share of commands that are lost.", high=1, per_joint=False)
    position_noise: PerJoint = _amount("Standard deviation of a measured position.", "rad")
    position_resolution: PerJoint = _amount("One count of the encoder.", "rad")
    velocity_noise: PerJoint = _amount("Standard deviation of a measured velocity.", "rad/s")
    effort_noise: PerJoint = _amount("Standard deviation of a measured effort.", "N m")
    motor_lag: PerJoint = _amount("Time constant with which effort follows its command.", "s")
    saturation: PerJoint = _amount("The share of the effort limit that a motor gives.", off=1.0)
    gain_error: PerJoint = _amount("Each motor's gain is off by up to this share.", high=0.9)
    friction: PerJoint = _amount("Coulomb friction beyond the model's own.", "N m")
    damping: PerJoint = _amount("Viscous friction beyond the model's own.", "N m s/rad")
    rotor_inertia: PerJoint = _amount("Rotor inertia beyond the model's own.", "kg m²")
    mass_error: float = _amount(
        "Each link's mass and inertia are off by up to this share.", high=0.9, per_joint=False
    )
    payload: float = _amount("A point mass that the model lacks.", "kg", per_joint=False)
    payload_frame: str = ""
    """The link that carries `payload`; the tool by default."""
    stiction: PerJoint = _amount("Coulomb friction at rest is higher by this share.")
    load_friction: PerJoint = _amount(
        "More Coulomb friction, as a share of the joint's load.", high=1
    )
    velocity_lag: PerJoint = _amount("If above 0, velocity is counts differenced through it.", "s")
    gear_stiffness: PerJoint = _amount("A spring from motor to link; 0 is rigid.", "N m/rad")
    backlash: PerJoint = _amount("The whole gap in a gear that has a stiffness.", "rad")

    def __post_init__(self) -> None:
        for amount in amounts():
            given, high = getattr(self, amount.name), amount.metadata["high"]
            try:
                value = np.array(given, dtype=float)
                valid = value.ndim <= amount.metadata["per_joint"] and np.isfinite(value).all()
            except (TypeError, ValueError):
                valid = False
            if not valid or (value < 0).any() or (value > high).any():
                wanted = f"from 0 to {high:g}" if high < math.inf else "0 or more"
                raise InputError(f"'{amount.name}' must be a number, {wanted}, not {given!r}")
            plain = value.tolist()
            object.__setattr__(self, amount.name, tuple(plain) if value.ndim else plain)


def joint_amounts(imperfections: Imperfections, name: str, model: Model) -> Array:
    """Return an amount for each of the model's `joint_names`."""
    value, count = np.array(getattr(imperfections, name)), len(model.joint_names)
    if value.ndim and len(value) != count:
        raise InputError(
            f"'{name}' has {len(value)} numbers, but robot '{model.name}' has {count} "
            f"joints: give one number, or one for each of {', '.join(model.joint_names)}"
        )
    return np.full(count, value, dtype=float)


def varied(imperfections: Imperfections, seed: int) -> Imperfections:
    """Return these with each amount but the saturation scaled by 0.5 to 1.5, at random."""
    rng = np.random.default_rng(seed)
    changes = {}
    for amount in amounts():
        if amount.name != "saturation":
            value = np.array(getattr(imperfections, amount.name))
            scaled = value * rng.uniform(0.5, 1.5, value.shape)
            changes[amount.name] = np.minimum(scaled, amount.metadata["high"])
    return replace(imperfections, **changes)


def as_built(imperfections: Imperfections, model: Model, rng: np.random.Generator) -> Model:
    """Return the robot as it really is: other masses, more friction, rotors and payload."""

    def raised(attribute: str) -> dict[str, float]:
        extras = zip(model.joint_names, joint_amounts(imperfections, attribute, model), strict=True)
        return {name: getattr(model.joint(name), attribute) + more for name, more in extras}

    inertias = {link.name: model.link_inertia(link.name) for link in model.links}
    changed = {}
    if imperfections.mass_error:
        for name, inertia in inertias.items():
            scale = 1 + imperfections.mass_error * rng.uniform(-1, 1)
            tensor = scale * np.array(inertia.tensor)
            changed[name] = Inertia(scale * inertia.mass, inertia.com, tensor)
    if load := hidden_payload(imperfections, model):
        changed[load.frame] = changed.get(load.frame, inertias[load.frame]) + load.inertia
    true = model.with_link_inertias(changed).with_rotor_inertia(raised("rotor_inertia"))
    return true.with_friction(raised("friction"), raised("damping"))


def hidden_payload(imperfections: Imperfections, model: Model) -> Payload | None:
    """Return the load that the robot has and its model lacks, if there is one."""
    if not imperfections.payload:
        return None
    frame = imperfections.payload_frame or tool_frame(model, "'payload_frame'")
    link_frame(model, frame)
    return Payload(frame, Inertia(imperfections.payload))


def amounts() -> list[Field[Any]]:
    """Return the numeric fields of `Imperfections`, whose metadata describes them."""
    return [amount for amount in fields(Imperfections) if amount.metadata]


def realistic(model: Model) -> Imperfections:
    """Return what is plausibly left on a geared arm with a decent model, scaled to this robot.

    The amounts are estimates, not measurements. docs/simulator.md gives the reason for each.
    """
    gravity, inertia = _peak_gravity_and_mean_inertia(Dynamics(model, tunable=True))
    # The effort limit only caps the load, as many descriptions state none, or an arbitrary one.
    load = np.minimum(gravity + _SIZING_ACCELERATION * inertia, model.effort_limits)
    count = _encoder_counts(model)
    return Imperfections(
        delay=0.002,
        jitter=0.001,
        drop_rate=0.005,
        position_noise=(count / 4).tolist(),
        position_resolution=count.tolist(),
        velocity_noise=(count * 40).tolist(),
        effort_noise=(0.005 * load).tolist(),
        motor_lag=0.002,
        saturation=0.95,
        gain_error=0.03,
        friction=(0.02 * load).tolist(),
        damping=(0.01 * load).tolist(),
        rotor_inertia=(0.1 * inertia).tolist(),
        mass_error=0.05,
    )


def geared(model: Model) -> Imperfections:
    """Return what a geared arm has and its URDF lacks: rotors, sticking friction, a tool, delay.

    Each drive is sized from the joint's rating. Rotors and friction that the description states
    count towards these amounts, which are estimates: docs/simulator.md gives the reason for each.
    """
    require_model(model, "geared")
    names, turns = model.joint_names, _turns(model)
    bare = replace(model, payload=None).with_rotor_inertia(dict.fromkeys(names, 0.0))
    dynamics = Dynamics(bare, tunable=True)
    payload, frame = _tool_payload(dynamics)
    rating = _ratings(dynamics.with_model(bare.with_payload(payload, frame or model.root)))

    def lacking(amount: Array, stated: Array | list[float]) -> list[float]:
        return list(np.maximum(amount - stated, 0))

    rotors = [model.joint(name).rotor_inertia for name in names]
    return Imperfections(
        delay=0.002,
        position_resolution=_encoder_counts(model).tolist(),
        velocity_noise=np.where(turns, 0.005, 0.0005).tolist(),
        velocity_lag=0.002,
        motor_lag=0.001,
        friction=lacking(0.04 * rating, model.friction),
        damping=lacking(np.where(turns, 0.04, 0.1) * rating, model.damping),
        rotor_inertia=lacking(rating / np.where(turns, 150, 50), rotors),
        stiction=0.4,
        load_friction=0.04,
        payload=payload,
        payload_frame=frame,
    )


PRESETS: dict[str, Callable[[Model], Imperfections]] = {
    "ideal": lambda _: Imperfections(),
    "realistic": realistic,
    "geared": geared,
}


def _turns(model: Model) -> Array:
    return np.array([model.joint(name).kind != "prismatic" for name in model.joint_names], bool)


def _encoder_counts(model: Model) -> Array:
    return np.where(_turns(model), 2 * math.pi / 2**17, 5e-6)


def _peak_gravity_and_mean_inertia(dynamics: Dynamics) -> tuple[Array, Array]:
    """Return each joint's largest |g| and its mean Mᵢᵢ, over poses drawn from the whole range."""
    model = dynamics.model
    names = model.joint_names
    rows = [model.v_index(name) for name in names]
    low = np.maximum(model.lower_limits, np.minimum(model.upper_limits, math.pi) - 2 * math.pi)
    high = np.minimum(model.upper_limits, low + 2 * math.pi)
    poses = np.tile(model.neutral(), (64, 1))
    draws = np.random.default_rng(0).uniform(low, high, (len(poses), len(names)))
    poses[:, [model.q_index(name) for name in names]] = draws
    gravity = np.max([np.abs(dynamics.gravity_torque(q)) for q in poses], axis=0)[rows]
    inertia = np.mean([np.diag(dynamics.mass_matrix(q)) for q in poses], axis=0)[rows]
    return gravity, inertia


def _tool_payload(dynamics: Dynamics) -> tuple[float, str]:
    """Return a tenth of the moving mass, at the tool. A robot with no single end carries none.

    It is less if it would take over a third of what any joint's limit leaves beyond gravity.
    """
    model = dynamics.model
    try:
        frame = tool_frame(model)
    except InputError:
        return 0.0, ""
    mass = 0.1 * sum(body.inertia.mass for body in tree_of(model).bodies)
    gravity = _peak_gravity_and_mean_inertia(dynamics)[0]
    loaded = _peak_gravity_and_mean_inertia(dynamics.with_model(model.with_payload(mass, frame)))[0]
    more, spare = loaded - gravity, np.maximum(model.effort_limits - gravity, 0) / 3
    excessive = more > spare + 1e-9
    return mass * float(np.min(spare[excessive] / more[excessive], initial=1.0)), frame


def _ratings(dynamics: Dynamics) -> Array:
    """Return the effort that each gearbox is built for: the joint's limit, where that is plausible.

    Many descriptions state none, or an arbitrary one, so a rating is at most three times the need.
    A joint needs its own load, as much as any that it carries, and an eighth of the largest.
    """
    model = dynamics.model
    gravity, inertia = _peak_gravity_and_mean_inertia(dynamics)
    loads = dict(zip(model.joint_names, gravity + _SIZING_ACCELERATION * inertia, strict=True))
    turns = dict(zip(model.joint_names, _turns(model), strict=True))
    needs, bodies = dict(loads), tree_of(model).bodies
    for body in bodies:
        carrier = body
        while body.joint in loads and carrier.parent != WORLD:
            carrier = bodies[carrier.parent]
            if turns.get(carrier.joint) == turns[body.joint]:
                needs[carrier.joint] = max(needs[carrier.joint], loads[body.joint])
                needs[body.joint] = max(needs[body.joint], loads[carrier.joint] / 8)
    return np.asarray(np.minimum(3 * np.array(list(needs.values())), model.effort_limits))
