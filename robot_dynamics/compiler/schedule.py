"""Put a program in the order, and the pieces, in which a CPU should run it."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass

from robot_dynamics.compiler.fusion import fused
from robot_dynamics.compiler.graph import ZERO, Node, Ref
from robot_dynamics.compiler.program import Program, operands

# LLVM's time grows faster than a function's length, so pieces of bounded length keep it linear.
PIECE_LENGTH = 500


@dataclass(frozen=True, slots=True)
class Store:
    """Put a value in a slot of memory: an output, or an angle."""

    ref: Ref
    slot: int


Step = tuple[int, Node] | Store
"""A node to compute, with its index, or a store."""


@dataclass(frozen=True)
class Trigonometry:
    """Take `count` angles from slot `first` on; put their sines after them, then their cosines."""

    first: int
    count: int


@dataclass(frozen=True)
class Schedule:
    """Pieces to run in order, on a memory that starts with the inputs and then the outputs."""

    pieces: list[list[Step] | Trigonometry]
    slots: int
    homes: dict[int, int]
    """The slot of each input, sine and cosine."""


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


def _with_stores(members: list[tuple[int, Node]], stores: list[Store]) -> list[Step]:
    """Return steps with each store right after the step that makes its value, or else first."""
    waiting: dict[int, list[Store]] = {i: [] for i, _ in members}
    steps: list[Step] = []
    for store in stores:
        waiting.get(abs(store.ref), steps).append(store)
    for member in members:
        steps += [member, *waiting[member[0]]]
    return steps


def schedule(program: Program, angle_group: int) -> Schedule:
    """Return the program in pieces. Angles are padded to a multiple of `angle_group`."""
    steps = fused(program)
    rounds = _rounds(steps)
    members: dict[int, list[tuple[int, Node]]] = defaultdict(list)
    for i, node in steps.items():
        members[rounds[i]].append((i, node))
    last = -(-max(members, default=0) // 2) * 2

    stores: dict[int, list[Store]] = defaultdict(list)
    first_output = sum(program.signature.input_sizes)
    for slot, ref in enumerate(program.results, first_output):
        made_in = rounds.get(abs(ref), last)
        stores[made_in + made_in % 2].append(Store(ref, slot))

    homes = {i: node[1] for i, node in enumerate(program.nodes) if node[0] == "input"}
    slots = first_output + len(program.results)
    pieces: list[list[Step] | Trigonometry] = []
    for number in range(0, last + 1, 2):
        angles = list(dict.fromkeys(angle for _, (_, angle) in members[number + 1]))
        angles += [ZERO] * (-len(angles) % angle_group)
        places = {angle: slot for slot, angle in enumerate(angles, slots)}
        for i, (function, angle) in members[number + 1]:
            homes[i] = places[angle] + len(angles) * (1 if function == "sin" else 2)
        stores[number] += [Store(angle, slot) for slot, angle in enumerate(angles, slots)]

        work = _with_stores(members[number], stores[number])
        count = -(-len(work) // PIECE_LENGTH)
        pieces += [
            work[len(work) * k // count : len(work) * (k + 1) // count] for k in range(count)
        ]
        if angles:
            pieces.append(Trigonometry(slots, len(angles)))
            slots += 3 * len(angles)
    return Schedule(pieces, slots, homes)
