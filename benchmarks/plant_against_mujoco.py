"""Our plant beside the geared arms that ../shared/arms/plants.py builds in MuJoCo.

Both get the same drives, and the same soft PD with gravity compensation moves every joint by
0.8 rad and back. Its error is then all due to rotors, friction, gears and the unknown load, so the
gap between the two plants' encoders is given as a share of that error.
"""

import sys
import time
from dataclasses import replace

import numpy as np
from side_by_side import Report, robots

import robot_dynamics as rd

FOLDER = robots.SHARED_FOLDER.parent / "arms"
BANDWIDTH = 15.0


def ours(plants, arm, flaws):
    model = rd.load_model(plants.description(arm))
    names = model.joint_names
    limits = dict(zip(names, arm.limit, strict=True))
    joints = [
        replace(j, friction=0, damping=0, lower=-np.inf, upper=np.inf, effort_limit=limits[j.name])
        if j.name in limits
        else j
        for j in model.joints
    ]
    model = replace(model, joints=tuple(joints))
    mass = arm.rating * flaws.payload
    ball = np.eye(3) * 0.4 * mass * (mass / 2700 / 4.18879) ** (2 / 3)
    imperfections = rd.Imperfections(
        delay=flaws.delay / flaws.rate,
        position_resolution=2 * np.pi / 2**arm.bits,
        velocity_noise=flaws.noise,
        velocity_lag=arm.velocity_lag,
        motor_lag=flaws.motor_lag,
        friction=arm.coulomb,
        damping=arm.viscous,
        rotor_inertia=arm.rotor,
        stiction=flaws.stiction,
        load_friction=flaws.load_friction,
        gear_stiffness=plants._springs(arm, flaws, 0.0005)[:, 0] if flaws.flex else 0,
        backlash=flaws.backlash,
    )
    loaded = model.with_payload(rd.Inertia(mass, arm.grip, ball), model.body_names[-1])
    return model, rd.Plant(loaded, arm.start, imperfections=imperfections)


def encoders(plants, arm, model, read, step):
    """Return the references, the measured positions, and the plant's CPU time for a step."""
    dynamics, spent = rd.Dynamics(model, tunable=True), 0.0
    inertia = 1 / np.diag(dynamics.inverse_mass_matrix(arm.start)) + arm.rotor
    ramp = [plants.quintic(k / 1000, 1.5) - plants.quintic(k / 1000 - 2, 1.5) for k in range(4000)]
    reference, positions = np.add(arm.start, 0.8 * np.c_[ramp]), []
    for target, speed in zip(reference, np.gradient(reference, 0.001, axis=0), strict=True):
        began = time.perf_counter()
        _, q, v = read()[:3]
        spent += time.perf_counter() - began
        positions.append(q)
        feedback = inertia * BANDWIDTH * (BANDWIDTH * (target - q) + 2 * (speed - v))
        effort = dynamics.gravity_torque(q) + feedback
        began = time.perf_counter()
        step(effort)
        spent += time.perf_counter() - began
    return reference, np.array(positions), spent / len(reference)


def compare(report, plants, name, preset):
    arm, flaws = plants.ARMS[name], getattr(plants, preset)
    (model, plant), peer = ours(plants, arm, flaws), plants.Plant(arm, flaws)

    def step(effort):
        plant.command(effort)
        plant.step()

    reference, theirs, their_cost = encoders(plants, arm, model, peer.read, peer.step)
    _, own, cost = encoders(plants, arm, model, plant.read, step)
    gap, error = np.abs(own - theirs).max(), np.abs(reference - theirs).max()
    detail = f"{1e3 * gap:.2f} of {1e3 * error:.0f} mrad; {their_cost / cost:.1f} times as fast"
    report.line(f"{name}, {preset}: largest gap over largest error", gap / error, detail, 0.05)


def main():
    if not FOLDER.is_dir():
        sys.exit("this needs ../shared/arms")
    sys.path.insert(0, str(FOLDER))
    import plants

    report = Report()
    for name in plants.ARMS:
        for preset in ("PLAIN", "GEARS", "ROUGH"):
            compare(report, plants, name, preset)
    report.finish()


if __name__ == "__main__":
    main()
