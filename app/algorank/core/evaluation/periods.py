"""The folds of a forward back-test: each period is predicted from the earlier ones."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from algorank.core.arrays import Ints
from algorank.errors import MissingData
from algorank.records import Dataset

UNDATED = -1
MOST_PERIODS = 36  # each takes a fit of each method
FEWEST_MERGED = 10  # periods, where times are too many to be one each


def assign_periods(datasets: Sequence[Dataset]) -> Ints:
    """Each dataset's period, or `UNDATED`. Period 0 is only learned from.

    Each distinct time is a period. If those are too many, a period takes in later times until a
    group recurs in it, or it has a tenth of the datasets. Of still too many, the latest count.
    """
    dated = sorted((each.time, row) for row, each in enumerate(datasets) if each.time)
    moments = [[row for _, row in rows] for _, rows in groupby(dated, key=lambda pair: pair[0])]
    if len(moments) < 2:
        raise MissingData(
            "A forward back-test needs results on datasets of two or more different times. "
            "Give the datasets a time."
        )
    periods = moments
    if len(moments) > MOST_PERIODS + 1:
        periods = _merged(moments, datasets, len(dated) / FEWEST_MERGED)
    assignment = np.full(len(datasets), UNDATED)
    for number, rows in enumerate(periods, min(MOST_PERIODS + 1 - len(periods), 0)):
        assignment[rows] = max(number, 0)
    return assignment


def period_notes(datasets: Sequence[Dataset], assignment: Ints) -> list[str]:
    notes = []
    if undated := int((assignment == UNDATED).sum()):
        notes.append(
            f"{undated:,} of the datasets have no time. They may be later than any other, so "
            "they were neither learned from nor predicted."
        )
    if (times := len({each.time for each in datasets} - {None})) > assignment.max() + 1:
        notes.append(
            f"The datasets have {times:,} different times, so they were put into "
            f"{assignment.max() + 1} periods, the first of which was only learned from."
        )
    return notes


def _merged(moments: list[list[int]], datasets: Sequence[Dataset], full: float) -> list[list[int]]:
    periods: list[list[int]] = []
    seen: set[str | None] = set()
    for rows in moments:
        groups = {datasets[row].group for row in rows} - {None}
        if not periods or groups & seen or len(periods[-1]) + len(rows) / 2 > full:
            periods.append([])
            seen = set()
        periods[-1] += rows
        seen |= groups
    return periods
