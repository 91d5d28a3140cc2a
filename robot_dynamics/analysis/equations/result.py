"""A robot's equations of motion."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from robot_dynamics.analysis.equations.parameters import Parameter


@dataclass(frozen=True, repr=False)
class Equations:
    """tau = M(q) a + C(q, v) v + g(q), with the kinetic energy T and the potential energy U.

    All are SymPy objects in the symbols `q`, `v` and those of `parameters`. `shared` is empty for
    closed forms. Otherwise it holds (symbol, expression) pairs, to be worked out in order.
    """

    robot: str
    joints: tuple[str, ...]
    locked: dict[str, float]
    q: tuple[Any, ...]
    v: tuple[Any, ...]
    parameters: tuple[Parameter, ...]
    shared: tuple[tuple[Any, Any], ...]
    M: Any
    C: Any
    g: Any
    T: Any
    U: Any

    def __repr__(self) -> str:
        form = f"{len(self.shared)} shared subexpressions" if self.shared else "closed form"
        return f"<Equations of '{self.robot}': {len(self.q)} joints, {form}>"

    def text(self, digits: int = 6) -> str:
        """Return the equations as plain text, with numbers to this many digits."""
        from robot_dynamics.analysis.equations.printing import as_text

        return as_text(self, digits)

    def latex(self, digits: int = 6) -> str:
        """Return the equations as LaTeX, for a document that uses amsmath."""
        from robot_dynamics.analysis.equations.printing import as_latex

        return as_latex(self, digits)

    def python(self) -> str:
        """Return the source of a module that computes them, and needs only NumPy."""
        from robot_dynamics.analysis.equations.python_source import as_python

        return as_python(self)
