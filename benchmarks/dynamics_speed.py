"""The library's public methods beside Pinocchio and MuJoCo: single calls, batches and cores."""

import os

import mujoco
import numpy as np
import pinocchio as pin
from side_by_side import Report, best_times, on_cores, ratios_in_turns, robot_file, robots

from mujoco_peer import mujoco_model  # isort: skip

import robot_dynamics as rd
from robot_dynamics.compiler.llvm.backend import host

SINGLE_CALLS = {
    "inverse_dynamics(q, v, a)": "rnea(model, data, pq, pv, pa)",
    "forward_dynamics(q, v, a)": "aba(model, data, pq, pv, pa)",
    "mass_matrix(q)": "crba(model, data, pq)",
    "inverse_dynamics_derivatives(q, v, a)": "computeRNEADerivatives(model, data, pq, pv, pa)",
}
# Each with the least speed-up wanted with AVX-512, and without.
BATCHES = {
    "inverse_dynamics": ("rneaInParallel", 25, 15),
    "forward_dynamics": ("abaInParallel", 20, 12),
}
STATES = 4096


def contenders(path):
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
        },
        **{"mujoco": mujoco, "engine": engine, "state": state, "dyn": rd.Dynamics(ours)},
        **{"Q": Q, "V": V, "A": A, "q": Q[0], "v": V[0], "a": A[0]},
        **{"PQ": PQ, "PV": PV, "PA": PA, "pq": PQ[:, 0], "pv": PV[:, 0], "pa": PA[:, 0]},
    }


def single_calls(report, robot, names):
    for call, peer in SINGLE_CALLS.items():
        ours, theirs = best_times([f"dyn.{call}", f"pin.{peer}"], names, seconds=1)
        has_target = "derivatives" not in call or robot != "g1_29dof"
        what = f"{robot}: {call.partition('(')[0]}, over Pinocchio"
        detail = f"{ours * 1e6:.2f} and {theirs * 1e6:.2f} us"
        report.line(what, ours / theirs, detail, at_most=1.0 if has_target else None)
    statements = ["dyn.inverse_dynamics(q, v, a)", "mujoco.mj_inverse(engine, state)"]
    ours, theirs = best_times(statements, names, seconds=1)
    report.line(
        f"{robot}: inverse_dynamics, over mj_inverse", ours / theirs, f"{theirs * 1e6:.2f} us"
    )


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
    for robot in ("ur5", "panda", "g1_29dof"):
        if path := robot_file(robot):
            names = contenders(path)
            single_calls(report, robot, names)
            batches(report, robot, names)
            if len(os.sched_getaffinity(0)) > 1:
                two_cores(report, robot, names)
    chains(report)
    report.finish()


if __name__ == "__main__":
    main()
