"""The strongest peer: Pinocchio's algorithms, traced by CasADi and compiled as C for one robot.

Optional, since only conda-forge's Pinocchio has CasADi. It needs a C compiler, and some minutes.

    micromamba create -n peer -c conda-forge "pinocchio>=3" casadi llvmlite pytest
    PYTHONPATH=. micromamba run -n peer python benchmarks/generated_c.py
"""

import ctypes
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from time import process_time

import numpy as np
from side_by_side import Report, best_times, on_cores, robot_file, robots

import robot_dynamics as rd
from robot_dynamics.dynamics.c_library import OUTPUTS, c_library
from robot_dynamics.dynamics.operations import OPERATIONS

try:
    import casadi
    import pinocchio as pin
    import pinocchio.casadi as symbolic
except ImportError as error:
    sys.exit(f"{error}\n\n{__doc__}")

ALGORITHMS = {
    "inverse_dynamics": symbolic.rnea,
    "forward_dynamics": symbolic.aba,
    "mass_matrix": symbolic.crba,
    "inverse_dynamics_derivatives": symbolic.computeRNEADerivatives,
    "forward_dynamics_derivatives": symbolic.computeABADerivatives,
}
# A humanoid's derivatives keep a C compiler busy for too long.
METHODS = {"ur5": list(ALGORITHMS), "panda": list(ALGORITHMS), "g1_29dof": list(ALGORITHMS)[:3]}
COMPILE = ["cc", "-O2", "-march=native", "-shared", "-fPIC"]
CALLS, STATES = 200, 4096
LOOP = """
#include "{name}.h"
void repeat(const double **in, double **out) {{
    for (int k = 0; k < {calls}; k++) {call};
}}
"""


def repeated(folder, name, call, inputs, expected):
    """Compile NAME.c, and return what makes CALLS calls of it from C, once its result is right."""
    (folder / "loop.c").write_text(LOOP.format(name=name, calls=CALLS, call=call))
    subprocess.run([*COMPILE, f"{name}.c", "loop.c", "-lm", "-o", name], cwd=folder, check=True)
    repeat = ctypes.CDLL(str(folder / name)).repeat
    outputs = [np.empty_like(x) for x in expected]
    pointers = [(ctypes.c_void_p * 3)(*(x.ctypes.data for x in xs)) for xs in (inputs, outputs)]

    def run():
        repeat(*pointers)
        return outputs

    for actual, wanted in zip(run(), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=0, atol=1e-9 * np.abs(wanted).max())
    return run


def their_c(folder, text, method, inputs, expected):
    model = symbolic.Model(pin.buildModelFromXML(text))
    symbols = [casadi.SX.sym(f"x{k}", len(x)) for k, x in enumerate(inputs)]
    result = ALGORITHMS[method](model, model.createData(), *symbols)
    # CasADi stores a matrix column by column.
    outputs = [casadi.densify(x.T) for x in (result if isinstance(result, tuple) else [result])]
    generator = casadi.CodeGenerator("theirs.c", {"with_header": True})
    generator.add(casadi.Function("theirs", symbols, outputs, {"cse": True}))
    generator.generate(f"{folder}/")
    return repeated(folder, "theirs", "theirs(in, out, 0, 0, 0)", inputs, expected)


def our_c(folder, model, method, inputs, expected):
    library = c_library(model, [method], prefix="ours")
    (folder / "ours.h").write_text(library.header)
    (folder / "ours.c").write_text(library.source)
    arguments = [f"in[{k}]" for k in range(len(inputs))]
    arguments += [f"out[{k}]" for k in range(len(OUTPUTS[method]))]
    return repeated(folder, "ours", f"ours_{method}({', '.join(arguments)})", inputs, expected)


def compare(report, robot, text, method):
    dyn = rd.Dynamics(robots.load(text))
    batch = robots.random_states(dyn.model, STATES)[: len(OPERATIONS[method].arguments)]
    inputs = [x[0].copy() for x in batch]
    result = getattr(dyn, method)(*inputs)
    expected = result if isinstance(result, tuple) else [result]
    with tempfile.TemporaryDirectory() as folder:
        names = {
            "theirs": their_c(Path(folder), text, method, inputs, expected),
            "ours": our_c(Path(folder), dyn.model, method, inputs, expected),
            "method": getattr(dyn, method),
            "inputs": tuple(inputs),
            "batch": batch,
        }
    with on_cores(1):
        times = best_times(
            ["theirs()", "ours()", "method(*inputs)", "method(*batch)"],
            names,
            clock=process_time,
        )
    theirs, *ours = np.divide(times, [CALLS, CALLS, 1, STATES])
    for what, time in zip(("our C", "from Python", "in a batch"), ours, strict=True):
        detail = f"{time * 1e9:.0f} and {theirs * 1e9:.0f} ns"
        report.line(f"{robot}: {method}, {what}", time / theirs, detail)


def main():
    print(f"Our time over that of C from Pinocchio {pin.__version__}, CasADi {casadi.__version__}")
    report = Report()
    for robot, methods in METHODS.items():
        if path := robot_file(robot):
            # With the Panda's fingers uncoupled, both sides compute the same numbers.
            text = re.sub(r"<mimic\b[^>]*/>", "", Path(path).read_text(encoding="utf-8"))
            for method in methods:
                compare(report, robot, text, method)


if __name__ == "__main__":
    main()
