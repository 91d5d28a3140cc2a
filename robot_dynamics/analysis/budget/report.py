"""A budget as one HTML page that needs no other file, no network and no script."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Iterator, Sequence
from html import escape

import numpy as np
from matplotlib.figure import Figure

from robot_dynamics import __version__
from robot_dynamics.analysis.budget import figures
from robot_dynamics.analysis.budget.loads import Demand
from robot_dynamics.analysis.budget.tables import Table, findings, headline, percent, rating, tables
from robot_dynamics.analysis.budget.torques import TorqueBudget
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import carrying
from robot_dynamics.model.tool import tool_frame

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white;
       max-width: 1100px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { margin: 1.8em 0 .3em; font-size: 1.2em }
img { max-width: 100% }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .25em .9em; text-align: right; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
.over { color: #b00000; font-weight: bold }
.verdict { padding: .7em 1em; border-left: 6px solid var(--ink); background: var(--wash) }
.verdict strong { font-size: 1.35em; color: var(--ink) }
.fits { --ink: #007a4d; --wash: #eaf7f0 }
.tight { --ink: #9a5b00; --wash: #fff4dc }
.fails { --ink: #b00000; --wash: #fdeeee }
.margins td { text-align: left }
.bar { width: 260px; height: .9em; background: #e6e6e6 }
.bar div { height: 100%; background: var(--ink) }
ul { margin: .3em 0 } footer { margin-top: 3em; color: #666 }
"""
_TIGHT = 0.2
"""A margin below this is shown in amber: feedback and an imperfect model need some."""
_SHOWN_MARGINS = 5
_QUANTITIES = {"gravity": "Gravity torque", "inertia": "Inertia at each joint"}


def _items(texts: Sequence[str]) -> str:
    return "<ul>" + "".join(f"<li>{escape(text)}</li>" for text in texts) + "</ul>"


def _table(table: Table) -> str:
    title, headers, rows = table
    lines = ["".join(f"<th>{escape(header)}</th>" for header in headers)]
    for row in rows:
        tags = ['<td class="over">' if cell.endswith(" OVER") else "<td>" for cell in row]
        lines.append("".join(f"{t}{escape(cell)}</td>" for t, cell in zip(tags, row, strict=True)))
    body = "".join(f"<tr>{line}</tr>\n" for line in lines)
    return f'<h2>{escape(title)}</h2>\n<div class="scroll"><table>\n{body}</table></div>'


def _tone(demand: Demand) -> str:
    return "fails" if demand.exceeded else "tight" if demand.margin < _TIGHT else "fits"


def _verdict(budget: TorqueBudget) -> str:
    margins, sentences = budget.margins, findings(budget)
    if budget.violations:
        tone, words = "fails", "It does not pass."
    elif not margins:
        tone, words = "tight", "No limit of effort or speed is known to check against."
    else:
        tone, words = _tone(margins[0]), f"It fits, with {percent(margins[0].margin)} to spare."
    items = _items([*budget.violations, *sentences])
    return f'<div class="verdict {tone}"><strong>{words}</strong>{items}</div>'


def _margins(demands: Sequence[Demand]) -> str:
    """Return a bar for each demand, full at its limit."""
    rows = [
        f'<tr class="{_tone(d)}"><td>{escape(d.joint)}</td><td>{escape(rating(d))}</td>'
        f'<td><div class="bar"><div style="width: {min(1 - d.margin, 1):.1%}"></div></div></td>'
        f"<td>{d.needed:.4g} of {d.limit:.4g} {d.unit}</td><td><b>{percent(d.margin)}</b></td></tr>"
        for d in demands
    ]
    table = f'<div class="scroll"><table class="margins">{"".join(rows)}</table></div>'
    return f"<h2>The smallest margins</h2>\n{table}" if rows else ""


def _plot(title: str, caption: str, figure: Figure) -> str:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The tables still show such a name in full.
        figure.savefig(picture, format="png", dpi=130, bbox_inches="tight")
    source = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
    return f'<h2>{title}</h2>\n<p>{escape(caption)}</p>\n<img alt="{title}" src="{source}">'


def _leading_plots(budget: TorqueBudget) -> Iterator[str]:
    if budget.motors:
        caption = (
            "The motion must stay below the peak rating and left of the top speed, and its RMS "
            "point below the continuous rating. Both axes are magnitudes."
        )
        yield _plot("Torque against speed", caption, figures.torque_against_speed(budget))
    caption = "The total is the sum of the four parts. A limit is drawn where the total comes near."
    yield _plot("Effort over time", caption, figures.efforts(budget))


def _other_plots(budget: TorqueBudget, frame: str | None) -> Iterator[str]:
    picked = (payload for _, payload in budget.trajectory.payloads if payload)
    heaviest = max(picked, key=lambda payload: payload.inertia.mass, default=None)
    dynamics = Dynamics(carrying(budget.model, heaviest), tunable=True)
    loaded = f" The arm carries {heaviest.inertia.mass:g} kg." if heaviest else ""
    yield _plot("Motion", "What the efforts were computed from.", figures.motion(budget))
    caption = "The joints' work is the gain in kinetic and potential energy, plus friction's loss."
    yield _plot("Energy", caption, figures.energies(budget, dynamics))
    for quantity, title in _QUANTITIES.items():
        caption = (
            "Over the two joints that change it most, in rad or m, with the others as at the "
            f"start. The line is the motion.{loaded}"
        )
        figure = figures.over_ranges(budget, dynamics, quantity)
        yield _plot(f"{title} over the joint ranges", caption, figure)
    try:
        frame = frame or (heaviest.frame if heaviest else tool_frame(budget.model, "--frame LINK"))
    except InputError as error:
        yield f"<h2>Workspace</h2>\n<p>There are no maps: {escape(str(error))}</p>"
        return
    caption = (
        f"The largest magnitude over random poses that put '{frame}' in each cell, with no regard "
        f"to collisions. The line is the motion.{loaded}"
    )
    for quantity, figure in figures.over_workspace(budget, dynamics, frame).items():
        yield _plot(f"{_QUANTITIES[quantity]} over the workspace", caption, figure)


def budget_report(budget: TorqueBudget, frame: str | None = None) -> str:
    """Return the page's HTML. The workspace is that of `frame`, the tool by default."""
    title = escape(f"Torque budget of {budget.model.name}")
    gravity = np.round(budget.model.gravity, 4).tolist()
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>",
        _verdict(budget),
        _margins(budget.margins[:_SHOWN_MARGINS]),
        f"<p>{escape(headline(budget))}. Gravity is {gravity} m/s².</p>",
        _items(budget.notes),
        *_leading_plots(budget),
        *map(_table, tables(budget)),
        *_other_plots(budget, frame),
        f"<footer>Made by robot_dynamics {__version__}.</footer>\n</html>\n",
    ]
    return "\n".join(parts)
