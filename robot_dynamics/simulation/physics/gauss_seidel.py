"""Projected Gauss-Seidel over joints, loops and contacts, at velocity level.

With W the inverse mass matrix and J the rows of the loops and contacts, it finds the joints'
impulses p and the rows' impulses λ such that the velocity after the step,

    v = v_free + W (p + Jᵀ λ),

obeys every law at once. Each law in turn is solved exactly, with the others' impulses held.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.kernel import compile_kernel
from robot_dynamics.compiler.linalg import dot, plus, plus_diagonal, times
from robot_dynamics.compiler.scalar import clamp, maximum, minimum, select, sqrt
from robot_dynamics.featherstone.factorisation import factorise
from robot_dynamics.featherstone.vectors import Mat3, Vec3

_MAX_SWEEPS = 100
# Small problems make several sweeps in a call, which costs more than their arithmetic.
_PRODUCTS_PER_CALL = 300
_TINY = 1e-200
_MIN_INVERSE_INERTIA = 1e-12
# A contact that cannot move in all three directions has no one impulse that makes it stick.
_SINGULAR_TOLERANCE = 1e-10
# The slope of a law where it fixes the velocity, as an inertia.
_RIGID = 1e30


class JointLaw(NamedTuple):
    """The impulse on a joint, as a function of its velocity v after the step.

    It is `drag_bias - drag v`, plus the servo's `servo_bias - servo_gain v` within its bounds,
    plus up to `friction` against v, plus whatever keeps v between `slowest` and `fastest`.
    """

    slowest: Any
    fastest: Any
    friction: Any = 0.0
    drag: Any = 0.0
    drag_bias: Any = 0.0
    servo_gain: Any = 0.0
    servo_bias: Any = 0.0
    servo_low: Any = 0.0
    servo_high: Any = 0.0


class Rows(NamedTuple):
    """The loops' rows, then three for each contact: its normal and two tangents. All are flat."""

    jacobian: Array
    response: Array
    """J W: the velocity that a unit impulse on each row gives."""
    loop_mass: Array
    """(J W Jᵀ)⁺ of the loops' rows."""


class Solution(NamedTuple):
    """Where the sweeps ended."""

    v: Array
    impulses: Array
    """The joints', then the rows'."""
    joint_speeds: Array
    """Each joint's velocity by its own law: exactly zero where it sticks."""
    servo_impulses: Array


def chunks(values: Sequence[Any], size: int) -> list[Sequence[Any]]:
    """Return the rows of a flat matrix."""
    return [values[start : start + size] for start in range(0, len(values), size)]


def _joint_speed(law: JointLaw, free: Any, w: Any) -> tuple[Any, Any]:
    """Return the velocity and the servo's impulse, for a joint of inverse inertia w.

    It solves v = free + w p(v), where p is the law. That falls as v rises, so there is one root.
    """

    def speed(bias: Any, gain: Any) -> Any:
        pushed = free + w * (law.drag_bias + bias)
        slipping = pushed - clamp(pushed, -w * law.friction, w * law.friction)
        return clamp(slipping / (1 + w * (law.drag + gain)), law.slowest, law.fastest)

    unsaturated = speed(law.servo_bias, law.servo_gain)
    wanted = law.servo_bias - law.servo_gain * unsaturated
    servo = clamp(wanted, law.servo_low, law.servo_high)
    return select(abs(servo - wanted), speed(servo, 0.0), unsaturated), servo


def _slope(law: JointLaw, speed: Any, servo: Any) -> Any:
    """Return -d impulse / d velocity, on the straight piece of the law that the joint is on."""
    unsaturated = minimum(servo - law.servo_low, law.servo_high - servo)
    slope = law.drag + select(unsaturated, law.servo_gain, 0.0)
    slope = select(abs(speed), slope, select(law.friction, _RIGID, slope))
    return select(minimum(speed - law.slowest, law.fastest - speed), slope, _RIGID)


class _Sweeps:
    """The unknowns, over any scalar, and the updates of each kind of law."""

    def __init__(self, v: Sequence[Any], impulses: Sequence[Any], responses: list[Any]) -> None:
        self.v, self.impulses, self.responses = list(v), list(impulses), responses
        self.change: Any = 0.0

    def assign(self, row: int, impulse: Any, w: Any) -> None:
        step = impulse - self.impulses[row]
        self.impulses[row] = impulse
        self.v = [x + step * r for x, r in zip(self.v, self.responses[row], strict=True)]
        self.change = maximum(self.change, abs(step * w))

    def joint(self, row: int, index: int, law: JointLaw) -> tuple[Any, Any]:
        w = self.responses[row][index]
        free = self.v[index] - w * self.impulses[row]
        speed, servo = _joint_speed(law, free, w)
        self.assign(row, (speed - free) / w, w)
        return speed, servo

    def loops(self, first: int, J: list[Any], targets: Sequence[Any], mass: list[Any]) -> None:
        errors = [target - dot(row, self.v) for row, target in zip(J, targets, strict=True)]
        for k, row in enumerate(mass):
            w = dot(J[k], self.responses[first + k])
            self.assign(first + k, self.impulses[first + k] + dot(row, errors), w)

    def contact(self, first: int, J: list[Any], targets: Sequence[Any], friction: Any) -> None:
        """Stick, by λ + A⁻¹ (targets - J v) with A = J W Jᵀ, if that lies in the friction cone.

        The cone is λₙ ≥ 0 and |λₜ| ≤ μ λₙ. Else step along each axis, and project onto it.
        """
        A = [Vec3(*(dot(row, r) for r in self.responses[first : first + 3])) for row in J]
        error = Vec3(*(target - dot(row, self.v) for row, target in zip(J, targets, strict=True)))
        old = Vec3(*self.impulses[first : first + 3])

        adjugate = Mat3(A[1].cross(A[2]), A[2].cross(A[0]), A[0].cross(A[1]))
        determinant, trace = adjugate.x.dot(A[0]), A[0].x + A[1].y + A[2].z
        stuck = old + adjugate.times(error) * (1 / (abs(determinant) + _TINY))
        inside_cone = select(
            determinant - _SINGULAR_TOLERANCE * trace * trace * trace,
            minimum(stuck.x, friction * stuck.x - _length(stuck.y, stuck.z)),
            0.0,
        )

        normal = maximum(old.x + error.x * _inverse(A[0].x), 0.0)
        # One step length for both tangents, so that sliding friction opposes the slip exactly.
        step_length = _inverse(maximum(A[1].y, A[2].z) + abs(A[1].z))
        y, z = (
            impulse + step_length * (slip - coupling * (normal - old.x))
            for impulse, slip, coupling in ((old.y, error.y, A[1].x), (old.z, error.z, A[2].x))
        )
        share = minimum(friction * normal / _length(y, z), 1.0)
        for k, (held, sliding) in enumerate(
            zip(stuck, (normal, share * y, share * z), strict=True)
        ):
            self.assign(first + k, select(inside_cone, held, sliding), trace)


def solve_joints(
    M: Any, W: Any, v: Any, impulses: Any, flat_laws: Any, rounds: int
) -> tuple[Solution, Any]:
    """Solve for joints alone, over any scalar. Also return how far the last sweep changed v.

    Sweeps are slow to converge where coupled joints stick, and this has no loop to wait in. So
    each round takes a Newton step, which is exact once each joint is on the right piece of its law:

        (M + G) δv = G (speeds - v),   δp = M δv,   with G the laws' slopes.
    """
    laws = [JointLaw(*law) for law in chunks(flat_laws, len(JointLaw._fields))]

    def sweep(v: Any, impulses: Any) -> tuple[Solution, Any]:
        state = _Sweeps(v, impulses, W)
        speeds, servos = zip(*(state.joint(i, i, law) for i, law in enumerate(laws)), strict=True)
        parts: list[Any] = [state.v, state.impulses, list(speeds), list(servos)]
        return Solution(*parts), state.change

    found, change = sweep(v, impulses)
    for _ in range(rounds):
        G = list(map(_slope, laws, found.joint_speeds, found.servo_impulses))
        pulls = [g * (s - x) for g, s, x in zip(G, found.joint_speeds, found.v, strict=True)]
        step = factorise(plus_diagonal(M, G)).solve(pulls)
        found, change = sweep(plus(list(found.v), step), plus(list(found.impulses), times(M, step)))
    return found, change


def _inverse(w: Any) -> Any:
    """Return 1/w, or zero for a direction in which the robot cannot move."""
    return select(w - _MIN_INVERSE_INERTIA, 1 / (w + _TINY), 0.0)


def _length(x: Any, y: Any) -> Any:
    return sqrt(x * x + y * y + _TINY)


class GaussSeidel:
    """The compiled solver for one shape of problem. `joints` are indices into v."""

    def __init__(self, nv: int, joints: Sequence[int], loop_rows: int, contacts: int) -> None:
        self._sweep, sweeps = _compiled(nv, tuple(joints), loop_rows, contacts)
        self._calls = range(_MAX_SWEEPS // sweeps)

    def solve(
        self,
        v: Array,
        impulses: Array,
        W: Array,
        laws: Array,
        rows: Rows,
        targets: Array,
        frictions: Array,
        tolerance: float,
    ) -> Solution:
        """Improve on `impulses`, which `v` already includes. `targets` are the rows' speeds."""
        for _ in self._calls:
            v, impulses, speeds, servos, change = self._sweep(
                v, impulses, W, laws, *rows, targets, frictions
            )
            if not change[0] > tolerance:
                break
        return Solution(v, impulses, speeds, servos)


@lru_cache(maxsize=32)
def _compiled(nv: int, joints: tuple[int, ...], loop_rows: int, contacts: int) -> tuple[Any, int]:
    n, m, law_size = len(joints), loop_rows + 3 * contacts, len(JointLaw._fields)
    sweeps = min(4, 1 + _PRODUCTS_PER_CALL // max(1, nv * (n + 2 * m)))

    def sweep(*arguments: Any) -> tuple[Any, ...]:
        v, impulses, W, laws, jacobian, response, loop_mass, targets, frictions = arguments
        J, columns = chunks(jacobian, nv), chunks(W, nv)
        state = _Sweeps(v, impulses, [columns[index] for index in joints] + chunks(response, nv))
        for _ in range(sweeps):
            state.change = 0.0
            if loop_rows:
                state.loops(n, J[:loop_rows], targets[:loop_rows], chunks(loop_mass, loop_rows))
            for friction, k in zip(frictions, range(loop_rows, m, 3), strict=True):
                state.contact(n + k, J[k : k + 3], targets[k : k + 3], friction)
            solved = [
                state.joint(row, joints[row], JointLaw(*law))
                for row, law in enumerate(chunks(laws, law_size))
            ]
        speeds, servos = [pair[0] for pair in solved], [pair[1] for pair in solved]
        return state.v, state.impulses, speeds, servos, [state.change]

    inputs = {"v": nv, "impulses": n + m, "W": nv * nv, "laws": law_size * n, "jacobian": m * nv}
    inputs |= {"response": m * nv, "loop_mass": loop_rows**2, "targets": m, "frictions": contacts}
    return compile_kernel(sweep, inputs), sweeps
