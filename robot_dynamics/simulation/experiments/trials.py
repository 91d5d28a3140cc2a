"""Many runs of one experiment, each with other imperfections, on any executor."""

from __future__ import annotations

import json
import multiprocessing
import os
import pickle
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from contextlib import contextmanager
from dataclasses import asdict, dataclass, fields
from functools import lru_cache
from itertools import islice
from pathlib import Path
from queue import SimpleQueue

import numpy as np

from robot_dynamics.compiler.fingerprint import digest, source_digest
from robot_dynamics.errors import InputError
from robot_dynamics.outputs import PathLike, write_text
from robot_dynamics.simulation.experiments.experiment import Experiment

JOURNAL_VERSION = 1
# How long interrupted workers may run on, in s.
_SHUTDOWN_TIMEOUT_S = 0.3
# Trials are handed out this many at a time: enough for a cluster, and little memory.
_MAX_PENDING = 2048


@dataclass(frozen=True)
class Trial:
    """How one seed went. Errors are over all joints, in rad or m."""

    seed: int
    largest_error: float
    rms_error: float
    worst_joint: str
    fault: str
    abort: str = ""
    """Why a goal would have aborted."""


def run_trial(experiment: Experiment, seed: int) -> Trial:
    """Run the experiment with the imperfections of this seed."""
    run = experiment.trial(seed).run(seed)
    peaks, rms = np.abs(run.error).max(axis=0), np.sqrt(np.mean(run.error**2))
    worst = experiment.joints[peaks.argmax()]
    return Trial(seed, float(peaks.max()), float(rms), worst, run.fault, run.abort)


def _run_pickled(experiment: bytes, seed: int) -> Trial:
    return run_trial(_unpickled(experiment), seed)


_unpickled = lru_cache(maxsize=1)(pickle.loads)
"""A worker keeps its experiment, and with it all that has been worked out from the model."""


def identity(experiment: Experiment) -> str:
    """Return a hash of everything that decides a trial's result, this package's source included."""
    models, move = (experiment.model, experiment.built or experiment.model), experiment.move
    robot = [getattr(model, own.name) for model in models for own in fields(model) if own.compare]
    points = [table.tobytes() for table in move.tables()]
    rest = experiment.settings, experiment.imperfections, experiment.scene, experiment.faults
    code = source_digest(Path(__file__).parents[2])
    return digest(code, robot, list(move.names), points, rest, experiment.payloads)[:12]


class Journal:
    """A file of finished trials, a line of JSON each, written as each one ends."""

    def __init__(self, path: PathLike, experiment: Experiment) -> None:
        self._path = Path(path)
        header = json.dumps({"version": JOURNAL_VERSION, "experiment": identity(experiment)})
        if not self._path.exists() or not self._path.stat().st_size:
            write_text(path, header + "\n")
        text = self._path.read_text(encoding="utf-8", errors="replace")
        first, *lines = text.splitlines()
        if first != header:
            raise InputError(
                f"'{path}' does not hold trials of this robot, move, settings and version, so it "
                "is left as it is: choose another file"
            )
        self.trials = {trial.seed: trial for trial in map(_parsed, lines) if trial}
        self._is_torn = not text.endswith("\n")

    def add(self, trial: Trial) -> None:
        """Keep a trial, also if this process is killed right afterwards."""
        self.trials[trial.seed] = trial
        with self._path.open("a", encoding="utf-8") as file:
            file.write("\n" * self._is_torn + json.dumps(asdict(trial)) + "\n")
        self._is_torn = False


def _parsed(line: str) -> Trial | None:
    """Return the trial on a line, or None for one that an interruption cut short."""
    try:
        return Trial(**json.loads(line))
    except (ValueError, TypeError):
        return None


def run_trials(
    experiment: Experiment,
    seeds: Iterable[int],
    executor: Executor,
    journal: Journal,
    advance: Callable[[], None] = lambda: None,
) -> dict[int, str]:
    """Run the seeds that the journal lacks, and return why each that could not be run failed."""
    missing = (seed for seed in seeds if seed not in journal.trials)
    futures: dict[Future[Trial], int] = {}
    finished: SimpleQueue[Future[Trial]] = SimpleQueue()
    failures, pickled = {}, pickle.dumps(experiment)
    try:
        while True:
            for seed in islice(missing, _MAX_PENDING - len(futures)):
                try:
                    future = executor.submit(_run_pickled, pickled, seed)
                except BrokenExecutor as error:
                    failures[seed] = f"{type(error).__name__}: {error} No later seed was tried."
                    missing.close()
                else:
                    futures[future] = seed
                    future.add_done_callback(finished.put)
            if not futures:
                break
            future = finished.get()
            try:
                trial = future.result()
            except Exception as error:
                failures[futures[future]] = f"{type(error).__name__}: {error}"
            else:
                journal.add(trial)
            del futures[future]
            advance()
    finally:
        for future, seed in futures.items():
            if future.cancel() or not future.done() or seed in journal.trials:
                continue
            if not future.exception():
                journal.add(future.result())
    return dict(sorted(failures.items()))


@contextmanager
def local_processes(count: int | None = None) -> Iterator[Executor]:
    """Yield an executor of fresh processes, one for each core by default. They end with it."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    before = set(multiprocessing.active_children())
    # Ctrl-C reaches the whole process group, and is for the parent alone to act on.
    ignore_interrupts = (signal.SIGINT, signal.SIG_IGN)
    spawn = multiprocessing.get_context("spawn")
    executor = ProcessPoolExecutor(count or cores, spawn, signal.signal, ignore_interrupts)

    def end_workers() -> None:
        for worker in set(multiprocessing.active_children()) - before:
            worker.terminate()

    # The pool must drop its cancelled trials first, or it would try to fail them as well.
    timeout = threading.Timer(_SHUTDOWN_TIMEOUT_S, end_workers)
    try:
        yield executor
    except BaseException:
        timeout.start()
        raise
    finally:
        executor.shutdown(cancel_futures=True)
        timeout.cancel()


@contextmanager
def dask_cluster(address: str) -> Iterator[Executor]:
    """Yield an executor on a running Dask cluster, whose workers have this package."""
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--dask needs Dask. Install this package with its [dask] extra: in its folder, "
            'pip install ".[dask]"'
        ) from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"no Dask scheduler answers at '{address}': {error}") from None
    with client:
        yield client.get_executor(pure=False)
