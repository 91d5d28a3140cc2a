"""A setup as the plugin takes it, and whether the plugin can."""

from __future__ import annotations

import zlib

import numpy as np

from robot_dynamics.arrays import Array
from robot_dynamics.control.core.checked_dynamics import CheckedDynamics
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.sensing.joint_states import plausible_states
from robot_dynamics.control.setup import Setup
from robot_dynamics.errors import InputError
from robot_dynamics.model.model import Model
from robot_dynamics.realtime.programs import law_fingerprint, plugin_fingerprint
from robot_dynamics.realtime.protocol import Status, interface_bits

_REMEDY = "run `robot-dynamics codegen --ros2-control` with this node's parameters, and rebuild"


class Plugin:
    """What the plugin has last said of itself."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.status: Status | None = None
        self.laws: list[float] = []

    def why_not(self, setup: PluginSetup) -> str:
        """Say why it cannot run a setup; empty if it can."""
        robot, status, own = setup.robot, self.status, f"the plugin '{self.name}'"
        if not status:
            return f"{own} does not report: has the controller manager loaded and configured it?"
        if status.fingerprint != setup.fingerprint:
            return f"{own} is for another robot, other 'joints' or another version: {_REMEDY}"
        if setup.law_fingerprint not in self.laws:
            return f"{own} lacks mode {robot.settings.mode_name} with these parameters: {_REMEDY}"
        if status.interfaces != interface_bits(wanted := robot.profile.interfaces):
            return (
                f"hardware '{robot.settings.hardware}' needs {own} to have the "
                f"command_interfaces [{', '.join(wanted)}]"
            )
        return ""


class PluginSetup(Setup):
    """Its own ticks only check the plugin's, and stand in while that is inactive."""

    plugin: Plugin

    def __init__(self, model: Model, settings: Settings, dynamics: CheckedDynamics) -> None:
        super().__init__(model, settings, dynamics)
        self.fingerprint, self.law_fingerprint = plugin_fingerprint(self), law_fingerprint(self)
        plausible = plausible_states(model, self.robot.joints.names).ravel()
        self._numbers = np.concatenate([plausible, self.flat, self.hold_flat, self.law_flat])
        self.checksum = float(zlib.crc32(np.append(self._numbers, self.law_fingerprint).tobytes()))

    def changed(self, model: Model | None = None, settings: Settings | None = None) -> Setup:
        """Return another setup, or raise if the plugin was generated without it."""
        other = super().changed(model, settings)
        assert isinstance(other, PluginSetup)
        other.plugin = plugin = self.plugin
        if not plugin.why_not(self) and (why := plugin.why_not(other)):
            raise InputError(why)
        return other

    def item(self) -> Array:
        """Return the numbers of its `Item.SETUP`."""
        laws, bits = self.plugin.laws, interface_bits(self.robot.profile.interfaces)
        index = laws.index(self.law_fingerprint) if self.law_fingerprint in laws else -1
        return np.concatenate([(index, bits, self.checksum), self._numbers])
