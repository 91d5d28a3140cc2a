"""A budget as one HTML page that needs no other file, no network and no script."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Iterator
from html import escape

import numpy as np
from matplotlib.figure import Figure

from robot_dynamics import __version__
from robot_dynamics.analysis.budget import figures
from robot_dynamics.analysis.budget.tables import Table, headline, tables
from robot_dynamics.analysis.budget.torques import TorqueBudget
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.model.tool import tool_frame

_STYLE = """
body { font: 15px/1.5 system-ui, sans-serif; color: #1c1c1c; background: white;
       max-width: 1100px; margin: 2em auto; padding: 0 1em; overflow-wrap: anywhere }
h2 { margin: 1.8em 0 .3em; font-size: 1.2em }
img { width: 100% }
.scroll { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .25em .9em; text-align: right; border-bottom: 1px solid #ddd }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
.over { color: #b00000; font-weight: bold }
.fits, .fails { padding: .6em 1em; border-left: 5px solid #007a4d; background: #eaf7f0 }
.fails { border-color: #b00000; background: #fdeeee }
ul { margin: .3em 0 } footer { margin-top: 3em; color: #666 }
"""
_QUANTITIES = {"gravity": "Gravity torque", "inertia": "Inertia at each joint"}


def _items(texts: tuple[str, ...]) -> str:
    return "<ul>" + "".join(f"<li>{escape(text)}</li>" for text in texts) + "</ul>"


def _table(table: Table) -> str:
    title, headers, rows = table
    lines = ["".join(f"<th>{escape(header)}</th>" for header in headers)]
    for row in rows:
        tags = ['<td class="over">' if cell.endswith(" OVER") else "<td>" for cell in row]
        lines.append("".join(f"{t}{escape(cell)}</td>" for t, cell in zip(tags, row, strict=True)))
    body = "".join(f"<tr>{line}</tr>\n" for line in lines)
    return f'<h2>{escape(title)}</h2>\n<div class="scroll"><table>\n{body}</table></div>'


def _plot(title: str, caption: str, figure: Figure) -> str:
    picture = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph")  # The tables still show such a name in full.
        figure.savefig(picture, format="png", dpi=130, bbox_inches="tight")
    source = "data:image/png;base64," + base64.b64encode(picture.getvalue()).decode()
    return f'<h2>{title}</h2>\n<p>{escape(caption)}</p>\n<img alt="{title}" src="{source}">'


def _plots(budget: TorqueBudget, frame: str | None) -> Iterator[str]:
    dynamics = Dynamics(budget.model)
    caption = "The total is the sum of the four parts. A limit is drawn where the total comes near."
    yield _plot("Effort over time", caption, figures.efforts(budget))
    yield _plot("Motion", "What the efforts were computed from.", figures.motion(budget))
    caption = "The joints' work is the gain in kinetic and potential energy, plus friction's loss."
    yield _plot("Energy", caption, figures.energies(budget, dynamics))
    for quantity, title in _QUANTITIES.items():
        caption = (
            "Over the two joints that change it most, in rad or m, with the others as at the "
            "start. The line is the motion."
        )
        figure = figures.over_ranges(budget, dynamics, quantity)
        yield _plot(f"{title} over the joint ranges", caption, figure)
    try:
        frame = frame or tool_frame(budget.model, "--frame LINK")
    except InputError as error:
        yield f"<h2>Workspace</h2>\n<p>There are no maps: {escape(str(error))}</p>"
        return
    caption = (
        f"The largest magnitude over random poses that put '{frame}' in each cell, with no regard "
        "to collisions. The line is the motion."
    )
    for quantity, figure in figures.over_workspace(budget, dynamics, frame).items():
        yield _plot(f"{_QUANTITIES[quantity]} over the workspace", caption, figure)


def budget_report(budget: TorqueBudget, frame: str | None = None) -> str:
    """Return the page's HTML. The workspace is that of `frame`, the tool by default."""
    title = escape(f"Torque budget of {budget.model.name}")
    verdict = '<div class="fits">No limit is exceeded.</div>'
    if budget.violations:
        verdict = f'<div class="fails">It does not pass:{_items(budget.violations)}</div>'
    gravity = np.round(budget.model.gravity, 4).tolist()
    parts = [
        '<!doctype html>\n<html lang="en">\n<meta charset="utf-8">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}</title>\n<style>{_STYLE}</style>\n<h1>{title}</h1>",
        f"<p>{escape(headline(budget))}. Gravity is {gravity} m/s².</p>",
        verdict,
        _items(budget.notes),
        *map(_table, tables(budget)),
        *_plots(budget, frame),
        f"<footer>Made by robot_dynamics {__version__}.</footer>\n</html>\n",
    ]
    return "\n".join(parts)
