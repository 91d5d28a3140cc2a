"""Small vectors and matrices as lists of any scalar, for the arithmetic inside compiled laws."""

from __future__ import annotations

from collections.abc import Sequence

from robot_dynamics.compiler.scalar import Matrix, Scalar, Vector, maximum, sqrt

TINY = 1e-30
"""Keeps 0 / 0 out of a program that has no branches."""


def dot(a: Vector, b: Vector) -> Scalar:
    """Return a · b."""
    return sum(x * y for x, y in zip(a, b, strict=True))


def norm(a: Vector) -> Scalar:
    """Return |a|."""
    return sqrt(dot(a, a))


def plus(a: Vector, b: Vector) -> list[Scalar]:
    """Return a + b."""
    return [x + y for x, y in zip(a, b, strict=True)]


def minus(a: Vector, b: Vector) -> list[Scalar]:
    """Return a - b."""
    return [x - y for x, y in zip(a, b, strict=True)]


def scaled(a: Vector, k: Scalar) -> list[Scalar]:
    """Return k a."""
    return [x * k for x in a]


def entrywise(a: Vector, b: Vector) -> list[Scalar]:
    """Return diag(a) b."""
    return [x * y for x, y in zip(a, b, strict=True)]


def shortened(a: Vector, longest: Scalar) -> list[Scalar]:
    """Return a with its direction, and a length of at most `longest`, which is positive."""
    return scaled(a, longest / maximum(longest, norm(a)))


def times(A: Sequence[Vector], x: Vector) -> list[Scalar]:
    """Return A x."""
    return [dot(row, x) for row in A]


def transposed(A: Sequence[Vector]) -> Matrix:
    """Return Aᵀ."""
    return [list(column) for column in zip(*A, strict=True)]


def symmetric_product(A: Sequence[Vector], B: Sequence[Vector]) -> Matrix:
    """Return A Bᵀ, which is known to be symmetric, from its lower triangle."""
    lower = [[dot(a, b) for b in B[: i + 1]] for i, a in enumerate(A)]
    return [[lower[max(i, j)][min(i, j)] for j in range(len(A))] for i in range(len(A))]


def plus_diagonal(A: Sequence[Vector], d: Vector) -> Matrix:
    """Return A + diag(d)."""
    return [[x + d[i] if i == j else x for j, x in enumerate(row)] for i, row in enumerate(A)]


def block(flat: Vector, width: int, rows: Sequence[int], columns: Sequence[int]) -> Matrix:
    """Return some rows and columns of a flattened matrix."""
    return [[flat[i * width + j] for j in columns] for i in rows]


def square(flat: Vector, size: int) -> Matrix:
    """Return a flattened square matrix as rows."""
    return block(flat, size, range(size), range(size))
