"""Datasets of one group are not independent, so no test may train on one and judge on another."""

from collections.abc import Sequence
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
