"""Run the simulator and the controller over DDS, and report the tracking.

The arm holds still under gravity compensation, then follows a fast move under computed torque.
With --preset geared, the arm has gears that its URDF lacks: it fails, is tuned, and succeeds.
Everything stays on this machine, in a ROS domain of its own, so no real robot can hear it.
"""

from __future__ import annotations

import argparse
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from robot_dynamics.cli.arguments import add_json, add_robot, load_robot, positive
from robot_dynamics.cli.terminal import console, print_json, progress
from robot_dynamics.cli.tracking_table import print_tracking
from robot_dynamics.cli.view_option import add_view, check_view, view

if TYPE_CHECKING:
    from robot_dynamics.analysis.tracking import Tracking
    from robot_dynamics.model.model import Model
    from robot_dynamics.nodes.clients.demo import Recording

# The default gains are made for less than this, in seconds.
_LONG_LATENCY = 0.003


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_robot(parser, default="ur5e")
    parser.add_argument(
        "--plot", default="demo.png", metavar="OUT", help="where to save it (default: demo.png)"
    )
    parser.add_argument(
        "--tolerance",
        type=positive,
        default=0.01,
        metavar="RAD",
        help="the largest error that counts as tracking (default: 0.01)",
    )
    parser.add_argument(
        "--lockstep",
        action="store_true",
        help="have the simulator wait for each command, as on a very busy machine",
    )
    parser.add_argument(
        "--preset", choices=("ideal", "geared"), default="ideal", help="the plant (default: ideal)"
    )
    add_view(parser)
    add_json(parser)


def run(args: argparse.Namespace) -> int:
    from robot_dynamics.analysis.tracking import Tracking, check_plot, plot_tracking
    from robot_dynamics.nodes.clients.demo import run_demo
    from robot_dynamics.trajectory.demo_move import demo_move

    check_view(args)
    check_plot(args.plot, [args.robot])
    model = load_robot(args)
    joints = model.joint_names
    move = demo_move(model, joints)
    console(stderr=True).print(f"{model.name}: a move of {move.end:g} s on every joint")
    if args.preset == "geared":
        from robot_dynamics.cli.demo_tuning import show_tuning

        return show_tuning(args, _robot_parameters(args, model), move)
    heard = run_demo(_robot_parameters(args, model), move, args.lockstep, _stage)
    reference = move.sample(heard.time).q
    tracking = Tracking(
        model, joints, heard.time, reference, heard.position, heard.effort, fault=heard.fault
    )
    title = f"{model.name}: gravity compensation, then computed torque"
    plot_tracking(tracking, args.plot, title, [args.robot])

    report = _report(tracking, heard, args.tolerance) | {"plot": args.plot}
    if args.json:
        print_json(report)
    else:
        _print(tracking, report)
    if args.view:
        view(tracking)
    return 0 if report["tracked"] else 1


def _robot_parameters(args: argparse.Namespace, model: Model) -> dict[str, Any]:
    parameters = {"robot": args.robot, "gravity": model.gravity, "joints": model.joint_names}
    if model.payload:
        load = model.payload.inertia
        parameters |= {"payload": load.mass, "payload_com": load.com}
        parameters |= {"payload_frame": model.payload.frame}
    return parameters | ({"xacro_args": args.xacro_arg} if args.xacro_arg else {})


@contextmanager
def _stage(description: str, length: float | None) -> Iterator[Callable[..., None]]:
    console(stderr=True).print(description)
    with progress("", length) as advance:
        yield advance


def _report(tracking: Tracking, heard: Recording, tolerance: float) -> dict[str, Any]:
    def figure(name: str, scale: float = 1.0) -> float:
        return scale * float(heard.health.get(name) or math.nan)

    fault = heard.health["cause"] if heard.health["state"] != "active" else None
    return {
        "robot": tracking.model.name,
        "tracked": fault is None and tracking.largest_error <= tolerance,
        "fault": fault,
        "controller": heard.health["message"],
        "tolerance": tolerance,
        "hold_drift": abs(tracking.error[heard.time <= heard.hold_end]).max(),
        "largest_error": tracking.largest_error,
        "joints": tracking.summary(),
        "latency_median": figure("latency_median_us", 1e-6),
        "latency_p99": figure("latency_p99_us", 1e-6),
        "longest_held_command": heard.longest_held_command,
        "step_time_median": figure("step_time_median_us", 1e-6),
        "max_backend_difference": figure("max_backend_difference"),
    }


def _print(tracking: Tracking, report: dict[str, Any]) -> None:
    from robot_dynamics.control.core.gains import LONGEST_HOLD

    screen, unit = console(), tracking.unit("rad", "m")
    median, p99 = 1e6 * report["latency_median"], 1e6 * report["latency_p99"]
    latency = f"{median:.0f} µs median, {p99:.0f} µs at the 99th percentile"
    lines = {
        "Drift while holding": f"{report['hold_drift']:.1e} {unit}",
        "Largest tracking error": f"{report['largest_error']:.1e} {unit}",
        "Latency, state to command": "none in lock-step" if math.isnan(median) else latency,
        "Longest-held command": f"{1e3 * report['longest_held_command']:.0f} ms",
        "Controller step": f"{1e6 * report['step_time_median']:.0f} µs median",
        "Pinocchio - Featherstone": f"at most {report['max_backend_difference']:.1e} N m",
        "Plot": report["plot"],
    }
    screen.print()
    print_tracking(tracking)
    screen.print()
    for label, value in lines.items():
        screen.print(f"{label:<27}{value}")
    if report["tracked"]:
        screen.print("\nThe arm tracked the move.", style="bold green")
    else:
        too_far = f"the error is above {report['tolerance']:g} {unit}"
        why = report["fault"] or f"{too_far}; the controller says: {report['controller']}"
        screen.print(f"\nThe arm did not track: {why}", style="bold red")
        held = report["longest_held_command"]
        if held > LONGEST_HOLD or report["latency_median"] > _LONG_LATENCY:
            screen.print(
                f"This machine was too busy for a 1 kHz loop: commands came {median / 1e3:.0f} ms "
                f"late, and one stood for {1e3 * held:.0f} ms. Close other programs, or run the "
                "demo with --lockstep."
            )
