"""However a motion is saved, the torques computed from its positions alone are right."""

from datetime import datetime, timedelta

import numpy as np
import pytest
import robots
from motions import table_text, waves

import robot_dynamics as rd
from robot_dynamics.trajectory.files.read import read_trajectory

MODEL = robots.load("example:ur5")
NAMES = MODEL.joint_names
TICKS = np.arange(601)
TIME = TICKS / 200
Q = waves(TIME, 6)[0]


def saved(time=TIME, title="time", names=NAMES, q=Q, **options):
    return table_text([title, *names], [time, *q.T], **options)


def dated(form, start=datetime(2024, 2, 29, 23, 59, 58, 500000)):
    return [(start + timedelta(milliseconds=5 * int(k))).strftime(form) for k in TICKS]


def with_line(text, index, line):
    lines = text.split("\n")
    return "\n".join([*lines[:index], line, *lines[index:]])


EPOCH_NS = [1_699_999_998_123_456_789 + 5_000_000 * int(k) for k in TICKS]
EPOCH = [f"{ns // 10**9}.{ns % 10**9:09}" for ns in EPOCH_NS]
GERMAN = saved(separator=";").replace(".", ",")
JUGGLED = [f"/joint_states/{name}/position" for name in NAMES]

SPELLINGS = {
    "clean": saved(),
    "six decimals": saved(form="{:.6f}"),
    "exponents": saved(form="{:.12E}"),
    "tabs": saved(separator="\t"),
    "semicolons": saved(separator=";"),
    "spaces after commas": saved(separator=", "),
    "numpy.savetxt": "# " + saved(separator=" ", form="{:.18e}"),
    "decimal commas": GERMAN,
    "decimal commas with tabs": GERMAN.replace(";", "\t"),
    "quoted decimal commas": '"' + GERMAN.strip().replace(";", '","').replace("\n", '"\n"') + '"',
    "byte-order mark": saved().encode("utf-8-sig"),
    "UTF-16": saved(separator="\t").encode("utf-16"),
    "UTF-16 unmarked": saved().encode("utf-16-be"),
    "CRLF": saved().replace("\n", "\r\n"),
    "CR": saved().replace("\n", "\r"),
    "title": 'Run 3, "time" trial; elbow_joint\nExported,2024-03-01\n\n' + saved(),
    "separator line": "sep=;\n" + GERMAN,
    "empty rows": with_line(with_line(saved(), 1, ""), 90, "   ") + ",,,,,,\n\n",
    "comments": with_line(saved(), 50, "# a, b, c, d, e, f, g, h, i"),
    "trailing separators": saved().replace("\n", ",\n"),
    "trailing separators in rows only": saved().replace("\n", ",\n").replace(",\n", "\n", 1),
    "typographic minus": saved(form="{:.9f}").replace("-", "−"),
    "reordered": table_text([*NAMES[::-1], "time"], [*Q.T[::-1], TIME]),
    "capitals": saved(title="TIME", names=[name.upper() + " " for name in NAMES]),
    "extra columns": table_text(
        ["", "time", *NAMES, "note"], [TICKS, TIME, *Q.T, ['"a, b"'] + [""] * 600]
    ),
    "milliseconds": saved(TICKS * 5, "Time [ms]"),
    "unit as a suffix": saved(TICKS * 5000, "t_us", [f"{name}_pos_rad" for name in NAMES]),
    "degrees": saved(names=[f"{n.removesuffix('_joint')} (deg)" for n in NAMES], q=np.degrees(Q)),
    "degree signs in Windows-1252": saved(
        names=[f"{name} [°]" for name in NAMES], q=np.degrees(Q), form="{:.5f}"
    ).encode("cp1252"),
    "row of units": with_line(saved(TICKS * 5, q=np.degrees(Q)), 1, "ms" + ",deg" * 6),
    "row of no units": with_line(saved(), 1, "-" + ",[-]" * 6),
    "month by name": saved(dated("%d %b %Y %H:%M:%S.%f")),
    "epoch seconds": saved(EPOCH),
    "epoch seconds with commas": saved(EPOCH, separator=";").replace(".", ","),
    "epoch seconds once a float": saved(TIME + 1.7e9 + 0.1),
    "epoch seconds as exponents": saved(TIME + 1.7e9 + 0.1, form="{:.18e}"),
    "epoch milliseconds": saved([str(ns // 10**6) for ns in EPOCH_NS], "timestamp"),
    "epoch nanoseconds": saved(list(map(str, EPOCH_NS)), "stamp"),
    "seconds and nanoseconds": table_text(
        ["sec", "nanosec", *NAMES], [*np.divmod(np.array(EPOCH_NS), 10**9), *Q.T]
    ),
    "ISO": saved(dated("%Y-%m-%dT%H:%M:%S.%fZ")),
    "ISO with a zone": saved(dated("%Y-%m-%d %H:%M:%S.%f+05:30")),
    "clock over midnight": saved(dated("%H:%M:%S.%f")),
    "American date": saved(dated("%m/%d/%Y %I:%M:%S.%f %p")),
    "PlotJuggler": with_line(saved(EPOCH, "__time", JUGGLED), 3, "1699999998.13,,,,,,"),
    "PlotJuggler with late receipt": table_text(
        ["__time", "/joint_states/header/stamp", *JUGGLED],
        [TIME + 1.7e9 + np.random.default_rng(0).uniform(0, 0.004, 601), EPOCH, *Q.T],
    ),
    "rostopic echo -p": table_text(
        ["%time", *(f"field.{f}{k}" for f in ("name", "position") for k in range(6))],
        [list(map(str, EPOCH_NS)), *([name] * 601 for name in NAMES[::-1]), *Q.T[::-1]],
    ),
    "newest first": saved(TIME[::-1], q=Q[::-1]),
}


def torque_error(trajectory, time):
    peer = rd.Dynamics(MODEL, backend="pinocchio")
    rows = slice(20, -20, 7)
    found = (trajectory.position, trajectory.velocity, trajectory.acceleration)
    exact = peer.inverse_dynamics(*waves(time[rows], 6))
    return np.abs(peer.inverse_dynamics(*(x[rows] for x in found)) - exact).max()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_positions_at_200_hz_give_torques_within_a_tenth_of_a_newton_metre(spelling, tmp_path):
    content = SPELLINGS[spelling]
    path = tmp_path / "log.csv"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    trajectory = read_trajectory(path, MODEL)
    assert trajectory.joint_names == tuple(NAMES)
    assert trajectory.time == pytest.approx(TIME, abs=3e-7)
    assert trajectory.position == pytest.approx(Q, abs=1e-6)
    assert torque_error(trajectory, TIME) < 0.1
    assert any("estimated from position" in note for note in trajectory.notes)


def test_uneven_epoch_stamps_lose_no_digit(tmp_path):
    ns = TICKS * 5_000_000 + np.append(0, np.random.default_rng(0).integers(-2e6, 2e6, 600))
    stamps = [f"{1_700_000_000 + n // 10**9}.{n % 10**9:09}" for n in ns.tolist()]
    (tmp_path / "log.csv").write_text(saved(stamps, q=waves(ns / 1e9, 6)[0]))
    trajectory = read_trajectory(tmp_path / "log.csv", MODEL)
    assert trajectory.time == pytest.approx(ns / 1e9, abs=1e-14)
    assert torque_error(trajectory, ns / 1e9) < 1e-3
