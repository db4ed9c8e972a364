"""Whose data each dataset is, and of when. Datasets of one group are not independent."""

from collections.abc import Sequence
from datetime import datetime
from math import inf, isfinite, nan
from typing import Protocol

import numpy as np

from algorank.core.arrays import Ints
from algorank.records import Dataset


class HasDatasets(Protocol):
    @property
    def datasets(self) -> Sequence[Dataset]: ...


def group_codes(history: HasDatasets) -> Ints:
    """Number the groups from 0. A dataset without a group is one by itself."""
    codes: dict[str | int, int] = {}
    keys = (row if d.group is None else d.group for row, d in enumerate(history.datasets))
    return np.array([codes.setdefault(key, len(codes)) for key in keys], dtype=np.int64)


class Timeline:
    """Each group's datasets in order of time. Those without one come first, in order of name.

    Attributes
    ----------
    series : dict
        Each group's rows, earliest first.
    previous : array of shape (n,)
        The row before each one in its group, or -1.
    gaps : array of shape (n,)
        The periods since then. A period is the median gap, and an unknown gap is one period.
    """

    def __init__(self, datasets: Sequence[Dataset]) -> None:
        self._seconds = np.array([_seconds(each.time, -inf) for each in datasets])
        self.series: dict[str, list[int]] = {}
        for row in np.argsort(self._seconds, kind="stable").tolist():
            if (group := datasets[row].group) is not None:
                self.series.setdefault(group, []).append(row)
        self.previous = np.full(len(datasets), -1)
        for rows in self.series.values():
            self.previous[rows[1:]] = rows[:-1]
        dated = np.where(np.isfinite(self._seconds), self._seconds, np.nan)
        gaps = np.where(self.previous >= 0, dated - dated[self.previous], np.nan)
        self._period = float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else nan
        self.gaps = np.nan_to_num(gaps / self._period, nan=1.0)

    def past(self, group: str | None, time: datetime | None) -> list[int]:
        """The group's rows up to that time, earliest first."""
        rows = [] if group is None else self.series.get(group, [])
        return rows[: self._seconds[rows].searchsorted(_seconds(time, inf), "right")]

    def gap(self, row: int, time: datetime | None) -> float:
        """The periods from a row to that time."""
        periods = (_seconds(time, nan) - float(self._seconds[row])) / self._period
        return periods if isfinite(periods) else 1.0


def _seconds(time: datetime | None, default: float) -> float:
    return default if time is None else time.timestamp()
