"""An opened file or folder: what readers learn from it, and what the import takes from it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from algorank.errors import InvalidInput, LimitExceeded
from algorank.formats.options import ImportOptions, ReadLimits
from algorank.formats.tables.table import Table
from algorank.records import Algorithm, Dataset, Direction, Task

_ROWS_NAMED = 10  # for each kind of warning in each table
_MOST_WARNINGS = 100


class Source:
    """`datasets`, `algorithms` and `warnings` are complete once `results()` is exhausted.

    The first two hold what the files describe. A name that only results mention is not in them.
    """

    def __init__(self, options: ImportOptions, limits: ReadLimits) -> None:
        self.options = options
        self.limits = limits
        self.format = ""
        self.metric: str | None = None
        self.direction: Direction | None = None
        self.failure_score: float | None = None
        self.task: Task | None = None
        self.metrics: dict[str, Direction] = {}  # beside the main one
        self.space: dict[str, Any] | None = None
        self.fields = {"score", "runtime", "status"}  # a correction changes only those that it has
        self.left_out: list[str] = []
        self.understood: dict[str, str] = {}
        self._datasets: dict[str, Dataset] = {}
        self._algorithms: dict[str, Algorithm] = {}
        self._tables: list[Table] = []
        self._parts: list[tuple[Table, Iterator[pd.DataFrame]]] = []
        self._done = 0.0
        self._warnings: list[str] = []
        self._rows_warned: Counter[tuple[str, str]] = Counter()

    def results(self) -> Iterator[pd.DataFrame]:
        """Chunks with the columns of `records.RESULT_DTYPES`. It can be read once."""
        for finished, (table, chunks) in enumerate(self._parts):
            for chunk in chunks:
                self._done = (finished + table.progress) / len(self._parts)
                if len(chunk):
                    yield chunk.reset_index(drop=True)
        self._done = 1.0

    @property
    def progress(self) -> float:
        return self._done

    @property
    def datasets(self) -> list[Dataset]:
        return list(self._datasets.values())

    @property
    def algorithms(self) -> list[Algorithm]:
        return list(self._algorithms.values())

    @property
    def warnings(self) -> list[str]:
        remarks = [remark for table in self._tables for remark in sorted(table.remarks)]
        unnamed = [
            f"{name}, {count - _ROWS_NAMED:,} more rows: {problem}"
            for (name, problem), count in self._rows_warned.items()
            if count > _ROWS_NAMED
        ]
        every = [*remarks, *self._warnings, *unnamed]
        rest = len(every) - _MOST_WARNINGS
        return every[:_MOST_WARNINGS] + [f"There are {rest:,} more warnings."] * (rest > 0)

    # The rest is for readers.

    def add(self, table: Table, results: Iterator[pd.DataFrame] | None = None) -> None:
        self._tables.append(table)
        if results is not None:
            self._parts.append((table, results))

    def describe_dataset(self, name: str, **fields: Any) -> None:
        self._datasets[name] = replace(self.dataset(name), **fields)

    def dataset(self, name: str) -> Dataset:
        return self._datasets.get(name) or Dataset(self.checked(name))

    def describe_algorithm(self, name: str, **fields: Any) -> None:
        if known := self._algorithms.get(name):
            self._algorithms[name] = replace(known, **fields)
        else:
            self._algorithms[name] = Algorithm(self.checked(name), **fields)

    def state_direction(self, direction: Direction, reason: str) -> None:
        if self.options.direction not in (None, direction):
            raise InvalidInput(
                f"{reason}, so the direction is {direction}, not {self.options.direction}. "
                f"Import it into a scenario with the direction {direction}."
            )
        self.direction = direction

    def checked(self, name: str) -> str:
        if len(name) > self.limits.max_name_length:
            most = self.limits.max_name_length
            raise LimitExceeded(
                f"The name {name[:40]!r}… is past the limit of {most:,} characters."
            )
        if "\0" in name:
            raise InvalidInput(f"The name {name!r} contains a NUL character. Remove it.")
        return name

    def warn(self, warning: str) -> None:
        self._warnings.append(warning)

    def warn_rows(
        self, table: Table, cells: pd.Series, faulty: np.ndarray | pd.Series, problem: str
    ) -> None:
        positions = np.flatnonzero(faulty)
        room = max(0, _ROWS_NAMED - self._rows_warned[table.name, problem])
        self._warnings += [f"{table.place(cells, at)}: {problem}" for at in positions[:room]]
        self._rows_warned[table.name, problem] += len(positions)
