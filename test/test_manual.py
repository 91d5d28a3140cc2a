"""The manual's snippets run, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import robot_dynamics as rd
from robot_dynamics.cli.main import build_parser, commands

ROOT = Path(__file__).resolve().parent.parent
PAGES = {
    str(path.relative_to(ROOT)): path.read_text(encoding="utf-8")
    for path in sorted(
        [*ROOT.glob("README.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("examples/*.md")]
    )
}
# These need ROS nodes or a browser, and have tests of their own.
ONLY_PARSED = re.compile(r"^(demo|view|preflight|play|record|tune$|tune -)|--view|--run")


def blocks(page, languages):
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", PAGES[page], re.DOTALL | re.MULTILINE)


def command_lines(page):
    lines = "".join(blocks(page, "sh|bash")).replace("\\\n", " ").splitlines()
    return [line for line in lines if line.startswith(("robot-dynamics ", "cc "))]


def write_the_readers_own_files():
    shutil.copy(ROOT / "urdf" / "ur5e.urdf", "arm.urdf")
    start = np.array([0, -1.2, 1.4, -1.8, -1.6, 0])
    move = rd.joint_move(rd.load_model("ur5e"), start, start + 0.2, duration=1.0)
    rd.write_trajectory("move.csv", move)
    np.savetxt("bare.txt", move.position)
    titles = ",".join(["timestamp", *(f"actual_q_{i}" for i in range(6))])
    np.savetxt("rtde.csv", np.c_[move.time, move.position], "%.9f", ",", header=titles, comments="")


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page, "python")])
def test_python_snippets_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    source, names = "\n".join(blocks(page, "python")), {}
    if "rd.retime(" in source:
        pytest.importorskip("toppra")
    exec(compile(source, page, "exec"), names)
    assert names["rd"].__name__ == "robot_dynamics"


@pytest.mark.parametrize("page", [page for page in PAGES if command_lines(page)])
def test_command_lines_parse_and_run(page, cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_the_readers_own_files()
    for text in blocks(page, "yaml"):
        if named := re.match(r"# (\w+\.yaml)\n", text):
            Path(named[1]).write_text(text, encoding="utf-8")
    for line in command_lines(page):
        program, *words = shlex.split(line.replace("~", str(tmp_path)), comments=True)
        if program == "cc":
            assert not shutil.which(program) or not subprocess.call([program, *words])
            continue
        assert build_parser(words[0]).parse_args(words).run_command
        if not ONLY_PARSED.search(shlex.join(words)):
            if words[0] == "retime":
                pytest.importorskip("toppra")
            outcome = cli(*words)
            assert outcome.code == 0, f"{line}\n{outcome.out}{outcome.err}"


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_lead_to_files_and_headings():
    broken = []
    for page, text in PAGES.items():
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
            path = (ROOT / page).parent / target if target else ROOT / page
            if not path.exists() or (anchor and anchor not in anchors(path.read_text("utf-8"))):
                broken.append(f"{page}: {target}#{anchor}")
    assert not broken


def test_every_page_and_command_is_listed():
    assert [x for x in PAGES if x.startswith("docs/") and f"({x})" not in PAGES["README.md"]] == []
    listed = PAGES["docs/command-line.md"]
    assert [x for x in commands() if not re.search(rf"\| `{x}[ `]", listed)] == []


def test_no_command_hides_from_these_tests_in_a_text_block():
    texts = [text for page in PAGES for text in blocks(page, "text")]
    assert [text for text in texts if re.search(r"^robot-dynamics ", text, re.MULTILINE)] == []
