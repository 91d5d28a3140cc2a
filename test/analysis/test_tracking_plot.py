from xml.etree import ElementTree

import numpy as np

import robot_dynamics as rd
from robot_dynamics.analysis.tracking import Tracking, plot_tracking


def test_each_joint_has_its_own_figures_and_names_stay_text(tmp_path):
    name, cause = "$x^$ <b>", "joint '$x^$ <b>' is stuck"
    text = rd.load_model("polar").source
    turning, sliding = rd.load_model(text).joint_names
    model = rd.load_model(text.replace(f'"{turning}"', '"$x^$ &lt;b>"'))
    time, joints = np.linspace(5, 7, 50), [name, sliding]
    reference = np.outer(time - 5, [0.5, 0.1])
    limits = {name: 40.0, sliding: 8.0}
    efforts = np.tile([-10.0, 4.0], (50, 1))
    run = Tracking(model, joints, time, reference, 0.99 * reference, efforts, limits, (6.5, cause))
    rival = Tracking(model, joints, time[:20], reference[:20], reference[:20] - 0.03)
    plot_tracking(run, tmp_path / "plot.svg", "a $title", rival=("before", rival))
    texts = {element.text for element in ElementTree.parse(tmp_path / "plot.svg").iter()}
    assert texts >= {
        *joints,
        "a $title",
        "at most 10 mrad; before: 30",
        "at most 2 mm; before: 30",
        "at most 10 N m, 25% of its limit",
        "at most 4 N, 50% of its limit",
        f"Fault at 1.50 s: {cause}",
    }
