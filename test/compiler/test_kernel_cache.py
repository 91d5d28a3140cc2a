"""The disk cache spares a compile, and nothing that is wrong with it changes a result."""

import dataclasses
import os
import subprocess
import sys

import numpy as np
import pytest
from agreement import assert_agree

import robot_dynamics as rd
from robot_dynamics.compiler import disk_cache, fingerprint, native_engine
from robot_dynamics.compiler.llvm import backend

SCRIPT = """
import sys
{before}
import robot_dynamics as rd
dyn = rd.Dynamics(rd.load_model("pendulum"))
print(dyn.gravity_torque([0])[0], dyn.mass_matrix([[0]])[0, 0, 0])
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("ROBOT_DYNAMICS_CACHE", str(tmp_path))
    return tmp_path


@pytest.fixture
def compiles(monkeypatch):
    """A list that grows with each compile."""
    calls, real = [], backend.compile_program
    monkeypatch.setattr(backend, "compile_program", lambda *x: calls.append(x) or real(*x))
    return calls


def assert_weighs(extra=0.0):
    model = rd.load_model("pendulum").with_payload(extra, "tip")
    assert_agree(rd.Dynamics(model).gravity_torque(np.zeros(1)), [(1 + extra) * 9.81], 1e-15)


def start(before=""):
    command = [sys.executable, "-c", SCRIPT.format(before=before)]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)


def test_only_another_model_compiles_again(compiles):
    for extra, count in ((0, 1), (0, 1), (1e-12, 2)):
        assert_weighs(extra)
        assert len(compiles) == count


def test_another_toolchain_compiles_again(compiles, monkeypatch):
    assert_weighs()
    host = backend.host()
    monkeypatch.setattr(backend, "host", lambda: dataclasses.replace(host, cpu="generic"))
    monkeypatch.setattr(native_engine, "toolchain_digest", fingerprint.toolchain_digest.__wrapped__)
    assert_weighs()
    assert len(compiles) == 2


def test_the_sources_hash_follows_their_text(folder):
    digests = set()
    for text in ("a = 1", "a = 2"):
        (folder / "algorithm.py").write_text(text)
        digests.add(fingerprint.source_digest.__wrapped__(folder))
    assert len(digests) == 2


@pytest.mark.parametrize(
    "damage",
    [lambda x: b"", lambda x: x[: len(x) // 2], lambda x: x[:400] + bytes([x[400] ^ 1]) + x[401:]],
    ids=["empty", "cut short", "one bit"],
)
def test_a_damaged_file_is_compiled_again_and_replaced(folder, compiles, damage):
    assert_weighs()
    (path,) = folder.iterdir()
    path.write_bytes(damage(path.read_bytes()))
    assert_weighs()
    assert_weighs()
    assert len(compiles) == 2


def test_another_kernels_file_under_this_name_is_not_run(folder):
    assert_weighs()
    assert_weighs(1.0)
    first, second = folder.iterdir()
    first.write_bytes(second.read_bytes())
    assert_weighs()
    assert_weighs(1.0)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a file away")
def test_another_users_file_is_not_run(folder, compiles):
    assert_weighs()
    os.chown(next(folder.iterdir()), 12345, -1)
    assert_weighs()
    assert len(compiles) == 2


def test_a_cache_that_cannot_be_written_is_done_without(folder, monkeypatch):
    (folder / "file").touch()
    monkeypatch.setenv("ROBOT_DYNAMICS_CACHE", str(folder / "file" / "below"))
    assert_weighs()


def test_the_oldest_files_go_when_the_cache_is_full(folder, monkeypatch):
    monkeypatch.setattr(disk_cache, "_LIMIT_BYTES", 2500)
    (folder / "notes.txt").write_bytes(bytes(9000))
    for age, key in enumerate("abc"):
        disk_cache.write(key, bytes(1000))
        os.utime(folder / f"{key}.kernel", (age, age))
    assert sorted(path.name for path in folder.iterdir()) == ["b.kernel", "c.kernel", "notes.txt"]


def test_processes_that_fill_the_cache_together_leave_it_whole(folder):
    racing = [start() for _ in range(3)]
    assert [process.communicate()[0].split() for process in racing] == [["9.81", "1.0"]] * 3
    assert len(list(folder.iterdir())) == 2
    assert start().communicate()[0].split() == ["9.81", "1.0"]


def test_without_llvmlite_generated_python_runs_with_one_warning():
    printed, warned = start("sys.modules['llvmlite'] = None").communicate()
    assert printed.split() == ["9.81", "1.0"]
    assert warned.count("llvmlite is not installed") == 1


# What systemd's MemoryDenyWriteExecute does: prctl(PR_SET_MDWE, PR_MDWE_REFUSE_EXEC_GAIN).
DENY = """
import ctypes
if sys.platform != "linux" or ctypes.CDLL(None).prctl(65, *map(ctypes.c_ulong, (1, 0, 0, 0))):
    sys.exit(77)
"""


def finished(process):
    printed, complaints = process.communicate()
    if process.returncode == 77:
        pytest.skip("this needs Linux 6.3")
    return printed.split(), complaints


@pytest.mark.parametrize("cached", [False, True])
def test_without_executable_memory_generated_python_runs_with_one_warning(cached):
    if cached:
        finished(start())
    printed, warned = finished(start(DENY))
    assert printed == ["9.81", "1.0"]
    assert warned.count("MemoryDenyWriteExecute") == 1


def test_losing_executable_memory_midway_is_an_error_and_no_crash():
    before = "import robot_dynamics as rd\nold = rd.Dynamics(rd.load_model('pendulum'))"
    process = start(f"{before}\nold.mass_matrix([0]){DENY}old.mass_matrix([[0]])")
    assert "RobotDynamicsError: a compiled kernel cannot be loaded" in finished(process)[1]
    assert process.returncode == 1
