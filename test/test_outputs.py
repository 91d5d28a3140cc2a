import os

import pytest

from robot_dynamics.errors import InputError
from robot_dynamics.outputs import atomic_output, write_text


@pytest.fixture
def log(tmp_path):
    path = tmp_path / "log.csv"
    path.write_text("precious")
    return path


def test_a_failed_write_leaves_the_old_file_and_nothing_else(log):
    with pytest.raises(KeyboardInterrupt), atomic_output(log) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    assert log.read_text() == "precious"
    assert list(log.parent.iterdir()) == [log]


def test_a_finished_write_replaces_the_file_and_keeps_its_permissions(log):
    log.chmod(0o640)
    write_text(log, "µ")
    assert (log.read_bytes(), log.stat().st_mode & 0o777) == ("µ".encode(), 0o640)


@pytest.mark.parametrize("alias", [os.symlink, os.link])
def test_an_input_is_not_overwritten_under_another_name(log, alias):
    alias(log, other := log.with_name("other.csv"))
    with pytest.raises(InputError, match="other.csv' is an input"):
        write_text(other, "new", inputs=["ur5e", None, "<robot/>" * 999, log])
    assert log.read_text() == "precious"


def test_a_file_of_an_input_folder_is_not_overwritten(log):
    with pytest.raises(InputError, match="is an input"):
        write_text(log, "new", inputs=[log.parent])


def test_writing_through_a_link_keeps_the_link(log):
    (link := log.with_name("link.csv")).symlink_to(log)
    write_text(link, "new")
    assert link.is_symlink() and log.read_text() == "new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    reader = os.open(pipe, os.O_RDONLY | os.O_NONBLOCK)
    write_text(pipe, "through")
    assert os.read(reader, 99) == b"through" and pipe.is_fifo()
    os.close(reader)


@pytest.mark.parametrize(
    ("name", "cause"), [(".", "is a folder"), ("no/x.csv", "no folder"), ("log.csv", "exists")]
)
def test_an_impossible_output_is_refused_with_its_cause(log, name, cause):
    with pytest.raises(InputError, match=cause):
        write_text(log.parent / name, "new", overwrite=False)
