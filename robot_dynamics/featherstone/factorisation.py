"""Solving with the mass matrix through M = Lᵀ D L (Featherstone, chapter 6).

Eliminating the last coordinate first keeps the zeros that a branching tree leaves in M.
"""

from __future__ import annotations

from dataclasses import dataclass

from robot_dynamics.compiler.scalar import Scalar, is_zero
from robot_dynamics.featherstone.mechanism import Matrix, Vector


@dataclass(frozen=True)
class Factors:
    """The entries of L below its unit diagonal, by row and column, and 1 / D."""

    L: list[dict[int, Scalar]]
    inverse_D: list[Scalar]

    def solve(self, b: Vector) -> list[Scalar]:
        """Return M⁻¹ b."""
        x = list(b)
        for k in reversed(range(len(x))):
            for j, entry in self.L[k].items():
                x[j] -= entry * x[k]
        for k in range(len(x)):
            x[k] *= self.inverse_D[k]
            for j, entry in self.L[k].items():
                x[k] -= entry * x[j]
        return x


def factorise(M: Matrix) -> Factors:
    """Return L and D with M = Lᵀ D L, for a symmetric positive-definite M."""
    remaining = [list(row) for row in M]
    L: list[dict[int, Scalar]] = [{} for _ in M]
    inverse_D: list[Scalar] = [0] * len(M)
    for k in reversed(range(len(M))):
        row = remaining[k]
        inverse_D[k] = 1 / row[k]
        for i in range(k):
            if not is_zero(row[i]):
                L[k][i] = row[i] * inverse_D[k]
                for j, entry in L[k].items():
                    remaining[i][j] -= row[i] * entry
    return Factors(L, inverse_D)


def unit_vectors(n: int) -> list[list[int]]:
    """Return the rows of the identity matrix."""
    return [[int(i == j) for j in range(n)] for i in range(n)]
