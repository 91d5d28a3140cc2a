import io
import sys

import pytest

from robot_dynamics.cli.terminal import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def drawn(monkeypatch, stream, total):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", stream)
    with progress("[bold]Working", total) as advance:
        advance(to=1)
        advance()
    return stream.getvalue()


def test_a_terminal_shows_the_share_that_is_done(monkeypatch):
    text = drawn(monkeypatch, Terminal(), 8)
    assert "[bold]Working" in text and " 25%" in text


def test_work_of_unknown_length_shows_no_share(monkeypatch):
    text = drawn(monkeypatch, Terminal(), None)
    assert "[bold]Working" in text and "%" not in text


@pytest.mark.parametrize("total", [8, None])
def test_a_pipe_shows_no_progress(monkeypatch, total):
    assert drawn(monkeypatch, io.StringIO(), total).strip() == ""
