"""Public logs of a KUKA LWR 4+ and a Stäubli TX40, if they lie beside the checkout."""

import numpy as np
import pytest
import robots

import robot_dynamics as rd

LOGS = robots.SHARED_FOLDER.with_name("logs")
pytestmark = pytest.mark.skipif(not LOGS.is_dir(), reason="there is no ../shared/logs folder")


@pytest.mark.parametrize(
    ("robot", "fitted", "held_out", "couplings", "most"),
    [
        ("kuka_lwr4", "kuka_1", "kuka_2", [], 0.23),
        ("kuka_lwr4", "kuka_1", "kuka_3", [], 0.55),
        ("tx40", "tx40_1", "tx40_2", [{"joint_5": 1, "joint_6": 1}], 1.7),
    ],
)
def test_one_fit_predicts_another_log(robot, fitted, held_out, couplings, most):
    model, other = robots.load(str(LOGS / f"{robot}.urdf")), LOGS / f"{held_out}.csv"
    result = rd.identify(
        model, LOGS / f"{fitted}.csv", "all", validation=other, couplings=couplings
    )
    assert np.sqrt(np.mean([error.after**2 for error in result.errors])) <= most
    assert not result.problems and all(error.after < error.before for error in result.errors)
    assert all(result.model.link_inertia(link.name).is_physical for link in model.links)
    if not couplings:  # These logs have velocities, and positions alone must do nearly as well.
        logs = (rd.read_trajectory(other, model, estimate=alone) for alone in (True, False))
        alone, measured = (np.abs(rd.torque_budget(result.model, x).total).max(0) for x in logs)
        assert alone == pytest.approx(measured, rel=0.25)
