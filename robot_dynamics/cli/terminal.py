"""Showing results: tables and progress for people, JSON for programs."""

from __future__ import annotations

import json
import math
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from robot_dynamics.errors import InputError

if TYPE_CHECKING:
    from rich.console import Console

JSON_VERSION = 1
# In a pipe or a file nothing should be wrapped or cut short.
_UNLIMITED_WIDTH = 10_000


def _plain(value: Any) -> Any:
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def print_json(report: Mapping[str, Any]) -> None:
    """Print a report as strict JSON with its format's version. What is not finite becomes null."""
    print(json.dumps(_plain({"version": JSON_VERSION, **report}), indent=2, default=str))


def console(stderr: bool = False) -> Console:
    """Return a console that prints text as it is, whatever brackets a joint's name holds."""
    from rich.console import Console

    made = Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)
    if not made.is_terminal:
        made.width = _UNLIMITED_WIDTH
    return made


def ask_whether_space_is_free() -> None:
    """Return only if the user says that a real arm may move as was announced."""
    if not sys.stdin.isatty():
        raise InputError("nobody can be asked here whether the arm may move: pass --yes")
    console(stderr=True).print("Nothing checks for collisions. Is that space free? [y/N] ", end="")
    if sys.stdin.readline().strip().lower() not in ("y", "yes"):
        raise InputError("nothing has moved. A smaller --reach needs less space")


def table(headers: Sequence[str], rows: Iterable[Sequence[Any]], title: str | None = None) -> None:
    """Print a table, its first column flush left and the others flush right."""
    from rich import box
    from rich.table import Table

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, header in enumerate(headers):
        grid.add_column(header, justify="right" if index else "left", overflow="fold")
    for row in rows:
        grid.add_row(*(f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row))
    screen = console()
    if title:
        screen.print(title, style="bold")
    screen.print(grid, soft_wrap=False)


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[Callable[..., None]]:
    """Show a bar, or with no total a spinner, on a terminal. Yield `advance(by=1, to=None)`."""
    from rich import progress as bars

    screen = console(stderr=True)
    # rich 11, which Ubuntu 22.04 ships, has no column for a percentage and no task without a total.
    share = bars.TextColumn("{task.percentage:>3.0f}%", style="progress.percentage")
    columns = (
        bars.TextColumn("{task.description}", markup=False),
        *((bars.BarColumn(), share) if total else (bars.SpinnerColumn(),)),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(
        *columns, console=screen, transient=True, disable=not screen.is_terminal
    ) as bar:
        task = bar.add_task(description, total=total or 1)
        yield lambda by=1, to=None: bar.update(task, advance=by, completed=to)
