"""Damaged files, fed to each reader. Each must load or get one of our own errors, and soon.

    python benchmarks/fuzz_readers.py [--minutes 10] [--seed 0] [READER ...]

An input that gives a traceback, or takes over 5 s of processor time, is kept in the current folder.
"""

from __future__ import annotations

import argparse
import random
import re
import signal
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

import numpy as np
from side_by_side import robots

import motions  # isort: skip

import robot_dynamics as rd
from robot_dynamics.analysis.budget.motor_file import load_motors, with_drives
from robot_dynamics.control.core.configuration import configure
from robot_dynamics.simulation.scene_file import load_scene

HANG_S = 5.0
ARM = robots.load("two_link")
WORDS = (
    *("", "0", "-0", "-1", "1e308", "-1e308", "1e-320", "1e999", "nan", ".nan", ".inf", "-.inf"),
    *("9" * 30, "9" * 5000, "0x1f", "0o9", "1_0", "1,5", "1:30", "2024-13-45", "٣", "²", "−1"),
    *("true", "null", "~", "[]", "{}", "[[1]]", "[1, a]", "{a: 1}", "? [a]", "''", '"', "'", "\\"),
    *("&a", "*a", "<<: ", "!!set ", "!!binary ", "!!int ", "!!float ", "!x ", "|", "---\n", "- "),
    *(
        "<",
        ">",
        "/>",
        "&",
        "&#0;",
        "<!--",
        "<![CDATA[",
        "<visual>",
        "</link>",
        "${x}",
        "<xacro:a/>",
    ),
    *(",", ";", "\t", "\n", "\r", "\0", "#", " [deg]", "joint1", "fixed", "floating", "planar"),
)
PLAN = """joint_names: [joint1, joint2]
points:
- {positions: [0, 0], velocities: [0, 0], accelerations: [0, 0], time_from_start: {sec: 0}}
- {positions: [0.2, 0.1], velocities: [1, 0], accelerations: [0, 0], time_from_start: 1.0}
- {positions: [0.8, 0.4], velocities: [0, 0], accelerations: [0, 1], time_from_start: 2}
"""
CYCLE = """version: 1
angle_unit: deg
cycle:
  - from: &home [10, 40]
  - {to: {joint2: 70}, duration: 0.2}
  - {pick: 4, com: [0, 0, 0.05], size: [0.1, 0.1, 0.1]}
  - dwell: 0.1
  - place
  - {to: *home, duration: 0.2}
"""
MOTORS = """version: 1
joints:
  joint1: &first
    motor: {inertia: 1.5e-4, mass: 1.1, peak_torque: {0: 2.4, 3200: 0.6}, max_rpm: 3000}
    gearbox: {ratio: 101, efficiency: 0.8, continuous_torque: 150}
    mounted: {link: link1, at: [0, 0, 0.1]}
    brake: true
  joint2: *first
"""
SCENE = """version: 1
passive: [joint2]
loops:
  - kind: hinge
    axis: [0, 1, 0]
    first: {link: a, xyz: [0.4, 0, 0]}
    second: {link: b, rpy: [0, 0, 0]}
planes:
  - {normal: [0, 0, 1], point: [0, 0, -0.2], friction: 0.8}
spheres:
  - {link: a, center: [0.2, 0, 0], radius: 0.02}
"""
PARAMETERS = """/**:
  ros__parameters:
    joints: [joint1, joint2]
    gravity: [0.0, 0.0, -9.81]
    rotor_inertia: [0.1, 0.2]
    payload: 1.0
    payload_frame: tip
dynamics_controller:
  ros__parameters:
    mode: computed_torque
    autostart: true
    state_timeout: 0.05
    coulomb_friction: 2
"""


def logs() -> list[tuple[str, str]]:
    """Return sound trajectory files of several layouts, each with its suffix."""
    t = np.arange(40) / 100
    q, v, _ = motions.waves(t, 2)
    titles = ["time", "joint1", "joint2 [rad]", "joint1.velocity", "joint2_vel", "joint1.effort"]
    table = motions.table_text(titles, [t, *q.T, *v.T, t], form="{:.5f}")
    clock = [f"2024-03-01T13:05:{x:06.3f}Z" for x in t]
    return [
        (".csv", table),
        (".csv", "".join(table.splitlines(keepends=True)[:7])),
        (".csv", "Run 5\n" + table.replace(",", ";").replace(".", ",")),
        (".csv", motions.table_text(titles[:3], [clock, *q.T])),
        (".tsv", motions.table_text(titles[:3], [t + 1.7e9, *q.T], "\t", "{:.5f}")),
        (".csv", "".join(f"5,{k}000000,,joint1,joint2,{x},{y}\n" for k, (x, y) in enumerate(q))),
        (".yaml", PLAN),
    ]


READERS = {
    "urdf": (rd.load_model, [(".urdf", robots.random_tree(seed, 4)) for seed in range(6)]),
    "trajectory": (lambda path: rd.read_trajectory(path, ARM), logs()),
    "cycle": (lambda path: rd.torque_budget(ARM, path), [(".yaml", CYCLE)]),
    "motors": (lambda path: with_drives(ARM, load_motors(path, ARM)), [(".yaml", MOTORS)]),
    "scene": (load_scene, [(".yaml", SCENE)]),
    "parameters": (lambda path: configure(ARM, path, {}), [(".yaml", PARAMETERS)]),
}


def damaged(text: str, chance: random.Random) -> bytes:
    """Return a text with a few of its numbers, words, values or lines replaced."""
    for _ in range(chance.choice((1, 1, 2, 3, 8))):
        unit = chance.choice((r"-?\d[\d.]*", r"\w+", r"\[.*?]|{.*?}|<.*?>|\".*?\"", r".*\n", "."))
        if parts := list(re.finditer(unit, text)):
            old, other = chance.choice(parts), chance.choice(parts)[0]
            word = chance.choice(WORDS)
            new = chance.choice((word, word, word + old[0], other, old[0] * 2, old[0].upper()))
            text = text[: old.start()] + new + text[old.end() :]
    data = text.encode(chance.choice(["utf-8"] * 18 + ["utf-16", "cp1252"]), "replace")
    return data[: chance.randrange(len(data) + 1)] if chance.random() < 0.03 else data


class Hang(BaseException):
    """No reader catches this."""


def on_timer(*_: object) -> None:
    """End a reading that takes too long."""
    raise Hang


def fuzz(name: str, minutes: float, seed: int, folder: Path) -> int:
    """Print what became of one reader, and return the number of distinct failures."""
    (read, samples), chance, failures = READERS[name], random.Random(seed), set()
    for suffix, text in samples:
        (path := folder / f"input{suffix}").write_text(text, "utf-8")
        read(path)
    end, used, count, loaded = time.monotonic() + 60 * minutes, time.process_time(), 0, 0
    while time.monotonic() < end:
        suffix, text = chance.choice(samples)
        (path := folder / f"input{suffix}").write_bytes(damaged(text, chance))
        count += 1
        signal.setitimer(signal.ITIMER_PROF, HANG_S)
        try:
            read(path)
            loaded += 1
        except rd.RobotDynamicsError:
            pass
        except (Exception, Hang) as error:
            ours = [
                f for f in traceback.extract_tb(error.__traceback__) if "dynamics" in f.filename
            ]
            if (place := f"{ours[-1].filename}:{ours[-1].lineno}") not in failures:
                failures.add(place)
                Path(kept := f"{name}_{seed}_{count}{suffix}").write_bytes(path.read_bytes())
                print(f"{kept}: {place}: {error!r:.200}", flush=True)
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)
    print(
        f"{name}: {count:,} inputs in {minutes:g} min, {time.process_time() - used:.0f} s of "
        f"processor time; {loaded:,} loaded, {len(failures)} failures",
        flush=True,
    )
    return len(failures)


def main() -> int:
    """Return 1 if any reader failed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("readers", nargs="*", metavar="READER", help=", ".join(READERS))
    parser.add_argument("--minutes", type=float, default=10.0)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGPROF, on_timer)
    with tempfile.TemporaryDirectory() as folder:
        names = args.readers or READERS
        return int(sum(fuzz(name, args.minutes, args.seed, Path(folder)) for name in names) > 0)


if __name__ == "__main__":
    sys.exit(main())
