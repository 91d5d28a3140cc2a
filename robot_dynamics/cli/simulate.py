"""Run the controller against a simulated robot, with no ROS, and report the tracking.

The arm follows FILE, or else a brisk move of every joint, and the report says whether that would
have succeeded as a goal. With --trials it does so many times, each with other imperfections.
Finished trials are kept, so the same command goes on where an interrupted one stopped. The plot
and the log are then those of the worst trial.
"""

from __future__ import annotations

import argparse
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from robot_dynamics.cli.arguments import add_json, positive
from robot_dynamics.cli.experiment_arguments import add_experiment, load_experiment
from robot_dynamics.cli.terminal import console, print_json, progress, table
from robot_dynamics.cli.tracking_table import print_tracking
from robot_dynamics.cli.view_option import add_view, check_view, view
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.outputs import check_outputs

if TYPE_CHECKING:
    from robot_dynamics.analysis.tracking import Tracking
    from robot_dynamics.simulation.experiments.experiment import Experiment, Run

_SPREAD = {"best": 0, "median": 50, "p95": 95, "worst": 100}


def _at_least(least: int) -> Callable[[str], int]:
    def whole_number(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"must be {least} or more, not {text}")
        return int(text)

    return whole_number


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_experiment(parser)
    parser.add_argument(
        "--seed", type=_at_least(0), default=0, help="of the run, or the first trial (default: 0)"
    )
    parser.add_argument(
        "--tolerance",
        type=positive,
        default=0.2,
        metavar="RAD",
        help="the largest error that counts as tracking (default: 0.2, where a goal would abort)",
    )
    parser.add_argument(
        "--strict", action="store_true", help="exit with 1 also if a goal would have aborted"
    )
    parser.add_argument(
        "--pid", action="store_true", help="also run a joint PID on the same plant, and plot both"
    )
    parser.add_argument(
        "--plot", default="simulate.png", metavar="OUT", help="default: %(default)s"
    )
    parser.add_argument("--csv", default="simulate.csv", metavar="OUT", help="default: %(default)s")
    add_view(parser)
    add_json(parser)
    group = parser.add_argument_group("trials")
    group.add_argument("--trials", type=_at_least(1), metavar="N", help="how many to run")
    group.add_argument(
        "--journal", metavar="FILE", help="where they are kept (default: trials-HASH.jsonl)"
    )
    where = group.add_mutually_exclusive_group()
    where.add_argument("--jobs", type=_at_least(1), metavar="N", help="default: one for each core")
    where.add_argument("--dask", metavar="ADDRESS", help="run them on this Dask scheduler")


def run(args: argparse.Namespace) -> int:
    from robot_dynamics.analysis.tracking import check_plot, plot_tracking

    if not args.trials and (args.journal or args.jobs or args.dask):
        raise InputError("--journal, --jobs and --dask need --trials N")
    inputs = [args.robot, args.file, args.scene, *args.params_file]
    check_view(args)
    check_plot(args.plot, inputs)
    check_outputs([args.plot, args.csv, args.journal], inputs)
    args.preset = args.preset or ("realistic" if args.trials else "ideal")
    experiment, seed = load_experiment(args, args.preset), args.seed
    experiment.check()

    trials = _trials(args, experiment) if args.trials else None
    if trials:
        seed = trials["worst_seed"]
        experiment = experiment.trial(seed)
    with progress("Simulating", experiment.steps) as advance:
        result = experiment.run(seed, advance)
    tracking, mode = _tracking(experiment, result), experiment.settings.mode_name
    _write_log(args.csv, experiment, result, inputs)
    pid = _pid_tracking(experiment, seed) if args.pid else None
    flaws = ", ".join([*args.imperfection, f"seed {seed}"])
    title = f"{experiment.model.name}: {mode}, on the {args.preset} plant with {flaws}"
    plot_tracking(tracking, args.plot, title, inputs, ("joint PID", pid) if pid else None)

    tracked = not result.fault and tracking.largest_error <= args.tolerance
    report = {
        "robot": experiment.model.name,
        "mode": mode,
        "tracked": tracked,
        "fault": result.fault or None,
        "goal_succeeded": not result.abort,
        "goal_abort": result.abort or None,
        "tolerance": args.tolerance,
        "largest_error": tracking.largest_error,
        "joints": tracking.summary(),
        "pid": pid and {"largest_error": pid.largest_error, "joints": pid.summary()},
        "seed": seed,
        "imperfections": asdict(experiment.imperfections),
        "trials": trials,
        "plot": args.plot,
        "csv": args.csv,
    }
    if args.json:
        print_json(report)
    else:
        _print(report, tracking)
    if args.view:
        view(tracking, result, experiment.scene)
    aborted = trials["goals_succeeded"] < trials["finished"] if trials else result.abort
    failed = not tracked or (trials and trials["not_run"]) or (args.strict and aborted)
    return 1 if failed else 0


def _trials(args: argparse.Namespace, experiment: Experiment) -> dict[str, Any]:
    import numpy as np

    from robot_dynamics.simulation.experiments import trials

    path = args.journal or f"trials-{trials.identity(experiment)}.jsonl"
    journal, seeds = trials.Journal(path, experiment), range(args.seed, args.seed + args.trials)
    kept = sum(seed in seeds for seed in journal.trials)
    console(stderr=True).print(f"{args.trials - kept} trials to run, and {kept} already in {path}")
    pool = trials.dask_cluster(args.dask) if args.dask else trials.local_processes(args.jobs)
    with pool as executor, progress("Trials", args.trials - kept) as advance:
        failures = trials.run_trials(experiment, seeds, executor, journal, advance)
    if not (done := [trial for seed, trial in sorted(journal.trials.items()) if seed in seeds]):
        raise RobotDynamicsError(f"no trial could be run: {failures[args.seed]}")

    def spread(name: str) -> dict[str, float]:
        values = np.percentile([getattr(trial, name) for trial in done], list(_SPREAD.values()))
        return dict(zip(_SPREAD, values.tolist(), strict=True))

    return {
        "finished": len(done),
        "tracked": sum(not t.fault and t.largest_error <= args.tolerance for t in done),
        "goals_succeeded": sum(not trial.abort for trial in done),
        "faults": sum(bool(trial.fault) for trial in done),
        "largest_error": spread("largest_error"),
        "rms_error": spread("rms_error"),
        "worst_seed": max(done, key=lambda t: (bool(t.fault), t.largest_error)).seed,
        "not_run": failures,
        "journal": path,
    }


def _tracking(experiment: Experiment, result: Run) -> Tracking:
    import numpy as np

    from robot_dynamics.analysis.tracking import Tracking

    model, joints = experiment.model, experiment.joints
    own = [model.q_index(name) for name in joints]
    effort = result.measured[:, 2, own] * experiment.settings.effort_scale
    limits, given = {}, experiment.settings.effort_limits
    if given is not None:
        limits = dict(zip(joints, np.broadcast_to(given, len(joints)).tolist(), strict=True))
    fault = None if result.fault_time is None else (result.fault_time, result.fault)
    position = result.q[:, own]
    return Tracking(model, joints, result.time, result.reference, position, effort, limits, fault)


def _pid_tracking(experiment: Experiment, seed: int) -> Tracking:
    import numpy as np

    from robot_dynamics.analysis.tracking import Tracking
    from robot_dynamics.simulation.experiments.joint_pid import run_pid

    reference, position = run_pid(experiment, seed)
    time = np.arange(len(position)) / experiment.settings.rate
    return Tracking(experiment.model, experiment.joints, time, reference, position)


def _write_log(path: str, experiment: Experiment, result: Run, inputs: list[str]) -> None:
    """Write what the sensors said, as a real log would have it, then the reference and error."""
    import numpy as np

    from robot_dynamics.trajectory.files.write import write_csv

    model, joints, measured = experiment.model, experiment.joints, result.measured.copy()
    measured[:, 2, [model.q_index(name) for name in joints]] *= experiment.settings.effort_scale
    header = [name + kind for kind in ("", ".velocity", ".effort") for name in model.joint_names]
    header += [name + kind for kind in (".reference", ".error") for name in joints]
    columns = [result.time, measured.reshape(len(measured), -1), result.reference, result.error]
    write_csv(path, ["time", *header], np.column_stack(columns), inputs)


def _print(report: dict[str, Any], tracking: Tracking) -> None:
    screen, unit, seed = console(), tracking.unit("rad", "m"), report["seed"]
    if trials := report["trials"]:
        rows = {"largest error": trials["largest_error"], "RMS error": trials["rms_error"]}
        table(
            [unit, "best", "median", "95%", "worst"],
            [[label, *(f"{x:.1e}" for x in row.values())] for label, row in rows.items()],
            "{tracked} of {finished} trials tracked; faults: {faults}".format(**trials),
        )
        screen.print("As goals, {goals_succeeded} of them would have succeeded.".format(**trials))
        for failed, why in trials["not_run"].items():
            screen.print(f"Seed {failed} could not be run, and will be tried again: {why}")
        screen.print(f"\nThe worst is seed {seed}. To repeat it alone: --trials 1 --seed {seed}")
    print_tracking(tracking)
    screen.print(f"\nPlot: {report['plot']}\nLog:  {report['csv']}\n")
    error, abort = f"{tracking.largest_error:.1e} {unit}", report["goal_abort"]
    if pid := report["pid"]:
        screen.print(f"A joint PID on the same plant tracked to {pid['largest_error']:.1e} {unit}.")
    if not report["tracked"]:
        if not report["fault"]:
            screen.print(
                f"As a goal it would have {f'aborted, {abort}' if abort else 'succeeded'}."
            )
        why = report["fault"] or f"its error of {error} is above {report['tolerance']:g}"
        screen.print(f"The arm did not track: {why}", style="bold red")
    elif abort:
        verdict = f"The arm tracked the move to {error}, but a goal would have aborted, {abort}."
        screen.print(verdict, style="bold yellow")
    else:
        verdict = f"The arm tracked the move to {error}. As a goal it would have succeeded."
        screen.print(verdict, style="bold green")
