"""The C gives the commands and the faults of `rd.Controller`."""

import campaign
import numpy as np
import pytest
from c_plugin import LAWS, ROBOT, Twin
from closed_loop import inner_pose, load

import robot_dynamics as rd
from robot_dynamics.control.controller import loop_of
from robot_dynamics.control.laws import MODES
from robot_dynamics.control.loop import ControlLoop
from robot_dynamics.simulation.plant import Plant

VARIANTS = [{"mode": mode} for mode in (*MODES, "spring")]
VARIANTS += [
    {"tracking_bandwidth": 30},
    {"model_rate": 100},
    {"mode": "adaptive", "adapt_links": True},
]
TOOL = load(ROBOT).joints[-1].child


@pytest.mark.parametrize("parameters", VARIANTS, ids=str)
def test_every_law_moves_trips_holds_and_resumes_as_in_python(parameters):
    model = load(ROBOT)
    controller = rd.Controller(model, laws=LAWS, rate=250, collision_threshold=60, **parameters)
    twin, plant = Twin(loop_of(controller)), Plant(model, inner_pose(model), dt=0.004)

    def run(seconds, late=0.0, wrong=0.0):
        for _ in range(round(seconds / plant.dt)):
            command = controller.step(1.8e9 + plant.time + late, plant.q + wrong, plant.v)
            plant.command(*command)
            plant.step()

    def same_fault(cause):
        assert cause in controller.cause
        assert np.allclose(twin.fault(), twin.runner.finding("fault"), rtol=0, atol=1e-9)
        controller.reset()

    controller.start()
    controller.move_to(plant.q + 0.1, 0.5)
    run(0.2)
    controller.set(bandwidth=15)
    controller.set_payload(0.5, TOOL)
    run(0.1)
    plant.push(TOOL, [400, 0, 400, 0, 0, 0])
    run(0.06)
    plant.push(TOOL, None)
    run(0.06)
    same_fault("collision")
    run(0.02)
    run(0.008, wrong=np.nan)
    run(0.02)
    same_fault("not finite")
    run(0.02)
    run(0.02, late=-1.0)
    same_fault("backwards")
    assert twin.ticks > 120 and twin.largest_difference < 1e-9


def twinned_run(seed, faulty):
    """Return a run of the campaign's quick slice, with its twin and its loop."""
    twins = []

    def make_loop(model, settings, setup):
        robot = next(x for x in campaign.QUICK_ROBOTS if load(x).name == model.name)
        twins.append(Twin(loop := ControlLoop(model, settings, setup), robot))
        twins.append(loop)
        return loop

    return campaign.run(seed, faulty, campaign.QUICK_ROBOTS, make_loop), *twins


@pytest.mark.parametrize("faulty", [False, True])
def test_the_campaigns_slice_has_the_same_commands_and_faults(faulty):
    causes = []
    for result, twin, loop in (twinned_run(seed, faulty) for seed in range(30)):
        loop.advance(loop.time + 0.001)
        fault = twin.runner.finding("fault")
        assert twin.largest_difference < 1e-9, result.case
        assert bool(twin.fault().code) == bool(result.cause), result.case
        assert not result.cause or np.allclose(twin.fault(), fault, rtol=1e-9), result.case
        causes.append(result.cause)
    assert any(causes) == faulty
