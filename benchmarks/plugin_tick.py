"""The plugin's tick for 7 joints, over one `pin.rnea` called from Python. It compiles for minutes.

python benchmarks/plugin_tick.py [MODE ...]
"""

import ctypes
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pinocchio as pin
from side_by_side import Report, best_times, on_cores, robot_file, robots

from robot_dynamics.control.core.settings import Settings
from robot_dynamics.realtime.loop import PluginLoop
from robot_dynamics.realtime.package import ros2_control_package

CALLS = 200
MODES = sys.argv[1:] or ["computed_torque", "pd_feedforward", "adaptive", "cartesian_impedance"]
LOOPS = f"""
#include "controller.c"
void ticks(rd_controller *c) {{
    for (int k = 0; k < {CALLS}; k++) tick(c);
}}
void updates(rd_controller *c, const double *q, const double *v, double *command) {{
    for (int k = 0; k < {CALLS}; k++) rd_update(c, c->measured[0] + 1e-3, q, v, command);
    c->reported = c->recorded;
}}
"""


def build(model, folder):
    package = ros2_control_package(model, Settings())
    for path, text in package.files.items():
        (folder / Path(path).name).write_text(text)
    (folder / "loops.c").write_text(LOOPS)
    timed = [f"law_{k}" for k, mode in enumerate(package.operations) if mode in MODES]
    for source in set(folder.glob("*.c")) - {folder / "controller.c"}:
        level = "-O2" if source.stem in ("loops", *timed) else "-O0"
        subprocess.run(
            ["cc", level, "-fno-math-errno", "-fPIC", "-c", source], cwd=folder, check=True
        )
    subprocess.run(["cc", "-shared", *folder.glob("*.o"), "-lm", "-o", folder / "c.so"], check=True)
    return ctypes.CDLL(str(folder / "c.so"))


def at(array):
    return ctypes.c_void_p(array.ctypes.data)


def main():
    report, path = Report(), robot_file("iiwa14") or robot_file("panda")
    model, peer = robots.load(str(path)), pin.buildModelFromUrdf(str(path))
    q, v = (model.lower_limits + 2 * model.upper_limits) / 3, np.zeros(model.nv)
    with tempfile.TemporaryDirectory() as folder:
        lib = build(model, Path(folder))
    for mode in MODES:
        state, news, command = np.zeros(lib.rd_size()), np.zeros(lib.rd_report_size()), np.zeros(99)
        loop = PluginLoop(model, Settings(mode=mode), "plugin", 0.04)

        def hear(loop=loop, state=state, news=news):
            list(loop.hear([news[: lib.rd_report(at(state), at(news))].copy()]))

        lib.rd_init(at(state), 1)
        hear()
        loop.step(0.0, q, v)
        loop.start()
        loop.runner.order("state_timeout", 1e9)
        message = loop.message()
        assert not lib.rd_receive(at(state), at(message), ctypes.c_size_t(len(message)))
        assert not lib.rd_activate(*map(at, (state, q, v, command)))
        names = {"lib": lib, "x": [at(x) for x in (state, q, v, command)], "rnea": pin.rnea}
        names["y"] = (peer, peer.createData(), q, v, v)
        with on_cores(1):
            whole, tick, rnea = best_times(
                ["lib.updates(*x)", "lib.ticks(x[0])", "rnea(*y)"], names
            )
        lib.rd_update(at(state), ctypes.c_double(-1.0), *names["x"][1:])
        hear()
        assert loop.state == "active", loop.cause
        for what, time, target in (("the tick", tick, 1), ("all of update()", whole, None)):
            detail = f"{time / CALLS * 1e6:.2f} and {rnea * 1e6:.2f} µs"
            report.line(f"{mode}, {what}", time / CALLS / rnea, detail, at_most=target)
    report.finish()


if __name__ == "__main__":
    main()
