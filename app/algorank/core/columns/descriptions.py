"""Column descriptions as matrices. Any keys will do; only `name` has no bearing."""

import sys
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self, TypeVar

import numpy as np

from algorank.core.arrays import Floats, Ints, Mask
from algorank.core.history import History
from algorank.errors import MissingData, quote_names
from algorank.records import ColumnDescription, Scalar

MOST_KEYS = 64  # of numbers, and of labels

NO_COLUMNS = (
    "No column descriptions with the model's keys were given, so this is the average ranking. "
    "Give the dataset's `columns`."
)

Label = tuple[str, str]  # a key and its value, such as ("kind", "nominal")
KeyT = TypeVar("KeyT", str, Label)


@dataclass(frozen=True, eq=False)
class Vocabulary:
    """What the history's descriptions speak of."""

    numbers: Sequence[str]
    labels: Sequence[Label]

    @classmethod
    def of(cls, columns: Iterable[ColumnDescription]) -> Self:
        facts = [fact for column in columns for fact in column.items() if fact[0] != "name"]
        numbers = (key for key, value in facts if _is_number(value))
        labels = ((key, _text(value)) for key, value in facts if isinstance(value, str | bool))
        return cls(_commonest(numbers), _commonest(labels))

    @property
    def keys(self) -> list[str]:
        """The key behind each number and then each label, in the order of `read`."""
        return [*self.numbers, *(key for key, _ in self.labels)]

    def read(self, columns: Sequence[ColumnDescription]) -> tuple[Floats, Mask]:
        """A row per column: its numbers, with NaN for an absent one, and the labels it has."""
        numbers = [[_number(column.get(key)) for key in self.numbers] for column in columns]
        labels = [[_text(c.get(key)) == value for key, value in self.labels] for c in columns]
        return (
            np.array(numbers, dtype=np.float64).reshape(len(columns), len(self.numbers)),
            np.array(labels, dtype=bool).reshape(len(columns), len(self.labels)),
        )

    def understands(self, columns: Sequence[ColumnDescription] | None) -> bool:
        keys = set(self.keys)
        return any(column.get(key) is not None for column in columns or () for key in keys)

    def warnings(self, columns: Sequence[ColumnDescription]) -> list[str]:
        keys = set(self.keys)
        if absent := sorted(keys.difference(*columns)):
            return [f"No column gives {quote_names(absent)}, which the model reads. Give them too."]
        return []


class DescribedDatasets:
    """The columns of every past dataset that describes them, one dataset after another."""

    def __init__(self, history: History) -> None:
        self.rows: Ints = np.flatnonzero([bool(dataset.columns) for dataset in history.datasets])
        described = [history.datasets[row].columns or () for row in self.rows]
        columns = [column for dataset in described for column in dataset]
        self.vocabulary = Vocabulary.of(columns)
        self.numbers, self.labels = self.vocabulary.read(columns)
        self.starts: Ints = np.cumsum([0, *map(len, described)])[:-1]

    def require(self, method: str) -> Self:
        if not (self.vocabulary.numbers or self.vocabulary.labels):
            raise MissingData(
                f"{method} needs column descriptions, and no dataset with results has any. "
                "Add the datasets' `columns`, which are extracted along with their metafeatures."
            )
        return self


def _is_number(value: Scalar) -> bool:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return abs(value) <= sys.float_info.max


def _number(value: Scalar) -> Scalar:
    return value if _is_number(value) else np.nan


def _text(value: Scalar) -> str:
    return str(value).casefold()


def _commonest(keys: Iterable[KeyT]) -> list[KeyT]:
    counts = Counter(keys)
    return sorted(sorted(counts, key=lambda key: (-counts[key], key))[:MOST_KEYS])
