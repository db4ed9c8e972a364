"""Measurements on disk, so that a build that was stopped goes on where it was."""

import contextlib
import hashlib
import importlib
import json
import sqlite3
from collections.abc import Iterator, Mapping
from dataclasses import astuple
from pathlib import Path

import pandas as pd

from algorank.errors import InvalidInput
from algorank.records import Algorithm
from algorank.runner.trials import Fold, Measurement
from algorank.runner.validation import Validation

_LIBRARIES = {"algorank", "numpy", "pandas", "scipy", "sklearn"}  # every score depends on them
_LOCK_SECONDS = 60  # other builds may share the journal
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS tests (
        dataset TEXT, algorithm TEXT, sample_size INTEGER,  -- 0 for all rows
        status TEXT, runtime REAL, folds TEXT, error TEXT,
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
            rows = journal.execute("SELECT * FROM tests WHERE dataset = ?", [dataset]).fetchall()
        return {
            (algorithm, size or None): Measurement(
                status, runtime, [Fold(*fold) for fold in json.loads(folds)], error
            )
            for _, algorithm, size, status, runtime, folds, error in rows
        }

    def add(self, dataset: str, key: Key, test: Measurement) -> None:
        folds = json.dumps([astuple(fold) for fold in test.folds])
        row = (dataset, key[0], key[1] or 0, test.status, test.runtime, folds, test.error)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction() as journal:
            journal.execute("INSERT OR REPLACE INTO tests VALUES (?, ?, ?, ?, ?, ?, ?)", row)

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
    versions = {
        name: str(getattr(importlib.import_module(name), "__version__", None))
        for name in _LIBRARIES.union(_packages_in(algorithm.estimator))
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
