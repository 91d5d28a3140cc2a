"""A day's work on a geared arm: tuning over DDS, and identification in one command."""

import sys

import numpy as np
import pytest

import robot_dynamics as rd

START, ROTOR, COULOMB, TOOL = [0.2, 0.5], [4.0, 1.5], [30.0, 10.0], 3.0
FLAWS = {"rotor_inertia": ROTOR, "friction": COULOMB, "payload": TOOL, "delay": 0.008}


def test_a_node_keeps_what_tuning_found_and_forgets_a_tuning_that_was_interrupted(ros, monkeypatch):
    pytest.importorskip("control_msgs.action")
    flaws = {f"imperfections.{name}": value for name, value in FLAWS.items()}
    plant = {"lockstep": True, "discovery_time": 0, "time_step": 0.004, "initial_positions": START}
    ros.start("simulator", {"robot": "two_link", **plant, **flaws})
    ros.start("controller", {"robot": "two_link", "rate": 250, "state_timeout": 120})

    def interrupt(share, _):
        if share:
            raise KeyboardInterrupt

    # The ROS wheels have no control_msgs, and all but goals must work without it.
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "control_msgs.action", None)
        arm = rd.Arm.connect(timeout=120)
    with arm:
        arm.start()
        with pytest.raises(rd.RobotDynamicsError, match="a goal needs control_msgs"):
            arm.move_to([0.8, 0.1])
        with pytest.raises(KeyboardInterrupt):
            arm.tune(progress=interrupt)
        arm.wait(1.0)
        assert not arm.model.friction.any() and np.abs(arm.read().v).max() < 0.01
        assert arm.tune(reach=0.2).found["coulomb_friction"] == pytest.approx(COULOMB, rel=0.05)
        arm.set(stream_timeout=2.0)
    with rd.Arm.connect(timeout=120) as arm:
        assert arm.model.friction == pytest.approx(COULOMB, rel=0.05)
        assert arm.model.payload.inertia.mass == pytest.approx(TOOL, rel=0.05)
        arm.move_to([0.8, 0.1], seconds=1.5)
        assert arm.read().q == pytest.approx([0.8, 0.1], abs=3e-3)


def test_one_command_identifies_a_geared_arm_that_nobody_has_tuned(cli, tmp_path):
    (slow := tmp_path / "slow.yaml").write_text("/**:\n  ros__parameters:\n    rate: 250\n")
    urdf, yaml = tmp_path / "a.urdf", tmp_path / "a.yaml"
    words = ("--params-file", slow, "--duration", 10, "--urdf", urdf, "--yaml", yaml)
    outcome = cli("identify", "two_link", "--simulate", "geared", *words)
    assert outcome.code == 0 and "not tuned" in outcome.err
    found, true = rd.Arm.simulate(params_file=yaml).model, rd.geared(rd.load_model("two_link"))
    gravity = [
        rd.Dynamics(x, "pinocchio").gravity_torque(START)
        for x in (found, rd.Plant(rd.load_model("two_link"), imperfections=true).true_model)
    ]
    assert gravity[0] == pytest.approx(gravity[1], rel=0.01)
