"""A node, or any module, as a child process that cannot outlive its parent."""

from __future__ import annotations

import ctypes
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from signal import SIGCONT, SIGINT, SIGTERM
from typing import Any

from robot_dynamics.control.core.parameter_file import parameter_file

_PR_SET_PDEATHSIG = 1
_TIMEOUT_S = 15.0


class Process:
    """`python -m module arguments`, with ROS parameters if given, and its output kept."""

    def __init__(
        self,
        module: str,
        arguments: Sequence[str] = (),
        parameters: Mapping[str, Any] | None = None,
    ) -> None:
        self.module = module
        self._folder = tempfile.TemporaryDirectory(prefix="robot-dynamics-")
        self._log = Path(self._folder.name, "output")
        if parameters:
            file = Path(self._folder.name, "parameters.yaml")
            file.write_text(parameter_file("/**", parameters), encoding="utf-8")
            arguments = [*arguments, "--ros-args", "--params-file", str(file)]
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        with self._log.open("ab") as log:
            self._child = subprocess.Popen(
                [sys.executable, "-m", module, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env={**os.environ, "PYTHONUNBUFFERED": "1", "ROS_LOG_DIR": self._folder.name},
                # Ctrl-C reaches the parent alone, which then ends its children in order.
                start_new_session=True,
                preexec_fn=(lambda: prctl(_PR_SET_PDEATHSIG, SIGTERM)) if prctl else None,
            )
        self.pid = self._child.pid

    @property
    def output(self) -> str:
        """All that it has printed so far."""
        return self._log.read_text(encoding="utf-8", errors="replace")

    @property
    def alive(self) -> bool:
        """Whether it still runs."""
        return self._child.poll() is None

    def signal(self, number: int) -> None:
        """Send a signal, unless it has ended."""
        self._child.send_signal(number)

    def wait(self, timeout: float = 120.0) -> int:
        """Wait for it to end by itself, and return its exit status."""
        return self._child.wait(timeout)

    def stop(self, number: int = SIGINT) -> int:
        """Signal it, by default as Ctrl-C does; kill it if it stays. Return its exit status."""
        self.signal(number)
        self.signal(SIGCONT)
        try:
            return self.wait(_TIMEOUT_S)
        except subprocess.TimeoutExpired:
            self._child.kill()
            return self.wait()

    def close(self) -> None:
        """Stop it and delete its output."""
        self.stop()
        self._folder.cleanup()
