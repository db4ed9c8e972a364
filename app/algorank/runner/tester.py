"""Runs tests in a child process, so that no estimator can hang or kill its caller."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from statistics import fmean
from typing import Any, Self

from sklearn.pipeline import Pipeline

from algorank.runner.child import Child
from algorank.runner.child_process import CallFailed, Ending, OutOfTime
from algorank.runner.validation import Fold, Validation


@dataclass(frozen=True)
class Measurement:
    status: Ending
    seconds: float  # on the clock, without the start of the child; a timeout's is its limit
    folds: Sequence[Fold] = ()
    error: str | None = None

    @property
    def score(self) -> float | None:
        return fmean(fold.score for fold in self.folds) if self.folds else None

    @property
    def runtime(self) -> float:
        """As a history records it: CPU seconds, which a busy machine does not stretch."""
        return sum(fold.seconds for fold in self.folds) if self.folds else self.seconds


class Tester:
    """Keeps one child for test after test, and replaces it when a test ends it."""

    __test__ = False  # for pytest, which goes by the name

    def __init__(self, memory_bytes: float | None = None) -> None:
        self._memory_bytes = memory_bytes
        self._child = Child(memory_bytes)
        self.validation: Validation | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def load(self, validation: Validation) -> None:
        """Set what the next tests run on. The child gets ready while the caller goes on."""
        if not self._child.alive:
            self._child.close()
            self._child = Child(self._memory_bytes)
        self._child.load(validation)
        self.validation = validation

    def wait_until_ready(self) -> None:
        self._ready_child(inf)

    def test(
        self,
        estimator: Mapping[str, Any],
        sample_size: int | None = None,
        *,
        seconds: float = inf,
        deadline: float = inf,
    ) -> Measurement:
        """Cross-validate, or test on a sample.

        A test that needs over `seconds` is a timeout. One that cannot end by the `deadline`, a
        time of `time.monotonic`, is cancelled: that says nothing about the algorithm.
        """
        started, limit = time.monotonic(), seconds
        try:
            child = self._ready_child(deadline)
            started = time.monotonic()
            limit = min(seconds, deadline - started)
            request = ("cross_validate", estimator, sample_size, limit)
            folds = child.call(*request, seconds=seconds, deadline=deadline)
        except CallFailed as failure:
            spent = time.monotonic() - started
            if failure.status == "timeout":
                return _out_of_time(spent, limit, seconds)
            return Measurement(failure.status, spent, error=failure.message)
        return Measurement("ok", time.monotonic() - started, folds)

    def fit(self, estimator: Mapping[str, Any], deadline: float = inf) -> Pipeline:
        """Fit on all rows. Raises `CallFailed` if that fails or misses the deadline."""
        return self._ready_child(deadline).call("fit", estimator, deadline=deadline)

    def close(self) -> None:
        self._child.close()

    def _ready_child(self, deadline: float) -> Child:
        assert self.validation, "load a validation first"
        if not self._child.alive:
            self.load(self.validation)
        self._child.wait_until_loaded(deadline)
        return self._child


class LocalTester:
    """Tests in this process, so nothing need be picklable. Limits apply only between folds."""

    def __init__(self, validation: Validation) -> None:
        self.validation = validation

    def test(
        self,
        estimator: Mapping[str, Any],
        sample_size: int | None = None,
        *,
        seconds: float = inf,
        deadline: float = inf,
    ) -> Measurement:
        started = time.monotonic()
        limit = min(seconds, deadline - started)
        try:
            folds = self.validation.cross_validate(estimator, sample_size, limit)
        except OutOfTime:
            return _out_of_time(time.monotonic() - started, limit, seconds)
        except Exception as error:
            failure = CallFailed.from_error(error)
            return Measurement(failure.status, time.monotonic() - started, error=failure.message)
        return Measurement("ok", time.monotonic() - started, folds)

    def fit(self, estimator: Mapping[str, Any], deadline: float = inf) -> Pipeline:
        try:
            return self.validation.fit(estimator)
        except Exception as error:
            raise CallFailed.from_error(error) from error


def _out_of_time(spent: float, limit: float, seconds: float) -> Measurement:
    if limit < seconds:
        return Measurement("cancelled", spent, error="would not end in the time left")
    return Measurement("timeout", seconds, error=f"needs over {seconds:.3g} s")
