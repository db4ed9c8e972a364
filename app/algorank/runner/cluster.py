"""Runs trials on the workers of a Dask cluster, each in a child process there."""

import threading
from concurrent.futures import Future
from typing import Any, Self
from uuid import UUID, uuid4

from algorank.errors import InvalidInput, Unavailable
from algorank.records import Algorithm
from algorank.runner.evaluators import ProcessEvaluator
from algorank.runner.loop import Evaluator
from algorank.runner.trials import Measurement, Objective, Trial

_CONNECT_SECONDS = 10
_QUEUED_PER_THREAD = 2


class DaskEvaluator(Evaluator):
    """Waits for the cluster's first worker. Deadlines do not apply, as each host has its clock."""

    def __init__(self, address: str) -> None:
        self._cluster, self._run = _connect(address), uuid4()
        self._executor = self._cluster.get_executor(pure=False)
        self._objective: Objective | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._cluster:
            self._executor.shutdown(wait=False)
            self._cluster.run(_close_children, self._run, on_error="ignore")

    @property
    def workers(self) -> int:
        return _QUEUED_PER_THREAD * max(sum(self._cluster.nthreads().values()), 1)

    def submit(self, trial: Trial) -> Future[Measurement]:
        if trial.objective is not self._objective:
            self._cluster.wait_for_workers(1)
            self._objective = trial.objective
            self._scattered = self._cluster.scatter(trial.objective, hash=False)
        test = (trial.algorithm, trial.sample_size, trial.time_limit)
        return self._executor.submit(_measure, self._run, self._scattered, *test)


def _connect(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InvalidInput("A Dask cluster needs `pip install 'algorank[dask]'`.") from None
    try:
        return Client(address, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise Unavailable(f"No Dask scheduler answers at {address!r}: {error}.") from None


# The rest runs on the workers. A child takes a second to start, so each thread keeps its own for a
# whole run, and runs may share a worker.

_children: dict[tuple[UUID, int], ProcessEvaluator] = {}


def _measure(
    run: UUID, objective: Objective, algorithm: Algorithm, sample_size: int | None, seconds: float
) -> Measurement:
    key = run, threading.get_ident()
    if key not in _children:
        _children[key] = ProcessEvaluator()
    return _children[key].submit(Trial(objective, algorithm, sample_size, seconds)).result()


def _close_children(run: UUID) -> None:
    for key in list(_children):
        if key[0] == run:
            _children.pop(key).close()
