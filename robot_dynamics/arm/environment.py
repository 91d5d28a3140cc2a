"""A Gymnasium environment over an `Arm`, so that a policy trains on its real controller."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from scipy.spatial.transform import Rotation

from robot_dynamics.arm.motions import Link
from robot_dynamics.arm.simulated_link import SimulatedLink
from robot_dynamics.arm.state import ArmState
from robot_dynamics.arrays import Array
from robot_dynamics.control.core.joints import Joints
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.model.model import tree_of

_LARGEST = 1e9


class ArmEnv(gymnasium.Env[Any, Array]):
    """Each step streams one target, and lets `period` seconds pass.

    An action is the joints' positions, or the tool's position and rotation vector in the root
    link's frame. It is clipped to `action_space`. A fault ends the episode, with `info["cause"]`.
    """

    def __init__(
        self,
        arm: Any,
        link: Link,
        action: str,
        period: float,
        reward: Callable[[ArmState, Array], float] | None,
    ) -> None:
        if action not in ("joints", "pose"):
            raise InputError(f"`action` is 'joints' or 'pose', not {action!r}")
        if not 0 < period < link.settings.stream_timeout:
            raise InputError(
                f"`period` must be above 0 and under 'stream_timeout', which is "
                f"{link.settings.stream_timeout:g} s, not {period}"
            )
        self.arm, self._link, self._period, self._reward = arm, link, period, reward
        self._by_pose, state = action == "pose", arm.read()
        if self._by_pose and state.pose is None:
            raise InputError("pose actions need a tool: set the parameter 'tool_frame'")
        self._home = state.reference
        self._low, self._high = self._pose_bounds() if self._by_pose else self._joint_bounds()
        self.action_space = spaces.Box(self._low, self._high, dtype=np.float64)
        self.observation_space = spaces.Dict(
            {
                name: spaces.Box(-_LARGEST, _LARGEST, values.shape, np.float64)
                for name, values in _observation(state).items()
            }
        )

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Array], dict[str, Any]]:
        """Begin at `options["q0"]`, or else where the arm was at first. A real arm moves there."""
        super().reset(seed=seed)
        if others := sorted(set(options or {}) - {"q0"}):
            raise InputError(f"the only option of a reset is 'q0', not '{others[0]}'")
        arm, q0 = self.arm, (options or {}).get("q0")
        if isinstance(link := self._link, SimulatedLink):
            home = np.clip(self._home, *self._joint_bounds(math.inf))
            link.restart(int(self.np_random.integers(2**31)), home if q0 is None else q0)
            arm.start()
        else:
            # Whether a real arm may go on after a fault is for a person to say, by `arm.reset()`.
            arm.start()
            arm.move_to(self._home if q0 is None else q0)
        return _observation(arm.read()), {}

    def step(self, action: Array) -> tuple[dict[str, Array], float, bool, bool, dict[str, Any]]:
        """Return the observation, the reward, whether a fault came, False, and its cause."""
        action = np.asarray(action, dtype=float)
        if action.shape != self._low.shape or not np.isfinite(action).all():
            raise InputError(f"an action is {len(self._low)} finite numbers, not {action}")
        action, pose = np.clip(action, self._low, self._high), np.eye(4)
        try:
            if self._by_pose:
                pose[:3, 3], pose[:3, :3] = action[:3], Rotation.from_rotvec(action[3:]).as_matrix()
                self.arm.set_target(pose=pose)
            else:
                self.arm.set_target(joints=action)
            self.arm.wait(self._period)
        except RobotDynamicsError:
            if not self._link.status[1]:
                raise
        state, cause = self.arm.read(), self._link.status[1]
        reward = float(self._reward(state, action)) if self._reward else 0.0
        return _observation(state), reward, bool(cause), False, {"cause": cause}

    def close(self) -> None:
        """Brake, hold and close the arm."""
        self.arm.close()

    def _joint_bounds(self, unlimited: float = math.tau) -> tuple[Array, Array]:
        model = self._link.model
        own = Joints(model, self._link.settings)
        lower, upper = own.pick(model.lower_limits), own.pick(model.upper_limits)
        return np.nan_to_num(lower, neginf=-unlimited), np.nan_to_num(upper, posinf=unlimited)

    def _pose_bounds(self) -> tuple[Array, Array]:
        tree = tree_of(self._link.model)
        reach = sum(np.linalg.norm(body.X_PJ.translation) for body in tree.bodies)
        reach += max(np.linalg.norm(frame.X_BF.translation) for frame in tree.frames.values())
        slides = Joints(self._link.model, self._link.settings).prismatic
        reach += np.abs(self._joint_bounds()).max(axis=0)[slides].sum()
        box = self._link.settings.workspace or np.repeat([-reach, reach], 3)
        return np.append(box[:3], [-math.pi] * 3), np.append(box[3:], [math.pi] * 3)


def _observation(state: ArmState) -> dict[str, Array]:
    seen = {"q": state.q, "v": state.v, "reference": state.reference}
    if state.pose is not None and state.wrench is not None:
        turn = Rotation.from_matrix(state.pose[:3, :3]).as_rotvec()
        seen |= {"pose": np.append(state.pose[:3, 3], turn), "wrench": np.nan_to_num(state.wrench)}
    return seen
