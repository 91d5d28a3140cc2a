"""Which nodes the launch files start, and with what. It needs no ROS, so it is tested anywhere."""

from __future__ import annotations

import os
import warnings
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches

from robot_dynamics.control.core.configuration import described_robot
from robot_dynamics.control.core.parameter_file import NODES, merged, read_parameter_file
from robot_dynamics.control.core.parameters import (
    ROBOT_PARAMETERS,
    ParameterValues,
    checked_settings,
)
from robot_dynamics.errors import InputError, RobotDynamicsWarning
from robot_dynamics.model.model import Model
from robot_dynamics.nodes.parameters.reference import declarations

CONTROLLER, OBSERVER, SIMULATOR, WATCHDOG = NODES
_ROBOT_NAMES = [parameter.name for parameter in ROBOT_PARAMETERS]
_STATE_TIMEOUT = 0.1

Arguments = Mapping[str, str]
"""Launch arguments. One that is empty or absent leaves the parameter to the file."""


@dataclass(frozen=True)
class Wiring:
    """One node's parameters and remappings."""

    parameters: ParameterValues
    remappings: Mapping[str, str] = field(default_factory=dict)


def simulated(arguments: Arguments) -> dict[str, Wiring]:
    """Return the simulator, its controller and the observer, wired so as to reach no real arm."""
    controller = {"autostart": True} | _given(CONTROLLER, arguments)
    controller.setdefault("robot", "" if controller.get("robot_description") else "ur5e")
    # A real robot's file may be tried here, but nothing in it may reach its controller manager.
    controller |= {
        "real_robot": False,
        "forward_controller": "effort_controller",
        "fallback_controller": "",
        "plugin": "",
        "controller_manager": f"{SIMULATOR}/controller_manager",
    }
    rate = checked_settings(declarations()[CONTROLLER], controller)["rate"]
    shared = {"time_step": 1 / rate} | _shared(controller, SIMULATOR)
    simulator = _given(SIMULATOR, arguments, shared)
    clock = {"use_sim_time": True} if simulator.get("lockstep") else {}
    private = {
        f"{kind}_controller/commands": f"{SIMULATOR}/{kind}_commands"
        for kind in ("effort", "position", "velocity")
    }
    return {
        SIMULATOR: Wiring(simulator, private),
        CONTROLLER: Wiring(controller | clock, private),
        **_observer(controller | clock, arguments, {}),
    }


def real(arguments: Arguments) -> dict[str, Wiring]:
    """Return the controller for a real arm, its watchdog if it has a fallback, and the observer."""
    controller = {"mode": "pd_feedforward"} | _given(CONTROLLER, arguments) | {"real_robot": True}
    settings = checked_settings(declarations()[CONTROLLER], controller)
    # A plugin holds the arm by itself when the node is late or dead.
    watched = settings["fallback_controller"] and not settings["plugin"]
    if watched and not controller.get("use_sim_time"):
        # The last command stays on meanwhile, and a false alarm costs only a hand-over.
        controller.setdefault("state_timeout", max(_STATE_TIMEOUT, 4 / settings["rate"]))
    topic_based = settings["hardware"] == "topic_based" and not settings["plugin"]
    states = arguments.get("joint_states") or ("robot_" if topic_based else "") + "joint_states"
    commands = arguments.get("commands") or ("robot_joint_commands" if topic_based else "")
    listening = {"joint_states": states}
    sending = {f"{settings['forward_controller']}/commands": commands} if commands else {}
    nodes = {CONTROLLER: Wiring(controller, listening | sending)}
    if watched:
        nodes[WATCHDOG] = Wiring(_given(WATCHDOG, arguments) | _shared(controller, WATCHDOG))
    return nodes | _observer(controller, arguments, listening)


def model_of(wiring: Wiring) -> Model:
    """Return the robot that a node will load. That node gives the warnings about it."""
    settings = checked_settings(ROBOT_PARAMETERS, _only(wiring.parameters, _ROBOT_NAMES))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RobotDynamicsWarning)
        return described_robot(settings["robot"] or settings["robot_description"], settings)


def _observer(
    controller: ParameterValues, arguments: Arguments, remap: Arguments
) -> dict[str, Wiring]:
    if not is_on(arguments, "observer"):
        return {}
    names = [*_ROBOT_NAMES, "effort_scale", "use_sim_time"]
    return {OBSERVER: Wiring(_given(OBSERVER, arguments, _only(controller, names)), remap)}


def unheeded(given: Iterable[str], arguments: Collection[str]) -> list[str]:
    """Return a warning for each launch argument that names a parameter, and so sets nothing.

    Other names pass, as they may belong to a launch file that includes this one.
    """
    parameters = {p.name for declared in declarations().values() for p in declared}
    found = []
    for name in sorted(set(given) - set(arguments)):
        if name in parameters:
            found.append(f"'{name}' is no launch argument, and is ignored: set it in params_file")
        elif near := get_close_matches(name, list(arguments), n=1, cutoff=0.85):
            found.append(f"'{name}' is no launch argument, and is ignored. Is it '{near[0]}'?")
    return found


def is_on(arguments: Arguments, name: str) -> bool:
    """Return the value of a true-or-false argument."""
    text = arguments.get(name, "").lower()
    if text not in ("", "true", "false"):
        raise InputError(f"launch argument '{name}' takes true or false, not '{arguments[name]}'")
    return text == "true"


def _only(settings: ParameterValues, names: Iterable[str]) -> ParameterValues:
    return {name: settings[name] for name in names if name in settings}


def _shared(controller: ParameterValues, node: str) -> ParameterValues:
    """Return those of the controller's parameters that another node has too."""
    return _only(controller, (p.name for p in declarations()[node]))


def _given(node: str, arguments: Arguments, *defaults: ParameterValues) -> ParameterValues:
    """Return a node's parameters from the files and then from the arguments, checked."""
    declared = {p.name: p for p in declarations()[node]}
    listed, namespace = arguments.get("params_file", ""), arguments.get("namespace", "")
    files = [listed] if os.path.isfile(listed) else listed.strip("[] ").split(",")
    layers = list(defaults)
    for file in filter(None, (file.strip(" '\"") for file in files)):
        layers.append(read_parameter_file(file, namespace, node, declared))
    layers.append({n: p.parsed(arguments[n]) for n, p in declared.items() if arguments.get(n)})
    given = merged(layers, declarations()[node])
    checked = checked_settings(declarations()[node], given)
    # ROS can pass neither an empty list nor no value.
    values = {name: checked.get(name, value) for name, value in given.items()}
    return {name: value for name, value in values.items() if value not in (None, [])}
