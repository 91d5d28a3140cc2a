"""Ticks written to a table as they come, so that a crash loses none that has been written."""

from __future__ import annotations

import csv
import io
import math
import threading
from array import array
from contextlib import suppress
from pathlib import Path

import numpy as np

from robot_dynamics.arm.motions import Link
from robot_dynamics.arrays import Array
from robot_dynamics.errors import InputError, RobotDynamicsError
from robot_dynamics.outputs import PathLike, check_output
from robot_dynamics.trajectory.files.write import as_text


def check_recording(path: PathLike, overwrite: bool = True) -> None:
    """Refuse a file that could not be written, or not be read back."""
    if Path(path).suffix.lower() != ".csv":
        raise InputError(f"a recording is a table, so end its name in .csv, unlike '{path}'")
    check_output(path, overwrite=overwrite)


class Recording:
    """A file that grows until `stop`, the end of a `with` block on it, or that of its arm's."""

    def __init__(self, path: PathLike, link: Link) -> None:
        check_recording(path)
        self.path, self._link = Path(path), link
        self._times = array("d")
        self._file: io.FileIO | None = None
        self._columns: list[int] = []
        self.running, self._failure = True, ""
        self._lock = threading.Lock()
        link.sinks.append(self._add)

    def __enter__(self) -> Recording:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def __str__(self) -> str:
        return (
            f"{self.rows:,} states over {self.duration:.2f} s in '{self.path}'; "
            f"{self.missed:,} missed"
        )

    @property
    def rows(self) -> int:
        """How many states the file has."""
        return len(self._times)

    @property
    def began(self) -> float:
        """The stamp of the first."""
        return self._times[0] if self._times else math.nan

    @property
    def duration(self) -> float:
        """Seconds from the first to the last."""
        return self._times[-1] - self._times[0] if self._times else 0.0

    @property
    def missed(self) -> int:
        """How many states the gaps between its stamps would hold, at their usual spacing."""
        gaps = np.diff(self._times[:])
        return int(np.maximum(np.round(gaps / np.median(gaps)) - 1, 0).sum()) if len(gaps) else 0

    def stop(self) -> None:
        """Close the file. Raise an error if it could not be written to the end."""
        with self._lock, suppress(ValueError):
            self.running = False
            if self._file:
                self._file.close()
            self._link.sinks.remove(self._add)
        failure, self._failure = self._failure, ""
        if failure:
            raise RobotDynamicsError(failure)

    def _add(self, rows: Array) -> None:
        """Write whole rows, and hand them to the system at once. Any thread may."""
        with self._lock:
            if not self.running:
                return
            if (np.diff([*self._times[-1:], *rows[:, 0]]) <= 0).any():
                self._fail("the robot's time ran backwards")
                return
            try:
                self._write(rows)
            except OSError as error:
                self._fail(error.strerror)

    def _fail(self, cause: str | None) -> None:
        self.running, self._failure = False, f"the recording ended early: {cause}. It has {self}"

    def _write(self, rows: Array) -> None:
        text = io.StringIO()
        if not self._file:
            # Only now is an older file given up. Efforts that nobody reports get no column.
            self._file = io.FileIO(self.path, "w")
            self._columns = np.flatnonzero(np.isfinite(rows[0])).tolist()
            header = [as_text(self._link.titles[k]) for k in self._columns]
            csv.writer(text, lineterminator="\n").writerow(header)
        line = ",".join(["%r"] * len(self._columns)) + "\n"
        text.write(line * len(rows) % tuple(rows[:, self._columns].ravel().tolist()))
        data, whole = text.getvalue().encode(), self._file.tell()
        try:
            while data:
                data = data[self._file.write(data) :]
        except OSError:
            # A full disk must not leave half a row.
            with suppress(OSError):
                self._file.truncate(whole)
            raise
        self._times.extend(rows[:, 0].tolist())
