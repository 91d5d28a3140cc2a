"""The fault campaign: seeded runs of random robots, modes, moves, plants and faults."""

from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from closed_loop import load, quintic

from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.laws import MODES
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.control.reference.goal import Refusal, Tolerances
from robot_dynamics.simulation.hardware.faults import KINDS
from robot_dynamics.simulation.hardware.imperfections import Imperfections, geared, realistic
from robot_dynamics.simulation.plant import Plant

QUICK_ROBOTS = ("two_link", "ur5e")
ROBOTS = (*QUICK_ROBOTS, "scara", "cobot5", "example:panda")
PLANTS = {"ideal": lambda model: Imperfections(), "realistic": realistic, "geared": geared}
FAULTS = [kind for kind in KINDS if kind != "stall"]
PAST_LIMIT = 0.01


class Result(NamedTuple):
    case: str
    cause: str
    """Why the controller faulted; empty if it did not."""
    broken: list
    """The promises that were broken with no fault latched."""


@cache
def _built(robot, mode, declared):
    model = load(robot)
    joints = model.joint_names[:7]
    if declared:
        model = model.with_payload(declared, model.joint(joints[-1]).child)
    settings = Settings(joints, mode=mode, autostart=True)
    return model, settings, ControlLoop(model, settings).setup


def run(seed, faulty, robots=ROBOTS, make_loop=ControlLoop):
    """Hold, move, and settle. With `faulty`, one fault is injected at a random time."""
    rng = np.random.default_rng([seed, faulty])
    robot, mode, preset, kind = (str(rng.choice(list(x))) for x in (robots, MODES, PLANTS, FAULTS))
    model, settings, setup = _built(robot, mode, 1.0 * (faulty and kind == "dropped_payload"))
    joints, loop = setup.robot.joints, make_loop(model, settings, setup)
    low, high = np.maximum(joints.lower, -2.5), np.minimum(joints.upper, 2.5)
    start = low + (high - low) * rng.uniform(0.03, 0.97, joints.count)
    target = np.clip(start + (high - low) * rng.uniform(-0.08, 0.08, joints.count), low, high)
    flaws = PLANTS[preset](model)
    # Nothing holds a floating arm against a load that it was not told of.
    if mode == "gravity_compensation":
        flaws = replace(flaws, payload=0.0)
    elif preset != "ideal":
        flaws = replace(flaws, payload=rng.uniform(0, 1))
    pose = dict(zip(joints.names, start, strict=True))
    plant = Plant(model, pose, joints=joints.names, imperfections=flaws, seed=seed)
    seconds, when = rng.uniform(0.4, 0.7), rng.uniform(0.02, 0.6)
    case = f"seed {seed}: {robot}, {mode}, {preset}"
    if faulty:
        count = 1 if KINDS[kind].joints is None else KINDS[kind].joints
        names = rng.choice(joints.names, count, replace=False).tolist()
        factor = float(rng.choice([-1, 57.3, 0.0175])) if kind == "scaled_velocity" else None
        plant.inject(kind, names, factor, when)
        case += f", {kind} {names} {factor or ''}"
    else:
        for k in range(rng.choice([0, 1, 6])):
            plant.inject("stall", (), 0.04, when + 0.04 * k)

    goal, states, broken = None, [], []
    for step in range(round((seconds + 0.55) * 1000)):
        reading = plant.read()
        if reading.time == plant.time:
            plant.command(*loop.step(reading.time, reading.position, reading.velocity))
        if loop.cause:
            return Result(case, loop.cause, [])
        if step == 50:
            goal = _goal(loop, target, seconds)
        if goal and goal.succeeded:
            # What the sensors cannot resolve comes on top of the goal's tolerance.
            goal, off = None, np.abs(plant.q[joints.index] - target).max()
            broken += [f"succeeded {off:.3f} from its target"] * bool(off > 0.012)
        states.append((plant.q, plant.v))
        plant.step()
    q, v = np.transpose(states, (1, 0, 2))[:, :, joints.index]
    past = np.maximum(q - joints.upper, joints.lower - q).max()
    # The threshold of docs/safety.md: 1.5 times a speed limit for 0.1 s, or 3 times at all.
    speed = (np.abs(v) / joints.velocity_limit).max(axis=1)
    lasting = np.convolve(speed > 1.5, np.ones(110)).max() == 110
    broken += [f"went {past:.3f} past a limit"] * bool(past > PAST_LIMIT)
    broken += [f"reached {speed.max():.2f} times a speed limit"] * bool(lasting or speed.max() > 3)
    return Result(case, "", broken)


def _goal(loop, target, seconds):
    try:
        move = quintic(loop.joints, loop.reference.q, target, seconds)
        return loop.follow(loop.plan(move), Tolerances())
    except Refusal:
        return None
