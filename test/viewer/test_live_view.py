"""`robot-dynamics view` beside a real controller and simulator, read in a real browser."""

import json
import math
import re
from signal import SIGINT, SIGKILL
from xml.sax.saxutils import quoteattr

import pytest

pytest.importorskip("control_msgs.action")
pytest.importorskip("viser")

from geometry_msgs.msg import WrenchStamped

import robot_dynamics as rd
from robot_dynamics.nodes.bringup import wiring

MARKUP = "<img src=http://example.invalid/x onerror=alert(1)> **{1+1}** 肘"
ROBOT, JOINT, LINK = (f"{name} {MARKUP}" for name in ("pendulum", "joint1", "tip"))


def pendulum_on_a_table(folder):
    """Write one whose names are all markup, and whose tip touches a table at 1 rad."""
    text = rd.load_model("pendulum").source.replace('velocity="20"', 'velocity="0.2"')
    for name in (ROBOT, JOINT, LINK):
        text = text.replace(f'"{name.split()[0]}"', quoteattr(name))
    (folder / "<b>.urdf").write_text(text, encoding="utf-8")
    table = {"point": [0, 0, math.sin(1)], "friction": 0}
    scene = {"version": 1, "planes": [table], "spheres": [{"link": LINK}]}
    (folder / "<b>.scene.yaml").write_text(json.dumps(scene))
    return str(folder / "<b>.urdf")


def test_the_page_follows_a_controller_through_a_push_a_fault_and_its_death(ros, browser, tmp_path):
    arguments = {"robot": pendulum_on_a_table(tmp_path), "initial_positions": "1", "payload": "0.5"}
    arguments |= {"rate": "100", "discovery_time": "0", "effort_limits": "20"}
    nodes = {}
    for name, wired in wiring.simulated(arguments | {"state_timeout": "60"}).items():
        remap = {**wired.remappings, "joint_states": "fast_states"}
        nodes[name] = ros.start(name.removeprefix("dynamics_"), wired.parameters, "left", remap)
    view = ros.run("view", "--controller", "/left/dynamics_controller", "--timeout", 60)
    pushes, push = ros.publisher(WrenchStamped, "left/dynamics_simulator/push"), WrenchStamped()
    view.wait_for("to watch")
    # Few pixels, as there may be no GPU.
    page = browser.open(re.search(r"http://\S+", view.output)[0] + "/?fixedDpr=0.1")
    page.set_default_timeout(120_000)

    page.get_by_text(ROBOT, exact=True).wait_for()
    panel, holding = page.locator("#control"), 1.5 * 9.81 * math.cos(1)
    # Push only an arm that is held, and long after matching, as this topic is best-effort.
    panel.get_by_text("active: ").wait_for()
    push.header.frame_id, push.wrench.force.z = LINK, -3.0
    pushes.publish(push)
    for text in (f"0.5 kg on {LINK}", f"3.0 N on {LINK}", f"{holding / 20:.0%}"):
        panel.get_by_text(text).wait_for()
    assert panel.locator("td").first.inner_text() == JOINT

    push.wrench.force.z = 100.0
    pushes.publish(push)
    alarm = panel.locator("[role=alert]")
    alarm.get_by_text(JOINT).wait_for()
    assert "fault: " in alarm.inner_text()
    nodes[wiring.CONTROLLER].stop(SIGKILL)
    alarm.get_by_text("has gone silent").wait_for()
    page.close()
    assert view.stop(SIGINT) == 0 and "Traceback" not in view.output
