"""An identification, for the terminal."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import astuple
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
        masses = [(name, own[0].before, _figure(own[0])) for name, own in links.items()]
        table(["link", "described", "identified"], masses, "Masses, kg, with what is welded on")
        screen.print()
    drives = parts["joint"] | parts["motor"]
    terms = list(dict.fromkeys(estimate.parameter for own in drives.values() for estimate in own))
    for some, title in ((terms[:3], "Drives, in SI units"), (terms[3:], "Further terms")):
        cells = {n: {e.parameter: _figure(e) for e in own} for n, own in drives.items()}
        rows = [(n, *(own.get(term, "") for term in some)) for n, own in cells.items()]
        if filled := [row for row in rows if any(row[1:])]:
            table(["joint", *some], filled, title)
            screen.print()
    headers = ["joint", "effort", "error before", "error after", "in the controller"]
    table(headers, [astuple(error) for error in result.errors], "On held-out data, RMS")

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
