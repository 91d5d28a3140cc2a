import runpy

import pytest
import sympy
from matplotlib.mathtext import MathTextParser
from numpy.testing import assert_allclose

from robot_dynamics.model.bundled import bundled_robots


def test_text_gives_each_term_and_says_what_the_symbols_are(cli):
    outcome = cli("equations", "pendulum", "--symbolic")
    assert outcome.code == 0
    for line in ("M[1,1] = lc1**2*m1", "g[1] = g*lc1*m1*cos(q1)", "m1     1 kg: mass of link1"):
        assert line in outcome.out.splitlines()


def test_json_holds_expressions_that_sympy_reads(cli):
    words = ("--lock", "joint2=1.5707963267949", "--payload", 4, "--symbolic", "gravity", "--json")
    report = cli("equations", "two_link", *words).json
    assert (report["joints"], report["parameters"]["g"]["value"]) == (["joint1"], 9.81)
    assert float(report["M"][0][0]) == pytest.approx(60 * 0.375**2 + 28 * 0.75**2)
    assert sympy.sympify(report["g"][0]).subs({"q1": 0, "g": 1}) == pytest.approx(15 + 24 * 0.75)


def test_the_written_python_gives_the_published_torques(cli, tmp_path):
    assert cli("equations", "two_link", "-o", tmp_path / "arm.py").code == 0
    inverse_dynamics = runpy.run_path(str(tmp_path / "arm.py"))["inverse_dynamics"]
    tau = inverse_dynamics([-0.9651, -0.4453], [-0.5067, -0.3030], [0.8546, -0.2633])
    assert_allclose(tau, [203.6962, 17.1286], atol=0.02)


def test_the_latex_is_valid_mathematics(cli):
    latex = cli("equations", "polar", "--symbolic", "--format", "latex").out
    assert r"M_{1,1} &= m_{2} q_{2}^{2} \\" in latex
    body = latex.partition(r"\begin{align*}")[2].partition(r"\end{align*}")[0]
    for line in body.replace("&", "").split("\\\\"):
        assert MathTextParser("path").parse(f"${line.strip()}$").width > 0


def test_the_robots_file_is_never_overwritten(cli, tmp_path):
    path, text = tmp_path / "arm.urdf", bundled_robots()["pendulum"].read_text()
    path.write_text(text)
    assert (cli("equations", path, "-o", path).code, path.read_text()) == (2, text)


@pytest.mark.parametrize("words", [("--joints", 9), ("--lock", "joint1"), ("--digits", 0)])
def test_a_bad_option_exits_2(cli, words):
    outcome = cli("equations", "two_link", *words)
    assert (outcome.code, outcome.out) == (2, "")
