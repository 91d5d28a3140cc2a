"""What lies past the first megabyte, where the header is looked for, is read as the rest is."""

import os
import threading
from decimal import Decimal

import numpy as np
import pytest
import robots
from motions import table_text, waves

import robot_dynamics as rd
from robot_dynamics.trajectory.files import stamps
from robot_dynamics.trajectory.files.read import read_trajectory

ARM = robots.load(robots.chain(2))
TICKS = np.arange(11_000)
Q, _, A = waves(TICKS / 1000, 2)
STAMPS = [f"{1_699_999_970 + k // 1000}.{k % 1000:03}" for k in TICKS.tolist()]
TEXT = table_text(["time", *ARM.joint_names], [STAMPS, *Q.T], form="{:.40f}")
LATE = STAMPS[10_500]
SPELLINGS = {
    "plain": TEXT.encode(),
    "CRLF and a mark": TEXT.replace("\n", "\r\n").encode("utf-8-sig"),
    "UTF-16": TEXT.encode("utf-16"),
    "a title in cp1252": f"Prüfstand\n\n{TEXT}".encode("cp1252"),
    "a title in UTF-8": f"Prüfstand\n\n{TEXT}".encode(),
    "a title with an open quote": f'"Run 5\n{TEXT}'.encode(),
    "a late comment": TEXT.replace(LATE, f"# paused, 1, 2\n{LATE}").encode(),
    "a late space": TEXT.replace(f"{LATE},", f" {LATE}, ").encode(),
    "a late quote": TEXT.replace(LATE, f'"{LATE}"').encode(),
    "a late minus sign": (TEXT[:-999] + TEXT[-999:].replace("-", "−")).encode(),
}


def read(folder, data):
    (folder / "log.csv").write_bytes(data)
    return read_trajectory(folder / "log.csv", ARM)


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_long_log_keeps_its_values(tmp_path, spelling):
    trajectory = read(tmp_path, SPELLINGS[spelling])
    np.testing.assert_allclose(trajectory.time, TICKS / 1000, rtol=0, atol=1e-12)
    np.testing.assert_allclose(trajectory.acceleration, A, rtol=0, atol=1e-5)


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r", "\r\r\n"])
@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (STAMPS[0], "the time: it goes back"),
        (f"{LATE}\0", "this is not text"),
        (f"{LATE},7", "it has 4 cells"),
        (f"{LATE}x", "is not a finite number"),
    ],
)
def test_a_late_fault_is_named_with_its_row(tmp_path, line_end, cell, message):
    with pytest.raises(rd.RobotDynamicsError, match=f"row 10502.*{message}"):
        read(tmp_path, TEXT.replace(LATE, cell).replace("\n", line_end).encode())


def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_text, args=(TEXT,), daemon=True).start()
    np.testing.assert_allclose(read_trajectory(pipe, ARM).position, Q, rtol=0, atol=1e-15)


@pytest.mark.parametrize("whole", [9, 10, 19])
@pytest.mark.parametrize("decimals", [0, 1, 5, 6, 9, 14])
def test_large_stamps_are_subtracted_exactly(whole, decimals):
    ticks = np.random.default_rng(whole).integers(0, 10**6, 50).cumsum().tolist()
    exact = [Decimal(2 * 10 ** (whole - 1) - 1) + Decimal(k).scaleb(-decimals) for k in ticks]
    texts = [f"{x:f}".rstrip("0") if decimals else f"{x:f}" for x in exact]
    _, offsets = stamps.number_offsets(texts, ".", None)
    assert offsets == pytest.approx([float(x - exact[0]) for x in exact], rel=1e-15, abs=1e-15)
