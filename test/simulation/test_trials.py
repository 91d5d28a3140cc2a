"""Trials, and the journal that they survive in."""

from concurrent.futures import BrokenExecutor, Executor, Future, ThreadPoolExecutor
from dataclasses import replace

import pytest

import robot_dynamics as rd
from robot_dynamics.control.core.settings import Settings
from robot_dynamics.control.reference.waypoints import Waypoints
from robot_dynamics.errors import InputError
from robot_dynamics.simulation.experiments.experiment import Experiment
from robot_dynamics.simulation.experiments.trials import (
    Journal,
    Trial,
    dask_cluster,
    local_processes,
    run_trial,
    run_trials,
)
from robot_dynamics.simulation.hardware.imperfections import Imperfections

REST = [[0.0], [0.0]]
SWING = Experiment(
    rd.load_model("pendulum"),
    Waypoints(["joint1"], [0.0, 0.3], [[0.0], [0.05]], REST, REST),
    Settings(rate=200),
    Imperfections(mass_error=0.05),
)


class Spy(ThreadPoolExecutor):
    """Notes the seeds that it is given, and loses the worker of seed 1 if it is told to."""

    def __init__(self, faulty=False):
        super().__init__(1)
        self.seeds, self._faulty = [], faulty

    def submit(self, work, experiment, seed):
        def attempt():
            if self._faulty and seed == 1:
                raise MemoryError("the worker died")
            return work(experiment, seed)

        self.seeds.append(seed)
        return super().submit(attempt)


def test_a_failed_trial_costs_no_other_and_is_tried_again(tmp_path):
    path = tmp_path / "trials.jsonl"
    with Spy(faulty=True) as executor:
        failures = run_trials(SWING, range(3), executor, Journal(path, SWING))
    assert failures == {1: "MemoryError: the worker died"}
    with Spy() as executor:
        assert not run_trials(SWING, range(3), executor, Journal(path, SWING))
    assert executor.seeds == [1]
    assert len({trial.largest_error for trial in Journal(path, SWING).trials.values()}) == 3


def test_trials_are_handed_out_as_they_are_run_and_stop_with_a_broken_pool(tmp_path):
    class Breaking(Executor):
        def submit(self, work, experiment, seed):
            if seed == 5000:
                raise BrokenExecutor("a worker died.")
            assert seed - len(journal.trials) < 3000
            future = Future()
            future.set_result(Trial(seed, 0.0, 0.0, "joint1", ""))
            return future

    journal = Journal(tmp_path / "trials.jsonl", SWING)
    assert list(run_trials(SWING, range(10**15), Breaking(), journal)) == [5000]
    assert len(journal.trials) == 5000


@pytest.mark.filterwarnings("error::pytest.PytestUnhandledThreadExceptionWarning")
def test_finished_trials_survive_an_interruption_and_a_torn_line(tmp_path):
    def interrupt():
        raise KeyboardInterrupt

    path = tmp_path / "trials.jsonl"
    with pytest.raises(KeyboardInterrupt), local_processes(1) as executor:
        run_trials(SWING, range(50), executor, Journal(path, SWING), interrupt)
    path.write_text(path.read_text() + '{"seed": 49, "larg')
    kept = Journal(path, SWING).trials
    assert kept[0] == run_trial(SWING, 0)
    with Spy() as executor:
        run_trials(SWING, [0, 49], executor, Journal(path, SWING))
    assert executor.seeds == [49]
    assert set(Journal(path, SWING).trials) == {*kept, 49}


@pytest.mark.parametrize(
    "change",
    [
        {"model": SWING.model.with_payload(1.0, "tip")},
        {"move": replace(SWING.move, times=[0.0, 0.4])},
        {"settings": Settings(rate=250)},
        {"imperfections": Imperfections()},
    ],
    ids=lambda change: next(iter(change)),
)
def test_the_journal_of_another_experiment_is_refused_and_left_alone(tmp_path, change):
    path = tmp_path / "trials.jsonl"
    Journal(path, SWING)
    before = path.read_text()
    with pytest.raises(InputError, match="does not hold trials of this robot"):
        Journal(path, replace(SWING, **change))
    assert path.read_text() == before


def test_a_dask_cluster_gives_the_same_trials(tmp_path):
    distributed = pytest.importorskip("distributed")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    journal = Journal(tmp_path / "trials.jsonl", SWING)
    with (
        distributed.LocalCluster(
            n_workers=1,
            threads_per_worker=1,
            worker_dashboard_address="127.0.0.1:0",
            scheduler_kwargs={"dashboard": False},
            **loopback,
        ) as cluster,
        dask_cluster(cluster.scheduler_address) as executor,
    ):
        assert not run_trials(SWING, range(2), executor, journal)
    assert journal.trials == {seed: run_trial(SWING, seed) for seed in range(2)}
