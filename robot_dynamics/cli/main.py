"""The `robot-dynamics` command: finds the subcommand's file, runs it, and shows errors plainly.

A subcommand is a file in this folder with `add_arguments(parser)` and `run(args)`. The first line
of its docstring is its summary. Only the chosen one is imported.
"""

from __future__ import annotations

import argparse
import importlib
import os
import re
import signal
import sys
import threading
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from robot_dynamics import __version__
from robot_dynamics.cli.missing import what_to_install
from robot_dynamics.errors import InputError, RobotDynamicsError, RobotDynamicsWarning, did_you_mean

_BAD_INPUT = 2
_INTERRUPTED = 130
_BROKEN_PIPE = 141


def commands() -> dict[str, str]:
    """Return each subcommand's summary, without importing any."""
    found = {}
    for path in sorted(Path(__file__).parent.glob("*.py")):
        source = path.read_text(encoding="utf-8")
        if re.search(r"^def run\(", source, re.MULTILINE):
            found[path.stem] = source.partition("\n")[0].strip('"')
    return found


def build_parser(chosen: str | None) -> argparse.ArgumentParser:
    """Return the parser, with the arguments of the chosen subcommand alone."""
    parser = argparse.ArgumentParser(
        prog="robot-dynamics",
        description="Rigid-body dynamics and cross-checked torque control for ROS 2.",
        epilog="Exit status: 0 fine, 1 the check failed, 2 bad input.",
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    summaries = commands()
    if chosen and chosen not in summaries:
        raise InputError(f"there is no command '{chosen}'. {did_you_mean(chosen, summaries)}")
    for name, summary in summaries.items():
        subparser = subparsers.add_parser(name, help=summary.replace("%", "%%"), allow_abbrev=False)
        if name == chosen:
            module = importlib.import_module(f"{__package__}.{name}")
            subparser.description = module.__doc__
            subparser.formatter_class = argparse.RawDescriptionHelpFormatter
            # argparse would take -1e-3 and -1,2 for options.
            subparser._negative_number_matcher = re.compile(r"-\.?\d")
            module.add_arguments(subparser)
            subparser.set_defaults(run_command=module.run)
            parser.set_defaults(command_parser=subparser)
    return parser


def _parse(words: list[str]) -> argparse.Namespace:
    """Return a command line's arguments. Options may stand before, between and after the rest."""
    if words[0].startswith("-"):
        return build_parser(None).parse_args(words)
    parser: argparse.ArgumentParser = build_parser(words[0]).get_default("command_parser")
    rest = words[1:]
    # --joints takes any number of words, and would swallow a file that follows them.
    for at in range(rest.index("--joints") + 2, len(rest)) if "--joints" in rest else ():
        if rest[at].startswith("-"):
            break
        if os.path.isfile(rest[at]) or os.path.isfile(os.path.join(rest[at], "metadata.yaml")):
            start = rest.index("--joints")
            rest[start:at] = ["--joints=" + ",".join(rest[start + 1 : at])]
            break
    return parser.parse_args(rest) if "--" in rest else parser.parse_intermixed_args(rest)


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status."""
    words = list(sys.argv[1:] if argv is None else argv) or ["--help"]
    try:
        with _tidying_up_on_signals(), warnings.catch_warnings():
            _show_warnings_plainly()
            args = _parse(words)
            status: int = args.run_command(args)
            sys.stdout.flush()
            return status
    except BrokenPipeError:
        # Without this, Python's own last flush would complain of the same pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return _INTERRUPTED
    except ModuleNotFoundError as error:
        return _fail(what_to_install(error))
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except RobotDynamicsError as error:
        return _fail(str(error))


@contextmanager
def _tidying_up_on_signals() -> Iterator[None]:
    """Have SIGTERM and a hang-up unwind a command as Ctrl-C does, before they end the process."""
    received: list[int] = []

    def interrupt(number: int, _: object) -> None:
        received.append(number)
        if len(received) == 1:  # A second one must not cut the tidying short.
            raise KeyboardInterrupt

    fatal = [n for n in (signal.SIGTERM, signal.SIGHUP) if signal.getsignal(n) == signal.SIG_DFL]
    if threading.current_thread() is not threading.main_thread():
        fatal = []
    try:
        for number in fatal:
            signal.signal(number, interrupt)
        yield
    finally:
        for number in fatal:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])


def _fail(message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return _BAD_INPUT


def _show_warnings_plainly() -> None:
    shown: set[str] = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            print(f"warning: {message}", file=sys.stderr)

    warnings.simplefilter("always", RobotDynamicsWarning)
    warnings.showwarning = show
