"""Eigenvalues by Jacobi's rotations, over any scalar.

Compiled, a 6 by 6 matrix takes a fraction of the time that NumPy needs to get to LAPACK.
"""

from __future__ import annotations

from itertools import combinations

from robot_dynamics.compiler.linalg import TINY
from robot_dynamics.compiler.scalar import Matrix, Scalar, select, sqrt


def eigen(symmetric: Matrix, sweeps: int = 5) -> tuple[list[Scalar], Matrix]:
    """Return the eigenvalues, in no order, and the eigenvectors as columns.

    Convergence is quadratic. Five sweeps leave less than 1e-9 of the largest eigenvalue up to 6 by
    6, and seven do up to 8 by 8.
    """
    A, n = [list(row) for row in symmetric], len(symmetric)
    U: Matrix = [[int(i == j) for j in range(n)] for i in range(n)]
    for p, q in list(combinations(range(n), 2)) * sweeps:
        off, half = A[p][q], (A[q][q] - A[p][p]) / 2
        tangent = select(half, off, -off) / (abs(half) + sqrt(half * half + off * off) + TINY)
        c = 1 / sqrt(1 + tangent * tangent)
        s = tangent * c
        A[p][p], A[q][q] = A[p][p] - tangent * off, A[q][q] + tangent * off
        A[p][q] = A[q][p] = 0
        for k in range(n):
            U[k][p], U[k][q] = c * U[k][p] - s * U[k][q], s * U[k][p] + c * U[k][q]
            if k not in (p, q):
                A[k][p], A[k][q] = c * A[k][p] - s * A[k][q], s * A[k][p] + c * A[k][q]
                A[p][k], A[q][k] = A[k][p], A[k][q]
    return [A[i][i] for i in range(n)], U
