"""Put a program in the order, and the pieces, in which a CPU should run it."""

from __future__ import annotations

from dataclasses import dataclass

from robot_dynamics.compiler.fusion import fused
from robot_dynamics.compiler.graph import Node, Ref
from robot_dynamics.compiler.program import Program, operands

# LLVM's time grows faster than a function's length, so pieces of bounded length keep it linear.
PIECE_LENGTH = 500


@dataclass(frozen=True)
class Arithmetic:
    """Steps that need no sine or cosine from each other. A step is a node with its index."""

    steps: list[tuple[int, Node]]


@dataclass(frozen=True)
class Trigonometry:
    """Sines and cosines that can be taken side by side: by angle, the node of each."""

    angles: dict[Ref, dict[str, int]]


Piece = Arithmetic | Trigonometry


def _rounds(steps: dict[int, Node]) -> dict[int, int]:
    """Return each step's round: trigonometry in odd ones, arithmetic as late as it can be."""
    depth: dict[int, int] = {}
    for i, node in steps.items():
        depth[i] = max(depth.get(abs(ref), 0) for ref in node[1:]) + (node[0] in ("sin", "cos"))
    last = 2 * max(depth.values(), default=0)
    rounds = dict.fromkeys(steps, last)
    for i, node in reversed(steps.items()):
        if node[0] in ("sin", "cos"):
            rounds[i] = 2 * depth[i] - 1
        latest = rounds[i] // 2 * 2
        for ref in operands(node):
            if rounds.get(abs(ref), 0) > latest:
                rounds[abs(ref)] = latest
    return rounds


def schedule(program: Program) -> list[Piece]:
    """Return the program as pieces to run in order. Each `Trigonometry` follows an `Arithmetic`."""
    steps = fused(program)
    rounds = _rounds(steps)
    by_round: list[list[tuple[int, Node]]] = [
        [] for _ in range(max(rounds.values(), default=0) + 2)
    ]
    for i, node in steps.items():
        by_round[rounds[i]].append((i, node))

    pieces: list[Piece] = []
    for number, members in enumerate(by_round):
        if number % 2 == 0:
            count = 1 + len(members) // PIECE_LENGTH
            cuts = [len(members) * k // count for k in range(count + 1)]
            pieces += [Arithmetic(members[a:b]) for a, b in zip(cuts, cuts[1:], strict=False)]
        elif members:
            angles: dict[Ref, dict[str, int]] = {}
            for i, (function, angle) in members:
                angles.setdefault(angle, {})[function] = i
            pieces.append(Trigonometry(angles))
    return pieces
