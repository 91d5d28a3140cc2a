"""The torque budget of a long log, beside pandas.read_csv on the same file.

    python benchmarks/torque_budget.py [--minutes 10] [--growth 10]

The budget's time is from the file's name to the finished figures: reading, estimating what the
file lacks, the dynamics and the statistics. Imports and kernels are warm on both sides. Times are
processor times. The uneven kind has jitter in its stamps as well as no velocities, which takes a
slower estimator. Inputs just past each stated limit go to the command itself.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas
from side_by_side import Report, robots

import motions  # isort: skip

import robot_dynamics as rd
from robot_dynamics.analysis.budget.torques import torque_budget
from robot_dynamics.trajectory.files.read import read_trajectory

MOST_RATIO = 20.0
MOST_GROWTH = 1.3
"""Of the time or the memory for each row, from the short log to the long one."""
KINDS = ("positions, 6 decimals", "positions, 17 digits", "epoch stamps", "full state", "uneven")


def write_log(path: Path, model: rd.Model, minutes: float, kind: str) -> None:
    """Write a 1 kHz log of one kind."""
    random, names = np.random.default_rng(0), model.joint_names
    suffixes = ("", ".velocity", ".acceleration") if kind == "full state" else ("",)
    header = ["time", *(name + suffix for suffix in suffixes for name in names)]
    number = ",%.17g" if kind == "positions, 17 digits" else ",%.6f"
    line = "%d.%09d" if kind in ("epoch stamps", "uneven") else "%d.%03d"
    with path.open("w") as file:
        print(",".join(header), file=file)
        for ticks in np.array_split(np.arange(round(minutes * 60_000)), max(1, round(minutes))):
            ns = ticks * 10**6 + random.integers(0, 200_000, len(ticks)) * (kind == "uneven")
            seconds, rest = np.divmod(ns, 10**9)
            stamp = [seconds + 1_700_000_000, rest] if "9" in line else [seconds, rest // 10**6]
            rows = np.column_stack([*stamp, *motions.waves(ns / 1e9, model.nv)[: len(suffixes)]])
            form = (line + number * (len(header) - 1) + "\n") * len(rows)
            file.write(form % tuple(rows.ravel().tolist()))


def budget(model: rd.Model, path: Path) -> object:
    """Do what `robot-dynamics torques ROBOT FILE` computes."""
    return torque_budget(model, read_trajectory(path, model))


def peak_megabytes(work: Callable[[], object]) -> float:
    """Return the most memory that Python and NumPy held during the work."""
    tracemalloc.start()
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def least_seconds(work: Callable[[], object], turns: int = 3) -> float:
    """Return the least processor time that the work took."""
    return min(timeit.Timer(work, timer=time.process_time).repeat(turns, 1))


def growth(report: Report, what: str, factor: float, works: list[Callable[[], object]]) -> None:
    """Report how time and memory grow from one work to another, `factor` times as large."""
    for name, unit, measure in (("time", "s", least_seconds), ("memory", "MB", peak_megabytes)):
        small, large = map(measure, works)
        detail = f"{small:.3g} to {large:.3g} {unit}"
        report.line(
            f"{factor:g} times the {what}: {name}", large / small, detail, MOST_GROWTH * factor
        )


def write_wide(path: Path, model: rd.Model, columns: int) -> None:
    """Write a short log, most of whose columns are other sensors'."""
    titles = ["time", *model.joint_names]
    others = [f"sensor {k} [V]" for k in range(columns - len(titles))]
    stamps = np.arange(1000) / 1000
    table = np.column_stack(
        [stamps, motions.waves(stamps, model.nv)[0], np.ones((1000, len(others)))]
    )
    np.savetxt(path, table, "%.6f", ",", header=",".join(titles + others), comments="")


def past_the_limits() -> Iterator[tuple[str, str, Iterable[str]]]:
    """Yield the name, suffix and text of an input past each limit."""
    head = "time,joint1,joint2"
    yield "rows", ".csv", [head + "\n", *["1000.001,0.123456,0.123456\n" * 10**5] * 101]
    yield "columns", ".csv", [head + ",x" * 10**4 + "\n", *["0" + ",0" * 10_002 + "\n"] * 1000]
    yield "cells", ".csv", [head + ",x" * 97 + "\n", *[("0" + ",0" * 99 + "\n") * 10**4] * 301]
    yield "duration", ".csv", [head + "\n0,0,0\n1e6,1,1\n"]
    yield (
        "duration, in a long log",
        ".csv",
        ["time [s]" + head[4:], *(f"\n{k}.5,0,0" for k in range(700_000))],
    )
    yield "YAML's size", ".yaml", ["- 0.123456\n" * 10**5] * 60
    yield "nesting", ".yaml", ["[" * 10**6]
    yield (
        "aliases",
        ".yaml",
        ["a0: &a0 [1]\n", *(f"a{k + 1}: &a{k + 1} [*a{k}, *a{k}]\n" for k in range(40))],
    )


def refusals(report: Report, folder: str) -> None:
    """Report the time and memory of the whole command, on each input past a limit."""
    for name, suffix, pieces in past_the_limits():
        with (path := Path(folder, f"past{suffix}")).open("w") as file:
            file.writelines(pieces)
        words = [sys.executable, "-m", "robot_dynamics", "torques", "two_link", str(path)]
        with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as child:
            said, (_, status, used) = child.stderr.read(), os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        assert child.returncode == 2, said
        cause = said.replace(str(path), "")[7:70].strip()
        report.line(f"past the limit on {name}: seconds", used.ru_utime + used.ru_stime, cause, 2)
        report.line(f"past the limit on {name}: MB", used.ru_maxrss / 1e3, at_most=500)


def main() -> None:
    """Print the figures, and exit 1 if a target is missed."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10.0)
    parser.add_argument("--growth", type=float, default=10.0, help="1 skips the long log")
    args = parser.parse_args()
    model = robots.load(robots.chain(7))
    model = model.with_friction(*[dict.fromkeys(model.joint_names, 0.5)] * 2)
    report = Report()
    with tempfile.TemporaryDirectory() as folder:
        short, long = Path(folder, "short.csv"), Path(folder, "long.csv")
        print(f"{args.minutes:g} minutes, 1 kHz, 7 joints; pandas {pandas.__version__}")
        # A child starts with its parent's peak of memory, so these come first.
        refusals(report, folder)
        ours, theirs = partial(budget, model, short), partial(pandas.read_csv, short)
        for kind in KINDS[::-1]:
            write_log(short, model, args.minutes, kind)
            seconds = least_seconds(ours)
            ratio = seconds / least_seconds(theirs)
            report.line(f"{kind}: budget over read_csv", ratio, f"{seconds:.2f} s", MOST_RATIO)
        if args.growth > 1:
            works = [ours, partial(budget, model, long)]
            write_log(long, model, args.minutes * args.growth, KINDS[0])
            growth(report, "rows", args.growth, works)
            write_wide(short, model, 1000)
            write_wide(long, model, 10_000)
            growth(report, "columns", 10, works)
    report.finish()


if __name__ == "__main__":
    main()
