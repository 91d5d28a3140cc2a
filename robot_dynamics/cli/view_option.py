"""The `--view` option of the commands that move a simulated robot."""

from __future__ import annotations

import argparse
import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING

from robot_dynamics.cli.terminal import console
from robot_dynamics.errors import RobotDynamicsError

if TYPE_CHECKING:
    from robot_dynamics.analysis.tracking import Tracking
    from robot_dynamics.simulation.experiments.experiment import Run
    from robot_dynamics.simulation.scene import Scene


def add_view(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--view", action="store_true", help="then play the run in a browser, until Ctrl-C"
    )


def check_view(args: argparse.Namespace) -> None:
    """Refuse before the run what could not be shown after it."""
    if args.view:
        require_viser("--view")


def require_viser(feature: str) -> None:
    """Name the extra that the viewer needs, if it is missing."""
    if not find_spec("viser"):
        raise RobotDynamicsError(
            f"{feature} needs viser. Install this package with its [view] extra: in its folder, "
            'pip install ".[view]"'
        )


def view(tracking: Tracking, run: Run | None = None, scene: Scene | None = None) -> None:
    """Serve a finished run until Ctrl-C. Drawing it so late takes nothing from the control loop."""
    from robot_dynamics.nodes.runtime.signals import noting_signals
    from robot_dynamics.viewer.replay import Replay
    from robot_dynamics.viewer.server import local_server

    sys.stdout.flush()
    with local_server() as server:
        replay = Replay(server, tracking, run, scene)
        with noting_signals() as signals:
            console(stderr=True).print(f"\nOpen {server.url} to watch the run. Ctrl-C ends it.")
            replay.play(until=lambda: bool(signals))
