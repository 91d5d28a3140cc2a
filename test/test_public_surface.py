"""Users' programs depend on these names, so each line of public_surface.txt is a promise.

A line may be added, as for a new name. One that goes or changes breaks somebody's program, unless
it only gains an optional argument or a choice.
"""

import argparse
import ast
import dataclasses
import functools
import inspect
from pathlib import Path

import robot_dynamics as rd
from robot_dynamics.cli.main import build_parser, commands
from robot_dynamics.nodes.parameters.reference import declarations

HERE = Path(__file__).resolve().parent


def assert_pinned(kind, lines):
    text = (HERE / "public_surface.txt").read_text(encoding="utf-8")
    pinned = {line for line in text.splitlines() if line.startswith(f"{kind} ")}
    actual = {f"{kind} {line}" for line in lines}
    gone, new = ("\n".join(sorted(x)) for x in (pinned - actual, actual - pinned))
    assert actual and not gone + new, f"\nGONE:\n{gone}\nNEW:\n{new}\n"


def call(function):
    """Return a signature without its annotations, which may change."""
    signature = inspect.signature(function)
    bare = [
        p.replace(annotation=p.empty) for p in signature.parameters.values() if p.name != "self"
    ]
    return str(signature.replace(parameters=bare, return_annotation=signature.empty))


def python_names():
    for name in rd.__all__:
        value = getattr(rd, name)
        if inspect.isclass(value) and issubclass(value, Exception):
            yield name
            continue
        # A model comes from load_model or model_from_dh: its own constructor is no promise.
        yield name if value is rd.Model else name + call(value)
        if dataclasses.is_dataclass(value):
            yield from (f"{name}.{x.name}" for x in dataclasses.fields(value) if x.name[0] != "_")
        for member, x in vars(value).items() if inspect.isclass(value) else ():
            if member.startswith("_"):
                continue
            if isinstance(x, property | functools.cached_property):
                yield f"{name}.{member}"
            elif inspect.isroutine(x):
                yield f"{name}.{member}{call(getattr(value, member))}"


def test_python_names_and_signatures_are_pinned():
    assert_pinned("python", python_names())


def test_commands_and_flags_are_pinned():
    lines = []
    for command in commands():
        actions = build_parser(command)._actions
        (chooser,) = (x for x in actions if isinstance(x, argparse._SubParsersAction))
        for action in chooser.choices[command]._actions[1:]:
            choices = [f"{{{','.join(map(str, action.choices))}}}"] if action.choices else []
            lines.append(" ".join([command, *(action.option_strings or [action.dest]), *choices]))
    assert_pinned("command", lines)


def test_parameters_are_pinned():
    lines = [f"{node} {p.name}: {p.kind_name}" for node, own in declarations().items() for p in own]
    assert_pinned("parameter", lines)


def test_launch_arguments_are_pinned():
    def keys(path, variable):
        assignments = (
            x for x in ast.parse(path.read_text("utf-8")).body if isinstance(x, ast.Assign)
        )
        table = next(x.value for x in assignments if x.targets[0].id == variable)
        shared = HERE.parent / "robot_dynamics" / "nodes" / "bringup" / "launching.py"
        for key, value in zip(table.keys, table.values, strict=True):
            yield from [key.value] if key else keys(shared, value.id)

    files = [HERE.parent / "launch" / f"{name}.launch.py" for name in ("sim", "robot")]
    assert_pinned("launch", [f"{x.name} {key}" for x in files for key in keys(x, "ARGUMENTS")])


def test_topics_services_and_actions_are_pinned(ros):
    modules = ("controller", "simulator", "observer")
    extra = {"simulator": {"lockstep": True, "discovery_time": 0, "gripper_joint": "joint2"}}
    for module in modules:
        ros.start(module, {"robot": "two_link", "joints": ["joint1"], **extra.get(module, {})})
    queries = {
        "publishes": ros.node.get_publisher_names_and_types_by_node,
        "subscribes": ros.node.get_subscriber_names_and_types_by_node,
        "serves": ros.node.get_service_names_and_types_by_node,
    }

    def graph():
        return [
            f"dynamics_{module} {verb} {name} {kind}"
            for module in modules
            if f"dynamics_{module}" in ros.node.get_node_names()
            for verb, query in queries.items()
            for name, (kind,) in query(f"dynamics_{module}", "/")
            if not kind.startswith(("rcl_interfaces", "type_description_interfaces"))
        ]

    def matches():
        try:
            assert_pinned("ros", graph())
        except AssertionError:
            return False
        return True

    # Discovery takes a moment. If the graph never matches, the second check shows how it differs.
    try:
        ros.until(matches, "the pinned graph", timeout=40)
    finally:
        assert_pinned("ros", graph())


def test_topics_that_come_only_with_an_option_are_pinned(ros):
    still = {"robot": "two_link", "lockstep": True, "discovery_time": 0}
    ros.start("simulator", still | {"robot": "ur5e", "floating_base": True}, "floating")
    ros.start("controller", {"robot": "two_link", "fallback_controller": "hold"}, "real")
    ros.start("simulator", still)
    own = {"autostart": True, "state_timeout": 120, "integral_rate": 1, "adapt_links": True}
    ros.start("controller", {"robot": "two_link", **own}).wait_for("now active")
    text = (HERE / "public_surface.txt").read_text(encoding="utf-8")
    pinned = [line.split()[1:] for line in text.splitlines() if line.startswith("topic ")]
    assert pinned
    for option, name, kind in pinned:
        if option.startswith("mode="):
            assert ros.set_parameter("/dynamics_controller", *option.split("=")).successful
        topic = (name, [kind])
        ros.until(lambda topic=topic: topic in ros.node.get_topic_names_and_types(), name)


def test_modules_that_run_are_pinned():
    mains = (HERE.parent / "robot_dynamics").rglob("__main__.py")
    assert_pinned("module", [".".join(x.parent.relative_to(HERE.parent).parts) for x in mains])
