"""The torque budget of a long log, beside pandas.read_csv on the same file.

    python benchmarks/torque_budget.py [--minutes 10] [--growth 10]

The budget's time is from the file's name to the finished figures: reading, estimating what the
file lacks, the dynamics and the statistics. Imports and kernels are warm on both sides. Both use
every core, read_csv since pandas 3.1. The uneven kind has jitter in its stamps as well as no
velocities, which takes a slower estimator.
"""

from __future__ import annotations

import argparse
import tempfile
import timeit
import tracemalloc
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas
from side_by_side import Report, ratios_in_turns, robots

import motions  # isort: skip

import robot_dynamics as rd
from robot_dynamics.analysis.budget.torques import torque_budget
from robot_dynamics.trajectory.files.read import read_trajectory

MOST_RATIO = 3.0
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
        ours, theirs = partial(budget, model, short), partial(pandas.read_csv, short)
        for kind in KINDS[::-1]:
            write_log(short, model, args.minutes, kind)
            median, best = ratios_in_turns(ours, theirs, turns=15)
            detail = f"{best:.2f} between the best turns; {timeit.timeit(ours, number=1):.2f} s"
            report.line(f"{kind}: budget over read_csv", median, detail, at_most=MOST_RATIO)
        if args.growth > 1:
            write_log(long, model, args.minutes * args.growth, KINDS[0])
            longer, most = partial(budget, model, long), MOST_GROWTH * args.growth
            median, best = ratios_in_turns(longer, ours, turns=5)
            what = f"{args.growth:g} times the rows"
            report.line(f"{what}: time", median, f"{best:.1f} between the best turns", most)
            small, large = peak_megabytes(ours), peak_megabytes(longer)
            report.line(f"{what}: memory", large / small, f"{small:.0f} to {large:.0f} MB", most)
    report.finish()


if __name__ == "__main__":
    main()
