from dataclasses import replace

import numpy as np
import pytest
from closed_loop import Loop, load, quintic, swap_in

from robot_dynamics.model.inertia import Inertia
from robot_dynamics.model.pseudo_inertia import pseudo_inertia
from robot_dynamics.simulation.hardware.imperfections import Imperfections, realistic


def to_and_fro(loop, moves, stroke=0.8, duration=2.0):
    """Return the largest error of each move."""
    controller, errors = loop.controller, []
    for k in range(moves):
        q = controller.reference.q
        controller.follow(controller.plan(quintic(loop.names, q, q + stroke * (-1) ** k, duration)))
        errors.append(loop.run(duration))
    return errors


def assert_possible(published):
    bodies = np.append(published["payload_estimate"], published.get("link_estimates", []))
    for parameters in bodies.reshape(-1, 10):
        assert np.linalg.eigvalsh(pseudo_inertia(parameters)).min() > -1e-9
    assert published["friction_estimate"].min() >= 0


def test_with_an_unknown_3_kg_the_ur5s_fifth_move_is_ten_times_closer_than_computed_torque():
    plant = {"imperfections": Imperfections(payload=3.0)}
    fixed, adaptive = (
        Loop("example:ur5", plant=plant, mode=m) for m in ("computed_torque", "adaptive")
    )
    assert to_and_fro(adaptive, 5)[-1] < to_and_fro(fixed, 5)[-1] / 10
    assert adaptive.controller.published["payload_estimate"][0] == pytest.approx(3.0, rel=0.01)


def test_a_payload_on_a_light_wrist_is_learned_on_the_realistic_plant():
    flaws = replace(realistic(load("ur5e")), payload=3.0)
    loop = Loop(plant={"imperfections": flaws}, mode="adaptive")
    loop.run(0.5)
    sag = Loop(plant={"imperfections": flaws}).run(0.5)
    assert to_and_fro(loop, 2, 0.6, 1.5)[-1] < sag / 5
    assert loop.controller.published["payload_estimate"][0] == pytest.approx(3.0, rel=0.15)
    assert_possible(loop.controller.published)


def test_noise_at_rest_teaches_nothing():
    flaws = Imperfections(position_noise=5e-5, velocity_noise=4e-3)
    loop = Loop("two_link", plant={"imperfections": flaws}, mode="adaptive")
    loop.run(2.0)
    assert np.abs(loop.controller.published["payload_estimate"]).max() < 1e-3
    assert np.abs(loop.controller.published["friction_estimate"]).max() < 1e-3


def test_friction_and_an_offset_payload_are_found():
    flaws = Imperfections(friction=[8.0, 3.0], damping=[5.0, 2.0])
    loop = Loop("two_link", [0.2, 0.5], {"imperfections": flaws}, mode="adaptive", rate=500.0)
    loop.plant.set_payload(Inertia.point(5.0, (0.1, 0, 0)), "tip")
    to_and_fro(loop, 4, np.array([1.0, -1.4]), 1.5)
    published = loop.controller.published
    assert published["friction_estimate"] == pytest.approx([8, 3, 5, 2], abs=0.8)
    assert published["payload_estimate"][:2] == pytest.approx([5.0, 0.5], abs=0.1)


def test_an_arm_lighter_than_its_model_needs_the_links_and_never_gets_a_negative_mass():
    model, errors = load("two_link"), {}
    heavy = model.with_link_inertias(
        {"link1": model.link_inertia("link1") + Inertia.point(10.0, (0.5, 0, 0))}
    )
    for links in (False, True):
        loop = Loop(model, [0.2, 0.5], mode="adaptive", adapt_links=links, rate=500.0)
        swap_in(loop.controller, model=heavy)
        for _ in range(2):
            errors[links] = to_and_fro(loop, 2, 0.8, 1.0)[-1]
            assert_possible(loop.controller.published)
    assert errors[True] < errors[False] / 5


def test_nothing_is_learned_while_an_effort_is_at_its_limit():
    options = {"mode": "adaptive", "effort_limits": 10.5, "saturation_timeout": 5.0}
    loop = Loop("pendulum", [0.0], {"imperfections": Imperfections(payload=1.0)}, **options)
    loop.run(0.2)
    assert loop.controller.saturated and np.abs(loop.errors[-1]).max() > 0.05
    assert not loop.controller.published["payload_estimate"].any()


def test_a_learned_payload_that_is_then_declared_is_not_carried_twice():
    model = load("two_link")
    loop = Loop(model, plant={"imperfections": Imperfections(payload=0.5)}, mode="adaptive")
    loop.run(1.2)
    learned = loop.controller.published["payload_estimate"]
    loop.configure(bandwidth=22.0)
    loop.tick()
    assert loop.controller.published["payload_estimate"] == pytest.approx(learned, abs=0.01)
    swap_in(loop.controller, model=model.with_payload(0.5, "tip"))
    assert loop.run(0.5) < 2e-3
    assert loop.controller.published["payload_estimate"][0] == pytest.approx(0.5, abs=0.01)


def test_a_load_that_is_picked_up_later_is_learned_within_a_move():
    loop = Loop("two_link", [0.2, 0.5], mode="adaptive", rate=500.0)
    to_and_fro(loop, 2, 0.8, 1.0)
    loop.plant.set_payload(5.0, "tip")
    to_and_fro(loop, 1, 0.8, 1.0)
    assert loop.controller.published["payload_estimate"][0] == pytest.approx(5.0, rel=0.1)
