import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from robot_dynamics.errors import InputError
from robot_dynamics.outputs import atomic_output, write_text, write_texts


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


def contents(folder):
    return {path.name: path.is_file() and path.read_text() for path in folder.iterdir()}


def test_files_that_belong_together_are_all_written(log):
    log.chmod(0o640)
    write_texts({log: "a", log.with_name("new"): "b"})
    assert contents(log.parent) == {"log.csv": "a", "new": "b"}
    assert log.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("failure", "seen"), [(PermissionError, InputError), (KeyboardInterrupt, KeyboardInterrupt)]
)
def test_if_the_last_file_cannot_take_its_place_the_others_go_back(log, monkeypatch, failure, seen):
    def replace(draft, target):
        if target.name == "last":
            raise failure
        os.replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    with pytest.raises(seen):
        write_texts({log: "a", log.with_name("new"): "b", log.with_name("last"): "c"})
    assert contents(log.parent) == {"log.csv": "precious"}


def forced_codegen(folder, before):
    """Run `codegen --force` over two old files in a new process, after some lines of Python."""
    old = {"pendulum.h": "old", "pendulum.c": "old"}
    for name, text in old.items():
        (folder / name).write_text(text)
    words = ["codegen", "pendulum", "--force", "-o", str(folder), "--frame", "tip"]
    script = f"{before}\nfrom robot_dynamics.cli.main import main\nraise SystemExit(main({words}))"
    ended = subprocess.run([sys.executable, "-Bc", script], capture_output=True, text=True)
    return ended, contents(folder) == old


def test_a_full_disk_leaves_no_new_header_beside_an_old_source(tmp_path):
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1500, 1500))"
    ended, is_untouched = forced_codegen(tmp_path, limit)
    assert (ended.returncode, is_untouched) == (2, True)
    assert "pendulum.c': File too large" in ended.stderr


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP])
def test_a_signal_in_mid_write_ends_a_command_and_leaves_nothing_behind(tmp_path, number):
    hook = (
        f"import signal, sys; signal.signal({number.value}, signal.SIG_DFL)\n"
        "sys.addaudithook(lambda event, args: event == 'os.rename' and "
        f"str(args[0]).endswith('.c') and signal.raise_signal({number.value}))"
    )
    ended, is_untouched = forced_codegen(tmp_path, hook)
    assert (ended.returncode, ended.stderr, is_untouched) == (-number, "", True)
