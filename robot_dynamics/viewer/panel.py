"""The viewer's side panel, as HTML: the status, each joint's error and effort, and a key."""

from __future__ import annotations

import math
from html import escape

import numpy as np

from robot_dynamics.model.model import Model
from robot_dynamics.model.parts import units_of
from robot_dynamics.viewer.snapshot import Snapshot

GHOST, TRAIL, PAYLOAD, FORCE = (0, 120, 40), (140, 60, 200), (235, 150, 20), (150, 0, 0)
_NEAR_LIMIT = 0.9
_STYLE = """<style>
#control { padding: 0 .8em .6em; font-size: 13px; overflow-wrap: anywhere }
#control p { margin: .3em 0 }
#control .alarm { background: #c0262c; color: white; padding: .5em; border-radius: 4px }
#control table { width: 100%; border-spacing: 0 3px; font-variant-numeric: tabular-nums }
#control th, #control td { text-align: left; padding: 0 .3em }
#control tr > * + * { text-align: right; white-space: nowrap; width: 6.3em }
</style>"""


def panel(model: Model, now: Snapshot) -> str:
    """Return the HTML. Whatever a user named stays text."""
    alarm = ' class="alarm" role="alert"' if now.is_alarm else ""
    parts = [f"<p{alarm}>{escape(now.status)}</p>"] if now.status else []
    if now.reference:
        rows = "".join(_row(model, now, joint) for joint in now.reference)
        parts += [
            f"<table><tr><th>Joint<th>Error<th>Effort<th>Of its limit{rows}</table>",
            _key(GHOST, "The reference, where the arm is off it"),
        ]
    parts.append(_key(TRAIL, "The tool's trail"))
    parts += [_key(PAYLOAD, f"Load: {p.inertia.mass:.3g} kg on {p.frame}") for p in now.payloads]
    parts += [
        _key(FORCE, f"Force: {np.linalg.norm(f.vector):.1f} N on {f.link}") for f in now.forces
    ]
    return f'{_STYLE}<div id="control">{"".join(parts)}</div>'


def _row(model: Model, now: Snapshot, joint: str) -> str:
    length, force, _ = units_of(model.joint(joint).kind)
    error = 1e3 * (now.reference[joint] - now.q[model.q_index(joint)])
    row = f"<tr><td>{escape(joint)}<td>{error:.1f} m{length}"
    if joint not in now.efforts:
        return row
    row += f"<td>{now.efforts[joint]:.2f} {force}"
    if not 0 < (limit := now.effort_limits.get(joint, math.inf)) < math.inf:
        return f"{row}<td>no limit"
    share = abs(now.efforts[joint]) / limit
    color = "#f08080" if share >= _NEAR_LIMIT else "#9cc3ee"
    bar = f"linear-gradient(to right, {color} {share:.0%}, #eee 0)"
    return f'{row}<td style="background: {bar}">{share:.0%}'


def _key(color: tuple[int, int, int], text: str) -> str:
    return f'<p><span style="color: rgb{color}">■</span> {escape(text)}</p>'
