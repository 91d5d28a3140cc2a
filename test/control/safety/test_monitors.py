"""The monitors keep watching while payloads and parameters change."""

import math

import pytest
from closed_loop import Loop


@pytest.mark.parametrize(
    ("settings", "moment", "words"),
    [
        ({"effort_limits": 3.0, "saturation_timeout": 0.1}, 4.0, "saturated"),
        ({"collision_threshold": 0.5}, 0.6, "collision"),
    ],
)
def test_a_stream_of_changes_delays_a_fault_by_less_than_one_blend(settings, moment, words):
    def ticks_to_fault(changing):
        loop = Loop("pendulum", [-math.pi / 2], rate=250, **settings)
        loop.plant.push("tip", [0, 0, 0, 0, moment, 0])
        for tick in range(100):
            if changing and tick % 5 == 0:
                loop.configure(path_tolerance=0.2 + tick / 1000)
            loop.tick()
            if words in loop.controller.cause:
                return tick
        return math.inf

    blend = 0.25 * 250
    assert ticks_to_fault(changing=True) < ticks_to_fault(changing=False) + blend < math.inf
