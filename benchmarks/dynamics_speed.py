"""The library's public methods beside Pinocchio and MuJoCo: single calls, batches and cores."""

import os

import mujoco
import numpy as np
import pinocchio as pin
from side_by_side import Report, best_times, on_cores, ratios_in_turns, robot_file, robots

from mujoco_peer import mujoco_model  # isort: skip

import robot_dynamics as rd
from robot_dynamics.compiler.llvm.backend import host

# Each method, Pinocchio's quickest way to the same result, and the most of its time that we may
# take on an arm and on a humanoid.
SINGLE_CALLS = {
    "inverse_dynamics(q, v, a)": ("pin.rnea(model, data, pq, pv, pa)", 1, 1),
    "forward_dynamics(q, v, a)": ("pin.aba(model, data, pq, pv, pa)", 1, 1),
    "mass_matrix(q)": ("pin.crba(model, data, pq)", 1, 1),
    "inverse_dynamics_derivatives(q, v, a)": (
        "pin.computeRNEADerivatives(model, data, pq, pv, pa)",
        0.5,
        1,
    ),
    "forward_dynamics_derivatives(q, v, a)": (
        "pin.computeABADerivatives(model, data, pq, pv, pa)",
        0.5,
        1,
    ),
}
WITHOUT_TARGET = {
    "inverse_mass_matrix(q)": "pin.computeMinverse(model, data, pq)",
    "gravity_torque(q)": "pin.computeGeneralizedGravity(model, data, pq)",
    "coriolis_matrix(q, v)": "pin.computeCoriolisMatrix(model, data, pq, pv)",
    "frame_pose(q, tip)": (
        "pin.forwardKinematics(model, data, pq); pin.updateFramePlacement(model, data, frame)"
    ),
    "frame_jacobian(q, tip)": "pin.computeFrameJacobian(model, data, pq, frame, axes)",
    "frame_bias_acceleration(q, v, tip)": (
        "pin.forwardKinematics(model, data, pq, pv, rest); "
        "pin.getFrameClassicalAcceleration(model, data, frame, axes)"
    ),
    # Pinocchio has no one call for it, and this one fails at a singular pose, where ours does not.
    "operational_space_inertia(q, tip)": (
        "J = pin.computeFrameJacobian(model, data, pq, frame, axes); "
        "np.linalg.inv(J @ pin.computeMinverse(model, data, pq) @ J.T)"
    ),
    "center_of_mass(q)": "pin.centerOfMass(model, data, pq, False)",
    "centroidal_momentum(q, v)": "pin.computeCentroidalMomentum(model, data, pq, pv)",
    "kinetic_energy(q, v)": "pin.computeKineticEnergy(model, data, pq, pv)",
    "potential_energy(q)": "pin.computePotentialEnergy(model, data, pq)",
    "regressor(q, v, a)": "pin.computeJointTorqueRegressor(model, data, pq, pv, pa)",
    "integrate(q, v)": "pin.integrate(model, pq, pv)",
    "difference(q, v)": "pin.difference(model, pq, pv)",
}
TIPS = {"ur5": "tool0", "panda": "panda_hand", "g1_29dof": "left_wrist_yaw_link"}
# Each with the least speed-up wanted with AVX-512, and without.
BATCHES = {
    "inverse_dynamics": ("rneaInParallel", 25, 15),
    "forward_dynamics": ("abaInParallel", 20, 12),
}
STATES = 4096


def contenders(path, tip):
    """Return the names that the timed statements use. Each side gets the layout that it likes."""
    ours, theirs = robots.load(path), pin.buildModelFromUrdf(path)
    random = np.random.default_rng(0)
    Q, V, A = random.uniform(-2, 2, (3, STATES, ours.nv))
    PQ, PV, PA = (x.T for x in random.uniform(-2, 2, (3, STATES, theirs.nv)))
    engine = mujoco_model(path)
    state = mujoco.MjData(engine)
    state.qpos, state.qvel, state.qacc = PQ[:, 0], PV[:, 0], PA[:, 0]
    return {
        **{
            "pin": pin,
            "model": theirs,
            "data": theirs.createData(),
            "pool": pin.ModelPool(theirs, 1),
            "frame": theirs.getFrameId(tip),
            "axes": pin.ReferenceFrame.LOCAL_WORLD_ALIGNED,
            "rest": np.zeros(theirs.nv),
        },
        **{"np": np, "tip": tip},
        **{"mujoco": mujoco, "engine": engine, "state": state, "dyn": rd.Dynamics(ours)},
        **{"Q": Q, "V": V, "A": A, "q": Q[0], "v": V[0], "a": A[0]},
        **{"PQ": PQ, "PV": PV, "PA": PA, "pq": PQ[:, 0], "pv": PV[:, 0], "pa": PA[:, 0]},
    }


def single_calls(report, robot, names):
    calls = SINGLE_CALLS | {call: (peer, None, None) for call, peer in WITHOUT_TARGET.items()}
    for call, (peer, arm, humanoid) in calls.items():
        ours, theirs = best_times([f"dyn.{call}", peer], names, seconds=0.5)
        what = f"{robot}: {call.partition('(')[0]}, over Pinocchio"
        detail = f"{ours * 1e6:.2f} and {theirs * 1e6:.2f} us"
        report.line(what, ours / theirs, detail, at_most=humanoid if robot == "g1_29dof" else arm)
    statements = ["dyn.inverse_dynamics(q, v, a)", "mujoco.mj_inverse(engine, state)"]
    ours, theirs = best_times(statements, names, seconds=1)
    report.line(
        f"{robot}: inverse_dynamics, over mj_inverse", ours / theirs, f"{theirs * 1e6:.2f} us"
    )


def floating_steps(report, robot, path):
    ours = rd.Dynamics(robots.load(path, floating_base=True))
    theirs = pin.buildModelFromUrdf(path, pin.JointModelFreeFlyer())
    (q, q1), (v, _), _ = robots.random_states(ours.model, 2)
    names = {"dyn": ours, "q": q, "q1": q1, "v": v, "pin": pin, "model": theirs}
    names["pv"] = np.resize(v, theirs.nv)
    names["pq"], names["pq1"] = (np.resize(x, theirs.nq) for x in (q, q1))
    for method, second in (("integrate", "v"), ("difference", "q1")):
        statements = [f"dyn.{method}(q, {second})", f"pin.{method}(model, pq, p{second})"]
        times = best_times(statements, names, seconds=0.5)
        what = f"{robot}: {method} when floating, over Pinocchio"
        report.line(what, times[0] / times[1], f"{times[0] * 1e6:.2f} us")


def batches(report, robot, names):
    for method, (peer, wide, narrow) in BATCHES.items():
        statements = [f"dyn.{method}(Q, V, A)", f"pin.{peer}(1, pool, PQ, PV, PA)"]
        with on_cores(1):
            ours, theirs = (t / STATES for t in best_times(statements, names, seconds=4))
        detail = f"{ours * 1e9:.0f} and {theirs * 1e9:.0f} ns a state"
        target = wide if host().lanes == 8 else narrow
        report.line(
            f"{robot}: {method} batch, times faster", theirs / ours, detail, at_least=target
        )


def two_cores(report, robot, names):
    large = [np.tile(names[x], (800 // len(names["v"]), 1)) for x in "QVA"]

    def run(cores):
        with on_cores(cores):
            names["dyn"].forward_dynamics(*large)

    median, best = ratios_in_turns(lambda: run(1), lambda: run(2), turns=41)
    what = f"{robot}: {len(large[0])} forward_dynamics, two cores over one"
    report.line(what, median, f"{best:.2f} between the best turns", at_least=1.7)


def chains(report):
    sizes = (10, 30, 100, 300)
    names = {f"dyn{n}": rd.Dynamics(robots.load(robots.chain(n))) for n in sizes}
    names |= {f"x{n}": np.random.default_rng(n).uniform(-2, 2, n) for n in sizes}
    for method in BATCHES:
        times = best_times([f"dyn{n}.{method}(x{n}, x{n}, x{n})" for n in sizes], names)
        each = np.array(times) / sizes * 1e9
        detail = (
            ", ".join(f"{n}: {t:.0f}" for n, t in zip(sizes, each, strict=True)) + " ns a joint"
        )
        report.line(f"chains: {method}, largest over smallest", each.max() / each.min(), detail, 2)


def main():
    print(f"{host().cpu}, {host().lanes} lanes")
    print(f"Pinocchio {pin.__version__}, MuJoCo {mujoco.__version__}")
    report = Report()
    for robot in TIPS:
        if path := robot_file(robot):
            names = contenders(path, TIPS[robot])
            single_calls(report, robot, names)
            floating_steps(report, robot, path)
            batches(report, robot, names)
            if len(os.sched_getaffinity(0)) > 1:
                two_cores(report, robot, names)
    chains(report)
    report.finish()


if __name__ == "__main__":
    main()
