"""Measurements on disk, so that a build that was stopped goes on where it was."""

import contextlib
import json
from dataclasses import astuple
from pathlib import Path

from algorank.records import Algorithm
from algorank.runner.history.plan import digest
from algorank.runner.tester import Measurement
from algorank.runner.validation import Fold


class Journal:
    """The tests of one dataset, a line each. They are found by what was run, not by its name."""

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self._path = folder / f"{fingerprint}.jsonl"
        self._tests: dict[tuple[str, int | None], Measurement] = {}
        for line in self._path.read_text().splitlines() if self._path.exists() else ():
            with contextlib.suppress(json.JSONDecodeError):  # a line that a kill cut short
                key, size, status, seconds, folds, error = json.loads(line)
                folds = [Fold(*fold) for fold in folds]
                self._tests[key, size] = Measurement(status, seconds, folds, error)

    def get(self, algorithm: Algorithm, sample_size: int | None) -> Measurement | None:
        return self._tests.get((digest(algorithm.estimator), sample_size))

    def forget(self, algorithm: Algorithm, sample_size: int | None) -> None:
        """Only for this run. On disk, a later line for the same test wins."""
        del self._tests[digest(algorithm.estimator), sample_size]

    def add(self, algorithm: Algorithm, sample_size: int | None, test: Measurement) -> None:
        key, folds = digest(algorithm.estimator), [astuple(fold) for fold in test.folds]
        line = json.dumps([key, sample_size, test.status, test.seconds, folds, test.error])
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._path.open("a") as file:
            file.write(f"\n{line}")
        self._tests[key, sample_size] = test
