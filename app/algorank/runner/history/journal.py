"""Measurements on disk, so that a build that was stopped goes on where it was."""

import contextlib
import hashlib
import importlib
import io
import json
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import astuple
from pathlib import Path

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput
from algorank.records import Algorithm
from algorank.runner.catalogue import learner_class
from algorank.runner.trials import Fold, Measurement
from algorank.runner.validation import PredictedFold, Validation, out_of_fold

_LIBRARIES = {"algorank", "numpy", "pandas", "scipy", "sklearn"}  # every score depends on them
KEPT_PREDICTIONS = 25_000  # numbers of one test
_TEST = "algorithm, sample_size, status, runtime, folds, error"
_LOCK_SECONDS = 60  # other builds may share the journal
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS measurements (
        dataset TEXT, algorithm TEXT, sample_size INTEGER,  -- 0 for all rows
        status TEXT, runtime REAL, folds TEXT, error TEXT,
        predictions BLOB,
        PRIMARY KEY (dataset, algorithm, sample_size)
    )
"""

Key = tuple[str, int | None]  # an algorithm's key, and a sample size


class Journal:
    """Tests are found by what was run, under the keys below, and not by their names."""

    def __init__(self, folder: Path) -> None:
        self._path = folder / "journal.sqlite3"

    def read(self, dataset: str) -> dict[Key, Measurement]:
        if not self._path.exists():
            return {}
        with self._transaction() as journal:
            rows = journal.execute(
                f"SELECT {_TEST} FROM measurements WHERE dataset = ?", [dataset]
            ).fetchall()
        return {
            (algorithm, size or None): Measurement(
                status, runtime, [Fold(*fold) for fold in json.loads(folds)], error
            )
            for algorithm, size, status, runtime, folds, error in rows
        }

    def predictions(self, dataset: str) -> dict[str, np.ndarray]:
        """Of each algorithm that ended on all rows, for the first of the folds' test rows."""
        query = "SELECT algorithm, predictions FROM measurements WHERE dataset = ?"
        with self._transaction() as journal:
            rows = journal.execute(query, [dataset]).fetchall()
        return {algorithm: np.load(io.BytesIO(saved)) for algorithm, saved in rows if saved}

    def add(self, dataset: str, key: Key, test: Measurement) -> None:
        folds = json.dumps([astuple(fold) for fold in test.plain().folds])
        row = (dataset, key[0], key[1] or 0, test.status, test.runtime, folds, test.error)
        predictions = None if key[1] else _saved_predictions(test)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction() as journal:
            journal.execute(
                "INSERT OR REPLACE INTO measurements VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (*row, predictions),
            )

    @contextlib.contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with contextlib.closing(sqlite3.connect(self._path, _LOCK_SECONDS)) as journal, journal:
                journal.execute(_SCHEMA)
                yield journal
        except sqlite3.Error as error:
            raise InvalidInput(
                f"Cannot use the journal {self._path}: {error}. Name another folder with --journal."
            ) from None


def _saved_predictions(test: Measurement) -> bytes | None:
    if not (folds := [fold for fold in test.folds if isinstance(fold, PredictedFold)]):
        return None
    predicted, saved = out_of_fold(folds), io.BytesIO()
    np.save(saved, predicted[: KEPT_PREDICTIONS // predicted[0].size].astype(np.float32))
    return saved.getvalue()


def dataset_key(validation: Validation) -> str:
    """Changes with the rows as they were read, the folds, the scorer and the seed."""
    problem = validation.problem
    kinds = [str(dtype) for dtype in problem.X.dtypes]
    settings = [kinds, problem.task, validation.scoring, validation.seed]
    content = hashlib.sha256(json.dumps(settings).encode())
    for table in (problem.X, problem.y):
        content.update(pd.util.hash_pandas_object(table, index=False).to_numpy().tobytes())
    for _, test_rows in validation.splits:
        content.update(test_rows.tobytes())
    return content.hexdigest()


def algorithm_key(algorithm: Algorithm) -> str:
    """Changes with the description, and with the version of any library that it runs on."""
    booster = filter(None, [getattr(learner_class(algorithm), "package", None)])
    versions = {
        name: str(getattr(importlib.import_module(name), "__version__", None))
        for name in _LIBRARIES.union(_packages_in(algorithm.estimator), booster)
    }
    described = json.dumps([algorithm.estimator, versions], sort_keys=True)
    return hashlib.sha256(described.encode()).hexdigest()


def _packages_in(value: object) -> Iterator[str]:
    """Of the classes that get built, which alone have passed the allow-list."""
    if isinstance(value, Mapping) and "class" in value:
        yield value["class"].partition(".")[0]
        yield from _packages_in(list(value.get("params", {}).values()))
    elif isinstance(value, list | tuple):
        for part in value:
            yield from _packages_in(part)
