"""What the library costs besides its running time: start-up, compiling, memory and operations."""

import os
import subprocess
import sys
import tempfile

from side_by_side import Report, robot_file, robots

from robot_dynamics.dynamics.c_library import c_library

FIRST_RESULT = """
import sys, time, warnings
import numpy as np
before_imports = time.perf_counter()
from robot_dynamics import Dynamics, load_model
warnings.simplefilter("ignore")
start = time.perf_counter()
model = load_model(sys.stdin.read())
x = np.ones(model.nv)
getattr(Dynamics(model), sys.argv[1])(x, x, x)
print(time.perf_counter() - start, start - before_imports)
"""

MEMORY = """
import sys, warnings
import numpy as np
import robot_dynamics as rd
def peak():
    return 1024 * int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
warnings.simplefilter("ignore")
dyn = rd.Dynamics(rd.load_model(sys.stdin.read()))
dyn.inverse_dynamics(*np.ones((3, 8, dyn.model.nv)))
before = peak()
states = np.ones((3, 10**6, dyn.model.nv), dtype=sys.argv[1])
tau = dyn.inverse_dynamics(*states)
print((peak() - before) / (states.nbytes + tau.nbytes))
"""


def in_new_process(script, robot, argument, cache):
    environment = os.environ | {"ROBOT_DYNAMICS_CACHE": cache}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    command = [sys.executable, "-c", script, argument]
    printed = subprocess.check_output(command, input=robot, env=environment, text=True)
    return [float(word) for word in printed.split()]


def first_result(robot, method, rounds=3):
    """Return the least seconds from load_model to a result, cold and cached, and the imports'."""
    cold, cached = [], []
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as cache:
            cold.append(in_new_process(FIRST_RESULT, robot, method, cache))
            cached.append(in_new_process(FIRST_RESULT, robot, method, cache))
    return min(cold)[0], *min(cached)


def main():
    report = Report()
    for method in ("inverse_dynamics", "forward_dynamics"):
        for robot in ("ur5", "panda"):
            cold, cached, imports = first_result(robot_file(robot), method)
            detail = f"after {imports:.2f} s of imports"
            report.line(f"{robot}: seconds to the first {method}, cold", cold, at_most=1)
            report.line(f"{robot}: seconds to the first {method}, cached", cached, detail, 0.3)
        for joints in (30, 100, 300):
            cold, _, _ = first_result(robots.chain(joints), method, rounds=1)
            report.line(f"chain of {joints}: {method}, cold, ms a joint", cold / joints * 1e3)
    for dtype in ("float64", "float32"):
        with tempfile.TemporaryDirectory() as cache:
            (ratio,) = in_new_process(MEMORY, robot_file("panda"), dtype, cache)
        report.line(f"a million {dtype} states: memory over inputs and outputs", ratio, at_most=1.2)
    (count,) = c_library(robots.load("two_link"), ["inverse_dynamics"]).operations.values()
    report.line("two_link: operations in inverse dynamics", count, "4 are sin and cos", at_most=39)
    report.finish()


if __name__ == "__main__":
    main()
