"""Runs trials on this machine, in child processes that cannot harm the caller."""

import contextlib
import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from math import inf
from typing import Any, Self, TypeVar

import joblib
import psutil
from threadpoolctl import threadpool_limits

from algorank.errors import InvalidInput
from algorank.processes import CallFailed, Child, OutOfTime, Start
from algorank.records import Algorithm
from algorank.runner.loop import Evaluator
from algorank.runner.trials import Measurement, Objective, Trial

T = TypeVar("T")

_MEMORY_SHARE = 0.8
_ONE_THREAD = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"], "1")


class ProcessEvaluator(Evaluator):
    """Runs trials in children on one thread each, so no estimator can hang or kill the caller.

    There are no more children than cores, since a wait for a core would count as runtime, and None
    gives one for each. They start at once, and import while the caller is still reading its file.

    With `fork` they are copies of this process where that is safe, which saves seconds of imports.
    That is for a command that has just started: a copy hangs if OpenMP has run before.
    """

    def __init__(
        self, workers: int | None = 1, memory_bytes: float | None = None, *, fork: bool = False
    ) -> None:
        cores = joblib.cpu_count()
        forks = fork and sys.platform == "linux" and threading.active_count() == 1
        start: Start = "fork" if forks else "spawn"
        self._children = [_Worker(memory_bytes, start) for _ in range(min(workers or cores, cores))]
        self._idle: queue.SimpleQueue[_Worker] = queue.SimpleQueue()
        for child in self._children:
            self._idle.put(child)
        self._threads = ThreadPoolExecutor(self.workers, "algorank-trial")  # each only waits

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @property
    def workers(self) -> int:
        return len(self._children)

    def load(self, objective: Objective) -> list[Future[None]]:
        """Send the data ahead of the first trial, without waiting. Only while no trial runs."""
        return [child.load(objective) for child in self._children]

    def submit(self, trial: Trial) -> Future[Measurement]:
        return self._threads.submit(self._measure, trial)

    def fit(self, objective: Objective, algorithm: Algorithm, deadline: float = inf) -> Future[Any]:
        """The model, fitted on all rows, or `CallFailed` if that fails or is late."""
        return self._threads.submit(self._fit, objective, algorithm, deadline)

    def call(self, function: Callable[..., T], *args: Any) -> Future[T]:
        """Any other work, in the next child that is free. The future may have `CallFailed`."""
        return self._threads.submit(self._call, function, args)

    def shrink(self, workers: int) -> None:
        """End the children beyond this many. Only while no trial runs."""
        while self.workers > max(workers, 1):
            self._children.remove(child := self._idle.get())
            child.close()

    def close(self) -> None:
        for child in self._children:
            child.close()
        self._threads.shutdown(cancel_futures=True)

    def _measure(self, trial: Trial) -> Measurement:
        with self._idle_child() as child:
            return _measure(trial, child)

    def _fit(self, objective: Objective, algorithm: Algorithm, deadline: float) -> Any:
        with self._idle_child() as child:
            call = child.ready(objective, deadline)
            return call(
                "fit", (objective.configuration(algorithm),), {}, deadline - time.monotonic()
            )

    def _call(self, function: Callable[..., T], args: tuple[Any, ...]) -> T:
        with self._idle_child() as child:
            return child.submit(function, *args).result()

    @contextlib.contextmanager
    def _idle_child(self) -> Iterator["_Worker"]:
        child = self._idle.get()
        try:
            yield child
        finally:
            self._idle.put(child)


# Calls a method of an objective, by name, within some seconds. Raises `CallFailed` if it fails.
_Call = Callable[[str, tuple[Any, ...], Mapping[str, Any], float], Any]


class _Worker:
    """Keeps one child and its data for trial after trial, and replaces it when a trial ends it."""

    def __init__(self, memory_bytes: float | None, start: Start) -> None:
        self._memory_bytes = memory_bytes
        self._replacing = threading.Lock()
        self._closed = False
        self._objective: Objective | None = None
        self._loaded: Future[None]
        self._start(start)

    def load(self, objective: Objective) -> Future[None]:
        with self._replacing:
            self._revive()
            if self._objective is not objective:
                # It may hold a lambda, or a function of the user's script.
                portable = joblib.wrap_non_picklable_objects(objective, keep_wrapper=False)
                self._objective, self._loaded = objective, self._child.submit(_keep, portable)
            return self._loaded

    def submit(self, function: Callable[..., T], *args: Any) -> Future[T]:
        with self._replacing:
            self._revive()
            return self._child.submit(function, *args)

    def ready(self, objective: Objective, deadline: float) -> _Call:
        loaded = self.load(objective)
        if not wait([loaded], None if deadline == inf else deadline - time.monotonic()).done:
            raise CallFailed.from_error(OutOfTime())
        loaded.result()
        return lambda method, args, options, seconds: self._child.submit(
            _call_kept, method, args, options, seconds=seconds
        ).result()

    def close(self) -> None:
        with self._replacing:
            self._closed = True
            self._child.close()

    def _revive(self) -> None:
        if not (self._child.alive or self._closed):
            self._child.close()
            self._start("spawn")

    def _start(self, start: Start) -> None:
        memory_bytes = self._memory_bytes or _MEMORY_SHARE * psutil.virtual_memory().available
        self._child = Child(memory_bytes, environment=_ONE_THREAD, start=start)
        self._objective = None
        if start == "spawn":  # a thread for this would make the next fork unsafe
            self._child.submit(_import_libraries)


def _measure(trial: Trial, where: _Worker) -> Measurement:
    try:
        configuration = trial.objective.configuration(trial.algorithm)
    except InvalidInput as refusal:
        return Measurement.refused(refusal)
    started, limit = time.monotonic(), 0.0
    try:
        call = where.ready(trial.objective, trial.deadline)
        started = time.monotonic()
        limit = min(trial.time_limit, trial.deadline - started)
        folds = call(
            "cross_validate", (configuration, trial.sample_size, limit), trial.options, limit
        )
    except CallFailed as failure:
        spent = time.monotonic() - started
        if failure.status != "timeout":
            return Measurement(failure.status, spent, error=failure.message)
        if limit < trial.time_limit:
            return Measurement("cancelled", spent, error="would not end in the time left")
        return Measurement("timeout", limit, error=f"needs over {limit:.3g} s")
    return Measurement.of(folds)


# The rest runs in the child.

_kept: Objective | None = None


def _import_libraries() -> None:
    import algorank.runner.validation  # noqa: F401


def _keep(objective: Objective) -> None:
    global _kept
    if _kept is None:  # a copy has its parent's threads
        os.environ.update(_ONE_THREAD)
        threadpool_limits(1)
    _kept = objective


def _call_kept(method: str, args: tuple[Any, ...], options: Mapping[str, Any]) -> Any:
    return getattr(_kept, method)(*args, **options)
