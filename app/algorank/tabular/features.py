"""The numbers that a model gets of dates and free text. They are learned without the target.

Saved models hold these classes, so a new field needs a default.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd

from algorank.tabular.columns import Column
from algorank.tabular.embedding import Embedding, learn_embedding
from algorank.tabular.labels import MISSING, Labels
from algorank.tabular.reading import Values

_DAY = 86_400_000  # in milliseconds
_CALENDAR_PARTS = ("month", "day", "weekday", "hour")
# Limits on all text columns together, which keep a large table quick and small.
_MOST_DIMENSIONS, _MOST_CELLS, _MOST_CHARACTERS = 96, 16_000_000, 60_000_000
_DIMENSIONS = 2, 32  # of one column
_CHARACTERS = 60, 2000  # that are read of one cell
_TEXTS_PER_DIMENSION = 10


@dataclass(frozen=True)
class DateFeatures:
    """The parts of a date that varied at training. Times with a zone count in UTC."""

    names: tuple[str, ...]
    parts: tuple[str, ...]

    def compute(self, days: Values) -> list[np.ndarray]:
        calendar = _calendar(days)
        return [calendar[part] for part in self.parts]


@dataclass(frozen=True, eq=False)
class TextFeatures:
    """A text's length, and its place among the texts of training."""

    names: tuple[str, ...]
    embedding: Embedding

    def compute(self, labels: Values) -> list[np.ndarray]:
        codes, texts = _texts(labels)
        lengths = np.log1p(texts.str.len().to_numpy(np.float64))
        lengths[lengths == 0] = np.nan  # as 0, a linear model would extrapolate wildly
        return [each[codes] for each in (lengths, *self.embedding.embed(texts).T)]


Features = DateFeatures | TextFeatures


def learn_features(
    columns: Iterable[Column], values: Mapping[str, Values]
) -> Iterator[tuple[str, Features]]:
    """For each date or text column that gives any. No name is that of a column in `values`."""
    wanted = [column for column in columns if column.kind in ("date", "text")]
    text_columns = sum(column.kind == "text" for column in wanted)
    for column in wanted:
        name, cells = column.name, values[column.name]
        if column.kind == "text":
            embedding = _learn_text(cells, share=1 / text_columns)
            axes = (f"text {axis + 1}" for axis in range(embedding.dimensions))
            yield name, TextFeatures(_name(name, ["length", *axes], values), embedding)
            continue
        calendar = _calendar(cells)
        if parts := [p for p in _CALENDAR_PARTS if np.nanmin(calendar[p]) < np.nanmax(calendar[p])]:
            yield name, DateFeatures(_name(name, parts, values), tuple(parts))


def _learn_text(labels: Values, share: float) -> Embedding:
    codes, texts = _texts(labels)
    affordable = share * min(_MOST_DIMENSIONS, _MOST_CELLS / len(codes))
    dimensions = np.clip(min(affordable, len(texts) / _TEXTS_PER_DIMENSION), *_DIMENSIONS)
    characters = np.clip(share * _MOST_CHARACTERS / len(texts), *_CHARACTERS)
    return learn_embedding(texts, int(dimensions), int(characters), share)


def _texts(labels: Values) -> tuple[np.ndarray, pd.Series]:
    """Codes into the distinct texts. Whatever pandas would read as missing is the empty text."""
    assert isinstance(labels, Labels)
    texts = pd.Series([*labels.levels, ""], dtype="str")
    short = texts[texts.str.len() <= max(map(len, MISSING))]
    texts[short.index[short.str.lower().isin(MISSING) | (short == "None")]] = ""
    return labels.codes, texts


def _calendar(days: Values) -> dict[str, np.ndarray]:
    assert isinstance(days, np.ndarray)
    known = ~np.isnan(days)
    whole_days, time = np.divmod(np.where(known, days * _DAY, 0).round().astype(np.int64), _DAY)
    dates = whole_days.astype("datetime64[D]")
    months = dates.astype("datetime64[M]")
    parts = {
        "month": months.astype(np.int64) % 12 + 1,
        "day": (dates - months).astype(np.int64) + 1,
        "weekday": (whole_days + 3) % 7,  # from Monday; 1970 began on a Thursday
        "hour": time * 24 / _DAY,
    }
    return {part: np.where(known, numbers, np.nan) for part, numbers in parts.items()}


def _name(column: str, parts: list[str], taken: Mapping[str, object]) -> tuple[str, ...]:
    names = tuple(f"{column} ({part})" for part in parts)
    while not taken.keys().isdisjoint(names):
        names = tuple(f"{name}_" for name in names)
    return names
