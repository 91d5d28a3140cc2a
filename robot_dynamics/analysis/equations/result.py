"""A robot's equations of motion."""

from __future__ import annotations

from robot_dynamics.analysis.equations.printing import as_latex, as_text
from robot_dynamics.analysis.equations.python_source import as_python
from robot_dynamics.analysis.equations.terms import Terms


class Equations(Terms):
    """The `Terms` M, C, g, T and U as SymPy objects, and the forms that they can be written in."""

    def __repr__(self) -> str:
        form = f"{len(self.shared)} shared subexpressions" if self.shared else "closed form"
        return f"<Equations of '{self.robot}': {len(self.q)} joints, {form}>"

    def text(self, digits: int = 6) -> str:
        """Return the equations as plain text, with numbers to this many digits."""
        return as_text(self, digits)

    def latex(self, digits: int = 6) -> str:
        """Return the equations as LaTeX, for a document that uses amsmath."""
        return as_latex(self, digits)

    def python(self) -> str:
        """Return the source of a module that computes them, and needs only NumPy."""
        return as_python(self)
