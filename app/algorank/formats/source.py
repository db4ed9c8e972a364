"""An opened file or folder: what readers learn from it, and what the import takes from it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from algorank.core.times import to_time
from algorank.errors import InvalidInput, LimitExceeded
from algorank.formats.options import ImportOptions, ReadLimits
from algorank.formats.spellings import Spellings
from algorank.formats.tables.table import Table
from algorank.records import Algorithm, Dataset, Direction, Task

FIELDS = ("score", "runtime", "status")
_ROWS_NAMED = 10
_MOST_WARNINGS = 100


class Source:
    """`datasets`, `algorithms` and `warnings` are complete once `results()` is exhausted.

    The first two hold what the files describe. A name that only results mention is not in them.
    """

    def __init__(self, options: ImportOptions, limits: ReadLimits) -> None:
        self.options = options
        self.limits = limits
        # What the options say of all datasets.
        self._origin: dict[str, Any] = (
            {"group": self.checked(options.group)} if options.group else {}
        )
        self._origin |= {"time": to_time(options.time)} if options.time else {}
        self.format = ""
        self.metric: str | None = None
        self.direction: Direction | None = None
        self.failure_score: float | None = None
        self.task: Task | None = None
        self.metrics: dict[str, Direction] = {}  # beside the main one
        self.space: dict[str, Any] | None = None
        self.fields: set[str] = set()  # of FIELDS: a correction changes only those that it has
        self.exported = False  # algorank wrote it, so every row and score is meant as it stands
        self.stored_datasets: Callable[[], Iterable[Dataset]] = tuple  # to join by id
        self.has_own_scale: Callable[[], bool] = bool  # the scenario holds scores out of range
        self.if_replacing: str | None = None  # why the import must not change stored results
        self.understood: dict[str, str] = {}
        self._datasets: dict[str, Dataset] = {}
        self._algorithms: dict[str, Algorithm] = {}
        self._tables: list[Table] = []
        self._parts: list[tuple[Table, Iterator[pd.DataFrame]]] = []
        self._done = 0.0
        self._warnings, self._left_out = _Sentences(), _Sentences()
        self._spellings = Spellings()

    def results(self) -> Iterator[pd.DataFrame]:
        """Chunks with the columns of `records.RESULT_DTYPES`. It can be read once."""
        is_empty = True
        for finished, (table, chunks) in enumerate(self._parts):
            for chunk in chunks:
                self._done = (finished + table.progress) / len(self._parts)
                if len(chunk):
                    is_empty = False
                    for name in chunk["dataset"].unique() if self._origin else ():
                        self.describe_dataset(name)
                    yield chunk.reset_index(drop=True)
        if self._parts and is_empty and not self.exported:
            causes = " ".join(self.warnings[:3]) or "Check its columns, or set format."
            raise InvalidInput(f"{self._parts[-1][0].name} holds no results. {causes}")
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
    def left_out(self) -> list[str]:
        """A sentence for each part of the files that gave no results. They are warnings too."""
        of_tables = [said for table in self._tables for said in sorted(table.left_out)]
        return _bounded([*of_tables, *self._left_out], "more parts that were left out")

    @property
    def warnings(self) -> list[str]:
        remarks = [remark for table in self._tables for remark in sorted(table.remarks)]
        others = [*remarks, *self._spellings.warnings(), *self._warnings]
        return [*self.left_out, *_bounded(others, "more warnings")]

    # The rest is for readers.

    def add(
        self,
        table: Table,
        results: Iterator[pd.DataFrame] | None = None,
        fields: Iterable[str] = FIELDS,
    ) -> None:
        self._tables.append(table)
        if results is not None:
            self._parts.append((table, results))
            self.fields.update(fields)

    def describe_dataset(self, name: str, **fields: Any) -> None:
        for field in fields.keys() & self._origin.keys():
            if fields[field] != self._origin[field]:
                raise InvalidInput(
                    f"The file gives {name!r} another {field}. Leave out the option {field}."
                )
        self._datasets[name] = replace(self.dataset(name), **fields | self._origin)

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

    def note_spellings(self, role: str, names: Iterable[str]) -> None:
        if role in ("dataset", "algorithm", "group"):
            self._spellings.note(role, names)

    def leave_out(self, sentence: str) -> None:
        self._left_out.add(sentence)

    def leave_out_rows(
        self, table: Table, cells: pd.Series, chosen: np.ndarray | pd.Series, reason: str
    ) -> None:
        self._left_out.add_rows(table, cells, chosen, reason)

    def warn(self, warning: str) -> None:
        self._warnings.add(warning)

    def warn_rows(
        self, table: Table, cells: pd.Series, faulty: np.ndarray | pd.Series, problem: str
    ) -> None:
        self._warnings.add_rows(table, cells, faulty, problem)


class _Sentences:
    """Names the first rows of each kind in each table, and counts the rest."""

    def __init__(self) -> None:
        self._said: list[str] = []
        self._rows: Counter[tuple[str, str]] = Counter()

    def add(self, sentence: str) -> None:
        self._said.append(sentence)

    def add_rows(
        self, table: Table, cells: pd.Series, chosen: np.ndarray | pd.Series, sentence: str
    ) -> None:
        positions = np.flatnonzero(chosen)
        room = max(0, _ROWS_NAMED - self._rows[table.name, sentence])
        self._said += [f"{table.place(cells, at)}: {sentence}" for at in positions[:room]]
        self._rows[table.name, sentence] += len(positions)

    def __iter__(self) -> Iterator[str]:
        yield from self._said
        for (name, sentence), count in self._rows.items():
            if count > _ROWS_NAMED:
                yield f"{name}, {count - _ROWS_NAMED:,} more rows: {sentence}"


def _bounded(sentences: list[str], others: str) -> list[str]:
    rest = len(sentences) - _MOST_WARNINGS
    return sentences[:_MOST_WARNINGS] + [f"There are {rest:,} {others}."] * (rest > 0)
