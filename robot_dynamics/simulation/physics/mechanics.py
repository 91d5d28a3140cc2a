"""The motion of the links under held efforts, with friction, stops, loops and contacts.

Where nothing but smooth forces act, a step is plain RK4. Otherwise it has four parts:

1. Solve for the impulses of damping, friction, stops, loops and contacts over the step.
2. Take an RK4 step with those impulses spread over it as constant forces.
3. Move the positions back onto the limits, the loops and the planes.
4. Solve again there, so that the velocity at the end obeys every law.

A violent step, as near a gimbal lock, is taken in halves, as often as it needs. `arm_step` is the
usual case, with no loop, no contact and no halving, as one straight program.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.compiler.linalg import minus
from robot_dynamics.compiler.scalar import Vector, minimum
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import RobotDynamicsError
from robot_dynamics.featherstone.crba import crba
from robot_dynamics.featherstone.factorisation import factorise
from robot_dynamics.featherstone.forward_dynamics import forward_dynamics, inverse_mass_matrix
from robot_dynamics.featherstone.mechanism import Mechanism, tunable_values
from robot_dynamics.featherstone.rnea import rnea
from robot_dynamics.model.model import tree_of
from robot_dynamics.simulation.physics.constraints import Constraints, pseudo_inverse
from robot_dynamics.simulation.physics.free_flight import has_one_free_base, restore_momentum
from robot_dynamics.simulation.physics.gauss_seidel import GaussSeidel, JointLaw, Rows, solve_joints
from robot_dynamics.simulation.physics.gimbal_lock import refuse_locked_start, unlocked
from robot_dynamics.simulation.physics.joint_laws import (
    JointSetting,
    joint_functions,
    joint_kernels,
)
from robot_dynamics.simulation.physics.runge_kutta import RungeKutta, runge_kutta

_NONE = np.zeros(0)
_NO_ROWS = Rows(_NONE, _NONE, _NONE)
_LOOP_TOLERANCE = 1e-8
_CONTACT_TOLERANCE = 1e-7
# The sweeps end when one changes no velocity by more than this, in rad/s or m/s. The first solve
# may be coarse, as the second makes up for it.
_COARSE_TOLERANCE, _FINE_TOLERANCE = 1e-5, 1e-7
_MAX_PROJECTIONS = 4
# An inverse inertia above this comes of dividing by a rounding error.
_MAX_INVERSE_INERTIA = 1e13
# A step is halved when RK4 ends this far from where the accelerations at its start lead, in rad
# or m. A smooth step is only put to that test when the joints together move far in it.
_MAX_STEP_ERROR = 2e-3
_MAX_DISPLACEMENT = 0.1
_MIN_STEP_SHARE = 1 / 1000


class _Geometry(NamedTuple):
    """All that the solver needs of one configuration."""

    W: Array
    gaps: Array
    J: Array
    response: Array
    rows: Rows


def arm_step(mechanism: Mechanism, *arguments: Vector) -> tuple[Any, ...]:
    """Return what `Mechanics.step` leaves of a tree of one-axis joints, over any scalar.

    That is q, v, the joints' impulses and the servos', then a margin. Unless the margin is above
    zero the solver has not converged, or the step is too violent, and the result is of no use.
    """
    q0, v0, impulses, motors, tau, table, step = arguments
    n, h = mechanism.nv, step[0]
    joints = joint_functions(n, [(i, i) for i in range(n)])
    M, W = crba(mechanism, q0), inverse_mass_matrix(mechanism, q0)
    load = rnea(mechanism, q0, v0, [0] * n)
    a = factorise(M).solve(minus(tau, load))
    flat_W = [x for row in W for x in row]
    laws, v = joints.begin(q0, v0, a, flat_W, impulses, load, motors, table, step)
    held, coarse = solve_joints(M, W, v, impulses, laws, rounds=2)

    a_held, tau_held = joints.hold(v0, held.v, held.impulses, tau, step)
    q, v = runge_kutta(
        mechanism, q0, v0, a_held, lambda q, v: forward_dynamics(mechanism, q, v, tau_held), h
    )
    step_error = joints.violations(q, v, held.v, table)[1] * h

    q = joints.project(q0, v0, held.joint_speeds, q, table)
    M, W = crba(mechanism, q), inverse_mass_matrix(mechanism, q)
    last, fine = solve_joints(M, W, v, held.impulses, laws, rounds=1)
    margin = minimum(
        _MAX_STEP_ERROR - step_error, minimum(_COARSE_TOLERANCE - coarse, _FINE_TOLERANCE - fine)
    )
    return q, joints.stick(last.v, last.joint_speeds), last.impulses, last.servo_impulses, margin


class Mechanics:
    """The true state, and the step. Callers may change `settings`, then call `changed`.

    `impulses` are those of the last step: the joints', then the rows'.
    """

    def __init__(self, dynamics: Dynamics, constraints: Constraints, dt: float) -> None:
        model = dynamics.model
        self._constraints, self._dt, self._h = constraints, dt, np.array([dt])
        self.use(dynamics)
        indices = tuple((model.q_index(name), model.v_index(name)) for name in model.joint_names)
        self.q_indices, self.v_indices = np.array(indices, dtype=np.intp).reshape(-1, 2).T.copy()
        self._n = len(indices)
        table = np.zeros((self._n, len(JointSetting._fields)))
        self.table = table.reshape(-1)
        self.settings = JointSetting(*table.T)
        """Each field has an entry for each of `joint_names`."""
        self.has_servos = False
        self._integrator = RungeKutta(model)
        self._joints = joint_kernels(model.nq, model.nv, indices)
        self._solve = GaussSeidel(
            model.nv, self.v_indices.tolist(), constraints.loop_rows, len(constraints.contacts)
        ).solve
        self._still = np.zeros(model.nv)
        self._is_free = has_one_free_base(model) and not constraints.rows
        self._is_normal = np.arange(constraints.rows) % 3 == 0
        self._is_normal[: constraints.loop_rows] = False

    def use(self, dynamics: Dynamics) -> None:
        """Go on with other inertias."""
        self.dynamics, self.parameters = dynamics, np.array(tunable_values(dynamics.model))
        self._here: _Geometry | None = None

    def place(self, q: Array, v: Array) -> None:
        """Start from this state."""
        self.q, self.v = q, v
        # Refuses a singular mass matrix by name, and leaves nothing to compile in a step.
        falling = self.dynamics.forward_dynamics(q, 0 * v, 0 * v)
        self.dynamics.inverse_dynamics(q, v, self._still)
        self._here = self._geometry(q)
        if not np.abs(self._here.W).max(initial=0) < _MAX_INVERSE_INERTIA:
            refuse_locked_start(self.dynamics, q)
        if self._is_free:
            restore_momentum(self.dynamics, (q, v), 0.0, q.copy(), v.copy())
        if self._constraints.rows:
            self.dynamics.integrate(q, v)
        # Brakes that bear the robot's weight are the solver's first guess.
        W = self._here.W.reshape(len(v), -1)[np.ix_(self.v_indices, self.v_indices)]
        weight = np.linalg.lstsq(W, -falling[self.v_indices], rcond=None)[0]
        self.impulses = np.concatenate([self._dt * weight, np.zeros(self._constraints.rows)])
        self.servo_impulses = np.zeros(self._n)
        self._last_J: Array | None = None

    def changed(self) -> None:
        """Take up new limits or friction in `settings`."""
        s = self.settings
        resisted = (s.damping + s.friction + s.load_friction + s.stiffness > 0) | (
            s.lower == s.upper
        )
        self._has_load_friction = bool(s.load_friction.any())
        self._never_smooth = bool(self._constraints.rows or self.has_servos or resisted.any())
        self._at_a_stop, self._here = True, None

    def take(self, q: Array, v: Array, impulses: Array, servo_impulses: Array) -> None:
        """Accept the result of `arm_step` in place of a `step`."""
        self.q, self.v, self.impulses, self.servo_impulses = q, v, impulses, servo_impulses
        self._at_a_stop, self._here = True, None

    @property
    def contact_forces(self) -> Array:
        """The mean force of each contact on the robot over the last step, in world axes."""
        local = self.impulses[self._n + self._constraints.loop_rows :].reshape(-1, 1, 3)
        return np.asarray((local @ self._constraints.axes)[:, 0] / self._h)

    def step(self, motors: Array, tau: Array) -> None:
        """Advance by one time step under the generalised force `tau`, which includes `motors`."""
        if not (self._never_smooth or self._at_a_stop):
            a = self.dynamics.forward_dynamics(self.q, self.v, tau)
            q, v = self._integrator.step(self.dynamics, self.q, self.v, a, tau, self._dt)
            past_limits, speed = self._joints.violations(q, v, self._still, self.table).tolist()
            if past_limits == 0 and speed * self._dt < _MAX_DISPLACEMENT:
                self.q, self.v, self._here = q, v, None
                return
        try:
            self._advance(motors, tau, self._dt)
        finally:
            self._rescale(self._dt)
        if not self._never_smooth:
            self._at_a_stop = any(self.impulses.tolist())

    def _rescale(self, h: float) -> None:
        """Make the impulses those of the same forces over a step h."""
        if h != self._h[0]:
            ratio = h / self._h[0]
            self.impulses, self.servo_impulses = self.impulses * ratio, self.servo_impulses * ratio
            self._h, self._last_J = np.array([h]), None

    def _advance(self, motors: Array, tau: Array, h: float) -> None:
        """Take a step h, in halves if the accelerations change too much within it."""
        self._rescale(h)
        q0, v0, n, table = self.q, self.v, self._n, self.table
        frictions, has_rows = self._constraints.frictions, self._constraints.rows
        a = self.dynamics.forward_dynamics(q0, v0, tau)
        start = self._here or self._geometry(q0)
        load = self._still
        if self._has_load_friction:
            load = self.dynamics.inverse_dynamics(q0, v0, self._still)
        laws, v = self._joints.begin(
            q0, v0, a, start.W, self.impulses[:n], load, motors, table, self._h
        )
        targets = ahead = _NONE
        if has_rows:
            # A contact may close its gap within the step, and no more.
            targets = ahead = np.maximum(start.gaps, 0) * self._is_normal / -h
            if self._last_J is not None:
                ahead = targets - (start.J - self._last_J) @ v0
            v += self.impulses[n:] @ start.response
        held = self._solve(
            v, self.impulses, start.W, laws, start.rows, ahead, frictions, _COARSE_TOLERANCE
        )

        a_held, tau_held = self._joints.hold(v0, held.v, held.impulses[:n], tau, self._h)
        if has_rows:
            tau_held += held.impulses[n:] @ start.J / h
        q, v = self._integrator.step(self.dynamics, q0, v0, a_held, tau_held, h)
        if not self._joints.violations(q, v, held.v, table)[1] * h < _MAX_STEP_ERROR:
            if h < self._dt * _MIN_STEP_SHARE:
                raise self._diverged(a)
            if dynamics := unlocked(self.dynamics, q0):
                self.use(dynamics)
            self._advance(motors, tau, h / 2)
            self._advance(motors, tau, h / 2)
            return

        q = self._joints.project(q0, v0, held.joint_speeds, q, table)
        q, end = self._projected(q) if has_rows else (q, self._geometry(q))
        if has_rows:
            # Half of each impulse acts along the rows as they are at the end, as in RATTLE.
            v += (held.impulses[n:] / 2 @ (end.J - start.J)) @ end.W.reshape(len(v), -1)
        last = self._solve(
            v, held.impulses, end.W, laws, end.rows, targets, frictions, _FINE_TOLERANCE
        )
        v = self._joints.stick(last.v, last.joint_speeds)
        if self._is_free and not tau[:6].any():
            restore_momentum(self.dynamics, (q0, v0), h, q, v)
        self.q, self.v, self._here, self._last_J = q, v, end, start.J
        self.impulses, self.servo_impulses = last.impulses, last.servo_impulses

    def _geometry(self, q: Array) -> _Geometry:
        W = self.dynamics.inverse_mass_matrix(q)
        if not self._constraints.rows:
            return _Geometry(W.reshape(-1), _NONE, _NONE, _NONE, _NO_ROWS)
        gaps, J = self._constraints.at(q)
        response, loops = J @ W, self._constraints.loop_rows
        loop_mass = pseudo_inverse(response[:loops] @ J[:loops].T) if loops else _NONE
        rows = Rows(J.reshape(-1), response.reshape(-1), loop_mass.reshape(-1))
        return _Geometry(W.reshape(-1), gaps, J, response, rows)

    def _projected(self, q: Array) -> tuple[Array, _Geometry]:
        """Return the nearest q, as the masses weigh it, with loops closed and nothing sunk in."""
        h, loops, s = self._dt, self._constraints.loop_rows, self.settings
        here = self._geometry(q)
        for _ in range(_MAX_PROJECTIONS):
            opening, depth = np.abs(here.gaps[:loops]), -here.gaps[loops:]
            if (
                opening.max(initial=0) < _LOOP_TOLERANCE
                and depth.max(initial=0) < _CONTACT_TOLERANCE
            ):
                break
            laws = np.zeros((self._n, len(JointLaw._fields)))
            stops = JointLaw(*laws.T)
            room = np.array([s.lower, s.upper]) - q[self.q_indices]
            stops.slowest[:], stops.fastest[:] = room / h
            at_rest = np.zeros_like(self.v), np.zeros_like(self.impulses)
            frictionless = 0 * self._constraints.frictions
            move = self._solve(
                *at_rest,
                here.W,
                laws.reshape(-1),
                here.rows,
                here.gaps / -h,
                frictionless,
                _FINE_TOLERANCE,
            )
            q = self.dynamics.integrate(q, h * move.v)
            q[self.q_indices] = np.clip(q[self.q_indices], s.lower, s.upper)
            here = self._geometry(q)
        return q, here

    def _diverged(self, a: Array) -> RobotDynamicsError:
        worst = int(np.argmax(np.nan_to_num(np.abs(self.v + self._dt * a), nan=np.inf)))
        name = tree_of(self.dynamics.model).velocity_names[worst]
        return RobotDynamicsError(
            f"the simulation ran away at joint '{name}', "
            f"which was moving at {self.v[worst]:.3g} and accelerating at {a[worst]:.3g}. "
            "Lower the efforts, shorten the time step, or give that joint a rotor inertia."
        )
