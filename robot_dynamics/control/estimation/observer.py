"""What the model says of a robot that is only watched. No ROS and no clock."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.estimation.momentum_observer import MomentumObserver
from robot_dynamics.control.estimation.payload import Rest, Weight, weigh
from robot_dynamics.control.sensing.joint_states import RobotState
from robot_dynamics.dynamics.interface import Dynamics
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model

_LONGEST_GAP = 0.5
# Near a singularity some wrench needs no torque at all, and its estimate fades instead of growing.
_WRENCH_DAMPING = 1e-3
_STILL_DISTANCE = 2e-3
_STILL_TIME = 0.5


class _Stillness:
    """The mean effort over the latest stretch of time in which the robot kept its pose."""

    def __init__(self, state: RobotState) -> None:
        self.q, self._start = state.q, state.time
        self._total, self._count = np.zeros_like(state.v), 0
        self.rest: Rest | None = None

    def add(self, state: RobotState, effort: Array) -> None:
        self._total += effort
        self._count += 1
        if state.time - self._start >= _STILL_TIME:
            self.rest = Rest(state.q, self._total / self._count)
            self._start, self._total, self._count = state.time, np.zeros_like(effort), 0


class Observer:
    """Estimates for `joints`, in their order, at the state last given to `update`."""

    def __init__(self, model: Model, joints: Sequence[str], frame: str, bandwidth: float) -> None:
        """`frame` is the tool's link, or empty if there is none."""
        self.frame = frame
        self.index = [model.v_index(name) for name in joints]
        self._bare = Dynamics(model, tunable=True)
        self._momentum = MomentumObserver(self._bare, bandwidth)
        rest = np.zeros(model.nv)
        self.state = RobotState(-math.inf, model.neutral(), rest)
        self._acceleration = rest
        self._stillness: _Stillness | None = None
        self._rests: list[Rest] = []
        self.external_torque: Array | None = None
        """What the world applies to the joints; None without measured efforts."""
        # Whatever compiles does so now.
        self.inverse_dynamics()
        if frame:
            self._wrench_of(rest[self.index])

    def configure(self, model: Model | None = None, bandwidth: float | None = None) -> None:
        """Change the payload or the bandwidth, with no jump in the estimates."""
        if model:
            self._momentum.dynamics = self._bare.with_model(model)
        if bandwidth:
            self._momentum.bandwidth = bandwidth

    def update(self, state: RobotState, efforts: Sequence[float] | Array) -> None:
        """Take the next state, and the measured efforts of `joints`: NaN where there are none."""
        dt = state.time - self.state.time
        if state.upset or not 0 < dt < _LONGEST_GAP:
            self._acceleration, self._stillness = np.zeros_like(state.v), None
            self._momentum.reset()
        else:
            gain = -math.expm1(-self._momentum.bandwidth * dt)
            change = (state.v - self.state.v) / dt - self._acceleration
            self._acceleration = self._acceleration + gain * change
        self.state = state
        if not np.isfinite(efforts).all():
            self.external_torque = self._stillness = None
            self._momentum.reset()
            return
        effort = np.zeros_like(state.v)
        effort[self.index] = efforts
        self.external_torque = self._momentum.update(state.q, state.v, effort, dt)[self.index]
        if not self._stillness or np.abs(state.q - self._stillness.q).max() > _STILL_DISTANCE:
            self._stillness = _Stillness(state)
        self._stillness.add(state, effort)

    def gravity_torque(self) -> Array:
        """Return g(q)."""
        return self._momentum.dynamics.gravity_torque(self.state.q)[self.index]

    def inverse_dynamics(self) -> Array:
        """Return M a + C v + g, with the acceleration estimated from the velocities."""
        q, v = self.state.q, self.state.v
        return self._momentum.dynamics.inverse_dynamics(q, v, self._acceleration)[self.index]

    def external_wrench(self) -> Array | None:
        """Return the force and torque on the tool, in its axes, that give `external_torque`."""
        if self.external_torque is None or not self.frame:
            return None
        return self._wrench_of(self.external_torque)

    def _wrench_of(self, torque: Array) -> Array:
        J = self._bare.frame_jacobian(self.state.q, self.frame)[:, self.index]
        wrench = np.linalg.solve(J @ J.T + _WRENCH_DAMPING**2 * np.eye(6), J @ torque)
        R_WT = self._bare.frame_pose(self.state.q, self.frame)[:3, :3]
        return np.asarray(wrench.reshape(2, 3) @ R_WT).reshape(6)

    def weigh(self, again: bool = False) -> Weight:
        """Weigh all that the tool carries beyond the description; `again` adds another pose."""
        if not self.frame:
            raise InputError("the robot has no single end: set the parameter 'tool_frame'")
        if self.external_torque is None:
            raise InputError("weighing needs joint states with an effort for every joint")
        if not (self._stillness and self._stillness.rest):
            raise InputError(f"the arm must first stand still for {_STILL_TIME:g} s")
        rests = [*(self._rests if again else ()), self._stillness.rest]
        weight = weigh(self._bare, self.frame, self.index, rests)
        self._rests = rests
        return weight
