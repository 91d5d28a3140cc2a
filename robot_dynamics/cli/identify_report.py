"""An identification, for the terminal."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from robot_dynamics.cli.terminal import console, table

if TYPE_CHECKING:
    from robot_dynamics.analysis.identification.estimates import Estimate
    from robot_dynamics.analysis.identification.identify import Identification


def _figure(estimate: Estimate) -> str:
    return f"{estimate.value:.4g} ± {estimate.uncertainty:.2g}" + " ?" * (not estimate.determined)


def _payload(frame: str, estimates: list[Estimate]) -> str:
    mass, *moments = estimates[:4]
    text = f"Payload at '{frame}': {_figure(mass)} kg"
    if mass.value < max(3 * mass.uncertainty, 1e-3):
        return f"{text}, which is too little to place."
    centre = ", ".join(
        f"{1e3 * moment.value / mass.value:.1f} ± {1e3 * moment.uncertainty / mass.value:.1f}"
        for moment in moments
    )
    return f"{text}, with its centre at ({centre}) mm."


def show_identification(result: Identification, written: list[str]) -> None:
    """Print the estimates, the held-out errors, what is undetermined, and the verdict."""
    screen = console()
    parts: dict[str, dict[str, list[Estimate]]] = defaultdict(lambda: defaultdict(list))
    for estimate in result.estimates:
        parts[estimate.part][estimate.name].append(estimate)
    for frame, estimates in parts["payload"].items():
        screen.print(_payload(frame, estimates) + "\n", style="bold")
    if links := parts["link"]:
        rows = [(name, own[0].before, _figure(own[0])) for name, own in links.items()]
        table(["link", "described", "identified"], rows, "Masses, kg, with what is welded on")
        screen.print()
    terms = [estimate.parameter for estimate in next(iter(parts["joint"].values()))]
    drives = [(name, *map(_figure, own)) for name, own in parts["joint"].items()]
    table(["joint", *terms], drives, "Drives, in SI units")
    screen.print()
    errors = [(error.joint, error.effort, error.before, error.after) for error in result.errors]
    table(["joint", "effort", "error before", "error after"], errors, "On held-out data, RMS")

    screen.print(
        f"\nThe log determines {result.determined} combinations of {len(result.estimates)} values."
    )
    unsure = [
        f"  {part} '{name}': {', '.join(names)}"
        for part, members in parts.items()
        for name, own in members.items()
        if (names := [estimate.parameter for estimate in own if not estimate.determined])
    ]
    if unsure:
        screen.print(
            "Not determined on their own (?), and kept as near the description as it allows:"
        )
        screen.print(*unsure, sep="\n")
    for note in result.notes:
        screen.print(note)
    for problem in result.problems:
        screen.print(f"failed: {problem}", style="red")
    if written:
        screen.print(f"Wrote {' and '.join(written)}.")
    else:
        screen.print(
            "Nothing was written." if result.problems else "To save it, pass --urdf OUT --yaml OUT."
        )
